"""A multipart form becomes documents, without touching the disk."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import anyio
from anyio import to_process
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.inputs import RowNames
from pivotmark.documents.offer import Offer
from pivotmark.web.reading import offer_within, read_within, size
from pivotmark.web.settings import Quota

SECONDS_TO_READ = 120.0
_FIELDS_A_FILE = 20  # room for the columns that are chosen for each
_API_OPTIONS = ("the form's field 'column'", "the form's field 'id_column'")
_PAGE_OPTIONS = ("the boxes under the file's name", "the list under the file's name")

_Read = TypeVar("_Read")


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # the body's size is already limited
    complete = False

    def on_end(self) -> None:
        self.complete = True


async def parse_form(request: Request, quota: Quota) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "send a form, with Content-Type: multipart/form-data")
    parser = _InMemoryParser(
        request.headers,
        request.stream(),
        max_files=quota.documents,
        max_fields=1_000 + _FIELDS_A_FILE * quota.documents,
        max_part_size=sys.maxsize,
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


def files_in(form: FormData, *, excluded: bool = False) -> list[UploadFile]:
    """The files to check, or those to leave out."""
    return [
        part
        for name, part in form.multi_items()
        # A file input left empty still sends a part, with no name.
        if isinstance(part, UploadFile) and (part.filename or part.size)
        if (name == "exclude") == excluded
    ]


def name_of(file: UploadFile) -> str:
    return file.filename or "upload"


def with_columns(form: FormData) -> list[tuple[UploadFile, Columns]]:
    """Each file and its columns: those of `column.N` for file N, or else those of `column`."""
    given: dict[str, list[str]] = {}
    for name, value in form.multi_items():
        if name.startswith(("column", "id_column")) and isinstance(value, str) and value.strip():
            given.setdefault(name, []).append(value)
    options = _PAGE_OPTIONS if "from_page" in form else _API_OPTIONS
    pairs = []
    for number, file in enumerate(files_in(form)):
        texts, ids = (
            given.get(f"{name}.{number}") or given.get(name, []) for name in ("column", "id_column")
        )
        if len(ids) > 1:
            raise HTTPException(422, f"id_column is given {len(ids)} times, and takes one value")
        pairs.append((file, replace(Columns.of(texts, *ids), options=options)))
    return pairs


async def offers_in(form: FormData) -> list[Offer]:
    """Each file's columns. One that cannot be read has none, and a check will say why."""
    deadline = anyio.current_time() + SECONDS_TO_READ
    offers = [
        await _apart(deadline, offer_within, name_of(file), await file.read())
        for file in files_in(form)
    ]
    return [Offer([], must_choose=False) if isinstance(each, str) else each for each in offers]


async def read_form(form: FormData, quota: Quota) -> list[Document]:
    """The pasted text, then each file's documents."""
    documents = await _read(_pasted(form, "text"), with_columns(form), quota)
    if not documents:
        raise HTTPException(422, "there is nothing to check: give a text or a file")
    return documents


async def read_excluded(form: FormData, quota: Quota) -> list[Document]:
    columns = Columns(options=("the heading 'text'", "the heading 'id'"))
    files = [(file, columns) for file in files_in(form, excluded=True)]
    return await _read(_pasted(form, "exclude"), files, quota)


def _pasted(form: FormData, name: str) -> list[Document]:
    texts = [value for value in form.getlist(name) if isinstance(value, str) and value.strip()]
    # A browser turns a text box's line ends into CRLF on the way.
    return [
        Document(text.replace("\r\n", "\n"), id="Pasted text" + f" {number}" * (len(texts) > 1))
        for number, text in enumerate(texts, 1)
    ]


async def _read(
    documents: list[Document], files: list[tuple[UploadFile, Columns]], quota: Quota
) -> list[Document]:
    deadline = anyio.current_time() + SECONDS_TO_READ
    names = RowNames()
    for file, columns in files:
        name = name_of(file)
        read = await _apart(deadline, read_within, name, await file.read(), columns, quota)
        found = [Document(id=name, error=read)] if isinstance(read, str) else read
        documents += names.told_apart(name, found)
        enforce(quota, documents)
    return documents


def enforce(quota: Quota, documents: list[Document]) -> None:
    if len(documents) > quota.documents:
        raise HTTPException(413, f"a request may hold at most {quota.documents:,} documents")
    if sum(map(size, documents)) > quota.characters:
        raise HTTPException(413, f"a request may hold at most {quota.characters:,} characters")


async def _apart(deadline: float, read: Callable[..., _Read], *arguments: Any) -> _Read | str:
    """Read in a process that holds no key: it can crash or be stopped, and stalls nobody.

    A failure gives its cause.
    """
    with anyio.CancelScope(deadline=deadline):
        try:
            return await to_process.run_sync(read, *arguments, cancellable=True)
        except anyio.BrokenWorkerProcess:
            return "the file made its reader fail; it may be damaged"
    return f"the upload was not read within {SECONDS_TO_READ:g} s"
