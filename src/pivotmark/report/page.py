"""The report: one self-contained, printable page on one document or many."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.report.section import section
from pivotmark.report.templating import environment
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.verifier import Verifier

_PAGES = environment()


def render_report(
    verifier: "Verifier",
    checked: Sequence[tuple[Document, Result]],
    *,
    choices: Sequence[tuple[str, str]] = (),
) -> str:
    """The HTML page on documents and the results that `verifier` gave for them.

    `choices` are labelled facts on how they were read, for whoever would repeat the check.
    """
    sections = [
        section(verifier, number, verifier.guard.to_show(document), result)
        for number, (document, result) in enumerate(checked, 1)
    ]
    return _PAGES.get_template("report.html").render(
        verifier=verifier,
        sections=sections,
        verdicts=Counter(result.verdict for _, result in checked),
        tested=sum(each.is_tested for each in sections),
        choices=[(label, verifier.guard.message(value)) for label, value in choices],
        now=datetime.now(UTC),
    )
