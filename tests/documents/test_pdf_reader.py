from concurrent.futures import ThreadPoolExecutor

import pytest

from pivotmark.documents.inputs import read_bytes

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> "
    "/ID [<00> <00>]"
)


def typeset(text):
    lines = " ".join(f"({line}) Tj T*" if line else "T*" for line in text.split("\n"))
    return f"BT /F 10 Tf 12 TL 50 750 Td {lines} ET"


def pdf(pages, trailer=""):
    """A file without a table of offsets, which PDFium rebuilds."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
    objects = ["<< /Type /Catalog /Pages 2 0 R >>"]
    objects += [f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 600 800] >>"]
    for content in pages:
        links = f"/Parent 2 0 R /Contents {len(objects) + 2} 0 R"
        objects += [f"<< /Type /Page {links} /Resources << {font} >> >>"]
        objects += [f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode()


def read(data):
    (document,) = read_bytes("essay.pdf", data)
    return document


def test_lines_paragraphs_and_pages_are_kept_and_running_lines_dropped():
    bodies = [
        f"{word} line is hyphen-\nated in {word}\n\n{word} again\nand {word}" for word in "ABC"
    ]
    pages = [typeset(f"My essay\n{body}\nPage {number}") for number, body in enumerate(bodies)]
    document = read(pdf(pages))
    assert document.text == "".join(body + "\n" for body in bodies)
    assert [document.text[start] for start in document.page_starts] == ["A", "B", "C"]


def test_a_picture_among_pages_of_text_is_no_scan():
    document = read(pdf([typeset("one"), PICTURE, typeset("two")]))
    assert (document.text, document.page_starts) == ("one\ntwo\n", (0, 4, 4))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([PICTURE]), "scan"),
        (pdf([typeset("Cover"), PICTURE + " " + typeset("2"), PICTURE]), "scan"),
        (pdf([""]), "no text"),
        (pdf([typeset("secret")], LOCK), "encrypted"),
        (pdf([typeset("cut")])[:60], "damaged"),
    ],
    ids=["scan", "stamped scan", "blank", "encrypted", "damaged"],
)
def test_a_pdf_that_cannot_be_read_is_named(data, cause):
    assert cause in read(data).error


def test_many_threads_can_read_at_once():
    files = [pdf([typeset(f"file {number}")] * 20) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        texts = [document.text for document in pool.map(read, files)]
    assert texts == [f"file {number}\n" * 20 for number in range(40)]
