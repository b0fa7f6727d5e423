"""Schemes that choose among whole drafts, where a step sampler chooses one token."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pivotmark.schemes.scheme import Scheme


@dataclass(frozen=True, slots=True)
class Draft:
    """An answer so far, or one way to go on with it."""

    text: str = ""
    ids: tuple[int, ...] = ()  # empty from a server that tells none
    length: int = 0  # in tokens
    ended: bool = False  # the model stopped of its own accord

    def __add__(self, more: "Draft") -> "Draft":
        return Draft(
            self.text + more.text, self.ids + more.ids, self.length + more.length, more.ended
        )


class Selector(Scheme):
    """`pivotmark.generate.candidates` drafts each stretch of an answer, and `best` keeps one."""

    drafts: int  # how many to choose among
    chunk: int  # the most tokens in a draft
    by_sentence = False  # whether a draft also stops where a sentence ends

    def prepare(self) -> None:
        """Load what `best` needs, so that a server fails when it starts and not in an answer."""

    @abstractmethod
    def best(self, written: Draft, drafts: Sequence[Draft], rng: np.random.Generator) -> int:
        """The index of the draft to go on with."""
