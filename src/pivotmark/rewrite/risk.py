"""The chance that an edit changes a fact or reads badly, by a network fitted to graded edits."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.assist.weights import layer, softmax
from pivotmark.rewrite.edits import Edit, edited
from pivotmark.rewrite.fluency import Fluency
from pivotmark.rewrite.grammar import content_words
from pivotmark.rewrite.offers import KINDS, Offer

WEIGHTS = Path(__file__).with_name("risk_weights.npz")
GRADES = ("ok", "slip", "wrong")

_SURE_SLIP = 0.25  # against a changed fact. A doubtful one is at worst clumsy, and counts far less
_LEAD_IN = 120  # characters before the sentence that the model reads


class Risks:
    def __init__(self) -> None:
        self._fluency, self._weights = Fluency(), dict(np.load(WEIGHTS))
        self._measured: dict[tuple[str, str], dict[Edit, Floats]] = defaultdict(dict)

    def __call__(self, before: str, original: str, offered: Mapping[Edit, Offer]) -> Floats:
        """Each edit's expected harm. `before` is the text that leads up to the sentence."""
        hidden = np.tanh(layer(self.features(before, original, offered), self._weights["hidden"]))
        _, slip, wrong = softmax(layer(hidden, self._weights["grades"])).T
        return wrong + _SURE_SLIP * slip**2

    def features(self, before: str, original: str, offered: Mapping[Edit, Offer]) -> Floats:
        lead_in = before if len(before) < _LEAD_IN else before[-_LEAD_IN:].partition(" ")[2]
        measured = self._measured[lead_in, original]
        if new := [edit for edit in offered if edit not in measured]:
            texts = [edited(original, [edit]) for edit in new]
            changes = self._fluency.changes(f"\n{lead_in}", original, texts)
            measured.update(zip(new, changes, strict=True))
        return np.array([[*measured[e], *_plain(original, e, o)] for e, o in offered.items()])


def _plain(original: str, edit: Edit, offer: Offer) -> list[float]:
    old, new = ({*content_words(phrase)} for phrase in (edit.old, edit.new))
    before, after = original[: edit.start].lower(), original[edit.end :].lower()
    rest = {*re.findall(r"[\w']+", f"{before} {after}")}
    neighbours = re.findall(r"[\w'-]+(?= $)", before), re.findall(r"^ ([\w'-]+)", after)
    return [
        *(offer.kind == kind for kind in KINDS),
        offer.votes,
        *(min(phrase.count(" "), 3) for phrase in (edit.old, edit.new)),
        *(min(len(words), 2) for words in (old - new, new - old)),
        bool((old - new) & rest),  # perhaps a term
        *(bool(content_words(" ".join(word))) for word in neighbours),  # perhaps one term with it
        not before,
    ]
