"""What the routes share: checking a caller's documents within limits, without stalling others."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import NamedTuple

import anyio
from anyio import to_thread
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request

from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.jit.allowance import compile_in_background
from pivotmark.keys.current import CurrentKeys
from pivotmark.verify.result import Result
from pivotmark.verify.verifier import Verifier
from pivotmark.web.batcher import Batcher, CheckMany
from pivotmark.web.metrics import Metrics
from pivotmark.web.rate_limit import RateLimit
from pivotmark.web.reading import size
from pivotmark.web.settings import MOST_DOCUMENTS, Quota, Settings
from pivotmark.web.uploads import enforce, files_in, parse_form, read_excluded, read_form

_LARGEST_ON_THE_LOOP = 20_000  # characters: a few milliseconds' work
_STRANGER_ON_MEANING = Quota(MOST_DOCUMENTS, 30_000)  # some seconds' work for the encoder
_MOST_THREADS = 4
_MOST_UPLOADS = 4


def warmed_up(verifier: Verifier) -> Verifier:
    """Start to compile or load the kernels, or a later request would hold up the event loop."""
    texts = [" ".join(f"“Line” {n * m}\r\n" for n in range(30)) for m in range(1, 30)]
    verifier.check(texts[0])
    test = "auto" if verifier.test == "assisted" else verifier.test  # no second model is loaded
    # At so lax a level some are "detected", which reaches the search for passages too.
    lax = Verifier(verifier.keys, test=test, alpha=0.9)
    compile_in_background(lambda: lax.check_many(texts))
    return verifier


class Caller(NamedTuple):
    address: str
    trusted: bool  # may see scores, and has no rate limit
    verifier: Verifier  # with the keys of the moment when the request came


class Service:
    def __init__(self, verifier: Verifier | CurrentKeys[Verifier], settings: Settings) -> None:
        self._keys = verifier
        self.settings = settings
        self.metrics = Metrics(lambda: self.keys_are_stale)
        self._rate_limit = RateLimit(settings.rate)
        self._batcher = Batcher(self.verifier.check_many)
        self._threads = anyio.CapacityLimiter(_MOST_THREADS)
        self._uploads = anyio.CapacityLimiter(_MOST_UPLOADS)

    @property
    def verifier(self) -> Verifier:
        return self._keys.value if isinstance(self._keys, CurrentKeys) else self._keys

    @property
    def keys_are_stale(self) -> bool:
        """Whether the key files have changed into something that cannot be used."""
        return isinstance(self._keys, CurrentKeys) and self._keys.problem is not None

    def charge_on_arrival(self, caller: Caller) -> None:
        """Charge the first document before the body is read, so that bad requests cost too."""
        if not caller.trusted:
            self._rate_limit.charge(caller.address, 1)

    async def check(
        self, caller: Caller, documents: list[Document], check_many: CheckMany | None = None
    ) -> list[Result]:
        """Each document on its own, unless `check_many` says how."""
        enforce(self.settings.quota(trusted=caller.trusted), documents)
        reads_meaning = caller.verifier.reads_meaning
        if not caller.trusted:
            if reads_meaning:
                enforce(_STRANGER_ON_MEANING, documents)
            self._rate_limit.charge(caller.address, len(documents), prepaid=1)
        is_plain = check_many is None and not (caller.verifier.excluded or reads_meaning)
        if is_plain and self._is_quick(documents):
            if self._batcher.check_many != caller.verifier.check_many:  # the keys have changed
                self._batcher = Batcher(caller.verifier.check_many)
            results = [await self._batcher.check(documents[0])]
        else:
            results = await to_thread.run_sync(
                check_many or caller.verifier.check_many, documents, limiter=self._threads
            )
        self.metrics.count_results(results)
        return results

    async def check_together(
        self, caller: Caller, documents: list[Document], *, keep_evidence: bool = False
    ) -> list[Result]:
        """Strangers' documents are not compared: that would tell where the mark lies."""

        def compared(documents: list[Document]) -> list[Result]:
            checked = caller.verifier.check_together(documents, keep_evidence=keep_evidence)
            return [result for _, result in checked]

        compares = caller.trusted and (keep_evidence or len(documents) > 1)
        return await self.check(caller, documents, compared if compares else None)

    async def exclude(self, request: Request, sources: list[Document]) -> None:
        """From here on, the request's verifier leaves these texts out."""
        if not sources:
            return
        caller = request.user
        if not caller.trusted:  # or anyone could have a marked text cleared, with a receipt
            raise HTTPException(403, "only a caller with the access token may exclude text")
        enforce(self.settings.quota(trusted=True), sources)
        try:
            verifier = await to_thread.run_sync(
                caller.verifier.excluding, sources, limiter=self._threads
            )
        except PivotmarkError as error:
            raise HTTPException(422, caller.verifier.guard.message(str(error))) from None
        request.scope["user"] = caller._replace(verifier=verifier)

    @asynccontextmanager
    async def opened_form(self, request: Request) -> AsyncIterator[FormData]:
        """A request's form. Files swell, so only a few are open at a time."""
        form = await parse_form(request, self.settings.quota(trusted=request.user.trusted))
        has_files = files_in(form) or files_in(form, excluded=True)
        async with self._uploads if has_files else nullcontext():
            yield form

    async def check_form(
        self, request: Request, form: FormData, *, keep_evidence: bool = False
    ) -> list[tuple[Document, Result]]:
        quota = self.settings.quota(trusted=request.user.trusted)
        await self.exclude(request, await read_excluded(form, quota))
        documents = await read_form(form, quota)
        results = await self.check_together(request.user, documents, keep_evidence=keep_evidence)
        return list(zip(documents, results, strict=True))

    @asynccontextmanager
    async def checked_form(self, request: Request) -> AsyncIterator[list[tuple[Document, Result]]]:
        """A form's documents and their results."""
        async with self.opened_form(request) as form:
            yield await self.check_form(request, form)

    def _is_quick(self, documents: list[Document]) -> bool:
        return (
            len(documents) == 1
            and size(documents[0]) <= _LARGEST_ON_THE_LOOP
            and self.verifier.assist is None
        )
