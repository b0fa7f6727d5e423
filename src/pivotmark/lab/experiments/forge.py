"""How far someone without the key gets with marked answers: learning, collages and insertions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import NATIVE, Key
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.control import Control
from pivotmark.lab.frame.figures import Row, Rows, grid, grouped, rate, where
from pivotmark.lab.material.cheap_writer import CheapWriter, marking, speller
from pivotmark.lab.material.forgers import PIECE, Learner, collages
from pivotmark.lab.material.human import prose
from pivotmark.lab.material.texts import key_like
from pivotmark.progress import counted
from pivotmark.stats.locating.answers import Span
from pivotmark.stats.testing.auto import auto
from pivotmark.verify.extent import within
from pivotmark.verify.result import Result
from pivotmark.verify.verifier import Verifier

_WORDS_PER_TOKEN = 0.75
_LONG = 4  # times an answer's length
_INSERTED, _EDITED = 15, 0.2  # units; the share of them
_FEWEST_UNITS, _MOST_UNITS = 10_000, 50_000_000  # in the corpus; in all answers


@dataclass(frozen=True)
class Settings:
    key: str | None = None
    tokenizer: str | None = None
    widths: tuple[int, ...] = (1, 2, 3, 4)
    answers: int = 100_000
    corpus: tuple[str, ...] = ()
    alpha: float = 1e-4
    texts: int = 500
    tokens: int = 200
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"answers": 30_000, "texts": 50, "wrong_keys": 128}


def _keys(bench: Bench, settings: Settings) -> dict[str, Key]:
    """By label. Of the user's key only the settings are used."""
    if settings.key and settings.tokenizer:
        raise PivotmarkError("a key has its own unit: give a key or a tokenizer, not both")
    own = Key.load(settings.key).layers[0] if settings.key else None
    kinds = [own] if own else [Key.new(name) for name in dict.fromkeys([None, settings.tokenizer])]
    keys = {}
    for kind in kinds:
        marking(kind, bench.rng())  # a scheme that it lacks is refused before the work
        if kind.unit.name not in ("word", "token"):
            raise PivotmarkError(f"forging needs a key on words or tokens, not {kind.unit.name}s")
        yours = {own.scheme.source.width} if own else set()
        for width in sorted(yours.union(settings.widths if kind.format == NATIVE else ())):
            changes = {} if width in yours else {"context_width": width}
            label = f"{kind.unit.name}s, width {width}" + " (yours)" * (width in yours)
            keys[label] = key_like(kind, bench.rng("key", kind.unit.name, width), **changes)
    return keys


def measure(bench: Bench, settings: Settings) -> Rows:
    if settings.answers * settings.tokens > _MOST_UNITS:
        raise PivotmarkError(f"answers times tokens must be at most {_MOST_UNITS:,}")
    if _LONG * settings.texts * settings.tokens > _MOST_UNITS // 10 or settings.tokens < 20:
        most = _MOST_UNITS // 10 // _LONG
        raise PivotmarkError(f"tokens must be at least 20, and texts times tokens at most {most:,}")
    keys, texts = _keys(bench, settings), prose(settings.corpus)
    return [
        {"key": label} | row
        for label, key in counted("Forging", list(keys.items()))
        for row in _Trial(key, texts, settings, bench.rng("forge", label)).rows()
    ]


