"""What an operator can expect from one key and one model, on one page."""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from pivotmark.documents.inputs import read_inputs
from pivotmark.errors import PivotmarkError
from pivotmark.generate.writer import Answer
from pivotmark.keys.key import Key
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.control import Control
from pivotmark.lab.frame.figures import Row, Rows, grid, grouped, rate, where
from pivotmark.lab.material.editing import edited, edits_for
from pivotmark.lab.material.rewording import SKIP, Rewording
from pivotmark.lab.material.scoring import tokenizer_of
from pivotmark.lab.material.texts import Author, in_batches, key_like, read_prompts
from pivotmark.lab.quality import qualities
from pivotmark.progress import counted
from pivotmark.report.templating import environment
from pivotmark.verify.verifier import Verifier

_TEMPERATURES, _SHARES, _LENGTHS = (0.3, 0.7, 1.0), (0.05, 0.1, 0.2), 10
_ENOUGH, _LOOSE_LEVEL, _FEWEST_ANSWERS = 0.9, 0.01, 4


@dataclass(frozen=True)
class Settings:
    key: str = ""
    model: str = ""
    human: tuple[str, ...] = ()
    prompts: str | None = None
    paraphraser: str = SKIP
    translator: str = SKIP
    temperature: float = 0.7
    alpha: float = 1e-4
    texts: int = 1000
    tokens: int = 400
    wrong_keys: int = 1024


QUICK = {"texts": 32, "tokens": 200, "wrong_keys": 128}


