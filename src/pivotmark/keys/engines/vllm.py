"""vLLM's `--watermark-config`."""

import re
import secrets
from pathlib import Path

from pivotmark.errors import PivotmarkError
from pivotmark.keys.keyfile import read_bytes, write_secret
from pivotmark.keys.recipe import Recipe, Values, weak_key
from pivotmark.randomness.vllm import Vllm, dual_keys
from pivotmark.schemes.gumbel import Gumbel, TwoKeyGumbel
from pivotmark.settings import FLAG, choice, integer, number, or_null
from pivotmark.units.vocabulary import Vocabulary

# TensorRT-LLM took these over unchanged.
COMMON_SETTINGS = {
    "key": integer(0, 2**64 - 1).as_secret(),
    "prf": choice("philox"),
    "deduplicate_contexts": choice("single_turn", "all", "none"),
    "deduplicate_contexts_max_history": or_null(integer(1, 2**63)),
    "allow_target_only_watermarking": FLAG,
}


def _build(values: Values) -> Gumbel:
    width = values["context_width"]
    if values["algorithm"] == "gumbel":
        return Gumbel(Vllm(values["key"], width))
    a, b = dual_keys(values["key"])
    return TwoKeyGumbel(Vllm(a, width), Vllm(b, width), values["alpha"])


def _read_key_file(values: Values, vocabulary: Vocabulary) -> Values:
    values = dict(values)
    path = values.pop("key_file", None)
    if path is None:
        return values
    if values.get("key") is not None:
        raise PivotmarkError("vllm takes either 'key' or 'key_file', not both")
    try:
        found = re.fullmatch(rb"\s*([0-9]{1,20})\s*", Path(str(path)).read_bytes())
    except OSError as error:
        raise PivotmarkError(f"cannot read vllm's 'key_file': {error.strerror}") from None
    if not found:
        raise PivotmarkError("vllm's 'key_file' must hold one decimal integer")
    return values | {"key": int(found[1])}


def with_key_file(settings: Values, path: Path) -> Values:
    """Settings that may stand on a command line, once their secret is written to `path`."""
    settings = dict(settings)
    secret = f"{settings.pop('key')}\n".encode()
    if not (path.is_file() and read_bytes(path, str(path)) == secret):
        write_secret(path, secret)
    return {"key_file": str(path.absolute())} | settings


VLLM = Recipe(
    settings={
        "algorithm": choice("gumbel", "dual_key_gumbel"),
        "context_width": integer(1, 1024, 4),
        "alpha": number(0, 1, 0.1),
        "enforce": FLAG,
        **COMMON_SETTINGS,
    },
    build=_build,
    fresh=lambda: {"key": secrets.randbits(64)},
    cautions=lambda values: weak_key(values["key"], published=(42,)),
    complete=_read_key_file,
)