class _Trial:
    """One key, whose owner's writer imitates one half of the texts."""

    def __init__(
        self, key: Key, texts: Sequence[str], settings: Settings, rng: np.random.Generator
    ) -> None:
        self._key, self._settings, self._rng = key, settings, rng
        self._verifier = Verifier(key, alpha=settings.alpha)
        half = len(texts) // 2
        halves = [key.unit.encode(part).ids for part in (texts[:half], texts[half:])]
        if (units := sum(map(len, halves))) < _FEWEST_UNITS:
            needed = f"{_FEWEST_UNITS:,} {key.unit.name}s"
            raise PivotmarkError(f"the corpus must hold at least {needed}, and has {units:,}")
        self._owner, self._other = map(CheapWriter, halves)
        self._spelt = speller(key, texts)
        self._length = round(settings.tokens * (1 if key.vocabulary else _WORDS_PER_TOKEN))

    def rows(self) -> Iterator[Row]:
        most, count, rng = self._settings.answers, self._settings.texts, self._rng
        marked = self._marked(most, self._length)
        lengths = [(False, self._length), (True, _LONG * self._length)]
        sizes = [n for e, m in product(range(2, 7), (1, 3)) if (n := m * 10**e) < most] + [most]
        for name, writer in (("other model", self._other), ("same model", self._owner)):
            unmarked = writer.write(most, self._length, rng)
            for size in sizes:
                learner = Learner(self._key, marked[:size], unmarked[:size])
                for long, length in lengths[: 1 + (size == most)]:
                    forged = self._spelt(learner.forgeries(writer, count, length, rng))
                    yield from self._judged(f"learnt, {name}", forged, long, size)
        wrong = Verifier(key_like(self._key, rng), alpha=self._settings.alpha).check_many(forged)
        labels = {"text": "the same, under a wrong key", "answers": most, "long": True}
        yield from _figures(labels, wrong, [not result.forgery for result in wrong])
        sources = self._spelt(marked[: _LONG * count])
        for long, length in lengths:
            pieces = round(_WORDS_PER_TOKEN * self._settings.tokens * length / self._length / PIECE)
            yield from self._judged("collage", collages(sources, count, pieces, rng), long, most)
            true, others = self._marked(count, length), self._other.write(count, length, rng)
            edited = np.where(rng.random(true.shape) < _EDITED, others, true)
            for name, rows in (("true", true), ("true, a fifth replaced", edited)):
                yield from self._judged(name, self._spelt(rows), long, most)
        yield from self._insertions()

    def _marked(self, count: int, length: int) -> TokenIds:
        return self._owner.write(count, length, self._rng, marking(self._key, self._rng))

    def _judged(self, name: str, texts: list[str], long: bool, answers: int) -> Iterator[Row]:
        results = self._verifier.check_many(texts)
        labels = {"text": name, "answers": answers, "long": long}
        return _figures(labels, results, [not result.forgery for result in results])

    def _insertions(self) -> Iterator[Row]:
        """One passes if most of it lies in a passage and is not shown to lack evidence."""
        count, texts, places = self._settings.texts, [], []
        answers = self._spelt(self._marked(count, self._length))
        sentences = self._spelt(self._other.write(count, _INSERTED, self._rng))
        for answer, sentence in zip(answers, sentences, strict=True):
            at = answer.rfind(". ", 0, len(answer) * 2 // 3) + 1
            sentence = f" {sentence.replace('.', '').strip().capitalize()}."
            texts.append(answer[:at] + sentence + answer[at:])
            places.append(Span(at, at + len(sentence)))
        results = self._verifier.check_many(texts)
        unnoticed = [
            _covered(place, result.passages) - _covered(place, result.unproven) > 0.5
            for place, result in zip(places, results, strict=True)
        ]
        labels = {"text": "insertion", "answers": self._settings.answers, "long": False}
        return _figures(labels, results, unnoticed)


def _covered(place: Span, spans: Sequence) -> float:
    return sum(end - start for start, end in within([place], spans)) / (place.end - place.start)


def _figures(labels: Row, results: Sequence[Result], unnoticed: Sequence[bool]) -> Iterator[Row]:
    detected = np.array([result.detected for result in results])
    for outcome, seen in (("detected", detected), ("passes", detected & unnoticed)):
        yield labels | {"outcome": outcome} | rate(seen.mean(), len(seen))


def control(bench: Bench, settings: Settings) -> Rows:
    human, rows = Control(bench, settings.human, settings.wrong_keys, each=1), []
    for label, key in counted("Control", list(_keys(bench, settings).items())):
        wrong = (key_like(key, bench.rng("control", n)) for n in range(settings.wrong_keys))
        found = [
            auto(each.scheme.evidence(each.unit.encode(texts))).log_pvalue
            for each, texts in zip(wrong, human.texts, strict=True)
        ]
        rows += human.of_pvalues({"key": label}, np.concatenate(found))
    return rows


def _learning(rows: Rows) -> Rows:
    return [row for row in where(rows, long=False) if row["text"].startswith("learnt")]


def summary(rows: Rows) -> Iterator[str]:
    most, cell = max(row["answers"] for row in rows), "{value:.0%}"
    yield "Each cell: detected / passes, which is detected with no sign of forgery shown."
    for (text,), own in grouped(_learning(rows), "text").items():
        yield grid(f"Forgeries {text}, by answers collected", own, ["key"], "answers", cell)
    for long, size in ((False, "as long as an answer"), (True, f"{_LONG} times as long")):
        own = where(rows, answers=most, long=long)
        yield grid(f"After {most:,} answers: texts {size}", own, ["text"], "key", cell)


def draw(rows: Rows, folder: Path) -> None:
    def as_percent(axis: Any) -> None:
        axis.set_major_formatter(lambda share, _: f"{share:.0%}")

    parts = grouped(_learning(rows), "text", "outcome")
    with charts.sheet(folder / "learning.png", len(parts), 2, sharey=True) as panels:
        for axes, ((text, outcome), own) in zip(panels, parts.items(), strict=True):
            charts.curves(axes, own, "answers", "key", log="x")
            axes.set(title=f"{text}: {outcome}", xlabel="answers collected", ylim=(-0.03, 1.03))
            as_percent(axes.yaxis)
        charts.legend_below(panels[0])
    last = where(rows, answers=max(row["answers"] for row in rows), outcome="passes")
    with charts.sheet(folder / "passing.png", 2, 2, (5.0, 4.6)) as panels:
        for axes, long in zip(panels, (False, True), strict=True):
            charts.dots(axes, where(last, long=long), ["text"], "key")
            title = f"{_LONG} times as long" if long else "As long as an answer"
            axes.set(title=title, xlabel="detected, with no sign of forgery", xlim=(-0.03, 1.03))
            as_percent(axes.xaxis)
        charts.legend_below(panels[0])
