"""What Unicode 17.0 says of each character, whatever the version that Python was built with.

The table is frozen: stored marks depend on it. `tools/make_unicode_table.py` made it, and
LICENSE beside it gives the credit.

>>> unicode = table()
>>> "ℎ𝐞ｙ".translate(unicode.compatible.as_dict())
'hey'
>>> bool(unicode.is_script("Cyrl")[ord("ж")]), bool(unicode.ignorable[0x200B])
(True, True)
"""

from codecs import utf_32_le_decode, utf_32_le_encode
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools

CODE_POINTS = 0x110000


def code_points(text: str) -> np.ndarray:
    """The text as a read-only uint32 array. Lone surrogates pass."""
    return np.frombuffer(utf_32_le_encode(text, "surrogatepass")[0], np.uint32)


def text_of(codes: np.ndarray) -> str:
    """The reverse of `code_points`."""
    return utf_32_le_decode(np.ascontiguousarray(codes, np.uint32).data, "surrogatepass")[0]


class Mapping(NamedTuple):
    """`points[i]` becomes `values[bounds[i] : bounds[i + 1]]`. All other characters stay."""

    points: np.ndarray  # sorted
    bounds: np.ndarray
    values: np.ndarray

    def as_dict(self) -> dict[int, str]:
        """In the form that `str.translate` takes."""
        values, bounds = text_of(self.values), self.bounds.tolist()
        spellings = (values[start:end] for start, end in pairwise(bounds))
        return dict(zip(self.points.tolist(), spellings, strict=True))

    def applied(self, codes: np.ndarray) -> np.ndarray:
        """As `str.translate`, on code points."""
        rows = self.points.searchsorted(codes).clip(max=len(self.points) - 1)
        changed = self.points[rows] == codes
        lengths = np.where(changed, np.diff(self.bounds)[rows], 1)
        firsts = np.where(changed, len(codes) + self.bounds[rows], np.arange(len(codes)))
        shifts = (firsts - (lengths.cumsum() - lengths)).repeat(lengths)
        return np.concatenate([codes, self.values])[shifts + np.arange(len(shifts))]


class UnicodeTable:
    """Arrays are indexed by code point. Each mapping is that of one character standing alone.

    Hangul syllables, which decompose by a formula, are left whole.
    """

    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self._stored = stored = dict(file)

        def mapping(name: str) -> Mapping:
            points, lengths = stored[f"{name}_gaps"].cumsum(), stored[f"{name}_lengths"]
            bounds = np.append(0, lengths.cumsum(dtype=np.int64))
            return Mapping(points.astype(np.uint32), bounds, stored[f"{name}_values"])

        self.categories: list[str] = stored["categories"].tolist()  # "Lu", "Mn", "Zs" and so on
        self.scripts: list[str] = stored["scripts"].tolist()  # ISO 15924: "Latn", "Hani", "Zyyy"
        self.compatible = mapping("compatible")  # NFKC
        self.decomposed = mapping("decomposed")  # NFD
        self.case_folded = mapping("case_folded")  # full case folding: ß is ss
        # The UTS 39 skeleton, which look-alikes share. It maps ASCII too: I and 1 to l, m to rn.
        self.prototype = mapping("prototype")

    @cached_property
    def category(self) -> np.ndarray:
        """The general category, as an index into `categories`."""
        return self._spread(self._stored["category"])

    @cached_property
    def script(self) -> np.ndarray:
        """The script, as an index into `scripts`."""
        return self._spread(self._stored["script"])

    @cached_property
    def ignorable(self) -> Bools:
        """Default_Ignorable_Code_Point: drawn as nothing."""
        return self._spread(self._stored["ignorable"])

    @cached_property
    def pictographic(self) -> Bools:
        """Extended_Pictographic: emoji and their like."""
        return self._spread(self._stored["pictographic"])

    def is_category(self, *prefixes: str) -> Bools:
        """Which characters are in one of these categories ("Zs") or classes of them ("L")."""
        wanted = np.array([name.startswith(prefixes) for name in self.categories])
        return self._spread(wanted[self._stored["category"]])

    def is_script(self, *names: str) -> Bools:
        wanted = [self.scripts.index(name) for name in names]
        return self._spread(np.isin(self._stored["script"], wanted))

    def _spread(self, by_run: np.ndarray) -> np.ndarray:
        """Neighbours with the same properties are stored once, as a run."""
        return by_run.repeat(self._stored["run_lengths"])


@cache
def table() -> UnicodeTable:
    return UnicodeTable(Path(__file__).with_name("table.npz"))
