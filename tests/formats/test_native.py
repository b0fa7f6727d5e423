"""The native format against published vectors, its specification and its golden vectors."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from marking import SMOLLM

from pivotmark import Key, Verifier
from pivotmark.randomness.native import siphash
from pivotmark.wrapping import splitmix

DATA = Path(__file__).parents[1] / "data"
MASK = 2**64 - 1


@pytest.mark.parametrize(
    ("length", "expected"),
    [(0, 0x726FDB47DD0E0E31), (4, 0xCF2794E0277187B7), (8, 0x93F5F5799A932462),
     (12, 0x751E8FBC860EE5FB), (16, 0x3F2ACC7F57C29BDB)],
)  # fmt: skip
def test_siphash_matches_its_authors_vectors(length, expected):
    key = np.frombuffer(bytes(range(16)), "<i8").copy()
    message = np.frombuffer(bytes(range(length)), "<u4").reshape(1, length // 4).copy()
    assert int(siphash(key, message)[0, 0]) & MASK == expected


def test_splitmix_matches_its_reference_output():
    found = splitmix(np.array([1234567]), np.arange(3)).view(np.uint64).tolist()
    assert found == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def plain_siphash(key, message):
    def rounds(count):
        for _ in range(count):
            for a, b, turn in ((0, 1, 13), (2, 3, 16), (2, 1, 17), (0, 3, 21)):
                v[a] = (v[a] + v[b]) & MASK
                v[b] = ((v[b] << turn | v[b] >> 64 - turn) & MASK) ^ v[a]
                if b == 1:
                    v[a] = (v[a] << 32 | v[a] >> 32) & MASK

    start = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")
    v = [word ^ half for word, half in zip(start, struct.unpack("<2Q", key) * 2, strict=True)]
    padded = message + bytes(7 - len(message) % 8) + bytes([len(message) % 256])
    for (block,) in struct.iter_unpack("<Q", padded):
        v[3] ^= block
        rounds(2)
        v[0] ^= block
    v[2] ^= 0xFF
    rounds(4)
    return v[0] ^ v[1] ^ v[2] ^ v[3]


def plain_pivots(secret, width, ids):
    """A verifier written from docs/formats.md alone."""
    seen = set()
    for at in range(width, len(ids)):
        if (context := tuple(ids[at - width : at])) not in seen:
            seen.add(context)
            z = plain_siphash(bytes.fromhex(secret), struct.pack(f"<{width}I", *context))
            z = (z + (ids[at] + 1) * 0x9E3779B97F4A7C15) & MASK
            z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
            z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
            yield at, (((z ^ z >> 31) >> 32) + 0.5) / 2**32


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 64])
def test_kernels_equal_the_specification(width):
    rng = np.random.default_rng(width)
    secret, documents = (
        rng.bytes(16).hex(),
        [rng.choice([0, 5, 49151], n).tolist() for n in (300, 0, 3, 90)],
    )
    key = Key.new(SMOLLM, settings={"secret": secret, "context_width": width})
    evidence = Verifier(key).evidence(documents)
    expected = [pair for ids in documents for pair in plain_pivots(secret, width, ids)]
    assert list(zip(evidence.positions.tolist(), evidence.pivots.tolist(), strict=True)) == expected


def test_a_stored_key_still_verifies_its_stored_text():
    golden = json.loads((DATA / "format-1" / "answer.json").read_text())
    verifier = Verifier(Key.load(DATA / "format-1" / "key.json"), test="ars")
    evidence = verifier.evidence([golden["text"]])
    assert evidence.positions.tolist() == golden["positions"]
    assert (evidence.pivots * 2**32 - 0.5).tolist() == golden["bits"]
    result = verifier.check(golden["ids"])
    assert (result.verdict, result.log10_pvalue) == (
        "detected",
        pytest.approx(golden["ars_log10_pvalue"]),
    )
