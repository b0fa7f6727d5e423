"""Deltas of answers, as the OpenAI API's chunks or as its one whole reply."""

import secrets
import time
from collections.abc import Callable

from pivotmark.proxy.request import Request
from pivotmark.upstream.client import Json

FIELD = "pivotmark"  # of a reply, or of a stream's last choice: whether it was marked


class WholeReply:
    def __init__(self, request: Request, model: str, count: int) -> None:
        self._is_chat = request.is_chat
        self._head: Json = {
            "id": ("chatcmpl-" if request.is_chat else "cmpl-") + secrets.token_hex(16),
            "object": "chat.completion" if request.is_chat else "text_completion",
            "created": int(time.time()),
            "model": model,
        }
        self._messages: list[Json] = [{"role": "assistant"} for _ in range(count)]
        self._finish_reasons: list[str | None] = [None] * count

    def tell(self, index: int, delta: Json) -> None:
        _merge(self._messages[index], delta)

    def finish(self, index: int, finish_reason: str) -> None:
        self._finish_reasons[index] = finish_reason

    def close(self, usage: Json, mark: Json) -> Json | None:
        choices = []
        for index, message in enumerate(self._messages):
            calls = message.get("tool_calls") or message.get("function_call")
            message.setdefault("content", None if calls else "")
            for call in message.get("tool_calls", ()):
                call.pop("index", None)
            said = {"message": message} if self._is_chat else {"text": message["content"]}
            choices.append(_choice(index, said, self._finish_reasons[index]))
        return self._head | {"choices": choices, "usage": usage, FIELD: mark}


class Streamed(WholeReply):
    def __init__(
        self, request: Request, model: str, count: int, send: Callable[[Json], None]
    ) -> None:
        super().__init__(request, model, count)
        self._send, self._wants_usage = send, request.wants_usage
        self._unopened, self._unfinished = set(range(count)), count
        if request.is_chat:
            self._head["object"] = "chat.completion.chunk"
        if request.wants_usage:
            self._head["usage"] = None

    def tell(self, index: int, delta: Json) -> None:
        self._send(self._chunk(index, delta, None))

    def finish(self, index: int, finish_reason: str) -> None:
        self._unfinished -= 1
        self._last = self._chunk(index, {}, finish_reason)
        if self._unfinished:
            self._send(self._last)

    def close(self, usage: Json, mark: Json) -> None:
        self._send(self._last | {FIELD: mark})
        if self._wants_usage:
            self._send(self._head | {"choices": [], "usage": usage, FIELD: mark})

    def _chunk(self, index: int, delta: Json, finish_reason: str | None) -> Json:
        if self._is_chat and index in self._unopened:
            self._unopened.remove(index)
            self._send(self._chunk(index, {"role": "assistant", "content": ""}, None))
        said = {"delta": delta} if self._is_chat else {"text": delta.get("content", "")}
        return self._head | {"choices": [_choice(index, said, finish_reason)]}


def _choice(index: int, said: Json, finish_reason: str | None) -> Json:
    return {"index": index, **said, "logprobs": None, "finish_reason": finish_reason}


def _merge(whole: Json, delta: Json) -> None:
    """Add a delta as clients do: text grows, and each tool call is known by its index."""
    for name, value in delta.items():
        if name == "tool_calls":
            calls = {call.get("index"): call for call in whole.get(name, ())}
            for call in value:
                _merge(calls.setdefault(call.get("index"), {}), call)
            whole[name] = list(calls.values())
        elif isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif isinstance(value, str) and name not in ("id", "type"):
            whole[name] = whole.get(name, "") + value
        elif value is not None:
            whole.setdefault(name, value)
