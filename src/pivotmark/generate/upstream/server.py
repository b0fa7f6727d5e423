"""An upstream server, and a probed back end for each of its models."""

import asyncio

from pivotmark.generate.upstream.backend import Backend, CannotMark
from pivotmark.generate.upstream.llama_cpp import LlamaCpp
from pivotmark.generate.upstream.ollama import Ollama
from pivotmark.generate.upstream.openai_api import OpenAiApi
from pivotmark.upstream.blocking import session
from pivotmark.upstream.client import MALFORMED, TIMEOUT, Client, own_authorization
from pivotmark.upstream.probing import identify, once_loaded

_MOST_MODELS = 64


class Upstream:
    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        self.client = Client(url, timeout)
        self._backends: dict[str, Backend] = {}
        self._probing = asyncio.Lock()
        self._has_one_model = False

    async def probe(self, model: str | None = None) -> Backend:
        """Try the server with this model or its first, and wait while it is loading."""
        client = self.client.authorized(own_authorization())
        with session(client):
            return await once_loaded(lambda: self.backend(client, model))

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
        kind, model, props, self._has_one_model = await identify(client, model)
        if kind == "llama.cpp":
            return await LlamaCpp().probe(client, model, props)
        return await (Ollama() if kind == "ollama" else OpenAiApi()).probe(client, model)
