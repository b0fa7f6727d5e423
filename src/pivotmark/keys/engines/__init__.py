"""The serving engines' own settings, under the names that their users write."""

from importlib import import_module
from typing import TYPE_CHECKING

from pivotmark.errors import unknown_name

if TYPE_CHECKING:
    from pivotmark.keys.recipe import Recipe

ENGINES = {
    "vllm": "vllm.VLLM",
    "sglang": "sglang.SGLANG",
    "sglang-synthid": "synthid.SGLANG",
    "tensorrt-llm": "tensorrt.TENSORRT",
    "transformers-greenlist": "greenlist.TRANSFORMERS",
    "transformers-synthid": "synthid.TRANSFORMERS",
    "deepmind-synthid": "synthid.DEEPMIND",
    "textseal": "textseal.TEXTSEAL",
}


def engine_recipe(engine: str) -> "Recipe":
    if engine not in ENGINES:
        raise unknown_name("engine", engine, ENGINES)
    module, _, attribute = ENGINES[engine].partition(".")
    return getattr(import_module(f"pivotmark.keys.engines.{module}"), attribute)
