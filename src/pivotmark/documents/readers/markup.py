"""XML as office files hold it. Namespaces are ignored, since each format has several sets."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from lxml.etree import _Element as Element

from pivotmark.documents.readers.blocks import require_few

_LONGEST_DESCENT = 20  # styles based on one another


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element | None, path: str) -> Element | None:
    for name in path.split("/"):
        if element is None:
            break
        element = next(element.iterchildren("{*}" + name), None)
    return element


def attribute(element: Element | None, name: str = "val") -> str | None:
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return None


def whole_number(text: str | None, default: int) -> int:
    is_number = text and len(text) < 12 and text.removeprefix("-").isdecimal()
    return int(text) if text and is_number else default


def within(parent: Element, name: str) -> Iterator[Element]:
    """The nearest descendants of this name: other elements may wrap a table's rows and cells."""
    for child in parent:
        yield from [child] if name_of(child) == name else within(child, name)


def inherited(
    style: Element | None, parent_of: Callable[[Element], Element | None]
) -> Iterator[Element]:
    """A style, then the one that it is based on, and so on. A file may hold a loop of them."""
    for _ in range(_LONGEST_DESCENT):
        if style is None:
            return
        yield style
        style = parent_of(style)


def with_ancestors(contents: Iterable[Element]) -> set[Element]:
    """The elements worth entering. A small file can hold millions of empty ones."""
    found: set[Element] = set()
    for count, element in enumerate(contents):
        require_few(count)
        while element is not None and element not in found:
            found.add(element)
            element = element.getparent()
    return found


def member_path(base: str, link: str) -> str:
    """Where in a package a link leads that stands in the member `base`."""
    target = unquote(link.partition("#")[0])
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(base), target)).lstrip("/")
