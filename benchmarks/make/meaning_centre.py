"""Write the mean of the encoder's points, over answers and human prose, as a .npy file.

Version 1 of the mark on meaning is pinned on the one in the package: never replace that.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common.spliced import PROSE, human_texts, read_rows
from pivotmark.units.sentences import ENCODER, Sentences
from pivotmark.units.sentences.split import sentences_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("output")
    args = parser.parse_args()
    groups = [(600, [row["text"] for row in read_rows(args.data / "marked/dev_t07.jsonl")])]
    groups += [(50, human_texts(args.data, [k])) for k in (*PROSE, "german", "french", "chinese")]
    rng, sentences = np.random.default_rng(0), []
    for count, texts in groups:
        pool = [sentence for text in texts for sentence in sentences_of(text)]
        sentences += [pool[index] for index in rng.permutation(len(pool))[:count]]
    np.save(args.output, np.concatenate(Sentences.of(**ENCODER).encoder.points(sentences)).mean(0))


if __name__ == "__main__":
    main()
