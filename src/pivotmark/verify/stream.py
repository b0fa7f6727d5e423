"""Online detection: a verdict that may be read after every chunk."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.randomness.repeats import RepeatFilter
from pivotmark.randomness.steps import Continuation, Unseen
from pivotmark.stats.testing.eprocess import EProcess
from pivotmark.units.growing import GrowingText, Settled
from pivotmark.units.tokens import Tokenizer
from pivotmark.verify.judge import FEWEST_SCORED
from pivotmark.verify.result import Alarm, Result, Verdict
from pivotmark.verify.rows import checked_ids

TEST_NAME = "e-process"
_FILTER_BYTES = 32 << 20  # for all of a stream's repeat filters together
_BLOCK = 1 << 16  # characters, bytes or ids handled at a time
_LN_10 = math.log(10)


class Stream:
    """One growing text under a verifier's keys. Make it with `Verifier.stream()`.

    The chance that a stream which owes nothing to the keys is ever "detected" is at most `alpha`,
    however long it runs and however often it is looked at. Use it from one thread at a time.
    """

    def __init__(self, keys_by_tokenizer: Mapping[Tokenizer, Sequence[Key]], alpha: float) -> None:
        self._keys = [key for keys in keys_by_tokenizer.values() for key in keys]
        self._alpha, self._cost = alpha, math.log(len(self._keys))
        self._id_limit = max(key.id_limit for key in self._keys)
        needs = [_filters_needed(keys) for keys in keys_by_tokenizer.values()]
        filters = [[RepeatFilter(_FILTER_BYTES // sum(needs)) for _ in range(n)] for n in needs]
        self.capacity = filters[0][0].capacity  # scored tokens; past it, ever more are skipped
        self._lanes = {
            tokenizer: _Lane(keys, own, math.log(alpha) - self._cost)
            for (tokenizer, keys), own in zip(keys_by_tokenizer.items(), filters, strict=True)
        }
        self._text = GrowingText()
        self._of_text: bool | None = None
        self._finished = False

    def feed(self, chunk: str | bytes | Sequence[int]) -> Result:
        """Add text, UTF-8 bytes or token ids, cut anywhere. Returns the result so far."""
        if isinstance(chunk, str | bytes | bytearray | memoryview):
            self._expect(of_text=True)
            for start in range(0, len(chunk), _BLOCK):
                block = chunk[start : start + _BLOCK]
                self._read(self._text.add(block if isinstance(block, str) else bytes(block)))
        else:
            ids = checked_ids(chunk, self._id_limit)
            self._expect(of_text=False)
            for start in range(0, len(ids), _BLOCK):
                for lane in self._lanes.values():
                    lane.advance(ids[start : start + _BLOCK], None)
        return self.result()

    def finish(self) -> Result:
        """Score the last word, which a further chunk could have continued, and end the stream."""
        if self._of_text and not self._finished:
            self._read(self._text.add(b"", final=True))
        self._finished = True
        return self.result()

    def result(self) -> Result:
        """The result so far. Once it is "detected" it stays so."""
        tracks = [(lane, *track) for lane in self._lanes.values() for track in lane.tracks]
        long_enough = [track for track in tracks if track[2].scored >= FEWEST_SCORED]
        lane, key, process = min(long_enough or tracks, key=lambda track: track[2].log_pvalue)
        alarms = [alarm for lane in self._lanes.values() for alarm in lane.alarms.values()]
        alarms.sort(key=lambda alarm: (alarm.character or 0, alarm.token, alarm.key))
        verdict: Verdict = "detected" if alarms else "not_detected" if long_enough else "too_short"
        result = Result(
            *(None, verdict, min(process.log_pvalue + self._cost, 0.0) / _LN_10, TEST_NAME),
            tokens=lane.tokens,
            scored_tokens=process.scored,
            alpha=self._alpha,
            alarms=tuple(alarms),
        )
        if alarms or len(tracks) == 1:
            result.key, result.key_id, result.device = key.name, key.id, key.device
        return result

    def _expect(self, *, of_text: bool) -> None:
        if self._finished:
            raise PivotmarkError("this stream is finished; start another with Verifier.stream()")
        if self._of_text not in (None, of_text):
            raise PivotmarkError("a stream takes either text or token ids, not both")
        self._of_text = of_text

    def _read(self, settled: Settled) -> None:
        if settled.words:
            for tokenizer, lane in self._lanes.items():
                lane.advance(*settled.encode(tokenizer))


class _Lane:
    """The stream as one tokenizer spells it, under that tokenizer's keys."""

    def __init__(self, keys: Sequence[Key], filters: list[RepeatFilter], log_level: float) -> None:
        self.tracks = [(key, EProcess(key.scheme.marked)) for key in keys]
        self.tokens = 0
        self.alarms: dict[str, Alarm] = {}
        self._filters, self._log_level = filters, log_level
        self._reach = _reach(keys)
        self._carried: TokenIds = np.empty(0, np.uint32)

    def advance(self, ids: TokenIds, characters: Ints | None) -> None:
        carried = len(self._carried)
        batch = _continuation(np.concatenate([self._carried, ids]), carried, iter(self._filters))
        for key, process in self.tracks:
            evidence = key.scheme.evidence(batch)
            too_early = max(FEWEST_SCORED - 1 - process.scored, 0)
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
    """So many earlier tokens give every key its context, and show that the start is behind."""
    return max(max(key.scheme.source.width, key.scheme.source.first_scored) for key in keys)


def _continuation(ids: TokenIds, carried: int, memories: Iterator[Unseen]) -> Continuation:
    return Continuation(ids, np.array([0, len(ids)]), carried=carried, memories=memories)


def _filters_needed(keys: Sequence[Key]) -> int:
    """By a trial run, which also refuses a key that cannot be scored token by token."""
    calls = count()
    memories = (RepeatFilter(8) for _ in calls)
    trial = _continuation(np.arange(_reach(keys) + 2, dtype=np.uint32), 0, memories)
    for key in keys:
        evidence = key.scheme.evidence(trial)
        if evidence.log_searched or evidence.payloads:
            raise PivotmarkError(
                f"key {key.name!r} carries a payload, whose pivots are known only once the whole "
                "text is decoded, so it cannot watch a stream; check the text with `detect`"
            )
    return next(calls)
