"""Which kind of server an upstream is, and which model it serves."""

import asyncio
from collections.abc import Awaitable, Callable, Container, Iterable
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import quote

from pivotmark.errors import PivotmarkError
from pivotmark.upstream.client import Client, Json, UpstreamError, UpstreamFailure

Found = TypeVar("Found")
_WAITS_TO_LOAD = (0.25,) * 480  # two minutes


class Served(NamedTuple):
    kind: Literal["llama.cpp", "ollama", "openai"]
    model: str
    props: Json  # what llama.cpp's server says of itself
    has_one_model: bool  # whichever a request names


async def identify(client: Client, model: str | None) -> Served:
    """With this model, or else its first."""
    props = await if_served(client, "/props")
    has_one_model = "total_slots" in props
    model = model or await first_model(client)
    if props.get("role") == "router":
        props = await client.call(f"/props?model={quote(model, safe='')}")
    if "total_slots" in props:
        return Served("llama.cpp", model, props, has_one_model)
    is_ollama = "version" in await if_served(client, "/api/version")
    return Served("ollama" if is_ollama else "openai", model, {}, False)


async def first_model(client: Client) -> str:
    models = (await client.call("/v1/models")).get("data")
    if not models:
        raise PivotmarkError("the upstream serves no model")
    return str(models[0]["id"])


async def if_served(client: Client, path: str, body: Json | None = None) -> Json:
    """The reply, or nothing from a server that has no such route."""
    try:
        return await client.call(path, body, midway=True)
    except UpstreamFailure as failure:
        if failure.error["code"] != "upstream_failed":
            raise
    except UpstreamError as error:
        if error.status in (401, 503):
            raise
    return {}


async def once_loaded(probe: Callable[[], Awaitable[Found]]) -> Found:
    """Try again while the server is loading its model."""
    return await patiently(probe, _WAITS_TO_LOAD, (503,))


async def patiently(
    ask: Callable[[], Awaitable[Found]], waits: Iterable[float], statuses: Container[int]
) -> Found:
    """Ask again after each of the `waits`, in seconds, while the refusal has one of `statuses`."""
    for wait in waits:
        try:
            return await ask()
        except UpstreamError as error:
            if error.status not in statuses:
                raise
        await asyncio.sleep(wait)
    return await ask()
