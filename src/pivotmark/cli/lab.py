"""`pivotmark lab`: the papers' experiments, and an operator's audit."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pivotmark.cli.generate import KeyOption, ModelOption
from pivotmark.cli.options import DEFAULT_ALPHA, AlphaOption
from pivotmark.report.escaping import printable

lab_app = typer.Typer(
    help="Reproduce the papers' experiments, or audit a key with a model.", no_args_is_help=True
)

_OUTPUT = Path("out/lab")


def _option(name: str, metavar: str, meaning: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=meaning)


Names = list[str] | None
Size = Annotated[str, _option("size", "SIZE", "quick, or paper for the published size.")]
Output = Annotated[Path, _option("output", "FOLDER", "Gets a new folder per run.", "-o")]
Seed = Annotated[int, _option("seed", "N", "The same seed gives the same figures.")]
Tests = Annotated[Names, _option("test", "NAME", "Replaces the usual tests. Repeatable.")]
Scores = Annotated[Names, _option("score", "FILE.py:FUNCTION", "Adds your score. Repeatable.")]
Grid = Annotated[int | None, _option("grid", "N", "Points along each axis.")]
Trials = Annotated[int | None, _option("trials", "N", "Simulated texts for each figure.")]
Texts = Annotated[int | None, _option("texts", "N", "Marked texts for each figure.")]
Tokens = Annotated[int | None, _option("tokens", "N", "The most tokens in a text.")]
Pivots = Annotated[str | None, _option("pivots", "FOLDER", "Use the authors' stored pivots.")]
Prompts = Annotated[str | None, _option("prompts", "INPUT", "Your prompts, one per document.")]
Schemes = Annotated[Names, _option("scheme", "NAME", "Repeatable.")]
Temperatures = Annotated[list[float] | None, _option("temperature", "T", "Repeatable.")]
Paraphraser = Annotated[str | None, _option("paraphraser", "MODEL", "A chat model, or none.")]
Translator = Annotated[str | None, _option("translator", "MODEL", "A Flan-T5 model, or none.")]


def _run(name: str, options: dict[str, Any]) -> None:
    from pivotmark.lab.experiments import run

    results = run(name, **{option: value for option, value in options.items() if value is not None})
    files = ", ".join(sorted(path.name for path in results.folder.iterdir()))
    print(results.summary, printable(f"Written to {results.folder}: {files}"), sep="\n\n")


@lab_app.command()
def efficiency(
    size: Size = "quick",
    tests: Tests = None,
    scores: Scores = None,
    grid: Grid = None,
    trials: Trials = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """Sum tests' rates, and their errors against length."""
    _run("efficiency", locals())


@lab_app.command()
def boundary(
    size: Size = "quick",
    tests: Tests = None,
    scores: Scores = None,
    grid: Grid = None,
    trials: Trials = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """The phase diagram of detection under edits."""
    _run("boundary", locals())


@lab_app.command()
def power(
    size: Size = "quick",
    tests: Tests = None,
    scores: Scores = None,
    pivots: Pivots = None,
    models: Annotated[Names, _option("model", "NAME", "A base or chat model. Repeatable.")] = None,
    prompts: Prompts = None,
    schemes: Schemes = None,
    temperatures: Temperatures = None,
    texts: Texts = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """Every test's power, by scheme and temperature."""
    _run("power", locals())


@lab_app.command()
def edits(
    size: Size = "quick",
    tests: Tests = None,
    scores: Scores = None,
    pivots: Pivots = None,
    model: Annotated[str | None, _option("model", "NAME", "A base or chat model.")] = None,
    prompts: Prompts = None,
    paraphraser: Paraphraser = None,
    translator: Translator = None,
    schemes: Schemes = None,
    temperatures: Temperatures = None,
    texts: Texts = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """Power after edits, paraphrase and translation."""
    _run("edits", locals())


@lab_app.command()
def share(
    size: Size = "quick",
    scores: Scores = None,
    pivots: Pivots = None,
    texts: Texts = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """Estimators of the marked share."""
    _run("share", locals())


@lab_app.command()
def passages(
    size: Size = "quick",
    scores: Scores = None,
    pivots: Pivots = None,
    texts: Texts = None,
    trials: Trials = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """Locators of marked passages."""
    _run("passages", locals())


@lab_app.command()
def audit(
    model: ModelOption,
    key: KeyOption = None,
    human: Annotated[Names, _option("human", "INPUT", "Your human text. Repeatable.")] = None,
    temperature: Annotated[float, _option("temperature", "T", "The one you serve at.")] = 0.7,
    alpha: AlphaOption = DEFAULT_ALPHA,
    prompts: Prompts = None,
    paraphraser: Paraphraser = None,
    translator: Translator = None,
    size: Size = "quick",
    texts: Texts = None,
    tokens: Tokens = None,
    seed: Seed = 0,
    output: Output = _OUTPUT,
) -> None:
    """One page on what to expect from a key with a model."""
    _run("audit", locals())
