"""Timed calls of the library, for speed/regression.py, in whichever checkout is on the path.

It uses only names that every release has. It prints its jobs' names, and then answers each name
that it reads with seconds.
"""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.common.timing import seconds, use_one_core

use_one_core()

import numpy as np  # noqa: E402

import pivotmark  # noqa: E402
from pivotmark import Document, Key, Sampler, Verifier, stats  # noqa: E402
from pivotmark.report.page import render_report  # noqa: E402


def stream(verifier, text):
    watch = verifier.stream()
    for start in range(0, len(text), 256):
        watch.feed(text[start : start + 256])


def jobs(folder):
    given, rng = json.loads((folder / "given.json").read_text()), np.random.default_rng(0)
    keys = {path.stem: Key.load(path) for path in sorted(folder.glob("keys/*.json"))}
    verifier, page = Verifier(keys["vllm"]), given["page"]
    ids = rng.integers(49_152, size=(1000, 200)).tolist()
    for name, key in keys.items():
        yield f"verify 200,000 ids, {name}", partial(Verifier(key).check_many, ids)
    yield "verify marked ids", partial(verifier.check_many, given["marked"] * 5)
    yield "verify human texts", partial(verifier.check_many, given["human"])
    for name in ("sentence", "page", "book"):
        yield f"check a {name}", partial(verifier.check, given[name])
    many = Verifier([Key.new(keys["native"].vocabulary.name, name=str(n)) for n in range(200)])
    yield "check a page, 200 keys", partial(many.check, page)
    yield "stream a page", partial(stream, verifier, page)
    checked = [(Document(page), verifier.check(page))]
    yield "report a page", partial(render_report, verifier, checked)
    yield "auto on 1,000 pivots", partial(stats.test, rng.random(1000))
    for name, batch in (("native", 1), ("native", 32), ("synthid", 4)):
        logits = rng.normal(0, 4, (batch, 49_152)).astype(np.float32)
        history = rng.integers(49_152, size=(batch, 100))
        yield f"sample, {name}, batch {batch}", partial(Sampler(keys[name]).sample, logits, history)


def main():
    work = dict(jobs(Path(sys.argv[1])))
    print(json.dumps({"source": pivotmark.__file__, "jobs": list(work)}), flush=True)
    for name in sys.stdin:
        print(seconds(work[name.strip()], 0.1), flush=True)


if __name__ == "__main__":
    main()
