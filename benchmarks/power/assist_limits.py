"""Where assistance could go wrong: human text, edited text, a wrong assistant, and its own cost."""

import argparse
import random
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.common.spliced import human_texts
from benchmarks.false_alarms import human_text as false_alarms
from benchmarks.power import assist as power
from pivotmark import Key, Verifier
from pivotmark.assist.assistant import assisted_score
from pivotmark.assist.weights import Weights
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.batch import TokenBatch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = Weights.load()


def on_human_text(arguments):
    rows = false_alarms.token_rows(false_alarms.human(arguments.data)[::12])
    documents = [ids[: (24, 48, 96)[row % 3]] for row, ids in enumerate(rows)]
    opinions, batch = (
        power.remembered(arguments.cache, power.opinions, MODEL, documents),
        TokenBatch.of(documents),
    )
    kinds = {
        "gumbel": ({}, 5),
        "synthid": ({"scheme": "synthid"}, 1),
        "vllm, two keys": ({"engine": "vllm", "settings": {"algorithm": "dual_key_gumbel"}}, 1),
        "textseal": ({"engine": "textseal"}, 1),
    }
    false_alarms.heading("assisted, default test")
    for name, (options, share) in kinds.items():
        found = []
        for _ in range(share * arguments.keys):
            scheme = Key.new(MODEL, **options).scheme
            evidence = scheme.evidence(batch)
            score = assisted_score(WEIGHTS, opinions, evidence, scheme, batch)
            evidence = replace(evidence, assisted=score)
            found.append(resolve("auto")(evidence).log_pvalue / np.log(10))
        false_alarms.report(name, found)


def edited(ids, pool, rng):
    """A fifth of the tokens substituted, inserted or deleted; new ones come from other answers."""
    changes = (
        [token] if rng.random() > 0.2 else rng.choice([[], [new], [token, new]])
        for token, new in zip(ids, rng.choices(pool, k=len(ids)), strict=True)
    )
    return np.array([token for change in changes for token in change], np.uint32)


def scrambled(model, documents):
    """The opinions of a model whose output layer has its rows shuffled: confident, and wrong."""
    layer = power.load(model).network.get_output_embeddings()
    kept, order = layer.weight, torch.randperm(len(layer.weight), generator=torch.manual_seed(0))
    layer.weight = torch.nn.Parameter(kept[order])
    found, layer.weight = power.opinions(model, documents), kept
    return found


def when_wrong(arguments):
    _, keys, documents = power.answers(
        arguments.answers or arguments.data / "marked/dev_t07.jsonl", MODEL
    )
    rng, pool = random.Random(0), np.concatenate(documents).tolist()
    cases = {
        "20% edited": (
            power.opinions,
            [edited(ids, pool, rng) for ids in documents],
            (100, 150, 200),
        ),
        "wrong assistant": (scrambled, [ids[:100] for ids in documents], (40, 60, 80, 100)),
    }
    for name, (read, given, lengths) in cases.items():
        opinions = power.remembered(arguments.cache, read, MODEL, given)
        for length in lengths:
            pairs = zip(keys, opinions, strict=True)
            assisted = [
                power.with_assistant(WEIGHTS, key, power.cut(o, length)) for key, o in pairs
            ]
            rates = [
                np.mean([resolve("auto")(each).log_pvalue[0] <= power.LOG_LEVEL for each in group])
                for group in (assisted, [replace(each, assisted=None) for each in assisted])
            ]
            print(f"{name}, {length} tokens: {rates[0]:.0%} assisted, {rates[1]:.0%} unassisted")


@torch.inference_mode()
def cost(arguments):
    verifier, model = Verifier(Key.new(MODEL), assist=MODEL, repair=False), power.load(MODEL)
    ids = model.tokenizer.encode("\n\n".join(human_texts(arguments.data, ["book"])[:40]))
    verifier.check(ids[:50])
    for name, count, length in (
        ("8 answers", 8, 200),
        ("a document", 1, 3584),
        ("a longer one", 1, 14336),
    ):
        rows = torch.tensor(ids[: count * length]).reshape(count, length)
        start = time.perf_counter()
        verifier.check_many(map(model.tokenizer.decode, rows))
        ours, memory = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        start = time.perf_counter()
        for part in rows.reshape(-1, min(length, 896)).split(1792 // min(length, 896)):
            model.network(part, use_cache=False)
        alone = time.perf_counter() - start
        print(
            f"{name}: {rows.numel() / ours:.0f} tokens/s, "
            f"{ours / alone:.2f}x the forward pass, {memory >> 10} MB"
        )


def main():
    checks = {"human": on_human_text, "wrong": when_wrong, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("check", choices=checks)
    parser.add_argument("--answers", type=Path, help="from make/fresh_answers.py")
    parser.add_argument("--keys", type=int, default=100)
    parser.add_argument("--cache", type=Path, default=Path("out/assist"))
    arguments = parser.parse_args()
    checks[arguments.check](arguments)


if __name__ == "__main__":
    main()
