"""How much evidence survives in other formats and in scans read by OCR.

Needs LibreOffice (`soffice`) and the `ocr` extra. DATA holds `marked/`.
"""

import argparse
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

import pivotmark
from benchmarks.power.saved_documents import SETTINGS, TOKENIZER, libreoffice, write_all
from pivotmark.documents.inputs import read_bytes


def scanned(pdf, dots):
    return pypdfium2.PdfDocument(pdf)[0].render(scale=dots / 72, grayscale=True).to_pil()


def photographed(pdf):
    """Askew, blurred, unevenly lit and noisy."""
    page = scanned(pdf, 150).rotate(3, Image.Resampling.BICUBIC, fillcolor=255)
    levels = np.asarray(page.filter(ImageFilter.GaussianBlur(0.9))) * 0.6 + 60
    levels *= np.linspace(0.6, 1, page.width)
    levels += np.random.default_rng(0).normal(0, 5, levels.shape)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def files(texts, work):
    plain = write_all(work / "plain", ".txt", texts)
    for kind in ("odt", "rtf", "epub", "pdf"):
        libreoffice(plain, work / kind, kind, "--infilter=Text (encoded):UTF8")
        yield kind.upper(), [path.read_bytes() for path in sorted((work / kind).iterdir())]
    pdfs = sorted((work / "pdf").iterdir())
    yield "Scan, 200 dpi", [saved(scanned(pdf, 200), "PDF", resolution=200) for pdf in pdfs]
    yield "Screenshot, 96 dpi", [saved(scanned(pdf, 96), "PNG") for pdf in pdfs]
    yield "Poor photograph", [saved(photographed(pdf), "JPEG", quality=60) for pdf in pdfs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--answers", type=int, default=24)
    args = parser.parse_args()
    with (args.data / "marked" / "dev_t07.jsonl").open() as rows:
        texts = [json.loads(row)["text"] for row in rows][: args.answers]
    verifier = pivotmark.Verifier(pivotmark.Key.from_engine("vllm", SETTINGS, tokenizer=TOKENIZER))

    def show(name, contents):
        documents = [document for data in contents for document in read_bytes("a", data)]
        results = [result for _, result in verifier.check_each(documents)]
        verdicts = [result.verdict for result in results]
        median = np.median([result.log10_pvalue or 0.0 for result in results])
        counts = (f"{verdicts.count(each)} {each}" for each in sorted(set(verdicts)))
        print(f"{name:20} median log10 p {median:5.1f};", ", ".join(counts), flush=True)

    show("Text", [text.encode() for text in texts])
    with tempfile.TemporaryDirectory() as work:
        for name, contents in files(texts, Path(work)):
            show(name, contents)


if __name__ == "__main__":
    main()
