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

from pivotmark.cli.generate import KeyOption, ModelOption, PayloadOption
from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole
from pivotmark.progress import progress_bar
from pivotmark.report.escaping import printable

if TYPE_CHECKING:
    from pivotmark.rewrite.outcome import Rewritten

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def rewrite(
    file: Annotated[str, typer.Argument(help="Plain text or Markdown; - is standard input.")],
    model: ModelOption,
    key_path: KeyOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file to write.")
    ] = None,
    payload: PayloadOption = None,
    attempts: Annotated[int, typer.Option(metavar="N", help="The most for each part.")] = 3,
    min_similarity: Annotated[
        float, typer.Option(metavar="S", help="The least that a paraphrase must reach, up to 1.")
    ] = 0.85,
    embedding_model: Annotated[
        str, typer.Option(metavar="NAME", help="Measures similarity; the default knows English.")
    ] = EMBEDDING_MODEL,
    entailment_model: Annotated[
        str, typer.Option(metavar="NAME", help="Notices added and lost details; or none.")
    ] = ENTAILMENT_MODEL,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the report, and the text unless -o, as JSON.")
    ] = False,
) -> None:
    """Mark existing text by paraphrasing it with a language model."""
    from pivotmark.keys.key import Key
    from pivotmark.rewrite.manuscript import Manuscript
    from pivotmark.rewrite.rewriter import Effort, Rewriter

    key = Key.load(key_path).with_payload(payload)
    effort, manuscript = Effort(attempts, min_similarity), Manuscript.read(file)
    key.require_vocabulary("rewriting").require_same(model, "the model")
    with _new_file(output) as save:
        from pivotmark.rewrite.meaning import Meaning
        from pivotmark.rewrite.search import Search

        meaning = Meaning(embedding_model, None if entailment_model == "none" else entailment_model)
        rewriter = Rewriter(key, Search(model, key), meaning, effort)
        with progress_bar("Rewriting", attempts * len(manuscript.places)) as advance:
            (done,) = rewriter.rewrite([manuscript], advance)
        save(done.text)
    if as_json:
        print(json.dumps(done.to_dict() | {"id": file} | ({} if output else {"text": done.text})))
        return
    if not output:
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
    yield f"{VERDICT_NAMES[result.verdict]} (p = {probability(result.log10_pvalue or 0.0)})"
    if not done.parts:
        yield "Nothing was changed: the text has no prose outside quotations, code and headings."
        return
    yield f"Rewrote {len(found)} of {counted(len(done.parts), 'part')}; the rest is unchanged."
    if found:
        mean = sum(found) / len(found)
        yield f"Similarity to the original: {mean:.2f} on average, {min(found):.2f} at the lowest."
        yield "Read the result: a paraphrase can change a fact and still score high."
    if not result.detected:
        yield "A longer text, a larger model or more --attempts gives a stronger mark."
