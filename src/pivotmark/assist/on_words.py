"""A document under a key on words: a model's candidates, as the clocks that would have run."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.assist.opinions import Excerpt, Opinion
from pivotmark.assist.races import Races, candidates
from pivotmark.assist.word_clocks import Runners, WordClocks
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.words.answer import Spellings, WordMemory
from pivotmark.units.pieces import Pieces
from pivotmark.units.words import WORDS

if TYPE_CHECKING:
    from pivotmark.assist.reader import Reader

_BEFORE = 250  # characters before an excerpt, read as its context


def runners_of(scheme: Gumbel, pieces: Pieces, before: bytes, tokens: Any) -> Runners:
    """By the sampler's own reading. Each row of `tokens` starts with the one that was written."""
    longest = int(np.diff(pieces.bounds).max())
    spellings = Spellings(np.append(pieces.spellings, np.uint8(0)), pieces.bounds, longest)
    answer = WordMemory(scheme.seeds, scheme.source.width, spellings)
    contexts, stems = np.empty((2, *tokens.shape), np.int64)
    answer.append(before)
    for step, row in enumerate(tokens.astype(np.int64)):
        contexts[step], stems[step], _ = answer.new_stems(spellings, row)
        answer.append(pieces.spellings[slice(*pieces.bounds[row[0] : row[0] + 2])].tobytes())
    return Runners.of(contexts, stems)


class OnWords:
    def __init__(
        self, reader: "Reader", scheme: Gumbel, text: str, ids: TokenIds, prompt: str | None
    ) -> None:
        self._reader, self._scheme, self._prompt = reader, scheme, prompt
        self._text = reader.to_send(text)
        self._offsets = WORDS.offsets(text, ids, np.arange(len(ids) + 1))
        self._clocks = WordClocks(scheme.source, ids)

    def excerpt(self, start: int, end: int) -> Excerpt:
        before, own = map(self._reader.encode, self._texts(start, end))
        return Excerpt(own, before, start, self._prompt)

    def races(self, opinion: Opinion, start: int, end: int) -> Races:
        before = self._texts(start, end)[0].encode(errors="replace")
        pieces = opinion.pieces or self._reader.pieces
        runners = runners_of(self._scheme, pieces, before, candidates(opinion)[0])
        return self._clocks.races(opinion, runners, start, end)

    def _texts(self, start: int, end: int) -> tuple[str, str]:
        """What stands before these words, and they. A word's token takes the space before it."""
        first, last = (
            at - (self._text[at - 1 : at] == " ") for at in self._offsets[[start, end]].tolist()
        )
        return self._text[max(first - _BEFORE, 0) : first], self._text[first:last]
