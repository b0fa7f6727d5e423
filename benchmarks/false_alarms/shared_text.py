"""Who is flagged when documents share text, with and without `exclude`?"""

import argparse
import hashlib
import json
from heapq import nsmallest
from pathlib import Path

import numpy as np

from benchmarks.common import spliced
from pivotmark import Key, Verifier
from pivotmark.stats.discoveries import log10_qvalues
from pivotmark.verify.groups import Groups

INVOICE = """Invoice {number}

Dear {name},

Thank you for your order of {count} {item}, which left our warehouse on {day} March. The amount \
due is {amount} pounds, including tax and delivery. Please pay within thirty days of the date \
above, by bank transfer to the account shown on your statement, and quote the invoice number as \
your reference. Goods remain our property until they are paid for in full. If anything arrived \
damaged or is missing, tell us within seven days and we will replace it free of charge. Late \
payments may attract interest at the statutory rate. Should you have any questions about this \
invoice, write to our accounts department in {town}, who will be glad to help.

Yours sincerely, {clerk}"""
CLASS, WORST = 8, 20


def numbered_key(number, tokenizer):
    secret = hashlib.sha256(f"shared {number}".encode()).hexdigest()[:32]
    return Key.new(tokenizer, settings={"secret": secret})


def together(verifier, texts):
    checked = list(verifier.check_together(texts))
    return [result for _, result in checked], len(Groups.of(checked))


def invoices(words, rng, keys):
    def invoice():
        name, item, town, clerk = (" ".join(rng.choice(words, n)) for n in (2, 2, 1, 2))
        number, count, day, amount = rng.integers([10**6, 90, 28, 5000]) + 1
        return INVOICE.format(**locals())

    texts = [invoice() for _ in range(500)]
    for unit, tokenizer in (("tokens", spliced.TOKENIZER), ("words", None)):
        rows = []
        every = (Verifier(numbered_key(number, tokenizer)) for number in range(keys))
        for verifier in nsmallest(WORST, every, lambda each: each.check(texts[0]).log10_pvalue):
            results, groups = together(verifier, texts)
            by_q = (log10_qvalues([result.log10_pvalue for result in results]) <= -2).sum()
            detected, flagged = np.sum([(each.detected, each.flagged) for each in results], axis=0)
            rows.append((by_q, detected, flagged, groups))
        print(
            f"500 invoices, the {WORST} worst of {keys} keys on {unit}; the most under one: "
            "{} with q <= 0.01, {} detected, {} flagged, {} groups".format(*np.max(rows, axis=0))
        )


def as_quoted(answer, way, words, rng):
    """The pieces in which an essay quotes the answer."""
    own = answer.split()
    if way == "in pieces of 12 words":
        return [" ".join(own[start : start + 12]) for start in range(0, len(own), 12)]
    if way == "re-wrapped":
        return ["\n".join("> " + " ".join(own[n : n + 7]) for n in range(0, len(own), 7))]
    if way == "1 word in 10 changed":
        return [" ".join(rng.choice(words) if rng.random() < 0.1 else word for word in own)]
    return [answer]


def essay(pieces, human):
    own = np.array_split(human.split(" ")[:400], len(pieces) + 1)
    return "".join(
        f'{" ".join(a)}\n\n"{b}"\n\n' for a, b in zip(own, pieces, strict=False)
    ) + " ".join(own[-1])


def classes(pairs, humans, words, rng):
    print(f"{len(pairs)} classes of {CLASS} honest essays that quote a marked answer")
    for way in ("whole", "re-wrapped", "1 word in 10 changed", "in pieces of 12 words"):
        counts, own, excluded = np.zeros(5, int), [], []
        for key, answer in pairs:
            chosen = rng.choice(len(humans), CLASS, replace=False)
            texts = [essay(as_quoted(answer, way, words, rng), humans[n]) for n in chosen]
            results, groups = together(Verifier(key), texts)
            without = Verifier(key, exclude=answer).check_many(texts)
            detected, flagged = np.sum([(each.detected, each.flagged) for each in results], axis=0)
            counts += detected, flagged, groups, groups > 1, sum(each.detected for each in without)
            own += [result.own.log10_pvalue for result in results if result.own]
            excluded += [result.log10_pvalue for result in without]
        print(
            f"  {way}: "
            + "{} detected, {} flagged, {} groups ({} classes with several); "
            "{} detected with exclude".format(*counts),
            f"| p <= 0.01: own text {np.mean(np.array(own) <= -2):.1%},",
            f"with exclude {np.mean(np.array(excluded) <= -2):.1%}",
        )


def independent(name, key, texts):
    results, groups = together(Verifier(key), texts)
    counts = np.sum([(r.detected, r.flagged, bool(r.shared_with)) for r in results], axis=0)
    print(
        f"{len(texts)} {name}: " + "{} detected, {} flagged, {} shared;".format(*counts),
        groups,
        "groups",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--answers", type=Path, help="from benchmarks.make.word_answers")
    parser.add_argument("--keys", type=int, default=10_000)
    arguments = parser.parse_args()
    rng, humans = np.random.default_rng(0), spliced.human_texts(arguments.data)
    words = np.array(sorted({word for text in humans for word in text.split() if word.isalpha()}))
    invoices(words, rng, arguments.keys)

    key = Key.from_engine("vllm", {"key": spliced.DATA_KEY}, tokenizer=spliced.TOKENIZER)
    answers = [row["text"] for row in spliced.read_rows(arguments.data / "marked/dev_t07.jsonl")]
    independent("answers under one key", key, answers)
    fresh = spliced.read_rows(arguments.answers) if arguments.answers else []
    for unit in ("tokens", "words") if fresh else ():
        rows = [
            r
            for r in fresh
            if (r["mark"], r["language"]) == (unit, "English")
            and "SmolLM" in r["model"]
            and len(r["text"]) > 400
        ]
        print(f"On {unit}, a key for each class:", end=" ")
        classes(
            [(Key.from_json(json.dumps(r["key"])), r["text"]) for r in rows], humans, words, rng
        )


if __name__ == "__main__":
    main()
