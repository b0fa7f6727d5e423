"""JSON with very many values is parsed in another process, since parsing holds up every request."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

import anyio
from anyio import to_process
from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from pivotmark.web.refusals import NOT_JSON, invalid

MOST_VALUES_ON_THE_LOOP = 250_000  # some tens of milliseconds
_MOST_PROCESSES = 2


class LargeJsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        model, limiter = (
            self.body_field.field_info.annotation,
            anyio.CapacityLimiter(_MOST_PROCESSES),
        )

        class ParsedApart(Request):
            async def json(self) -> Any:
                body = await self.body()
                if not _has_many_values(body):
                    return await super().json()
                parsed = await to_process.run_sync(_parsed, model, body, limiter=limiter)
                if isinstance(parsed, tuple):
                    raise HTTPException(*parsed)
                return parsed

        async def handle_apart(request: Request) -> Response:
            return await handle(ParsedApart(request.scope, request.receive))

        return handle_apart


def _has_many_values(body: bytes) -> bool:
    """Each value but the first follows one of these signs."""
    return len(body) > MOST_VALUES_ON_THE_LOOP < sum(map(body.count, b",[{"))


def _parsed(model: Any, body: bytes) -> BaseModel | tuple[int, str]:
    """The body without the fields that `model` ignores, or a refusal's status and cause."""
    try:
        return model.model_validate(json.loads(body))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        return invalid({**first, "loc": ("body", *first["loc"])})
    except (ValueError, RecursionError):
        return NOT_JSON
    except MemoryError:
        return 413, "the body holds too many values"
