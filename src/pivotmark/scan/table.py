"""Results as Arrow columns."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from pivotmark.verify.result import Result

_REAL, _WHOLE, _TEXT = pa.float64(), pa.int64(), pa.string()
_PASSAGE = {"start": _WHOLE, "end": _WHOLE, "log10_pvalue": _REAL, "key": _TEXT, "page": _WHOLE}
SCHEMA = pa.schema(
    {
        "id": _TEXT,
        "verdict": _TEXT,
        "log10_pvalue": _REAL,
        "q_value": _REAL,
        "key": _TEXT,
        "tokens": _WHOLE,
        "share": pa.struct({"estimate": _REAL, "low": _REAL, "high": _REAL}),
        "passages": pa.list_(pa.struct(_PASSAGE)),
        "error": _TEXT,
        "file": _TEXT,
        "row": _WHOLE,
    }
)
_PACKING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)


def packed(results: Sequence[Result], files: list[str], rows: list[int | None]) -> bytes:
    """The rows of one part. Their q-values stay empty until every part is known."""
    columns: dict[str, list[Any]] = {
        "id": [str(result.id) for result in results],
        "verdict": [result.verdict for result in results],
        "log10_pvalue": [result.log10_pvalue for result in results],
        "q_value": [None] * len(results),
        "key": [result.key for result in results],
        "tokens": [result.tokens for result in results],
        "share": [result.share and asdict(result.share) for result in results],
        "passages": [result.passages and list(map(asdict, result.passages)) for result in results],
        "error": [result.error for result in results],
        "file": files,
        "row": rows,
    }
    arrays = [_array(columns[field.name], field.type) for field in SCHEMA]
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, SCHEMA, options=_PACKING) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=SCHEMA))
    return sink.getvalue().to_pybytes()


def unpacked(rows: bytes) -> Any:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(rows, options=options).read_next_batch()


def _array(values: list[Any], kind: Any) -> Any:
    try:
        return pa.array(values, kind)
    except UnicodeError:  # a lone surrogate, from JSON or from a file's name
        return pa.array([v and v.encode(errors="backslashreplace") for v in values], kind)
