"""Finding a tokenizer's files, and knowing it again by a fingerprint of its vocabulary."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from pivotmark.errors import PivotmarkError
from pivotmark.units.alphabet import letters_of


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A tokenizer as a key records it."""

    name: str  # on the Hugging Face hub, a path, or an alphabet such as "alphabet:protein"
    fingerprint: str
    size: int

    @classmethod
    def of(cls, name: str | os.PathLike[str]) -> "Vocabulary":
        name = str(Path(name).resolve()) if name and Path(name).exists() else str(name)
        return cls(name, **_identity(name))

    @property
    def letters(self) -> str | None:
        """An alphabet's letters, by token id. None for a language model's tokenizer."""
        return letters_of(self.name)

    def require_same(self, name: str, role: str) -> None:
        """Stop unless the tokenizer of `name` is this one."""
        if _identity(name)["fingerprint"] != self.fingerprint:
            raise PivotmarkError(
                f"the vocabulary of {role} {name!r} differs from the one that the key was made "
                f"for ({self.name}, fingerprint {self.fingerprint[:12]}); use that very tokenizer"
            )


def _identity(name: str) -> dict[str, Any]:
    if letters := letters_of(name):
        return {"fingerprint": hashlib.sha256(letters.encode()).hexdigest(), "size": len(letters)}
    return TokenizerFile.of(name).identity


class TokenizerFile:
    """A tokenizer.json, and what is derived from it once and kept in the user's cache."""

    def __init__(self, path: Path) -> None:
        self.path = path
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:32]
        root = os.environ.get("PIVOTMARK_CACHE") or user_cache_path("pivotmark")
        self._cache = Path(root) / "tokenizers-1" / digest

    @staticmethod
    def of(name: str) -> "TokenizerFile":
        path = model_file(name, "tokenizer.json")
        try:
            status = path.stat()
            return _opened(path, status.st_mtime_ns, status.st_size)
        except OSError as error:
            raise PivotmarkError(f"cannot read the tokenizer {path}: {error.strerror}") from None

    @cached_property
    def identity(self) -> dict[str, Any]:
        def write(path: Path) -> None:
            spec = self.spec()
            tokens = tokens_of(spec)
            merges = spec["model"].get("merges", [])
            pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
            digest = hashlib.sha256(json.dumps([tokens, pairs]).encode()).hexdigest()
            path.write_text(json.dumps({"fingerprint": digest, "size": len(tokens)}))

        try:
            return self.derived("identity.json", write, lambda path: json.loads(path.read_text()))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise PivotmarkError(f"{self.path} is not a tokenizer.json, or is damaged") from None

    def spec(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes())

    def derived(self, name: str, write: Callable[[Path], None], read: Callable[[Path], Any]) -> Any:
        """`read` of the cached file, which is written anew when it is missing or damaged."""
        with contextlib.suppress(Exception):
            return read(self._cache / name)
        with contextlib.suppress(OSError):
            self._cache.mkdir(parents=True, exist_ok=True)
        parent = self._cache if os.access(self._cache, os.W_OK) else None
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            write(fresh := Path(scratch, name))
            value = read(fresh)
            with contextlib.suppress(OSError):
                fresh.replace(self._cache / name)
        return value


@lru_cache(maxsize=32)
def _opened(path: Path, modified: int, size: int) -> TokenizerFile:
    return TokenizerFile(path)


def tokens_of(spec: dict[str, Any]) -> list[str]:
    """Every token's string, by id."""
    vocab = spec["model"]["vocab"]
    if isinstance(vocab, dict):
        by_id = {index: token for token, index in vocab.items()}
    else:
        by_id = {index: token for index, (token, _) in enumerate(vocab)}
    by_id |= {added["id"]: added["content"] for added in spec.get("added_tokens") or ()}
    return [by_id.get(index, "") for index in range(max(by_id) + 1)]


def model_file(name: str, filename: str) -> Path:
    """A file of a model's folder or hub repository. Once cached, it needs no network."""
    local = Path(name)
    if local.is_dir():
        return local / filename
    if local.is_file():
        return local if filename == "tokenizer.json" else local.with_name(filename)
    if local.is_absolute() or name.startswith("."):
        raise PivotmarkError(f"the tokenizer {name!r} does not exist")
    # The hub's documented cache layout, read directly: its client takes 0.2 s to import.
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with contextlib.suppress(OSError):
        commit = (repository / "refs" / "main").read_text()
        if (cached := repository / "snapshots" / commit / filename).is_file():
            return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, filename))
    except Exception as error:
        raise PivotmarkError(
            f"cannot get {filename} of {name!r} ({type(error).__name__}): give a model's name on "
            "the Hugging Face hub, or a folder; the first use of a name needs the network"
        ) from None
