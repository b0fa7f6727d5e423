"""llama.cpp's server, through its own routes: they take token ids, and tell the probabilities
that are left after every sampler. Penalties there count the prompt and the answer alike, so a
token weighs the same once it has become part of the prompt."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import ClassVar

import orjson

from pivotmark.generate.upstream import template
from pivotmark.generate.upstream.backend import (
    Backend,
    CannotMark,
    Continuation,
    Obstacle,
    Partial,
    ServerStep,
    Token,
    media_obstacle,
    offers_tools,
)
from pivotmark.generate.upstream.slots import Slots
from pivotmark.upstream.client import Client, Json
from pivotmark.upstream.llama_cpp import ONE_TOKEN, piece_of, render

CANDIDATES = 40  # the server's default top-k, so as a rule all of them
_NOT_FOR_A_STEP = frozenset(
    {"messages", "tools", "tool_choice", "max_tokens", "max_completion_tokens", "n", "logprobs"}
)
_FIELDS = ["tokens", "stop_type", "truncated", "completion_probabilities"]
_FIRST_FIELDS = [*_FIELDS, "model", "timings/cache_n"]
_STEP = ONE_TOKEN | {
    "cache_prompt": True,
    "n_probs": CANDIDATES,
    "post_sampling_probs": True,
    "return_tokens": True,
    "response_fields": _FIELDS,
}
# For a token that ends inside a character, the server lists no probabilities.
_ENDS_INSIDE_CHARACTER = re.compile(
    rb"(?:[\xc0-\xdf]|[\xe0-\xef].?|[\xf0-\xf7].{0,2})\Z", re.DOTALL
)
_REASONING = re.compile(r"think|thought|reason|<\|channel", re.IGNORECASE)


class LlamaCpp(Backend):
    name = "llama.cpp"
    stream_fields: ClassVar[Json] = {"timings_per_token": True}

    async def probe(self, client: Client, model: str, props: Json) -> "LlamaCpp":
        async def ask(**more: object) -> Json:
            return await client.call("/completion", {"model": model, "prompt": "One day"} | more)

        # The grammar ends the answer at once, so that the server's own length limit shows.
        limited = await ask(grammar='root ::= "."', id_slot=0, ignore_eos=False)
        reply = await ask(n_predict=1, ignore_eos=True, id_slot=props["total_slots"] - 1)
        self.model, settings = reply["model"], reply["generation_settings"]
        self.defaults = settings | {"max_tokens": limited["generation_settings"]["n_predict"]}
        self.end_ids = {bias["token"] for bias in settings["logit_bias"] if bias["bias"] is None}
        if settings.get("grammar"):
            raise CannotMark("it was started with a grammar, which starts anew at every request")
        if obstacle := self._sampler_obstacle({}):
            raise CannotMark(obstacle.cause)

        self._slots = Slots(props["total_slots"])
        self._keeps_slots = (await ask(n_predict=1, id_slot=0))["timings"]["cache_n"] > 0
        if not self._keeps_slots:
            self.advice = (
                "llama-server empties idle slots, which slows concurrent answers to long prompts; "
                "start it with --no-cache-idle-slots"
            )
        self.reasons = bool(_REASONING.search(props.get("chat_template", "")))
        self._call_opening = await template.call_opening(partial(render, client), model)
        self.call_markers = template.call_markers(self._call_opening)
        await self._check_probabilities(client, model)
        return self

    async def _check_probabilities(self, client: Client, model: str) -> None:
        body = {"model": model, "prompt": "One day", "temperature": 1.0, "samplers": ["top_k"]}
        body |= {"top_k": 2, "ignore_eos": True, "n_predict": 1, "n_probs": 4}
        for seed in range(8):
            reply = await client.call(
                "/completion", body | {"seed": seed, "post_sampling_probs": True}
            )
            for listed in reply.get("completion_probabilities", ()):
                if abs(sum(each["prob"] for each in listed.get("top_probs", ())) - 1) < 1e-3:
                    return
        raise CannotMark("it does not tell its probabilities after sampling; update llama.cpp")

    def obstacle(self, body: Json) -> Obstacle | None:
        return super().obstacle(body) or self._sampler_obstacle(body) or media_obstacle(body)

    def is_bound(self, body: Json) -> bool:
        return super().is_bound(body) or "json_schema" in body or bool(body.get("grammar"))

    def forces_call(self, body: Json) -> bool:
        is_required = offers_tools(body) and body.get("tool_choice") == "required"
        return is_required and bool(self.call_markers)

    def _sampler_obstacle(self, body: Json) -> Obstacle | None:
        """These keep a state through an answer, or draw numbers of their own from its seed."""
        used = {
            "mirostat": self.setting(body, "mirostat"),
            "xtc_probability": self.setting(body, "xtc_probability"),
            "adaptive_target": "adaptive" in str(self.setting(body, "samplers")),
        }
        for name in (name for name, value in used.items() if value):
            return Obstacle("unsupported", name, f"{name} cannot be followed token by token")
        return None

    @asynccontextmanager
    async def place(self, body: Json) -> AsyncIterator[Json]:
        async with self._slots.lend(body) as slot:
            # A server that empties a slot brings the prompt back only if it picks the slot itself.
            yield {"id_slot": slot if self._keeps_slots else -1}

    async def continuation(self, client: Client, body: Json, begun: Partial) -> Continuation:
        if "messages" not in body:
            prompt = body["prompt"]
        elif begun.tokens > 1:  # more than its one token of prose: a reasoning block, if empty
            prompt = await template.prompt_with(partial(render, client), body, begun)
        else:
            prompt = await render(client, body) + begun.prose
        text = {"model": body.get("model"), "content": prompt, "add_special": True}
        ids = (await client.call("/tokenize", text))["tokens"]
        request = {name: value for name, value in body.items() if name not in _NOT_FOR_A_STEP}
        # A marker may be a special token, which writes nothing unless it is preserved.
        request["preserved_tokens"] = self.call_markers if offers_tools(body) else ()
        if self.forces_call(body):
            request["ignore_eos"] = True
        return _Ids(self, client, request | _STEP, ids)

    def call_request(self, body: Json, begun: Partial) -> Json:
        # "required" puts the grammar of calls in force from the start, and not from a marker on.
        return begun.continued(body, self._call_opening) | {"tool_choice": "required"}


class _Ids(Continuation):
    def __init__(self, backend: LlamaCpp, client: Client, request: Json, ids: list[int]) -> None:
        super().__init__()
        self._backend, self._client, self._request = backend, client, request
        self._ids = orjson.dumps(ids)[:-1]  # as JSON, without its closing bracket
        self._pieces: dict[int, bytes] = {}
        self._midway = False
        self.prompt.tokens = len(ids)

    def append(self, token: Token) -> None:
        self._ids += b",%d" % token.id  # type: ignore[str-format]

    async def step(self, seed: int, most_tokens: int) -> ServerStep:
        request = self._request | {"prompt": orjson.Fragment(self._ids + b"]"), "seed": seed}
        if not self._midway:
            request["response_fields"] = _FIRST_FIELDS
        reply = await self._client.call("/completion", request, midway=self._midway)
        if not self._midway:
            self._midway, self.prompt.cached = True, reply.get("timings/cache_n", 0)
            self._backend.is_stale |= reply["model"] != self._backend.model
        if not reply["tokens"]:  # the prompt was empty
            return ServerStep(Token(b"", length=0), {}, "stop")
        [sampled] = reply["tokens"]
        if reply["stop_type"] == "eos":
            return ServerStep(Token(b"", sampled), {}, "stop")
        finish_reason = "length" if reply["truncated"] else None
        if not (listed := reply.get("completion_probabilities")):
            return ServerStep(Token(await self._piece(sampled), sampled), {}, finish_reason)
        candidates: dict[bytes, tuple[float, int | None]] = {}
        for each in listed[0]["top_probs"]:
            piece = bytes(each["bytes"])
            whole = piece.isascii() or not _ENDS_INSIDE_CHARACTER.search(piece)
            if piece and whole and each["id"] not in self._backend.end_ids:
                candidates.setdefault(piece, (each["prob"], each["id"]))
        return ServerStep(Token(bytes(listed[0]["bytes"]), sampled), candidates, finish_reason)

    async def _piece(self, token: int) -> bytes:
        if token not in self._pieces:
            body = {"model": self._request.get("model"), "content": [token], "with_pieces": True}
            [found] = (await self._client.call("/tokenize", body, midway=True))["tokens"]
            self._pieces[token] = piece_of(found)
        return self._pieces[token]
