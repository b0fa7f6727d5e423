"""What a page shows of one document."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.report.highlight import Highlight, stretches
from pivotmark.report.trace_plot import Plot, plot
from pivotmark.stats.locating.answers import Passage
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.judge import Trial
    from pivotmark.verify.verifier import Verifier


@dataclass(frozen=True, slots=True)
class Section:
    anchor: str
    name: str
    origin: str | None  # the file, row and column, where `name` is a person's
    column: str | None
    result: Result
    unit: str
    passages: Sequence[Passage]  # of its own text, where it shares some
    cautions: list[str]  # about the key that was detected
    length: int
    text: str | None  # None where token ids were checked: passages then count tokens
    stretches: list[Highlight]
    plot: Plot | None
    digest: tuple[str, str] | None  # what was hashed, and its SHA-256

    @property
    def is_tested(self) -> bool:
        return self.result.verdict in ("detected", "not_detected")

    @property
    def standing(self) -> str:
        """The verdict, or "shared" where only text that others hold too is detected."""
        return "shared" if self.result.detected and not self.result.flagged else self.result.verdict

    @property
    def in_passages(self) -> float:
        """The fraction of the text that lies in `passages`."""
        if self.result.own:
            return sum(passage.end - passage.start for passage in self.passages) / self.length
        return self.result.share.estimate if self.result.share else 0.0


def section(verifier: "Verifier", number: int, document: Document, result: Result) -> Section:
    text = document.text if result.verdict != "error" else None
    length = result.tokens if text is None else len(text)
    name = f"Document {number}" if result.id is None else str(result.id)
    trial = None
    if result.verdict in ("detected", "not_detected"):
        trial = result.trial or verifier.check(document).trial  # `check_many` keeps no evidence
    passages = result.own.passages if result.own else result.passages
    spans = {"excluded": result.excluded, "shared": result.shared, "unproven": result.unproven}
    if not result.flagged:
        del spans["unproven"]
    named = {result.key, *(passage.key for passage in result.passages)} if result.detected else ()
    return Section(
        anchor=f"document-{number}",
        name=document.row_name or name,
        origin=_origin(name, document.row_name),
        column=document.column,
        result=result,
        unit=result.unit or "token",
        passages=passages,
        cautions=[each for key in verifier.keys if key.name in named for each in key.cautions()],
        length=length,
        text=text,
        stretches=list(stretches(text, passages, spans)) if text else [],
        plot=_plot(trial, result, length) if trial else None,
        digest=_digest(document.sha256, text),
    )


def _origin(name: str, who: str | None) -> str | None:
    if who in (None, name):
        return None
    return name.replace(f" ({who})", "", 1).removeprefix(f"{who}: ")


def _plot(trial: "Trial", result: Result, length: int) -> Plot | None:
    evidence = trial.scored.evidence
    own = slice(*evidence.bounds[trial.row : trial.row + 2])
    offsets = trial.scored.rows.offsets(trial.row, evidence.positions[own])
    edges = [edge for passage in result.passages for edge in (passage.start, passage.end)]
    return plot(offsets, evidence.pivots[own], length, edges)


def _digest(of_file: str | None, text: str | None) -> tuple[str, str] | None:
    if of_file:
        return "file", of_file
    if text:
        return "text (as UTF-8)", sha256(text.encode(errors="surrogatepass")).hexdigest()
    return None
