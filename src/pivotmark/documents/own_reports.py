"""A report that was saved among the documents is not one of them."""

import os
import re
from contextlib import suppress

_HEAD = re.compile(
    rb"\s*<!doctype html>.*?Content-Security-Policy.*?<title>Watermark report", re.DOTALL
)


def is_own_report(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return False
    with suppress(OSError), open(path, "rb") as file:
        return bool(_HEAD.match(file.read(2048)))
    return False
