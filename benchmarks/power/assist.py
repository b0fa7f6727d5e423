"""Detection against length, from text alone, with and without an assisting model.

Beside vLLM's own test, TextSeal's entropy weights (re-typed: `ars` scores weighted from 0.1 to 1 in
the small model's entropy, with a moment-matched gamma tail) and the limit where the true
distributions are known. Each FILE is a panel; join files with commas. Rows come from
make/fresh_answers.py, or from DATA/marked, which has no true distributions.
"""

import argparse
import hashlib
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.special import gammaincc

from benchmarks.common import assisting
from benchmarks.common.spliced import DATA_KEY, read_rows
from pivotmark import Key
from pivotmark.models import LanguageModel
from pivotmark.report.plots import panels
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.batch import TokenBatch
from pivotmark.units.tokens import Tokenizer
from pivotmark.units.vocabulary import Vocabulary

LOG_LEVEL = np.log(1e-4)
LENGTHS = (20, 30, 40, 45, 50, 60, 70, 80, 90, 100, 115, 130, 150, 175, 200)

load = cache(LanguageModel.load)


def remembered(folder, compute, model, documents):
    digest = hashlib.sha256(
        pickle.dumps((compute.__name__, model, [list(map(int, d)) for d in documents]))
    )
    path = folder / f"{digest.hexdigest()[:20]}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(compute(model, documents)))
    return pickle.loads(path.read_bytes())


@torch.inference_mode()
def entropies(model, documents):
    network, newline = load(model).network, load(model).tokenizer.encode("\n")
    logits = (
        network(torch.tensor([[*newline, *map(int, ids[:-1])]])).logits[0] for ids in documents
    )
    return [torch.special.entr(each.softmax(1)).sum(1).numpy() for each in logits]


def entropy_weighted(evidence, entropy):
    own = entropy[evidence.positions]
    weights = np.interp(own, [own.min(), own.max()], [0.1, 1])
    scale = (weights**2).sum() / weights.sum()
    total = -weights @ np.log1p(-evidence.pivots)
    return np.log(max(gammaincc(weights.sum() / scale, total / scale), 1e-300))


def log_pvalues(reader, key, ids, entropy):
    assisted = reader.verifier(key).check(ids)
    plain = key.scheme.evidence(TokenBatch.of([ids]))
    return {
        "vLLM's test": resolve("ars")(plain).log_pvalue[0],
        "default": resolve("auto")(plain).log_pvalue[0],
        "entropy weights": entropy_weighted(plain, entropy),
        "assisted": assisted.log10_pvalue * np.log(10),
    }


def limit(key, row, length):
    """The chance, under the true distributions, that a key picks every keyed token."""
    scored = key.scheme.evidence(TokenBatch.of([row["ids"][:length]])).positions
    return np.log(row["probs"])[scored[scored >= 4]].sum()


def answers(path, model):
    """The rows that reach the file's full length, their keys, and their texts' ids."""
    rows = read_rows(path)
    longest = max(len(row["ids"]) for row in rows)
    rows = [row for row in rows if len(row["ids"]) == longest]
    keys = [Key.from_engine("vllm", {"key": r.get("key", DATA_KEY)}, tokenizer=model) for r in rows]
    batch = Tokenizer.of(Vocabulary.of(model)).encode([row["text"] for row in rows])
    return rows, keys, [batch[row] for row in range(len(rows))]


def detected(path, reader, folder, found):
    """Adds to `found[method][length]` whether each answer is detected."""
    rows, keys, documents = answers(path, reader.name)
    entropy = remembered(folder, entropies, reader.name, documents)
    for length in (n for n in LENGTHS[::-1] if n <= len(rows[0]["ids"])):
        for row, key, ids, own in zip(rows, keys, documents, entropy, strict=True):
            methods = log_pvalues(reader, key, ids[:length], own)
            if "probs" in row:
                methods["true distributions"] = limit(key, row, length)
            for method, log_p in methods.items():
                found.setdefault(method, {}).setdefault(length, []).append(log_p <= LOG_LEVEL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", nargs="+", metavar="TITLE=FILE[,FILE]")
    assisting.add_arguments(parser)
    parser.add_argument("--plot", type=Path, default=Path("out/assist.png"))
    arguments = parser.parse_args()
    reader = assisting.reader_of(arguments)
    with panels(arguments.plot, len(arguments.panels)) as axes:
        for panel, axis in zip(arguments.panels, axes, strict=True):
            (title, _, files), found = panel.partition("="), {}
            for path in files.split(","):
                detected(path, reader, arguments.cache, found)
            lengths = sorted(found["assisted"])
            print(f"\n{title:20}{'answers':>8}" + "".join(f"{n:5}" for n in lengths) + "  90% at")
            for method, by_length in found.items():
                rates = [100 * np.mean(by_length[length]) for length in lengths]
                needed = assisting.needed(np.array(rates) / 100, lengths)
                cells = "".join(f"{rate:5.0f}" for rate in rates)
                print(f"{method:20}{len(by_length[lengths[0]]):8}{cells}{needed:8.0f}")
                style = {"linewidth": 3} if method == "assisted" else {}
                axis.plot(lengths, rates, ":" if "true" in method else "-", label=method, **style)
            axis.set(title=title, xlabel="tokens", ylabel="detected at 1e-4, %", ylim=(0, 102))
        axes[0].legend()


if __name__ == "__main__":
    main()
