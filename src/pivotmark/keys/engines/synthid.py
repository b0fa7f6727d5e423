"""SynthID's settings in transformers, in DeepMind's library and in SGLang."""

import secrets
from dataclasses import replace

import numpy as np

from pivotmark.keys.engines.sglang import SERVER_FLAGS, drop_nulls
from pivotmark.keys.recipe import Recipe, Values, weak_key
from pivotmark.randomness.synthid import HashedSynthId, TableSynthId
from pivotmark.randomness.torch_generator import coin_table, device_coin_table
from pivotmark.schemes.synthid import SynthId
from pivotmark.settings import ANY_NUMBER, FLAG, checked, integer, integers, or_null, text
from pivotmark.units.vocabulary import Vocabulary

# The keys of DeepMind's model mix-ins; transformers' examples use the first few.
PUBLISHED_KEYS = [
    *(654, 400, 836, 123, 340, 443, 597, 160, 57, 29, 590, 639, 13, 715, 468),
    *(990, 966, 226, 324, 585, 118, 504, 421, 521, 129, 669, 732, 225, 90, 960),
]
_TABLE_BITS = "each layer's key counts only modulo the table's size: short enough to guess"

_KEYS = integers(integer(-(2**63), 2**63 - 1), 256)
_SHARED = {
    "keys": _KEYS.as_secret(),
    "ngram_len": integer(2, 1024, 5),
    "context_history_size": integer(0, 2**31, 1024),
    "skip_first_ngram_calls": FLAG,
}
_TABLE = {
    "sampling_table_size": integer(16, 2**24, 65536),
    "sampling_table_seed": integer(-(2**63), 2**64 - 1, 0),
}
_VERIFIER_ONLY = {
    "eos_token_id": or_null(integer(0, 2**32)).not_exported(),
    "sampling_table": text("([0-9a-f]{2})+", "the table's bits in hexadecimal")
    .as_secret(required=False)
    .not_exported(),
}


def _has_table(values: Values) -> bool:
    return "sampling_table_size" in values


def _build(values: Values) -> SynthId:
    keys, width = values["keys"], values["ngram_len"] - 1
    if not _has_table(values):
        return SynthId(HashedSynthId(keys, width), values.get("num_candidates"))
    size = values["sampling_table_size"]
    if "sampling_table" in values:
        packed = np.frombuffer(bytes.fromhex(values["sampling_table"]), np.uint8)
        return SynthId(TableSynthId(keys, width, np.unpackbits(packed, count=size)))
    return SynthId(
        TableSynthId(keys, width, coin_table(values.get("sampling_table_seed", 0), size))
    )


def _with_device_table(values: Values, vocabulary: Vocabulary) -> Values:
    """A CUDA table goes into the key, so that verifying needs no GPU."""
    if values.get("device") != "cuda" or "sampling_table" in values:
        return values
    table = checked("SynthID", _TABLE, {name: values[name] for name in _TABLE if name in values})
    bits = device_coin_table(table["sampling_table_seed"], table["sampling_table_size"], "cuda")
    return values | {"sampling_table": np.packbits(bits).tobytes().hex()}


def _cautions(values: Values) -> list[str]:
    keys = values["keys"]
    if keys[:3] == PUBLISHED_KEYS[: len(keys[:3])]:
        return weak_key(keys[0], published=(keys[0],))
    if _has_table(values):
        return [_TABLE_BITS]
    return weak_key(int("".join(f"{abs(key):b}" for key in keys), 2))  # all keys act together


def _fresh() -> Values:
    return {"keys": [secrets.randbits(63) for _ in PUBLISHED_KEYS], "ngram_len": 5}


TRANSFORMERS = Recipe(
    settings={
        **_SHARED,
        "ngram_len": replace(_SHARED["ngram_len"], default=None, required=True),
        "debug_mode": FLAG,
        **_TABLE,
        **_VERIFIER_ONLY,
    },
    build=_build,
    fresh=_fresh,
    cautions=_cautions,
    needs_device=lambda values: True,
    complete=_with_device_table,
)
DEEPMIND = replace(
    TRANSFORMERS,
    settings={
        **_SHARED,
        "keys": replace(_KEYS, default=PUBLISHED_KEYS).as_secret(),
        **{name: replace(setting, default=None) for name, setting in _TABLE.items()},
        "temperature": ANY_NUMBER,
        "top_k": integer(2, 2**31),
        "apply_top_k": FLAG,
        "num_leaves": integer(2, 2**31),
        **_VERIFIER_ONLY,
    },
    needs_device=_has_table,
)
SGLANG = Recipe(
    settings={
        **_SHARED,
        "keys": integers(integer(-(2**63), 2**63 - 1), 64).as_secret(),
        "ngram_len": integer(2, 17, 5),
        "context_history_size": integer(0, 2048, 1024),
        "num_candidates": integer(2, 65536, 1024),
        **SERVER_FLAGS,
    },
    build=_build,
    fresh=_fresh,
    cautions=_cautions,
    complete=drop_nulls,
)