def measure(bench: Bench, settings: Settings) -> Rows:
    if not settings.model:
        raise PivotmarkError("an audit needs a key and a model")
    key = Key.load(settings.key or None)
    key.require_active()
    key.require_model(settings.model)
    verifier = Verifier(key, alpha=settings.alpha)
    rewording = Rewording(bench, settings.paraphraser, settings.translator)
    author = Author(bench, settings.model, settings.tokens, read_prompts(settings.prompts))
    rows = list(_human_alarms(verifier, settings.human))
    tokenizer = tokenizer_of(settings.model)
    decode, size = tokenizer.decode, tokenizer.get_vocab_size()

    def answers(heat: float, mark: Key | None) -> list[Answer]:
        """Each prompt is asked twice running, to see how alike its answers are."""
        batches = in_batches([number // 2 for number in range(settings.texts)])
        identity = mark and mark.describe()
        return [answer for b in batches for answer in author.batch(b, heat, mark, identity)]

    def detected(texts: Sequence[str]) -> Row:
        found = [result.detected for result in verifier.check_many(texts)]
        return {"texts": len(found), **rate(float(np.mean(found)), len(found))}

    mark = key.with_payload(0) if key.scheme.payload_bits else key
    written = {heat: answers(heat, mark) for heat in sorted({*_TEMPERATURES, settings.temperature})}
    lengths = np.unique(np.arange(1, _LENGTHS + 1) * settings.tokens // _LENGTHS).tolist()
    for heat, n in counted("Lengths", [*product(written, lengths)]):
        reached = [decode(answer.ids[:n]) for answer in written[heat] if len(answer.ids) >= n]
        if len(reached) >= _FEWEST_ANSWERS:
            rows.append(
                {"measure": "length", "temperature": heat, "tokens": n, **detected(reached)}
            )
    marked, plain = written[settings.temperature], answers(settings.temperature, None)
    for edit, share in counted("Edits", [*product(edits_for([key]), (0.0, *_SHARES))]):
        rng = bench.rng("audit", edit, share)
        texts = [
            decode(edited(answer.ids, edit, share, key, rng, size).tolist()) for answer in marked
        ]
        rows.append({"measure": "edits", "edit": edit, "share": share, **detected(texts)})
    for edit, texts in rewording.versions([answer.text for answer in marked]):
        rows.append({"measure": "rewording", "edit": edit, **detected(texts)})
    unmarked = {
        "measure": "alarms",
        "text": "the model's unmarked answers",
        "level": verifier.alpha,
    }
    rows.append(unmarked | detected([answer.text for answer in plain]))
    rows += qualities(bench, settings.model, marked, plain)
    about = {"key": key.name, "id": key.id, "scheme": key.scheme.name, "model": settings.model}
    run = {"temperature": settings.temperature, "level": verifier.alpha, "tokens": settings.tokens}
    return [{"measure": "whole", **about, **run, **detected([a.text for a in marked])}, *rows]


def _human_alarms(verifier: Verifier, inputs: Sequence[str]) -> Iterator[Row]:
    results = [result for _, result in verifier.check_each(read_inputs(inputs))]
    for result in results:
        if result.error or result.detected:
            note = result.error or f"detected, log10 p = {result.log10_pvalue:.1f}"
            yield {"measure": "document", "text": str(result.id), "note": note}
    tested = [r.log10_pvalue or 0.0 for r in results if r.verdict in ("detected", "not_detected")]
    if inputs and not tested:
        raise PivotmarkError("no human text could be read and is long enough for a verdict")
    for level in sorted({verifier.alpha, _LOOSE_LEVEL}) if tested else ():
        labels = {"measure": "alarms", "text": "your human text", "level": level}
        seen = float(np.mean(np.array(tested) <= math.log10(level)))
        yield labels | {"texts": len(tested), **rate(seen, len(tested))}


def _tokens_needed(rows: Rows) -> dict[float, tuple[int | None, int]]:
    """Per temperature: the length from which on enough are detected, and the longest measured."""
    needed = {}
    for (heat,), own in grouped(where(rows, measure="length"), "temperature").items():
        last_miss = max((row["tokens"] for row in own if row["value"] < _ENOUGH), default=0)
        enough = [row["tokens"] for row in own if row["tokens"] > last_miss]
        needed[heat] = min(enough, default=None), own[-1]["tokens"]
    return needed


def control(bench: Bench, settings: Settings) -> Rows:
    """The whole check, under other keys of the audited key's kind."""
    key, human = Key.load(settings.key), Control(bench, settings.human, settings.wrong_keys)
    found = []
    for number, texts in enumerate(counted("Control", human.texts)):
        wrong = key_like(key, bench.rng("control", number))
        found += [r.log10_pvalue or 0.0 for r in Verifier(wrong).check_many(texts)]
    levels = sorted({settings.alpha, _LOOSE_LEVEL}, reverse=True)
    return human.of_pvalues({"scheme": key.scheme.name}, np.array(found) * math.log(10), levels)


def summary(rows: Rows) -> Iterator[str]:
    for title, kind, down, across, cell in (
        ("Answers detected", "length", ["temperature"], "tokens", "{value:.0%}"),
        ("Detected after edits", "edits", ["edit"], "share", "{value:.0%}"),
        ("Detected after rewording", "rewording", ["edit"], "texts", "{value:.0%}"),
        ("False alarms", "alarms", ["text"], "level", "{value:.2%} of {texts}"),
        ("Quality", "quality", ["quality"], "text", "{value:.2f} ({low:.2f} to {high:.2f})"),
    ):
        if own := where(rows, measure=kind):
            yield grid(title, own, down, across, cell)


def draw(rows: Rows, folder: Path) -> None:
    with charts.sheet(folder / "audit.png", 2, 2, (4.3, 2.9), sharey=True) as (length, edits):
        charts.curves(length, where(rows, measure="length"), "tokens", "temperature")
        charts.curves(edits, where(rows, measure="edits"), "share", "edit")
        length.set(title="Against length", ylabel="answers detected", ylim=(-0.03, 1.03))
        edits.set(title=f"After edits, at temperature {rows[0]['temperature']}")
        edits.set(xlabel="tokens edited", xticks=(0, *_SHARES))
        for axis in (length.yaxis, edits.xaxis):
            axis.set_major_formatter("{x:.0%}")
        if length.lines:
            length.legend(title="temperature")
        edits.legend()


def page(rows: Rows, alarms: Rows, folder: Path) -> None:
    chart = b64encode((folder / "audit.png").read_bytes()).decode()
    template = environment("pivotmark.lab").get_template("audit.html")
    parts = {"rows": rows, "control": alarms, "needed": _tokens_needed(rows), "chart": chart}
    (folder / "audit.html").write_text(template.render(where=where, **parts), encoding="utf-8")
