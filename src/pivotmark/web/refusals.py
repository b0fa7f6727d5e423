"""Every refusal is `{"error": cause}`, and none repeats what the caller sent."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

NOT_JSON = 422, "the body is not valid JSON"


def json_reply(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    # ASCII, unlike JSONResponse: an id may hold a lone surrogate, which UTF-8 cannot carry.
    return Response(json.dumps(content), status, headers, "application/json")


def refusal(error: HTTPException) -> Response:
    return json_reply({"error": error.detail}, error.status_code, error.headers)


async def on_refusal(request: Request, error: HTTPException) -> Response:
    return refusal(error)


async def on_invalid_body(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    if first["loc"][0] != "query" and "json" not in request.headers.get("content-type", "").lower():
        return refusal(HTTPException(415, "send JSON, with Content-Type: application/json"))
    if first["type"] == "json_invalid":
        return refusal(HTTPException(*NOT_JSON))
    return refusal(HTTPException(*invalid(first)))


def invalid(error: Mapping[str, Any]) -> tuple[int, str]:
    """The status and the cause for one of pydantic's errors."""
    status = 413 if error["type"] == "too_long" else 422
    return status, f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
