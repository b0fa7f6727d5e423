"""Rich Text Format, cut into its braces, control words and text."""

import codecs
import re
from array import array
from collections.abc import Iterator

from pivotmark.errors import PivotmarkError

MAX_TOKENS = 3_000_000
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<escaped>(?:\\'[0-9a-fA-F]{2}[\r\n]*)+)"
    rb"|\\(?P<symbol>[^a-zA-Z])"
    rb"|(?P<brace>[{}])"
    rb"|(?P<text>[^\\{}]+)"
)
_SYMBOLS = {b"\n": "par", b"\r": "par"}
# The code pages of Windows' character sets.
_CODE_PAGES = {
    **{77: "mac_roman", 128: "cp932", 129: "cp949", 134: "cp936", 136: "cp950", 161: "cp1253"},
    **{162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251"},
    **{222: "cp874", 238: "cp1250"},
}

# A control word or a brace with its number, or "text" or "bin" with bytes.
Token = tuple[str, int | None, bytes]


def tokens(data: bytes) -> Iterator[Token]:
    data, at = _with_unicode_escapes(data), 0
    if data.count(b"\\") - data.count(b"\\'") + 2 * data.count(b"{") > MAX_TOKENS:
        raise PivotmarkError(f"the file has more than {MAX_TOKENS:,} control words; split it")
    while match := _TOKEN.search(data, at):
        at, kind = match.end(), match.lastgroup
        if kind == "text":
            if text := match[0].translate(None, b"\r\n"):
                yield "text", None, text
        elif kind == "escaped":
            yield "text", None, bytes.fromhex(match[0].replace(b"\\'", b"").decode())
        elif kind == "brace":
            yield match[0].decode(), None, b""
        elif kind == "symbol":
            symbol = match["symbol"]
            if symbol in b"\\{}":
                yield "text", None, symbol
            else:
                yield _SYMBOLS.get(symbol, symbol.decode("latin-1")), None, b""
        elif match["word"] == b"bin":
            start, at = at, at + max(int(match["number"] or 0), 0)
            yield "bin", None, data[start:at]
        else:
            yield match["word"].decode(), int(match["number"]) if match["number"] else None, b""


def _with_unicode_escapes(data: bytes) -> bytes:
    """Programs that fill in a template write UTF-8 into it, which the format does not foresee."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data

    def escaped(run: re.Match[str]) -> str:
        units = array("H", run[0].encode("utf-16"))[1:]
        return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"

    return (
        data if "\\bin" in text else re.sub("[^\0-\x7f]+", escaped, text.lstrip("\ufeff")).encode()
    )


def character_set(number: int) -> str | None:
    return _CODE_PAGES.get(number)


def code_page(number: int) -> str:
    try:
        return codecs.lookup(f"cp{number}").name
    except LookupError:
        return "cp1252"
