"""Keys on words beside token keys, on fresh answers from benchmarks/make/word_answers.py.

Evidence is the mean of -log10 p under the default test, and a figure after ± is a standard error.
Rows may hold an `edited` version of their text.
"""

import argparse
import html
import json
import re
import tempfile
import textwrap
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from benchmarks.common.spliced import human_texts, read_rows
from benchmarks.common.word_edits import randomly_edited
from pivotmark import Key, Verifier
from pivotmark.generate.spellings import spellings
from pivotmark.lab.material.editing import windows, windows_kept

MARKS, LENGTHS = ("words", "tokens"), np.arange(20, 201, 5)
pieces_of = cache(spellings)


def shown(text):
    """What is copied from a page that renders the Markdown: no list numbers, no link targets."""
    return html.unescape(re.sub("<[^>]*>", "", MarkdownIt().render(text)))


FORMS = {
    "upper case": str.upper,
    "lower case, punctuation deleted": lambda text: re.sub(r"[^\w\s]", "", text.lower()),
    "punctuation turned into spaces": lambda text: re.sub(r"[^\w\s]", " ", text),
    "Markdown rendered": shown,
    "wrapped at 40 columns": lambda text: textwrap.fill(text, 40),
    "long words hyphenated": lambda text: re.sub(r"\b([a-z]{4})(?=[a-z]{5})", "\\1-\n", text),
}


def evidence(rows, versions=lambda row: [row["text"]]):
    """-log10 p of each version (columns) of each answer (rows)."""
    checked = (row["verifier"].check_many(versions(row)) for row in rows)
    return np.array([[-(result.log10_pvalue or 0) for result in own] for own in checked])


def mean(values, digits=1):
    return f"{np.mean(values):.{digits}f} ± {np.std(values) / len(values) ** 0.5:.{digits}f}"


def line(label, cells):
    print(f"  {label:44}", *(f"{cell:>18}" for cell in cells))


def tokens_needed(rows, rng):
    """Among answers of full length, with an error by the bootstrap."""

    def beginnings(row):
        spelt = [pieces_of(row["model"])[token] for token in row["ids"]]
        return [b"".join(spelt[:n]).decode(errors="ignore") for n in LENGTHS]

    def needed(found):
        return np.interp(0.9, np.maximum.accumulate(found.mean(axis=0)), LENGTHS)

    found = evidence([row for row in rows if len(row["ids"]) >= LENGTHS[-1]], beginnings) >= 4
    error = np.std([needed(rng.choice(found, len(found))) for _ in range(200)])
    return f"{needed(found):.0f} ± {error:.0f}"


def changes(by_mark, pool, rng):
    line("tokens for 90%", [tokens_needed(by_mark[mark], rng) for mark in MARKS])
    clean = {mark: evidence(by_mark[mark]).mean() for mark in MARKS}
    for name, form in FORMS.items():
        changed = {m: evidence(by_mark[m], lambda row, f=form: [f(row["text"])]) for m in MARKS}
        line(f"{name}: kept", [f"{changed[m].mean() / clean[m]:.1%}" for m in MARKS])

    def edits(row):
        return [randomly_edited(row["text"], 0.2, pool, rng) for _ in range(8)]

    rates = [100 * (evidence(by_mark[mark], edits) >= 4).mean(axis=1) for mark in MARKS]
    line("a fifth at random: % detected", [mean(each, 0) for each in rates])


def saved(by_mark, count):
    from benchmarks.power.saved_documents import variants

    rows = [row for mark in MARKS for row in by_mark[mark][:count]]
    clean = evidence(rows).reshape(2, -1).mean(axis=1)
    with tempfile.TemporaryDirectory() as work:
        for name, texts in variants([row["text"] for row in rows], Path(work)):
            changed = [row | {"text": text} for row, text in zip(rows, texts, strict=True)]
            line(name, [f"{kept:.1%}" for kept in evidence(changed).reshape(2, -1).mean(1) / clean])


def quality(rows):
    phrases = [len(windows(r["ids"], 4)) / (len(r["ids"]) - 3) for r in rows if len(r["ids"]) > 3]
    twins = defaultdict(list)
    for row in rows:
        twins[row["key"]["id"]].append(row["ids"])
    shared = [100 * windows_kept(*ids[:2], 4) for ids in twins.values() if len(ids) > 1]
    surprisals = [row["surprisal"] for row in rows]
    perplexity, error = np.exp(np.mean(surprisals)), np.std(surprisals) / len(rows) ** 0.5
    return {
        "perplexity": f"{perplexity:.2f} ± {perplexity * error:.2f}",
        "% distinct 4-token phrases": mean(100 * np.array(phrases)),
        "% looping (under half distinct)": f"{100 * np.mean(np.array(phrases) < 0.5):.1f}",
        "% of phrases shared under one key": mean(shared) if shared else "",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("answers", type=Path)
    parser.add_argument(
        "--saved", type=int, default=0, help="save so many with LibreOffice and Chromium too"
    )
    args = parser.parse_args()
    groups, rng = defaultdict(lambda: defaultdict(list)), np.random.default_rng(0)
    for row in read_rows(args.answers):
        row["verifier"] = Verifier(Key.from_json(json.dumps(row["key"])))
        groups[row["model"], row["language"]][row["mark"]].append(row)
    for (model, language), by_mark in groups.items():
        print(f"{model}, {language}")
        line("", by_mark)
        line("answers", map(len, by_mark.values()))
        line("mean tokens", [mean([len(r["ids"]) for r in rows], 0) for rows in by_mark.values()])
        found = [evidence(rows)[:, 0] for rows in by_mark.values()]
        line("evidence", map(mean, found))
        line("detected", [f"{np.mean(each >= 4):.0%}" for each in found])
        if all("edited" in row for rows in by_mark.values() for row in rows):
            edited = [evidence(rows, lambda row: [row["edited"]]) for rows in by_mark.values()]
            line("edited: evidence", map(mean, edited))
            line("edited: % detected", [mean(100 * (each >= 4), 0) for each in edited])
        if "none" in by_mark:
            changes(by_mark, " ".join(human_texts(args.data)).split(), rng)
            if args.saved:
                saved(by_mark, args.saved)
            figures = [quality(rows) for rows in by_mark.values()]
            for name in figures[0]:
                line(name, [each[name] for each in figures])


if __name__ == "__main__":
    main()
