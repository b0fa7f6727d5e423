"""One thread: `check_many` on ids beside each engine's detector, and on text beside tokenizers 1.0.

Ids are Python lists of 200 tokens, for both sides. FOLDER/tokenizers1 holds tokenizers 1.0.
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.common.timing import seconds, use_one_core

use_one_core()

from benchmarks.common import stock  # noqa: E402
from pivotmark import Key, Verifier  # noqa: E402
from pivotmark.units.hub import model_file  # noqa: E402
from pivotmark.units.tokens import Tokenizer  # noqa: E402

LENGTH, STOCK_ROWS = 200, 32
ENCODE = """
import json, sys, tokenizers
from benchmarks.common.timing import seconds
texts, tokenizer = json.load(sys.stdin), tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
print(seconds(lambda: tokenizer.encode_batch(texts, add_special_tokens=False), 1))
"""


def rate(check, rows):
    return sum(map(len, rows)) / seconds(partial(check, rows))


def line(name, key, rows, theirs):
    ours = [rate(Verifier(key, test=test).check_many, rows) for test in ("ars", "auto")]
    columns = "".join(f"{each / 1e6:9.2f}{each / theirs:7.0f}" for each in ours)
    print(f"{name:34}{theirs / 1e6:9.4f}{columns}", flush=True)


def on_ids(data, folder, ids):
    rows = ids[: len(ids) // LENGTH * LENGTH].reshape(-1, LENGTH)[::4].tolist()
    sample = rows[:: len(rows) // STOCK_ROWS]
    print(f"{'million tokens/s, and ratio':34}{'stock':>9}{'ars':>9}{'':7}{'auto':>9}")
    vllm = rate(stock.vllm(folder, 0).detect, sample)
    line("native (against vllm)", Key.new(stock.TOKENIZER), rows, vllm)
    marked = [json.loads(row)["ids"] for row in (data / "marked/dev_t07.jsonl").open()] * 20
    line("vllm, all marked and located", stock.imported("vllm", key=20270101), marked, vllm)
    for name, build in stock.ENGINES.items():
        key, detect, _ = build(folder, 49_152)
        if detect:
            line(name, key, rows, rate(detect, sample[:2] if "greenlist" in name else sample))
        else:
            line(f"{name} (against vllm)", key, rows, vllm)


def on_text(folder, texts, tokens):
    paths = f"{Path(folder, 'tokenizers1')}:{Path(__file__).parents[2]}"
    command = [sys.executable, "-c", ENCODE, model_file(stock.TOKENIZER, "tokenizer.json")]
    given = {"input": json.dumps(texts), "text": True, "env": {"PYTHONPATH": paths}}
    encoding = float(subprocess.check_output(command, **given))
    print(f"\ntokenizers 1.0 only encodes {tokens / encoding / 1e6:.1f} million tokens/s")
    key = Key.new(stock.TOKENIZER)
    for options in ({"test": "ars", "repair": False}, {"test": "ars"}, {}):
        ours = seconds(partial(Verifier(key, **options).check_many, texts), 1)
        print(f"{options!s:34}{tokens / ours / 1e6:9.1f}, {ours / encoding:.2f}x as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--peers", required=True, help="see common/peers.py")
    arguments = parser.parse_args()
    files = sorted(arguments.data.glob("human/*.jsonl"))
    texts = [json.loads(row)["text"] for file in files for row in file.open()]
    ids = Tokenizer.of(Key.new(stock.TOKENIZER).vocabulary).encode(texts).ids
    on_ids(arguments.data, arguments.peers, ids)
    on_text(arguments.peers, texts, len(ids))


if __name__ == "__main__":
    main()
