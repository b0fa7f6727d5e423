"""The small words and endings of English that carry facts: an edit must keep each of them."""

import re
from collections import Counter

# Words that are joined by / may stand for each other. Any other must stay as it is.
_KINDS = {
    "denial": "not no never none nothing nobody neither nor without hardly/scarcely barely",
    "modality": """can could may might must shall should will would ought perhaps/maybe possibly
        probably likely unlikely possible impossible probable certainly/surely allegedly reportedly
        apparently/seemingly alleged able unable""",
    "tense": """am is are was were be been being has have had having do does did already now then
        soon ago today yesterday tomorrow tonight again once ever formerly/previously""",
    "degree": """more most less least fewer than better best worse worst very too quite rather
        somewhat enough almost/nearly only/solely just even all every/each both either any some
        several few little many/numerous much always often/frequently sometimes rarely/seldom
        usually/normally/typically/generally mainly/mostly/chiefly/primarily/largely/principally
        fully/completely/entirely/wholly/totally especially/particularly one first last next
        approximately/roughly whole/entire""",
    "grammar": """a an the this these those such same other another i me my mine we us our ours you
        your yours he him his she her hers it its they them their theirs myself ourselves yourself
        himself herself itself themselves someone/somebody anyone/anybody everyone/everybody
        something anything everything which/who/that whom whose what when where why how whether if
        unless and or but/yet however/nevertheless/nonetheless although/though while/whilst whereas
        because/since therefore/thus/hence/consequently so as also/additionally moreover/furthermore
        still instead here there about above across after against along among/amongst amid/amidst
        around at before behind below between beyond by despite down during except for from in
        inside into like near of off on/upon onto out outside over past per through throughout to
        toward/towards under/beneath/underneath until/till up via with within away back""",
}
_SMALL_WORDS = {
    word: (kind, group)
    for kind, groups in _KINDS.items()
    for group in groups.split()
    for word in group.split("/")
}
SMALL = "|".join(_SMALL_WORDS)
_IRREGULAR_PASTS = """arose ate became began begun bent bore borne bought broke broken brought built
came caught chose chosen dealt done drank drawn drew driven drove dug eaten fallen fed fell felt
fled flew flown forbade forbidden forgot forgotten fought found froze frozen gave given gone got
gotten grew grown heard held hid hidden hung kept knew known laid led left lent lost made meant met
paid ran rang ridden risen rode rose said sang sank sat saw seen sent shook shone shot shown slept
sold sought spent spoke spoken sprang stole stolen stood strove struck stuck swam swept swore taken
taught thought threw thrown told took tore torn understood undertook went wept withdrew woke won
wore worn written wrote"""
_GRADED = """big broad cheap clos deep earl eas fast few great happ hard heav high larg lat long
loud low near new old poor quick rich saf short simpl slow small soon strong tall warm weak wid
young"""
_FORMS = {
    "comparative": rf"(?:{'|'.join(_GRADED.split())})[gi]?er",
    "superlative": rf"(?:{'|'.join(_GRADED.split())})[gi]?est",
    "past": rf".+[^e]ed|agreed|freed|{'|'.join(_IRREGULAR_PASTS.split())}",
    "ing": r"(?!.*thing$).*[aeiouy].*ing",
    "owner": r".+'s|.+s'",
    "plural": r".+[^isu]s|people|men|women|children",
    "adverb": r".{3,}(?<!pp)(?<!fami)ly",
}
_OPPOSING = re.compile(r"^(?:un|non-?|dis|anti-?|mis|i[nmlr])|(?:less|ful)$")
_CONTRACTIONS = {
    r"\bcan(?:'t|not)": "can not",
    r"\bwon't": "will not",
    r"n't\b": " not",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'m\b": " am",
    r"\b(it|that|there)'s": r"\1 is",
    r"\ban\b": "a",
}


def is_small(word: str) -> bool:
    return all(each in _SMALL_WORDS for each in _words(word))


def content_words(phrase: str) -> list[str]:
    return [word for word in _words(phrase) if word not in _SMALL_WORDS]


def grammar_changed(old: str, new: str) -> str | None:
    """The first kind of thing that differs between two phrases, apart from synonyms."""
    ours, theirs = (
        Counter(_SMALL_WORDS[word] for word in _words(phrase) if word in _SMALL_WORDS)
        for phrase in (old, new)
    )
    differing = {kind for kind, _ in (ours - theirs) + (theirs - ours)}
    if differing:
        return next(kind for kind in _KINDS if kind in differing)
    if {old.lower().split()[-1], new.lower().split()[-1]} == {"a", "an"}:
        return "grammar"  # it was meant for another word than the one that follows here
    if _outline(old) != _outline(new):
        return "content"
    for one, other in zip(content_words(old), content_words(new), strict=True):
        forms = _form(one), _form(other)
        if forms[0] != forms[1]:
            return "degree" if {"comparative", "superlative"} & {*forms} else "tense"
        if one != other and _roots(one) & _roots(other):
            return "opposite"
    return None


def _words(phrase: str) -> list[str]:
    phrase = phrase.lower().replace("’", "'")
    for short, long in _CONTRACTIONS.items():
        phrase = re.sub(short, long, phrase)
    return re.findall(r"[\w'-]+", phrase)


def _outline(phrase: str) -> list[tuple[str, str] | None]:
    return [_SMALL_WORDS.get(word) for word in _words(phrase)]


def _form(word: str) -> str | None:
    return next((form for form, ending in _FORMS.items() if re.fullmatch(ending, word)), None)


def _roots(word: str) -> set[str]:
    return {word, _OPPOSING.sub("", word)}
