"""`pivotmark lab`: the papers' experiments, and an operator's audit."""

from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer

from pivotmark.cli.generate import KeyOption
from pivotmark.cli.options import DEFAULT_ALPHA, AlphaOption
from pivotmark.report.escaping import printable

lab_app = typer.Typer(
    help="Reproduce the papers' experiments, or audit a key with a model.", no_args_is_help=True
)


def _option(name: str, metavar: str, meaning: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=meaning)


def _many(name: str, metavar: str, meaning: str, kind: Any = str) -> Any:
    return Annotated[list[kind] | None, _option(name, metavar, f"{meaning} Repeatable.")]


def _one(name: str, metavar: str, meaning: str, kind: Any = str) -> Any:
    return Annotated[kind | None, _option(name, metavar, meaning)]


_OPTIONS = {
    "key": KeyOption,
    "alpha": AlphaOption,
    "tests": _many("test", "NAME", "Replaces the usual tests."),
    "scores": _many("score", "FILE.py:FUNCTION", "Adds your score."),
    "schemes": _many("scheme", "NAME", "Or FILE.py:Class. Settings follow, as in NAME:a=1,b=2."),
    "pivots": _one("pivots", "FOLDER", "Use the authors' stored pivots."),
    "model": _one("model", "NAME", "A base or chat model."),
    "models": _many("model", "NAME", "A base or chat model."),
    "prompts": _one("prompts", "INPUT", "Your prompts, one per document."),
    "temperature": _one("temperature", "T", "The one you serve at; 0.7 by default.", float),
    "temperatures": _many("temperature", "T", "Of sampling.", float),
    "paraphraser": _one("paraphraser", "MODEL", "A chat model, or none."),
    "translator": _one("translator", "MODEL", "A Flan-T5 model, or none."),
    "grid": _one("grid", "N", "Points along each axis.", int),
    "trials": _one("trials", "N", "Simulated texts for each figure.", int),
    "texts": _one("texts", "N", "Marked texts for each figure.", int),
    "tokens": _one("tokens", "N", "The most tokens in a text.", int),
    "answers": _one("answers", "N", "The most marked answers that a forger collects.", int),
    "widths": _many("width", "N", "Of the context; 1 to 4 by default.", int),
    "tokenizer": _one("tokenizer", "NAME", "Tries keys on its tokens too."),
    "corpus": _many("corpus", "INPUT", "Your prose, for the cheap writer to imitate."),
    "human": _many("human", "INPUT", "Your human text, for the control."),
    "wrong_keys": _one("wrong-keys", "N", "Keys in the control.", int),
    "size": _one("size", "SIZE", "quick (the default), or paper for the published size."),
    "seed": _one("seed", "N", "The same seed gives the same figures.", int),
    "output": Annotated[Path, _option("output", "FOLDER", "Gets a new folder per run.", "-o")],
}
_DEFAULTS = {"alpha": DEFAULT_ALPHA, "output": Path("out/lab")}


def _experiment(name: str, meaning: str, own_options: str) -> None:
    def command(**options: Any) -> None:
        from pivotmark.lab.experiments import run

        given = {option: value for option, value in options.items() if value is not None}
        results = run(name, **given)
        files = ", ".join(sorted(path.name for path in results.folder.iterdir()))
        print(results.summary, printable(f"Written to {results.folder}: {files}"), sep="\n\n")

    options = [*own_options.split(), "human", "wrong_keys", "size", "seed", "output"]
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(o, Parameter.KEYWORD_ONLY, default=_DEFAULTS.get(o), annotation=_OPTIONS[o])
            for o in options
        ]
    )
    lab_app.command(name, help=meaning)(command)


_SIMULATED = "tests scores grid trials tokens"
_WRITTEN = "tests scores schemes pivots prompts temperatures texts tokens"
_experiment("efficiency", "Sum tests' rates, and their errors against length.", _SIMULATED)
_experiment("boundary", "The phase diagram of detection under edits.", _SIMULATED)
_experiment("power", "Every test's power, by scheme and temperature.", f"{_WRITTEN} models")
_experiment(
    "edits",
    "Power after edits, paraphrase and translation.",
    f"{_WRITTEN} model paraphraser translator",
)
_experiment("share", "Estimators of the marked share.", "scores pivots texts tokens")
_experiment("passages", "Locators of marked passages.", "scores pivots texts trials")
_experiment(
    "forge",
    "How far someone without the key gets with marked answers.",
    "key tokenizer widths answers corpus alpha texts tokens",
)
_experiment(
    "audit",
    "One page on what to expect from a key with a model.",
    "key model temperature alpha prompts paraphraser translator texts tokens",
)
