"""A model's texts, written a batch at a time and kept for every later run."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from pivotmark.documents.inputs import read_inputs
from pivotmark.errors import PivotmarkError
from pivotmark.generate.writer import BATCH, Answer, Sampling, Writer
from pivotmark.keys.key import NATIVE, Key
from pivotmark.lab.frame.bench import Bench, digest
from pivotmark.lab.prompts import prompts
from pivotmark.progress import progress_bar
from pivotmark.schemes import MEANING
from pivotmark.settings import assignment
from pivotmark.units.hub import model_file

BASE_MODEL, CHAT_MODEL = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"

WORDS = "words"  # in place of a scheme: the mark on words

_PAPER_SETTINGS = {"synthid": {"g": "uniform"}}
_SPEAKERS = (
    "City officials,Researchers at the university,The company's founders,Local farmers,The police,"
    "The team's coaches,Doctors at the hospital,Museum curators,Union leaders,Weather forecasters"
)
_LEADS = (
    "said on Tuesday that,warned last week that,have long argued that,were surprised to find that,"
    "announced a new plan to,spent most of last year,told reporters that,are still trying to"
)
_OPENINGS = [" ".join(pair) for pair in product(_SPEAKERS.split(","), _LEADS.split(","))]


def lab_key(bench: Bench, model: str, scheme: str, *purpose: Any) -> Key:
    """A key that follows from the seed, so it is no secret and serves experiments only.

    `scheme` is a name or FILE.py:Class, and then any settings, as in `dipmark:alpha=0.4`.
    """
    secret = bench.rng("key", scheme, *purpose).bytes(16).hex()
    name, colon, written = scheme.rpartition(":")
    if not colon or "=" not in written:
        name, written = scheme, ""
    given = dict(assignment(each) for each in written.split(",") if each)
    settings = _PAPER_SETTINGS.get(name, {}) | given | {"secret": secret}
    tokenizer, name = (
        None if name in (WORDS, MEANING) else model,
        "gumbel" if name == WORDS else name,
    )
    return Key.new(tokenizer, name, name=f"lab-{secret[:8]}", settings=settings)


def key_like(key: Key, rng: np.random.Generator, **changes: Any) -> Key:
    """A key of the same kind and settings, with another secret."""
    like = json.loads(key.to_json())["settings"] | changes
    tokenizer = key.vocabulary.name if key.vocabulary else None
    if key.format == NATIVE:
        return Key.new(tokenizer, key.scheme.name, settings=like | {"secret": rng.bytes(16).hex()})
    return Key.new(tokenizer, engine=key.format, device=key.device, settings=like)


def scheme_identity(key: Key) -> list[str]:
    """What changes when a scheme of the user's own is edited: the code in its files."""
    classes = (c for c in type(key.scheme).__mro__ if not c.__module__.startswith("pivotmark."))
    functions = (getattr(f, "__func__", f) for c in classes for f in vars(c).values())
    files = {f.__code__.co_filename for f in functions if hasattr(f, "__code__")}
    # Code that was typed in has no file, so its texts are never used again.
    return [
        digest(Path(f).read_bytes().hex()) if os.path.isfile(f) else uuid4().hex
        for f in sorted(files)
    ]


def model_identity(name: str) -> Any:
    """What changes when the weights do: a folder's files, or a hub snapshot's commit."""
    config = model_file(name, "config.json")
    if not config.is_file():
        raise PivotmarkError(f"cannot load the model {name!r}: it has no config.json")
    if not os.path.exists(name):
        return [name, config.parent.name]
    files = sorted(path for path in config.parent.resolve().iterdir() if path.is_file())
    return [[str(path), path.stat().st_size, path.stat().st_mtime_ns] for path in files]


def read_prompts(path: str | None) -> list[str]:
    """One prompt per document, as `detect` reads them, or per row of a column `prompt`."""
    documents = list(read_inputs([path])) if path else []
    if path and any(document.error for document in documents):
        named = list(read_inputs([path], column="prompt"))
        documents = named if any(document.text for document in named) else documents
    for document in documents:
        if document.error or not document.text:
            cause = (document.error or "it has no text").replace(
                "choose one with --column", "call it 'prompt' or 'text'"
            )
            raise PivotmarkError(f"prompt {document.id}: {cause}")
    return [str(document.text) for document in documents]


@lru_cache(maxsize=1)
def loaded(model: str, identity: str) -> Writer:
    return Writer(model)


@dataclass(frozen=True, slots=True)
class Author:
    """A model with its prompts. Without any, a chat model answers and a base model continues."""

    bench: Bench
    model: str
    tokens: int
    prompts: Sequence[str] = ()

    def marked(self, scheme: str, temperature: float, count: int) -> list[tuple[Key, list[Answer]]]:
        """Batches of texts, each under a key of its own."""
        batches = []
        for numbers in in_batches(range(count)):
            key = lab_key(self.bench, self.model, scheme, temperature, numbers[0])
            batches.append((key, self.batch(numbers, temperature, key, [key.name, scheme])))
        return batches

    def batch(
        self, numbers: Sequence[int], temperature: float, key: Key | None, key_identity: Any
    ) -> list[Answer]:
        """Answers to the prompts of these numbers."""
        identity, sampling = model_identity(self.model), Sampling(temperature, self.tokens)
        settings = [key_identity, temperature, self.tokens, list(numbers), list(self.prompts)]
        write = partial(self._write, str(identity), numbers, sampling, key, settings)
        cell = ["text", identity, *settings, *(scheme_identity(key) if key else ())]
        return [Answer(*row) for row in self.bench.cell(cell, write)]

    def _write(
        self, identity: str, numbers: Sequence[int], sampling: Sampling, key: Key | None, seed: Any
    ) -> list[Any]:
        from pivotmark.models import torch

        writer = loaded(self.model, identity)
        pool = self.prompts or self._stock(bool(writer.model.tokenizer.chat_template))
        torch.manual_seed(int(self.bench.rng(*seed).integers(2**62)))
        mark = key.scheme.name if key else "unmarked"
        what = f"Writing from text {numbers[0] + 1}: {mark}, temperature {sampling.temperature}"
        with progress_bar(what, self.tokens) as advance:
            answers = writer.answers([pool[n % len(pool)] for n in numbers], key, sampling, advance)
        return [[answer.prompt, answer.text, answer.ids] for answer in answers]

    def _stock(self, chat: bool) -> list[str]:
        if chat:
            return prompts(400, seed=self.bench.seed, prose_only=True)
        return self.bench.rng("openings").permutation(_OPENINGS).tolist()


def in_batches(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[start : start + BATCH] for start in range(0, len(numbers), BATCH))
