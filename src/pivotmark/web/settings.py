"""Who may use the service, and how much they may send. Unsafe combinations cannot be made."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from pivotmark.errors import PivotmarkError

TOKEN_VARIABLE = "PIVOTMARK_TOKEN"
MEGABYTE = 1_000_000
MOST_DOCUMENTS = 1_000
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Quota:
    """The most that one request may hold, once its files are unpacked."""

    documents: int
    characters: int  # or token ids


@dataclass(frozen=True, slots=True)
class Settings:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    public: bool = False
    rate: int = 60  # documents a minute for each public client
    allowed_hosts: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ()
    max_body: int = 20 * MEGABYTE

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]{16,}", self.token):
            raise PivotmarkError(
                "the token must be at least 16 ASCII characters with no spaces; "
                "make one with: openssl rand -hex 32"
            )
        if self.is_open and (self.allowed_hosts or self.proxies or not self.on_loopback):
            raise PivotmarkError(
                "scores teach an outsider to forge or remove the mark, so serving other machines "
                f"needs a token ({TOKEN_VARIABLE} or --token-file) or --public (verdicts only)"
            )

    @property
    def is_open(self) -> bool:
        """Whether everyone who can connect gets full results."""
        return self.token is None and not self.public

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def host_names(self) -> frozenset[str] | None:
        """What a Host header may name. None allows any: a server's outside names are unknown."""
        if not self.on_loopback and not self.allowed_hosts:
            return None
        return frozenset(name.lower() for name in (*LOOPBACK_NAMES, self.host, *self.allowed_hosts))

    def largest_body(self, *, trusted: bool, is_form: bool) -> int:
        """JSON is parsed on the event loop and swells in memory, so strangers may send less."""
        return self.max_body if trusted or is_form else min(self.max_body, 2 * MEGABYTE)

    def quota(self, *, trusted: bool) -> Quota:
        if trusted:
            return Quota(documents=MOST_DOCUMENTS, characters=max(self.max_body, 20 * MEGABYTE))
        return Quota(documents=min(self.rate, MOST_DOCUMENTS), characters=1_000_000)
