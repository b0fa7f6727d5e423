"""Online detection: a verdict that may be read after every chunk."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.randomness.repeats import RepeatFilter
from pivotmark.randomness.steps import StreamBatch
from pivotmark.stats.testing.eprocess import EProcess
from pivotmark.units.growing import ChunkDecoder
from pivotmark.verify.decide import key_fields
from pivotmark.verify.prepared import checked_ids
from pivotmark.verify.result import Alarm, Result

TEST_NAME = "e-process"
_FILTER_BYTES = 32 << 20  # for all of a stream's repeat filters together
_BLOCK = 1 << 16  # characters, bytes or ids handled at a time
_LN_10 = math.log(10)


class Stream:
    """One growing text under a verifier's keys. Make it with `Verifier.stream()`.

    The chance that a stream which owes nothing to the keys is ever "detected" is at most `alpha`,
    however long it runs and however often it is looked at. Use it from one thread at a time.
    """

    def __init__(self, keys_by_unit: Sequence[Sequence[Key]], alpha: float, id_limit: int) -> None:
        self._alpha, self._cost = alpha, math.log(sum(map(len, keys_by_unit)))
        self._id_limit = id_limit
        new_filter = partial(RepeatFilter, _FILTER_BYTES // sum(map(_rule_count, keys_by_unit)))
        self.capacity = new_filter().capacity  # scored units; past it, ever more are skipped
        log_level = math.log(alpha) - self._cost
        self._lanes = [_Lane(keys, new_filter, log_level) for keys in keys_by_unit]
        self._decoder = ChunkDecoder()
        self._of_text: bool | None = None
        self._finished = False

    def feed(self, chunk: str | bytes | Sequence[int]) -> Result:
        """Add text, UTF-8 bytes or token ids, cut anywhere. Returns the result so far."""
        if isinstance(chunk, str | bytes | bytearray | memoryview):
            self._expect(of_text=True)
            for start in range(0, len(chunk), _BLOCK):
                block = chunk[start : start + _BLOCK]
                self._read(block if isinstance(block, str) else bytes(block))
        else:
            ids = checked_ids(chunk, self._id_limit)
            self._expect(of_text=False)
            for start in range(0, len(ids), _BLOCK):
                for lane in (lane for lane in self._lanes if lane.unit.takes_ids):
                    lane.advance(ids[start : start + _BLOCK], None)
        return self.result()

    def finish(self) -> Result:
        """Score the last word, which a further chunk could have continued, and end the stream."""
        if self._of_text and not self._finished:
            self._read(b"", final=True)
        self._finished = True
        return self.result()

    def result(self) -> Result:
        """The result so far. Once it is "detected" it stays so."""
        tracks = [(lane, *track) for lane in self._lanes for track in lane.tracks]
        long_enough = [track for track in tracks if track[2].scored >= track[0].fewest_scored]
        lane, key, process = min(long_enough or tracks, key=lambda track: track[2].log_pvalue)
        alarms = [alarm for lane in self._lanes for alarm in lane.alarms.values()]
        alarms.sort(key=lambda alarm: (alarm.character or 0, alarm.token, alarm.key))
        fields = {
            "id": None,
            "verdict": "detected" if alarms else "not_detected" if long_enough else "too_short",
            "log10_pvalue": min(process.log_pvalue + self._cost, 0.0) / _LN_10,
            "test": TEST_NAME,
            "tokens": lane.tokens,
            "scored_tokens": process.scored,
            "alpha": self._alpha,
            "alarms": tuple(alarms),
        }
        return Result.of(fields | key_fields(key) if alarms or len(tracks) == 1 else fields)

    def _expect(self, *, of_text: bool) -> None:
        if self._finished:
            raise PivotmarkError("this stream is finished; start another with Verifier.stream()")
        if self._of_text not in (None, of_text):
            raise PivotmarkError("a stream takes either text or token ids, not both")
        self._of_text = of_text

    def _read(self, chunk: str | bytes, *, final: bool = False) -> None:
        text = self._decoder.decode(chunk, final=final)
        for lane in self._lanes:
            ids, ends = lane.growing.add(text, final=final)
            if len(ids):
                lane.advance(ids, ends)


class _Lane:
    """The stream in one unit, under that unit's keys."""

    def __init__(
        self, keys: Sequence[Key], new_filter: Callable[[], RepeatFilter], log_level: float
    ) -> None:
        self.tracks = [(key, EProcess(key.scheme.marked)) for key in keys]
        self.unit, self.tokens = keys[0].unit, 0
        self.growing = self.unit.growing()
        self.fewest_scored = self.unit.scale.fewest_scored
        self.alarms: dict[str, Alarm] = {}
        self._filters: defaultdict[Hashable, RepeatFilter] = defaultdict(new_filter)
        self._log_level, self._reach = log_level, _reach(keys)
        self._carried: TokenIds = np.empty(0, np.uint32)

    def advance(self, ids: TokenIds, characters: Ints | None) -> None:
        carried = len(self._carried)
        batch = StreamBatch(np.concatenate([self._carried, ids]), carried, self._filters)
        for key, process in self.tracks:
            evidence = key.scheme.evidence(batch)
            too_early = max(self.fewest_scored - 1 - process.scored, 0)
            log_pvalues = process.update(evidence.pivots)[too_early:]
            if process.log_pvalue > self._log_level or key.name in self.alarms:
                continue
            if len(log_pvalues):
                crossing = too_early + np.argmax(log_pvalues <= self._log_level)
                at = int(evidence.positions[crossing]) - carried
                character = None if characters is None else int(characters[at])
                self.alarms[key.name] = Alarm(key.name, self.tokens + at + 1, character)
        self.tokens += len(ids)
        self._carried = batch.ids[max(len(batch.ids) - self._reach, 0) :].copy()


def _reach(keys: Sequence[Key]) -> int:
    return max(key.scheme.source.reach for key in keys)


def _rule_count(keys: Sequence[Key]) -> int:
    """How many filters the keys need, by a trial run that also refuses a key unfit for streams."""
    filters: defaultdict[Hashable, RepeatFilter] = defaultdict(partial(RepeatFilter, 8))
    trial = StreamBatch(np.arange(_reach(keys) + 2, dtype=np.uint32), 0, filters)
    for key in keys:
        evidence = key.scheme.evidence(trial)
        if evidence.log_searched or evidence.payloads:
            raise PivotmarkError(
                f"key {key.name!r} carries a payload, whose pivots are known only once the whole "
                "text is decoded, so it cannot watch a stream; check the text with `detect`"
            )
    return max(len(filters), 1)
