"""One marked answer, told as deltas of the OpenAI API.

Prose is written a token at a time, and the key chooses. Reasoning blocks and tool calls have a
syntax that only the server knows, so it writes them itself, before the prose and after it.
"""

import codecs
import math
import re
from collections.abc import Callable
from contextlib import aclosing

import numpy as np

from pivotmark.generate.sampler import Sampler
from pivotmark.generate.upstream.backend import (
    CHAT,
    Backend,
    Continuation,
    Partial,
    offers_tools,
)
from pivotmark.generate.upstream.client import Client, Json, UpstreamFailure
from pivotmark.generate.upstream.stops import Stops

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_CALL_FIELDS = ("tool_calls", "function_call")
# A server that holds text back may send much at once. Only its first word may go unmarked.
_FIRST_WORD = re.compile(r"\s*\S{1,24}")
_TRIES_FOR_A_CALL = 32


class Answer:
    def __init__(
        self,
        backend: Backend,
        client: Client,
        body: Json,
        sampler: Sampler,
        rng: np.random.Generator,
        tell: Callable[[Json], None],
    ) -> None:
        self._backend, self._client, self._body = backend, client, body
        self._rng, self._tell = rng, tell
        self._sequence = sampler.start(rng)
        limit = backend.setting(body, "max_tokens", -1)
        self._most_tokens = math.inf if limit < 0 else limit
        self.written = Partial()
        self.ids: list[int] = []  # of the prose, where the server tells them
        self.prompt_tokens = self.cached_tokens = 0
        self.is_marked = self.has_call = False

    async def write(self) -> str:
        """Write it all, and give the finish reason."""
        async with self._backend.place(self._body) as place:
            self._body = self._body | place
            if "messages" in self._body and (self._backend.reasons or offers_tools(self._body)):
                # Stop sequences are ours to find: the server would cut a token short for them.
                unstopped = {name: value for name, value in self._body.items() if name != "stop"}
                if finish_reason := await self._relay(unstopped, is_opening=True):
                    return finish_reason
            return await self._prose()

    async def _prose(self) -> str:
        written, sequence = self.written, self._sequence
        continuation = await self._backend.continuation(self._client, self._body, written)
        stop = self._backend.setting(self._body, "stop", [])
        markers = self._backend.call_markers if offers_tools(self._body) else ()
        stops = Stops([*stop, *markers])
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        text, written.prose, begun_with = written.prose, "", written.tokens
        if text:
            sequence.append(text)
        finish_reason = None
        while True:
            self._say(stops.add(text))
            if stops.found in stop:
                finish_reason, stops.held = "stop", ""
            elif stops.found and not finish_reason:
                if finish_reason := await self._call():
                    stops.held = ""
                else:
                    text, stops = stops.held, Stops(stop)
                    continue
            if finish_reason or written.tokens >= self._most_tokens:
                self._say(stops.held)
                self._count_prompt(continuation, begun_with)
                return finish_reason or "length"
            step = await continuation.step(self._seed())
            self.is_marked |= step.is_open and not sequence.in_opening
            token, finish_reason = step.chosen_by(sequence), step.finish_reason
            written.tokens += token.count
            text = decode(token.piece)
            if finish_reason != "stop":
                continuation.append(token)
                self.ids += [] if token.id is None else [token.id]

    def _say(self, text: str) -> None:
        if text:
            self.written.prose += text
            self._tell({"content": text})

    def _count_prompt(self, continuation: Continuation, begun_with: int) -> None:
        if not self.prompt_tokens:
            self.prompt_tokens = max(0, (continuation.prompt_tokens or 0) - begun_with)
            self.cached_tokens = min(continuation.cached_tokens, self.prompt_tokens)

    async def _call(self) -> str | None:
        """The model began a tool call. Asking until the server begins one too keeps its chance."""
        if self.written.tokens >= self._most_tokens:
            return "length"
        request = self._backend.call_request(self._body, self.written)
        for _ in range(_TRIES_FOR_A_CALL):
            if finish_reason := await self._relay(request, is_opening=False):
                return finish_reason
        return None

    async def _relay(self, request: Json, *, is_opening: bool) -> str | None:
        """Pass on the server's own stream, and give its finish reason; None if prose comes first.

        At the opening, that prose is kept as the answer's first word.
        """
        request = request | {"seed": self._seed(), "stream": True}
        request |= {"stream_options": {"include_usage": True}, **self._backend.stream_fields}
        if self._most_tokens < math.inf:
            request["max_tokens"] = self._most_tokens - self.written.tokens
        prose, tokens, finish_reason = "", 0, None
        async with aclosing(self._client.events(CHAT, request)) as chunks:
            async for chunk in chunks:
                choice = (chunk.get("choices") or [{}])[0]
                delta = {name: value for name, value in choice.get("delta", {}).items() if value}
                delta.pop("role", None)
                tokens = self._counted(chunk, tokens + bool(delta), is_opening)
                finish_reason = choice.get("finish_reason") or finish_reason
                self.has_call |= any(name in delta for name in _CALL_FIELDS)
                if not self.has_call:
                    prose += delta.pop("content", "")
                if delta and (is_opening or self.has_call):
                    self._pass_on(delta)
                if not self.has_call and prose.strip():
                    break
        if is_opening and (word := _FIRST_WORD.match(prose)) and not self.has_call:
            self.written.prose, self.written.tokens = word[0], tokens
            return None
        if not (is_opening or self.has_call or finish_reason == "length"):
            return None
        if not finish_reason:
            raise UpstreamFailure("the upstream ended its stream with no finish reason")
        self.written.tokens += tokens
        return finish_reason

    def _pass_on(self, delta: Json) -> None:
        for name in (name for name in _REASONING_FIELDS if name in delta):
            self.written.reasoning[name] = self.written.reasoning.get(name, "") + delta[name]
        self._tell(delta)

    def _counted(self, chunk: Json, estimate: int, is_opening: bool) -> int:
        """The tokens of a stream so far, by the server's own count where it gives one."""
        usage, timings = chunk.get("usage") or {}, chunk.get("timings") or {}
        if is_opening and (usage or timings):
            self.cached_tokens = timings.get("cache_n", 0)
            read = self.cached_tokens + timings.get("prompt_n", 0)
            self.prompt_tokens = usage.get("prompt_tokens", read)
        return usage.get("completion_tokens") or timings.get("predicted_n") or estimate

    def _seed(self) -> int:
        return int(self._rng.random() * 2**31)
