"""An assisting model that reads each text once, and keeps its opinions on disk."""

import hashlib
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np

from pivotmark import Verifier
from pivotmark.assist import races
from pivotmark.assist.assistant import Assistant
from pivotmark.assist.ngrams import NGRAMS, Ngrams
from pivotmark.assist.served.reader import ServedReader
from pivotmark.keys.secrecy import without_long_numbers

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENING = 40  # the guessed prompt depends on no later token, so longer cuts share one reading


def add_arguments(parser):
    parser.add_argument("--assist", default=SMALLEST)
    parser.add_argument("--upstream", metavar="URL", help="a server whose first model assists")
    parser.add_argument("--cache", type=Path, default=Path("out/assist"))
    parser.add_argument("--wrong", action="store_true", help="give the assistant wrong rivals")
    parser.add_argument("--rivals", type=int, default=races.RIVALS, help="groups kept at a step")
    parser.add_argument("--listed", type=int, help="as from a server that lists only so many")


def cut(opinion, length):
    arrays = ("tokens", "log_probs", "rivals", "rival_log_probs")
    return replace(opinion, **{name: getattr(opinion, name)[:length] for name in arrays})


def made_wrong(opinions):
    """Each step gets the rivals of another, and as much faith in them as before."""

    def wrong(excerpts):
        for opinion in opinions(excerpts):
            yield replace(opinion, rivals=np.roll(opinion.rivals, 7, axis=0))

    return wrong


def shortened(opinions, most):
    def short(excerpts):
        for each in opinions(excerpts):
            rivals, log_probs = each.rivals[:, :most], each.rival_log_probs[:, :most]
            yield replace(each, rivals=rivals, rival_log_probs=log_probs)

    return short


def reader_of(arguments):
    name = arguments.assist
    if arguments.upstream:
        reader = Served(arguments.upstream)
    else:
        reader = TableReader() if name == NGRAMS else KeptReader(name, arguments.cache)
    if arguments.wrong:
        reader.opinions = made_wrong(reader.opinions)
    if arguments.listed:
        reader.opinions = shortened(reader.opinions, arguments.listed)
    races.RIVALS = arguments.rivals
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
        verifier._scorer.assistant = self.assistant(key)
        return verifier


class TableReader(Assisting):
    def __init__(self):
        super().__init__(NGRAMS)
        self.opinions = Ngrams.load().opinions


class Served(Assisting):
    def __init__(self, url):
        super().__init__(None)
        self._reader, self._kept = ServedReader(url, None, without_long_numbers), {}
        self.encode, self.to_send = self._reader.encode, self._reader.to_send

    def opinions(self, excerpts):
        for excerpt in excerpts:
            name = excerpt.tokens.tobytes(), excerpt.before.tobytes(), excerpt.prompt
            if name not in self._kept:
                (self._kept[name],) = self._reader.opinions([excerpt])
            yield self._kept[name]


class KeptReader(Assisting):
    """A text that starts one already read is not read again, so give the longest first."""

    def __init__(self, name, folder):
        from pivotmark.assist.reader import Reader  # only a model needs PyTorch

        super().__init__(name)
        self._reader = Reader.load(name)
        self.pieces, self.encode, self.tokens_asked = self._reader.pieces, self._reader.encode, 0
        self.to_send = self._reader.to_send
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
