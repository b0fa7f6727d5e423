"""The limits that all readers share. A small archive can unpack to more than any disk holds."""

import sys

from pivotmark.errors import PivotmarkError

MAX_BYTES = 100_000_000  # a file, or a row of JSON Lines; ten million tokens take about half
TOO_LARGE = f"larger than the limit of {MAX_BYTES // 10**6} MB"
MAX_DEPTH = 6  # files within files
MAX_MEMBERS = 20_000
MAX_SWELLING = 200  # text packs to a fifth, XML to a fiftieth, and a bomb to a thousandth


class OverBudget(PivotmarkError):
    """It ends the whole file, not only the member that met it."""


class Budget:
    """What one file may still unpack to, with all the files nested in it."""

    def __init__(self, packed_bytes: int) -> None:
        self._bytes = max(MAX_BYTES, MAX_SWELLING * packed_bytes)
        self._members = MAX_MEMBERS

    def lift(self) -> None:
        self._bytes = sys.maxsize

    def require(self, *, size: int = 0, members: int = 0) -> None:
        if size > self._bytes:
            raise OverBudget(
                f"the file swells past the limit of {MAX_BYTES // 10**6} MB and {MAX_SWELLING} "
                "times its own size; if you trust it, unpack it, or save a workbook as CSV"
            )
        if members > self._members:
            raise OverBudget(
                f"the archive holds more than the limit of {MAX_MEMBERS:,} files; "
                "unpack it and check the folder"
            )

    def spend(self, *, size: int = 0, members: int = 0) -> None:
        self.require(size=size, members=members)
        self._bytes -= size
        self._members -= members
