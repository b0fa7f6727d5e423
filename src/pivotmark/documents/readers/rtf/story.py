"""A flow of paragraphs and tables in a Rich Text file: the body, the notes, or a text box."""

import re

from pivotmark.documents.readers.blocks import (
    TextBlock,
    apart,
    joined,
    paragraph,
    require_few,
    table,
)
from pivotmark.documents.readers.look import WHITE, Colour
from pivotmark.documents.readers.markdown import Run

_TYPED_MARKER = re.compile(r"(•|\d+[.)]) ?")


class Story:
    def __init__(self, paper: Colour | None = WHITE) -> None:
        self.runs: list[Run] = []
        self.marker = ""
        self._paper = paper
        self._blocks: list[TextBlock] = []
        self._inserts: list[TextBlock] = []  # pictures and boxes, which follow their paragraph
        self._in_table = False
        self._cell: list[TextBlock] = []
        self._row: list[str] = []
        self._rows: list[list[str]] = []
        self._shadings: list[Colour | None] = [None]  # of the row's cells
        self._count = 0

    def paper(self) -> Colour | None:
        shadings = self._shadings[len(self._row) : len(self._row) + 1] if self._in_table else []
        return (shadings and shadings[0]) or self._paper

    def insert(self, text: str) -> None:
        self._inserts += apart(text)

    def control(self, word: str, colour: Colour) -> None:
        """`colour` is the one that the word's number would stand for."""
        if word in ("par", "sect", "page", "nestcell"):
            self.end_paragraph(if_begun=word != "par")
        elif word in ("pard", "intbl"):
            self._in_table = word == "intbl"
        elif word == "trowd":
            self._shadings = [None]
        elif word == "clcbpat":
            self._shadings[-1] = colour
        elif word == "cellx":
            self._shadings.append(None)
        elif word == "cell":
            self._in_table = True
            self.end_paragraph(if_begun=True)
            self._row.append(joined(self._cell))
            self._cell = []
        elif word == "row":
            self._rows.append(self._row)
            self._row = []

    def end_paragraph(self, *, if_begun: bool) -> None:
        self._count += 1
        require_few(self._count)
        runs, marker = self.runs, self.marker
        if not marker and runs[1:] and (typed := _TYPED_MARKER.fullmatch(runs[0][0])):  # noqa: SIM102
            if runs[1][0] == "\t":
                runs, marker = runs[2:], "- " if typed[1] == "•" else typed[1] + " "
        begun = runs or not (if_begun or self._inserts)
        blocks = (paragraph(runs, marker) if begun else []) + self._inserts
        self.runs, self.marker, self._inserts = [], "", []
        if self._in_table:
            self._cell += blocks
        else:
            self._end_table()
            self._blocks += blocks

    def _end_table(self) -> None:
        self._blocks += [*table(self._rows + [self._row] * bool(self._row)), *self._cell]
        self._cell, self._row, self._rows = [], [], []

    def finished(self) -> list[TextBlock]:
        self.end_paragraph(if_begun=True)
        self._end_table()
        return self._blocks
