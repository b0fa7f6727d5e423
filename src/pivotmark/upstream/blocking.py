"""Requests made for no caller, from code that is not asynchronous."""

import asyncio
from collections.abc import Awaitable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

from pivotmark.errors import PivotmarkError
from pivotmark.upstream.client import (
    MALFORMED,
    TOKEN_VARIABLE,
    Client,
    UpstreamError,
    own_authorization,
)

Found = TypeVar("Found")


class UpstreamUnusable(PivotmarkError):
    """The upstream refused, failed or made no sense. The message starts with its URL."""


@contextmanager
def session(client: Client) -> Iterator[None]:
    """Ends with the connections closed, so that the next may run in another event loop."""
    try:
        yield
    except MALFORMED:
        cause = "its replies do not have the shape of the OpenAI API's"
    except UpstreamError as error:
        cause = f"{error}{f'; set {TOKEN_VARIABLE}' if error.status in (401, 403) else ''}"
    else:
        return
    finally:
        client.close()
    if token := (own_authorization() or b"").decode().removeprefix("Bearer "):
        cause = cause.replace(token, "***")  # some servers repeat a key that they refuse
    raise UpstreamUnusable(f"{client.url}: {cause}") from None


def wait_for(client: Client, requests: Awaitable[Found]) -> Found:
    """Run a session in a thread of its own, since a notebook or a service has a loop already."""

    async def run() -> Found:
        with session(client):
            return await requests

    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(run())
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # after Ctrl+C
