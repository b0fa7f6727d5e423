"""Marked text without a model, and keys that are the same on every run."""

import hashlib

import numpy as np

from pivotmark import Key, Sampler
from pivotmark.units.tokens import Tokenizer

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = """
time year people way day man thing woman life child world school state family student group
country problem hand part place case week company system program question work government number
night point home water room mother area money story fact month right study book eye job word
business issue side kind head house service friend father power hour game line end
""".split()  # noqa: SIM905


def numbered_key(number, scheme="gumbel", tokenizer=SMOLLM, **settings):
    secret = hashlib.sha256(str(number).encode()).hexdigest()[:32]
    return Key.new(tokenizer, scheme, name=f"key-{number}", settings={"secret": secret, **settings})


def word_key(number, scheme="gumbel", **settings):
    return numbered_key(number, scheme, None, **settings)


def marked_ids(key, length, seed=0, vocabulary=200, spread=2.0):
    """Ids drawn under the key from random distributions."""
    sampler, rng, ids = Sampler(key), np.random.default_rng(seed), []
    state = sampler.new_state(seed)
    for _ in range(length):
        ids.append(int(sampler.sample(rng.normal(0, spread, (1, vocabulary)), [ids], state)[0]))
    return ids


def marked_words(key, length, seed=0):
    """Sentences of common words that tokenize back to the ids that were drawn."""
    pieces = [".", *(f" {word}" for word in WORDS)]
    if key.vocabulary is None:
        spelling, sampler = dict(enumerate(pieces)), Sampler(key, pieces)
    else:
        encode, sampler = Tokenizer.of(key.vocabulary).encode, Sampler(key)
        spelling = {int(encode([piece]).ids[0]): piece for piece in pieces}
    stop, *words = spelling
    rng, ids = np.random.default_rng(seed), []
    state = sampler.new_state(seed)
    for index in range(length):
        logits = np.full((1, max(spelling) + 1), -np.inf)
        if index % 12 == 11 or index == length - 1:
            logits[0, stop] = 0
        else:
            logits[0, words] = rng.normal(0, 2, len(words))
        ids.append(int(sampler.sample(logits, [ids], state)[0]))
    return "".join(spelling[token] for token in ids).strip()
