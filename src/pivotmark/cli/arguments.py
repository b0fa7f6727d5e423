"""A secret that is given as an argument by mistake is not repeated in any message."""

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stderr
from typing import Any, TextIO

from pivotmark.errors import PivotmarkError
from pivotmark.keys.secrecy import MASK, holds_key_contents, secret_like


def refuse_key_contents(arguments: Sequence[str]) -> None:
    # Joined, since the shell splits an unquoted $(cat key.json) into many.
    if holds_key_contents(" ".join(arguments)):
        raise PivotmarkError(
            "an argument holds a key's contents, and other users can see a command line: give "
            "the file's name, or leave --key out and put the contents in PIVOTMARK_KEY "
            "(for --signer, in PIVOTMARK_SIGNER)"
        )


def masking_errors(arguments: Sequence[str]) -> AbstractContextManager[Any]:
    """Usage errors quote their argument, so standard error masks those that look like secrets."""
    suspects = [
        part
        for argument in arguments
        for part in secret_like(argument)
        # In a path, it is a folder's or a file's name.
        if not os.path.exists(argument) and not os.path.isdir(os.path.dirname(argument))
    ]
    return redirect_stderr(_Masking(sys.stderr, suspects)) if suspects else nullcontext()


class _Masking:
    def __init__(self, stream: TextIO, suspects: list[str]) -> None:
        self._stream = stream
        self._suspects = [word for suspect in suspects for word in suspect.split()]

    def write(self, text: str) -> int:
        for suspect in self._suspects:
            text = text.replace(suspect, MASK * 8)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
