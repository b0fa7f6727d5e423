"""How much marked text lets someone without the key forge the mark, by the context's width.

A writer that follows pairs of tokens in half of DATA's prose marks answers under a key. The forger
has such a writer too, from the other half. He counts what follows each context in those answers,
and favours whatever he saw more often there than in as much unmarked text.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common.spliced import TOKENIZER, human_texts
from pivotmark import Key, Sampler
from pivotmark.generate.spellings import spellings
from pivotmark.randomness.steps import Steps, pair_identity
from pivotmark.stats.testing.auto import auto
from pivotmark.units.batch import TokenBatch

LENGTH, OFFERS, FAVOUR, FORGERIES = 200, 32, 20.0, 10
PIECES = spellings(TOKENIZER)
ANY_WORD = PIECES.index(b"the")


class PairWriter:
    """Offers tokens that followed the last one in its text, drawn at random."""

    def __init__(self, ids):
        self.ids, order = ids, ids.argsort(kind="stable")
        self.followers = np.roll(ids, -1)[order]
        self.bounds = ids[order].searchsorted(np.arange(len(PIECES) + 1))

    def write(self, rng, choose):
        ids = [rng.choice(self.ids)]
        while len(ids) <= LENGTH:
            offers = self.followers[rng.integers(*self.bounds[ids[-1] : ids[-1] + 2], OFFERS)]
            ids.append(choose(ids[1:], offers.tolist()))
        return ids[1:]


def in_units(key, rows):
    if key.vocabulary:
        return TokenBatch.of(rows)
    return key.unit.encode(
        [b"".join(PIECES[i] for i in row).decode(errors="ignore") for row in rows]
    )


def names(key, rows):
    """A name for each unit in its context, and each row's bounds. No secret enters."""
    batch, source = in_units(key, rows), key.scheme.source
    steps = Steps.every(batch, source.width, 0) if key.vocabulary else source.every_step(batch)
    return steps.map(pair_identity), steps.bounds


def marked_answer(writer, key, rng):
    sequence = Sampler(key).start(rng)

    def choose(_, offers):
        if key.vocabulary:
            logits = np.full(len(PIECES), -np.inf, np.float32)
            tokens, counts = np.unique(offers, return_counts=True)
            logits[tokens] = np.log(counts)
            return sequence.sample(logits)
        pieces = [PIECES[token] for token in offers]
        return offers[pieces.index(sequence.choose(pieces, np.full(OFFERS, 1 / OFFERS)))]

    return writer.write(rng, choose)


def forgeries(forger, key, marked, unmarked, rng):
    seen = Counter(names(key, marked)[0].tolist())
    seen.subtract(names(key, unmarked)[0].tolist())

    def choose(ids, offers):
        tail = [ANY_WORD, *ids[-20:]]
        named, bounds = names(key, [tail, *([*tail, token] for token in offers)])
        before, *after = named[bounds[1:] - 1].tolist()
        weights = np.array([FAVOUR if n != before and seen[n] > 0 else 1 for n in after])
        return rng.choice(offers, p=weights / weights.sum())

    return [forger.write(rng, choose) for _ in range(FORGERIES)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--answers", type=int, nargs="+", default=[10, 30, 100, 300, 1000])
    parser.add_argument("--keys", type=int, default=3)
    args = parser.parse_args()
    texts, rng = human_texts(args.data, ("book", "speech", "news")), np.random.default_rng(0)
    encode, most = Key.new(TOKENIZER).unit.encode, max(args.answers)
    writer, forger = PairWriter(encode(texts[::2]).ids), PairWriter(encode(texts[1::2]).ids)
    unmarked = [writer.write(rng, lambda _, offers: offers[0]) for _ in range(most)]
    print(f"Forgeries detected (median -log10 p), after {args.answers} answers of {LENGTH} tokens")
    for tokenizer, width in ((None, 1), (None, 2), (None, 3), (None, 4), (TOKENIZER, 4)):
        found = defaultdict(list)
        for _ in range(args.keys):
            settings = {"secret": rng.bytes(16).hex(), "context_width": width}
            key = Key.new(tokenizer, settings=settings)
            marked = [marked_answer(writer, key, rng) for _ in range(most)]
            for count in args.answers:
                forged = forgeries(forger, key, marked[:count], unmarked[:count], rng)
                log_pvalues = auto(key.scheme.evidence(in_units(key, forged))).log_pvalue
                found[count] += (-log_pvalues / np.log(10)).tolist()
        cells = (f"{np.mean(np.array(f) >= 4):6.0%} ({np.median(f):4.1f})" for f in found.values())
        print(f"{width} {key.unit_kind:7}", *cells, flush=True)


if __name__ == "__main__":
    main()
