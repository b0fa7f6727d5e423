"""The columns that a file's tables offer, for a user to choose from."""

import io
from collections import deque
from itertools import islice
from typing import NamedTuple

from pivotmark.documents.columns import Columns
from pivotmark.documents.own_reports import own_output_in
from pivotmark.documents.stack import read_stream

_NO_SUCH_COLUMN = "\0"
_MOST_ROWS, _MOST_NAMES, _LONGEST_NAME = 1_000, 500, 2_000


class Offer(NamedTuple):
    columns: list[str]
    must_choose: bool  # whether a table has no column that is read by default
    is_result: bool = False  # a report, table or receipt of ours, which a folder leaves out


def offer_of(name: str, data: bytes) -> Offer:
    lacking = _names_where_missing(name, data, ())
    names = lacking or _names_where_missing(name, data, (_NO_SUCH_COLUMN,))
    return Offer(names, bool(lacking), own_output_in(name, io.BytesIO(data)) is not None)


def _names_where_missing(name: str, data: bytes, texts: tuple[str, ...]) -> list[str]:
    names: dict[str, None] = {}
    documents = read_stream(name, io.BytesIO(data), Columns(texts, on_offer=names))
    deque(islice(documents, _MOST_ROWS), maxlen=0)
    return [name for name in names if len(name) <= _LONGEST_NAME][:_MOST_NAMES]
