"""The schemes that the shared suite covers, and one step of any of them."""

from types import SimpleNamespace

import numpy as np
from marking import marked_ids

from pivotmark import Key
from pivotmark.schemes import BUILT_IN
from pivotmark.schemes.scheme import Step
from pivotmark.schemes.selector import Draft

SECRET = "000102030405060708090a0b0c0d0e0f"
CASES = {name: (name, {}) for name in BUILT_IN if name != "payload"}
CASES["synthid-uniform"] = ("synthid", {"g": "uniform"})
STEPWISE = [case for case in CASES if case != "watermax"]


def key_of(case, tokenizer, secret=SECRET, **settings):
    scheme, own = CASES[case]
    return Key.new(tokenizer, scheme, name=case, settings={"secret": secret, **own, **settings})


def always(uniform):
    """In place of a generator: every free draw is this one."""
    return SimpleNamespace(random=lambda: uniform)


def sample(scheme, probabilities, context, rng):
    with np.errstate(divide="ignore"):
        logits = np.log(probabilities)
    return scheme.sample(Step(logits, int(logits.argmax()), np.array([context], np.uint32), rng))


def pinned(scheme, batch):
    """What the format fixes of each scored token. Tie-breaks and layer weights may change."""
    source, steps = scheme.source, scheme.source.steps(batch)
    if scheme.name == "greenlist":
        return "green", steps.map(source.green).astype(int)
    if scheme.name == "synthid":
        return "layers", steps.map(lambda c, t: source.layers(source.states(source.seeds(c), t)).T)
    return "pivots", scheme.evidence(batch).pivots


def draft_of(ids):
    return Draft(ids=tuple(ids), length=len(ids))


def marked_run(key, length, seed=0, vocabulary=200):
    """Ids under any scheme, WaterMax included, from lively distributions."""
    if key.scheme.name != "watermax":
        return marked_ids(key, length, seed, vocabulary, spread=1.5)
    rng, ids = np.random.default_rng(seed), []
    while len(ids) < length:
        drafts = rng.integers(vocabulary, size=(key.scheme.drafts, key.scheme.chunk)).tolist()
        ids += drafts[key.scheme.best(draft_of(ids), [*map(draft_of, drafts)], rng)]
    return ids[:length]
