"""What a rewrite reached."""

from dataclasses import dataclass, field
from typing import Any

from pivotmark.rewrite.edits import Edit, edited
from pivotmark.verify.result import Result


@dataclass(slots=True)
class ProsePart:
    """A sentence, and the best edits of it so far."""

    line: int  # where its paragraph starts in the input
    original: str
    edits: tuple[Edit, ...] = ()
    similarity: float | None = None
    attempts: list[str] = field(default_factory=list)  # "kept", or why nothing was

    @property
    def text(self) -> str:
        return edited(self.original, self.edits)


@dataclass(frozen=True, slots=True)
class Rewritten:
    text: str
    result: Result  # the Verifier's, on `text`
    parts: list[ProsePart]

    @property
    def similarities(self) -> list[float]:
        """Of each changed part to its original."""
        return [part.similarity for part in self.parts if part.similarity is not None]

    def to_dict(self) -> dict[str, Any]:
        """The row of `detect --json`, with the similarity and what became of each part."""
        found = self.similarities
        return self.result.to_dict() | {
            "similarity": {"mean": sum(found) / len(found), "lowest": min(found)}
            if found
            else None,
            "parts": [
                {
                    "line": part.line,
                    "similarity": part.similarity,
                    "attempts": part.attempts,
                    "edits": [{"old": edit.old, "new": edit.new} for edit in part.edits],
                }
                for part in self.parts
            ],
        }
