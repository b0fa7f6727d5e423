"""The table of schemes: detection, robustness, perplexity and speed on one real model.

The first run writes the answers, which takes minutes. `--only speed` then takes seconds.
"""

import argparse
import time

import numpy as np

from benchmarks.common.scheme_answers import SCHEMES, UNMARKED, add_arguments, answers, fixed_key
from pivotmark import Sampler, Verifier

LENGTHS = np.unique(np.geomspace(20, 2000, 95).round().astype(int))
DOCUMENTS = 200


def documents(rows, rng):
    """Long marked texts: the answers end to end, in a new order each time."""
    return [
        np.concatenate([rows[i]["ids"] for i in rng.permutation(len(rows))]).astype(int)
        for _ in range(DOCUMENTS)
    ]


def edited(ids, rate, size, rng):
    """Substitutions, insertions and deletions in equal parts."""
    kinds = rng.choice(4, len(ids), p=[1 - rate, *[rate / 3] * 3])
    ids = np.where(kinds == 1, rng.integers(size, size=len(ids)), ids)
    inserted = np.flatnonzero(kinds[kinds != 3] == 2)
    return np.insert(ids[kinds != 3], inserted, rng.integers(size, size=len(inserted)))


def tokens_needed(verifier, texts):
    for length in LENGTHS:
        results = verifier.check_many([text[:length] for text in texts])
        if np.mean([result.detected for result in results]) >= 0.9:
            return str(length)
    return f"over {LENGTHS[-1]}"


def perplexity_change(rows, plain, rng):
    """Under the distribution that was sampled, with a 95% interval from resampling the prompts."""
    totals = np.array(
        [
            [(-np.log(r["probs"]).sum(), len(r["ids"])) for r in pair]
            for pair in zip(rows, plain, strict=True)
        ]
    )
    samples = totals[rng.integers(len(rows), size=(2000, len(rows)))].sum(axis=1)
    means = np.vstack([totals.sum(axis=0)[None], samples])
    means = means[..., 0] / means[..., 1]
    change = np.exp(means[:, 0] - means[:, 1]) - 1
    low, high = np.quantile(change[1:], [0.025, 0.975])
    return f"{change[0]:+.0%} ({low:+.0%} to {high:+.0%})"


def accuracy(args, key):
    rng, rows = np.random.default_rng(0), answers(args, key.scheme.name)
    texts, verifier = documents(rows, rng), Verifier(key)
    return [
        tokens_needed(verifier, texts),
        tokens_needed(verifier, [edited(text, 0.1, key.id_limit, rng) for text in texts]),
        perplexity_change(rows, answers(args, UNMARKED), rng),
    ]


def best_seconds(job, repeats=5):
    job()
    starts = [time.perf_counter()]
    for _ in range(repeats):
        job()
        starts.append(time.perf_counter())
    return np.diff(starts).min()


def real_logits(args):
    """One answer's untruncated logits at the sampling temperature, [step, vocabulary]."""
    path = args.folder / f"logits-{args.model.rpartition('/')[2]}-{args.temperature}.npy"
    if not path.exists():
        from pivotmark.models import LanguageModel, torch

        model, row = LanguageModel.load(args.model), answers(args, UNMARKED)[0]
        ids = torch.tensor([model.prompt_ids(row["prompt"]) + row["ids"]])
        with torch.inference_mode():
            logits = model.network(ids.to(model.network.device)).logits[0, -len(row["ids"]) :]
        np.save(path, logits.float().cpu().numpy() / args.temperature)
    return np.load(path)


def sampling_seconds(key, logits):
    """Per keyed token, one sequence at a time."""
    sampler, ids = Sampler(key), np.random.default_rng(0).integers(key.id_limit, size=(1, 200))
    state = sampler.new_state(0, free_bits=0)

    def job():
        for step in range(len(logits)):
            sampler.sample(logits[step : step + 1], ids[:, : step + 8], state)

    return best_seconds(job) / len(logits)


def verifying_rate(key):
    """Tokens a second, on unmarked documents of 500 ids."""
    ids, verifier = np.random.default_rng(0).integers(key.id_limit, size=(1000, 500)), Verifier(key)
    return ids.size / best_seconds(lambda: verifier.check_many(ids))


def speed(args, key):
    scheme, rate = key.scheme, verifying_rate(key)
    parts = getattr(scheme, "bits", None) or getattr(scheme.source, "depth", 1)
    relative = rate * parts / verifying_rate(fixed_key(args.model, "gumbel"))
    if scheme.name == "watermax":
        sampling = f"{scheme.drafts} times the model's work"
    else:
        sampling = f"{sampling_seconds(key, real_logits(args)) * 1e6:.0f}"
    return [sampling, f"{rate / 1e6:.1f}", f"{relative:.2f}"]


PARTS = {
    "accuracy": (accuracy, ["tokens for 90%", "after 10% edits", "change in perplexity"]),
    "speed": (
        speed,
        ["sampling, µs a token", "verifying, M ids/s", "of Gumbel's, per layer or bit"],
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--schemes", nargs="+", choices=SCHEMES, default=SCHEMES)
    args = parser.parse_args()
    parts = [PARTS[args.only]] if args.only else PARTS.values()
    headings = ["scheme", "unbiased", *(heading for _, own in parts for heading in own)]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    for name in args.schemes:
        key = fixed_key(args.model, name)
        cells = [cell for measure, _ in parts for cell in measure(args, key)]
        print(
            "|",
            " | ".join([f"`{name}`", "yes" if key.scheme.unbiased else "no", *cells]),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
