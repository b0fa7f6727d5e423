"""How many bits an answer carries, from the answers that make/payload_answers.py wrote.

First each answer is checked as it stands. Then its true distributions are replayed with fresh
seeds at many lengths and sizes; an answer that is too short starts over. The replay keeps the 32
likeliest tokens, the answer's free opening and its repeated contexts.
"""

import argparse
import json

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.generate.sampler import FREE_BITS
from pivotmark.randomness.native import SPLITMIX
from pivotmark.schemes.payload_code import levels_of, payload_seeds
from pivotmark.schemes.payload_search import read
from pivotmark.stats.evidence import LARGEST_LOG10_ERROR
from pivotmark.wrapping import signed

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
LENGTHS = (100, 200, 300, 450, 600)
SIZES = (2, 4, 8, 16, 24, 32, 40, 48, 64)
GOALS = ((16, 300), (32, 600))
SHARE = 0.95
MPAC_COLOURS, MPAC_BIAS = 4, 2 / 0.7  # its authors' settings; the bias precedes the temperature


def load(path):
    """The rows, each with the places of its `marked` tokens and the payload `found` in its text."""
    with open(path) as file:
        rows = [json.loads(line) for line in file]
    for row in rows:
        settings = {"secret": row["secret"], "payload_bits": row["bits"]}
        verifier = Verifier(Key.new(TOKENIZER, "payload", settings=settings))
        scored = verifier.evidence([row["ids"]]).positions
        row["marked"] = scored[scored > np.searchsorted(-np.log2(row["probs"]).cumsum(), FREE_BITS)]
        row["found"] = verifier.check(row["text"]).payload
    return rows


def print_answers(rows):
    print("bits  tokens    answers  right  wrong")
    for bits, goal in GOALS:
        for full in (True, False):
            if own := [r for r in rows if r["bits"] == bits and (len(r["ids"]) == goal) == full]:
                lengths = sorted({len(row["ids"]) for row in own})
                right = [row["found"].value == row["payload"] for row in own if row["found"]]
                print(
                    f"{bits:4}  {lengths[0]:3}-{lengths[-1]:<5} {len(own):7} "
                    f"{sum(right):6} {len(right) - sum(right):6}"
                )


def distributions(rows, length):
    """For each answer, those of its marked steps."""
    answers = []
    for row in rows:
        steps = np.arange(length) % len(row["ids"])
        chances = np.array(row["top_probs"])[steps[np.isin(steps, row["marked"])]]
        answers.append(chances / chances.sum(1, keepdims=True))
    return answers


def marked_steps(chances, bits, payload, rng):
    """Fresh seeds, and the tokens that win their races."""
    seeds = rng.integers(-(2**63), 2**63, len(chances))
    racing = payload_seeds(seeds, levels_of(seeds, bits), signed(payload))
    uniforms = SPLITMIX.to_uniforms(SPLITMIX.draw(racing, np.indices(chances.shape)[1]))
    return seeds, (np.log(uniforms) / chances.clip(1e-30)).argmax(1).astype(np.uint32)


def likeliest(pieces, bits):
    """The payload of one document, which these pieces of steps make up."""
    seeds, tokens = map(np.concatenate, zip(*pieces, strict=True))
    return read(seeds, tokens, np.array([0, len(seeds)]), bits)[1][0]


def replay(answers, bits, rng):
    """For each answer: was the likeliest payload right, and its error bound."""
    right, errors = [], []
    for chances in answers:
        payload = int(rng.integers(2**bits, dtype=np.uint64))
        found = likeliest([marked_steps(chances, bits, payload, rng)], bits)
        right.append(found.value == payload)
        errors.append(found.log10_error)
    return np.array(right), np.array(errors)


def reported(answers, bits, rng):
    right, errors = replay(answers, bits, rng)
    return right & (errors <= LARGEST_LOG10_ERROR)


def best_guess(answers, bits, rng):
    return replay(answers, bits, rng)[0]


def mpac(answers, bits, rng):
    """Yoo, Ahn and Kwak 2024: a step favours the colour that is one base-4 digit of the message."""
    right = []
    for chances in answers:
        colours = rng.integers(MPAC_COLOURS, size=chances.shape)  # 0 is the digit's own
        biased = np.log(chances.clip(1e-30)) + MPAC_BIAS * (colours == 0)
        tokens = (biased + rng.gumbel(size=chances.shape)).argmax(1)
        votes = rng.random((bits // 2, MPAC_COLOURS))  # breaks ties
        digits = rng.integers(len(votes), size=len(tokens))
        np.add.at(votes, (digits, colours[np.arange(len(tokens)), tokens]), 1)
        right.append(not votes.argmax(1).any())
    return np.array(right)


def capacity(method, answers, rng):
    """The size at which the share of right payloads falls through `SHARE`."""
    last_size, last_share = 0, 1.0
    for size in SIZES:
        share = method(answers, size, rng).mean()
        if share < SHARE:
            return np.interp(SHARE, [share, last_share], [size, last_size]) if last_size else 0.0
        last_size, last_share = size, share
    return last_size


def entropy_limit(answers):
    entropies = [-(chances * np.log2(chances.clip(1e-30))).sum() for chances in answers]
    return np.quantile(entropies, 1 - SHARE)


def plot(curves, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for (name, bits), style in zip(curves.items(), ("k:", "C0o-", "C0o--", "C1s--"), strict=True):
        axes.plot(LENGTHS, np.where(np.array(bits) > 0, bits, np.nan), style, label=name)
    ticks = 2 ** np.arange(1, 11)
    axes.set(xlabel="Tokens", ylabel=f"Bits, all right in {SHARE:.0%} of answers", yscale="log")
    axes.set_yticks(ticks, ticks)
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers")
    parser.add_argument("--replays", type=int, default=160, help="at each length and size")
    parser.add_argument("--plot")
    args = parser.parse_args()
    rows, rng = load(args.answers), np.random.default_rng(0)
    print_answers(rows)

    def repeated(answers, count):
        return [answers[index % len(answers)] for index in range(count)]

    print("\nbits  tokens  replays  reported, right  the same at 1e-4  reported, wrong")
    for bits, length in GOALS:
        right, errors = replay(repeated(distributions(rows, length), 5 * args.replays), bits, rng)
        sure = errors <= LARGEST_LOG10_ERROR
        print(
            f"{bits:4} {length:7} {len(right):8} {(right & sure).mean():16.1%} "
            f"{(right & (errors <= -4)).mean():17.1%} {(sure & ~right).sum():16}"
        )

    methods = {"pivotmark, reported": reported, "pivotmark, best guess": best_guess}
    methods["MPAC (biased), best guess"] = mpac
    curves = {name: [] for name in ("Entropy limit", *methods)}
    print("\ntokens", *curves, sep="  ")
    for length in LENGTHS:
        answers = distributions(rows, length)
        curves["Entropy limit"].append(entropy_limit(answers))
        for name, method in methods.items():
            curves[name].append(capacity(method, repeated(answers, args.replays), rng))
        cells = (f"{bits[-1]:{len(name)}.0f}" for name, bits in curves.items())
        print(f"{length:6}", *cells, sep="  ", flush=True)
    if args.plot:
        plot(curves, args.plot)


if __name__ == "__main__":
    main()
