"""SGLang's `--watermark-config` for its Gumbel algorithm."""

import secrets

from pivotmark.keys.recipe import Recipe, Values
from pivotmark.randomness.sglang import Sglang
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.settings import FLAG, integer, number, text
from pivotmark.units.vocabulary import Vocabulary

SERVER_FLAGS = {"default_enabled": FLAG, "enforce_all": FLAG}
_HEX_KEY = text("(0[xX])?[0-9a-fA-F]{1,16}", "a string of 1 to 16 hexadecimal digits")
_COLLAPSES = "SGLang folds every secret into 32 bits, which is short enough to guess by search"


def drop_nulls(values: Values, vocabulary: Vocabulary) -> Values:
    """SGLang reads null as "not set"."""
    return {name: value for name, value in values.items() if value is not None}


def _build(values: Values) -> Gumbel:
    key_b = int(values["key_b"], 16) if "key_b" in values else None
    share_a = values.get("mixing_probability", 0.5)
    return Gumbel(Sglang(int(values["key"], 16), values["context_window"], key_b, share_a))


SGLANG = Recipe(
    settings={
        "key": _HEX_KEY.as_secret(),
        "key_b": _HEX_KEY.as_secret(required=False),
        "context_window": integer(1, 64, 4),
        "mixing_probability": number(0, 1, ends=False),
        "max_probability": number(0, 1),
        **SERVER_FLAGS,
    },
    build=_build,
    fresh=lambda: {"key": secrets.token_hex(8)},
    cautions=lambda values: [_COLLAPSES],
    complete=drop_nulls,
)
