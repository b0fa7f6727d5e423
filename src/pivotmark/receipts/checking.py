"""Whether a receipt holds. This needs no key, no tokenizer and no network."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import jwt

from pivotmark.documents.document import Document
from pivotmark.errors import InvalidReceipt, PivotmarkError
from pivotmark.keys import keyfile
from pivotmark.keys.commitment import parse_commitment
from pivotmark.keys.secrecy import is_key_file
from pivotmark.receipts.content import match
from pivotmark.receipts.issuing import VERSION, joint_commitment
from pivotmark.receipts.signer import ALGORITHM, TYPE

_FIELDS = {"iss": str, "iat": int} | dict.fromkeys(
    ("detector", "content", "settings", "keys", "result"), dict
)


@dataclass(frozen=True, slots=True)
class Receipt:
    """A receipt that holds."""

    claims: dict[str, Any]  # all that was signed
    signer_id: str
    document: str | None  # how the given document matches, in words; None if none was given
    committed: int | None  # how many of its keys have one of the given commitments


def check_receipt(
    receipt: str | bytes,
    public: str | bytes | Mapping[str, Any],
    document: Document | str | os.PathLike[str] | None = None,
    *,
    commitments: str | Iterable[str] | None = None,
) -> Receipt:
    """Raises `InvalidReceipt` unless all of it holds.

    `public` is a JSON Web Key or a set of them. `document` is the text, a `Document`, or a file's
    `Path`. `commitments` are those that the operator published.
    """
    keys = _public_keys(public)
    given = [commitments] if isinstance(commitments, str) else commitments
    published = None if given is None else set(map(parse_commitment, given))
    signer_id, claims = _verified(receipt, keys)
    return Receipt(
        claims,
        signer_id,
        None if document is None else match(claims["content"], document),
        None if published is None else _committed(claims, published),
    )


def _public_keys(public: str | bytes | Mapping[str, Any]) -> list[jwt.PyJWK]:
    if not isinstance(public, Mapping):
        public = keyfile.json_object(public, "the public key")
    if is_key_file(json.dumps(dict(public))):
        raise PivotmarkError(
            "the public key is needed, and this file is a secret; `pivotmark signer public` "
            "prints a signer's public key"
        )
    try:
        keys = [
            jwt.PyJWK({name: each[name] for name in ("kty", "crv", "x")}, ALGORITHM)
            for each in public.get("keys", [public])
            if each.get("crv") == "Ed25519"
        ]
    except (jwt.PyJWTError, AttributeError, KeyError, TypeError, ValueError):
        keys = []
    if not keys:
        raise PivotmarkError("the public key is not an Ed25519 JSON Web Key, nor a set with one")
    return keys


def _verified(receipt: str | bytes, keys: list[jwt.PyJWK]) -> tuple[str, dict[str, Any]]:
    text = receipt.decode(errors="replace") if isinstance(receipt, bytes) else receipt
    token = "".join(text.removeprefix("\ufeff").split()).encode(errors="replace")  # mail wraps it
    for key in keys:
        try:
            signed = jwt.api_jws.decode_complete(token, key, [ALGORITHM])
            break
        except jwt.InvalidSignatureError:
            continue
        except jwt.InvalidAlgorithmError:
            raise InvalidReceipt("it is not signed with Ed25519") from None
        except jwt.PyJWTError:
            raise InvalidReceipt("it is damaged, or is no receipt (a compact JWS)") from None
    else:
        raise InvalidReceipt(
            "its signature does not match: it was altered, or another signer made it"
        )
    if signed["header"].get("typ") != TYPE:
        raise InvalidReceipt("its signature matches, but what was signed is not a receipt")
    try:
        claims = keyfile.json_object(signed["payload"], "what was signed")
    except PivotmarkError as error:
        raise InvalidReceipt(str(error)) from None
    if claims.get("pivotmark_receipt") != VERSION:
        raise InvalidReceipt("it has a version that this pivotmark does not know; upgrade")
    if not all(isinstance(claims.get(name), kind) for name, kind in _FIELDS.items()):
        raise InvalidReceipt("its signature matches, but a field of a receipt is missing")
    return signed["header"].get("kid", ""), claims


def _committed(claims: dict[str, Any], published: set[str]) -> int:
    """A detection must rest on a committed key; any other verdict must have tried one."""
    keys = claims["keys"]
    named = set(keys.get("commitments", ()))
    if keys.get("joint") == joint_commitment(published):
        named = published
    if "detected_by" in keys:
        if keys["detected_by"] not in published:
            cause = "another commitment" if keys["detected_by"] else "no commitment"
            raise InvalidReceipt(f"the key that found the mark has {cause}")
        return len(published & {*named, keys["detected_by"]})
    if "joint" in keys and not named:
        raise InvalidReceipt(
            f"it names {keys['committed']:,} commitments together: give all of them, and no other"
        )
    if not named & published:
        raise InvalidReceipt("it names another commitment" if named else "it names no commitment")
    if claims["result"].get("verdict") == "detected" and len(named & published) < keys["count"]:
        raise InvalidReceipt(
            f"it does not say which of {keys['count']:,} keys found the mark, so each of them "
            "needs a published commitment"
        )
    return len(named & published)
