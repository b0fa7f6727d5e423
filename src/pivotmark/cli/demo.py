"""`pivotmark demo`: the main job, end to end."""

from pathlib import Path
from typing import Annotated

import typer

from pivotmark.errors import require_extra


def demo(
    model: Annotated[str, typer.Option(metavar="NAME")] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    count: Annotated[int, typer.Option(metavar="N", min=1, max=500, help="Prompts.")] = 8,
    max_tokens: Annotated[int, typer.Option(metavar="N", min=20)] = 200,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Gets a new folder per run.")
    ] = Path("out"),
) -> None:
    """Let a small model answer with and without the mark, and verify both."""
    require_extra("models", "The demo")
    require_extra("lab", "The demo's plot")
    from pivotmark.lab.demo import run_demo

    run_demo(model, count, max_tokens, output)
