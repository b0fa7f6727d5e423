"""A page that shows a rewrite's changes side by side."""

from collections.abc import Iterator

from pivotmark.report.templating import environment
from pivotmark.rewrite.outcome import ProsePart, Rewritten


def render_review(rewritten: Rewritten) -> str:
    """One HTML file with each changed sentence beside its original."""
    rows = [(part.line, list(_pieces(part))) for part in rewritten.parts if part.edits]
    page = environment("pivotmark.rewrite").get_template("review.html")
    return page.render(done=rewritten, rows=rows)


def _pieces(part: ProsePart) -> Iterator[tuple[str, str, str]]:
    """Unchanged text, and the old and new words that follow it."""
    done = 0
    for edit in part.edits:
        yield part.original[done : edit.start], edit.old, edit.new
        done = edit.end
    yield part.original[done:], "", ""
