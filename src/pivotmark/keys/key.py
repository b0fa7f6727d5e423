"""The key: everything that both directions need, in one value and one file."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.keys import keyfile
from pivotmark.keys.commitment import commitment_of, new_salt
from pivotmark.keys.engines import engine_recipe
from pivotmark.keys.folder import key_files
from pivotmark.keys.making import NATIVE, new_record, recipe_of, today
from pivotmark.keys.recipe import Values
from pivotmark.schemes import file_of, load_scheme
from pivotmark.settings import checked
from pivotmark.units.vocabulary import Vocabulary

if TYPE_CHECKING:
    from pivotmark.schemes.meaning import Meaning
    from pivotmark.schemes.scheme import Scheme
    from pivotmark.units.unit import Unit

KEY_VARIABLE = "PIVOTMARK_KEY"
_STATUSES = get_args(keyfile.Status)  # in the order in which a key passes through them

Named = str | os.PathLike[str]


class Key:
    """A secret with its scheme, format, settings and unit of text.

    Make one with `new`, `from_engine`, `load` or `from_json`. It shows only its name and its
    random id. `vocabulary` is None for a key whose units need no tokenizer.
    """

    def __init__(self, record: keyfile.Record, payload: int | None = None) -> None:
        self._record = record
        self.layer: str | None = None  # of a key with several: "words", "meaning" or "seals"
        self._recipe = recipe_of(record.format, record.scheme, record.vocabulary is not None)
        self.name, self.id, self.format = record.name, record.id, record.format
        self.status, self.dates = record.status, dict(record.dates)
        self.unit_kind: str = record.unit["kind"]
        self.vocabulary, self.device = record.vocabulary, record.device
        self.scheme: Scheme = self._recipe.build(self._values())
        if self.scheme.under:
            self.layer = self.scheme.name
        self._payload = payload
        if payload is not None:
            from pivotmark.schemes.payload import carrying

            self.scheme = carrying(self.scheme, payload)

    @classmethod
    def new(
        cls,
        tokenizer: Named | None = None,
        scheme: str | None = None,
        *,
        name: str | None = None,
        engine: str | None = None,
        device: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Key":
        """A fresh secret. It marks words, for every model, unless it is given a `tokenizer`.

        With one, it is native (Gumbel-max unless `scheme` says otherwise) or for an `engine`.
        A scheme of your own may be given as "FILE.py:Class", which runs that file.
        """
        if scheme and ":" in scheme:
            scheme = load_scheme(scheme).name
        recipe = recipe_of(engine or NATIVE, scheme or "gumbel", tokenizer is not None)
        values = recipe.fresh() | dict(settings or {})
        key = cls(new_record(engine or NATIVE, scheme or "gumbel", values, tokenizer, name, device))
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
        return cls(new_record(engine, "", dict(settings), tokenizer, name, device))

    @classmethod
    def load(cls, path: Named | None = None) -> "Key":
        """The key in this file; with no path, the one that PIVOTMARK_KEY holds."""
        if path is not None:
            return cls._parsed(keyfile.read_bytes(Path(path), f"the key {path}"), f"the key {path}")
        content = keyfile.from_environment(KEY_VARIABLE, "key")
        return cls._parsed(content, f"the key in {KEY_VARIABLE}")

    @classmethod
    def from_json(cls, content: str | bytes) -> "Key":
        """The key of a key file's contents, as a secret store hands them out."""
        return cls._parsed(content, "the key")

    def with_payload(self, value: int | None) -> "Key":
        """The key, ready to write `value` into what it marks. The key file holds no payload.

        None is right for a key without payload bits, and an error for one that has them.
        """
        self.require_active()
        if value is None and self.scheme.payload_bits:
            raise PivotmarkError(f"key {self.name!r} carries a payload: give one with --payload")
        return Key(self._record, value)

    def with_status(self, status: keyfile.Status) -> "Key":
        """The key as "retired" (it verifies, and no longer marks) or "revoked" (results say so)."""
        if status not in _STATUSES:
            raise unknown_name("status", status, _STATUSES)
        if status == self.status:
            return self
        if _STATUSES.index(status) < _STATUSES.index(self.status):
            raise PivotmarkError(f"key {self.name!r} is {self.status}, and stays so")
        dates = self.dates | {status: today()}
        return Key(dataclasses.replace(self._record, status=status, dates=dates))

    def with_commitment(self) -> "Key":
        """The key with a `commitment`. One that had none gains a salt, and must be saved anew."""
        if self.commitment:
            return self
        return Key(dataclasses.replace(self._record, commitment_salt=new_salt()))

    @cached_property
    def commitment(self) -> str | None:
        """A value to publish: it fixes the secret and the settings, and tells nothing of them."""
        return commitment_of(self._record)

    def require_active(self) -> None:
        """Stop unless the key may mark text. Every way of marking asks this first."""
        if self.status != "active":
            raise PivotmarkError(
                f"key {self.name!r} is {self.status}: it still verifies, but marks no more text; "
                "`pivotmark key new` makes its successor"
            )

    def require_vocabulary(self, purpose: str) -> Vocabulary:
        """The key's tokens or letters, for a `purpose` that works on token ids."""
        if self.vocabulary is None:
            raise PivotmarkError(
                f"{purpose} needs a key made with --tokenizer, and {self.name!r} marks "
                f"{self.unit_kind}"
            )
        return self.vocabulary

    def require_model(self, name: str, role: str = "the model") -> None:
        """Stop if the key is bound to another tokenizer than this model's."""
        if self.vocabulary:
            self.vocabulary.require_same(name, role)

    def secret_values(self) -> list[Any]:
        """What no output may show."""
        salt = self._record.commitment_salt
        return copy.deepcopy(list(self._record.secret.values())) + ([salt] if salt else [])

    def to_json(self) -> str:
        """The key file's contents, for a secret store. They hold the secret."""
        return keyfile.to_json(self._record)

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
        self.require_active()
        values = self._values()
        return {n: copy.copy(values[n]) for n, s in declared.items() if s.exported and n in values}

    def describe(self) -> dict[str, str]:
        """All that may be shown of the key."""
        settings = ", ".join(f"{name}={value}" for name, value in self._record.settings.items())
        return {
            "name": self.name,
            "id": self.id,
            "status": self.status,
            **self.dates,
            "scheme": self.scheme.name,
            "format": f"{self.format}, version {self._record.format_version}",
            "settings": settings,
            **({"device": self.device} if self.device else {}),
            "unit": self.unit_kind,
            **(self.vocabulary.describe() if self.vocabulary else self._encoder()),
        }

    def cautions(self) -> list[str]:
        """What the owner should know: a public or guessable secret, a provisional format."""
        return self._recipe.cautions(self._values())

    @cached_property
    def layers(self) -> tuple["Key", ...]:
        """Each of its marks as a key of its own. The first is the one that marks single steps."""
        if self.scheme.under is None:
            return (self,)
        words = Key(self._record)
        words.scheme, words.unit_kind, words.layer = self.scheme.under, "words", "words"
        return words, self

    @cached_property
    def seals(self) -> "Key | None":
        """The mark that rewriting leaves, as a key of its own. Only a mark on words has one."""
        if (scheme := self.layers[0].scheme.seals) is None:
            return None
        seals = Key(self._record, self._payload)
        seals.scheme, seals.unit_kind, seals.layer = scheme, "words", "seals"
        return seals

    @cached_property
    def unit(self) -> "Unit":
        """What the mark lies on. Keys of one tokenizer give the same object."""
        if self.unit_kind == "words":
            from pivotmark.units.words import WORDS

            return WORDS
        if self.unit_kind == "sentences":
            return cast("Meaning", self.scheme).unit
        from pivotmark.units.tokens import Tokenizer

        return Tokenizer.of(self.require_vocabulary("splitting a text into tokens"))

    @property
    def id_limit(self) -> int:
        """Token ids lie below this (0 for words). A model may have more rows than tokens."""
        size = self.vocabulary.size if self.vocabulary else 0
        return max(size, self._record.settings.get("vocab_size", 0))

    def __repr__(self) -> str:
        return f"Key(name={self.name!r}, id={self.id!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.layer == "words":
            return _first_layer, (Key(self._record),)
        if self.layer == "seals":
            return attrgetter("seals"), (Key(self._record, self._payload),)
        return _unpickled, (self._record, self._payload, file_of(type(self.scheme)))

    @classmethod
    def _parsed(cls, data: str | bytes, what: str) -> "Key":
        record = keyfile.parse(data, what)
        try:
            return cls(record)
        except PivotmarkError as error:
            raise PivotmarkError(f"cannot use {what}: {error}") from None

    def _encoder(self) -> dict[str, str]:
        if not (name := self._record.unit.get("name")):
            return {}
        revision, fingerprint = self._record.unit.get("revision"), self._record.unit["fingerprint"]
        return {"encoder": name, "revision": revision or "any", "fingerprint": fingerprint[:16]}

    def _values(self) -> Values:
        given = self._record.settings | self._record.secret
        values = checked(self.format, self._recipe.settings, given)
        return values | {"device": self.device, "unit": self._record.unit}


def load_keys(paths: Named | Iterable[Named] | None = None) -> list[Key]:
    """The keys in these files and folders; with None, the one that PIVOTMARK_KEY holds."""
    if paths is None:
        return [Key.load()]
    keys: dict[tuple[str, str], Key] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for key in map(Key.load, key_files(Path(path)) if os.path.isdir(path) else [path]):
            same = key.id, dataclasses.replace(key._record, commitment_salt=None).checksum()
            keys[same] = max(keys.get(same, key), key, key=_how_recent)
    return list(keys.values())


def _how_recent(key: Key) -> tuple[int, bool]:
    """A backup that lies beside a key must neither undo its revocation nor hide its commitment."""
    return _STATUSES.index(key.status), key._record.commitment_salt is not None


def _first_layer(key: Key) -> Key:
    return key.layers[0]


def _unpickled(record: keyfile.Record, payload: int | None, scheme_file: str | None) -> Key:
    """A worker runs the file that its sender's user named. A key file never names one."""
    if scheme_file:
        load_scheme(scheme_file)
    return Key(record, payload)
