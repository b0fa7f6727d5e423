"""What the scan benchmarks share: a corpus of any size, its key, and the command."""

import json
import sys
from itertools import cycle
from pathlib import Path

import pyarrow.parquet as pq

from pivotmark import Key, Sampler

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SETTINGS = {"algorithm": "gumbel", "key": 20270101, "context_width": 4}  # of DATA/marked
_MARKED_EVERY = 50


def texts_of(*paths):
    lines = (line for path in paths for line in path.read_bytes().splitlines())
    return [json.loads(line)["text"] for line in lines]


def marked_on_words(key, texts):
    """Texts drawn under the key from the words of these."""
    for text in texts:
        sequence, words = Sampler(key).start(0), [f" {word}" for word in text.split()]
        yield "".join(sequence.choose(words, [1] * len(words)) for _ in words)


def write_corpus(data, folder, megabytes, words=False):
    """One JSON Lines file, of DATA/human over and over with 2% marked answers, and the key."""
    folder = Path(folder)
    human = cycle(texts_of(*sorted(data.glob("human/*.jsonl"))))
    if not (folder / "key.json").exists():
        key = Key.new() if words else Key.from_engine("vllm", SETTINGS, tokenizer=TOKENIZER)
        key.save(folder / "key.json")
    answers = texts_of(data / "marked/dev_t07.jsonl")
    marked = cycle(marked_on_words(Key.load(folder / "key.json"), answers) if words else answers)
    with (folder / "corpus.jsonl").open("wb") as file:
        number = 0
        while file.tell() < megabytes * 1e6:
            text = next(human if number % _MARKED_EVERY else marked)
            file.write(
                json.dumps({"id": number, "text": text}, ensure_ascii=False).encode() + b"\n"
            )
            number += 1
    return number


def scan_command(folder, output, *options):
    folder = Path(folder)
    paths = ["--key", folder / "key.json", "-o", folder / output, folder / "corpus.jsonl"]
    return [sys.executable, "-m", "pivotmark", "scan", *map(str, [*paths, *options])]


def kept_parts(output):
    return len(list(Path(output).glob("_work/*/*")))


def compare(expected, found):
    """Print how the rows of two scans differ, and say whether they are the same."""
    expected, found = pq.read_table(expected), pq.read_table(found)
    ids = found["id"].to_pylist()
    lost, twice = len(set(expected["id"].to_pylist()) - set(ids)), len(ids) - len(set(ids))
    same = found.equals(expected)
    print(f"{len(ids):,} rows, {lost} lost, {twice} twice; equal in every column and order: {same}")
    return same
