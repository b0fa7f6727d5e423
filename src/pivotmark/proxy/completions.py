"""What becomes of a request: marked answers, the upstream's own reply, or a refusal."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from pivotmark.generate.upstream.answer import MarkedAnswer, together
from pivotmark.generate.upstream.backend import Backend
from pivotmark.generate.upstream.server import Upstream
from pivotmark.keys.current import CurrentKeys
from pivotmark.proxy.errors import Refused
from pivotmark.proxy.marking_key import MarkingKey
from pivotmark.proxy.metrics import ProxyMetrics
from pivotmark.proxy.replies import FIELD, Streamed, WholeReply
from pivotmark.proxy.request import Request
from pivotmark.upstream.client import Client, Json, UpstreamFailure
from pivotmark.upstream.openai_api import CHAT, COMPLETIONS


@dataclass(frozen=True, slots=True)
class Policy:
    """What the operator wants done with a request that can carry no mark."""

    temperature_floor: float = 0.0
    passes_unmarkable: bool = False


@dataclass(slots=True)
class Outlet:
    """Where a reply goes. `mark` holds what is known of it so far, for the headers."""

    send_chunk: Callable[[Json], None]
    mark: Json


class Completions:
    def __init__(
        self, upstream: Upstream, keys: CurrentKeys[MarkingKey | None], policy: Policy
    ) -> None:
        self.upstream, self.keys, self._policy = upstream, keys, policy
        self.metrics = ProxyMetrics(lambda: keys.problem is not None)

    async def reply(self, request: Request, client: Client, outlet: Outlet) -> Json | None:
        """The whole reply; None for a stream, whose chunks have gone to the outlet."""
        try:
            backend = await self.upstream.backend(client, request.model)
            if reason := self._excuse(request, backend):
                outlet.mark = {"marked": False, "reason": reason}
                whole = await _passed_on(request, backend, client, outlet)
            elif key := self.keys.value:
                outlet.mark = {"key": key.name, "key_id": key.id}
                whole = await _marked(request, backend, client, key, outlet)
            else:
                self.metrics.count_refusal("no_key")
                raise Refused("the proxy has no active key to mark with", None, "no_key", 503)
        except UpstreamFailure as failure:
            self.metrics.count_broken_off("upstream")
            if failure.error["code"] == "upstream_down":
                self.upstream.forget()
            raise
        self.metrics.count_reply(outlet.mark)
        return whole

    def _excuse(self, request: Request, backend: Backend) -> str | None:
        """Why the upstream may answer by itself. Prose must be marked, unless the operator says."""
        if backend.is_bound(request.body):
            return "schema"
        floor, floored = self._policy.temperature_floor, request.body
        if backend.setting(floored, "temperature") < floor:
            floored = floored | {"temperature": floor}
        obstacle = request.obstacle() or backend.obstacle(floored)
        if backend.forces_call(request.body) and (obstacle or floored is not request.body):
            return "tool_call"
        if obstacle is None:
            request.body = floored
            return None
        if self._policy.passes_unmarkable:
            return obstacle.reason
        self.metrics.count_refusal(obstacle.reason)
        cause = f"this service marks what it writes, and cannot here: {obstacle.cause}"
        raise Refused(cause, obstacle.field, "cannot_mark")


async def _passed_on(
    request: Request, backend: Backend, client: Client, outlet: Outlet
) -> Json | None:
    route = CHAT if request.is_chat else COMPLETIONS
    async with backend.place(request.body) as place:
        body = request.body | (place if request.is_chat else {})
        if not request.is_streamed:
            return await client.call(route, body) | {FIELD: outlet.mark}
        async with aclosing(client.events(route, body)) as chunks:
            async for chunk in chunks:
                is_end = all(choice.get("finish_reason") for choice in chunk.get("choices", ()))
                outlet.send_chunk(chunk | {FIELD: outlet.mark} if is_end else chunk)
        return None


async def _marked(
    request: Request, backend: Backend, client: Client, key: MarkingKey, outlet: Outlet
) -> Json | None:
    asked = request.answers()
    shape = (request, backend.model, len(asked))
    reply = Streamed(*shape, outlet.send_chunk) if request.is_streamed else WholeReply(*shape)
    answers = [
        MarkedAnswer(backend, client, body, key.choosers, rng, partial(reply.tell, index))
        for index, (body, rng) in enumerate(asked)
    ]

    async def write(index: int) -> None:
        if request.echoes:
            reply.tell(index, {"content": asked[index][0]["prompt"]})
        reply.finish(index, await answers[index].write())

    await together(map(write, range(len(answers))))
    if any(answer.is_marked for answer in answers):
        outlet.mark = {"marked": True} | outlet.mark
    else:
        reason = "tool_call" if any(answer.has_call for answer in answers) else "too_short"
        outlet.mark = {"marked": False, "reason": reason}
    return reply.close(_usage(answers, request.n), outlet.mark)


def _usage(answers: list[MarkedAnswer], per_prompt: int) -> Json:
    prompts = [answer.prompt for answer in answers[::per_prompt]]
    read = sum(prompt.tokens for prompt in prompts)
    written = sum(answer.written.tokens for answer in answers)
    return {
        "prompt_tokens": read,
        "completion_tokens": written,
        "total_tokens": read + written,
        "prompt_tokens_details": {"cached_tokens": sum(prompt.cached for prompt in prompts)},
    }
