"""From the parts to the Parquet files, once the q-values can be known."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pivotmark.arrays import Floats
from pivotmark.scan.corpus import Bundle
from pivotmark.scan.folder import Folder, read_part
from pivotmark.scan.table import SCHEMA, completed, flagged_in, with_second
from pivotmark.scan.tally import Tally

_GROUP_ROWS, _FILE_GROUPS = 1 << 15, 128


def write_results(folder: Folder, bundles: Sequence[Bundle]) -> None:
    """A rerun writes the same files under the same names, so being killed here costs nothing."""
    tally = Tally.of(tested_log10_pvalues(part) for _, part in folder.parts(bundles))
    groups, names = _groups(_batches(folder, bundles)), []
    for number, first in enumerate(groups):
        names.append(f"part-{number:05}.parquet")
        with (
            folder.writing(names[-1]) as file,
            pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer,
        ):
            for group in chain([first], islice(groups, _FILE_GROUPS - 1)):
                qvalues = 10 ** tally.log10_qvalues(tested_log10_pvalues(group))
                column = pa.array(qvalues, mask=np.isnan(qvalues))
                for name, values in (("q_value", column), ("flagged", pa.array(flagged_in(group)))):
                    group = group.set_column(SCHEMA.names.index(name), name, values)
                writer.write_table(group)
    folder.finish(names)


def tested_log10_pvalues(rows: Any) -> Floats:
    """NaN for the documents that got no verdict."""
    too_short = pc.equal(rows["verdict"], "too_short")
    return np.where(too_short, np.nan, rows["log10_pvalue"].to_numpy(zero_copy_only=False))


def _batches(folder: Folder, bundles: Sequence[Bundle]) -> Iterator[Any]:
    numbers: dict[int, int] = {}
    for label, part in folder.parts(bundles):
        second = folder.second(label)
        yield with_second(part, read_part(second), numbers) if second.exists() else completed(part)


def _groups(batches: Iterable[Any]) -> Iterator[Any]:
    held: list[Any] = []
    rows = 0
    for batch in batches:
        if rows >= _GROUP_ROWS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
        held.append(batch)
        rows += len(batch)
    yield pa.Table.from_batches(held)
