"""The key: everything that both directions need, in one value and one file."""

import copy
import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.keys import keyfile
from pivotmark.keys.engines import engine_recipe
from pivotmark.keys.recipe import Recipe, Values
from pivotmark.settings import checked
from pivotmark.units.vocabulary import Vocabulary

if TYPE_CHECKING:
    from pivotmark.schemes.scheme import Scheme

NATIVE = "native"
_DEVICES = ("cpu", "cuda")

Named = str | os.PathLike[str]


class Key:
    """A secret with its scheme, format, settings and tokenizer.

    Make one with `new`, `from_engine` or `load`. It shows only its name and its random id.
    """

    def __init__(self, record: keyfile.Record, payload: int | None = None) -> None:
        self._record, self._recipe = record, _recipe_of(record.format, record.scheme)
        self.name, self.id, self.format = record.name, record.id, record.format
        self.vocabulary, self.device = record.tokenizer, record.device
        self.scheme: Scheme = self._recipe.build(self._values())
        self._payload = payload
        if payload is not None:
            from pivotmark.schemes.payload import carrying

            self.scheme = carrying(self.scheme, payload)

    @classmethod
    def new(
        cls,
        tokenizer: Named,
        scheme: str | None = None,
        *,
        name: str | None = None,
        engine: str | None = None,
        device: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Key":
        """A fresh secret: native (Gumbel-max unless `scheme` says otherwise) or for an `engine`."""
        recipe = _recipe_of(engine or NATIVE, scheme or "gumbel")
        values = recipe.fresh() | dict(settings or {})
        key = cls._made(engine or NATIVE, scheme or "gumbel", values, tokenizer, name, device)
        if scheme not in (None, key.scheme.name):
            raise PivotmarkError(f"{engine} uses the {key.scheme.name} scheme, not {scheme}")
        return key

    @classmethod
    def from_engine(
        cls,
        engine: str,
        settings: Mapping[str, Any],
        *,
        tokenizer: Named,
        name: str | None = None,
        device: str | None = None,
    ) -> "Key":
        """The key behind an engine's own watermark settings."""
        engine_recipe(engine)
        return cls._made(engine, "", dict(settings), tokenizer, name, device)

    @classmethod
    def load(cls, path: Named) -> "Key":
        record = keyfile.read(Path(path))
        try:
            return cls(record)
        except PivotmarkError as error:
            raise PivotmarkError(f"cannot use the key {path}: {error}") from None

    def with_payload(self, value: int | None) -> "Key":
        """The key, ready to write `value` into what it marks. The key file holds no payload.

        None is right for a key without payload bits, and an error for one that has them.
        """
        if value is None and "payload_bits" in self._record.settings:
            raise PivotmarkError(f"key {self.name!r} carries a payload: give one with --payload")
        return Key(self._record, value)

    def save(self, path: Named) -> None:
        """Write the key for its owner's eyes only, and never over an existing file."""
        keyfile.write(Path(path), self._record)

    def export(self, engine: str) -> dict[str, Any]:
        """The settings to give the engine. They hold the secret."""
        declared = engine_recipe(engine).settings
        if engine != self.format:
            raise PivotmarkError(
                f"key {self.name!r} is in the {self.format} format, whose numbers {engine} cannot "
                f"make; `pivotmark key new --engine {engine}` makes a key for it"
            )
        values = self._values()
        return {n: copy.copy(values[n]) for n, s in declared.items() if s.exported and n in values}

    def describe(self) -> dict[str, str]:
        """All that may be shown of the key."""
        settings = ", ".join(f"{name}={value}" for name, value in self._record.settings.items())
        return {
            "name": self.name,
            "id": self.id,
            "scheme": self.scheme.name,
            "format": f"{self.format}, version {self._record.format_version}",
            "settings": settings,
            **({"device": self.device} if self.device else {}),
            "tokenizer": self.vocabulary.name,
            "fingerprint": self.vocabulary.fingerprint[:16],
        }

    def cautions(self) -> list[str]:
        """What the owner should know: a public or guessable secret, a provisional format."""
        return self._recipe.cautions(self._values())

    @property
    def id_limit(self) -> int:
        """Token ids lie below this; a model may have more rows than its tokenizer has tokens."""
        return max(self.vocabulary.size, self._record.settings.get("vocab_size", 0))

    def __repr__(self) -> str:
        return f"Key(name={self.name!r}, id={self.id!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Key, (self._record, self._payload)

    def _values(self) -> Values:
        given = self._record.settings | self._record.secret
        return checked(self.format, self._recipe.settings, given) | {"device": self.device}

    @classmethod
    def _made(
        cls,
        format_name: str,
        scheme: str,
        given: Values,
        tokenizer: Named,
        name: str | None,
        device: str | None,
    ) -> "Key":
        recipe, vocabulary = _recipe_of(format_name, scheme), Vocabulary.of(tokenizer)
        device = _device(format_name, recipe, given, device)
        given = recipe.complete(given | {"device": device}, vocabulary)
        given.pop("device", None)
        values = checked(scheme if format_name == NATIVE else format_name, recipe.settings, given)
        identifier = secrets.token_hex(6)
        return cls(
            keyfile.Record(
                name=name or f"key-{identifier[:6]}",
                id=identifier,
                scheme=recipe.build(values | {"device": device}).name,
                format=format_name,
                settings={n: v for n, v in values.items() if not recipe.settings[n].secret},
                secret={n: copy.copy(v) for n, v in values.items() if recipe.settings[n].secret},
                device=device,
                tokenizer=vocabulary,
            )
        )


def load_keys(paths: Iterable[Named]) -> list[Key]:
    """The keys in these files, and in the `.json` files of these folders."""
    keys = []
    for path in map(Path, paths):
        files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
        if not files:
            raise PivotmarkError(f"the folder {path} holds no key (no .json file)")
        keys += [Key.load(file) for file in files]
    return keys


def _recipe_of(format_name: str, scheme: str) -> Recipe:
    if format_name != NATIVE:
        return engine_recipe(format_name)
    from pivotmark.keys.native import native_recipe

    return native_recipe(scheme)


def _device(format_name: str, recipe: Recipe, given: Values, device: str | None) -> str | None:
    if "device" in given:
        raise PivotmarkError("give the device with --device, not among the settings")
    if device not in (None, *_DEVICES):
        raise unknown_name("device", str(device), _DEVICES)
    if not recipe.needs_device(given):
        return None
    if device is None:
        raise PivotmarkError(
            f"the numbers of {format_name} depend on the device that generates the text, and no "
            "setting records it: give --device cpu or --device cuda"
        )
    return device
