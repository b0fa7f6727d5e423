"""A table of English word n-grams: a weak assistant that needs no model."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.assist.opinions import CANDIDATES, Opinion
from pivotmark.assist.races import Races, candidates
from pivotmark.assist.word_clocks import Runners, WordClocks
from pivotmark.files import written_whole
from pivotmark.jit import portable
from pivotmark.randomness.source import Source
from pivotmark.units.unicode import code_points
from pivotmark.units.words import WORDS
from pivotmark.units.words.reader import FULL, STEM_SHIFT
from pivotmark.wrapping import GOLDEN, Int64, add, high_32, times

NGRAMS = "ngrams"  # what `assist` calls it
SHIPPED_TABLE = Path(__file__).with_name("ngrams.npz")
LISTED = (12, 24, 12)  # the likeliest stems kept after two words, after one, and after any
STEPS_PER_NAT = 12  # of a stored probability
ANY = -1  # in place of the second thing of a history

_PUNCTUATION = code_points(",;:.!?\n")


def stems_of(ids: TokenIds) -> Ints:
    """What the table predicts of a word: its stem, and in the last bit whether that is full."""
    return (ids >> STEM_SHIFT << 1 | (ids & FULL > 0)).astype(np.int64)


def histories_of(text: str, ids: TokenIds) -> TokenIds:
    """For each word, a hash of the two things before it, of the last, and of nothing.

    A thing is a word or a mark of punctuation.
    """
    starts = WORDS.offsets(text, ids, np.arange(len(ids)))
    codes = code_points("\n\n" + text)
    marks = np.where(codes[starts + 1] == ord(" "), codes[starts], codes[starts + 1])
    words = np.concatenate([[0, 0], ids]).astype(np.int64)
    is_marked = np.isin(marks, _PUNCTUATION)
    last = np.where(is_marked, marks, words[1:-1])
    second = np.where(is_marked, words[1:-1], np.where(np.roll(is_marked, 1), 1, words[:-2]))
    hashes = [history_of(second, last), history_of(ANY, last), 0 * last]
    return np.column_stack(hashes).astype(np.uint32)


@portable
def history_of(second: Int64, last: Int64) -> Int64:
    return high_32(times(add(times(second + 1, GOLDEN), last), GOLDEN))


class Phrase(NamedTuple):
    stems: Ints
    histories: TokenIds
    start: int


@dataclass(frozen=True, slots=True)
class Ngrams:
    """Each history's likeliest stems. What they leave goes to the next shorter history."""

    histories: TokenIds  # rising
    sizes: Any  # of each one's run of `stems` and `surprisals`, likeliest first
    stems: Any
    surprisals: Any
    rarities: Any  # the surprisal of every stem, whatever stands before it

    @classmethod
    def load(cls, path: Path = SHIPPED_TABLE) -> "Ngrams":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        with written_whole(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **asdict(self))

    def opinions(self, phrases: Iterable[Phrase]) -> Iterator[Opinion]:
        firsts = self.sizes.cumsum(dtype=np.int64) - self.sizes
        return (self._opinion(phrase, firsts) for phrase in phrases)

    def _opinion(self, phrase: Phrase, firsts: Ints) -> Opinion:
        left, listed, chances = np.ones((len(phrase.stems), 1)), [], []
        for histories, most in zip(phrase.histories.T, LISTED, strict=True):
            rows = np.searchsorted(self.histories, histories).clip(max=len(self.histories) - 1)
            sizes = self.sizes[rows] * (self.histories[rows] == histories)
            at = (firsts[rows, None] + np.arange(most)).clip(max=len(self.stems) - 1)
            own = np.exp(self.surprisals[at] / -STEPS_PER_NAT) * (np.arange(most) < sizes[:, None])
            listed.append(self.stems[at])
            chances.append(left * own)
            last_left, left = left[:, 0], left * (1 - own.sum(1, keepdims=True)).clip(min=0.02)
        chances[-1] *= listed[-1] != phrase.stems[:, None]
        rarely = last_left * np.exp(self.rarities[phrase.stems] / -STEPS_PER_NAT)
        stems = np.column_stack([phrase.stems, *listed])
        same = stems[:, :, None] == stems[:, None]
        totals = np.einsum("sij,sj->si", same, np.column_stack([rarely, *chances]))
        totals[same.argmax(2) < np.arange(stems.shape[1])] = 0
        log_probs = np.log(totals + 1e-13).astype(np.float32)
        order = 1 + np.argsort(-log_probs[:, 1:], kind="stable")[:, :CANDIDATES]
        rivals, rival_log_probs = (np.take_along_axis(x, order, 1) for x in (stems, log_probs))
        return Opinion(phrase.stems, log_probs[:, 0], rivals, rival_log_probs, phrase.start, False)


class OnNgrams:
    """A document whose steps are its words."""

    def __init__(self, source: Source, text: str, ids: TokenIds) -> None:
        self._stems, self._histories = stems_of(ids), histories_of(text, ids)
        self._clocks = WordClocks(source, ids)

    def excerpt(self, start: int, end: int) -> Phrase:
        return Phrase(self._stems[start:end], self._histories[start:end], start)

    def races(self, opinion: Opinion, start: int, end: int) -> Races:
        stems = candidates(opinion)[0]
        contexts = np.take_along_axis(self._clocks.contexts[start:end], stems & 1, 1)
        return self._clocks.races(opinion, Runners.of(contexts, stems >> 1), start, end)
