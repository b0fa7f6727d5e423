"""`pivotmark rewrite`: mark text that already exists, by paraphrasing it."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.generate import KeyOption, ModelOption, PayloadOption, UpstreamOption
from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole
from pivotmark.progress import progress_bar
from pivotmark.report.escaping import printable
from pivotmark.rewrite import defaults

if TYPE_CHECKING:
    from pivotmark.rewrite.outcome import Rewritten

NOT_MARKED = 1


def rewrite(
    file: Annotated[str, typer.Argument(help="Plain text or Markdown; - is standard input.")],
    model: ModelOption = None,
    upstream: UpstreamOption = None,
    key_path: KeyOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file to write.")
    ] = None,
    review: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new HTML page with the changes side by side."),
    ] = None,
    payload: PayloadOption = None,
    max_risk: Annotated[
        float,
        typer.Option(metavar="R", help="The most for one edit. More is stronger and less exact."),
    ] = defaults.MAX_RISK,
    attempts: Annotated[
        int, typer.Option(metavar="N", help="The most times to ask a model for each sentence.")
    ] = defaults.ATTEMPTS,
    min_similarity: Annotated[
        float, typer.Option(metavar="S", help="The least that a paraphrase must reach, up to 1.")
    ] = defaults.MIN_SIMILARITY,
    embedding_model: Annotated[
        str, typer.Option(metavar="NAME", help="Measures similarity; the default knows English.")
    ] = defaults.EMBEDDING_MODEL,
    entailment_model: Annotated[
        str, typer.Option(metavar="NAME", help="Notices added and lost details; or none.")
    ] = defaults.ENTAILMENT_MODEL,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the report, and the text unless -o, as JSON.")
    ] = False,
) -> None:
    """Mark existing text by rewording it. Exits with 1 if the result is not detected."""
    from pivotmark.keys.key import Key
    from pivotmark.rewrite.manuscript import Manuscript
    from pivotmark.rewrite.review import render_review
    from pivotmark.rewrite.rewriter import rewrite_text

    key, manuscript = Key.load(key_path).with_payload(payload), Manuscript.read(file)
    if output and review and output.resolve() == review.resolve():
        raise PivotmarkError("--output and --review name the same file")
    with _new_file(output) as save, _new_file(review) as save_review:
        rounds = attempts if model or upstream else 1
        with progress_bar("Rewriting", rounds * len(manuscript.places)) as advance:
            done = rewrite_text(
                manuscript.text,
                key,
                model=model,
                upstream=upstream,
                attempts=attempts,
                min_similarity=min_similarity,
                max_risk=max_risk,
                embedding_model=embedding_model,
                entailment_model=None if entailment_model == "none" else entailment_model,
                advance=advance,
            )
        save(done.text)
        if review:
            save_review(render_review(done))
    if as_json:
        print(json.dumps(done.to_dict() | {"id": file} | ({} if output else {"text": done.text})))
    else:
        _show(done, with_text=not output)
    if not done.result.detected:
        raise typer.Exit(NOT_MARKED)


def _show(done: "Rewritten", with_text: bool) -> None:
    if with_text:
        # A file must get the text exactly; a terminal must not obey it.
        text = done.text
        shown = printable(text.replace("\r\n", "\n"), keep="\n\t") if sys.stdout.isatty() else text
        sys.stdout.buffer.write(shown.encode())
        sys.stdout.flush()
    print(*_summary(done), sep="\n", file=sys.stderr)


@contextmanager
def _new_file(path: Path | None) -> Iterator[Callable[[str], object]]:
    """Finds out before the slow work that the file can be written; it appears only when whole."""
    if path is None:
        yield lambda text: None
        return

    def save(text: str) -> None:
        with writing(str(path)), written_whole(path, replace=False) as manuscript:
            manuscript.write_bytes(text.encode())

    if os.path.lexists(path):
        raise PivotmarkError(f"{path} exists, and rewrite never writes over a file")
    with writing(str(path)):
        tempfile.TemporaryFile(dir=path.parent).close()
    yield save


def _summary(done: "Rewritten") -> Iterator[str]:
    from pivotmark.report.wording import VERDICT_NAMES, counted, probability

    result, found = done.result, done.similarities
    tested = result.verdict != "too_short"
    pvalue = f" (p = {probability(result.log10_pvalue or 0.0)})" if tested else ""
    yield VERDICT_NAMES[result.verdict] + pvalue
    if result.detected and not found:
        yield "Nothing was changed: the text has this key's mark already."
        return
    if not done.parts:
        yield (
            "Nothing was changed: no English prose was found. Quotations, headings, code, lines "
            "indented by a tab or four spaces, and lines under 50 columns are left as they are."
        )
        return
    yield f"Rewrote {len(found)} of {counted(len(done.parts), 'sentence')}; the rest is unchanged."
    if found:
        mean = sum(found) / len(found)
        yield f"Similarity to the original: {mean:.2f} on average, {min(found):.2f} at the lowest."
        yield "Read the changes, which --review shows side by side: the checks can miss one."
    if not found and tested:
        yield "Only English is reworded, and words in capitals are left as they are."
    if not result.detected:
        yield "For a stronger mark: a longer text, --model or --upstream, or a higher --max-risk."
