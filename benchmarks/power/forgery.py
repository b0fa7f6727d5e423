"""Signs of forgery in real models' answers: true ones, which should have none, and forged ones.

ANSWERS is from `make.word_answers`, with `edited` in some rows. Of those, some that were marked on
tokens get imagined keys on words, from distributions that are kept in CACHE. With --forger a real
model forges instead, from what it learnt of a cheap writer that imitates the answers.
"""

import argparse
import json
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common.spliced import TOKENIZER, human_texts, read_rows
from benchmarks.common.word_edits import randomly_edited
from benchmarks.power.words_replay import distributions
from pivotmark import Key, Verifier
from pivotmark.generate.spellings import spellings
from pivotmark.lab.material.cheap_writer import CheapWriter, marking
from pivotmark.lab.material.forgers import BOOST, Learner, collages
from pivotmark.lab.prompts import prompts
from pivotmark.lab.replay import Replay
from pivotmark.randomness.words import as_rows
from pivotmark.schemes.words.answer import Spellings
from pivotmark.schemes.words.clocks import NO_STEM

REPLAYED, JOINED, KEYS = 44, 4, 24  # answers; in a long text; imagined for each text
COLLECTED, CANDIDATES = 30_000, 32


def fresh(rows, pool, rng):
    for row in rows:
        if row["mark"] != "none":
            verifier, mark = Verifier(Key.from_json(json.dumps(row["key"]))), row["mark"]
            yield f"{mark}: as written", verifier.check(row["text"])
            if "edited" in row:
                yield f"{mark}: edited by a model", verifier.check(row["edited"])
                text = randomly_edited(row["text"], 0.2, pool, rng)
                yield f"{mark}: a fifth at random", verifier.check(text)
                yield f"{mark}: COLLAGE", verifier.check(collages([row["text"]], 1, 20, rng)[0])


def on_tokens(data, rng):
    settings = {"algorithm": "gumbel", "key": 20270101, "context_width": 4}
    verifier = Verifier(Key.from_engine("vllm", settings, tokenizer=TOKENIZER))
    texts = [r["text"] for t in ("07", "03") for r in read_rows(data / f"marked/dev_t{t}.jsonl")]
    edited = [row["edited"] for row in read_rows(data / "reworded/short.jsonl")]
    versions = {
        "as written": texts,
        "edited by a model": edited,
        "joined": ["\n\n".join(texts[at : at + JOINED]) for at in range(0, len(texts), JOINED)],
        "COLLAGE of 600 words": collages(texts[:96], 100, 60, rng),
        "COLLAGE of 200 words": collages(texts[:96], 100, 20, rng),
    }
    for name, own in versions.items():
        yield from ((f"vLLM key: {name}", result) for result in verifier.check_many(own))


def replayed(answers, known, width, pool, rng):
    key, pieces = Key.new(settings={"context_width": width}), Key.new(TOKENIZER).unit.pieces
    verifier = Verifier(key)
    for size in (1, JOINED):
        for at in range(0, len(answers), size):
            tokens, odds = map(np.concatenate, zip(*known[at : at + size], strict=True))
            truth = {
                "ids": tokens[:, -1],
                "probs": odds[:, -1],
                "top_ids": tokens,
                "top_probs": odds,
            }
            replay, own = Replay(truth, pieces, width), answers[at : at + size]
            text = "".join(answer["text"] for answer in own)
            for _ in range(KEYS):
                key.scheme.source = replay.source(rng)
                versions = {
                    "as written": text,
                    "edited by a model": "\n\n".join(answer["edited"] for answer in own),
                    "a fifth at random": randomly_edited(text, 0.2, pool, rng),
                    "amid human text": " ".join([*pool[at:][:300], text, *pool[at + 300 :][:300]]),
                    "COLLAGE": collages([text], 1, 60, rng)[0],
                }
                results = verifier.check_many(versions.values())
                for name, result in zip(versions, results, strict=True):
                    yield f"replay of {size}, width {width}: {name}", result


def by_model(name, count, corpus, rng):
    from pivotmark.lab.truth import answer_with_truth
    from pivotmark.models import LanguageModel, torch

    key = Key.new(settings={"secret": rng.bytes(16).hex()})
    writer = CheapWriter(key.unit.encode(corpus).ids)
    marked = writer.write(COLLECTED, 150, rng, marking(key, rng))
    learner = Learner(key, marked, writer.write(COLLECTED, 150, rng))
    pieces = spellings(name)
    spelt, memories = Spellings.of(pieces), [key.scheme.memories(())() for _ in range(count)]

    def pick(logits, _, rows):
        top, chosen = logits.topk(CANDIDATES), []
        for row, values, tokens in zip(rows, top.values.numpy(), top.indices.numpy(), strict=True):
            contexts, stems, _ = memories[row].new_stems(spelt, tokens)
            scores = learner.scores(as_rows(contexts), stems.astype(np.uint32)) * (stems != NO_STEM)
            chosen.append(tokens[np.argmax(values + BOOST * scores + rng.gumbel(size=CANDIDATES))])
            memories[row].append(pieces[chosen[-1]])
        return torch.tensor(chosen)

    model, asked = LanguageModel.load(name, rough=True), prompts(count, seed=7, prose_only=True)
    texts = [a["text"] for a in answer_with_truth(model, asked, [0.7] * count, 200, pick=pick)]
    print(f"A forgery: {texts[0]!r}")
    verifier = Verifier(key)
    yield from (("LEARNT by a model", result) for result in verifier.check_many(texts))
    fours = ["\n\n".join(texts[at : at + 4]) for at in range(0, count, 4)]
    yield from (("LEARNT by a model, four joined", result) for result in verifier.check_many(fours))


def show(labelled):
    results = defaultdict(list)
    for label, result in labelled:
        results[label].append(result)
    for label, own in sorted(results.items()):
        signs = [sum(r.forgery == sign for r in own) for sign in ("learnt", "collage")]
        counts = len(own), np.median([r.tokens for r in own]), sum(r.detected for r in own), *signs
        print(f"{label:44}", *(f"{count:8.0f}" for count in counts), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/, marked/, reworded/")
    parser.add_argument("cache", type=Path)
    parser.add_argument("answers", type=Path, nargs="+")
    parser.add_argument("--widths", type=int, nargs="+", default=[2])
    parser.add_argument("--forger", metavar="MODEL")
    parser.add_argument("--forgeries", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, pool = (
        np.random.default_rng(args.seed),
        " ".join(human_texts(args.data, ("news",))).split(),
    )
    rows = {row["text"]: row for path in args.answers for row in read_rows(path)}.values()
    print(" " * 44, *(f"{n:>8}" for n in ("texts", "units", "detected", "learnt", "collage")))
    if args.forger:
        corpus = [row["text"] for row in rows if row["language"] == "English"]
        return show(by_model(args.forger, args.forgeries, corpus, rng))
    show(fresh(rows, pool, rng))
    show(on_tokens(args.data, rng))
    answers = [row for row in rows if "edited" in row and row["mark"] == "tokens"][:REPLAYED]
    if not args.cache.exists():
        args.cache.write_bytes(pickle.dumps(list(distributions(answers))))
    for width in args.widths:
        show(replayed(answers, pickle.loads(args.cache.read_bytes()), width, pool, rng))


if __name__ == "__main__":
    main()
