"""Text that is let out only once it cannot be the start of a stop sequence."""

from collections.abc import Iterable


class Stops:
    def __init__(self, sequences: Iterable[str]) -> None:
        self._sequences = [sequence for sequence in sequences if sequence]
        self.held = ""
        self.found: str | None = None  # `held` then begins with it

    def add(self, text: str) -> str:
        """Take more text, and give what is now sure to stand."""
        if not self._sequences:
            return text
        text = self.held + text
        places = [(text.find(each), each) for each in self._sequences if each in text]
        if places:
            end, self.found = min(places)
        else:
            end = next(start for start in range(len(text) + 1) if self._may_begin(text[start:]))
        self.held = text[end:]
        return text[:end]

    def _may_begin(self, text: str) -> bool:
        return any(sequence.startswith(text) for sequence in self._sequences)
