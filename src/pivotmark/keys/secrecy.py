"""Knowing a secret when it turns up in text, so that it is never shown."""

import base64
import re
import string
from collections.abc import Iterable, Iterator
from typing import Any

MASK = "*"

_VALUE = re.compile(
    r""":\s*(?:\\*["'])*(?P<secret>(?:0[xX]|-)?[0-9a-fA-F]{8,}(?![\w-])|\[[-\d,\s]{16,})"""
)
# The fields that hold a secret in key files and in the engines' settings, with a long value.
_FIELD = re.compile(
    r"""["'](?:secret|keys?|key_b|hashing_key|secret_key(?:_b)?|sampling_table|commitment_salt)"""
    rf"""\\*["']+\s*{_VALUE.pattern}"""
)
_KEY_FILE = re.compile(r"""["']pivotmark_(?:key|signer)\\*["']\s*:""")
# What a bare secret looks like: a long number, hexadecimal, or a key file in Base64.
_SECRET_LIKE = re.compile(r"[0-9a-fA-F]{15,}|(?:eyJ|ew[o0])[\w+/=\s]{40,}")
_DIGITS = re.compile(f"[0-9a-f{MASK}]+")

_LONG = 15  # digits; so many do not meet by chance, and cannot be found by trying
_END = 20  # digits; so many from either end give away a longer secret that was cut
_SHORT = 5  # digits; fewer are in every text, and guessed at once
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NOT_ALPHANUMERIC = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())


def holds_key_contents(text: str) -> bool:
    """Whether a name or an argument holds a key file, or an engine's settings with their secret."""
    return bool(_FIELD.search(text) or _KEY_FILE.search(text))


def is_key_file(text: str) -> bool:
    """Whether a text is the file of a key or a signer, whichever, and nothing else."""
    return (
        text[:16].lstrip("\ufeff \t\r\n").startswith("{")
        and text[-16:].rstrip().endswith("}")
        and bool(_KEY_FILE.search(text))
    )


def secret_like(text: str) -> list[str]:
    """The parts of a name or an argument that may be a secret given by mistake."""
    return _SECRET_LIKE.findall(text)


def without_secret_like(text: str) -> str:
    return _SECRET_LIKE.sub(MASK * 8, text)


def without_long_numbers(text: str) -> str:
    """Masks every number that could be a short secret, so that no mask shows which one is."""
    return re.sub(f"[0-9]{{{_SHORT},}}", lambda number: MASK * len(number[0]), text)


class Secrets:
    """Masks these secrets wherever they stand, and any other in a key file's or engine's fields.

    Case, line breaks, punctuation between the digits and Base64 do not hide one. No short part of
    one matches, so nobody can learn it digit by digit from what is masked.
    """

    def __init__(self, values: Iterable[Any]) -> None:
        written = {each for value in values for each in _written(value)}
        long = {each for each in written if len(_bare(each)) >= _LONG}
        long |= {end for each in long if each.isalnum() for end in (each[:_END], each[-_END:])}
        spellings = {_bare(spelling) for each in long for spelling in (each, *_in_base64(each))}
        self._long = sorted(spellings, key=len, reverse=True)
        short = "|".join(re.escape(each) for each in written - long if len(each) >= _SHORT)
        self._short = short and re.compile(rf"(?<!\d)(?P<secret>{short})(?!\d)", re.IGNORECASE)

    def masked(self, text: str, *, short_too: bool = True) -> str:
        """`text` at the same length. Without `short_too`, it confirms no guess of a weak secret."""
        bare = _bare(text)
        if found := [spelling for spelling in self._long if spelling in bare]:
            text = _masked_at(text, bare, found)
        if _VALUE.search(text):  # a colon is far quicker to look for
            text = _FIELD.sub(_masked_group, text)
        return self._short.sub(_masked_group, text) if short_too and self._short else text


def _written(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        yield ", ".join(map(str, value))
        yield from (str(abs(each)) for each in value if len(str(each)) >= _LONG)
    else:
        yield str(value).removeprefix("-").removeprefix("0x").removeprefix("0X")


def _in_base64(text: str) -> Iterator[str]:
    """As in a Kubernetes manifest: one spelling for each place in a group of three bytes."""
    for skip in range(3):
        whole_groups = text[skip : len(text) - (len(text) - skip) % 3]
        yield base64.b64encode(whole_groups.encode()).decode()


def _bare(text: str) -> str:
    """Only the ASCII letters and digits, in lower case. Short bytes are slow to search."""
    return text.encode("ascii", "ignore").translate(_LOWER, _NOT_ALPHANUMERIC).decode()


def _masked_at(text: str, bare: str, spellings: list[str]) -> str:
    for spelling in spellings:
        bare = bare.replace(spelling, MASK * len(spelling))
    done = 0

    def masked_word(word: re.Match[str]) -> str:
        nonlocal done
        done += len(word[0])
        mine = bare[done - len(word[0]) : done]
        if MASK not in mine:
            return word[0]
        # The rest of a secret that was cut short. Any digits go, so that no guess is confirmed.
        mine = _DIGITS.sub(lambda run: MASK * len(run[0]) if MASK in run[0] else run[0], mine)
        return "".join(new if new == MASK else old for old, new in zip(word[0], mine, strict=True))

    return re.sub("[0-9A-Za-z]+", masked_word, text)


def _masked_group(found: re.Match[str]) -> str:
    before = found.start("secret") - found.start()
    return found[0][:before] + re.sub(r"\w", MASK, found["secret"])
