"""The demo: a fresh key, answers with and without its mark, and their verdicts."""

import json
import math
import re
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pivotmark.errors import PivotmarkError
from pivotmark.files import write_whole
from pivotmark.generate.writer import Answer, Sampling, Writer
from pivotmark.keys.key import Key
from pivotmark.lab.prompts import prompts
from pivotmark.progress import progress_bar
from pivotmark.report.escaping import printable
from pivotmark.report.plots import panels
from pivotmark.verify.result import Result
from pivotmark.verify.verifier import Verifier

# Each with its verifier, its answers, and what happens to their text on the way.
Cases = dict[str, tuple[Verifier, list[Answer], Callable[[str], str]]]
_STYLES = ("-", "-.", "--", ":")


def run_demo(model: str, count: int, max_tokens: int, output: Path) -> None:
    key = Key.new(name="demo")
    right, wrong = Verifier(key), Verifier(Key.new(name="wrong"))
    try:
        output.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="demo-", dir=output))
    except OSError as error:
        raise PivotmarkError(f"cannot write to {output}: {error.strerror}") from None
    key.save(folder / "key.json")
    console, asked = Console(highlight=False, markup=False), prompts(count, prose_only=True)
    console.print(printable(f"{model} answers {count} prompts, with and without the mark."))
    writer, answers = Writer(model), {}
    for name, mark in (("marked", key), ("unmarked", None)):
        steps = max_tokens * len(list(writer.batches(asked)))
        with progress_bar(f"Writing {name} answers", steps) as advance:
            answers[name] = writer.answers(asked, mark, Sampling(0.7, max_tokens), advance)
        rows = (json.dumps({"text": answer.text}) + "\n" for answer in answers[name])
        write_whole(folder / f"{name}.jsonl", "".join(rows), "answers")
    cases: Cases = {
        "marked": (right, answers["marked"], str),
        "marked, reformatted": (right, answers["marked"], _reformatted),
        "unmarked": (right, answers["unmarked"], str),
        "marked, wrong key": (wrong, answers["marked"], str),
    }
    excerpt = printable(answers["marked"][0].text[:300], keep="\n")
    console.print(f"\nA marked answer begins:\n\n{excerpt}...\n", style="italic")
    console.print(_verdicts(asked, cases))
    console.print("Reformatted: in capitals, without punctuation or Markdown, and wrapped anew.")
    _plot(writer, cases, max_tokens, folder / "detection.png")
    console.print('Checked from the text alone, at 1e-4. "Not detected" does not mean "human".')
    console.print(printable(f"Plot: {folder / 'detection.png'}"), soft_wrap=True)
    command = f"pivotmark detect --key {folder / 'key.json'} {folder / 'marked.jsonl'}"
    console.print(printable(f"Try:  {command}"), soft_wrap=True)


def _reformatted(text: str) -> str:
    return textwrap.fill(re.sub(r"[^\w\s]", "", text).upper(), 40)


def _verdicts(asked: list[str], cases: Cases) -> Table:
    def cell(result: Result) -> Text:
        words = f"{result.verdict.replace('_', ' ')}\nlog10 p {result.log10_pvalue:.1f}"
        return Text(words, style="bold green" if result.detected else "dim")

    table = Table("prompt", *cases, show_lines=True)
    columns = [
        verifier.check_many(change(answer.text) for answer in answers)
        for verifier, answers, change in cases.values()
    ]
    for prompt, *results in zip(asked, *columns, strict=True):
        table.add_row(prompt, *map(cell, results))
    return table


def _plot(writer: Writer, cases: Cases, max_tokens: int, path: Path) -> None:
    lengths, decode = range(20, max_tokens + 1, 10), writer.model.tokenizer.decode
    with panels(path, 2) as (rate, strength):
        for (name, (verifier, answers, change)), style in zip(cases.items(), _STYLES, strict=True):
            cut = [verifier.check_many(change(decode(a.ids[:n])) for a in answers) for n in lengths]
            detected = [100 * np.mean([result.detected for result in row]) for row in cut]
            evidence = [-np.median([result.log10_pvalue or 0 for result in row]) for row in cut]
            rate.plot(lengths, detected, style, label=name, linewidth=2)
            strength.plot(lengths, evidence, style, linewidth=2)
        strength.axhline(-math.log10(verifier.alpha), color="grey", label="level, 1e-4")
        rate.set(xlabel="tokens", ylabel="answers detected, %", title="Detection against length")
        strength.set(xlabel="tokens", ylabel="median -log10 p", title="Evidence against length")
        rate.legend()
        strength.legend()
