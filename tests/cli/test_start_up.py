"""A short check runs its kernels as plain Python, and must give what the compiled ones give."""

import json
import subprocess
import sys

import numpy as np
import pytest
from marking import SMOLLM, marked_words

from pivotmark import Key, Sampler, Verifier

CHECK = """
import json, sys
from pivotmark import jit
jit._MOST_INTERPRETED = int(sys.argv[2])
jit.start_interpreted()
from pivotmark import Key, Verifier
texts = json.load(sys.stdin)
verifier = Verifier(Key.load(sys.argv[1]), alpha=0.5)
rows = [verifier.check(text).to_dict() for text in texts]
print(json.dumps([rows, "numba" in sys.modules]))
"""
PLAIN = " ".join(f"Crate {chr(97 + n % 26) * (n % 5 + 1)} left dock {n}." for n in range(60))
ODD = [
    "",
    "a",
    "Привет, мир! Это проверка. " * 3 + "你好，世界。これはテストです。 नमस्ते 한국어 مرحبا 🙂",
    "ﬁne ＷＩＤＥ so\u00adft hy-\nphen [link](http://x.example) e\u0301 \ud800 \U000e0041\r\n" * 4,
    "again and " * 100,
]


def marked_on_words(key, length):
    rng, sequence = np.random.default_rng(0), Sampler(key).start(0)
    words = [f" {a}{b}{c}" for a in "bdgk" for b in "aeiou" for c in "lmnr"]
    return "".join(sequence.choose(words, rng.dirichlet([0.2] * 80)) for _ in range(length))


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


@pytest.mark.parametrize("kind", ["words", "native", "vllm"])
@pytest.mark.parametrize("budget", [10**6, 300])
def test_interpreted_kernels_agree_with_compiled_ones(kind, budget, key, tmp_path):
    if kind == "words":
        key = Key.new(settings={"secret": "0123456789abcdef" * 2})
    elif kind == "vllm":
        key = Key.from_engine("vllm", {"algorithm": "gumbel", "key": 2**63 - 5}, tokenizer=SMOLLM)
    marked = (marked_on_words if kind == "words" else marked_words)(key, 150)
    texts = [marked, f"{PLAIN}\n\n{marked}\n\nÉté", marked.upper().replace(" ", "\n", 30), *ODD]
    key.save(tmp_path / "key.json")
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", CHECK, tmp_path / "key.json", str(budget)],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    rows, loaded_numba = json.loads(done.stdout)
    expected = [result.to_dict() for result in Verifier(key, alpha=0.5).check_many(texts)]
    assert rounded(rows) == rounded(expected)
    assert rows[0]["log10_pvalue"] < -20
    assert loaded_numba == (budget == 300)
