"""The shapes of requests and replies."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator, create_model

from pivotmark.documents.document import Document
from pivotmark.verify.result import PUBLIC_FIELDS, Result
from pivotmark.verify.shape import fields_of, folded
from pivotmark.web.settings import MOST_DOCUMENTS

# Without it, a long list of wrong items would make as long a list of errors.
_FAIL_FAST = Field(fail_fast=True)


class Submission(BaseModel):
    """One document. Other fields are ignored: the operator sets the test and the level."""

    model_config = ConfigDict(strict=True)

    text: str | None = Field(None, description="The text to check.")
    ids: Annotated[list[int], _FAIL_FAST] | None = Field(
        None, description="Token ids. Beside a text they serve only if they spell it."
    )
    id: str | int | None = Field(None, description="Your name for it, returned in the result.")
    prompt: str | None = Field(None, description="Read only by an assistant model.")

    def to_document(self) -> Document:
        if self.text is None and self.ids is None:
            return Document(id=self.id, error="the document has neither 'text' nor 'ids'")
        return Document(self.text, self.ids, self.id, self.prompt)


@dataclass(frozen=True, slots=True)
class _BadRow:
    id: str | int | None
    cause: str

    def to_document(self) -> Document:
        return Document(id=self.id, error=self.cause)


def _or_bad_row(row: Any, validate: Any) -> Submission | _BadRow:
    try:
        return validate(row)
    except ValidationError as error:
        if not isinstance(row, dict):
            return _BadRow(None, 'the row is not an object such as {"text": "..."}')
        first = error.errors(include_input=False)[0]
        name = row["id"] if type(row.get("id")) in (str, int) else None
        return _BadRow(name, f"{first['loc'][0]}: {first['msg']}")


class Batch(BaseModel):
    """Several documents. A bad one gets the verdict "error", and the rest go on."""

    documents: list[Annotated[Submission, WrapValidator(_or_bad_row)]] = Field(
        max_length=MOST_DOCUMENTS, description="The documents."
    )
    exclude: Annotated[list[str], _FAIL_FAST] = Field(
        default_factory=list,
        max_length=MOST_DOCUMENTS,
        description="Supplied texts to leave out, such as an assignment.",
    )
    compare: bool = Field(
        True, description="Find text that the documents share, as an upload does."
    )


@cache
def _model(record: type, name: str = "", only: tuple[str, ...] | None = None) -> Any:
    """A result, or a part of one, as the API's reference shows it."""
    fields: dict[str, Any] = {}
    for field in fields_of(record):
        if only is None or field.name in only:
            kind = folded(field.kind, _model, list.__class_getitem__, dict[str, int], lambda k: k)
            always = field.core or not (field.optional or record is Result)
            kind = kind | None if field.optional and field.core else kind
            fields[field.name] = kind, Field(... if always else None, description=field.meaning)
    if record is Result:
        fields["receipt"] = str, Field(None, description="Signed as a JWS, if there is a signer.")
    return create_model(name or record.__name__, __doc__=record.__doc__, **fields)


FullResult = _model(Result, "FullResult")
PublicResult = _model(Result, "PublicResult", PUBLIC_FIELDS)


class FullResults(BaseModel):
    """One result for each document, in the order sent."""

    results: list[FullResult] = Field(description="The results.")  # type: ignore[valid-type]


class PublicResults(BaseModel):
    """One verdict for each document, in the order sent."""

    results: list[PublicResult] = Field(description="The verdicts.")  # type: ignore[valid-type]


class ColumnOffer(BaseModel):
    """The columns of the tables in one file."""

    columns: list[str] = Field(description="Their names; none for a file that holds no table.")
    must_choose: bool = Field(description="Whether none of them is read unless it is chosen.")
    is_result: bool = Field(description="Whether the file is an earlier report, table or receipt.")


class Offers(BaseModel):
    """The columns of each file, in the order sent."""

    files: list[ColumnOffer] = Field(description="One for each file.")


class Refusal(BaseModel):
    """Why a request was refused."""

    error: str = Field(description="The cause. It never repeats what was sent.")


def result_row(result: Result, *, trusted: bool) -> dict[str, Any]:
    return result.to_dict() if trusted else result.to_public_dict()


# Described by hand, since FastAPI's own form parameters would spool uploads to disk.
_FORM_FIELDS = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Documents, tables, chat logs, mail or archives of them.",
    },
    "text": {"type": "string", "description": "A text to check, with or without files."},
    "exclude": {
        "type": "array",
        "items": {"type": "string"},
        "description": "Supplied text to leave out, such as an assignment: each a text or a file.",
    },
    "column": {
        "type": "array",
        "items": {"type": "string"},
        "description": "Each column, field or dotted path that holds a row's text. "
        "As column.0, column.1 and so on, it holds for the first file alone, the second, ...",
    },
    "id_column": {
        "type": "string",
        "description": "The column that names each row; id_column.0 is for the first file.",
    },
}


def _form(fields: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields}
    return {"requestBody": {"content": {"multipart/form-data": {"schema": schema}}}}


FORM = _form(_FORM_FIELDS)
FORM_OF_FILES = _form({"files": _FORM_FIELDS["files"]})
