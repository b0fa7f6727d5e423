"""An upstream server: which kind it is, and a probed back end for each of its models."""

import asyncio
from urllib.parse import quote

from pivotmark.errors import PivotmarkError
from pivotmark.generate.upstream.backend import Backend, CannotMark
from pivotmark.generate.upstream.client import (
    TIMEOUT,
    TOKEN_VARIABLE,
    Client,
    Json,
    UpstreamError,
    UpstreamFailure,
    own_authorization,
)
from pivotmark.generate.upstream.llama_cpp import LlamaCpp
from pivotmark.generate.upstream.ollama import Ollama
from pivotmark.generate.upstream.openai_api import OpenAiApi

# What reading a reply of another shape than its API's raises.
MALFORMED = (LookupError, TypeError, AttributeError)
_MOST_MODELS = 64
_SECONDS_TO_LOAD = 120


class Upstream:
    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self.client = Client(url, timeout)
        self._backends: dict[str, Backend] = {}
        self._probing = asyncio.Lock()
        self._has_one_model = False

    async def probe(self, model: str | None = None) -> Backend:
        """Try the server with this model or its first, and wait while it is loading."""
        client, waited = self.client.authorized(own_authorization()), 0.0
        while True:
            try:
                return await self.backend(client, model)
            except UpstreamError as error:
                if error.status != 503 or waited >= _SECONDS_TO_LOAD:
                    hint = f"; set {TOKEN_VARIABLE}" if error.status in (401, 403) else ""
                    raise PivotmarkError(f"{client.url}: {error}{hint}") from None
            finally:
                client.close()  # the caller may go on in another event loop
            await asyncio.sleep(0.25)
            waited += 0.25

    async def backend(self, client: Client, model: str | None) -> Backend:
        """The model's back end. Each has its own template and settings, so each is probed."""
        if backend := self._known(model):
            return backend
        async with self._probing:
            if backend := self._known(model):
                return backend
            try:
                backend = await self._probed(client, model)
            except MALFORMED:
                raise CannotMark("its replies do not have the shape of the OpenAI API's") from None
            if len(self._backends) >= _MOST_MODELS:
                del self._backends[next(iter(self._backends))]
            self._backends[self._name(model)] = backend
            return backend

    def forget(self) -> None:
        """A server that went down may come back with other models or settings."""
        self._backends.clear()

    def _name(self, model: str | None) -> str:
        return "" if self._has_one_model else model or ""

    def _known(self, model: str | None) -> Backend | None:
        backend = self._backends.get(self._name(model))
        return None if backend is None or backend.is_stale else backend

    async def _probed(self, client: Client, model: str | None) -> Backend:
        props = await _if_served(client, "/props")
        self._has_one_model = "total_slots" in props
        model = model or await first_model(client)
        if props.get("role") == "router":
            props = await client.call(f"/props?model={quote(model, safe='')}")
        if "total_slots" in props:
            return await LlamaCpp().probe(client, model, props)
        if "version" in await _if_served(client, "/api/version"):
            return await Ollama().probe(client, model)
        return await OpenAiApi().probe(client, model)


async def first_model(client: Client) -> str:
    models = (await client.call("/v1/models")).get("data")
    if not models:
        raise PivotmarkError("the upstream serves no model")
    return str(models[0]["id"])


async def _if_served(client: Client, path: str) -> Json:
    try:
        return await client.call(path, midway=True)
    except UpstreamFailure as failure:
        if failure.error["code"] != "upstream_failed":
            raise
    except UpstreamError as error:
        if error.status in (401, 503):
            raise
    return {}
