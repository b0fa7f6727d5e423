"""What a rewrite reached."""

from dataclasses import dataclass, field
from typing import Any

from pivotmark.verify.result import Result

LENGTHS = (0.7, 1.4)  # of a paraphrase, against its original


@dataclass(slots=True)
class Part:
    """A few sentences, and the best paraphrase of them so far."""

    line: int  # where its paragraph starts in the input
    original: str
    text: str | None = None  # None leaves the original
    similarity: float | None = None
    strength: float = 0.0  # it could guide a forger, so it is never reported
    enough: float = 0.0  # the strength to aim for
    caution: float = 1.0  # how closely the next attempt keeps to the original's words
    attempts: list[str] = field(default_factory=list)  # "kept", or why one was turned down


@dataclass(frozen=True, slots=True)
class Rewritten:
    text: str
    result: Result  # the Verifier's, on `text`
    parts: list[Part]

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
                {"line": part.line, "similarity": part.similarity, "attempts": part.attempts}
                for part in self.parts
            ],
        }
