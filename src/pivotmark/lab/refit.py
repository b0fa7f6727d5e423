"""Fit the assistant's weights: `python -m pivotmark.lab.refit CACHE -o weights.npz`.

The corpus needs no mark. Given the writer's distribution and the token that won, the race's
numbers have a known law, so every step is replayed under many imagined keys.
"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.assist import race_cells
from pivotmark.assist.assistant import UNMARKED
from pivotmark.assist.opinions import Opinion, Reader
from pivotmark.assist.weights import SURPRISALS, Weights, layer
from pivotmark.files import written_whole
from pivotmark.lab.fitting_corpus import TEMPERATURES, batches
from pivotmark.lab.refit_examples import Examples, as_written, misread, redrawn
from pivotmark.lab.truth import TrueAnswer
from pivotmark.models import LanguageModel, torch
from pivotmark.units.batch import TokenBatch

ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_HIDDEN, _LAWS, _KEYS, _STEPS, _BATCH = 48, 24, 6, 6000, 512
_COPIES, _REDRAWS, _MISREAD_SHARE = 2, 6, 0.4  # examples made from each answer
_INFORMED_EVERY = 9  # one answer in so many is read with its prompt


def read_corpus(cache: Path) -> Iterator[tuple[Opinion, TrueAnswer]]:
    """Each answer with the assistant's opinion of it; both are kept in `cache`."""
    for index, (writer, answers) in enumerate(batches(cache)):
        path = cache / f"opinions-{index}.npz"
        if not path.exists():
            # With the prompt, a model that reads its own answer would know the truth exactly.
            prompts = [
                answer["prompt"] if writer != ASSISTANT and row % _INFORMED_EVERY == 0 else None
                for row, answer in enumerate(answers)
            ]
            batch = TokenBatch.of([answer["ids"] for answer in answers])
            save_opinions(
                path, list(Reader(LanguageModel.load(ASSISTANT)).opinions(batch, prompts))
            )
        with np.load(path) as arrays:
            for row in sorted({name.partition("-")[0] for name in arrays}, key=int):
                parts: dict[str, Any] = {n: arrays[f"{row}-{n}"][()] for n in Opinion.__slots__}
                yield Opinion(**parts), answers[parts["document"]]


def save_opinions(path: Path, opinions: list[Opinion]) -> None:
    arrays = {f"{o.document}-{name}": part for o in opinions for name, part in asdict(o).items()}
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def examples_of(cache: Path, rng: np.random.Generator) -> Examples:
    parts = []
    for opinion, answer in read_corpus(cache):
        temperature = TEMPERATURES[opinion.document % len(TEMPERATURES)]
        parts += [as_written(opinion, answer)] * _COPIES
        parts += [redrawn(opinion, answer, temperature, rng) for _ in range(_REDRAWS)]
        if rng.random() < _MISREAD_SHARE:
            parts.append(misread(opinion, answer, rng))
    return Examples.joined(parts)


def replayed_cells(examples: Examples, rng: np.random.Generator) -> Any:
    """The race ends at Z ~ Exp(1); then the winner's E is pZ, and a rival's is P Z + Exp(1)."""
    ends = rng.standard_exponential(len(examples.probs))
    rivals = examples.rival_probs * ends[:, None] + rng.standard_exponential(
        examples.rival_probs.shape
    )
    return race_cells.cells(examples.probs * ends, rivals, examples.rival_log_probs)


def first_laws(examples: Examples, cells: Any) -> Any:
    """A start for the race laws: the cells of steps alike in probability and in their top rival."""
    borders = 1 / (1 + np.exp(-np.linspace(-6, 4, _LAWS // 2 - 1)))
    groups = 2 * np.searchsorted(borders, examples.probs)
    groups += examples.rival_probs[:, 0] > (1 - examples.probs) / 2
    counts = np.tile(0.1 + 200 * race_cells.NULL_CHANCES, (_LAWS, 1))
    np.add.at(counts, (groups[:, None], cells), 1)
    return np.log(counts)


def fit(examples: Examples, rng: np.random.Generator) -> Weights:
    """Maximum likelihood for both heads at once."""
    cells = np.column_stack([replayed_cells(examples, rng) for _ in range(_KEYS)])
    classes = np.searchsorted((SURPRISALS[1:] + SURPRISALS[:-1]) / 2, -np.log(examples.probs))
    shapes = ((examples.features.shape[1], _HIDDEN), (_HIDDEN, _LAWS), (_HIDDEN, len(SURPRISALS)))
    starts = [rng.normal(0, 0.1, (rows + 1, columns)) for rows, columns in shapes]
    hidden, race_head, surprisal_head, laws = (
        torch.tensor(start, dtype=torch.float32, requires_grad=True)
        for start in (*starts, first_laws(examples, cells))
    )
    groups = [
        {"params": [hidden, race_head, surprisal_head]},
        {"params": [laws], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [1e-2, 3e-3], total_steps=_STEPS)
    null = torch.tensor(race_cells.NULL_CHANCES, dtype=torch.float32)
    for rows in rng.integers(len(cells), size=(_STEPS, _BATCH)):
        units = layer(torch.from_numpy(examples.features[rows]), hidden).tanh()
        ratios = layer(units, race_head).softmax(1) @ (laws.softmax(1) / null)
        found = ratios.gather(1, torch.from_numpy(cells[rows]))
        loss = -(UNMARKED + (1 - UNMARKED) * found).log().mean()
        guesses, truth = layer(units, surprisal_head), torch.from_numpy(classes[rows])
        optimizer.zero_grad()
        (loss + 0.1 * torch.nn.functional.cross_entropy(guesses, truth)).backward()
        optimizer.step()
        schedule.step()
    parts = (hidden, race_head, laws.log_softmax(1), surprisal_head)
    return Weights(*(part.detach().numpy() for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="keeps the generated corpus between runs")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    fit(examples_of(arguments.cache, rng), rng).save(arguments.output)


if __name__ == "__main__":
    main()
