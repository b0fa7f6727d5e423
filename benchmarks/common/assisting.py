"""An assisting model that reads each text once, and keeps its opinions on disk."""

import hashlib
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np

from pivotmark import Verifier
from pivotmark.assist.assistant import Assistant
from pivotmark.assist.ngrams import NGRAMS, Ngrams

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENING = 40  # the guessed prompt depends on no later token, so longer cuts share one reading


def add_arguments(parser):
    parser.add_argument("--assist", default=SMALLEST)
    parser.add_argument("--cache", type=Path, default=Path("out/assist"))
    parser.add_argument("--wrong", action="store_true", help="give the assistant wrong rivals")


def cut(opinion, length):
    arrays = ("tokens", "log_probs", "rivals", "rival_log_probs")
    return replace(opinion, **{name: getattr(opinion, name)[:length] for name in arrays})


def made_wrong(opinions):
    """Each step gets the rivals of another, and as much faith in them as before."""

    def wrong(excerpts):
        for opinion in opinions(excerpts):
            yield replace(opinion, rivals=np.roll(opinion.rivals, 7, axis=0))

    return wrong


def reader_of(arguments):
    name = arguments.assist
    reader = TableReader() if name == NGRAMS else KeptReader(name, arguments.cache)
    if arguments.wrong:
        reader.opinions = made_wrong(reader.opinions)
    return reader


class Assisting:
    def __init__(self, name):
        self.name, self._assistants = name, {}

    def assistant(self, key):
        if key.unit not in self._assistants:
            self._assistants[key.unit] = Assistant(self.name, [key], self)
        return self._assistants[key.unit]

    def verifier(self, key, **options):
        """As `Verifier(key, assist=name)`, without loading the model again."""
        verifier = Verifier(key, **options)
        verifier._assistant = self.assistant(key)
        return verifier


class TableReader(Assisting):
    def __init__(self):
        super().__init__(NGRAMS)
        self.opinions = Ngrams.load().opinions


class KeptReader(Assisting):
    """A text that starts one already read is not read again, so give the longest first."""

    def __init__(self, name, folder):
        from pivotmark.assist.reader import Reader  # only a model needs PyTorch

        super().__init__(name)
        self._reader = Reader.load(name)
        self.pieces, self.encode, self.tokens_asked = self._reader.pieces, self._reader.encode, 0
        self._folder = folder / name.replace("/", "--")
        self._folder.mkdir(parents=True, exist_ok=True)

    def opinions(self, excerpts):
        for excerpt in excerpts:
            self.tokens_asked += len(excerpt.tokens)
            opening = excerpt.tokens[:OPENING].tolist(), excerpt.before.tolist(), excerpt.prompt
            path = self._folder / hashlib.sha256(repr(opening).encode()).hexdigest()[:20]
            kept = pickle.loads(path.read_bytes()) if path.exists() else []
            length = len(excerpt.tokens)
            found = [o for o in kept if np.array_equal(o.tokens[:length], excerpt.tokens)]
            if not found:
                found = list(self._reader.opinions([excerpt]))
                path.write_bytes(pickle.dumps(kept + found))
            yield cut(found[0], length)


def needed(rates, lengths):
    """The length at which 90% are detected."""
    return np.interp(0.9, np.maximum.accumulate(rates), lengths, np.nan, np.nan)
