"""Sequences to token ids, one letter a token."""

import re
from collections.abc import Sequence

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.stats.evidence import TOKEN_SCALE
from pivotmark.units.batch import TokenBatch
from pivotmark.units.unit import Unit

_OTHER = 255
_HEADER = re.compile(rb"(?m)^[>;][^\r\n]*")


class Letters(Unit):
    """Reads an alphabet's letters in either case, and skips all else, FASTA headers included.

    Skipping an unknown residue such as X costs no more pivots than a wrong one would.
    """

    name, scale, takes_ids = "letter", TOKEN_SCALE, True

    def __init__(self, letters: str) -> None:
        table = bytearray([_OTHER] * 256)
        for token, letter in enumerate(letters):
            table[ord(letter)] = table[ord(letter.lower())] = token
        self._table = bytes(table)

    def encode(self, texts: Sequence[str]) -> TokenBatch:
        rows = [self._codes(text).replace(bytes([_OTHER]), b"") for text in texts]
        ids = np.frombuffer(b"".join(rows), np.uint8).astype(np.uint32)
        return TokenBatch.with_lengths(ids, [len(row) for row in rows])

    def offsets(self, text: str, ids: TokenIds, indices: Ints) -> Ints:
        starts = np.flatnonzero(np.frombuffer(self._codes(text), np.uint8) != _OTHER)
        return np.append(starts, starts.max(initial=-1) + 1)[indices]

    def _codes(self, text: str) -> bytes:
        """One byte per character: its token id, or `_OTHER`."""
        written = text.encode("ascii", "replace")
        if b">" in written or b";" in written:
            written = _HEADER.sub(lambda header: b" " * len(header[0]), written)
        return written.translate(self._table)
