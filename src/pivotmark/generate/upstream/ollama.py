"""Ollama. Most of its templates close a partial answer, so the prompt is rendered once and then
continued raw. Settings are those that its OpenAI routes would use."""

import re
from contextlib import suppress
from functools import partial

import orjson

from pivotmark.generate.upstream import template
from pivotmark.generate.upstream.backend import (
    Backend,
    CannotMark,
    Obstacle,
    Partial,
    media_obstacle,
)
from pivotmark.generate.upstream.logprobs import LISTED, Sampled, Shaping, TextContinuation
from pivotmark.upstream.client import Client, Json
from pivotmark.upstream.openai_api import CHAT

_DEFAULTS = {"top_k": 40, "repeat_penalty": 1.1, "repeat_last_n": 64}
_OPENAI_DEFAULTS = {"temperature": 1.0, "top_p": 1.0}
_PENALTIES = {"repeat_penalty": 1, "frequency_penalty": 0, "presence_penalty": 0}  # when off
_OPTIONS = ("temperature", "top_p", "top_k", "min_p", "repeat_last_n", *_PENALTIES)
# Ollama shifts a full context and goes on, for ten times its default length.
_MOST_TOKENS = 40_960


class Ollama(Backend):
    name = "Ollama"

    async def probe(self, client: Client, model: str) -> "Ollama":
        shown = await client.call("/api/show", {"model": model})
        self.model = model
        self.defaults = _DEFAULTS | _parameters(shown.get("parameters", "")) | _OPENAI_DEFAULTS
        limit = self.defaults.get("num_predict", 0)
        self.defaults["max_tokens"] = limit if limit > 0 else _MOST_TOKENS
        self.reasons = "thinking" in shown.get("capabilities", ())
        if obstacle := self._sampler_obstacle({}):
            raise CannotMark(obstacle.cause)
        if self.defaults["repeat_penalty"] != 1:
            self.advice = (
                f"{model} has a repeat penalty, under which recent words cannot carry the mark; "
                "for a stronger mark, add `PARAMETER repeat_penalty 1` to its Modelfile"
            )
        question = {"model": model, "messages": [{"role": "user", "content": "Tell a story."}]}
        greedy = await self.continuation(client, question | {"temperature": 0.0}, Partial())
        if not any(each.get("top_logprobs") for each in (await greedy.sample(0, 4)).logprobs):
            raise CannotMark("it lists no log probabilities; update Ollama, and use a local model")
        opening = await template.call_opening(partial(_render, client), model)
        self.call_markers = template.call_markers(opening)
        return self

    def obstacle(self, body: Json) -> Obstacle | None:
        return super().obstacle(body) or self._sampler_obstacle(body) or media_obstacle(body)

    def _sampler_obstacle(self, body: Json) -> Obstacle | None:
        """These could cut off any listed token, and the list would not show it."""
        for name, off in (_PENALTIES | {"typical_p": 1}).items():
            if self.setting(body, name, off) < off:
                cause = f"with {name} below {off}, Ollama's probabilities cannot be known"
                return Obstacle("unsupported", name, cause)
        return None

    async def continuation(self, client: Client, body: Json, begun: Partial) -> "_Raw":
        if begun.reasoning:
            prompt = await template.prompt_with(partial(_render, client), body, begun)
        else:
            prompt = await _render(client, body) + begun.prose
        options = {name: self.setting(body, name) for name in _OPTIONS}
        options = {name: value for name, value in options.items() if value is not None}
        return _Raw(client, body.get("model"), prompt, options)


def _parameters(listing: str) -> Json:
    """A Modelfile's settings, which Ollama lists one to a line."""
    found: Json = {"stop": []}
    for name, value in re.findall(r"^(\w+) +(.+)$", listing, re.MULTILINE):
        with suppress(orjson.JSONDecodeError):
            parsed = orjson.loads(value)
            found[name] = [*found["stop"], parsed] if name == "stop" else parsed
    return found


async def _render(client: Client, body: Json) -> str:
    route = CHAT if "messages" in body else "/api/generate"
    reply = await client.call(route, body | {"stream": False, "_debug_render_only": True})
    if "_debug_info" not in reply:
        raise CannotMark("it does not show the prompt that it renders; update Ollama")
    return reply["_debug_info"]["rendered_template"]


class _Raw(TextContinuation):
    def __init__(self, client: Client, model: str | None, prompt: str, options: Json) -> None:
        super().__init__(Shaping.of(options))
        self._client, self._model, self._prompt, self._options = client, model, prompt, options
        penalises = any(options.get(name, off) != off for name, off in _PENALTIES.items())
        self._window = options["repeat_last_n"] if penalises else 0

    def penalised(self) -> str:
        if self._window <= 0:
            return "" if self._window == 0 else self._prompt + self.text
        # No token holds two words, so the last n tokens lie within the last n words.
        whole = self._prompt + self.text
        earlier, *recent = whole.rsplit(None, self._window + 1)
        return whole[len(earlier) :] if len(recent) > self._window else whole

    async def sample(self, seed: int, tokens: int) -> Sampled:
        request = {
            "model": self._model,
            "prompt": self._prompt + self.text,
            "options": self._options | {"seed": seed, "num_predict": tokens, "stop": []},
            "raw": True,
            "think": False,
            "stream": False,
            "logprobs": True,
            "top_logprobs": LISTED,
        }
        reply = await self._client.call("/api/generate", request, midway=bool(self.text))
        ended = reply["done_reason"] != "length"
        return Sampled(
            reply["response"], reply.get("logprobs", []), ended, reply.get("prompt_eval_count", 0)
        )
