"""A text to be rewritten: read from a file, taken apart and put together again."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

from pivotmark.documents.formats import reader_name
from pivotmark.documents.inputs import STDIN
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError
from pivotmark.rewrite.edits import Edit, apostrophe_of, edited
from pivotmark.rewrite.layout import Paragraph, paragraphs
from pivotmark.rewrite.outcome import ProsePart
from pivotmark.rewrite.parts import parts

MOST_CHARACTERS = 1_000_000


class Manuscript:
    """A text, with the places of the parts that can be paraphrased."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise PivotmarkError("there is no text")
        if len(text) > MOST_CHARACTERS:
            raise PivotmarkError(f"the text is over the limit of {MOST_CHARACTERS:,} characters")
        self.text, self.apostrophe = text, apostrophe_of(text)
        self.places = [(p, *span) for p in paragraphs(text) for span in parts(p.text)]
        # The search reads it with each paragraph on one line, as its parts are.
        pieces, origins, length, done = [], {}, 0, 0
        for paragraph in dict.fromkeys(paragraph for paragraph, _, _ in self.places):
            pieces += [text[done : paragraph.start], paragraph.text]
            origins[paragraph] = length + paragraph.start - done
            length, done = origins[paragraph] + len(paragraph.text), paragraph.end
        self.unwrapped = "".join([*pieces, text[done:]])
        self.starts = [origins[paragraph] + start for paragraph, start, _ in self.places]

    @classmethod
    def read(cls, name: str) -> "Manuscript":
        """From a file of plain text or Markdown, or `-`. Other formats could not be put back."""
        try:
            with nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb") as stream:
                source = InputFile(name, stream)
                if reader_name(name, source.head, "plain") != "plain":
                    raise PivotmarkError("only plain text and Markdown keep their layout")
                return cls(decode(source.whole()))
        except OSError as error:
            raise PivotmarkError(f"cannot read {name}: {error.strerror}") from None
        except PivotmarkError as error:
            raise PivotmarkError(f"cannot rewrite {name}: {error}") from None

    def parts(self) -> list[ProsePart]:
        return [ProsePart(p.line, p.text[start:end]) for p, start, end in self.places]

    def with_parts(self, done: Sequence[ProsePart]) -> str:
        within: dict[Paragraph, list[Edit]] = defaultdict(list)
        for (paragraph, start, _), part in zip(self.places, done, strict=True):
            for edit in part.edits:
                within[paragraph].append(edit.moved(start))
        laid_out = (
            Edit(p.start, p.end, self.text[p.start : p.end], p.laid_out(edited(p.text, edits)))
            for p, edits in within.items()
        )
        return edited(self.text, laid_out)
