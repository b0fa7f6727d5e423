"""Any other server of the OpenAI API that lists log probabilities and continues a partial answer.
The API promises little about either, so the probe tries what the mark relies on."""

import math
import re
from collections.abc import Awaitable, Callable

from pivotmark.generate.upstream.backend import Backend, CannotMark, Obstacle, Partial, offers_tools
from pivotmark.generate.upstream.logprobs import LISTED, Sampled, Shaping, TextContinuation
from pivotmark.upstream.client import Client, Json
from pivotmark.upstream.openai_api import CHAT, COMPLETIONS

_QUESTION = {"role": "user", "content": "Tell me a story."}
# A penalty would miss the tokens that have become prompt, a grammar would start anew at each step,
# and the list shows no bias.
_UNKNOWABLE: Json = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "repetition_penalty": 1,
    "repeat_penalty": 1,
    "min_tokens": 0,
    "logit_bias": {},
    **dict.fromkeys(("structured_outputs", "guided_json", "guided_regex", "grammar")),
}
_NOT_FOR_A_STEP = frozenset({"stop", "max_completion_tokens", "n", "stream", "stream_options"})
_NOISE = 0.25  # in a log probability, between two ways of batching the same tokens
_TAIL_DRAWS = 40


class OpenAiApi(Backend):
    name = "an OpenAI-compatible server"
    reasons = True  # for all we know
    call_markers = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<function=")
    _lists_after_temperature = False

    async def probe(self, client: Client, model: str) -> "OpenAiApi":
        self.model, self.defaults = model, {"temperature": 1.0, "top_p": 1.0}

        async def sample(begun: str, temperature: float, tokens: int = 1, seed: int = 0) -> Sampled:
            body = {"model": model, "messages": [_QUESTION], "temperature": temperature}
            continuation = await self.continuation(client, body, Partial(begun))
            return await continuation.sample(seed, tokens)

        start = await _plain_start(sample)
        begun = "".join(each["token"] for each in start[:-1])
        again = await sample(begun, 1.0)
        if not again.logprobs or not _agree(start[-1], again.logprobs[0], 1.0):
            raise CannotMark("it does not continue a partial answer as it would have gone on")
        if again.text != again.logprobs[0]["token"]:
            raise CannotMark("it repeats or trims a partial answer, and does not just go on")
        spaced = await sample(begun + "\n", 1.0)
        if spaced.logprobs and _agree(start[-1], spaced.logprobs[0], 1.0):
            raise CannotMark("it trims the white space at the end of a partial answer")
        cooler = (await sample(begun, 0.5)).logprobs
        if cooler and not _agree(start[-1], cooler[0], 1.0):
            self._lists_after_temperature = True
            if not _agree(start[-1], cooler[0], 0.5):
                raise CannotMark("its log probabilities follow no known rule of temperature")

        listed = again.logprobs[0]["top_logprobs"]
        if _least_tail_at_two(listed) > 0.25:
            texts = {each["token"] for each in listed}
            for seed in range(_TAIL_DRAWS):
                if (await sample(begun, 2.0, seed=seed)).text not in texts:
                    break
            else:
                raise CannotMark("it cuts off unlikely tokens by a top-k or min-p of its own")
        return self

    def obstacle(self, body: Json) -> Obstacle | None:
        for name in (name for name, off in _UNKNOWABLE.items() if body.get(name, off) != off):
            return Obstacle("unsupported", name, f"{name} cannot be kept exact on this server")
        return super().obstacle(body)

    def forces_call(self, body: Json) -> bool:
        choice = body.get("tool_choice")
        is_named = isinstance(choice, dict) and "function" in choice
        return offers_tools(body) and (is_named or choice == "required")

    async def continuation(self, client: Client, body: Json, begun: Partial) -> "_Prefill":
        request = {name: value for name, value in body.items() if name not in _NOT_FOR_A_STEP}
        request = self.defaults | request
        shaping = Shaping.of(request, self._lists_after_temperature)
        return _Prefill(client, request, begun, shaping)


async def _plain_start(sample: Callable[..., Awaitable[Sampled]]) -> list[Json]:
    """The first tokens of a sampled answer, if they are words that text can hold."""
    for seed in range(8):
        start = (await sample("", 1.0, 3, seed)).logprobs
        if not start or not all(len(each.get("top_logprobs") or ()) > 1 for each in start):
            raise CannotMark("it lists no top log probabilities")
        if len(start) > 1 and all(re.fullmatch(r" ?[!-~]+", each["token"]) for each in start):
            return start
    raise CannotMark("its answers do not begin with plain words, so the probe cannot try it")


def _agree(one: Json, other: Json, temperature: float) -> bool:
    """Whether `other` lists the likeliest tokens of `one`, as they are at this temperature."""
    theirs = {each["token"]: each["logprob"] * temperature for each in other["top_logprobs"]}
    likeliest = sorted(one["top_logprobs"], key=lambda each: -each["logprob"])[:5]
    shifts = [each["logprob"] - theirs.get(each["token"], -math.inf) for each in likeliest]
    return max(shifts) - min(shifts) < 2 * _NOISE


def _least_tail_at_two(listed: list[Json]) -> float:
    """At temperature 2, the least chance of a token beyond the list, if none is cut off."""
    chances = [math.exp(each["logprob"]) for each in listed]
    tail = max(0.0, 1 - sum(chances) - 1e-3) / math.sqrt(max(min(chances), 1e-9))
    return tail / (tail + sum(map(math.sqrt, chances)))


class _Prefill(TextContinuation):
    def __init__(self, client: Client, request: Json, begun: Partial, shaping: Shaping) -> None:
        super().__init__(shaping)
        self._client, self._request = client, request
        self._begun = Partial(begun.prose, begun.reasoning)

    async def sample(self, seed: int, tokens: int) -> Sampled:
        request: Json = self._request | {"seed": seed, "max_tokens": tokens}
        if "messages" not in request:
            route = COMPLETIONS
            request |= {"prompt": request["prompt"] + self.text, "logprobs": LISTED}
        else:
            route = CHAT
            request |= {"logprobs": True, "top_logprobs": LISTED}
            if self._begun.prose or self.text:
                request = self._begun.continued(request, self.text)
        reply = await self._client.call(route, request, midway=bool(self.text))
        [choice] = reply["choices"]
        text = choice["text"] if route == COMPLETIONS else choice["message"].get("content")
        return Sampled(
            text or "",
            _by_token(choice.get("logprobs") or {}),
            choice["finish_reason"] != "length",
            (reply.get("usage") or {}).get("prompt_tokens", 0),
        )


def _by_token(logprobs: Json) -> list[Json]:
    """The completions route has an older shape, in which a sampled token joins the list."""
    if "tokens" not in logprobs:
        return logprobs.get("content") or []
    shaped = []
    for token, top in zip(logprobs["tokens"], logprobs["top_logprobs"], strict=True):
        likeliest = sorted(top, key=top.get, reverse=True)[:LISTED]
        listed = [{"token": text, "logprob": top[text]} for text in likeliest]
        shaped.append({"token": token, "top_logprobs": listed})
    return shaped
