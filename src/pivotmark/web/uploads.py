"""A multipart form becomes documents, without touching the disk."""

import sys
from contextlib import suppress

import anyio
from anyio import to_process
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.web.reading import read_within, size
from pivotmark.web.settings import Quota

SECONDS_TO_READ = 120.0


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # the body's size is already limited
    complete = False

    def on_end(self) -> None:
        self.complete = True


async def parse_form(request: Request, quota: Quota) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "send a form, with Content-Type: multipart/form-data")
    parser = _InMemoryParser(
        request.headers, request.stream(), max_files=quota.documents, max_part_size=sys.maxsize
    )
    try:
        with suppress(ClientDisconnect):
            form = await parser.parse()
    except MultiPartException as error:
        status = 413 if error.message.startswith("Too many") else 400
        raise HTTPException(status, error.message) from None
    if not parser.complete:  # the parser itself would drop the last file without a word
        raise HTTPException(400, "the upload was broken off")
    return form


def files_in(form: FormData) -> list[UploadFile]:
    parts = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
    # A file input left empty still sends a part, with no name.
    return [part for part in parts if part.filename or part.size]


async def read_form(form: FormData, quota: Quota) -> list[Document]:
    """The pasted text, then each file's documents."""
    texts, id_columns = _fields(form, "text"), _fields(form, "id_column")
    if len(id_columns) > 1:
        raise HTTPException(422, f"id_column is given {len(id_columns)} times, and takes one value")
    columns = Columns.of(_fields(form, "column"), *id_columns)
    # A browser turns a text box's line ends into CRLF on the way.
    documents = [
        Document(text.replace("\r\n", "\n"), id="Pasted text" + f" {number}" * (len(texts) > 1))
        for number, text in enumerate(texts, 1)
    ]
    deadline = anyio.current_time() + SECONDS_TO_READ
    for file in files_in(form):
        name, data = file.filename or "upload", await file.read()
        documents += await _read_apart(name, data, columns, quota, deadline)
        enforce(quota, documents)
    if not documents:
        raise HTTPException(422, "there is nothing to check: give a text or a file")
    return documents


def enforce(quota: Quota, documents: list[Document]) -> None:
    if len(documents) > quota.documents:
        raise HTTPException(413, f"a request may hold at most {quota.documents:,} documents")
    if sum(map(size, documents)) > quota.characters:
        raise HTTPException(413, f"a request may hold at most {quota.characters:,} characters")


def _fields(form: FormData, name: str) -> list[str]:
    return [value for value in form.getlist(name) if isinstance(value, str) and value.strip()]


async def _read_apart(
    name: str, data: bytes, columns: Columns, quota: Quota, deadline: float
) -> list[Document]:
    """Read in a process that holds no key: it can crash or be stopped, and stalls nobody."""
    with anyio.CancelScope(deadline=deadline):
        try:
            return await to_process.run_sync(
                read_within, name, data, columns, quota, cancellable=True
            )
        except anyio.BrokenWorkerProcess:
            return [Document(id=name, error="the file made its reader fail; it may be damaged")]
    return [Document(id=name, error=f"the upload was not read within {SECONDS_TO_READ:g} s")]
