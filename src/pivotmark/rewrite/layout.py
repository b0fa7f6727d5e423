"""A file's paragraphs of prose, and the way back into the file. All else is left as it stands."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[\r\n].*?[\r\n]\1", re.DOTALL)
# Markdown's common extensions, which CommonMark reads as the lines of a paragraph.
_FORMULA_ENDS = {"$$": "$$", "\\[": "\\]", "\\begin{": "\\end{"}
_DIRECTIVE = re.compile(r":::|!!!|\?\?\?|\{[%:]|\{\{[<%]")
_ENTRY = re.compile(r"(?:\[\^[^]\s]+\]:|:)\s")  # a footnote or a definition
_WRAPPED_WIDTHS = range(50, 121)  # narrower lines are verse or an address; wider, not wrapped
_SHORTEST_LINE = 12  # words, in a block of unwrapped lines; less is verse or an address
_RAGGED = 15  # columns that a wrapped line may leave unused


@dataclass(frozen=True, slots=True)
class Paragraph:
    start: int  # characters of the file, after any list marker
    end: int
    line: int  # from 1
    text: str  # on one line
    column: int = 0  # where it starts
    width: int = 0  # 0 unless the lines were wrapped
    line_break: str = ""  # with the next line's indent

    def laid_out(self, text: str) -> str:
        """Other words, wrapped as this paragraph was."""
        if not self.width:
            return text
        lines = textwrap.wrap(
            text,
            self.width,
            initial_indent=" " * self.column,
            subsequent_indent=" " * len(self.line_break.lstrip("\r\n")),
            break_long_words=False,
            break_on_hyphens=False,
        )
        stripped = [line.strip() for line in lines]
        # A line that happens to start with "-" or "1." would become a list.
        opens = any(_ENTRY.match(line) or _DIRECTIVE.match(line) for line in stripped[1:])
        whole = not opens and is_paragraph("\n".join(stripped))
        return self.line_break.join(stripped) if whole else text


def is_paragraph(text: str) -> bool:
    """Whether Markdown reads the text as one plain paragraph."""
    return [token.tag for token in _BLOCKS.parse(text)] == ["p", "", "p"]


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Those outside headings, code, formulas, tables, block quotations, HTML and front matter."""
    lines = _LINE.findall(text)
    starts = [0, *accumulate(map(len, lines))]
    body = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    quoted = 0
    for opening, inline in pairwise(_BLOCKS.parse(text)):
        quoted += opening.nesting * (opening.tag == "blockquote")
        if opening.type != "paragraph_open" or quoted or not inline.map:
            continue
        own = []
        for index, content in enumerate(inline.content.split("\n"), inline.map[0]):
            words = content.strip()
            column = lines[index].rfind(words)
            start = starts[index] + column
            own.append(Paragraph(start, start + len(words), index + 1, words, column))
        if own[0].start >= body and all(line.text and line.column >= 0 for line in own):
            for block in _blocks(own):
                yield from _rejoined(block, text)


def _blocks(lines: list[Paragraph]) -> list[list[Paragraph]]:
    """What Markdown's extensions take for paragraphs, without their formulas and directives."""
    blocks: list[list[Paragraph]] = [[]]
    closing = ""  # of the formula that is open
    for line in lines:
        rest = line.text
        for opening, end in _FORMULA_ENDS.items():
            if not closing and rest.startswith(opening):
                closing, rest = end, rest.removeprefix(opening)
        if closing or _DIRECTIVE.match(line.text):
            blocks.append([])
            closing = "" if closing in rest else closing
        elif _ENTRY.match(line.text):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    return [block for block in blocks if block]


def _rejoined(lines: list[Paragraph], text: str) -> Iterator[Paragraph]:
    """A block's lines, joined where they were only wrapped. A break that was meant stays."""
    width = max(line.column + len(line.text) for line in lines)
    verse = len(lines) > 2 and all(line.text[0].isupper() for line in lines)
    wrapped, runs = width in _WRAPPED_WIDTHS and not verse, [lines[:1]]
    for line, following in pairwise(lines):
        needed = line.column + len(line.text) + 1 + len(following.text.split()[0])
        forced = text.startswith("  ", line.end) or line.text.endswith("\\")
        if wrapped and needed > width - _RAGGED and not forced:
            runs[-1].append(following)
        else:
            runs.append([following])
    for first, *rest in runs:
        if not rest:
            if len(lines) == 1 or len(first.text.split()) >= _SHORTEST_LINE:
                yield first
            continue
        words = " ".join(line.text for line in (first, *rest))
        line_break = text[first.end : rest[0].start].lstrip(" \t")
        yield Paragraph(
            first.start, rest[-1].end, first.line, words, first.column, width, line_break
        )
