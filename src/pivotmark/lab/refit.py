"""Fit the assistant's weights: `python -m pivotmark.lab.refit CACHE UNIT -o weights.npz`.

The corpus needs no mark. Given the writer's distribution and the token that won, the race's
numbers have a known law, so every step is replayed under many imagined keys.
"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.assist import race_cells
from pivotmark.assist.features import INFORMED
from pivotmark.assist.ngrams import OnNgrams
from pivotmark.assist.on_tokens import OnTokens
from pivotmark.assist.on_words import OnWords
from pivotmark.assist.opinions import Excerpt, Opinion
from pivotmark.assist.races import UNMARKED
from pivotmark.assist.reader import Reader
from pivotmark.assist.weights import SHIPPED, SURPRISALS, Weights, layer
from pivotmark.files import written_whole
from pivotmark.lab.count_ngrams import Counts
from pivotmark.lab.fitting_corpus import TEMPERATURES, batches
from pivotmark.lab.refit_examples import (
    Examples,
    as_written,
    misread,
    on_words,
    own_opinion,
    redrawn,
)
from pivotmark.lab.replay import Replay
from pivotmark.models import torch
from pivotmark.randomness.words import WordSource
from pivotmark.schemes.words import GumbelOnWords
from pivotmark.units.pieces import Pieces
from pivotmark.units.vocabulary import TokenizerFile
from pivotmark.units.words import WORDS

ASSISTANT, OTHER_ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
_HIDDEN, _LAWS, _STEPS, _BATCH = 48, 24, 6000, 512
_COPIES, _REDRAWS, _MISREAD_SHARE = 2, 6, 0.4  # examples made from each answer
_OWN_SHARE = 0.3  # of answers, that are also weighed as by their own writer
_INFORMED_EVERY = 9  # one answer in so many is read with its prompt
# The weights for words start from those for tokens, and so need a smaller corpus and fewer steps.
_WORD_BATCHES, _WORD_STEPS, _NGRAM_STEPS = 3, 1500, 500


def remembered(path: Path, reader: Reader, excerpts: list[Excerpt]) -> list[Opinion]:
    names = [name for name in Opinion.__slots__ if name != "pieces"]
    if not path.exists():
        opinions = enumerate(reader.opinions(excerpts))
        arrays = {f"{row}-{n}": getattr(each, n) for row, each in opinions for n in names}
        with written_whole(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)
    with np.load(path) as kept:
        rows = range(len(excerpts))
        return [Opinion(*(kept[f"{row}-{n}"][()] for n in names)) for row in rows]


def token_examples(cache: Path, rng: np.random.Generator) -> Iterator[Examples]:
    reader = Reader.load(ASSISTANT)
    for index, (writer, answers) in enumerate(batches(cache)):
        excerpts = []
        for row, answer in enumerate(answers):
            # With the prompt, a model that reads its own answer would know the truth exactly.
            informed = writer != ASSISTANT and row % _INFORMED_EVERY == 0
            view = OnTokens(
                np.array(answer["ids"], np.uint32), answer["prompt"] if informed else None
            )
            excerpts.append(view.excerpt(0, len(answer["ids"])))
        opinions = remembered(cache / f"tokens-{index}.npz", reader, excerpts)
        for row, (opinion, answer) in enumerate(zip(opinions, answers, strict=True)):
            temperature = TEMPERATURES[row % len(TEMPERATURES)]
            yield from (as_written(opinion, answer, rng) for _ in range(_COPIES))
            yield from (redrawn(opinion, answer, temperature, rng) for _ in range(_REDRAWS))
            if rng.random() < _MISREAD_SHARE:
                yield as_written(misread(opinion, rng), answer, rng)


def word_examples(cache: Path, rng: np.random.Generator) -> Iterator[Examples]:
    """The first batch is also read by a weaker model, whose tokenizer is not the writer's."""
    own, other = map(Reader.load, (ASSISTANT, OTHER_ASSISTANT))
    scheme = GumbelOnWords(WordSource(b"", 2))
    corpus = [answers for _, answers in islice(batches(cache), _WORD_BATCHES)]
    readings = [*((own, answers) for answers in corpus), (other, corpus[0])]
    for index, (reader, answers) in enumerate(readings):
        views = {}
        for row, answer in enumerate(answers):
            prompt = None if row % _INFORMED_EVERY else answer["prompt"]
            if len(ids := WORDS.encode([answer["text"]]).ids):
                views[row] = OnWords(reader, scheme, answer["text"], ids, prompt), len(ids)
        excerpts = [view.excerpt(0, length) for view, length in views.values()]
        opinions = remembered(cache / f"words-{index}.npz", reader, excerpts)
        for (row, (view, length)), opinion in zip(views.items(), opinions, strict=True):
            heard, answer = [opinion], answers[row]
            if rng.random() < _MISREAD_SHARE / (_COPIES + _REDRAWS):
                heard.append(misread(opinion, rng))
            if reader is own and rng.random() < _OWN_SHARE:
                heard.append(own_opinion(answer, TEMPERATURES[row % len(TEMPERATURES)], rng))
            replays = Replay(answer, own.pieces), Replay(answer, own.pieces, free_bits=0)
            yield from (on_words(view.races(each, 0, length), replays, rng) for each in heard)


