"""How much evidence survives saving, pasting and tampering, with repair and without.

Needs LibreOffice (`soffice`), `chromium` and Playwright. DATA holds `marked/` and `human/`.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
import textwrap
import unicodedata
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

import pivotmark
from pivotmark.documents.inputs import read_inputs

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SETTINGS = {"algorithm": "gumbel", "key": 20270101, "context_width": 4}
CYRILLIC = dict(zip("aceopxy", "асеорху", strict=True))
RANDOM = random.Random(0)


def sometimes(pattern, change, rate):
    return lambda text: re.sub(
        pattern, lambda found: change(found[0]) if RANDOM.random() < rate else found[0], text
    )


def curly(text):
    text = re.sub(r'(^|[\s(])"', r"\1“", text).replace('"', "”")
    return re.sub(r"(^|[\s(])'", r"\1‘", text).replace("'", "’")


def ligatures(text):
    return text.replace("ffi", "ﬃ").replace("fi", "ﬁ").replace("fl", "ﬂ").replace("ff", "ﬀ")


def wrapped(text, width=72):
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def hyphenated(text, width=60):
    """Wrapped, and a long word that crosses the margin is split there."""
    lines = []
    for line in text.split("\n"):
        while len(line) > width and " " in line[1:width]:
            split = re.fullmatch(r"[a-z]{6}", line[width - 4 : width + 2])
            cut = width - 1 if split else line.rindex(" ", 0, width)
            lines.append(line[:cut] + "-" * bool(split))
            line = line[cut:].lstrip()
        lines.append(line)
    return "\n".join(lines)


CHANGES = {
    "CRLF line ends": lambda text: text.replace("\n", "\r\n"),
    "Wrapped at 72 columns": wrapped,
    "Wrapped at 40 columns": lambda text: wrapped(text, 40),
    "Wrapped and hyphenated": hyphenated,
    "Ligatures": ligatures,
    "Curly quotes": curly,
    "Split accents (NFD)": lambda text: unicodedata.normalize("NFD", text),
    "Two spaces after sentences": lambda text: re.sub(r"([.!?]) ", r"\1  ", text),
    "Two spaces everywhere": lambda text: text.replace(" ", "  "),
    "Non-breaking spaces, 1 in 10": sometimes(" ", lambda _: "\xa0", 0.1),
    "Non-breaking spaces, all": sometimes(" ", lambda _: "\xa0", 1),
    "Zero-width space, 1 word in 10": sometimes(r"\w+", lambda word: word + "\u200b", 0.1),
    "Zero-width space, every word": sometimes(r"\w+", lambda word: word + "\u200b", 1),
    "Cyrillic look-alikes, 1 in 20": sometimes("[aceopxy]", CYRILLIC.get, 0.05),
    "Cyrillic look-alikes, all": sometimes("[aceopxy]", CYRILLIC.get, 1),
    "Curly, wrapped, ligatures, CRLF": lambda text: ligatures(wrapped(curly(text))).replace(
        "\n", "\r\n"
    ),
}


def page(body):
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><body>{body}</body></html>'


def write_all(folder, suffix, texts):
    folder.mkdir(parents=True)
    for number, text in enumerate(texts):
        (folder / f"{number:03}{suffix}").write_text(text, encoding="utf-8")
    return folder


def libreoffice(source, target, kind, *options):
    profile = f"-env:UserInstallation={(target.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", *options, "--convert-to", kind, "--outdir", target]
    subprocess.run([*command, *sorted(source.iterdir())], check=True, capture_output=True)


def browser(pages, work):
    saved, copied = [], []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for number, markup in enumerate(pages):
            tab.set_content(markup)
            saved.append(tab.content())
            tab.keyboard.press("Control+A")
            copied.append(tab.evaluate("getSelection().toString()"))
            tab.pdf(path=work / "browser-pdf" / f"{number:03}.pdf", format="A5")
    write_all(work / "browser-html", ".html", saved)
    write_all(work / "browser-copy", ".txt", copied)


SAVED = {
    "LibreOffice DOCX, pasted as plain text": "plain-docx",
    "LibreOffice PDF, pasted as plain text": "plain-pdf",
    "LibreOffice DOCX, pasted formatted": "formatted-docx",
    "LibreOffice PDF, pasted formatted": "formatted-pdf",
    "Chromium, rendered Markdown saved as HTML": "browser-html",
    "Chromium, rendered Markdown printed to PDF": "browser-pdf",
    "Chromium, rendered Markdown copied as text": "browser-copy",
}


def save(texts, work):
    """Save the texts with real programs, into the folders that SAVED names."""
    rendered = [
        page(MarkdownIt("gfm-like", {"html": False, "linkify": False}).render(text))
        for text in texts
    ]
    browser(rendered, work)
    plain = write_all(work / "plain", ".txt", texts)
    libreoffice(plain, work / "plain-docx", "docx", "--infilter=Text (encoded):UTF8")
    formatted = write_all(work / "formatted", ".html", rendered)
    libreoffice(formatted, work / "formatted-docx", "docx", "--infilter=HTML (StarWriter)")
    for way in ("plain", "formatted"):
        libreoffice(work / f"{way}-docx", work / f"{way}-pdf", "pdf")


def variants(texts, work):
    if not (work / "formatted-pdf").exists():
        save(texts, work)
    for name, folder in SAVED.items():
        yield name, [document.text for document in read_inputs([str(work / folder)])]
    for name, change in CHANGES.items():
        yield name, [change(text) for text in texts]


def log10_pvalues(verifier, texts):
    return np.array([result.log10_pvalue or 0.0 for result in verifier.check_many(texts)])


def show_evidence_kept(texts, work):
    key = pivotmark.Key.from_engine("vllm", SETTINGS, tokenizer=TOKENIZER)
    verifiers = [pivotmark.Verifier(key, repair=repair) for repair in (False, True)]
    clean, repaired = (log10_pvalues(verifier, texts) for verifier in verifiers)
    print(f"Clean text: median log10 p {np.median(clean):.1f}; ", end="")
    print(f"repair loses at most {max(repaired - clean):.2f}")
    marks = np.array(["**" in text for text in texts])
    print(f"{'Share of the median log p kept':45} as given  repaired  the {marks.sum()} with bold")
    for name, changed in variants(texts, work):
        given, repaired = (log10_pvalues(verifier, changed) for verifier in verifiers)
        kept = [np.median(values) / np.median(clean) for values in (given, repaired)]
        kept.append(np.median(repaired[marks]) / np.median(clean[marks]))
        print(f"{name:45}", *(f"{share:8.0%} " for share in kept))


def show_false_alarms(folder, keys):
    """Human texts as they stand, and again with damage that gives them more readings."""
    paths = sorted(map(str, folder.glob("*.jsonl")))
    texts = [document.text for document in read_inputs(paths)]
    damaged = [curly(text).replace("\n", "\r\n") for text in texts]
    levels = np.array([-2, -3, -4])
    for name, corpus in {"as they stand": texts, "curly quotes and CRLF": damaged}.items():
        values = []
        for number in range(keys):
            key = pivotmark.Key.from_engine(
                "vllm", SETTINGS | {"key": number + 1}, tokenizer=TOKENIZER
            )
            values.extend(log10_pvalues(pivotmark.Verifier(key), corpus))
        alarms = (np.array(values)[:, None] <= levels).sum(axis=0)
        rates = (f"{count} at 1e{level}" for count, level in zip(alarms, levels, strict=True))
        print(f"False alarms in {len(values):,} checks of human texts, {name}:", ", ".join(rates))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--answers", default="dev_t07.jsonl", help="a file in DATA/marked")
    parser.add_argument("--keys", type=int, default=50, help="keys for false alarms; 0 for none")
    parser.add_argument("--work", type=Path, help="keep the saved files here, and reuse them")
    args = parser.parse_args()
    with (args.data / "marked" / args.answers).open() as rows:
        texts = [json.loads(row)["text"] for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        show_evidence_kept(texts, (args.work or Path(scratch)).resolve())
    if args.keys:
        show_false_alarms(args.data / "human", args.keys)


if __name__ == "__main__":
    main()
