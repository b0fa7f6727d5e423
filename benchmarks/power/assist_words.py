"""Assisted detection under keys on words, from text alone and at 1e-4.

ANSWERS come from make/word_answers.py, each under a key of its own; a row may also have `edited`.
  lengths   detection against length, for each writer, language and mark
  passages  one answer in human prose
  replay    DATA's answers and their rewordings, under imagined keys (see words_replay.py)
"""

import argparse
import json
import math
import pickle
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.common import assisting, spliced
from benchmarks.power import passages, words_replay
from pivotmark import Document, Key, Verifier
from pivotmark.generate.spellings import spellings
from pivotmark.lab.replay import Replay
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.pieces import Pieces
from pivotmark.units.words import WORDS

LENGTHS = (200, 150, 120, 100, 85, 70, 60, 50, 40)  # the longest first, so that it is read once


def marked(arguments):
    rows = [row for path in arguments.answers for row in spliced.read_rows(path)]
    for row in rows:
        wanted = row["mark"] in arguments.marks and row["language"] in arguments.languages
        if wanted and arguments.writer in row["model"] and len(row["ids"]) >= arguments.tokens:
            yield row, Key.from_json(json.dumps(row["key"]))


def openings(row, lengths, pieces):
    return [b"".join(pieces[i] for i in row["ids"][:n]).decode(errors="ignore") for n in lengths]


def show(title, lengths, found):
    """`found` has, for each method, a row of -log10 p for each answer and a column a length."""
    order = np.argsort(lengths)
    print(f"\n{title}\n{'':24}answers" + "".join(f"{lengths[at]:5}" for at in order), end="")
    print("  90% at  mean -log10 p")
    for method, values in found.items():
        values = np.array(values)
        rates = (values >= 4).mean(axis=0)[order]
        cells = "".join(f"{rate:5.0%}" for rate in rates)
        needed = assisting.needed(rates, np.sort(lengths))
        print(
            f"{method:24}{len(values):7}{cells}{needed:8.0f}{values[:, 0].mean():8.1f}", flush=True
        )


def against_length(arguments, reader):
    lengths = [n for n in LENGTHS if n <= arguments.tokens][: arguments.cuts]
    found, pieces = defaultdict(lambda: defaultdict(list)), {}
    for row, key in marked(arguments):
        if row["model"] not in pieces:
            pieces[row["model"]] = spellings(row["model"])
        texts = (
            [row["edited"]] if arguments.edited else openings(row, lengths, pieces[row["model"]])
        )
        documents = [Document(t, prompt=row["prompt"] if arguments.prompt else None) for t in texts]
        methods = {"vLLM's test": Verifier(key, test="ars")} if key.vocabulary else {}
        methods |= {"default": Verifier(key), "assisted": reader.verifier(key)}
        group = found[f"{row['model']}, {row['language']}, a key on {row['mark']}"]
        whole = resolve("auto")(methods["assisted"].evidence(documents)).log_pvalue
        for method, verifier in methods.items():
            group[method].append([-r.log10_pvalue for r in verifier.check_many(documents)])
        group["assisted, reading all"].append(-whole / math.log(10))
    for title, methods in found.items():
        show(title, lengths[:1] if arguments.edited else lengths, methods)


def in_prose(arguments, reader):
    rng, humans = np.random.default_rng(0), spliced.human_texts(arguments.data)
    answers, detected = list(marked(arguments)), []
    for row, key in answers * arguments.repeats:
        prose = "\n\n".join(rng.choice(humans, 14))[: int(5000 * passages.CHARACTERS_PER_TOKEN)]
        at = prose.find(". ", rng.integers(len(prose) - 1000)) + 1
        text = "\n\n".join([prose[:at], row["text"], prose[at:]])
        plain = Verifier(key).check(text)
        # So far below the level, an assistant changes only the passage's edges.
        sure = plain.log10_pvalue < -6
        detected.append((plain.detected, sure or reader.verifier(key).check(text).detected))
    plain, helped = np.mean(detected, axis=0)
    print(f"in 5,000 human tokens ({len(detected)}): {plain:.1%} default, {helped:.1%} assisted")
    for name in ("after a sentence", "in mid-sentence"):
        overlaps = defaultdict(list)
        for row, key in answers[: arguments.count]:
            text, ranges = passages.document([row], humans, passages.JOINS[name], rng)
            for method, verifier in (
                ("default", Verifier(key)),
                ("assisted", reader.verifier(key)),
            ):
                if (result := verifier.check(text)).detected:
                    overlaps[method].append(passages.measures(text, ranges, result)[0])
        print(
            f"overlap {name}:", *(f"{np.mean(v):.3f} {m} ({len(v)})" for m, v in overlaps.items())
        )


