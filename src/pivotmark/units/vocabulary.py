"""Outcome a tokenizer's files, and knowing it again by a fingerprint of its vocabulary."""

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

from pivotmark.errors import PivotmarkError
from pivotmark.files import written_whole
from pivotmark.units.alphabet import letters_of
from pivotmark.units.hub import cached_copies, model_file, revision_of

Value = TypeVar("Value")
_FILENAME = "tokenizer.json"


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A tokenizer as a key records it."""

    name: str  # on the Hugging Face hub, a path, or an alphabet such as "alphabet:protein"
    fingerprint: str
    size: int
    revision: str | None = field(default=None, compare=False)  # the hub's commit

    @classmethod
    def of(cls, name: str | os.PathLike[str]) -> "Vocabulary":
        name = str(Path(name).resolve()) if name and os.path.exists(name) else str(name)
        if letters := letters_of(name):
            return cls(name, hashlib.sha256(letters.encode()).hexdigest(), len(letters))
        file = TokenizerFile.of(name)
        return cls(name, **file.identity, revision=revision_of(name, file.path))

    @property
    def letters(self) -> str | None:
        """An alphabet's letters, by token id. None for a language model's tokenizer."""
        return letters_of(self.name)

    def describe(self) -> dict[str, str]:
        revision = {"revision": self.revision} if self.revision else {}
        return {"tokenizer": self.name, **revision, "fingerprint": self.fingerprint[:16]}

    def source(self) -> "TokenizerFile | str":
        """The letters, or the tokenizer as it was when the key was made."""
        if self.letters:
            self.require_same(self.name, "the tokenizer")
            return self.letters
        for path in self._places():
            if file := self._within(path):
                return file
        raise self._differs(self.name, "the tokenizer")

    def require_same(self, name: str, role: str) -> None:
        """Stop unless the tokenizer of `name` is this one, or this one with tokens added."""
        if letters_of(name):
            same = Vocabulary.of(name).fingerprint == self.fingerprint
        else:
            same = self._within(model_file(name, _FILENAME)) is not None
        if not same:
            raise self._differs(name, role)

    def _places(self) -> Iterator[Path]:
        """Where the tokenizer may be. What needs no network comes first."""
        cached = cached_copies(self.name, _FILENAME)
        yield from sorted(cached, key=lambda path: path.parent.name != self.revision)
        if self.revision:
            with contextlib.suppress(PivotmarkError):  # a mirror, or a rewritten history
                yield model_file(self.name, _FILENAME, self.revision)
        yield model_file(self.name, _FILENAME)

    def _within(self, path: Path) -> "TokenizerFile | None":
        file = TokenizerFile.at(path)
        if file.identity["size"] > self.size:
            file = TokenizerFile.at(path, self.size)
        return file if file.identity["fingerprint"] == self.fingerprint else None

    def _differs(self, name: str, role: str) -> PivotmarkError:
        return PivotmarkError(
            f"the vocabulary of {role} {name!r} differs from the one that the key was made "
            f"for ({self.name}, fingerprint {self.fingerprint[:12]}); use that very tokenizer"
        )


class TokenizerFile:
    """A tokenizer.json, and what is derived from it once and kept in the user's cache.

    With a `limit`, the tokens from that id on are left out: they were added after the key.
    """

    def __init__(self, path: Path, limit: int | None) -> None:
        self.path, self.limit = path, limit
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:32]
        root = os.environ.get("PIVOTMARK_CACHE") or user_cache_path("pivotmark")
        self._cache = Path(root, "tokenizers-2", digest if limit is None else f"{digest}-{limit}")

    @staticmethod
    def of(name: str) -> "TokenizerFile":
        return TokenizerFile.at(model_file(name, _FILENAME))

    @staticmethod
    def at(path: Path, limit: int | None = None) -> "TokenizerFile":
        try:
            status = path.stat()
            return _opened(path, limit, status.st_mtime_ns, status.st_size)
        except OSError as error:
            raise PivotmarkError(f"cannot read the tokenizer {path}: {error.strerror}") from None

    @cached_property
    def identity(self) -> dict[str, Any]:
        def build() -> dict[str, Any]:
            spec = self.spec()
            tokens = tokens_of(spec)
            merges = spec["model"].get("merges", [])
            pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
            digest = hashlib.sha256(json.dumps([tokens, pairs]).encode()).hexdigest()
            return {"fingerprint": digest, "size": len(tokens)}

        try:
            return self.derived(
                "identity.json",
                build,
                lambda identity, path: path.write_text(json.dumps(identity)),
                lambda path: json.loads(path.read_text()),
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise PivotmarkError(f"{self.path} is not a tokenizer.json, or is damaged") from None

    def spec(self) -> dict[str, Any]:
        spec = json.loads(self.path.read_bytes())
        if (limit := self.limit) is not None:
            vocab, added = spec["model"]["vocab"], spec.get("added_tokens") or ()
            spec["added_tokens"] = [token for token in added if token["id"] < limit]
            spec["model"]["vocab"] = (
                {token: index for token, index in vocab.items() if index < limit}
                if isinstance(vocab, dict)
                else vocab[:limit]
            )
        return spec

    def derived(
        self,
        name: str,
        build: Callable[[], Value],
        save: Callable[[Value, Path], object],
        load: Callable[[Path], Value],
    ) -> Value:
        """What `build` gives, from the cache if it is there whole. No cache is needed."""
        path, checksum = self._cache / name, self._cache / f"{name}.crc"
        with contextlib.suppress(Exception):
            # Checked before it is loaded: tokie's loader panics on a file that was cut short.
            if checksum.read_bytes() == _crc(path):
                return load(path)
        value = build()
        with contextlib.suppress(Exception):  # each library has its own error for a full disk
            self._cache.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as draft, written_whole(checksum) as checksum_draft:
                save(value, draft)
                checksum_draft.write_bytes(_crc(draft))
        return value


def _crc(path: Path) -> bytes:
    return b"%08x" % zlib.crc32(path.read_bytes())


@lru_cache(maxsize=32)
def _opened(path: Path, limit: int | None, modified: int, size: int) -> TokenizerFile:
    return TokenizerFile(path, limit)


def tokens_of(spec: dict[str, Any]) -> list[str]:
    """Every token's string, by id."""
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, dict):
        by_id = {index: token for token, index in vocab.items()}
    else:
        by_id = {index: token for index, (token, _) in enumerate(vocab)}
    by_id |= {added["id"]: added["content"] for added in spec.get("added_tokens") or ()}
    return [by_id.get(index, "") for index in range(max(by_id) + 1)]
