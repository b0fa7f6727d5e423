"""Sequences to token ids, one letter a token."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.units.batch import TokenBatch

_OTHER = 255
_HEADER = re.compile(rb"(?m)^[>;][^\r\n]*")


class Letters:
    """Reads an alphabet's letters in either case, and skips all else, FASTA headers included.

    Skipping an unknown residue such as X costs no more pivots than a wrong one would.
    """

    def __init__(self, letters: str) -> None:
        table = bytearray([_OTHER] * 256)
        for token, letter in enumerate(letters):
            table[ord(letter)] = table[ord(letter.lower())] = token
        self._table = bytes(table)

    def encode(self, texts: Sequence[str]) -> TokenBatch:
        rows = [self._codes(text).replace(bytes([_OTHER]), b"") for text in texts]
        ids = np.frombuffer(b"".join(rows), np.uint8).astype(np.uint32)
        return TokenBatch.with_lengths(ids, [len(row) for row in rows])

    def breaks(self, ids: TokenIds) -> Any:
        """A sequence has no sentences."""
        return np.zeros(len(ids), np.uint8)

    def offsets(self, text: str, ids: TokenIds, tokens: Ints) -> Ints:
        """Where the `tokens` (indices, up to the length of `ids`) start in `text`."""
        starts = np.flatnonzero(np.frombuffer(self._codes(text), np.uint8) != _OTHER)
        return np.append(starts, starts.max(initial=-1) + 1)[tokens]

    def _codes(self, text: str) -> bytes:
        """One byte per character: its token id, or `_OTHER`."""
        written = text.encode("ascii", "replace")
        if b">" in written or b";" in written:
            written = _HEADER.sub(lambda header: b" " * len(header[0]), written)
        return written.translate(self._table)
