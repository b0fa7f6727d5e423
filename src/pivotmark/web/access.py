"""Whether a request is let in at all, and whether it may see scores."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from pivotmark.web.settings import Settings

# These hold nothing that depends on a key, and a browser must load the page to enter the token.
_NEED_NO_TOKEN = frozenset({"/", "/docs", "/openapi.json", "/healthz", "/.well-known/jwks.json"})


class Access:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._host_names = settings.host_names

    def admit(self, method: str, path: str, headers: dict[bytes, bytes]) -> bool:
        """Raise the refusal, or say whether the caller is trusted with full results."""
        host = headers.get(b"host", b"")
        if self._host_names is not None and _host_name(host) not in self._host_names:
            raise HTTPException(400, "unknown Host header; the operator can add it: --allow-host")
        if _from_another_site(method, host, headers):
            raise HTTPException(403, "requests from other sites' pages are refused")
        if self._settings.is_open:
            if b"x-forwarded-for" in headers or b"forwarded" in headers:
                raise HTTPException(403, "behind a proxy the service needs a token or --public")
            return True
        token, offered = self._settings.token, headers.get(b"authorization")
        if token is not None and offered is not None and _is_bearer(offered, token):
            return True
        if path in _NEED_NO_TOKEN or token is None or (self._settings.public and offered is None):
            return False
        raise HTTPException(
            401, "the access token is missing or wrong", {"WWW-Authenticate": "Bearer"}
        )


def _is_bearer(offered: bytes, token: str) -> bool:
    scheme, _, credentials = offered.partition(b" ")
    return scheme.lower() == b"bearer" and compare_digest(credentials.strip(), token.encode())


def _host_name(host: bytes) -> str | None:
    try:
        return urlsplit(f"//{host.decode()}").hostname
    except ValueError:
        return None


def _from_another_site(method: str, host: bytes, headers: dict[bytes, bytes]) -> bool:
    """Browsers say where a request comes from: by Sec-Fetch-Site, or on plain HTTP by Origin."""
    if site := headers.get(b"sec-fetch-site"):
        follows_link = method == "GET" and headers.get(b"sec-fetch-mode") == b"navigate"
        return site not in (b"same-origin", b"none") and not follows_link
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2].lower() != host.lower()
