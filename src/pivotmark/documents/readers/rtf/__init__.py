"""A Rich Text file as it shows, with tracked changes accepted.

The libraries for RTF give its plain text, and drop what tells hidden text and pictures.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pivotmark.documents.document import Document
from pivotmark.documents.readers.blocks import heading, joined
from pivotmark.documents.readers.look import WHITE, Appearance, Colour
from pivotmark.documents.readers.office import is_figure
from pivotmark.documents.readers.rtf.story import Story
from pivotmark.documents.readers.rtf.tokens import character_set, code_page, tokens
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

MAX_DEPTH = 512
# What becomes of the text of a group. A muted group may still hold a text box or a picture.
_SKIPPED, _MUTED, _SHOWN = "skipped", "muted", "shown"
_GROUPS = {
    **dict.fromkeys(
        ("stylesheet", "info", "nonshppict", "shprslt", "fldinst", "xe", "tc"), _SKIPPED
    ),
    **dict.fromkeys(
        (part + side for part in ("header", "footer") for side in ("", *"lrf")), _SKIPPED
    ),
    **dict.fromkeys(("annotation", "objdata", "nonesttables"), _SKIPPED),
    **dict.fromkeys(("shp", "shpinst", "shppict", "do", "object", "fonttbl"), _MUTED),
    **dict.fromkeys(("footnote", "shptxt", "dptxbxtext", "result"), _SHOWN),
    **{name: name for name in ("pict", "colortbl", "objclass", "listtext", "pntext")},
}
_CHARACTERS = {
    **{"line": "\n", "tab": "\t", "~": "\xa0", "_": "-", "emdash": "—", "endash": "–"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"},
    **{"emspace": " ", "enspace": " ", "zwj": "\u200d", "zwnj": "\u200c"},
}
_SWITCHES = {"b": "bold", "i": "italic", "v": "removed"}
_NUMBER = re.compile(r"\d+[.)]")


@dataclass(slots=True)
class _Group:
    """What holds from one brace to its match."""

    story: Story
    kind: str = _SHOWN
    look: Appearance = field(
        default_factory=lambda: Appearance(paper=None)
    )  # its paper is a highlight
    shading: Colour | None = None  # of the paragraph
    encoding: str | None = None
    stand_ins: int = 1  # characters that follow each \u, for programs without Unicode
    deleted: bool = False
    gathered: list[bytes] = field(default_factory=list)  # for kinds that are not text


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    text = _Reader(sight).text(source.whole())
    yield sight.document(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


class _Reader:
    def __init__(self, sight: Sight) -> None:
        self._sight, self._body, self._notes = sight, Story(), Story()
        self._groups = [_Group(self._body)]
        self._colours: list[Colour | None] = []
        self._channels: dict[str, int] = {}
        self._fonts: dict[int | None, str | None] = {}
        self._font: int | None = None
        self._encoding, self._program = "cp1252", ""
        self._to_skip, self._optional = 0, False

    def text(self, data: bytes) -> str:
        for word, number, content in tokens(data):
            group = self._groups[-1]
            if word == "{":
                if len(self._groups) > MAX_DEPTH:
                    raise PivotmarkError(f"the file nests over {MAX_DEPTH} groups deep")
                self._groups.append(replace(group))
            elif word == "}":
                self._close()
                if len(self._groups) == 1:
                    return joined([*self._body.finished(), *self._notes.finished()])
            elif group.kind == _SKIPPED:
                continue
            elif content:
                self._content(group, content.hex().encode() if word == "bin" else content)
            elif word in _GROUPS:
                self._open(group, word)
            elif self._optional:  # "\*" opens a group that a reader may leave out
                group.kind = _SKIPPED
            else:
                self._control(group, word, number)
            self._optional = word == "*"
        raise PivotmarkError("the file is damaged: it is cut short")

    def _open(self, group: _Group, word: str) -> None:
        group.kind, group.gathered = _GROUPS[word], []
        if word == "footnote":
            group.story = self._notes
        elif word in ("shptxt", "dptxbxtext"):
            group.story = Story(paper=None)
        elif word == "annotation":
            self._sight.comment()
        elif word == "objdata":
            self._sight.skip("an embedded object", could_hold_the_text=not is_figure(self._program))

    def _close(self) -> None:
        self._to_skip = 0
        group = self._groups.pop()
        outer = self._groups[-1]
        if group.story is self._notes and outer.story is not self._notes:
            self._notes.end_paragraph(if_begun=True)
        elif group.story is not outer.story:
            outer.story.insert(joined(group.story.finished()))
        if group.gathered is outer.gathered or not group.gathered:
            return
        content = b"".join(group.gathered).decode("latin-1")
        if group.kind == "pict" and not (group.look.removed or group.deleted):
            digits = "".join(content.split())
            group.story.insert(self._sight.picture(bytes.fromhex(digits[: len(digits) & ~1])))
        elif group.kind == "objclass":
            self._program = content
        elif group.kind in ("listtext", "pntext") and not group.story.marker.startswith("#"):
            number = _NUMBER.search(content)
            group.story.marker = f"{number[0]} " if number else "- "

    def _content(self, group: _Group, content: bytes) -> None:
        skipped = min(self._to_skip, len(content))
        content, self._to_skip = content[skipped:], self._to_skip - skipped
        if group.kind == "colortbl" and b";" in content:
            red, green, blue = (self._channels.get(name, 0) for name in ("red", "green", "blue"))
            self._colours.append((red, green, blue) if self._channels else None)
            self._colours += [None] * (content.count(b";") - 1)
            self._channels = {}
        elif group.kind == _SHOWN:
            self._write(group, content.decode(group.encoding or self._encoding, "replace"))
        elif group.kind != _MUTED:
            group.gathered.append(content)

    def _write(self, group: _Group, text: str) -> None:
        if text and group.kind == _SHOWN and not group.deleted:
            paper = group.look.paper or group.shading or group.story.paper()
            group.story.runs.append(self._sight.run(text, group.look._replace(paper=paper)))

    def _colour(self, number: int) -> Colour | None:
        return self._colours[number] if 0 <= number < len(self._colours) else None

    def _control(self, group: _Group, word: str, given: int | None) -> None:
        number = 1 if given is None else given
        if word == "u":
            self._write(group, chr(number % 0x10000))
            self._to_skip = group.stand_ins
        elif word in _CHARACTERS:
            self._write(group, _CHARACTERS[word])
        elif word in _SWITCHES:
            changes: dict[str, Any] = {_SWITCHES[word]: bool(number)}
            group.look = group.look._replace(**changes)
        elif word == "fs":
            group.look = group.look._replace(size=number / 2)
        elif word == "cf":
            group.look = group.look._replace(ink=self._colour(number))
        elif word in ("highlight", "chcbpat", "cb"):
            group.look = group.look._replace(paper=self._colour(number))
        elif word == "plain":
            group.look, group.deleted = Appearance(paper=None), False
        elif word in ("pard", "cbpat"):
            group.shading = self._colour(number) if word == "cbpat" else None
        elif word == "deleted":
            group.deleted = bool(number)
        elif word == "f":
            self._font, group.encoding = number, self._fonts.get(number)
        elif word == "fcharset":
            self._fonts[self._font] = character_set(number)
        elif word == "ansicpg":
            self._encoding = code_page(number)
        elif word == "uc":
            group.stand_ins = max(number, 0)
        elif word in ("red", "green", "blue"):
            self._channels[word] = number
        elif group.kind != _SHOWN:
            return
        elif word == "outlinelevel" and number < 6:
            group.story.marker = heading(number + 1)
        else:
            group.story.control(word, self._colour(number) or WHITE)
