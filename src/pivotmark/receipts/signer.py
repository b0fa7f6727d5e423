"""The operator's signing key. It has nothing to do with the key that marks text."""

import base64
import hashlib
import json
import os
import re
import secrets
from pathlib import Path
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pivotmark.errors import PivotmarkError
from pivotmark.keys import keyfile

SIGNER_VARIABLE = "PIVOTMARK_SIGNER"
# RFC 9864 would call it "Ed25519", which many JOSE libraries do not know.
ALGORITHM = "EdDSA"
TYPE = "pivotmark-receipt+jwt"
_MARKER = "pivotmark_signer"  # the field that holds the file's version


class Signer:
    """An Ed25519 key, and the name under which it signs. It shows only its name and its id."""

    def __init__(self, name: str, secret: str) -> None:
        self.name, self._secret = name, secret
        self._private = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret))
        public = _base64(self._private.public_key().public_bytes_raw())
        self._jwk = {"crv": "Ed25519", "kty": "OKP", "x": public}
        thumbprint = hashlib.sha256(json.dumps(self._jwk, separators=(",", ":")).encode())
        self.id = _base64(thumbprint.digest())  # RFC 7638

    @classmethod
    def new(cls, name: str = "pivotmark") -> "Signer":
        """A fresh secret. Receipts give `name` as their issuer."""
        return cls(name, secrets.token_hex(32))

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "Signer":
        """The signer in this file; with no path, the one that PIVOTMARK_SIGNER holds."""
        if path is None:
            content = keyfile.from_environment(SIGNER_VARIABLE, "signer")
            return cls._parsed(content, f"the signer in {SIGNER_VARIABLE}")
        what = f"the signer {path}"
        return cls._parsed(keyfile.read_bytes(Path(path), what), what)

    @classmethod
    def from_json(cls, content: str | bytes) -> "Signer":
        return cls._parsed(content, "the signer")

    def to_json(self) -> str:
        """The signer file's contents, for a secret store. They hold the secret."""
        content = {_MARKER: 1, "name": self.name, "kid": self.id, "secret": self._secret}
        return json.dumps(content, indent=2) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it for its owner's eyes only, and never over an existing file."""
        keyfile.write_secret(Path(path), self.to_json().encode(), "signer")

    def public(self) -> dict[str, Any]:
        """What to publish: a JSON Web Key Set with the one public key."""
        return {"keys": [self._jwk | {"kid": self.id, "alg": ALGORITHM, "use": "sig"}]}

    def secret_value(self) -> str:
        """What no output may show."""
        return self._secret

    def sign(self, claims: dict[str, Any]) -> str:
        """A compact JWS. Its header starts with the type, by which a saved receipt is known."""
        payload = json.dumps(claims, separators=(",", ":"), allow_nan=False).encode()
        headers = {"typ": TYPE, "kid": self.id}
        return jwt.api_jws.encode(payload, self._private, ALGORITHM, headers, sort_headers=False)

    def __repr__(self) -> str:
        return f"Signer(name={self.name!r}, id={self.id!r})"

    @classmethod
    def _parsed(cls, data: str | bytes, what: str) -> "Signer":
        content = keyfile.json_object(data, what)
        if _MARKER not in content:
            other = "a watermark key" if keyfile.MARKER in content else "something else"
            other = "a public key" if "keys" in content else other
            raise PivotmarkError(f"{what} is {other}; `pivotmark signer new` makes a signer")
        if content[_MARKER] != 1:
            raise PivotmarkError(f"{what} has a version that this pivotmark does not know; upgrade")
        name, secret = content.get("name"), content.get("secret")
        if (
            isinstance(name, str)
            and isinstance(secret, str)
            and re.fullmatch("[0-9a-f]{64}", secret)
        ):
            signer = cls(name, secret)
            if signer.id == content.get("kid"):
                return signer
        raise PivotmarkError(f"{what} is damaged: its fields were changed; restore a backup")


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
