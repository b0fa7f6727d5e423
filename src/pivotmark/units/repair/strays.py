"""Take out symbols that were strewn between, around or inside the words.

Everything between two words is a gap, and each gap is cut back to what prose would have there.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from pivotmark.units.repair.draft import Edit
from pivotmark.units.repair.words import LINKS
from pivotmark.units.unicode import table

_GAP = re.compile(r"((?:[^\w\n]|[_¹²³⁰-⁹])++)")
_MARK = re.compile(r"\*\*|.")
_CHINESE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_CHINESE_MARKS = "，。、；：！？（）《》「」『』"
_USUAL = frozenset((*" .,;:!?'\"()-—–’‘“”«»¿¡", *_CHINESE_MARKS, "**"))
_WITH_NUMBERS = _USUAL | set("%$£€°/+=")
_OVERUSED = 0.22  # of the gaps; commas, the commonest mark, stand in about a tenth
_OVERUSED_MARK = 0.04  # for dashes and bold, which are far rarer
# Between two words prose has marks that close, then a space, then marks that open.
_CLOSING = re.compile(r"""(?:\*\*|%)?['")’”]{0,2}(?:\.\.\.|[.,;:!?])?['")’”]{0,2}(?:\*\*:?)?""")
_OPENING = re.compile(r"""(?:\*\*)?['"(‘“¿¡]{0,2}[$£€]?$""")
_OPENED_BY = {")": "(", '"': ' "', "'": " '"}
_MARKUP = re.compile(r"^(?:#{1,6}|[-*]) ")
_AFTER_LINK = re.compile(rf" (?:{'|'.join(LINKS)})([_|~*+·•^=#])[a-z]")
_CAPITAL_INSIDE = re.compile("[a-z][A-Z]")
_LONE_LETTER = re.compile(r"[^\0-\u036f\u1e00-\u1eff\W\d](?<=[\0-\x7f].)(?=[\0-\x7f])")
_ACCENTED = re.compile("[\xc0-\u024f\u1e00-\u1eff]")


def foreign_letters(text: str) -> Iterator[Edit]:
    """Single letters of another script among Latin words."""
    return ((*found.span(), "") for found in _LONE_LETTER.finditer(text))


def accents(text: str) -> Iterator[Edit]:
    """Accents that were strewn over English, which shows by its many "th"."""
    found = list(_ACCENTED.finditer(text))
    if 100 * len(found) > len(text) and 100 * text.lower().count("th") > len(text):
        bare = table().decomposed.as_dict() | {ord("ı"): "i"}
        yield from ((*letter.span(), letter[0].translate(bare)[0]) for letter in found)


def stray_symbols(text: str) -> Iterator[Edit]:
    parts = _GAP.split(text)
    gaps, edges = parts[1::2], list(accumulate(map(len, parts)))
    seen = Counter(gaps)
    surplus = _overused(seen)
    chinese = len(_CHINESE.findall(text))
    # Where spaces are rare, symbols stand in for them.
    spaceless = 15 * sum(count for gap, count in seen.items() if " " in gap) < len(text) - chinese
    after_links = Counter(_AFTER_LINK.findall(text))
    for_spaces = {gap for gap, count in after_links.items() if count > max(seen[gap] / 20, 1)}
    keeps_case = not text.islower() and len(_CAPITAL_INSIDE.findall(text)) < len(text) / 200
    for index in [index for index, gap in enumerate(gaps) if gap != " " or chinese]:
        start, end = edges[2 * index : 2 * index + 2]
        gap = given = gaps[index]
        before, after = text[start - 1 : start] or "\n", text[end : end + 1] or "\n"
        in_chinese = chinese and (_CHINESE.match(before) or _CHINESE.match(after))
        if gap == " " and not in_chinese:
            continue
        for symbol, times in surplus.items():
            gap = "".join(gap.rsplit(symbol, times))
        if in_chinese:
            yield start, end, "".join(c for c in gap if c in _USUAL and c != " ")
            continue
        if " " not in gap and (given in for_spaces or (spaceless and gap != given)):
            gap = gap * (given not in for_spaces) + " "
        behind = text[max(start - 120, 0) : start] or "\n"
        yield start, end, _mended(gap, behind, after, keeps_case)


def _overused(gaps: Counter[str]) -> dict[str, int]:
    """The symbols that too many gaps hold, each with how often a gap usually holds it."""
    holding: Counter[tuple[str, int]] = Counter()
    for gap, count in gaps.items():
        for symbol in set(gap) - {" ", *_CHINESE_MARKS}:
            holding[symbol, gap.count(symbol)] += count
    total = gaps.total()
    overused = {s: times for (s, times), n in holding.most_common()[::-1] if n > _OVERUSED * total}
    if sum(count for gap, count in gaps.items() if '" "' in gap) > 1:
        overused.setdefault('"', 2)
    for gap, mark in ((" - ", " -"), (" — ", " —"), (" **", "**")):
        if gaps[gap] > _OVERUSED_MARK * total:
            overused[mark] = 1
    return overused


def _mended(gap: str, behind: str, after: str, keeps_case: bool) -> str:
    """The gap that prose would have between the text `behind` it and the character `after` it."""
    before = behind[-1]
    usual = _WITH_NUMBERS if before.isdigit() or after.isdigit() else _USUAL
    kept = "".join(mark for mark in _MARK.findall(gap) if mark in usual)
    if " " not in kept and "\n" not in (before, after):
        ends_clause = kept in (",", ";", ":") or (kept in (".", "!", "?") and after.isupper())
        return kept + " " * (ends_clause and after.isalpha() and behind[-2:].islower())
    if "\n" in (before, after):
        kept = kept.replace(" ", "")
    left, *middle, right = kept.split(" ") if " " in kept else (kept, kept)
    opening = _first(_OPENING, right[-8:])
    if before == "\n":
        return _first(_MARKUP, gap) + opening * (after != "\n")
    if behind[-5:].rpartition(" ")[2].lower() in LINKS:
        left, middle = "", []
    elif not left and "".join(middle[:1]) in tuple(",.;:!?"):
        left = middle[0]  # a space was put before it
    if keeps_case and after.islower() and behind[-2:-1] != ".":
        left = left.rstrip(".!?")
    for closer, opener in _OPENED_BY.items():
        if closer in left and opener not in behind and f"\n{closer}" not in behind:
            left = left.replace(closer, "")
    closing = _first(_CLOSING, left)
    return closing if after == "\n" else closing + (" - " if middle == ["-"] else " ") + opening


def _first(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0] if found else ""
