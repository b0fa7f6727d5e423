"""From a sentence to the directions of its pieces in a space of meanings (docs/formats.md)."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from pivotmark.errors import PivotmarkError
from pivotmark.units.hub import model_file
from pivotmark.units.sentences.bert import Bert
from pivotmark.units.sentences.split import LETTER

CENTRE = Path(__file__).with_name("centre.npy")

_FILES = ("tokenizer.json", "model.safetensors")
_MOST_PIECES = 256  # of one sentence
_REACH = 3  # a piece is averaged with those nearer than this
_TOPIC = 0.3  # the part of the sentence's mean that is taken from each piece
_REMEMBERED = 1 << 16  # pieces: 100 MB. Drafts share their answer so far, and keys their texts


class Encoder:
    """Threads can share it."""

    def __init__(self, name: str, revision: str | None, fingerprint: str) -> None:
        paths = [model_file(name, filename, revision) for filename in _FILES]
        if _fingerprint(paths) != fingerprint:
            raise PivotmarkError(
                f"the encoder {name!r} differs from the one that the key was made for "
                f"(fingerprint {fingerprint[:12]}); use that very encoder"
            )
        self._tokenizer, self._bert = Tokenizer.from_file(str(paths[0])), Bert(paths[1])
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_PIECES)
        self._centre = np.load(CENTRE)
        self._recent: OrderedDict[str, Any] = OrderedDict()
        self._held, self._lock = 0, threading.Lock()

    def directions(self, sentences: Sequence[str]) -> list[Any]:
        """For each sentence, a unit vector for each of its pieces that holds a letter."""
        with self._lock:
            found = {sentence: self._recent.get(sentence) for sentence in sentences}
        new = [sentence for sentence, known in found.items() if known is None]
        for sentence, points in zip(new, self.points(new), strict=True):
            points -= self._centre
            found[sentence] = points / np.linalg.norm(points, axis=1, keepdims=True)
        self._remember(found)
        return [found[sentence] for sentence in sentences]

    def points(self, sentences: Sequence[str]) -> list[Any]:
        """The same, before they are centred and scaled."""
        encodings = [self._tokenizer.encode(sentence) for sentence in sentences]
        points = []
        for each, states in zip(
            encodings, self._bert.states([e.ids for e in encodings]), strict=True
        ):
            pieces = enumerate(each.tokens[1:-1], 1)
            own = states[[at for at, piece in pieces if LETTER.search(piece)]]
            places = np.arange(len(own), dtype=np.float32)
            near = np.maximum(_REACH - abs(places[:, None] - places), 0)
            points.append(near @ own / near.sum(1, keepdims=True) - _TOPIC * states.mean(0))
        return points

    def _remember(self, found: dict[str, Any]) -> None:
        with self._lock:
            for sentence, directions in found.items():
                if self._recent.pop(sentence, None) is None:
                    self._held += len(directions) + 1
                self._recent[sentence] = directions
            while self._held > _REMEMBERED:
                self._held -= len(self._recent.popitem(last=False)[1]) + 1


def _fingerprint(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        except OSError as error:
            raise PivotmarkError(f"cannot read the encoder's {path}: {error.strerror}") from None
    return digest.hexdigest()
