"""One marked answer, told as deltas of the OpenAI API.

Prose is written a token at a time, and the key chooses. Reasoning blocks and tool calls have a
syntax that only the server knows, so it writes them itself, before the prose and after it.
"""

import asyncio
import codecs
import re
from collections.abc import Callable, Coroutine, Iterable
from contextlib import aclosing
from typing import Any

import numpy as np

from pivotmark.generate.upstream.backend import (
    Backend,
    Continuation,
    Partial,
    PromptSize,
    offers_tools,
)
from pivotmark.generate.upstream.choosers import Chooser, Choosers, Chosen, new_seed
from pivotmark.generate.upstream.stops import Stops
from pivotmark.upstream.client import Client, Json, UpstreamError, UpstreamFailure
from pivotmark.upstream.openai_api import CHAT

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_CALL_FIELDS = ("tool_calls", "function_call")
# A server that holds text back may send much at once. Only its first word may go unmarked.
_FIRST_WORD = re.compile(r"\s*\S{1,24}")
_TRIES_FOR_A_CALL = 32
_NO_LIMIT = 2**62


class MarkedAnswer:
    def __init__(
        self,
        backend: Backend,
        client: Client,
        body: Json,
        choosers: Choosers,
        rng: np.random.Generator,
        tell: Callable[[Json], None],
    ) -> None:
        self._backend, self._client, self._body = backend, client, body
        self._choosers, self._rng, self._tell = choosers, rng, tell
        limit = backend.setting(body, "max_tokens", -1)
        self._most_tokens = _NO_LIMIT if limit < 0 else limit
        self.written, self.prompt = Partial(), PromptSize()
        self.ids: list[int] = []  # of the prose, where the server tells them
        self.is_marked = self.has_call = False

    async def write(self) -> str:
        """Write it all, and give the finish reason."""
        async with self._backend.place(self._body) as place:
            body = self._body = self._body | place
            if "messages" in body and (self._backend.reasons or offers_tools(body)):
                # Stop sequences are ours to find: the server would cut a token short for them.
                unstopped = {name: value for name, value in body.items() if name != "stop"}
                if self._left and (finish_reason := await self._relay(unstopped, is_opening=True)):
                    return finish_reason
            continuation = await self._backend.continuation(self._client, body, self.written)
            begun_with = self.written.tokens
            finish_reason = await self._prose(continuation)
        if not self.prompt.tokens:
            self.prompt.tokens = max(0, continuation.prompt.tokens - begun_with)
            self.prompt.cached = min(continuation.prompt.cached, self.prompt.tokens)
        return finish_reason

    @property
    def _left(self) -> int:
        return max(0, self._most_tokens - self.written.tokens)

    async def _prose(self, continuation: Continuation) -> str:
        stop = self._backend.setting(self._body, "stop", [])
        markers = self._backend.call_markers if offers_tools(self._body) else ()
        stops, chooser = Stops([*stop, *markers]), self._choosers(self._rng)
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        text, self.written.prose, finish_reason = self.written.prose, "", None
        if text:
            chooser.begin_with(text)
        while True:
            self._say(stops.add(text))
            if stops.found in stop:
                return "stop"
            if stops.found:
                if called := await self._call():
                    return called
                text, stops = stops.held, Stops(stop)
                continue
            if finish_reason or not self._left:
                self._say(stops.held)
                return finish_reason or "length"
            tokens, finish_reason, is_keyed = await self._next(chooser, continuation)
            self.is_marked |= is_keyed
            self.written.tokens += sum(token.length for token in tokens)
            text = decode(b"".join(token.piece for token in tokens))
            for token in tokens[:-1] if finish_reason == "stop" else tokens:
                continuation.append(token)
                self.ids += [] if token.id is None else [token.id]

    async def _next(self, chooser: Chooser, continuation: Continuation) -> Chosen:
        try:
            return await chooser.next(continuation, self._left)
        except UpstreamError as error:
            # The answer has filled the context, and the server takes that for too long a prompt.
            if self.written.tokens and error.status == 400 and "context" in str(error).lower():
                return Chosen([], "length")
            raise

    def _say(self, text: str) -> None:
        if text:
            self.written.prose += text
            self._tell({"content": text})

    async def _call(self) -> str | None:
        """The model began a tool call. Asking until the server begins one too keeps its chance."""
        if not self._left:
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
        seed = request["seed"] if is_opening and "seed" in request else new_seed(self._rng)
        request = request | {"seed": seed, "stream": True}
        request |= {"stream_options": {"include_usage": True}, **self._backend.stream_fields}
        if self._most_tokens < _NO_LIMIT:
            request["max_tokens"] = self._left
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
            self.prompt.cached = timings.get("cache_n", 0)
            read = self.prompt.cached + timings.get("prompt_n", 0)
            self.prompt.tokens = usage.get("prompt_tokens", read)
        return usage.get("completion_tokens") or timings.get("predicted_n") or estimate


async def together(works: Iterable[Coroutine[Any, Any, Any]]) -> None:
    """Run them side by side. The first to fail stops the others, and its error is raised."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for work in works:
                tasks.create_task(work)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
