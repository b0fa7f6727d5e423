"""Count the assistant's word n-grams, in prose and in the distributions behind answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.assist.ngrams import LISTED, STEPS_PER_NAT, Ngrams, histories_of, stems_of
from pivotmark.lab.truth import TrueAnswer
from pivotmark.units.pieces import Pieces
from pivotmark.units.words import WORDS

_STEMS = 1 << 17
_PROSE_WEIGHT = 0.3  # of a word, against a step of a model
_FEWEST = (0.5, 0.25, 0.0)  # the count that a history needs, by column of `histories_of`
_RAREST = 0.004  # a stem less likely than this after a history is not listed


class Counts(NamedTuple):
    histories: TokenIds
    stems: Ints
    weights: Floats

    @classmethod
    def of_prose(cls, text: str) -> "Counts":
        ids = WORDS.encode([text]).ids
        return cls(histories_of(text, ids), stems_of(ids), np.full(len(ids), _PROSE_WEIGHT))

    @classmethod
    def of_answers(cls, answers: Sequence[TrueAnswer], pieces: Pieces) -> "Counts":
        """Where a token starts a word, every word that the model could have started counts."""
        tokens = np.arange(len(pieces.endings), dtype=np.uint32)
        spelt = [piece.tobytes() for piece in np.split(pieces.spellings, pieces.bounds[1:-1])]
        words = WORDS.encode([piece.decode(errors="ignore") for piece in spelt])
        stems, is_word = stems_of(np.append(words.ids, 0)[words.bounds[tokens]]), words.lengths > 0
        spaced, parts = np.array([piece.startswith(b" ") for piece in spelt]), []
        for answer in answers:
            text, written = answer["text"], np.array(answer["ids"], np.uint32)
            ids = WORDS.encode([text]).ids
            starts = pieces.offsets(text, written, np.arange(len(written))) + spaced[written]
            word_starts = WORDS.offsets(text, ids, np.arange(len(ids)))
            _, steps, at = np.intersect1d(starts, word_starts, return_indices=True)
            top, probs = np.array(answer["top_ids"])[steps], np.array(answer["top_probs"])[steps]
            probs *= is_word[top] & (spaced[top] == spaced[written[steps], None])
            rows, columns = (probs > _RAREST).nonzero()
            histories = histories_of(text, ids)[at[rows]]
            parts.append((histories, stems[top[rows, columns]], probs[rows, columns]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def table(parts: Sequence["Counts"]) -> Ngrams:
        """Witten-Bell: a history keeps the less for itself, the more different stems follow it."""
        every = Counts(*map(np.concatenate, zip(*parts, strict=True)))
        orders = zip(every.histories.T, LISTED, _FEWEST, strict=True)
        listed = [_listed(each, every, most, fewest) for each, most, fewest in orders]
        histories, stems, chances = map(np.concatenate, zip(*listed, strict=True))
        order = np.lexsort((-chances, histories))
        histories, sizes = np.unique(histories, return_counts=True)
        overall = (np.bincount(every.stems, every.weights, _STEMS) + 0.3) / every.weights.sum()
        return Ngrams(
            histories.astype(np.uint32),
            sizes.astype(np.uint8),
            stems[order].astype(np.uint32),
            _stored(chances[order]),
            _stored(overall),
        )


def _listed(
    histories: TokenIds, every: Counts, most: int, fewest: float
) -> tuple[Ints, Ints, Floats]:
    pairs, which = np.unique(histories.astype(np.int64) * _STEMS + every.stems, return_inverse=True)
    counts = np.bincount(which, every.weights)
    order = np.lexsort((-counts, pairs // _STEMS))
    (owners, stems), counts = np.divmod(pairs[order], _STEMS), counts[order]
    _, firsts, own = np.unique(owners, return_index=True, return_inverse=True)
    totals, kinds = np.bincount(own, counts)[own], np.bincount(own, counts.clip(max=0.5))[own]
    chances = counts / (totals + 1 + 2 * kinds)
    kept = (np.arange(len(own)) - firsts[own] < most) & (totals >= fewest) & (chances > _RAREST)
    return owners[kept], stems[kept], chances[kept]


def _stored(chances: Floats) -> np.ndarray:
    return np.rint(-np.log(chances) * STEPS_PER_NAT).clip(0, 255).astype(np.uint8)
