"""Small checks that arrive together share one call of the verifier."""

import asyncio
from collections.abc import Callable

from pivotmark.documents.document import Document
from pivotmark.verify.result import Result

CheckMany = Callable[[list[Document]], list[Result]]


class Batcher:
    """Checks, on the event loop, whatever came in during one turn of it.

    Nothing waits for a batch to fill. A page takes less time than a trip to a thread and back.
    """

    def __init__(self, check_many: CheckMany) -> None:
        self.check_many = check_many
        self._waiting: list[tuple[Document, asyncio.Future[Result]]] = []

    def check(self, document: Document) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        future = loop.create_future()
        self._waiting.append((document, future))
        return future

    def _flush(self) -> None:
        batch, self._waiting = self._waiting, []
        self._answer([(document, future) for document, future in batch if not future.cancelled()])

    def _answer(self, batch: list[tuple[Document, asyncio.Future[Result]]]) -> None:
        try:
            results = self.check_many([document for document, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:  # one caller's document must not fail the others'
                for one in batch:
                    self._answer([one])
        else:
            for (_, future), result in zip(batch, results, strict=True):
                future.set_result(result)
