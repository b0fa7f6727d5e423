"""The statuses and limits that the API's reference explains."""

from pivotmark.web.capacity import MOST_REQUESTS, SECONDS_OF_SILENCE, SECONDS_TO_SEND
from pivotmark.web.settings import MEGABYTE, Settings
from pivotmark.web.uploads import SECONDS_TO_READ

STATUSES = {
    200: 'Done. Among several documents, one that could not be checked has the verdict "error".',
    400: "The Host header is unknown, or the body cannot be parsed.",
    401: "The access token is missing or wrong.",
    403: "The request came from another site's page, or by a proxy to a service with no token; "
    "or it excludes text without the access token.",
    404: "There is no such route.",
    405: "The route takes another method.",
    408: "The body took too long to arrive.",
    413: "The request is past a limit on its size.",
    415: "The Content-Type is not the one that the route takes.",
    422: "The body has the wrong shape, or a text to exclude cannot be used. From /v1/detect, also "
    "the status of a result whose document could not be checked.",
    429: "The rate limit is used up. Wait for as many seconds as Retry-After says.",
    500: "The request failed inside the service.",
    503: f"The service is full: it holds up to {MOST_REQUESTS:,} requests. See Retry-After.",
}


def limits(settings: Settings) -> dict[str, dict[str, str]]:
    """Each limit's value, for each kind of caller that this service has."""
    kinds = {"Full results": True} if settings.token or not settings.public else {}
    if settings.public:
        kinds["Verdicts only"] = False
    return {kind: _limits(settings, trusted) for kind, trusted in kinds.items()}


def _limits(settings: Settings, trusted: bool) -> dict[str, str]:
    quota = settings.quota(trusted=trusted)
    form, json = (settings.largest_body(trusted=trusted, is_form=each) for each in (True, False))
    return {
        "A form with its files": f"{form / MEGABYTE:g} MB",
        "A JSON body": f"{json / MEGABYTE:g} MB",
        "Documents in a request; each row of a table is one": f"{quota.documents:,}",
        "Characters or ids in a request, once unpacked": f"{quota.characters:,}",
        "Documents a minute from one address": "any" if trusted else f"{settings.rate:,}",
        "Time to send a body": f"{SECONDS_TO_SEND:g} s",
        "Silence in the middle of a body": f"{SECONDS_OF_SILENCE:g} s",
        "Time to read a request's files": f"{SECONDS_TO_READ:g} s",
    }