def replayed(arguments, reader):
    reworded = spliced.read_rows(arguments.data / "reworded/short.jsonl")
    answers = spliced.read_rows(arguments.data / "marked/dev_t07.jsonl")[: len(reworded)]
    kept, rng = arguments.cache / "distributions.pickle", np.random.default_rng(0)
    if not kept.exists():
        kept.write_bytes(pickle.dumps(list(words_replay.distributions(answers))))
    key, pieces = Key.new(), Pieces.from_spellings(list(words_replay.PIECES))
    lengths, found, edited = LENGTHS[: arguments.cuts], defaultdict(list), defaultdict(list)
    for answer, other, (tokens, probs) in zip(
        answers, reworded, pickle.loads(kept.read_bytes()), strict=True
    ):
        truth = {"ids": tokens[:, -1], "probs": probs[:, -1], "top_ids": tokens, "top_probs": probs}
        texts = [*openings(answer, lengths, words_replay.PIECES), other["edited"]]
        batch, replay = WORDS.encode(texts), Replay(truth, pieces, free_bits=arguments.free_bits)
        rows = [(text, answer["prompt"] if arguments.prompt else None) for text in texts]
        for _ in range(arguments.repeats):
            scheme = type(key.scheme)(replay.source(rng))
            imagined = SimpleNamespace(scheme=scheme, unit=WORDS, vocabulary=None)
            plain = replace(scheme.evidence(batch), scale=WORDS.scale)
            levels = np.full(len(texts), math.log(1e-4))
            helped = reader.assistant(key).assisted(plain, imagined, batch, rows, levels)
            for method, evidence in (("default", plain), ("assisted", helped)):
                *whole, last = -resolve("auto")(evidence).log_pvalue / math.log(10)
                found[method].append(whole)
                edited[method].append([last])
            found["vLLM's mark and test"].append(
                under_vllm(tokens[:, -1], probs[:, -1], lengths, rng)
            )
    show(f"{arguments.repeats} keys for each answer", lengths, found)
    show("edited", lengths[:1], edited)


def under_vllm(ids, probs, lengths, rng):
    """Its mark has no free opening, and the winner's E is its probability times Exp(1)."""
    contexts = [tuple(ids[at - 4 : at]) for at in range(4, len(ids))]
    scored = 4 + np.array(
        sorted({context: contexts.index(context) for context in contexts}.values())
    )
    pivots = np.exp(-probs[scored] * rng.standard_exponential(len(scored)))
    each = (Evidence.of_pivots(pivots[scored < length]) for length in lengths)
    return [-resolve("ars")(evidence).log_pvalue[0] / math.log(10) for evidence in each]


def main():
    checks = {"lengths": against_length, "passages": in_prose, "replay": replayed}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("answers", nargs="*", type=Path)
    parser.add_argument("--data", type=Path, help="holds human/, marked/ and reworded/")
    parser.add_argument("--writer", default="SmolLM2", help="part of its name")
    parser.add_argument("--marks", nargs="+", default=["words"])
    parser.add_argument("--languages", nargs="+", default=["English"])
    parser.add_argument("--tokens", type=int, default=200, help="leave out shorter answers")
    parser.add_argument("--cuts", type=int, help="only so many lengths, from the longest")
    parser.add_argument("--edited", action="store_true", help="check each row's `edited`")
    parser.add_argument("--prompt", action="store_true", help="give the assistant the prompt")
    parser.add_argument("--repeats", type=int, default=3, help="documents or keys for an answer")
    parser.add_argument("--count", type=int, default=32, help="documents for each overlap")
    parser.add_argument("--free-bits", type=float, default=7)
    assisting.add_arguments(parser)
    arguments = parser.parse_args()
    checks[arguments.check](arguments, assisting.reader_of(arguments))


if __name__ == "__main__":
    main()
