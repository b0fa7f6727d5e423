"""The forms of English verbs and nouns."""

import re

# The past and, if it differs, the participle.
_STRONG = """arise arose arisen; awake awoke awoken; bear bore borne; beat beat beaten; become
became become; begin began begun; behold beheld; bend bent; beset beset; bet bet; bind bound; blow
blew blown; break broke broken; breed bred; bring brought; broadcast broadcast; browbeat browbeat
browbeaten; build built; burst burst; buy bought; cast cast; catch caught; choose chose chosen;
cling clung; come came come; cost cost; creep crept; cut cut; deal dealt; dig dug; do did done; draw
drew drawn; drive drove driven; dwell dwelt; eat ate eaten; fall fell fallen; feed fed; feel felt;
fight fought; find found; fit fit; flee fled; fling flung; fly flew flown; forbid forbade forbidden;
forecast forecast; foresee foresaw foreseen; forget forgot forgotten; forgive forgave forgiven;
forgo forwent forgone; freeze froze frozen; get got gotten; give gave given; go went gone; grow grew
grown; hang hung; have had; hear heard; hide hid hidden; hit hit; hold held; hurt hurt; interweave
interwove interwoven; keep kept; kneel knelt; know knew known; lay laid; lead led; leave left; lend
lent; let let; lie lay lain; light lit; lose lost; make made; mean meant; meet met; mislead misled;
misread misread; misunderstand misunderstood; offset offset; outdo outdid outdone; overcome overcame
overcome; oversee oversaw overseen; overtake overtook overtaken; overthrow overthrew overthrown; pay
paid; put put; quit quit; read read; rebuild rebuilt; remake remade; repay repaid; rethink
rethought; rewrite rewrote rewritten; ride rode ridden; ring rang rung; rise rose risen; run ran
run; say said; see saw seen; seek sought; send sent; set set; sew sewed sewn; shake shook shaken;
shed shed; shine shone; shoot shot; show showed shown; shrink shrank shrunk; shut shut; sink sank
sunk; sit sat; slay slew slain; slide slid; speak spoke spoken; speed sped; spend spent; spin spun;
split split; spread spread; spring sprang sprung; stand stood; steal stole stolen; stick stuck;
stink stank stunk; stride strode stridden; strike struck; strive strove striven; swear swore sworn;
swing swung; take took taken; teach taught; tear tore torn; tell told; think thought; throw threw
thrown; thrust thrust; tread trod trodden; undercut undercut; undergo underwent undergone; underlie
underlay underlain; understand understood; undertake undertook undertaken; underwrite underwrote
underwritten; undo undid undone; unwind unwound; uphold upheld; upset upset; wake woke woken; wear
wore worn; weep wept; win won; wind wound; withdraw withdrew withdrawn; withhold withheld; withstand
withstood; write wrote written"""
_PASTS = {verb: pasts for verb, *pasts in map(str.split, _STRONG.split(";"))}
_DOUBLES = re.compile(  # its last letter before an ending: one syllable, or a stress on the last
    r"(?:qu|[^aeiou])*[aeiou][^aeiouwxy]|.*(?:mit|pel|cur|set|get|cut|stop|step|strip|lap|nap)"
    r"|(?:con|de|in|pre|re|trans)fer|ad-lib|allot|begin|control|deter|embed|equip|excel|extol"
    r"|forbid|outfit|rebel|rebut|recap|regret|underpin|unplug"
)
_PLURALS = {
    "alumnus": "alumni",
    "child": "children",
    "criterion": "criteria",
    "foot": "feet",
    "hero": "heroes",
    "human": "humans",
    "life": "lives",
    "person": "people",
    "phenomenon": "phenomena",
    "quiz": "quizzes",
    "stimulus": "stimuli",
    "thief": "thieves",
}

Forms = list[tuple[str, ...]]  # in a fixed order, each with the words that can fill it


def verb_forms(verb: str) -> Forms:
    """As in: take, takes, taking, took, taken."""
    if verb == "be":
        return [("be", "are", "am"), ("is",), ("being",), ("was", "were"), ("been",)]
    stem = verb.removesuffix("e")
    if _DOUBLES.fullmatch(verb) and not verb.endswith(("limit", "vomit", "budget", "target")):
        stem = verb + verb[-1]
    stem = re.sub("(?<=i)c$", "ck", stem)
    pasts = _PASTS.get(verb) or [re.sub("(?<![aeiou])y$", "i", stem) + "ed"]
    ing = verb if verb.endswith(("ee", "oe", "ye")) else re.sub("(?<=^[dltv])i$", "y", stem)
    third = "has" if verb == "have" else f"{verb}es" if verb.endswith("o") else _with_s(verb)
    return [(verb,), (third,), (f"{ing}ing",), (pasts[0],), (pasts[-1],)]


def noun_forms(noun: str) -> Forms:
    plural = _PLURALS.get(noun) or re.sub("man$", "men", re.sub("sis$", "ses", noun))
    return [(noun,), (_with_s(noun) if plural == noun else plural,)]


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if re.search("(?:[sxz]|sh|(?<!epo)(?<!monar)ch)$", word) else f"{word}s"
