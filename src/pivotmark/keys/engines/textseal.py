"""TextSeal's `WatermarkConfig`, for its two Gumbel types."""

import secrets
from dataclasses import replace

from pivotmark.keys.recipe import Recipe, Values, weak_key
from pivotmark.randomness.textseal import TextSeal
from pivotmark.schemes.gumbel import Gumbel, TwoKeyGumbel
from pivotmark.settings import ANY_NUMBER, FLAG, choice, integer, number, text

_PUBLISHED = 42
_WORD = text(r"[\w-]*", "a word")
# The same config class serves TextSeal's other types and its training; none touches these numbers.
_UNUSED = {
    **dict.fromkeys(("gamma", "delta", "alpha", "depth", "k_morphmark", "p_0"), ANY_NUMBER),
    **dict.fromkeys(("chunk_size", "num_drafts", "attenuation_weight"), ANY_NUMBER),
    **dict.fromkeys(("after_topp", "backprop_on_nonzero"), FLAG),
    **dict.fromkeys(("base_watermark", "attenuation"), _WORD),
}


def _keys(values: Values) -> list[int]:
    key, key_b = values["secret_key"], values.get("secret_key_b", -1)
    if values["watermark_type"] == "gumbelmax":
        return [key]
    return [key, key_b if key_b >= 0 else key + 12345]


def _build(values: Values) -> Gumbel:
    by_pair = values["scoring_method"] != "v1"
    a, *b = (TextSeal(key, values["ngram"], by_pair=by_pair) for key in _keys(values))
    return TwoKeyGumbel(a, b[0], 1 - values.get("mixing_alpha", 0.5)) if b else Gumbel(a)


TEXTSEAL = Recipe(
    settings={
        "watermark_type": choice("gumbelmax", "textseal"),
        "secret_key": integer(-(2**63), 2**63 - 1, _PUBLISHED).as_secret(),
        "secret_key_b": integer(-(2**63), 2**63 - 1).as_secret(required=False),
        "ngram": integer(1, 10, 1),
        "scoring_method": choice("v2", "v1", "none"),
        "mixing_alpha": number(0, 1),
        "method": replace(choice("uniform"), default=None),
        **_UNUSED,
    },
    build=_build,
    fresh=lambda: {"secret_key": secrets.randbits(62)},
    cautions=lambda values: weak_key(*_keys(values), published=(_PUBLISHED,)),
)
