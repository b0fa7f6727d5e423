"""What a server's chat template writes, found by having it render made-up messages."""

import os
import re
from collections.abc import Awaitable, Callable

from pivotmark.generate.upstream.backend import Partial
from pivotmark.upstream.client import Json, UpstreamError, UpstreamFailure

Render = Callable[[Json], Awaitable[str]]

_HERE, _NAME = "pivotmark7c1here", "pivotmark7c1name"
_TAG = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\]")


async def prompt_with(render: Render, body: Json, begun: Partial) -> str:
    """The prompt up to the end of a partial answer, also where the template would close it."""
    prompt, found, _ = (await render(begun.continued(body, _HERE))).rpartition(_HERE)
    if not found or not all(text.strip() in prompt for text in begun.reasoning.values()):
        raise UpstreamFailure(
            "the model's chat template drops a reasoning block, so the answer after it cannot be "
            "marked; switch reasoning off"
        )
    return prompt


async def call_opening(render: Render, model: str) -> str:
    """What stands between prose and the name of a tool that is called; "" if it has no tools."""
    tool = {"name": "look", "description": "Look.", "parameters": {"type": "object"}}
    body = {"model": model, "tools": [{"type": "function", "function": tool}]}
    question = {"role": "user", "content": "Look."}
    call = {"id": "call12345", "type": "function", "function": {"name": _NAME, "arguments": "{}"}}
    answer = {"role": "assistant", "content": _HERE, "tool_calls": [call]}
    result = {"role": "tool", "tool_call_id": call["id"], "content": "Seen."}
    try:
        asked = await render(body | {"messages": [question]})
        answered = await render(body | {"messages": [question, answer, result]})
    except UpstreamFailure:
        raise
    except UpstreamError:
        return ""
    before, found, _ = answered.partition(_NAME)
    if _HERE not in before:  # some templates drop the prose beside a call
        before = before[len(os.path.commonprefix([asked, before])) :]  # noqa: RUF071 (not paths)
    return before.rpartition(_HERE)[2].lstrip() if found else ""


def call_markers(opening: str) -> tuple[str, ...]:
    """The least of an opening that shows a call has begun: its first tag, if it has one."""
    tag = _TAG.match(opening)
    return (tag[0] if tag else opening,) if opening else ()
