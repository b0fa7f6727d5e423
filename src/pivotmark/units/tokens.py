"""Text to token ids.

tokie does the work, since transformers pins a `tokenizers` that is twenty times slower. The
`tokenizers` library is the reference: it checks tokie once per tokenizer, and takes over where
the two are known to differ.
"""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import tokie

from pivotmark.arrays import Bytes, Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.stats.evidence import TOKEN_SCALE
from pivotmark.units.batch import TokenBatch
from pivotmark.units.letters import Letters
from pivotmark.units.pieces import Pieces
from pivotmark.units.quirks import Quirks, splitting_rule
from pivotmark.units.reference import reference_tokenizer
from pivotmark.units.repair import Examination, examine
from pivotmark.units.unit import Unit
from pivotmark.units.vocabulary import TokenizerFile, Vocabulary

# Characters encoded at a time. tokie cuts a text of 64 KiB among its threads, even inside a token.
_PART = 16_000
_SHORT_PART = 1000  # where quirks are common, so that the slow reference gets little of a text
_WORD_START = re.compile(r"(?<=\S) (?=\w)|(?<=\w)\n(?=\S)|(?<=\w)[，。]")
_PROBE = (
    "The quick brown fox isn't here; we'd said it's 1,234.50 (or 20%) in 2019.\n\n"
    "## Heading\n- **bold** item\n1. first\n\n    def f(x):\n\t\treturn x**2  # note \r\n"
    "Café naïve — “quoted” ﬁne… Straße, привет мир, 你好，世界。こんにちは नमस्ते 🙂  end.\n"
)


class Tokenizer(Unit):
    """A model's tokens, with no special tokens added, no padding and no truncation."""

    name, scale, takes_ids = "token", TOKEN_SCALE, True

    @staticmethod
    def of(vocabulary: Vocabulary) -> Unit:
        """The tokenizer or alphabet that a key names. One that has changed since is an error."""
        return _unit(vocabulary.source())

    def __init__(self, file: TokenizerFile) -> None:
        self._file = file
        try:
            self._fast = file.derived("encoder-0.1.tkz", self._checked_fast, _save_fast, _read_fast)
        except OSError:
            self._fast = None

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self._file)

    def examine(self, text: str) -> Examination:
        return examine(text)

    def offsets(self, text: str, ids: TokenIds, indices: Ints) -> Ints:
        return self.pieces.offsets(text, ids, indices)

    def offsets_of_many(
        self, batch: TokenBatch, rows: list[int], texts: list[str], indices: list[list[int]]
    ) -> list[list[int]]:
        bounds, wanted = batch.bounds.tolist(), []
        for row, own in zip(rows, indices, strict=True):
            first = bounds[row]
            wanted += [first, *[first + index for index in own], bounds[row + 1]]
        starts = self.pieces.byte_starts(batch.ids, np.array(wanted)).tolist()
        found, done = [], 0
        for row, text, own in zip(rows, texts, indices, strict=True):
            first, *inner, last = starts[done : (done := done + len(own) + 2)]
            if last - first == len(text) and text.isascii():  # a byte is a character
                found.append([start - first for start in inner])
            else:
                found.append(self.offsets(text, batch[row], np.array(own)).tolist())
        return found

    def breaks(self, batch: TokenBatch, texts: Sequence[str | None]) -> Bytes:
        return self.pieces.breaks(batch.ids)

    def spells(self, ids: TokenIds, text: str) -> bool:
        return self.pieces.spelt(ids).strip() == text.encode(errors="replace").strip()

    def encode(self, texts: Sequence[str]) -> TokenBatch:
        plain = [len(text) <= _PART and self._suits_fast(text) for text in texts]
        try:
            batch = self._encode_fast(list(compress(texts, plain)))
        except UnicodeError:  # a lone surrogate
            batch, plain = TokenBatch.of([]), [False] * len(texts)
        if all(plain):
            return batch
        done = (batch[row] for row in range(len(batch)))
        pairs = zip(texts, plain, strict=True)
        return TokenBatch.of([next(done) if ok else self._encode_in_parts(t) for t, ok in pairs])

    def _encode_fast(self, texts: list[str]) -> TokenBatch:
        if not texts:
            return TokenBatch.of([])
        ids, lengths = self._fast.encode_batch_flat(texts, add_special_tokens=False)
        return TokenBatch.with_lengths(ids, lengths)

    def _encode_in_parts(self, text: str) -> Any:
        encoded = []
        for part in _parts(text, _SHORT_PART if self._quirks.anywhere else _PART):
            part = part.encode(errors="replace").decode()
            if self._suits_fast(part):
                encoded.append(self._encode_fast([part]).ids)
            else:
                encoded.append(np.array(self._reference_ids(part), np.uint32))
        return np.concatenate(encoded)

    def _suits_fast(self, text: str) -> bool:
        return self._fast is not None and not self._quirks.touch(text)

    @cached_property
    def _quirks(self) -> Quirks:
        return Quirks.of(
            self._file.derived(
                "splitting-rule.json",
                lambda: splitting_rule(self._file.spec()),
                lambda rule, path: path.write_text(json.dumps(rule)),
                lambda path: json.loads(path.read_text()),
            )
        )

    def _reference_ids(self, text: str) -> list[int]:
        return self._reference.encode(text, add_special_tokens=False).ids

    @cached_property
    def _reference(self) -> Any:
        spec = self._file.spec()
        try:
            return reference_tokenizer(spec)
        except Exception as error:
            raise PivotmarkError(f"cannot load the tokenizer {self._file.path}: {error}") from None

    def _checked_fast(self) -> Any:
        """tokie's encoder, or None if it cannot match the reference."""
        expected = self._reference_ids(_PROBE)
        try:
            fast = _compiled(self._file)
            matches = fast.encode(_PROBE, add_special_tokens=False).ids == expected
        except OSError:
            raise  # no verdict on tokie, so it must not be cached as one
        except Exception:
            return None
        return fast if matches else None


@cache
def _unit(source: TokenizerFile | str) -> Unit:
    return Letters(source) if isinstance(source, str) else Tokenizer(source)


def _compiled(file: TokenizerFile) -> Any:
    if file.limit is None:
        return _unlimited(tokie.Tokenizer.from_json(str(file.path)))
    with tempfile.TemporaryDirectory() as scratch:  # tokie reads only files
        (path := Path(scratch, "tokenizer.json")).write_text(json.dumps(file.spec()))
        return _unlimited(tokie.Tokenizer.from_json(str(path)))


def _save_fast(fast: Any, path: Path) -> None:
    """An empty file stands for "tokie does not suit this tokenizer"."""
    if fast is not None:
        fast.save(str(path))
        _read_fast(path).encode(_PROBE)


def _read_fast(path: Path) -> Any:
    return _unlimited(tokie.Tokenizer.from_file(str(path))) if path.stat().st_size else None


def _unlimited(fast: Any) -> Any:
    fast.no_truncation()
    fast.no_padding()
    return fast


def _parts(text: str, size: int) -> Iterator[str]:
    """Cuts fall before a word where there is one, so that no token spans them."""
    start = 0
    while len(text) - start > size:
        found = _WORD_START.search(text, start + size // 2, start + _PART)
        end = found.start() if found else start + _PART
        yield text[start:end]
        start = end
    if start < len(text) or not text:
        yield text[start:]
