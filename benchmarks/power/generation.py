"""A real model's answers under fresh keys: detection from text alone, variety and loops."""

import argparse

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.generate.writer import Sampling, Writer
from pivotmark.lab.prompts import prompts

ANSWERS_PER_KEY = 20


def repeated_share(answer):
    """Of its 5-token windows, those that it had written before."""
    windows = list(zip(*(answer.ids[start:] for start in range(5)), strict=False))
    return 1 - len(set(windows)) / len(windows) if windows else 0.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--keys", type=int, default=3)
    arguments = parser.parse_args()
    writer, sampling = Writer(arguments.model, seed=0), Sampling(0.7, 200)
    asked = prompts(ANSWERS_PER_KEY * arguments.keys, prose_only=True)
    marked, results = [], []
    for start in range(0, len(asked), ANSWERS_PER_KEY):
        key = Key.new(arguments.model)
        answers = writer.answers(asked[start : start + ANSWERS_PER_KEY], key, sampling)
        results += Verifier(key).check_many(answer.text for answer in answers)
        marked += answers
    full = [r for r, answer in zip(results, marked, strict=True) if len(answer.ids) == 200]
    for name, chosen in (("of 200 tokens", full), ("of any length", results)):
        print(
            f"answers {name} detected at 1e-4: {sum(r.detected for r in chosen)} of {len(chosen)}"
        )

    same = writer.answers(asked[:1] * 20, key, Sampling(0.7, 40))
    print(f"different answers to one prompt, within 40 tokens: {len({a.text for a in same})} of 20")
    for name, answers in (("marked", marked), ("unmarked", writer.answers(asked, None, sampling))):
        shares = [repeated_share(answer) for answer in answers]
        error = np.std(shares) / np.sqrt(len(shares))
        print(f"{name}: {np.mean(shares):.1%} ± {error:.1%} repeated, at most {max(shares):.0%}")


if __name__ == "__main__":
    main()
