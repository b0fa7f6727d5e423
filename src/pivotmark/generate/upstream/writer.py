"""Marked answers from an upstream, for programs that run no event loop of their own."""

import asyncio
import itertools
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from pivotmark.errors import PivotmarkError
from pivotmark.generate.upstream.answer import MarkedAnswer, together
from pivotmark.generate.upstream.choosers import choosers
from pivotmark.generate.upstream.server import Upstream
from pivotmark.generate.writer import Answer, Sampling, Writer
from pivotmark.keys.key import Key
from pivotmark.upstream.client import Client, Json, own_authorization

_AT_ONCE = 8  # answers; a longer queue on the server could outlast the timeout


class UpstreamWriter:
    """As `Writer`, with the model behind a URL."""

    batches = staticmethod(Writer.batches)

    def __init__(self, url: str, model: str | None = None, seed: int | None = None) -> None:
        self._upstream, self._model = Upstream(url), model
        self.backend = asyncio.run(self._upstream.probe(model))
        self._client = self._upstream.client.authorized(own_authorization())
        self._rng = np.random.default_rng(seed)
        self._runner = asyncio.Runner()
        weakref.finalize(self, _close, self._client, self._runner)

    def answers(
        self,
        prompts: Sequence[str],
        key: Key | None,
        sampling: Sampling,
        on_step: Callable[[int], None] | None = None,
    ) -> list[Answer]:
        """One answer per prompt. `on_step(1)` is called once for every token of each."""
        make, told = choosers(key), itertools.count(1)

        def tell(delta: Json) -> None:
            if on_step and next(told) % len(prompts) == 0:
                on_step(1)

        writings = [
            MarkedAnswer(
                self.backend,
                self._client,
                self._request(prompt, sampling),
                make,
                rng,
                tell,
            )
            for prompt, rng in zip(prompts, self._rng.spawn(len(prompts)), strict=True)
        ]
        for start in range(0, len(writings), _AT_ONCE):
            self._runner.run(together(each.write() for each in writings[start : start + _AT_ONCE]))
        return [
            Answer(prompt, writing.written.prose, writing.ids)
            for prompt, writing in zip(prompts, writings, strict=True)
        ]

    def _request(self, prompt: str, sampling: Sampling) -> Json:
        request = {
            "model": self._model or self.backend.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_tokens": sampling.max_tokens,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
        }
        # These two are not in the OpenAI API, so they go only where they are needed.
        for name, value in (("top_k", sampling.top_k), ("min_p", 0)):
            if value or name in self.backend.defaults:
                request[name] = value
        if obstacle := self.backend.obstacle(request):
            raise PivotmarkError(obstacle.cause)
        return request


def _close(client: Client, runner: asyncio.Runner) -> None:
    client.close()
    runner.close()
