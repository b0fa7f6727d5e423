"""What each token spells: where it stands in the text, and whether a sentence ends with it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.unit import LINE, SENTENCE
from pivotmark.units.vocabulary import TokenizerFile, tokens_of

_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]*]*\s*$")
_ANCHOR, _REACH = 6, 40  # bytes that must agree again after a mismatch; how far to look for them


@dataclass(frozen=True, slots=True)
class Pieces:
    spellings: Any  # every token's bytes, end to end
    bounds: Ints
    endings: Any  # per token: 0, SENTENCE or LINE

    @classmethod
    def from_spellings(cls, spellings: list[bytes]) -> "Pieces":
        return cls(
            np.frombuffer(b"".join(spellings), np.uint8).copy(),
            np.cumsum([0, *map(len, spellings)]),
            np.array([ending_of(piece.decode(errors="ignore")) for piece in spellings], np.uint8),
        )

    @classmethod
    def of(cls, file: TokenizerFile) -> "Pieces":
        def save(pieces: "Pieces", path: Path) -> None:
            np.savez(path, pieces.spellings, pieces.bounds, pieces.endings)

        def load(path: Path) -> "Pieces":
            with np.load(path) as arrays:
                return cls(*arrays.values())

        return file.derived(
            "pieces.npz", lambda: cls.from_spellings(spellings_of(file.spec())), save, load
        )

    def breaks(self, ids: TokenIds) -> Any:
        """Per token, the kind of ending that stands just before it."""
        return _after(self.endings, ids)

    def spelt(self, ids: TokenIds) -> bytes:
        """The ids' bytes. A model may have rows beyond its tokenizer's, which spell nothing."""
        known = ids[ids < len(self.endings)]
        _, total = _byte_starts(self.bounds, known, np.empty(0, np.int64))
        return _spell(self.spellings, self.bounds, known, total).tobytes()

    def byte_starts(self, ids: TokenIds, tokens: Ints) -> Ints:
        """Where the `tokens` (rising indices) start in the bytes that the ids spell."""
        return _byte_starts(self.bounds, ids[: tokens[-1]], tokens)[0]

    def offsets(self, text: str, ids: TokenIds, tokens: Ints) -> Ints:
        """Where the `tokens` (rising indices, up to the length of `ids`) start in `text`."""
        written = np.frombuffer(text.encode(errors="replace"), np.uint8)
        starts, total = _byte_starts(self.bounds, ids, tokens)
        if total != len(written):  # the tokenizer normalised or dropped something
            starts = _align(_spell(self.spellings, self.bounds, ids, total), written, starts)
        return starts if len(written) == len(text) else _characters_before(written, starts)


def ending_of(piece: str) -> int:
    return LINE if "\n" in piece else SENTENCE if _SENTENCE_END.search(piece) else 0


def spellings_of(spec: dict[str, Any]) -> list[bytes]:
    tokens = tokens_of(spec)
    if "ByteLevel" not in json.dumps([spec.get("pre_tokenizer"), spec.get("decoder")]):
        return [
            bytes.fromhex(token[3:5])
            if re.fullmatch("<0x[0-9A-F]{2}>", token)
            else token.removeprefix("##").replace("▁", " ").encode()
            for token in tokens
        ]
    # Byte-level vocabularies write the unprintable bytes, in order, as U+0100 onward.
    hidden = [*range(33), *range(127, 161), 173]
    to_byte = {256 + rank: byte for rank, byte in enumerate(hidden)}
    spellings = [token.translate(to_byte).encode("latin-1", "replace") for token in tokens]
    for added in spec.get("added_tokens") or ():
        spellings[added["id"]] = added["content"].encode()
    return spellings


@interpretable_on("ids")
@kernel
def _after(endings: Any, ids: TokenIds) -> Any:
    breaks = np.zeros(len(ids), np.uint8)
    for index in range(1, len(ids)):
        if ids[index - 1] < len(endings):
            breaks[index] = endings[ids[index - 1]]
    return breaks


@interpretable_on("ids")
@kernel
def _byte_starts(bounds: Ints, ids: TokenIds, tokens: Ints) -> tuple[Ints, int]:
    starts, total, done = np.empty(len(tokens), np.int64), 0, 0
    for wanted in range(len(tokens) + 1):
        end = tokens[wanted] if wanted < len(tokens) else len(ids)
        for token in ids[done:end]:
            total += bounds[token + 1] - bounds[token]
        done = end
        if wanted < len(tokens):
            starts[wanted] = total
    return starts, total


@interpretable_on("ids")
@kernel
def _spell(spellings: Any, bounds: Ints, ids: TokenIds, total: int) -> Any:
    spelt, length = np.empty(total, np.uint8), 0
    for token in ids:
        for byte in spellings[bounds[token] : bounds[token + 1]]:
            spelt[length] = byte
            length += 1
    return spelt


@portable
def _agree(spelt: Any, written: Any, a: int, b: int, count: int) -> bool:
    """Whether the next `count` bytes agree, apart from white space and letter case."""
    while count and a < len(spelt) and b < len(written):
        if spelt[a] <= 32:
            a += 1
        elif written[b] <= 32:
            b += 1
        elif spelt[a] | 32 != written[b] | 32:
            return False
        else:
            a, b, count = a + 1, b + 1, count - 1
    return True


@portable
def _rejoin(spelt: Any, written: Any, a: int, b: int) -> tuple[int, int]:
    """The nearest pair of places past a mismatch where the two run together again."""
    for distance in range(1, 2 * _REACH):
        for skip in range(max(distance - _REACH, 0), min(distance, _REACH) + 1):
            if _agree(spelt, written, a + skip, b + distance - skip, _ANCHOR):
                return a + skip, b + distance - skip
    return a + _REACH // 2, b + _REACH


@interpretable_on("written", as_text)
@kernel
def _align(spelt: Any, written: Any, starts: Ints) -> Ints:
    """Carry rising offsets from the tokens' spelling over to the text as written."""
    aligned, a, b = np.empty(len(starts), np.int64), 0, 0
    for wanted in range(len(starts)):
        while a < starts[wanted] and b < len(written):
            if spelt[a] == written[b] or (spelt[a] > 32 and spelt[a] == written[b] | 32):
                a, b = a + 1, b + 1
            elif written[b] <= 32:
                b += 1
            elif spelt[a] <= 32:
                a += 1
            else:
                a, b = _rejoin(spelt, written, a, b)
        aligned[wanted] = len(written) if starts[wanted] == len(spelt) else min(b, len(written))
    return aligned


@interpretable_on("written", as_text)
@kernel
def _characters_before(written: Any, starts: Ints) -> Ints:
    offsets, characters, done = np.empty(len(starts), np.int64), 0, 0
    for wanted in range(len(starts)):
        for byte in written[done : starts[wanted]]:
            characters += (byte & 0xC0) != 0x80
        offsets[wanted], done = characters, starts[wanted]
    return offsets
