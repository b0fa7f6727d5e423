"""This checkout beside another, such as a release, taking turns in one run.

The other checkout makes the keys, so it should be the older. Both run in this Python. The first
run of a checkout also compiles its kernels, which is not timed.
"""

import argparse
import http.client
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from benchmarks.common.scan_corpus import SETTINGS, TOKENIZER, texts_of, write_corpus

HERE = Path(__file__).parents[2]
KEYS = {
    "native": [],
    "synthid": ["--scheme", "synthid"],
    "greenlist": ["--scheme", "greenlist"],
    "sglang": ["--engine", "sglang"],
}
NOISE = 1.05  # a job is called slower if every round is slower by more than this
CONNECTIONS, REQUESTS = 16, 320


class Side:
    """One checkout, with a cache of its own."""

    def __init__(self, checkout, folder, name, stack):
        self.source, self.folder, self.stack = checkout.resolve() / "src", folder, stack
        own = {
            "PYTHONPATH": f"{self.source}{os.pathsep}{HERE}",
            "PIVOTMARK_CACHE": f"{folder}/{name}",
        }
        self.options = {"env": os.environ | own, "cwd": folder, "text": True}

    def command(self, *arguments):
        start = time.perf_counter()
        call = [sys.executable, "-m", "pivotmark", *arguments]
        done = subprocess.run(call, capture_output=True, **self.options)
        if done.returncode:
            raise SystemExit(f"{self.source}: {' '.join(arguments)} failed\n{done.stderr}")
        return time.perf_counter() - start

    def started(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, "-m", *arguments], **pipes, **self.options)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def scan(self):
        shutil.rmtree(self.folder / "scanned", ignore_errors=True)
        return self.command("scan", "--key", "keys/vllm.json", "-o", "scanned", "corpus.jsonl")

    def jobs(self, page):
        """By name, what gives one timing in seconds."""
        worker = self.started("benchmarks.common.library_jobs", str(self.folder))
        ready = json.loads(worker.stdout.readline())
        if not Path(ready["source"]).is_relative_to(self.source):
            raise SystemExit(f"{self.source} holds no pivotmark")

        def ask(name):
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        server = self.started("pivotmark", "serve", "--key", "keys/vllm.json", "--port", "0")
        addresses = (re.search(r"127\.0\.0\.1:\d+", line) for line in server.stdout)
        address = next(filter(None, addresses))[0]
        return {name: partial(ask, name) for name in ready["jobs"]} | {
            "serve a page": partial(request_seconds, address, page, 1),
            f"serve a page, {CONNECTIONS} at once": partial(request_seconds, address, page),
            "--help": partial(self.command, "--help"),
            "detect a page": partial(self.command, "detect", "--key", "keys/vllm.json", "page.txt"),
            "detect a book": partial(self.command, "detect", "--key", "keys/vllm.json", "book.txt"),
            "scan": self.scan,
        }


def request_seconds(address, text, connections=CONNECTIONS):
    body, headers = json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
    with ExitStack() as stack:
        connect = partial(http.client.HTTPConnection, address)
        lines = [stack.enter_context(closing(connect())) for _ in range(connections)]
        start = time.perf_counter()
        for _ in range(REQUESTS // connections):
            for line in lines:
                line.request("POST", "/v1/detect", body, headers)
            if any(json.load(line.getresponse())["verdict"] != "detected" for line in lines):
                raise SystemExit("the service missed the marked page")
        return (time.perf_counter() - start) / REQUESTS


def prepare(data, folder, other, megabytes):
    (folder / "keys").mkdir()
    (folder / "vllm.json").write_text(json.dumps(SETTINGS))
    new = partial(other.command, "key")
    new("import", "vllm", "--config", "vllm.json", "--tokenizer", TOKENIZER, "-o", "keys/vllm.json")
    for name, options in KEYS.items():
        new("new", "--tokenizer", TOKENIZER, *options, "-o", f"keys/{name}.json")
    marked = [json.loads(row) for row in (data / "marked/dev_t07.jsonl").open()]
    prose, answer = "\n\n".join(texts_of(data / "human/book.jsonl")), marked[0]["text"]
    given = {
        "sentence": prose[:120],
        "page": f"{prose[:2000]}\n\n{answer}",
        "book": f"{prose[:500_000]}\n\n{answer}",
        "human": texts_of(*sorted(data.glob("human/*.jsonl")))[::3],
        "marked": [row["ids"] for row in marked],
    }
    (folder / "given.json").write_text(json.dumps(given))
    for name in ("page", "book"):
        (folder / f"{name}.txt").write_text(given[name])
    write_corpus(data, folder, megabytes)
    return given["page"]


def compare(name, ours, theirs, rounds):
    ours(), theirs()  # warm up
    pairs = [(ours(), theirs()) if n % 2 else (theirs(), ours())[::-1] for n in range(rounds)]
    here, there = (1e3 * statistics.median(side) for side in zip(*pairs, strict=True))
    low, *_, high = sorted(a / b for a, b in pairs)
    verdict = "SLOWER" if low > NOISE else "faster" if high < 1 / NOISE else ""
    figures = f"{here:10.3f}{there:10.3f}{here / there:7.2f}  {low:.2f} to {high:.2f}"
    print(f"{name:32}{figures}  {verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("other", type=Path, help="a checkout of another commit")
    parser.add_argument("--rounds", type=int, default=5, help="2 or more")
    parser.add_argument("--megabytes", type=float, default=30, help="of the scan")
    parser.add_argument("--only", default="", help="a pattern for the jobs' names")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        here, other = Side(HERE, folder, "here", stack), Side(args.other, folder, "other", stack)
        page = prepare(args.data, folder, other, args.megabytes)
        ours, theirs = here.jobs(page), other.jobs(page)
        print(f"{'median ms':32}{'here':>10}{'other':>10}{'ratio':>7}  by round")
        for name in filter(re.compile(args.only).search, ours):
            compare(name, ours[name], theirs[name], args.rounds)


if __name__ == "__main__":
    main()
