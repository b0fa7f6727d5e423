"""Changes to a text that leave its words readable. Each gives the same result every time."""

import random
import re
import string
import textwrap
import unicodedata


def sometimes(pattern, change, rate=1.0):
    """`change(found, rng)` replaces this share of the matches."""

    def changed(text):
        rng = random.Random(text)
        return re.sub(pattern, lambda m: change(m[0], rng) if rng.random() < rate else m[0], text)

    return changed


def chain(*changes):
    def changed(text):
        for change in changes:
            text = change(text)
        return text

    return changed


def swapped(old, new, rate=1.0):
    table = dict(zip(old, new, strict=True))
    return sometimes(f"[{re.escape(old)}]", lambda letter, _: table[letter], rate)


def styled(style):
    """As a "fancy text" site does it. Mathematical italic has no h of its own, and takes U+210E."""
    table = {}
    for letter in string.ascii_letters:
        name = style.format("SMALL" if letter.islower() else "CAPITAL", letter.upper())
        try:
            table[letter] = unicodedata.lookup(name)
        except KeyError:
            signs = map(chr, range(0x2102, 0x2135))
            same = (sign for sign in signs if unicodedata.normalize("NFKC", sign) == letter)
            table[letter] = next(same, letter)
    return lambda text: text.translate(str.maketrans(table))


def full_width(text):
    return text.translate({32: 0x3000} | {point: point + 0xFEE0 for point in range(33, 127)})


def after_words(choices, rate=1.0):
    return sometimes(r"\S+", lambda word, rng: word + rng.choice(choices), rate)


def spaces(choices, rate=1.0):
    return sometimes(" ", lambda _, rng: rng.choice(choices), rate)


def curly(text):
    text = re.sub(r'(^|[\s(])"', r"\1“", text).replace('"', "”")
    return re.sub(r"(^|[\s(])'", r"\1‘", text).replace("'", "’")


def ligatures(text):
    return text.replace("ffi", "ﬃ").replace("fi", "ﬁ").replace("fl", "ﬂ").replace("ff", "ﬀ")


def wrapped(width, **options):
    return lambda text: "\n".join(
        textwrap.fill(line, width, **options) for line in text.split("\n")
    )


def each_line(form):
    return lambda text: "\n".join(
        form.format(line, number) for number, line in enumerate(text.split("\n"), 1)
    )


def cut_every(width):
    return sometimes(f".{{{width}}}(?=.)", lambda line, _: line + "\n")


def hyphenated(text, width=60):
    """Wrapped, and a long word that crosses the margin is split there."""
    lines = []
    for line in text.split("\n"):
        while len(line) > width and " " in line[1:width]:
            split = re.fullmatch(r"[a-z]{6}", line[width - 4 : width + 2])
            cut = width - 1 if split else line.rindex(" ", 0, width)
            lines.append(line[:cut] + "-" * bool(split))
            line = line[cut:].lstrip()
        lines.append(line)
    return "\n".join(lines)


def crlf(text):
    return text.replace("\n", "\r\n")


def random_case(rate):
    return sometimes(r"\w", lambda letter, _: letter.swapcase(), rate)


def cyrillic(rate):
    return swapped("aceopxy", "асеорху", rate)


INVISIBLE = "\xad\u034f\u061c\u115f\u17b4\u180b\u180e\u200b\u200d\u202d\u2063\ufe0f\uffa0\U0001d173"
SYMBOLS = "*~^|#@+=§¤•·†★→✓😀"
WHOLE_WORDS = {"break_long_words": False}

