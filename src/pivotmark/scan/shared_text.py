"""Shared text in a scan: parts are compared by the words that they kept; some are read again."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from pivotmark.arrays import TokenIds
from pivotmark.scan.corpus import Bundle
from pivotmark.scan.folder import Folder
from pivotmark.scan.parts import Label, Looks, Pending
from pivotmark.scan.table import WORDS
from pivotmark.units.batch import TokenBatch
from pivotmark.verify.overlap.own_text import Look
from pivotmark.verify.overlap.sharing import Sharing
from pivotmark.verify.together import LEAST_SIZE, ROUND

_WAVE = 32 << 20  # bytes of looks that wait for the workers


class _Suspect(NamedTuple):
    label: Label
    row: int  # in its part
    words: TokenIds
    detected: bool
    rows: Any  # its part's suspects
    place: int  # among those
    sources: Any  # the file and the row of each of its part's documents


def second_looks(folder: Folder, bundles: Sequence[Bundle]) -> Iterator[list[Pending]]:
    """Waves of the parts to read again. They depend on the parts alone, so a rerun goes on."""
    wave: dict[int, dict[int, Looks]] = {}
    size = 0
    for label, found in groupby(_looks(_suspects(folder, bundles)), lambda each: each[0].label):
        if folder.second(label).exists():
            continue
        looks = wave.setdefault(label.bundle, {})[label.number] = _for_a_part(list(found))
        if (size := size + len(looks.packed)) >= _WAVE:
            yield [Pending(bundles[bundle], (), parts) for bundle, parts in wave.items()]
            wave, size = {}, 0
    if wave:
        yield [Pending(bundles[bundle], (), parts) for bundle, parts in wave.items()]


def _for_a_part(found: list[tuple[_Suspect, Look]]) -> Looks:
    looks, sources = {suspect.row: look for suspect, look in found}, found[0][0].sources
    files, rows = (sources[name].take(list(looks)) for name in ("file", "row"))
    alike = pc.and_(pc.is_in(sources["file"], files), pc.is_in(sources["row"], rows))
    packed = zlib.compress(pickle.dumps(looks), 1)
    return Looks(
        set(files.tolist()), set(rows.tolist()), pc.indices_nonzero(alike).tolist(), packed
    )


def _suspects(folder: Folder, bundles: Sequence[Bundle]) -> Iterator[_Suspect]:
    for label, part in folder.parts(bundles):
        if WORDS not in part.schema.names:  # an earlier release checked it
            continue
        indices = np.flatnonzero(part[WORDS].is_valid().to_numpy(zero_copy_only=False))
        rows = part.select(["verdict", "log10_pvalue", "passages", "unproven", WORDS]).take(indices)
        columns = zip(indices.tolist(), rows[WORDS].tolist(), rows["verdict"].tolist(), strict=True)
        rows, sources = rows.drop_columns(WORDS), part.select(["file", "row"])
        for place, (index, words, verdict) in enumerate(columns):
            ids = np.frombuffer(words, np.uint32)
            yield _Suspect(label, index, ids, verdict == "detected", rows, place, sources)


def _looks(suspects: Iterable[_Suspect]) -> Iterator[tuple[_Suspect, Look]]:
    sharing = Sharing()
    for held in _rounds(suspects):
        wanted = np.array([suspect.detected for suspect in held], np.bool_)
        for row, shared in sharing.compare(TokenBatch.of([each.words for each in held]), wanted):
            (first,) = held[row].rows.slice(held[row].place, 1).to_pylist()
            passages, unproven = (
                [(span["start"], span["end"]) for span in first[name]]
                for name in ("passages", "unproven")
            )
            yield held[row], Look(shared, first["log10_pvalue"], passages, unproven)


def _rounds(suspects: Iterable[_Suspect]) -> Iterator[list[_Suspect]]:
    held, size = [], 0
    for suspect in suspects:
        held.append(suspect)
        if (size := size + len(suspect.words) + LEAST_SIZE) >= ROUND:
            yield held
            held, size = [], 0
    if held:
        yield held
