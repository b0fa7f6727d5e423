"""Evidence weighed by a small model. The p-value holds whatever that model believes."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import tee
from typing import Any, cast

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.assist.doubt import in_doubt, windows_of
from pivotmark.assist.ngrams import NGRAMS, Ngrams, OnNgrams
from pivotmark.assist.on_tokens import FirstTokens, OnOtherTokens, OnTokens
from pivotmark.assist.on_words import OnWords
from pivotmark.assist.races import Races, is_lost
from pivotmark.assist.weighing import Window, assisted_score
from pivotmark.assist.weights import SHIPPED, Weights
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.progress import progress_bar
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.stats.evidence import Evidence
from pivotmark.units.batch import TokenBatch
from pivotmark.units.pieces import Pieces
from pivotmark.units.vocabulary import TokenizerFile, Vocabulary

_MOST_REMEMBERED = 512  # windows; any more are read again for each key

Row = tuple[str | None, str | None]  # a document's text and its prompt


class Assistant:
    def __init__(self, name: str | None, keys: Sequence[Key], reader: Any = None) -> None:
        """`keys` has one key of each unit that will be weighed. A served reader has no `name`."""
        kinds = ("words",) if name == NGRAMS else ("words", "tokens")
        for key in keys:
            if key.unit_kind not in kinds:
                raise PivotmarkError(
                    f"assistance by {repr(name) if name else 'a server'} needs a key on "
                    f"{' or '.join(kinds)}, and {key.name!r} marks {key.unit_kind}"
                )
        self._name, self._keys, self._running = name, keys, threading.Lock()
        self._reader = reader or _load(name or "")
        self._weights = {
            key.unit: Weights.load(SHIPPED["ngram" if name == NGRAMS else key.unit.name])
            for key in keys
        }
        self._on_tokens = {k.unit: self._on_tokens_of(k.vocabulary) for k in keys if k.vocabulary}

    def __reduce__(self) -> tuple[Any, ...]:
        return Assistant, (self._name, self._keys, None if self._name else self._reader)

    def assisted(
        self,
        evidence: Evidence,
        key: Key,
        batch: TokenBatch,
        rows: Sequence[Row],
        log_levels: Floats | None = None,
    ) -> Evidence:
        """`evidence` with its `assisted` score.

        Given the p-value that each document must reach, the model reads only what is in doubt.
        """
        if log_levels is None:
            filled = np.flatnonzero(evidence.counts).tolist()
            windows = [w for d in filled for w in windows_of(d, len(batch[d]), evidence)]
        else:
            windows = in_doubt(evidence, batch.lengths, key.scheme.source.width, log_levels)
        with self._running:
            read = self._races(windows, key, batch, rows)
            score = assisted_score(self._weights[key.unit], read, evidence, key.scheme, batch)
        return replace(evidence, assisted=score)

    def _races(
        self, windows: list[Window], key: Key, batch: TokenBatch, rows: Sequence[Row]
    ) -> Iterator[tuple[Window, Races | None]]:
        shared_by = None if key.vocabulary else key.scheme.source.width
        known: dict[Window, Races | None] = batch.once((self, shared_by), dict)
        yield from ((window, known[window]) for window in windows if window in known)
        # Like lengths need no padding, and a document's windows stay together.
        new = sorted(set(windows) - set(known), key=lambda w: (len(batch[w.document]), w))

        @lru_cache(maxsize=1)
        def view_of(document: int) -> Any:
            ids, (text, prompt) = batch[document], rows[document]
            if key.vocabulary:
                return self._on_tokens[key.unit](ids, prompt)
            if self._name == NGRAMS:
                return OnNgrams(key.scheme.source, text or "", ids)
            return OnWords(self._reader, cast(Gumbel, key.scheme), text or "", ids, prompt)

        views, ahead = tee((view_of(window.document), window) for window in new)
        opinions = self._reader.opinions(view.excerpt(*window[1:]) for view, window in ahead)
        with progress_bar("Weighing the text", sum(w.end - w.start for w in new)) as advance:
            for (view, window), opinion in zip(views, opinions, strict=True):
                races = None if is_lost(opinion) else view.races(opinion, *window[1:])
                if len(known) < _MOST_REMEMBERED:
                    known[window] = races
                yield window, races
                advance(window.end - window.start)

    def _on_tokens_of(self, vocabulary: Vocabulary) -> Callable[[TokenIds, str | None], OnTokens]:
        if self._name:
            with suppress(PivotmarkError):
                vocabulary.require_same(self._name, "the assisting model")
                return OnTokens
        pieces = Pieces.of(cast(TokenizerFile, vocabulary.source()))
        return partial(OnOtherTokens, self._reader, FirstTokens(pieces))


def _load(name: str) -> Any:
    if name == NGRAMS:
        return Ngrams.load()
    from pivotmark.assist.reader import Reader

    return Reader.load(name)
