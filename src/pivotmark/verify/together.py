"""Documents checked and compared with each other, a round at a time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.documents.document import Document
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.overlap.sharing import Sharing
    from pivotmark.verify.verifier import Verifier

Checked = tuple[Document, Result]

ROUND = 1_000_000  # tokens; comparing takes about 100 bytes for each
LEAST_SIZE = 100  # tokens' worth of memory that any document takes


class Rounds:
    def __init__(self, verifier: "Verifier", size: int) -> None:
        self._verifier, self._size = verifier, size
        self._sharing: Sharing | None = None
        self._lone: list[Document] = []  # the first round, if it was one document
        self._groups: dict[int, int] = {}  # by their origins

    def compared(self, checked: Iterable[Checked]) -> Iterator[Checked]:
        """In order. Only a detection can change, so what precedes a round's first goes at once."""
        held: list[Checked] = []
        size = gone = 0
        for pair in checked:
            held.append(pair)
            size += pair[1].tokens + LEAST_SIZE
            if gone == len(held) - 1 and not pair[1].detected:
                gone += 1
                yield pair
            if size >= self._size:
                yield from self._closed(held)[gone:]
                held, size, gone = [], 0, 0
        yield from self._closed(held)[gone:]

    def _closed(self, held: list[Checked]) -> list[Checked]:
        sound = [index for index, (_, result) in enumerate(held) if result.verdict != "error"]
        wanted = np.array([held[index][1].detected for index in sound], np.bool_)
        if not wanted.any():
            return held
        documents = [held[index][0] for index in sound]
        if len(documents) == 1 and not (self._sharing or self._lone):
            self._lone = documents  # it may be huge, and there may never be another
            return held
        from pivotmark.verify.overlap.own_text import Look
        from pivotmark.verify.overlap.sharing import Sharing

        self._sharing = self._sharing or Sharing()
        if self._lone:
            lone = self._verifier.comparer.words([self._lone.pop()])
            list(self._sharing.compare(lone, np.ones(1, np.bool_)))  # to be remembered
        words = self._verifier.comparer.words(documents)
        found = {sound[row]: each for row, each in self._sharing.compare(words, wanted)}
        looks = [(held[index][0], Look.of(each, held[index][1])) for index, each in found.items()]
        for index, fields in zip(found, self._verifier.second_looks(looks), strict=True):
            if fields:
                fields["group"] = self._groups.setdefault(fields["group"], len(self._groups) + 1)
                document, result = held[index]
                held[index] = document, Result.of(vars(result) | fields)
        return held
