from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marking import SMOLLM
from tokenizers import Tokenizer as Reference
from tokenizers import models, normalizers

from benchmarks.common.changes import CHANGES
from pivotmark import PivotmarkError
from pivotmark.units.growing import ChunkDecoder
from pivotmark.units.tokens import Tokenizer
from pivotmark.units.vocabulary import Vocabulary

PROSE = (
    "It isn't 1,234.50 (or 20%).\n\n## Café\n- **bold**  item 🙂\n\n    def f(x):\n\t\treturn x \n"
)
CHINESE = "天地玄黄，宇宙洪荒。日月盈昃，辰宿列张。寒来暑往，秋收冬藏。闰余成岁，律吕调阳。" * 5
ADDRESS = (
    "see https://example.org/" + "/".join(f"section{n}?page=about" for n in range(12)) + " now"
)
FRAGMENTS = [
    " ",
    "  ",
    "\r\n",
    "\n",
    "\f",
    "word",
    "\xa0",
    "é",
    "🙂",
    "天地，",
    "a" * 31,
    "=" * 17,
    "\ufeff",
]


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.of(Vocabulary.of(SMOLLM))


def read(tokenizer, chunks):
    decoder, text = ChunkDecoder(), tokenizer.growing()
    parts = [text.add(decoder.decode(chunk)) for chunk in chunks]
    ids, ends = zip(*parts, text.add(decoder.decode(b"", final=True), final=True), strict=True)
    return np.concatenate(ids).tolist(), np.concatenate(ends).tolist()


@pytest.mark.parametrize("text", [PROSE, CHINESE, ADDRESS, " led by a space", ""])
def test_bytes_one_at_a_time_give_the_ids_of_the_whole_text(tokenizer, text):
    ids, ends = read(tokenizer, [bytes([byte]) for byte in text.encode()])
    assert ids == tokenizer.encode([text]).ids.tolist()
    assert max(ends, default=0) == len(text)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40), st.lists(st.integers(0, 400)))
def test_cuts_change_nothing(tokenizer, fragments, cuts):
    text, edges = "".join(fragments), list(pairwise([0, *sorted(cuts), None]))
    whole = read(tokenizer, [text])
    assert read(tokenizer, [text[start:end] for start, end in edges]) == whole
    assert read(tokenizer, [text.encode()[start:end] for start, end in edges]) == whole


@pytest.mark.parametrize("character", ["a", " ", "\n", "天"])
def test_an_endless_run_is_not_held_back(tokenizer, character):
    settled = tokenizer.growing().settle(character * 10_000, False)
    assert settled.ends[-1] > 10_000 - 48
    assert max(len(window.text) for window in settled.windows.values()) <= 64


def test_a_tokenizer_that_marks_the_start_of_a_text_marks_only_the_streams(tmp_path):
    tokens = ["▁", "a", "b", "▁a", "▁b", "ab"]
    spec = Reference(
        models.BPE({t: i for i, t in enumerate(tokens)}, [("a", "b"), ("▁", "a"), ("▁", "b")])
    )
    spec.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    spec.save(str(tmp_path / "tokenizer.json"))
    tokenizer, text = Tokenizer.of(Vocabulary.of(tmp_path)), "ba ab b " + "abb" * 40 + " a"
    assert read(tokenizer, text)[0] == tokenizer.encode([text]).ids.tolist()


def test_an_alphabets_letters_are_read_across_lines():
    tokenizer, text = Tokenizer.of(Vocabulary.of("alphabet:dna")), "GATTACA" * 20 + "\nAC GT" * 30
    assert read(tokenizer, text)[0] == tokenizer.encode([text]).ids.tolist()


def test_windows_line_ends_and_a_byte_order_mark_change_no_id(tokenizer):
    saved = (PROSE + CHINESE).replace("\n", "\r\n").encode("utf-8-sig")
    assert read(tokenizer, [saved[:2], saved[2:]])[0] == read(tokenizer, [PROSE + CHINESE])[0]


@pytest.mark.parametrize("space", ["\xa0", "\u200b ", " \u2060"])
def test_odd_spaces_change_no_id(tokenizer, space):
    text = "The quick brown fox, once more."
    assert read(tokenizer, text.replace(" ", space))[0] == read(tokenizer, [text])[0]


def test_a_bad_byte_spoils_only_itself(tokenizer):
    assert read(tokenizer, [b"caf\xe9 au", b" lait \xe5"]) == read(tokenizer, ["caf� au lait �"])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_wide_encodings_are_refused(tokenizer, encoding):
    with pytest.raises(PivotmarkError, match="send it as UTF-8"):
        read(tokenizer, [bytes([byte]) for byte in PROSE.encode(encoding)])


@pytest.mark.parametrize(
    "name",
    ["Full width", "Mathematical italic", "U+180B after every word", "Cyrillic look-alikes, all"],
)
def test_a_stream_is_folded_as_a_document_is(tokenizer, name):
    text = "The quick brown fox jumps over the lazy dog, and then does it once more. " * 3
    assert read(tokenizer, CHANGES[name](text))[0] == read(tokenizer, [text])[0]


def test_a_streams_russian_and_curly_quotes_stay(tokenizer):
    text = "Он открыл окно, а с ним и сор. It’s “fine”."
    assert read(tokenizer, text)[0] == tokenizer.encode([text]).ids.tolist()
