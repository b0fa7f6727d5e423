"""The answers that the assistant's weights are fitted on."""

import json
from collections.abc import Iterator
from pathlib import Path

from pivotmark.files import write_whole
from pivotmark.lab.prompts import prompts
from pivotmark.lab.truth import TrueAnswer, answer_with_truth
from pivotmark.models import LanguageModel, torch

WRITERS = {"HuggingFaceTB/SmolLM2-360M-Instruct": 5, "HuggingFaceTB/SmolLM2-135M-Instruct": 1}
TEMPERATURES = (0.2, 0.3, 0.4, 0.5, 0.7, 0.7, 0.85, 1.0)
BATCH, MAX_TOKENS = 64, 128


def batches(cache: Path) -> Iterator[tuple[str, list[TrueAnswer]]]:
    """Each writer's seeded batches, read from `cache` where an earlier run left them."""
    cache.mkdir(parents=True, exist_ok=True)
    temperatures = [TEMPERATURES[row % len(TEMPERATURES)] for row in range(BATCH)]
    plan = [writer for writer, count in WRITERS.items() for _ in range(count)]
    asked = prompts(BATCH * len(plan), "fit")
    for index, writer in enumerate(plan):
        path = cache / f"{writer.rpartition('/')[2]}-{BATCH}x{MAX_TOKENS}-{index}.json"
        if not path.exists():
            model = LanguageModel.load(writer, rough=True)
            torch.manual_seed(index)
            chosen = asked[index * BATCH : (index + 1) * BATCH]
            answers = answer_with_truth(model, chosen, temperatures, MAX_TOKENS)
            write_whole(path, json.dumps(answers), "answers")
        yield writer, json.loads(path.read_text())
