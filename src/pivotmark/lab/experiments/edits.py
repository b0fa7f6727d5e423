"""Power at 1% false positives after edits (arXiv 2411.13868 and 2510.03944)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.generate.writer import Answer
from pivotmark.keys.key import Key
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import Scores, contenders, evidence_of
from pivotmark.lab.frame.control import Control, pivots_by_text
from pivotmark.lab.frame.figures import (
    Row,
    Rows,
    caption,
    grid,
    grouped,
    mean,
    ranking,
    rate,
    where,
)
from pivotmark.lab.material.editing import edited, edits_for
from pivotmark.lab.material.rewording import TRANSLATOR, Rewording
from pivotmark.lab.material.scoring import tokenizer_of, units, with_repeats
from pivotmark.lab.material.stored import stored
from pivotmark.lab.material.texts import CHAT_MODEL, Author, lab_key, read_prompts
from pivotmark.progress import counted
from pivotmark.stats.evidence import Evidence

_LEVEL, _SHARES = 0.01, (0.1, 0.2, 0.3, 0.5)
_STORED_TOKENS = 500  # in each of the authors' texts, before the edits

Version = tuple[Row, list[Evidence], Sequence[float]]  # with each text's share of pivots kept


@dataclass(frozen=True)
class Settings:
    tests: tuple[str, ...] = ("auto", "ars", "log", "optimal", "trgof", "ks", "ad", "chi2")
    scores: Scores = ()
    pivots: str | None = None  # instead of the model
    model: str = CHAT_MODEL
    prompts: str | None = None
    paraphraser: str = CHAT_MODEL
    translator: str = TRANSLATOR
    schemes: tuple[str, ...] = ("gumbel",)
    temperatures: tuple[float, ...] = (0.7,)
    texts: int = 1000
    tokens: int = 400
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"texts": 8, "tokens": 48, "wrong_keys": 128}


def measure(bench: Bench, settings: Settings) -> Rows:
    compared, rows = contenders(settings.tests, settings.scores), []
    for labels, batches, kept in (_published if settings.pivots else _written)(bench, settings):
        rows.append(labels | {"measure": "pivots kept", "test": "pivots kept", **mean(kept)})
        for contender in counted(f"Testing {labels['edit']}", compared):
            found = contender.rejections(bench, batches, _LEVEL)
            test = {"measure": "detected", "test": contender.name}
            rows.append(labels | test | rate(found.mean(), len(found)))
    return rows


def _written(bench: Bench, settings: Settings) -> Iterator[Version]:
    author = Author(bench, settings.model, settings.tokens, read_prompts(settings.prompts))
    rewording = Rewording(bench, settings.paraphraser, settings.translator)
    keys = [lab_key(bench, settings.model, scheme) for scheme in settings.schemes]
    tokenizer, edits = tokenizer_of(settings.model), edits_for(keys)
    for scheme, heat in product(settings.schemes, settings.temperatures):
        batches = author.marked(scheme, heat, settings.texts)
        texts = [(key, answer) for key, answers in batches for answer in answers]
        source = f"{Path(settings.model).name}, {scheme}, temperature {heat}"
        labels, scored = {"source": source, "scheme": scheme}, partial(_scored, author, batches)
        for edit, share in [("none", 0.0), *product(edits, _SHARES)]:
            rng, size = bench.rng("edits", edit, share), tokenizer.get_vocab_size()
            rows = [edited(answer.ids, edit, share, key, rng, size) for key, answer in texts]
            yield labels | {"edit": edit, "share": share}, *scored(rows)
        for edit, changed in rewording.versions([answer.text for _, answer in texts]):
            encoded = tokenizer.encode_batch(changed, add_special_tokens=False)
            yield labels | {"edit": edit, "share": ""}, *scored([text.ids for text in encoded])


def _scored(
    author: Author, batches: list[tuple[Key, list[Answer]]], changed: list[Any]
) -> tuple[list[Evidence], list[float]]:
    evidence, kept, remaining = [], [], iter(changed)
    for key, answers in batches:
        before = units(key, author.model, [answer.ids for answer in answers])
        after = units(key, author.model, list(islice(remaining, len(answers))))
        evidence.append(key.scheme.evidence(after))
        # An edit changes a pivot or leaves it exactly as it was.
        old, new = (pivots_by_text([with_repeats(key, batch)]) for batch in (before, after))
        pairs = zip(map(set, old), map(set, new), strict=True)
        kept += [len(own & left) / max(len(own), 1) for own, left in pairs]
    return evidence, kept


def _published(bench: Bench, settings: Settings) -> Iterator[Version]:
    """The authors' edited texts, and their model of an informed editor: null draws at the top."""
    folder, cut = str(settings.pivots), np.s_[: settings.texts, ..., : settings.tokens]
    for sample in stored(folder, "proportion_*"):
        y, new, kept = sample.pivots[cut], sample.new[cut], sample.array("watermarked")[cut]
        kind, _, source = sample.name.partition(" ")
        for level, count in enumerate(sample.array("n_edits").tolist()):
            texts = [row[mask] for row, mask in zip(y[:, level], new[:, level], strict=True)]
            labels = {"source": f"gumbel {source}", "edit": kind, "share": count / _STORED_TOKENS}
            yield labels, [evidence_of(texts)], kept[:, level].mean(axis=1)
    for sample, share in product(stored(folder, "detect_gumbel_*_t1"), (0.0, 0.3, 0.5)):
        rng, texts = bench.rng("informed", share), []
        for row, mask in zip(sample.pivots[cut], sample.new[cut], strict=True):
            texts.append(row[mask])
            strongest = np.argsort(-texts[-1])[: round(share * mask.sum())]
            texts[-1][strongest] = rng.random(len(strongest))
        labels = {"source": sample.name, "edit": "informed" if share else "none", "share": share}
        yield labels, [evidence_of(texts)], [1 - share] * len(texts)


def control(bench: Bench, settings: Settings) -> Rows:
    human = Control(bench, settings.human, settings.wrong_keys)
    compared, rows = contenders(settings.tests, settings.scores), []
    for labels, batches in human.by_scheme(
        () if settings.pivots else settings.schemes, settings.model
    ):
        rows += human.of_tests(compared, batches, **labels)
    return rows


def summary(rows: Rows) -> Iterator[str]:
    for source, own in grouped(rows, "source").items():
        title = f"Texts detected at level {_LEVEL}: {caption(source)}"
        yield grid(title, own, ["edit", "share"], "test", "{value:.0%}")
    labels = [label for label in ("scheme", "test") if label in rows[0]]
    title = "Ranking: texts detected, on average over the edits"
    yield ranking(title, where(rows, measure="detected"), *labels)


def draw(rows: Rows, folder: Path) -> None:
    for number, (source, own) in enumerate(grouped(rows, "source").items(), 1):
        size = (4.4, 1.5 + 0.42 * len(grouped(own, "edit", "share")))
        with charts.sheet(folder / f"edits-{number}.png", 2, 2, size, sharey=True) as panels:
            for axes, name in zip(panels, ("detected", "pivots kept"), strict=True):
                charts.dots(axes, where(own, measure=name), ["edit", "share"], "test")
                axes.set(xlabel=name, xlim=(-0.03, 1.03))
            panels[0].figure.suptitle(caption(source))
            charts.legend_below(panels[0])
