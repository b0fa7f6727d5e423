"""A caller's request: checked as far as the proxy reads it, and split into single answers."""

from typing import Annotated, Any

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pivotmark.generate.upstream.backend import Obstacle
from pivotmark.proxy.errors import Refused
from pivotmark.upstream.client import Json
from pivotmark.web.settings import MEGABYTE

MOST_ANSWERS = 128
MOST_BYTES = 100 * MEGABYTE  # of a request, counted once for each choice
_LIMITS = ("n_predict", "max_completion_tokens", "max_tokens")  # the first that is given holds
_FOR_THE_REPLY = ("n", "n_cmpl", "best_of", "seed", "echo", "stream", "stream_options", *_LIMITS)
_LOGPROBS = ("logprobs", "top_logprobs", "n_probs", "prompt_logprobs")

_Stop = Annotated[str, Field(max_length=1_000)]
_Limit = Annotated[int, Field(ge=-1, lt=2**31)]  # to llama.cpp, -1 is none


class _Checked(BaseModel):
    model_config = ConfigDict(strict=True)


class _Common(_Checked):
    model: str | None = None
    n: int = Field(1, ge=1, le=MOST_ANSWERS)
    best_of: int = 1
    seed: int | None = Field(None, lt=2**63)
    stream: bool = False
    stream_options: dict[str, Any] = {}
    stop: list[_Stop] = Field([], max_length=64)
    n_predict: _Limit = -1
    max_tokens: _Limit = -1
    max_completion_tokens: _Limit = -1
    temperature: float = Field(1, ge=0)
    top_p: float = Field(1, ge=0, le=1)
    top_k: int = 0
    min_p: float = 0
    typical_p: float = 1
    repeat_last_n: int = 0
    repeat_penalty: float = 1
    frequency_penalty: float = 0
    presence_penalty: float = 0
    response_format: dict[str, Any] = {}


class _Message(_Checked):
    role: str
    content: str | list[dict[str, Any]] | None = None


class _Chat(_Common):
    messages: list[_Message] = Field(min_length=1)


class _Completion(_Common):
    prompt: str | list[int] | list[str | list[int]] = Field(min_length=1)
    echo: bool = False


class Request:
    def __init__(self, data: bytes, *, is_chat: bool) -> None:
        try:
            given = orjson.loads(data)
        except orjson.JSONDecodeError:
            given = None
        if not isinstance(given, dict):
            raise Refused("the body is not a JSON object", None, "invalid_json")
        self.is_chat = is_chat
        self.body = body = {name: value for name, value in given.items() if value is not None}
        body.pop("prompt" if is_chat else "messages", None)
        if isinstance(body.get("stop"), str):
            body["stop"] = [body["stop"]]
        try:
            self._read = (_Chat if is_chat else _Completion).model_validate(body)
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0])
            raise Refused(f"{field}: {first['msg']}", field, "invalid_value") from None
        self.model, self.n, self.is_streamed = self._read.model, self._read.n, self._read.stream
        self.wants_usage = bool(self._read.stream_options.get("include_usage"))
        self.echoes = not is_chat and body.get("echo", False)
        prompt = body.get("prompt", "")
        is_batch = isinstance(prompt, list) and not isinstance(prompt[0], int)
        self._prompts = prompt if is_batch else [prompt]
        if len(self._prompts) * self.n > MOST_ANSWERS:
            cause = f"one request may ask for at most {MOST_ANSWERS} answers"
            raise Refused(cause, "prompt", "invalid_value")
        if len(data) * self.n > max(MOST_BYTES, len(data)):
            raise Refused("the request is too large for so many choices", "n", "invalid_value", 413)
        if self.echoes and not all(isinstance(prompt, str) for prompt in self._prompts):
            raise Refused("echo needs a prompt of text", "echo", "invalid_value")

    def obstacle(self) -> Obstacle | None:
        """What stands in the way of a mark on every server."""
        for field in _LOGPROBS:
            # On the completions route, 0 asks for the chosen token's.
            if self.body.get(field) or (field == "logprobs" and type(self.body.get(field)) is int):
                cause = "log probabilities beside a marked answer would reveal the key's numbers"
                return Obstacle("logprobs", field, cause)
        if self.body.get("suffix"):
            return Obstacle("unsupported", "suffix", "an insertion cannot be continued")
        if self._read.best_of > self.n:
            return Obstacle("unsupported", "best_of", "best_of would overrule the key's choices")
        return None

    def answers(self) -> list[tuple[Json, np.random.Generator]]:
        """A request for each choice, in the reply's order, and the numbers that it draws."""
        body = {name: value for name, value in self.body.items() if name not in _FOR_THE_REPLY}
        if limits := [self.body[name] for name in _LIMITS if name in self.body]:
            body["max_tokens"] = limits[0]
        bodies = [body] if self.is_chat else [body | {"prompt": each} for each in self._prompts]
        bodies = [each for each in bodies for _ in range(self.n)]
        seed = None if self._read.seed in (None, -1) else (self._read.seed or 0) % 2**64
        if seed is not None:  # what the upstream writes by itself is then what it would have given
            bodies = [each | {"seed": self.body["seed"] + n} for n, each in enumerate(bodies)]
        return list(zip(bodies, np.random.default_rng(seed).spawn(len(bodies)), strict=True))
