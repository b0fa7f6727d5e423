"""From a result to its receipt."""

import hashlib
import logging
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pivotmark import __version__
from pivotmark.documents.document import Document
from pivotmark.receipts.signer import Signer

if TYPE_CHECKING:
    from pivotmark.keys.key import Key
    from pivotmark.verify.result import Result
    from pivotmark.verify.verifier import Verifier

VERSION = 1
_MOST_LISTED = 32  # commitments; more would swell every receipt


class Issuer:
    """Signs the results of one verifier. A `public` receipt holds the verdict, and no score.

    From now on the verifier masks the signer's secret in documents, as it does a key's.
    """

    def __init__(self, signer: Signer, verifier: "Verifier", *, public: bool = False) -> None:
        verifier.guard.add(signer.secret_value())
        self._signer, self._guard, self._public = signer, verifier.guard, public
        self._commitments = {key.id: key.commitment for key in verifier.keys}
        commitments = sorted(filter(None, self._commitments.values()))
        self._keys: dict[str, Any] = {"count": len(verifier.keys)}
        if len(commitments) <= _MOST_LISTED:
            self._keys["commitments"] = commitments
        else:
            self._keys |= {"committed": len(commitments), "joint": joint_commitment(commitments)}
        self._settings: dict[str, Any] = {"alpha": verifier.alpha}
        if not public:
            assist = verifier.assist and self._guard.name(verifier.assist)
            self._settings |= {"test": verifier.test, "repair": verifier.repair, "assist": assist}
        self._settings["excluded"] = self._sources(verifier.excluded)

    def sign(self, document: Document | str, result: "Result", *, at: float | None = None) -> str:
        """The receipt, as a compact JWS. `at` is a Unix time, by default now."""
        if isinstance(document, str):
            document = Document(document)
        keys = self._keys
        if self._public:
            # Not masked: whether a hash is there would confirm a stranger's guess at a secret.
            row = result.to_public_dict()
        else:
            document = self._guard.to_show(document)
            row = result.to_dict() | {"flagged": result.flagged}
            if result.detected and result.key_id:
                keys = keys | {"detected_by": self._commitments[result.key_id]}
        part = {"row": document.row_name, "column": document.column}
        names = {label: self._guard.name(name) for label, name in part.items() if name}
        return self._signer.sign(
            {
                "pivotmark_receipt": VERSION,
                "iss": self._signer.name,
                "iat": int(time.time() if at is None else at),
                "detector": {"name": "pivotmark", "version": __version__},
                "content": _hashes(document) | names,
                "settings": self._settings,
                "keys": keys,
                "result": row,
            }
        )

    def _sources(self, excluded: Iterable[Document]) -> list[dict[str, Any]]:
        """One entry for each file, however many rows it has, and one for each bare text."""
        sources: dict[object, dict[str, Any]] = {}
        for source in excluded if self._public else map(self._guard.to_show, excluded):
            hashes = _hashes(source)
            name = None if source.id is None else self._guard.name(str(source.id))
            same = hashes.get("file_sha256") or tuple(hashes.values())
            if same in sources and "file_sha256" in hashes:
                sources[same].pop("text_sha256", None)
            sources.setdefault(same, {"name": name} | hashes)
        return list(sources.values())


def warn_of_uncommitted(keys: Iterable["Key"]) -> None:
    for key in keys:
        if key.commitment is None:
            logging.getLogger("pivotmark").warning(
                "receipts cannot show that key %r was fixed in advance: `pivotmark key commit` "
                "gives it a commitment",
                key.name,
            )


def joint_commitment(commitments: Iterable[str]) -> str:
    """Stands for a long list, and can be worked out from the published values."""
    return hashlib.sha256("\n".join(sorted(set(commitments))).encode()).hexdigest()


def _hashes(document: Document) -> dict[str, Any]:
    return {name: value for name, value in document.hashes()._asdict().items() if value}
