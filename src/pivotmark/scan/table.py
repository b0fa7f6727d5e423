"""Results as Arrow columns."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from pivotmark.verify.result import Result
from pivotmark.verify.shape import fields_of, folded


def _arrow(kind: Any) -> Any:
    return folded(
        kind,
        record=lambda inner: pa.struct({f.name: _arrow(f.kind) for f in fields_of(inner)}),
        sequence=pa.list_,
        counts=pa.map_(pa.string(), pa.int64()),
        scalar=lambda plain: {float: pa.float64(), int: pa.int64()}.get(plain, pa.string()),
    )


_FIELDS = [field for field in fields_of(Result) if field.name != "alarms"]
_COLUMNS = {field.name: _arrow(field.kind) for field in _FIELDS}
_COLUMNS["payload"] = pa.uint64()
SCHEMA = pa.schema(_COLUMNS | {"q_value": pa.float64(), "file": pa.string(), "row": pa.int64()})
_PACKING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)


def packed(results: Sequence[Result], files: list[str], rows: list[int | None]) -> bytes:
    """The rows of one part. Their q-values stay empty until every part is known."""
    columns: dict[str, list[Any]] = {f.name: list(map(f.value_in, results)) for f in _FIELDS}
    columns |= {"id": list(map(str, columns["id"])), "file": files, "row": rows}
    columns["q_value"] = [None] * len(results)
    arrays = [_array(columns[field.name], field.type) for field in SCHEMA]
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, SCHEMA, options=_PACKING) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=SCHEMA))
    return sink.getvalue().to_pybytes()


def unpacked(rows: bytes) -> Any:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    part = pa.ipc.open_stream(rows, options=options).read_next_batch()
    # A stopped scan's parts may be from a release that stored fewer columns.
    stored = dict(zip(part.schema.names, part.columns, strict=True))
    arrays = [stored.get(field.name, pa.nulls(len(part), field.type)) for field in SCHEMA]
    return pa.RecordBatch.from_arrays(arrays, schema=SCHEMA)


def _array(values: list[Any], kind: Any) -> Any:
    try:
        return pa.array(values, kind)
    except UnicodeError:  # a lone surrogate, from JSON or from a file's name
        return pa.array(list(map(_storable, values)), kind)


def _storable(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_storable, value))
    return value.encode(errors="backslashreplace") if isinstance(value, str) else value
