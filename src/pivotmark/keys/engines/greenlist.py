"""The `WatermarkingConfig` of transformers, with what its detector reads from the model."""

import json
import secrets

from pivotmark.errors import PivotmarkError
from pivotmark.keys.recipe import Recipe, Values, weak_key
from pivotmark.randomness.transformers_green import LeftHash, SelfHash
from pivotmark.schemes.greenlist import GreenList
from pivotmark.settings import FLAG, choice, integer, number, or_null
from pivotmark.units.hub import model_file
from pivotmark.units.vocabulary import Vocabulary

_PUBLISHED = 15485863
_SEED_BITS = "a CPU's green lists depend on only 32 bits of the secret: short enough to guess"


def _build(values: Values) -> GreenList:
    key, lists = values["hashing_key"], (values["vocab_size"], values["greenlist_ratio"])
    if not int(lists[0] * lists[1]):
        raise PivotmarkError("'greenlist_ratio' is so small that no token would be green")
    if values["seeding_scheme"] == "lefthash":
        return GreenList(LeftHash(key, *lists, values["device"]), values["bias"])
    width = values["context_width"] - 1
    return GreenList(SelfHash(key, width, *lists, values["device"]), values["bias"])


def _read_vocab_size(values: Values, vocabulary: Vocabulary) -> Values:
    if "vocab_size" in values:
        return values
    try:
        config = json.loads(model_file(vocabulary.name, "config.json").read_bytes())
        return values | {"vocab_size": config.get("text_config", config)["vocab_size"]}
    except (OSError, ValueError, KeyError):
        raise PivotmarkError(
            "add 'vocab_size' from the model's config.json to the settings: the green lists "
            "depend on it, and it often exceeds the tokenizer's size"
        ) from None


def _cautions(values: Values) -> list[str]:
    weak = weak_key(values["hashing_key"], published=(_PUBLISHED,))
    return weak or ([_SEED_BITS] if values["device"] == "cpu" else [])


TRANSFORMERS = Recipe(
    settings={
        "greenlist_ratio": number(0, 1, 0.25, ends=False),
        "bias": number(0, 100, 2.0, ends=False),
        "hashing_key": integer(-(2**63), 2**64 - 1, _PUBLISHED).as_secret(),
        "seeding_scheme": choice("lefthash", "selfhash"),
        "context_width": integer(1, 1024, 1),
        "vocab_size": integer(2, 2**24).not_exported(),
        "bos_token_id": or_null(integer(0, 2**32)).not_exported(),
        "ignore_repeated_ngrams": FLAG.not_exported(),
    },
    build=_build,
    fresh=lambda: {"hashing_key": secrets.randbits(63) | 1},  # an even key loses seed bits
    cautions=_cautions,
    needs_device=lambda values: True,
    complete=_read_vocab_size,
)