def ngram_examples(cache: Path, prose: Path, rng: np.random.Generator) -> Iterator[Examples]:
    """Each batch as judged by n-grams that were counted without it. Saves those of all batches."""
    corpus = [answers for _, answers in islice(batches(cache), _WORD_BATCHES)]
    pieces, source = Pieces.of(TokenizerFile.of(ASSISTANT)), WordSource(b"", 2)
    public = Counts.of_prose(prose.read_text("utf-8"))
    counts = [Counts.of_answers(answers, pieces) for answers in corpus]
    Counts.table([public, *counts]).save(cache / "ngrams.npz")
    for held_out, answers in enumerate(corpus):
        table = Counts.table([public, *counts[:held_out], *counts[held_out + 1 :]])
        for answer in answers:
            if len(ids := WORDS.encode([answer["text"]]).ids):
                view = OnNgrams(source, answer["text"], ids)
                (opinion,) = table.opinions([view.excerpt(0, len(ids))])
                replays = Replay(answer, pieces), Replay(answer, pieces, free_bits=0)
                yield on_words(view.races(opinion, 0, len(ids)), replays, rng)


def random_start(examples: Examples, rng: np.random.Generator) -> Weights:
    """Each race law starts from the cells of steps alike in probability and in their top rival."""
    borders = 1 / (1 + np.exp(-np.linspace(-6, 4, _LAWS // 2 - 1)))
    groups = 2 * np.searchsorted(borders, examples.probs)
    groups += examples.top_rival_probs > (1 - examples.probs) / 2
    counts = np.tile(0.1 + 200 * race_cells.NULL_CHANCES, (_LAWS, 1))
    np.add.at(counts, (groups[:, None], examples.cells), 1)
    shapes = ((examples.features.shape[1], _HIDDEN), (_HIDDEN, _LAWS), (_HIDDEN, len(SURPRISALS)))
    hidden, race_head, surprisal_head = (rng.normal(0, 0.1, (n + 1, m)) for n, m in shapes)
    return Weights(hidden, race_head, np.log(counts), surprisal_head)


def start_from_tokens(examples: Examples) -> Weights:
    start = Weights.load(SHIPPED["token"])
    known = len(start.hidden) - 1
    added = [known] * (examples.features.shape[1] - known)
    return replace(start, hidden=np.insert(start.hidden, added, 0, axis=0))


def fit(examples: Examples, start: Weights, steps: int, rng: np.random.Generator) -> Weights:
    """Maximum likelihood for both heads at once."""
    classes = np.searchsorted((SURPRISALS[1:] + SURPRISALS[:-1]) / 2, -np.log(examples.probs))
    parts: list[Any] = [
        torch.tensor(part, dtype=torch.float32, requires_grad=True)
        for part in asdict(start).values()
    ]
    hidden, race_head, laws, surprisal_head = parts
    groups = [
        {"params": [hidden, race_head, surprisal_head]},
        {"params": [laws], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [1e-2, 3e-3], total_steps=steps)
    null = torch.tensor(race_cells.NULL_CHANCES, dtype=torch.float32)
    for rows in rng.integers(len(classes), size=(steps, _BATCH)):
        units = layer(torch.from_numpy(examples.features[rows]), hidden).tanh()
        ratios = layer(units, race_head).softmax(1) @ (laws.softmax(1) / null)
        found = ratios.gather(1, torch.from_numpy(examples.cells[rows]))
        loss = -(UNMARKED + (1 - UNMARKED) * found).log().mean()
        guesses, truth = layer(units, surprisal_head), torch.from_numpy(classes[rows])
        optimizer.zero_grad()
        (loss + 0.1 * torch.nn.functional.cross_entropy(guesses, truth)).backward()
        optimizer.step()
        schedule.step()
    fitted = (hidden, race_head, laws.log_softmax(1), surprisal_head)
    return Weights(*(part.detach().numpy() for part in fitted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="keeps the generated corpus between runs")
    parser.add_argument("unit", choices=SHIPPED)
    parser.add_argument("--prose", type=Path, help="public-domain text, for CACHE/ngrams.npz")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    if arguments.unit == "token":
        examples = Examples.joined(list(token_examples(arguments.cache, rng)))
        weights = fit(examples, random_start(examples, rng), _STEPS, rng)
    elif arguments.unit == "ngram":
        if not arguments.prose:
            parser.error("ngram needs --prose")
        examples = Examples.joined(list(ngram_examples(arguments.cache, arguments.prose, rng)))
        weights = fit(examples, Weights.load(SHIPPED["word"]), _NGRAM_STEPS, rng)
    else:
        examples = Examples.joined(list(word_examples(arguments.cache, rng)))
        weights = fit(examples, start_from_tokens(examples), _WORD_STEPS, rng)
        # Most prompts here were read by the writer itself, which in use is seldom so.
        weights.hidden[INFORMED] /= 2
    weights.save(arguments.output)


if __name__ == "__main__":
    main()
