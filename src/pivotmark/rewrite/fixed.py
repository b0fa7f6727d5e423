"""What a paraphrase must leave as it was: numbers, names, quotations, code and denials."""

import re
from collections.abc import Iterator

from pivotmark.units.unit import Unit

# One that is never closed runs to the end, as the paragraphs of a long quotation do.
QUOTATION = re.compile(
    r"""“[^”]*”?|"[^"]*"?|«[^»]*»?|„[^“]*“?|(?<!\w)[‘'](?=\w).{1,500}?[’'](?!\w)"""
)
CODE_SPAN = re.compile(r"(?<!`)`+[^`]+`*")
ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Prof|Gen|Gov|Sen|Rep|No|vs|e\.g|i\.e|[A-Z])\.$")

_MARKUP = re.compile(rf"{CODE_SPAN.pattern}|\[[^][]*\](?:\([^()]*\))?|<[^<>]+>|\*+")
_CODE_LIKE = re.compile(r"[_/\\@={}|#~^]|\w\.\w*[^\W\d]|\w\(|^--?[a-z]|[a-z][A-Z]")
_NUMBER_WORDS = """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
hundred thousand million billion trillion dozen half twice second third fourth fifth sixth seventh
eighth ninth tenth"""
_UNIT = r" ?(?:%|°[CF]?|(?:[kcm]?[mgl]|[kmgt]b)\b)"
_NUMBER = re.compile(
    rf"(?:(?<!\w)[-−+])?[$€£¥]?\.?\d\w*(?:[.,:/–-]\d\w*)*(?:{_UNIT})?"
    rf"|\b(?:{'|'.join(_NUMBER_WORDS.split())})s?\b"
    r"|(?<=ty-)one\b|\bone(?= hundred| thousand| \w+illion)",  # elsewhere often a pronoun
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:not?|never|none|nothing|nobody|neither|cannot)\b|n['’]t\b", re.I)
_WORD = re.compile(r"[^\W\d_]\w*")
_OPENS_SENTENCE = re.compile(r"""(?:^|[.!?:]["'”’)]*\s+|["“‘])[*_(]*$""")
_FUNCTION_WORDS = """a about according after although among an and as at because before both but by
despite during even for from however if in like of on once only since so that the then these this
though to under unlike until when where whether while with yet"""
_RARER = 4  # a name's small-letter spelling is at least this much later in the vocabulary


def what_changed(original: str, rewritten: str, tokenizer: Unit) -> str | None:
    """The first kind of thing that was lost, altered or made up, if any."""
    for kind, listed in (("quotation", QUOTATION.findall), ("code", _code), ("number", _numbers)):
        if listed(original) != listed(rewritten):
            return kind
    if len(_DENIAL.findall(original)) != len(_DENIAL.findall(rewritten)):
        return "denial"
    known = set(_WORD.findall(original.lower()))
    new = {word for name in _names(rewritten, tokenizer) for word in _WORD.findall(name.lower())}
    lost = (not re.search(rf"\b{re.escape(n)}\b", rewritten) for n in _names(original, tokenizer))
    return "name" if new - known or any(lost) else None


def to_keep(text: str, tokenizer: Unit) -> list[str]:
    """The pieces of a text that `what_changed` looks for."""
    matches = (piece for kind in (QUOTATION, _NUMBER, _DENIAL) for piece in kind.findall(text))
    return [*_names(text, tokenizer), *_code(text), *matches]


def _code(text: str) -> list[str]:
    """Markup, and bare identifiers, paths and addresses."""
    bare = (piece.strip(""".,;:!?"'“”‘’""") for piece in _MARKUP.sub(" ", text).split())
    return sorted([*_MARKUP.findall(text), *filter(_CODE_LIKE.search, bare)])


def _numbers(text: str) -> list[str]:
    """In order, so that two cannot change places."""
    return [number.lower() if number.isalpha() else number for number in _NUMBER.findall(text)]


def _names(text: str, tokenizer: Unit) -> Iterator[str]:
    """Runs of capitalised words, less a first word that only opens a sentence."""
    runs: list[list[re.Match[str]]] = []
    for word in _WORD.finditer(text):
        if word[0][0].isupper() and word[0] != "I":
            if runs and text[runs[-1][-1].end() : word.start()] in (" ", "-"):
                runs[-1].append(word)
            else:
                runs.append([word])
    for run in runs:
        first, before = run[0][0], text[: run[0].start()]
        if _OPENS_SENTENCE.search(before) and not ABBREVIATION.search(before.rstrip()):
            ordinary = len(run) == 1 and _is_ordinary(first, tokenizer)
            if ordinary or first.lower() in _FUNCTION_WORDS.split():
                del run[0]
        if run:
            yield text[run[0].start() : run[-1].end()]


def _is_ordinary(word: str, tokenizer: Unit) -> bool:
    """Whether the word is common in small letters. A vocabulary lists common words first."""
    spellings = tokenizer.encode([f" {word.lower()}", f" {word}"])
    small, capital = spellings[0], spellings[1]
    if not word.istitle() or len(small) > 1:
        return False
    return len(capital) > 1 or word.endswith("ly") or small[0] < _RARER * capital[0]
