import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml

from pivotmark.documents.inputs import read_bytes

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def saved(word):
    word.save(file := io.BytesIO())
    return file.getvalue()


def read(data):
    (document,) = read_bytes("essay.docx", data)
    return document


def archive(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def package(body, footnotes=""):
    link = '<Relationships><Relationship Type="x/{}" Target="{}"/></Relationships>'.format
    return archive(
        {
            "_rels/.rels": link("officeDocument", "/word/document2.xml"),
            "word/document2.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document2.xml.rels": link("footnotes", "notes.xml"),
            "word/notes.xml": f"<w:footnotes {NAMESPACES}>{footnotes}</w:footnotes>",
        }
    )


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_formatting_comes_back_as_markdown():
    word = docx.Document()
    word.add_heading("Title", 2)
    paragraph = word.add_paragraph("Some ")
    paragraph.add_run("bo").bold = True
    paragraph.add_run("ld ", "Strong")
    paragraph.add_run("words.").bold = False
    for text, style in [("one", "List Number"), ("two", "List Number"), ("dot", "List Bullet")]:
        word.add_paragraph(text, style)
    for number, cell in enumerate(word.add_table(2, 2)._cells):
        cell.text = str(number)
    assert read(saved(word)).text == (
        "## Title\n\nSome **bold** words.\n\n1. one\n2. two\n- dot\n\n"
        "| 0 | 1 |\n| --- | --- |\n| 2 | 3 |"
    )


def test_text_pasted_line_by_line_comes_back_as_written():
    text = "First.\n\nList:\n- a\n- b\n\nLast."
    word = docx.Document()
    for line in text.split("\n"):
        word.add_paragraph(line)
    assert read(saved(word)).text == text


def test_tracked_changes_are_accepted():
    word = docx.Document()
    paragraph = word.add_paragraph("kept")._p
    for change, text in [
        ("del", "-no"),
        ("ins", "-new"),
        ("moveFrom", "-no"),
        ("moveTo", "-moved"),
    ]:
        paragraph.append(parse_xml(f"<w:{change} {NAMESPACES}>{run(text)}</w:{change}>"))
    assert read(saved(word)).text == "kept-new-moved"


def test_text_boxes_frames_and_footnotes_are_read_once():
    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    body = (
        f"<w:p>{run('body')}<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
        f"<w:tbl><w:tr><w:sdt><w:tc><w:p>{run('frame')}</w:p></w:tc></w:sdt></w:tr></w:tbl>"
    )
    data = package(body, f"<w:footnote><w:p>{run('note')}</w:p></w:footnote>")
    assert read(data).text == "body\n\nbox\n\nframe\n\nnote"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: saved(docx.Document()), "no text"),
        (lambda: saved(docx.Document())[:5000], "damaged"),
        (lambda: package("<w:p>"), "damaged"),
        (lambda: package("<w:p><w:blip/></w:p>"), "pictures"),
        (lambda: archive({"Index/Document.iwa": ""}), "Apple Pages"),
        (lambda: package(" " * 51_000_000), "swells"),
        (lambda: package("<a/>" * 3_100_000), "swells"),
    ],
)
def test_a_document_that_cannot_be_read_is_named(make, cause):
    assert cause in read(make()).error
