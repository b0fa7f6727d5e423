"""What an edit must leave as it was: layout, quotations, code, numbers and names."""

import re

from pivotmark.rewrite.edits import Edit, edited
from pivotmark.rewrite.grammar import is_small

# One that is never closed runs to the end, as the paragraphs of a long quotation do.
QUOTATION = re.compile(
    r"""“[^”]*”?|"[^"]*"?|«[^»]*»?|„[^“]*“?|(?<!\w)[‘'](?=\w).{1,500}?[’'](?!\w)"""
)
CODE_SPAN = re.compile(r"(?<!`)`+[^`]+`*")
ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Prof|Gen|Gov|Sen|Rep|No|vs|e\.g|i\.e|[A-Z])\.$")

_MARKUP = re.compile(
    rf"{CODE_SPAN.pattern}|\[[^][]*\](?:\([^()]*\))?|\*+"
    r"|<(?:code|kbd|samp|var)\b[^<>]*>[^<]*|<[^<>]+>|&\w+;"
    r"|\{[^{}]*\}|\$[^\s\d$][^$]*\$|\\\(.*?\\\)|(?<!\w):\w+:"  # placeholders, formulas, emoji
)
_CODE_LIKE = re.compile(r"[_/\\@={}|#~^]|\w\.\w*[^\W\d]|\w\(|^--?[a-z]|[a-z][A-Z]")
_NUMBER_WORDS = """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
hundred thousand million billion trillion dozen half twice double triple quadruple second third
fourth fifth sixth seventh eighth ninth tenth"""
_UNIT = r" ?(?:%|°[CF]?|(?:[kcm]?[mgl]|[kmgt]b)\b)"
_NUMBER = re.compile(
    rf"(?:(?<!\w)[-−+])?[$€£¥]?\.?\d\w*(?:[.,:/–-]\d\w*)*(?:{_UNIT})?"
    rf"|\b(?:{'|'.join(_NUMBER_WORDS.split())})s?\b"
    r"|(?<=ty-)one\b|\bone(?= hundred| thousand| \w+illion)",  # elsewhere often a pronoun
    re.IGNORECASE,
)
_MEASURE = re.compile(rf"(?:{_NUMBER.pattern})[ -]\w+", re.IGNORECASE)  # as in "3 weeks"
_WORDS_ALONE = re.compile(r"\w+(?:(?:, |[ '’-])\w+)*[,;]?")
# A name that is also a word, such as "Grant", seldom has an ending, or a small word after it.
_PLAIN_OPENING = re.compile(
    r"[A-Z][a-z]+(?:(?<=[a-z]{4}ly)|(?<=[a-z]{3}(?:ing|ion))|(?<=[a-z]{3}ed)"
    r"|,? (?:an?|the|your?|to|that|it|them))\b"
)


def what_changed(original: str, edit: Edit) -> str | None:
    """The first kind of thing that the edit would lose, alter or make up, if any."""
    if not (_WORDS_ALONE.fullmatch(edit.old) and _WORDS_ALONE.fullmatch(edit.new)):
        return "shape"
    text = edited(original, [edit])
    for kind, listed in (("quotation", QUOTATION.findall), ("code", _code), ("number", _numbers)):
        if listed(original) != listed(text):
            return kind
    opens = not re.search(r"\w", original[: edit.start]) and _opens_plainly(original[edit.start :])
    return "name" if _names(edit.old, opens) != _names(edit.new, opens) else None


def _code(text: str) -> list[str]:
    """Markup, and bare identifiers, paths and addresses."""
    bare = (piece.strip(""".,;:!?"'“”‘’""") for piece in _MARKUP.sub(" ", text).split())
    return sorted([*_MARKUP.findall(text), *filter(_CODE_LIKE.search, bare)])


def _numbers(text: str) -> list[str]:
    """In order, each with the word that it counts."""
    return [*_NUMBER.findall(text), *_MEASURE.findall(text)]


def _opens_plainly(sentence: str) -> bool:
    first, second, *_ = [*re.findall(r"[\w'’]+", sentence), "", ""]
    return is_small(first) or bool(_PLAIN_OPENING.match(sentence) and not second.istitle())


def _names(phrase: str, opens: bool) -> list[str]:
    """Any word with a capital may be one, except "I" and a plain word that opens the sentence."""
    words = phrase.split()[opens:]
    return [word for word in words if word != word.lower() and not re.match(r"I\b", word)]
