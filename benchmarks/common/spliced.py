"""Marked answers and human text, and documents spliced from the two."""

import json
import re
from collections import defaultdict
from pathlib import Path

from pivotmark import Key

TOKENIZER = "HuggingFaceTB/SmolLM2-360M-Instruct"
DATA_KEY = 20270101  # of DATA/marked, whose rows name none
PROSE = ("book", "speech", "news", "manual", "legal")


def read_rows(path):
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def add_arguments(parser):
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--answers", type=Path, help="vLLM-marked rows, each with its `key`")
    parser.add_argument("--tokenizer", default=TOKENIZER)


def answers_by_key(arguments):
    """Pairs of a key and the answers that it marked."""
    groups = defaultdict(list)
    for row in read_rows(arguments.answers or arguments.data / "marked/dev_t07.jsonl"):
        groups[row.get("key", DATA_KEY)].append(row)
    return [
        (Key.from_engine("vllm", {"key": secret}, tokenizer=arguments.tokenizer), rows)
        for secret, rows in groups.items()
    ]


def human_texts(data, kinds=PROSE):
    return [row["text"] for kind in kinds for row in read_rows(data / f"human/{kind}.jsonl")]


def excerpt(texts, characters, rng, whole_sentences=True):
    """The start of a random text, of about this length."""
    text = texts[rng.integers(len(texts))]
    ends = [match.start() for match in re.finditer(r"(?<=[.!?])\s", text)]
    if whole_sentences and ends:
        characters = min(ends, key=lambda end: abs(end - characters))
    return text[:characters].strip()


def splice(humans, answers, joint):
    """Human pieces with the answers between them, and the answers' character ranges."""
    text, ranges = humans[0], []
    for answer, human in zip(answers, humans[1:], strict=True):
        start = len(text) + len(joint)
        text += joint + answer.strip()
        ranges.append((start, len(text)))
        text += joint + human
    return text, ranges
