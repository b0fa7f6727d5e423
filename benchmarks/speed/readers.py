"""How long each reader takes on a book-length file, and OCR on a page, on one core.

Needs LibreOffice (`soffice`), `pandoc` and the `ocr` extra. DATA holds `marked/`.
"""

import argparse
import io
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common.timing import seconds, use_one_core


def samples(texts, work):
    """Each file's name and bytes."""
    import pypdfium2

    from pivotmark.documents.readers.picture import ocr

    assert ocr.is_installed(), "install pivotmark[ocr]"
    (work / "book.md").write_text("\n\n".join(f"# Part\n\n{text}" for text in texts))
    kinds = ("docx", "odt", "rtf", "epub", "html", "pptx")
    for kind in kinds:
        command = ["pandoc", "--quiet", "-s", "book.md", "-o", f"book.{kind}"]
        subprocess.run(command, cwd=work, check=True)
    profile = f"-env:UserInstallation={(work / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "book.docx"]
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    for kind in ("pdf", *kinds):
        yield f"book.{kind}", (work / f"book.{kind}").read_bytes()
    cues = (f"{n}\n00:00:01,000 --> 00:00:02,000\n{text}\n\n" for n, text in enumerate(texts))
    yield "book.srt", "".join(cues).encode()
    page = pypdfium2.PdfDocument(work / "book.pdf")[0].render(scale=200 / 72, grayscale=True)
    page.to_pil().save(scan := io.BytesIO(), "PDF", resolution=200)
    yield "scanned page.pdf", scan.getvalue()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, default=7, help="of the 96 answers, in the book")
    args = parser.parse_args()
    use_one_core()
    from pivotmark.documents.inputs import read_bytes

    def read(name, data):
        (document,) = read_bytes(name, data)
        assert document.text, document.error
        return document

    with (args.data / "marked" / "dev_t07.jsonl").open() as rows:
        texts = [json.loads(row)["text"] for row in rows] * args.copies
    print(f"{'File':18} {'Pages':>6} {'Characters':>11} {'Seconds':>8}")
    with tempfile.TemporaryDirectory() as work:
        for name, data in samples(texts, Path(work)):
            document, took = read(name, data), seconds(partial(read, name, data))
            pages = len(document.page_starts) or ""
            print(f"{name:18} {pages:6} {len(document.text):11,} {took:8.3f}")


if __name__ == "__main__":
    main()
