"""Pictures of text are read by OCR or put the verdict in doubt. Illustrations do neither."""

import io
from base64 import b64encode

import docx
import numpy as np
import pytest
from documents.samples import (
    PROSE,
    chart,
    hidden,
    in_doubt,
    pdf,
    picture_of,
    placed,
    read,
    saved,
    typeset,
)
from PIL import Image, ImageFilter, ImageOps

from pivotmark.documents.readers.picture import ocr
from pivotmark.documents.readers.picture.writing import find_writing


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


def in_word(image):
    word = docx.Document()
    word.add_paragraph("Cover")
    word.add_picture(io.BytesIO(saved(image)))
    word.save(file := io.BytesIO())
    return file.getvalue()


HOLDERS = {
    "a.pdf": lambda image: pdf([typeset("Cover"), placed(image)]),
    "a.docx": in_word,
    "a.html": lambda image: (
        f'<p>Cover<img src="data:image/png;base64,{b64encode(saved(image)).decode()}">'
    ),
    "a.rtf": lambda image: rf"{{\rtf1 Cover{{\pict\pngblip {saved(image).hex()}}}\par}}",
}


def grain(blur):
    noise = np.random.default_rng(0).integers(0, 256, (400, 600), np.uint8)
    return ImageOps.autocontrast(Image.fromarray(noise).filter(ImageFilter.GaussianBlur(blur)))


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_ocr_reads_a_picture_of_text(name):
    document = read(name, HOLDERS[name](picture_of()))
    assert (document.text.strip(), document.unread) == (f"Cover\n\n{PROSE}", ())


def test_ocr_turns_a_picture_upright():
    assert read("a.jpg", saved(picture_of().rotate(-90, expand=True), "JPEG")).text == PROSE


def test_writing_that_ocr_cannot_make_out_is_in_doubt():
    assert in_doubt(read("a.png", saved(ImageOps.mirror(picture_of()))))


@pytest.mark.usefixtures("without_ocr")
@pytest.mark.parametrize("name", HOLDERS)
def test_without_ocr_a_picture_of_text_is_in_doubt_and_a_chart_is_not(name):
    scan, figure = (read(name, HOLDERS[name](image)) for image in (picture_of(), chart()))
    assert scan.text.strip() == figure.text.strip() == "Cover"
    assert (in_doubt(scan), in_doubt(figure), len(figure.unread)) == (True, False, 1)
    assert "pivotmark[ocr]" in scan.unread[0].what


@pytest.mark.usefixtures("without_ocr")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP"])
def test_each_kind_of_picture_file_is_looked_at(kind):
    assert "pivotmark[ocr]" in read("upload", saved(picture_of(), kind)).error


@pytest.mark.usefixtures("without_ocr")
def test_every_page_of_a_tiff_is_looked_at():
    assert in_doubt(
        read("a.tif", saved(chart(), "TIFF", save_all=True, append_images=[picture_of()]))
    )


@pytest.mark.usefixtures("without_ocr")
def test_a_scanners_text_layer_is_read_only_if_it_fits_the_picture():
    def with_layer(image, text):
        layer = typeset(text.replace(". ", ".\n"), x=45, y=380, setup="/F 4 Tf 3 Tr")
        return read("a.pdf", pdf([typeset("Cover"), placed(image) + layer]))

    true = with_layer(picture_of(), PROSE)
    assert (true.text.split()[1:], true.unread, hidden(true)) == (PROSE.split(), (), 0)
    for image, text in [(picture_of(), "A stamp"), (picture_of(), PROSE * 4), (grain(9), PROSE)]:
        false = with_layer(image, text)
        assert (false.text, hidden(false) > 0) == ("Cover\n", True)


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        lambda image: image.rotate(5, Image.Resampling.BICUBIC, True, fillcolor=255),
        lambda image: image.reduce(2),
        lambda image: image.point(lambda level: 150 + level // 4),
        lambda image: image.crop((0, 15, image.width, 50)),
        lambda image: picture_of(width=18),
    ],
    ids=["dark", "skewed", "coarse", "faint", "one line", "narrow"],
)
def test_running_text_is_told_without_ocr(change):
    assert find_writing(change(picture_of())).is_running_text


@pytest.mark.parametrize(
    "image",
    [chart(), picture_of("Harbour Lights Ltd", 20), grain(1), grain(3), Image.new("L", (900, 900))],
    ids=["chart", "logo", "sand", "gravel", "black"],
)
def test_an_illustration_is_not_taken_for_text(image):
    assert not find_writing(image).is_running_text


def test_a_picture_that_cannot_be_opened_is_in_doubt():
    cut, vast = saved(picture_of())[:900], saved(Image.new("1", (10_000, 10_000)))
    assert "damaged" in read("a.png", cut).error
    assert "megapixels" in read("a.png", vast).error
