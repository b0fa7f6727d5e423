"""TensorRT-LLM's `tensorrt_llm.watermark.WatermarkConfig`."""

from pivotmark.keys.engines.vllm import COMMON_SETTINGS, VLLM
from pivotmark.keys.recipe import Recipe, Values
from pivotmark.randomness.tensorrt import TensorRt, second_key
from pivotmark.schemes.gumbel import Gumbel, TwoKeyGumbel
from pivotmark.settings import FLAG, choice, integer, number
from pivotmark.stats.laws import EitherKey

_PROVISIONAL = (
    "this is the format of `tensorrt_llm.watermark`; builds with `tensorrt_llm.watermarking` "
    "differ, so first check a text that you know to be marked"
)


def _build(values: Values) -> Gumbel:
    key, width = values["key"], values["context_width"]
    if values["algorithm"] == "gumbel":
        return Gumbel(TensorRt(key, width))
    a, b = TensorRt(key, width), TensorRt(second_key(key), width)
    return TwoKeyGumbel(a, b, values.get("alpha", 0.1), EitherKey())


TENSORRT = Recipe(
    settings={
        "algorithm": choice("gumbel", "gumbel_dual_key"),
        "context_width": integer(1, 64, 4),
        "alpha": number(0, 1),
        "allow_request_opt_out": FLAG,
        **COMMON_SETTINGS,
    },
    build=_build,
    fresh=VLLM.fresh,
    cautions=lambda values: [*VLLM.cautions(values), _PROVISIONAL],
)
