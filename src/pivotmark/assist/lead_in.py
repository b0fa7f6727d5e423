"""What the small model reads before a document: its prompt, or a guess at it."""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from pivotmark.arrays import TokenIds

if TYPE_CHECKING:
    from pivotmark.models import LanguageModel

_OPENING = 40  # tokens that the topic is guessed from
_TOPIC_WORDS = 3


def guessed_request(opening: str, rarity: Callable[[str], float]) -> str:
    """About the opening's rare, repeated and early words: those that come from a prompt."""
    words = re.findall(r"[^\W\d_]{3,20}", opening.lower())

    def salience(word: str, count: int) -> float:
        return count * rarity(word) / (1 + words.index(word) / 10)

    ranked = sorted(Counter(words).items(), key=lambda item: -salience(*item))
    topic = sorted((word for word, _ in ranked[:_TOPIC_WORDS]), key=words.index)
    return f"Write a text about {', '.join(topic)}."


class LeadIn:
    def __init__(self, model: "LanguageModel") -> None:
        self._model, self._tokenizer = model, model.tokenizer
        self._earlier = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]

    def ids(self, document: TokenIds, prompt: str | None) -> list[int]:
        """At least one token."""
        if prompt:
            return self._model.prompt_ids(prompt)
        if not self._tokenizer.chat_template:
            return self._tokenizer.encode("\n")
        opening = self._tokenizer.decode(document[:_OPENING].tolist())
        return self._turn(guessed_request(opening, self._rarity))

    def _turn(self, request: str) -> list[int]:
        """A chat turn without the template's preamble, which costs time and tells nothing."""
        render, turn = self._tokenizer.apply_chat_template, {"role": "user", "content": request}
        earlier = render(self._earlier, return_dict=False)
        whole = render([*self._earlier, turn], add_generation_prompt=True, return_dict=False)
        if whole[: len(earlier)] != earlier:
            return self._model.prompt_ids(request)
        ids, opener = whole[len(earlier) :], self._tokenizer.bos_token_id
        return [opener, *ids] if whole[0] == opener != ids[0] else ids

    def _rarity(self, word: str) -> float:
        # Vocabularies list common tokens first.
        rank = min(sum(self._tokenizer.encode(f" {word}", add_special_tokens=False)), 12000)
        return math.log1p(rank / 1500)
