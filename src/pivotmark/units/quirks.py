"""Where tokie 0.1 splits a text otherwise than the tokenizer's own rule does.

They were found by comparing the two on every short string of some thirty kinds of character.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from pivotmark.units.unicode import table, text_of

# What marks out a family's splitting rule.
_ANY_CHARACTER_LEADS = r"[^\r\n\p{L}\p{N}]?"  # Llama 3, Qwen, o200k and Tekken
_SPLITS_BY_CASE = r"\p{Lu}"  # o200k and Tekken


class Quirks(NamedTuple):
    """Separate patterns, since one that starts with a fixed character is searched for fastest."""

    anywhere: list[re.Pattern[str]]
    beyond_ascii: list[re.Pattern[str]]

    @classmethod
    def of(cls, rule: str) -> "Quirks":
        anywhere, beyond_ascii = [], []
        if _ANY_CHARACTER_LEADS in rule:
            anywhere += [
                r"\t(?:[^\w\s]|[_\x1c-\x1f])",
                r"\n[^\S\r\n]+[\r\n]",
                r"\r[^\S\r\n]+[\r\n]",
            ]
            beyond_ascii += [f"[\x85{_beyond_ascii('Z')}][^\\s\\d]"]
        if _SPLITS_BY_CASE in rule:
            marks, capitals = _beyond_ascii("M"), _beyond_ascii("Lu", "Lt")
            anywhere += [r"'(?i:[stmd]|re|ve|ll)[^\W\d]"]
            beyond_ascii += [
                rf"[{marks}](?<![\w{marks}].)",
                rf"'\w*[{marks}]",
                rf"[A-Z{capitals}][^\0-\x7f]+[A-Z{capitals}]",
                rf"[{capitals}](?<=[^\w\0-\x7f].)",
            ]
        return cls(list(map(re.compile, anywhere)), list(map(re.compile, beyond_ascii)))

    def touch(self, text: str) -> bool:
        if "\f" in text or "\v" in text or ("\t" in text and "\t'" in text):  # under every rule
            return True
        if not self.anywhere:
            return False
        patterns = self.anywhere if text.isascii() else self.anywhere + self.beyond_ascii
        return any(pattern.search(text) for pattern in patterns)


def splitting_rule(spec: dict[str, Any]) -> str:
    """The regular expressions by which a tokenizer file splits text, one a line."""
    first = spec.get("pre_tokenizer") or {}
    steps = first.get("pretokenizers", [first])
    return "\n".join(step.get("pattern", {}).get("Regex", "") for step in steps)


def _beyond_ascii(*categories: str) -> str:
    """Their characters below U+10000, where a set is quick to search for."""
    return text_of(128 + np.flatnonzero(table().is_category(*categories)[128:0x10000]))
