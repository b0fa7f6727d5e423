"""Passages and share in texts of about 1,000 tokens: human prose and one to three answers."""

import argparse

import numpy as np

from benchmarks.common import spliced
from pivotmark import Verifier

JOINS = {
    "as paragraphs": ("\n\n", True),
    "after a sentence": (" ", True),
    "in mid-sentence": (" ", False),
}
CHARACTERS_PER_TOKEN = 4.4


def document(rows, humans, join, rng):
    count = min(rng.integers(1, 4), len(rows))
    answers = [rows[i]["text"] for i in rng.choice(len(rows), count, replace=False)]
    if join is None:
        return answers[0].strip(), [(0, len(answers[0].strip()))]
    joint, whole_sentences = join
    lengths = rng.dirichlet([2] * (count + 1)) * (1000 - 200 * count) * CHARACTERS_PER_TOKEN
    pieces = [spliced.excerpt(humans, int(length), rng, whole_sentences) for length in lengths]
    return spliced.splice(pieces, answers, joint)


def measures(text, ranges, result):
    """Overlap and share are counted in characters."""
    places = np.arange(len(text.rstrip()))

    def covered(spans):
        return sum((start <= places) & (places < end) for start, end in spans) > 0

    truth, share = covered(ranges), result.share
    each = [covered([(passage.start, passage.end)]) for passage in result.passages]
    found = np.any(each, axis=0)
    return (
        (found & truth).sum() / (found | truth).sum(),
        abs(share.estimate - truth.mean()),
        share.low <= truth.mean() <= share.high,
        share.high - share.low,
        sum(not (passage & truth).any() for passage in each),
        len(each),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    spliced.add_arguments(parser)
    parser.add_argument("--repeats", type=int, default=6, help="documents per answer and row")
    arguments = parser.parse_args()
    rng, groups = np.random.default_rng(0), spliced.answers_by_key(arguments)
    humans = spliced.human_texts(arguments.data)
    print("The last five columns are over the detected documents.")
    print(f"{'':18}detected overlap  share error  covered  width  wholly human passages")
    for name, join in {**JOINS, "the answer alone": None}.items():
        table, total = [], 0
        for key, rows in groups:
            made = [document(rows, humans, join, rng) for _ in rows * arguments.repeats]
            results = Verifier(key).check_many([text for text, _ in made])
            total += len(made)
            for (text, ranges), result in zip(made, results, strict=True):
                if result.detected:
                    table.append(measures(text, ranges, result))
        overlap, error, covered, width = np.mean(table, axis=0)[:4]
        false, passages = np.sum(table, axis=0)[4:]
        print(
            f"{name:18}{len(table) / total:8.1%}{overlap:8.3f}{error:13.3f}{covered:9.1%}"
            f"{width:7.2f}  {false:.0f} of {passages:.0f}"
        )


if __name__ == "__main__":
    main()