CHANGES = {
    "UPPER CASE": str.upper,
    "lower case": str.lower,
    "Title Case": str.title,
    "sWAPPED cASE": str.swapcase,
    "Random case, 1 letter in 2": random_case(0.5),
    "Random case, 1 letter in 20": random_case(0.05),
    "Capitals, 1 word in 5": sometimes(r"\w+", lambda word, _: word.upper(), 0.2),
    "Title case, 1 word in 3": sometimes(r"\w+", lambda word, _: word.title(), 0.33),
    "Full width": full_width,
    "Mathematical italic": styled("MATHEMATICAL ITALIC {} {}"),
    "Mathematical script": styled("MATHEMATICAL SCRIPT {} {}"),
    "Circled letters": styled("CIRCLED LATIN {} LETTER {}"),
    "Small capitals": styled("LATIN LETTER SMALL CAPITAL {1}"),
    "Struck through": sometimes(".", lambda c, _: c + "\u0336"),
    "Accents on 1 vowel in 3": swapped("aeiou", "áéíóú", 0.33),
    "Ligatures": ligatures,
    "Split accents (NFD)": lambda text: unicodedata.normalize("NFD", text),
    "U+180B after every word": after_words("\u180b"),
    "Zero-width space, 1 word in 10": after_words("\u200b", 0.1),
    "Invisible characters, 1 letter in 3": sometimes(
        ".", lambda c, rng: c + rng.choice(INVISIBLE), 0.33
    ),
    "Control characters, 1 word in 3": after_words("\x01\x08\x1f\x7f\x9d", 0.33),
    "Cyrillic look-alikes, 1 in 20": cyrillic(0.05),
    "Cyrillic look-alikes, all": cyrillic(1),
    "Look-alikes of five scripts, all": swapped(
        "acdeghijlnopqsuvwxyABCEHIKMOPST", "αϲԁеɡһіјӏոορԛѕսνԝхуᎪВСΕНІΚМОРЅТ"
    ),
    "Look-alikes, and a real ж every 12 words": chain(
        cyrillic(1), sometimes(r"(?:\S+\s+){11}\S+", lambda words, _: words + " ж")
    ),
    "Two spaces after sentences": sometimes(r"[.!?] ", lambda end, _: end + " "),
    "Two spaces everywhere": spaces(["  "]),
    "One to four spaces": spaces([" ", "  ", "   ", "    "]),
    "Tabs, all": spaces("\t"),
    "Tabs, 1 in 10": spaces("\t", 0.1),
    "Odd spaces, all": spaces("\xa0\u2002\u2009\u202f\u205f\u3000"),
    "Non-breaking spaces, 1 in 10": spaces("\xa0", 0.1),
    "Hangul fillers for spaces": spaces("\u3164"),
    "A space before punctuation": sometimes(r"[,.;:!?](?!\S)", lambda mark, _: " " + mark),
    "No space after punctuation": sometimes(r"[,.;:] ", lambda mark, _: mark[0]),
    "S p a c e d   o u t": " ".join,
    "Hair spaces between letters": sometimes(r"\w+", lambda word, _: "\u200a".join(word)),
    "CRLF line ends": crlf,
    **{f"Wrapped at {width}": wrapped(width) for width in (250, 72, 40, 24, 16)},
    "Wrapped at 8, words whole": wrapped(8, **WHOLE_WORDS),
    "A word a line": spaces("\n"),
    "A sentence a line": sometimes(r"(?<=\w\w[.!?]) ", lambda *_: "\n"),
    "Breaks at random, 1 in 8": spaces("\n", 0.125),
    "Cut every 40 characters": cut_every(40),
    "Wrapped and hyphenated": hyphenated,
    "Wrapped at 20 as one paragraph": lambda text: textwrap.fill(text, 20),
    "Wrapped, blank lines between": chain(wrapped(60), each_line("{}\n")),
    "Wrapped, indented by 8": chain(wrapped(60), each_line("        {}")),
    "Wrapped, indented by a tab": chain(wrapped(60), each_line("\t{}")),
    "Wrapped and centred": chain(wrapped(50), each_line("{:^70}")),
    "Wrapped behind >": chain(wrapped(60), each_line("> {}")),
    "Wrapped at 20 behind > >": chain(wrapped(20), each_line("> > {}")),
    "Wrapped behind //": chain(wrapped(60), each_line("// {}")),
    "Wrapped behind #": chain(wrapped(60), each_line("# {}")),
    "Wrapped, lines numbered": chain(wrapped(60), each_line("{1:3} {0}")),
    "Wrapped in a box": chain(wrapped(40), each_line("│ {:40} │")),
    "Paragraphs behind >": each_line("> {}"),
    "Curly quotes": curly,
    "Each sentence in quotes": sometimes(r"[A-Z][^.!?\n]*[.!?]", lambda words, _: f'"{words}"'),
    "Each word in quotes": sometimes(r"\S+", lambda word, _: f'"{word}"'),
    "Wrapped, each line in quotes": chain(wrapped(60), each_line('"{}"')),
    "* after every word": after_words("*"),
    "A full stop after every word": after_words("."),
    "~ after 1 word in 10": after_words("~", 0.1),
    "Symbols after 1 word in 3": after_words(SYMBOLS, 0.33),
    "Entities for spaces": swapped(" ", ["&nbsp;"]),
    "Footnote numbers after 1 word in 5": after_words([f"[{n}]" for n in range(1, 30)], 0.2),
    "Commas after 1 word in 7": after_words(",", 1 / 7),
    "Any punctuation after 1 word in 5": after_words(string.punctuation, 0.2),
    "Symbols between words, 1 in 5": spaces([f" {symbol} " for symbol in SYMBOLS], 0.2),
    "- between words, 1 in 4": spaces([" - "], 0.25),
    "Emoji between all words": spaces([" 👏 "]),
    "# before 1 word in 4": spaces([" #"], 0.25),
    "_ for spaces": spaces("_"),
    "_ for 1 space in 5": spaces("_", 0.2),
    "- for spaces": spaces("-"),
    "1 word in 4 in bold": sometimes(r"\b[a-z]+\b", lambda word, _: f"**{word}**", 0.25),
    "· inside 1 word in 4": sometimes(r"\b\w\w(?=\w\w)", lambda start, _: start + "·", 0.25),
    "Curly, wrapped, ligatures, CRLF": chain(curly, wrapped(72), ligatures, crlf),
    "Upper, full width, U+180B": chain(str.upper, after_words("\u180b"), full_width),
    "Upper, wrapped at 20 behind >": chain(str.upper, wrapped(20), each_line("> {}")),
    "Lower, look-alikes, two spaces, symbols": chain(
        str.lower, cyrillic(0.5), after_words(SYMBOLS, 0.2), spaces(["  "])
    ),
    "Random case, symbols, wrapped, blank lines": chain(
        random_case(0.5), after_words("*"), wrapped(30), each_line("  {}\n"), crlf
    ),
}
