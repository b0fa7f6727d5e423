"""The groups of a run: detected documents whose evidence lies in one shared text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pivotmark.documents.document import Document
from pivotmark.verify.result import Result

_MOST_NAMES, _LONGEST_EXCERPT = 10, 300


@dataclass(slots=True)
class Group:
    """It is flagged once, however many documents hold its text."""

    number: int
    first: str | int | None  # the id of its first member
    excerpt: str | None  # how the shared text begins there; None for ids
    holders: int = 0  # documents that hold the text, detected or not
    members: int = 0  # those whose detection rests on it
    flagged: int = 0  # members whose own text is detected too
    names: list[str] = field(default_factory=list)  # of the first few members


class Groups:
    def __init__(self) -> None:
        self._by_number: dict[int, Group] = {}

    @classmethod
    def of(cls, checked: Iterable[tuple[Document, Result]]) -> "Groups":
        groups = cls()
        for document, result in checked:
            groups.add(document.text, result)
        return groups

    def add(self, text: str | None, result: Result) -> None:
        if result.group is None or result.shared_with is None:
            return
        if result.group not in self._by_number:
            self._by_number[result.group] = Group(result.group, result.id, _excerpt(text, result))
        group = self._by_number[result.group]
        group.members += 1
        group.flagged += result.flagged
        group.holders = max(group.holders, group.members, result.shared_with + 1)
        if len(group.names) < _MOST_NAMES:
            group.names.append(str(result.id))

    def __iter__(self) -> Iterator[Group]:
        return iter(self._by_number.values())

    def __len__(self) -> int:
        return len(self._by_number)


def _excerpt(text: str | None, result: Result) -> str | None:
    """The shared stretch that has most in common with a passage."""
    if text is None:
        return None
    strongest = min(result.passages, key=lambda passage: passage.log10_pvalue)
    start, end = max(
        result.shared,
        key=lambda span: min(span.end, strongest.end) - max(span.start, strongest.start),
    )
    if start < strongest.start < end:
        start = strongest.start
    return text[start : min(end, start + _LONGEST_EXCERPT)] + "…" * (end - start > _LONGEST_EXCERPT)
