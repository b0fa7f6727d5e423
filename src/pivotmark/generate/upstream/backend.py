"""What an answer needs of a server. A request is a body of the OpenAI API, for one answer."""

import copy
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from pivotmark.errors import PivotmarkError
from pivotmark.upstream.client import Client, Json

# Below this temperature or top-p, nearly every step has a single candidate.
LEAST_CHOICE = 0.1


class CannotMark(PivotmarkError):
    """No answer of this server or model could be marked and keep its distribution."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the upstream cannot be marked exactly: {cause}")


class Obstacle(NamedTuple):
    """Why one request can carry no mark."""

    reason: str  # a word for programs and metrics
    field: str
    cause: str


class Token(NamedTuple):
    piece: bytes
    id: int | None = None
    length: int = 1  # more, where a server that takes only text had to run on


class ServerStep(NamedTuple):
    """The token that the server sampled, and the candidates that the key may take instead.

    The choice is exact if the candidates' probabilities are right relative to each other, and the
    server would have given the same candidates had it sampled any other of them.
    """

    sampled: Token
    candidates: dict[bytes, tuple[float, int | None]]  # piece: its probability and id
    finish_reason: str | None = None

    @property
    def is_open(self) -> bool:
        """Whether the sampled token is a candidate. If not, it must be kept."""
        found = self.candidates.get(self.sampled.piece)
        return found is not None and found[1] == self.sampled.id


@dataclass(slots=True)
class Partial:
    """An answer so far."""

    prose: str = ""
    reasoning: dict[str, str] = field(default_factory=dict)  # under the server's name for it
    tokens: int = 0

    def continued(self, body: Json, more: str = "") -> Json:
        """The chat request that goes on from here."""
        messages, last = list(body["messages"]), {"role": "assistant"}
        if messages[-1].get("role") == "assistant":
            last = messages.pop()
        begun = last.get("content") or ""
        begun = begun if isinstance(begun, str) else "".join(p.get("text", "") for p in begun)
        messages.append(last | self.reasoning | {"content": begun + self.prose + more})
        return body | {
            "messages": messages,
            "continue_final_message": True,
            "add_generation_prompt": False,
        }


@dataclass(slots=True)
class PromptSize:
    tokens: int = 0  # 0 until the server has told
    cached: int = 0


class Continuation(ABC):
    """A prompt and the tokens after it. `append` changes no value in place, so a copy is a fork."""

    def __init__(self) -> None:
        self.prompt = PromptSize()  # of all that it began with; forks fill in the same one

    @abstractmethod
    async def step(self, seed: int, most_tokens: int) -> ServerStep:
        """Ask for one more token, without appending it. Some servers may need to give more."""

    @abstractmethod
    def append(self, token: Token) -> None: ...

    def fork(self) -> Self:
        return copy.copy(self)


class Backend(ABC):
    """One model on one kind of server, as the probe found it."""

    name: ClassVar[str]
    model: str
    advice: str | None = None  # how the operator could get a faster or stronger mark
    defaults: Json  # the server's own settings, where a request leaves them out
    reasons: bool  # whether an answer may open with a reasoning block
    call_markers: tuple[str, ...] = ()  # what a model writes to begin a tool call
    stream_fields: ClassVar[Json] = {}  # what makes it count tokens in every chunk of a stream
    is_stale = False  # the server has changed since the probe

    def setting(self, body: Json, name: str, otherwise: Any = None) -> Any:
        value = body.get(name)
        return self.defaults.get(name, otherwise) if value is None else value

    def obstacle(self, body: Json) -> Obstacle | None:
        greedy = {
            "temperature": self.setting(body, "temperature", 1) < LEAST_CHOICE,
            "top_p": self.setting(body, "top_p", 1) < LEAST_CHOICE,
            "top_k": self.setting(body, "top_k") == 1,
            "min_p": self.setting(body, "min_p", 0) > 1 - LEAST_CHOICE,
        }
        for name in (name for name, holds in greedy.items() if holds):
            cause = f"{name} {self.setting(body, name):g} leaves no choice for the key to make"
            return Obstacle("greedy", name, cause)
        return None

    def is_bound(self, body: Json) -> bool:
        """Whether the server holds the answer to a schema. A field that it ignores gives prose."""
        wanted = body.get("response_format", {}) if "messages" in body else {}
        if wanted.get("type") == "json_schema":
            return isinstance(named := wanted.get("json_schema"), dict) and bool(
                named.get("schema")
            )
        return wanted.get("type") == "json_object"

    def forces_call(self, body: Json) -> bool:
        """Whether the server will not end the answer without a tool call."""
        return False

    def place(self, body: Json) -> AbstractAsyncContextManager[Json]:
        """Hold a place on the server for one answer, and give the fields that ask for it."""
        return nullcontext({})

    @abstractmethod
    async def continuation(self, client: Client, body: Json, begun: Partial) -> Continuation: ...

    def call_request(self, body: Json, begun: Partial) -> Json:
        """The chat request that may go on with a tool call, which the model began to write."""
        return begun.continued(body)


def offers_tools(body: Json) -> bool:
    is_offered = "messages" in body and bool(body.get("tools") or body.get("functions"))
    return is_offered and body.get("tool_choice") != "none"


def media_obstacle(body: Json) -> Obstacle | None:
    """For servers on which an answer is continued from its prompt's text or ids alone."""
    for message in body.get("messages", ()):
        parts = message.get("content")
        if isinstance(parts, list) and any(part.get("type") != "text" for part in parts):
            cause = "this server cannot continue an answer to pictures or sound token by token"
            return Obstacle("unsupported", "messages", cause)
    return None
