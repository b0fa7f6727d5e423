"""The report: one self-contained, printable page on one document or many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.report.highlight import Stretch, stretches
from pivotmark.report.templating import environment
from pivotmark.report.trace_plot import Bar, bars
from pivotmark.stats.discoveries import log10_qvalues
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.verifier import Verifier

_PAGES = environment()


@dataclass(frozen=True, slots=True)
class _Section:
    """What the page shows of one document."""

    name: str
    result: Result
    log10_qvalue: float | None
    length: int
    text: str | None  # None where token ids were checked: passages then count tokens
    stretches: list[Stretch]
    bars: list[Bar]
    digest: tuple[str, str] | None  # what was hashed, and its SHA-256


def render_report(verifier: "Verifier", checked: Sequence[tuple[Document, Result]]) -> str:
    """The HTML page on documents and the results that `verifier` gave for them."""
    checked = [(verifier.guard.to_show(document), result) for document, result in checked]
    tested = {
        number: result.log10_pvalue
        for number, (_, result) in enumerate(checked, 1)
        if result.log10_pvalue is not None and result.verdict != "too_short"
    }
    qvalues = dict(zip(tested, log10_qvalues(list(tested.values())).tolist(), strict=True))
    return _PAGES.get_template("report.html").render(
        verifier=verifier,
        sections=[
            _section(verifier, number, document, result, qvalues.get(number))
            for number, (document, result) in enumerate(checked, 1)
        ],
        verdicts=Counter(result.verdict for _, result in checked),
        tested=len(tested),
        now=datetime.now(UTC),
    )


def _section(
    verifier: "Verifier", number: int, document: Document, result: Result, qvalue: float | None
) -> _Section:
    text = document.text if result.verdict != "error" else None
    length = result.tokens if text is None else len(text)
    return _Section(
        name=f"Document {number}" if result.id is None else str(result.id),
        result=result,
        log10_qvalue=qvalue,
        length=length,
        text=text,
        stretches=list(stretches(text, result.passages)) if text else [],
        bars=[] if qvalue is None else _bars(verifier, document, result, length),
        digest=_digest(document.sha256, text),
    )


def _bars(verifier: "Verifier", document: Document, result: Result, length: int) -> list[Bar]:
    trial = result.trial or verifier.check(document).trial  # `check_many` keeps no evidence
    return bars(*trial.along(), length) if trial else []


def _digest(of_file: str | None, text: str | None) -> tuple[str, str] | None:
    if of_file:
        return "file", of_file
    if text:
        return "text (as UTF-8)", sha256(text.encode(errors="surrogatepass")).hexdigest()
    return None
