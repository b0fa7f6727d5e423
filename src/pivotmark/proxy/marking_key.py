"""Which of the operator's keys marks."""

import logging
from typing import NamedTuple

from pivotmark.errors import PivotmarkError
from pivotmark.generate.upstream.choosers import Choosers, choosers
from pivotmark.keys.key import Key

_log = logging.getLogger("pivotmark")


class MarkingKey(NamedTuple):
    name: str
    id: str
    choosers: Choosers


class NewestKey:
    """Picks the newest key that can mark an upstream, each time that the keys are loaded."""

    def __init__(self, payload: int | None = None) -> None:
        self._payload = payload
        self._loads = 0
        self._first_seen: dict[str, int] = {}  # a key's date does not order one day's keys

    def __call__(self, keys: list[Key]) -> MarkingKey | None:
        """None if no key is left. To raise would keep the earlier one in use, though retired."""
        is_start, self._loads = not self._loads, self._loads + 1
        for key in keys:
            self._first_seen.setdefault(key.id, self._loads)
        causes = []
        for key in sorted(keys, key=self._rank, reverse=True):
            try:
                marking = MarkingKey(key.name, key.id, choosers(key.with_payload(self._payload)))
            except PivotmarkError as error:
                causes.append(error)
                continue
            if not is_start:
                _log.warning("Marking with key %r", key.name)
            return marking
        if is_start:
            raise causes[0]
        _log.warning("Prose is refused until a key can mark it: %r", str(causes[0]))
        return None

    def _rank(self, key: Key) -> tuple[bool, str, int, str]:
        created = key.dates.get("created", "")
        return key.status == "active", created, self._first_seen[key.id], key.name
