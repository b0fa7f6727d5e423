"""How the evidence on meaning grows with the number of drafts, and what SemField's rule gives.

At places in ANSWERS (of benchmarks/make/meaning_answers.py) the next chunk is drafted again, and
many fields choose among the drafts. A text's z is proportional to the gain in score of a choice.

SemField's rule is replayed on DATA/reworded: a linear field on sentences, the best of 16, equal
weights. The shift of a short answer's paraphrased sentences is carried over to the long ones.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import transformers

from benchmarks.common.spliced import read_rows
from benchmarks.make.meaning_answers import Cached
from pivotmark import Key, Sampler
from pivotmark.generate.spellings import spellings
from pivotmark.models import LanguageModel, before_stop, pretrained
from pivotmark.schemes.meaning.choice import fair_chances
from pivotmark.units.sentences import ENCODER
from pivotmark.units.sentences.split import sentences_of

DRAFTS, FIELDS = (2, 4, 8, 16, 32, 64), 100


def gains(model, pieces, row, rng):
    """For each number of drafts, the mean gain of one choice at a random place in the answer."""
    written = row["ids"][: rng.integers(16, min(len(row["ids"]), 240))]
    ids = torch.tensor([model.prompt_ids(row["prompt"]) + written])
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    cached = Cached(SimpleNamespace(network=model.network, inputs=lambda _: inputs), None)
    for count in DRAFTS:
        settings = {"secret": rng.bytes(16).hex(), "drafts": count}
        key = Key.new(scheme="meaning", settings=settings)
        sequence = Sampler(key.layers[0], pieces).start(rng, free_bits=0)
        sequence.follow(np.array(written, np.uint32))
        (drafted,) = cached.drafts([sequence.forks(count)])
        texts = [model.tokenizer.decode(before_stop(ids, model.stop_ids)) for ids in drafted]
        vectors = key.scheme.additions(model.tokenizer.decode(written), texts)
        apart = np.linalg.qr((vectors - vectors.mean(0)).T, mode="r").T  # in fewer dimensions
        fields = rng.normal(size=(FIELDS, count))
        yield np.mean([fair_chances(apart, field, rng) @ apart @ field for field in fields])


def semfield(data, rng):
    tokenizer, network = pretrained(ENCODER["name"], transformers.AutoModel)

    def embedded(sentences):
        inputs = tokenizer(sentences, padding=True, truncation=True, return_tensors="pt")
        sums = (network(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums).numpy()

    short, shifts = {row["id"]: row for row in read_rows(data / "reworded/short.jsonl")}, []
    for row in read_rows(data / "reworded/rivals.jsonl"):
        field = 0  # its mean, given that the written sentences won
        for sentence in row["sentences"]:
            drafts = embedded([sentence["own"], *sentence["rivals"]])
            fields = rng.standard_normal((8000, drafts.shape[1]), np.float32)
            scores = fields @ drafts.T
            if (won := scores[:, 0] >= scores.max(1) - 1e-5).any():
                field = field + np.linalg.pinv(drafts, 1e-4) @ scores[won].mean(0)
        shifts.append(np.mean(embedded(sentences_of(short[row["id"]]["paraphrase"])) @ field))
    long = [row for row in read_rows(data / "reworded/long.jsonl") if len(row["ids"]) >= 400]
    vectors = [embedded(sentences_of(row["paraphrase"])) for row in long]
    reach = np.mean([len(own) / np.linalg.norm(own.sum(0)) for own in vectors])
    error = np.std(shifts, ddof=1) / len(shifts) ** 0.5
    print(f"SemField's rule, paraphrased: z {np.mean(shifts) * reach:.2f} ± {error * reach:.2f}")


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds reworded/")
    parser.add_argument("answers")
    parser.add_argument("--places", type=int, default=12)
    args = parser.parse_args()
    rows, rng = read_rows(args.answers), np.random.default_rng(0)
    rows = [row for row in rows if len(row["ids"]) > 16]
    model = LanguageModel.load(rows[0]["model"], rough=True)
    pieces, chosen = spellings(model.tokenizer), np.resize(np.arange(len(rows)), args.places)
    means = np.mean([list(gains(model, pieces, rows[index], rng)) for index in chosen], axis=0)
    ratios = (means / means[DRAFTS.index(16)]).round(2).tolist()
    print("z beside that of 16 drafts:", json.dumps(dict(zip(DRAFTS, ratios, strict=True))))
    semfield(args.data, rng)


if __name__ == "__main__":
    main()
