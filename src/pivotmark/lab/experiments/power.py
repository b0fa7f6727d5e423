"""Every test's power at 1% false positives (He et al. 2025, arXiv 2510.03944).

Each figure has a twin under a wrong key, since a test that scores repeats detects repetition.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import Scores, contenders, evidence_of
from pivotmark.lab.frame.control import Control
from pivotmark.lab.frame.figures import Row, Rows, caption, grid, grouped, ranking, rate, where
from pivotmark.lab.material.scoring import units, with_repeats
from pivotmark.lab.material.stored import stored
from pivotmark.lab.material.texts import BASE_MODEL, CHAT_MODEL, Author, lab_key, read_prompts
from pivotmark.progress import counted
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.registry import PIVOT_TESTS

_LEVEL, _WRONG_KEYS = 0.01, 4

Condition = tuple[Row, dict[tuple[str, str], list[Evidence]]]  # by (repeats, key)


@dataclass(frozen=True)
class Settings:
    tests: tuple[str, ...] = tuple(name for name in PIVOT_TESTS if name != "hc")  # hc is trgof
    scores: Scores = ()
    pivots: str | None = None  # instead of the models
    models: tuple[str, ...] = (BASE_MODEL, CHAT_MODEL)
    prompts: str | None = None
    schemes: tuple[str, ...] = ("gumbel", "inverse", "synthid")
    temperatures: tuple[float, ...] = (0.1, 0.3, 0.7, 1.0)
    texts: int = 1000
    tokens: int = 400
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"texts": 8, "tokens": 48, "wrong_keys": 128}


def measure(bench: Bench, settings: Settings) -> Rows:
    compared, rows = contenders(settings.tests, settings.scores), []
    for labels, runs in (_published if settings.pivots else _written)(bench, settings):
        texts = sum(len(batch.counts) for batch in runs["kept", "right"])
        for contender in counted(f"Testing {caption([*labels.values()])}", compared):
            for (repeats, key), batches in runs.items():
                # A text's wrong keys are not independent trials, so the interval counts it once.
                found = rate(contender.rejections(bench, batches, _LEVEL).mean(), texts)
                run = {"test": contender.name, "repeats": repeats, "key": key, "texts": texts}
                rows.append(labels | run | found)
    return rows


def _written(bench: Bench, settings: Settings) -> Iterator[Condition]:
    prompts = read_prompts(settings.prompts)
    authors = [Author(bench, model, settings.tokens, prompts) for model in settings.models]
    for author, scheme in product(authors, settings.schemes):
        lab_key(bench, author.model, scheme)  # a wrong name fails before any text is written
    for author, scheme, heat in product(authors, settings.schemes, settings.temperatures):
        right, wrong = [], []
        for key, answers in author.marked(scheme, heat, settings.texts):
            batch = units(key, author.model, [answer.ids for answer in answers])
            right.append((key, batch))
            for index in range(_WRONG_KEYS):
                wrong.append((lab_key(bench, author.model, scheme, key.name, index), batch))
        runs = {}
        for name, pairs in (("right", right), ("wrong", wrong)):
            runs["kept", name] = [with_repeats(key, batch) for key, batch in pairs]
            runs["dropped", name] = [key.scheme.evidence(batch) for key, batch in pairs]
        labels = {"source": author.model, "scheme": scheme, "temperature": heat}
        yield labels, {run: runs[run] for run in product(("kept", "dropped"), ("right", "wrong"))}


def _published(bench: Bench, settings: Settings) -> Iterator[Condition]:
    """A wrong key gives each distinct pivot a fresh uniform, and leaves equal ones equal."""
    cut = np.s_[: settings.texts, : settings.tokens]
    for sample in stored(str(settings.pivots), "detect_*"):
        right, new, rng = sample.pivots[cut], sample.new[cut], bench.rng("wrong", sample.name)
        wrong = [rng.random(len(y))[np.unique(y, return_inverse=True)[1]] for y in right]
        runs = {}
        for repeats, masks in (("kept", np.ones_like(new)), ("dropped", new)):
            for name, texts in (("right", list(right)), ("wrong", wrong)):
                scored = [y[mask] for y, mask in zip(texts, masks, strict=True)]
                runs[repeats, name] = [evidence_of(scored, marked=sample.law)]
        yield {"source": sample.name, "scheme": sample.law.name, "temperature": ""}, runs


def control(bench: Bench, settings: Settings) -> Rows:
    human = Control(bench, settings.human, settings.wrong_keys)
    compared, rows = contenders(settings.tests, settings.scores), []
    for repeats in ("dropped", "kept"):
        for labels, batches in human.by_scheme(
            () if settings.pivots else settings.schemes, settings.models[0], repeats == "kept"
        ):
            rows += human.of_tests(compared, batches, **labels, repeats=repeats)
    return rows


def summary(rows: Rows) -> Iterator[str]:
    yield (
        "Texts detected at level 0.01. Each cell: repeats kept, right key / kept, wrong key / "
        "dropped, right key / dropped, wrong key."
    )
    shared, across = (["source", "scheme"], "temperature")
    if not rows[0]["temperature"]:
        shared, across = ["scheme"], "source"
    for labels, own in grouped(rows, *shared).items():
        yield grid(caption(labels), own, ["test"], across, "{value:4.0%}")
    title = "Ranking: texts detected with repeats dropped, on average over the conditions"
    ranked = ["scheme", "test"] if rows[0]["temperature"] else ["test"]
    yield ranking(title, where(rows, repeats="dropped", key="right"), *ranked)


def draw(rows: Rows, folder: Path) -> None:
    sheets = grouped(rows, "source") if rows[0]["temperature"] else {(): rows}
    size = (2.7, 1.5 + 0.2 * len(grouped(rows, "test")))
    for number, own in enumerate(sheets.values(), 1):
        conditions = grouped(own, "source", "scheme", "temperature")
        columns = len(grouped(own, "temperature")) if rows[0]["temperature"] else 3
        path = folder / f"power-{number}.png"
        with charts.sheet(path, len(conditions), columns, size, sharey=True) as panels:
            for axes, ((source, scheme, heat), some) in zip(
                panels, conditions.items(), strict=True
            ):
                named = [
                    row | {"run": "repeats {repeats}, {key} key".format(**row)} for row in some
                ]
                charts.dots(axes, named, ["test"], "run")
                title = f"{Path(source).name}\n{scheme}, temperature {heat}" if heat else source
                axes.set(title=title, xlabel="detected", xlim=(-0.03, 1.03))
            charts.legend_below(panels[0])
