"""Gumbel-max on words: one key for every model, and exactly the model's distribution."""

from collections.abc import Callable, Sequence
from functools import partial

from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.payload import GumbelWithPayload
from pivotmark.schemes.scheme import Memory, Race


class GumbelOnWords(Gumbel):
    def memories(self, pieces: Sequence[bytes] | None) -> Callable[[], Memory]:
        from pivotmark.schemes.words.answer import Spellings, WordMemory

        return partial(WordMemory, self.seeds, self.source.width, Spellings.of(pieces or []))

    def as_race(self) -> Race | None:
        return None


class PayloadOnWords(GumbelOnWords, GumbelWithPayload):
    """The same race, with the payload's seeds."""


ON_WORDS = {scheme.name: scheme for scheme in (GumbelOnWords, PayloadOnWords)}
