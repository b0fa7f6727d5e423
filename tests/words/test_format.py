"""The mark on words against its specification and its golden vectors."""

import hashlib
import json
import re
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmark import Key, Verifier
from pivotmark.units.words import WORDS
from pivotmark.units.words.fold import LAST_CODE, folding
from pivotmark.units.words.reader import IDS_PER_BYTE

DATA = Path(__file__).parents[1] / "data" / "words"
VECTORS = json.loads((DATA / "vectors.json").read_text(encoding="utf-8"))
SECRET = VECTORS["secret"]
FRAGMENTS = [
    *"abcIß -–'*_.1])(\n\r\xad\u200b\u0301жсΣ天地がー한ﬁ㌖ﷺก\u2028\U000f0000\ud800",
    *("](", "word", "lengthy", "при"),
]


def pivots(text, width=2):
    key = Key.new(settings={"secret": SECRET, "context_width": width})
    return Verifier(key).evidence([text]).pivots


@pytest.fixture(scope="module")
def plain():
    """The verifier that docs/formats.md prints."""
    page = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"## The mark on words.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    return lambda text, width=2: names["pivots"](bytes.fromhex(SECRET), text, width)


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["text"][:8])
def test_golden_vectors(case, plain):
    expected = [(bits + 0.5) / 2**32 for bits in case["bits"]]
    assert pivots(case["text"], case["context_width"]).tolist() == expected
    assert plain(case["text"], case["context_width"]) == expected


def test_a_stored_key_still_verifies_its_stored_text():
    for golden in json.loads((DATA / "answers.json").read_text(encoding="utf-8")):
        result = Verifier(Key.from_json(json.dumps(golden["key"])), test="ars").check(
            golden["text"]
        )
        assert result.detected
        assert result.log10_pvalue == pytest.approx(golden["ars_log10_pvalue"])
        assert (result.payload and result.payload.value) == golden["payload"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.integers(1, 4))
def test_kernels_equal_the_specification(plain, text, width):
    assert pivots(text, width).tolist() == plain(text, width)


def test_every_character_that_python_knows_is_read_as_specified(plain):
    known = (
        c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) not in "Cn Co Cs"
    )
    # Han and Hangul are alike by the thousand.
    chosen = [c for c in known if ord(c) % 97 == 0 or not re.match("[㐀-鿿가-힣𠀀-𮯯𰀀-𳑹]", c)]
    if unicodedata.unidata_version < "16":
        chosen.remove("\U0001171e")  # a spacing mark since then
    text = " ".join(f"a{c}b" for c in chosen)
    assert pivots(text, 1).tolist() == plain(text, 1)


def test_the_folding_table_never_changes():
    digest = hashlib.sha256(b"".join(array.astype("<i4").tobytes() for array in folding()))
    assert digest.hexdigest()[:16] == "9326c4b8e1266c1a"


def test_no_character_overruns_the_room_for_ids():
    texts = [chr(code) * 3 for code in np.flatnonzero(folding().symbols[:LAST_CODE] < 0)]
    assert (WORDS.encode(texts).lengths <= [IDS_PER_BYTE * len(t.encode()) for t in texts]).all()
