"""Errors in the shape of the OpenAI API's, which its clients raise as exceptions."""

from starlette.exceptions import HTTPException

from pivotmark.errors import PivotmarkError
from pivotmark.upstream.client import Json, UpstreamError
from pivotmark.web.gate import log_failure


class Refused(HTTPException):
    def __init__(self, cause: str, field: str | None, code: str, status: int = 400) -> None:
        super().__init__(status, cause)
        self.field, self.code = field, code


def status_and_body(error: Exception) -> tuple[int, Json]:
    if isinstance(error, UpstreamError):
        return error.status, {"error": error.error}
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, PivotmarkError):  # a model that failed its probe
        status, message = 502, str(error)
    else:
        log_failure(error)
        status, message = 502, "the proxy could not make an answer of the upstream's reply"
    kind = "invalid_request_error" if status < 500 else "server_error"
    field, code = (error.field, error.code) if isinstance(error, Refused) else (None, None)
    return status, {"error": {"message": message, "type": kind, "param": field, "code": code}}
