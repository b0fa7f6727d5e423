"""How much evidence survives saving and pasting, with repair and without.

Needs LibreOffice (`soffice`), `chromium` and Playwright. DATA holds `marked/`.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from benchmarks.common.spliced import read_rows
from benchmarks.power.changed_text import show_evidence_kept
from pivotmark.documents.inputs import read_inputs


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--answers", default="dev_t07.jsonl", help="a file in DATA/marked")
    parser.add_argument("--work", type=Path, help="keep the saved files here, and reuse them")
    args = parser.parse_args()
    texts = [row["text"] for row in read_rows(args.data / "marked" / args.answers)]
    with tempfile.TemporaryDirectory() as scratch:
        show_evidence_kept(texts, variants(texts, (args.work or Path(scratch)).resolve()))


if __name__ == "__main__":
    main()
