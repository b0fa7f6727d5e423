import json
import random

import pyarrow.parquet as pq
import pytest
from marking import WORDS

from pivotmark.scan.parts import Job
from pivotmark.scan.run import run_scan


@pytest.fixture(scope="session")
def rows(marked_text):
    """Sixty documents; every tenth is marked."""
    rng = random.Random(0)
    return [
        {"id": f"d{n}", "text": " ".join(rng.choices(WORDS, k=120)) if n % 10 else marked_text}
        for n in range(60)
    ]


@pytest.fixture(scope="session")
def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture
def corpus(lines, tmp_path):
    (path := tmp_path / "corpus.jsonl").write_bytes(lines)
    return path


@pytest.fixture
def scan(key, tmp_path):
    """Scans in parts of a few documents, and gives the rows."""

    def scan(*inputs, output="out", workers=2, keys=(key,), **settings):
        job = Job(keys, **{"part_bytes": 4000} | settings)
        run_scan(job, list(map(str, inputs)), tmp_path / output, workers=workers)
        return pq.read_table(tmp_path / output).to_pylist()

    return scan
