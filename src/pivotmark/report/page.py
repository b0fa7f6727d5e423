"""The report: one self-contained, printable page on one document or many."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.report.section import section
from pivotmark.report.templating import environment
from pivotmark.verify.groups import Groups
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
    shown = [(verifier.guard.to_show(document), result) for document, result in checked]
    sections = [section(verifier, number, *pair) for number, pair in enumerate(shown, 1)]
    return _PAGES.get_template("report.html").render(
        verifier=verifier,
        sections=sections,
        standings=Counter(each.standing for each in sections),
        groups=list(Groups.of(shown)),
        tested=sum(each.is_tested for each in sections),
        choices=[(label, verifier.guard.to_show(Document(value)).text) for label, value in choices],
        excluded=list(map(verifier.guard.to_show, verifier.excluded)),
        now=datetime.now(UTC),
    )
