"""Candidates from a server that lists only the model's own likeliest tokens, as text.

Such a list comes before temperature, truncation and penalties, and servers apply those in
different orders. So the key gets only the tokens that survive in every order and that no penalty
touches. Between those, the ratios are known. Any other token stands whenever the server samples it.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from pivotmark.generate.upstream.backend import Continuation, ServerStep, Token
from pivotmark.upstream.client import Json
from pivotmark.upstream.openai_api import NOT_TEXT

LISTED = 20  # the most that the OpenAI API gives
_ROUNDING = 1e-3
_LONGEST_RUN = 8  # tokens


@dataclass(frozen=True, slots=True)
class Shaping:
    """What the server does to the listed probabilities before it samples."""

    temperature: float
    top_p: float = 1.0
    top_k: int = 0
    min_p: float = 0.0
    lists_after_temperature: bool = False

    @classmethod
    def of(cls, settings: Json, lists_after_temperature: bool = False) -> "Shaping":
        cuts = {name: settings[name] for name in ("top_p", "top_k", "min_p") if name in settings}
        return cls(settings["temperature"], lists_after_temperature=lists_after_temperature, **cuts)

    def candidates(self, listed: list[Json], penalised: str = "") -> dict[str, float]:
        """Penalties may lower, never raise, any token that occurs in the text `penalised`."""
        listed = sorted(listed, key=lambda each: -each["logprob"])
        listed = listed[: self.top_k] if self.top_k > 0 else listed
        scale = self.temperature if self.lists_after_temperature else 1.0
        logits = [(each["logprob"] - listed[0]["logprob"]) * scale for each in listed]
        texts = [each["token"] for each in listed]
        untouched = [not (penalised and (text in penalised or "\ufffd" in text)) for text in texts]
        before = [math.exp(logit) for logit in logits]
        after = [math.exp(logit / self.temperature) for logit in logits]
        count = min(self._survivors(before, untouched), self._survivors(after, untouched))
        candidates: dict[str, float] = {}
        total = sum(after)
        for text, weight, is_known in zip(texts[:count], after, untouched, strict=False):
            is_plain = _can_end_prompt(text) and not NOT_TEXT.fullmatch(text)
            if is_known and is_plain and weight and texts.count(text) == 1:
                candidates[text] = weight / total
        return candidates

    def _survivors(self, weights: list[float], untouched: list[bool]) -> int:
        """How many surely pass top-p and min-p, whatever lies beyond the list."""
        ahead = 0.0
        behind = sum(weight for weight, known in zip(weights, untouched, strict=True) if known)
        for rank, weight in enumerate(weights):
            past_top_p = self.top_p < 1 and ahead >= (self.top_p - _ROUNDING) * (ahead + behind)
            if past_top_p or weight < self.min_p * (1 + _ROUNDING):
                return rank
            ahead += weight
            behind -= weight * untouched[rank]
        return len(weights)


class Sampled(NamedTuple):
    text: str
    logprobs: list[Json]  # for each token: "token", "logprob" and "top_logprobs"
    ended: bool
    prompt_tokens: int


class TextContinuation(Continuation):
    """The server gets the answer as text, and cuts it into tokens anew at each step."""

    def __init__(self, shaping: Shaping) -> None:
        super().__init__()
        self._shaping = shaping
        self.text = ""

    @abstractmethod
    async def sample(self, seed: int, tokens: int) -> Sampled: ...

    def penalised(self) -> str:
        return ""

    def append(self, token: Token) -> None:
        self.text += token.piece.decode()

    async def step(self, seed: int, most_tokens: int) -> ServerStep:
        sampled = await self.sample(seed, 1)
        self.prompt.tokens = self.prompt.tokens or sampled.prompt_tokens
        if sampled.ended:
            return ServerStep(Token(sampled.text.encode()), {}, "stop")
        if not sampled.logprobs or not _can_end_prompt(sampled.logprobs[0]["token"]):
            return await self._run_on(seed, sampled, min(most_tokens, _LONGEST_RUN))
        first = sampled.logprobs[0]
        candidates = self._shaping.candidates(first.get("top_logprobs") or [], self.penalised())
        if first["token"] != sampled.text:  # a parser on the server has changed it
            candidates = {}
        listed = {text.encode(): (weight, None) for text, weight in candidates.items()}
        return ServerStep(Token(sampled.text.encode()), dict(listed))

    async def _run_on(self, seed: int, sampled: Sampled, most_tokens: int) -> ServerStep:
        """Let the server go on to where a prompt can end. The same seed repeats the way there."""
        start, length = sampled.text.rstrip("\ufffd"), 1
        text = start
        while length < most_tokens and not sampled.ended:
            longer = await self.sample(seed, length + 1)
            if not longer.text.startswith(text):
                break
            sampled, text, length = longer, longer.text.rstrip("\ufffd"), length + 1
            if text != start and _can_end_prompt(text[-1]):
                break
        return ServerStep(
            Token(text.encode(), length=length), {}, "stop" if sampled.ended else None
        )


def _can_end_prompt(piece: str) -> bool:
    """Text cannot hold half a character, and its last white space is cut into other tokens than
    the model wrote: two line ends become one token, which elsewhere never stands before a word."""
    return bool(piece) and "\ufffd" not in piece and not piece[-1].isspace()
