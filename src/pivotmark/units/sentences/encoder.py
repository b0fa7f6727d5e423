"""From a sentence to the directions of its pieces in a space of meanings (docs/formats.md)."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.errors import PivotmarkError
from pivotmark.units.hub import model_file
from pivotmark.units.reference import reference_tokenizer
from pivotmark.units.sentences.bert import Bert
from pivotmark.units.sentences.split import LETTER

CENTRE = Path(__file__).with_name("centre.npy")

_FILES = ("tokenizer.json", "model.safetensors")
_MOST_PIECES = 256  # of one sentence
_UNKNOWN = 3  # the id of <unk>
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
        self._tokenizer = reference_tokenizer(json.loads(paths[0].read_bytes()), _MOST_PIECES)
        self._bert = Bert(paths[1])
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
        rows, points = [self._tokenizer.encode(sentence).ids for sentence in sentences], []
        for sentence, ids, states in zip(sentences, rows, self._bert.states(rows), strict=True):
            pieces = enumerate(self._pieces(sentence, ids[1:-1]), 1)
            own = states[[at for at, piece in pieces if LETTER.search(piece)]]
            places = np.arange(len(own), dtype=np.float32)
            near = np.maximum(_REACH - abs(places[:, None] - places), 0)
            points.append(near @ own / near.sum(1, keepdims=True) - _TOPIC * states.mean(0))
        return points

    def _pieces(self, sentence: str, ids: list[int]) -> list[str]:
        """One id stands for any run of unknown characters, whose text only the sentence has."""
        runs = ("".join(run) for unknown, run in groupby(sentence, self._is_unknown) if unknown)
        return [
            next(runs, "<unk>") if each == _UNKNOWN else self._tokenizer.id_to_token(each)
            for each in ids
        ]

    def _is_unknown(self, character: str) -> bool:
        return _UNKNOWN in self._tokenizer.encode(character).ids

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
