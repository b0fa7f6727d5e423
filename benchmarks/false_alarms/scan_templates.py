"""Do a scan's q-values and prevalence hold when documents share a template? Over many fresh keys.

Each corpus has unmarked documents, and marked ones that stand in as p-values of 1e-20. The last
table is about real marked answers, whose marks may be faint.
"""

import argparse
import hashlib
import random
from pathlib import Path

import numpy as np
from scipy.stats import binom

from benchmarks.common.scan_corpus import SETTINGS, TOKENIZER, texts_of
from pivotmark import Key, Verifier
from pivotmark.scan.tally import Tally
from pivotmark.stats.discoveries.prevalence import prevalence
from pivotmark.units.tokens import Tokenizer

FDR, DOCUMENTS, MARKED, TOKENS = 0.01, 200, 20, 200


def corpora(data):
    """Unmarked documents as token ids, by how much of each is boilerplate."""
    rng = random.Random(0)
    paths = [data / f"human/{kind}.jsonl" for kind in ("book", "speech", "manual", "legal")]
    batch = Tokenizer.of(Key.new(TOKENIZER).vocabulary).encode(texts_of(*paths))
    texts = [batch[row][:TOKENS] for row in range(len(batch)) if len(batch[row]) >= TOKENS]
    rng.shuffle(texts)
    templates, own = texts[:10], texts[10 : 10 + DOCUMENTS]

    def filled(shared, kinds):
        cut = round(shared * TOKENS)
        return [np.append(templates[n % kinds][:cut], text[cut:]) for n, text in enumerate(own)]

    return {
        "no template": own,
        "one template, 50%": filled(0.5, 1),
        "ten templates, 90%": filled(0.9, 10),
        "one template, 90%": filled(0.9, 1),
        "copies": filled(1, 1),
    }


def log10_pvalues(verifier, documents):
    return np.array([result.log10_pvalue for result in verifier.check_many(documents)])


def outcome(unmarked):
    tally = Tally.of([unmarked, np.full(MARKED, -20.0)])
    false = (tally.log10_qvalues(unmarked) <= np.log10(FDR)).sum()
    found, truth = prevalence(tally.values, tally.counts), MARKED / tally.total
    # An interval that takes the documents for independent: unmarked ones as a binomial count.
    naive_low = (
        tally.counts[tally.values <= -2].sum() - binom.ppf(0.95, tally.total, 0.01)
    ) / tally.total
    covered = found.low <= truth <= found.high
    return false / (false + MARKED), false, covered, naive_low <= truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keys", type=int, default=2000)
    args = parser.parse_args()

    made = corpora(args.data)
    outcomes = {name: [] for name in made}
    for number in range(args.keys):
        secret = hashlib.sha256(f"templates {number}".encode()).hexdigest()[:32]
        verifier = Verifier(Key.new(TOKENIZER, settings={"secret": secret}))
        for name, documents in made.items():
            outcomes[name].append(outcome(log10_pvalues(verifier, documents)))
    print(f"{len(made['copies'])} unmarked and {MARKED} marked documents, {args.keys} keys")
    print("corpus               FDR  keys with a false q<=1%  most false  ", end="")
    print("interval covers  binomial one covers")
    for name, rows in outcomes.items():
        rate, false, covered, naive = np.array(rows, float).T
        print(
            f"{name:18} {rate.mean():6.2%} {(false > 0).mean():22.2%} {false.max():11.0f} "
            f"{covered.mean():16.2%} {naive.mean():20.2%}"
        )

    verifier = Verifier(Key.from_engine("vllm", SETTINGS, tokenizer=TOKENIZER))
    human = log10_pvalues(verifier, texts_of(*sorted(args.data.glob("human/*.jsonl"))))
    print("\nDATA/human with   marked  estimate  interval")
    for path in [None, *sorted(args.data.glob("marked/*.jsonl"))]:
        marked = log10_pvalues(verifier, texts_of(path) if path else [])
        tally = Tally.of([human, marked])
        estimate, low, high = prevalence(tally.values, tally.counts)
        name, truth = path.name if path else "nothing", len(marked) / tally.total
        print(f"{name:16} {truth:7.1%} {estimate:9.1%}  {low:.1%} to {high:.1%}")


if __name__ == "__main__":
    main()
