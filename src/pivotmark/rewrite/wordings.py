"""Other wordings of a sentence, from a local model or any chat endpoint. Neither sees the key."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from pivotmark.errors import PivotmarkError
from pivotmark.generate.upstream.answer import together
from pivotmark.generate.writer import Sampling, Writer
from pivotmark.upstream.client import (
    MALFORMED,
    TOKEN_VARIABLE,
    Client,
    Json,
    UpstreamError,
    own_authorization,
)
from pivotmark.upstream.probing import first_model

Wordings = Callable[[str], Sequence[str]]  # several of one sentence, and new ones at each call

AT_ONCE = 8

_CHAT = "/v1/chat/completions"
_SETTINGS = ("temperature", "top_p", "max_tokens")
_WAITS = (1, 2, 4, 8, 16, 32)  # seconds, while a server is busy or loads its model

# The sentence comes last, so that a server can cache the rest.
_PROMPT = """\
Reword the sentence. Keep its exact meaning, its tense and its order, but replace many words with \
plain, exact synonyms. Keep names and numbers.

Sentence: Officials said that the road will stay shut until the work is finished, because it is \
not safe.
Reworded: Officials stated the road will remain closed till the work is completed, since it is \
not safe.

Sentence: However, she often tried to help people who needed a place to live, and she also gave \
them almost all of her money.
Reworded: Still, she frequently attempted to assist people that required somewhere to live, and \
she gave them nearly all her money too.

Sentence: {}
Reworded:"""


def wordings_from(model: str | None, upstream: str | None) -> Wordings:
    if upstream:
        return _Served(upstream, model)
    if model:
        return _Local(model)
    raise PivotmarkError("name a model with --model, or a server with --upstream")


def _sampling(sentence: str) -> Sampling:
    return Sampling(temperature=1.0, top_p=0.95, max_tokens=len(sentence) // 3 + 10)


class _Local:
    def __init__(self, model: str) -> None:
        self._writer = Writer(model, seed=0)
        if not self._writer.model.tokenizer.chat_template:
            raise PivotmarkError(
                f"{model} has no chat template, so it cannot be asked to paraphrase; "
                "choose an instruction-tuned model"
            )

    def __call__(self, sentence: str) -> list[str]:
        prompts = [_PROMPT.format(sentence)] * AT_ONCE
        return [answer.text for answer in self._writer.answers(prompts, None, _sampling(sentence))]


class _Served:
    def __init__(self, url: str, model: str | None) -> None:
        self._client, self._model = Client(url).authorized(own_authorization()), model
        self._takes_settings = True

    def __call__(self, sentence: str) -> list[str]:
        try:
            # In a thread of its own, since a notebook or a service has a loop running already.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(asyncio.run, self._several(sentence)).result()
        except MALFORMED:
            cause = "its replies do not have the shape of the OpenAI API's"
        except UpstreamError as error:
            cause = f"{error}{f'; set {TOKEN_VARIABLE}' if error.status in (401, 403) else ''}"
        if token := (own_authorization() or b"").decode().removeprefix("Bearer "):
            cause = cause.replace(token, "***")  # some servers repeat a key that they refuse
        raise PivotmarkError(f"{self._client.url}: {cause}")

    async def _several(self, sentence: str) -> list[str]:
        found: list[str] = []

        async def add() -> None:
            found.append(await self._one(sentence))

        try:
            self._model = self._model or await first_model(self._client)
            await together(add() for _ in range(AT_ONCE))
        finally:
            self._client.close()
        return found

    async def _one(self, sentence: str) -> str:
        """A model that reasons may refuse the settings, or think until its tokens are spent."""
        messages = [{"role": "user", "content": _PROMPT.format(sentence)}]
        request, sampling = {"model": self._model, "messages": messages}, _sampling(sentence)
        if self._takes_settings:
            settings = {name: getattr(sampling, name) for name in _SETTINGS}
            try:
                if text := await self._answer(request | settings):
                    return text
            except UpstreamError as error:
                if error.status not in (400, 422):
                    raise
                self._takes_settings = False
        return await self._answer(request)

    async def _answer(self, request: Json) -> str:
        for wait in _WAITS:
            try:
                return _content(await self._client.call(_CHAT, request))
            except UpstreamError as error:
                if error.status not in (429, 503):
                    raise
            await asyncio.sleep(wait)
        return _content(await self._client.call(_CHAT, request))


def _content(reply: Json) -> str:
    text = (reply["choices"][0]["message"].get("content") or "").rpartition("</think>")[2].strip()
    return "" if text.startswith("<think>") else text
