"""Results as Arrow columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pivotmark.arrays import Bools
from pivotmark.verify.result import Result, is_flagged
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
_COLUMNS |= {"q_value": pa.float64(), "flagged": pa.bool_(), "file": pa.string(), "row": pa.int64()}
SCHEMA = pa.schema(_COLUMNS)
WORDS = "words"  # in parts only: hashes of the words of documents with small p-values
_SHARED = ("shared_with", "group", "shared", "own")
_KINDS = _COLUMNS | {WORDS: pa.large_binary(), "index": pa.int64()}
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def packed(
    results: Sequence[Result], files: list[str], rows: list[int | None], words: list[bytes | None]
) -> bytes:
    """The rows of one part, without the columns that depend on the other parts."""
    own = (field for field in _FIELDS if field.name not in _SHARED)
    columns: dict[str, list[Any]] = {f.name: list(map(f.value_in, results)) for f in own}
    return _packed(
        columns | {"id": list(map(str, columns["id"])), "file": files, "row": rows, WORDS: words}
    )


def packed_second(found: Mapping[int, dict[str, Any]]) -> bytes:
    """What a second look adds to some rows of a part."""
    columns = {name: [fields[name] for fields in found.values()] for name in _SHARED}
    return _packed(columns | {"index": list(found)})


def _packed(columns: dict[str, list[Any]]) -> bytes:
    batch = pa.record_batch({name: _array(each, _KINDS[name]) for name, each in columns.items()})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=_PACKING) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def unpacked(rows: bytes) -> Any:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_stream(rows, options=options).read_next_batch()


def completed(rows: Any, names: Sequence[str] = SCHEMA.names, **given: Any) -> Any:
    """These columns, empty where a part or an earlier release's file lacks them."""
    stored = dict(zip(rows.schema.names, rows.columns, strict=True)) | given
    schema = pa.schema([SCHEMA.field(name) for name in names])
    arrays = [stored[f.name] if f.name in stored else pa.nulls(len(rows), f.type) for f in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def with_second(part: Any, second: Any, groups: dict[int, int]) -> Any:
    """`groups` numbers the groups by their origins, as they come."""
    places = np.full(len(part), -1)
    places[second["index"].to_numpy()] = np.arange(len(second))
    columns = {name: second[name] for name in _SHARED}
    numbers = [groups.setdefault(origin, len(groups) + 1) for origin in second["group"].tolist()]
    columns["group"] = pa.array(numbers, pa.int64())
    taken = pa.array(places, mask=places < 0)
    return completed(part, **{name: column.take(taken) for name, column in columns.items()})


def flagged_in(rows: Any) -> Bools:
    flagged: Bools = pc.equal(rows["verdict"], "detected").to_numpy(zero_copy_only=False).copy()
    own = pc.struct_field(rows["own"], "verdict").filter(flagged).to_pylist()
    flagged[flagged.nonzero()] = [is_flagged("detected", verdict) for verdict in own]
    return flagged


def _array(values: list[Any], kind: Any) -> Any:
    try:
        return pa.array(values, kind)
    except UnicodeError:  # a lone surrogate, from JSON or from a file's name
        return pa.array(list(map(as_stored, values)), kind)


def as_stored(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(as_stored, value))
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
