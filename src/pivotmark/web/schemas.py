"""The shapes of requests and replies."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from pivotmark.documents.document import Document
from pivotmark.verify.result import Result, Verdict
from pivotmark.web.settings import MOST_DOCUMENTS

# Without it, a long list of wrong items would make as long a list of errors.
_FAIL_FAST = Field(fail_fast=True)


class Submission(BaseModel):
    """One document. Other fields are ignored: the operator sets the test and the level."""

    model_config = ConfigDict(strict=True)

    text: str | None = Field(None, description="The text to check.")
    ids: Annotated[list[int], _FAIL_FAST] | None = Field(
        None, description="Token ids. They win where both stand."
    )
    id: str | int | None = Field(None, description="Your name for it, returned in the result.")
    prompt: str | None = Field(None, description="Read only by an assistant model.")

    def to_document(self) -> Document:
        if self.text is None and self.ids is None:
            return Document(id=self.id, error="the document has neither 'text' nor 'ids'")
        return Document(self.text, self.ids, self.id, self.prompt)


class Batch(BaseModel):
    """Several documents. A bad one gets the verdict "error", and the rest go on."""

    documents: Annotated[list[Submission], _FAIL_FAST, Field(max_length=MOST_DOCUMENTS)]


@dataclass
class FullResult(Result):
    """One document's verdict and scores. "not_detected" never means that a person wrote it."""

    # In JSON the payload is flat.
    payload: int | None = None  # type: ignore[assignment]
    payload_log10_error: float | None = None


class PublicResult(BaseModel):
    """All that a caller without the token learns. "not_detected" never means "human"."""

    id: str | int | None
    verdict: Verdict
    error: str | None = None


class Results(BaseModel):
    """One result for each document, in the order sent."""

    results: list[FullResult]


class PublicResults(BaseModel):
    """One verdict for each document, in the order sent."""

    results: list[PublicResult]


class Refusal(BaseModel):
    """Why a request was refused."""

    error: str


def result_row(result: Result, *, trusted: bool) -> dict[str, Any]:
    """A stranger's row is an allow-list, so a field added to `Result` stays private."""
    row = result.to_dict()
    if trusted:
        return row
    return {name: row[name] for name in PublicResult.model_fields if name in row}


# Described by hand, since FastAPI's own form parameters would spool uploads to disk.
_FORM_FIELDS = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Text, Markdown, HTML, DOCX, PDF, CSV or JSON Lines files.",
    },
    "text": {"type": "string", "description": "A text to check, with or without files."},
    "column": {"type": "string", "description": "The text column of CSV and JSON Lines files."},
}
FORM = {
    "requestBody": {
        "content": {
            "multipart/form-data": {"schema": {"type": "object", "properties": _FORM_FIELDS}}
        }
    }
}
