import io

import docx
import pytest
from documents.samples import archive, hidden, in_doubt, links
from docx.oxml import parse_xml

from pivotmark.documents.inputs import read_bytes
from pivotmark.documents.readers.docx.styles import Styles

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def saved(word):
    word.save(file := io.BytesIO())
    return file.getvalue()


def read(data):
    (document,) = read_bytes("essay.docx", data)
    return document


def package(body, footnotes="", styles="", chunk=""):
    return archive(
        {
            "_rels/.rels": links(("officeDocument", "/word/document2.xml")),
            "word/document2.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document2.xml.rels": links(
                ("footnotes", "notes.xml"), ("styles", "styles.xml"), ("chunk", "chunk.html")
            ),
            "word/notes.xml": f"<w:footnotes {NAMESPACES}>{footnotes}</w:footnotes>",
            "word/styles.xml": f"<w:styles {NAMESPACES}>{styles}</w:styles>",
            "word/chunk.html": chunk,
        }
    )


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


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


WHITE = '<w:color w:val="FFFFFF"/>'
STYLES = (
    '<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="Quiet"><w:basedOn w:val="Base"/></w:style>'
)


@pytest.mark.parametrize(
    "properties", ["<w:vanish/>", WHITE, '<w:sz w:val="2"/>', '<w:rStyle w:val="Quiet"/>']
)
def test_hidden_runs_are_counted_and_not_read(properties):
    body = f"<w:p>{run('one ')}{run('not seen ', properties)}{run('two')}</w:p>"
    document = read(package(body, styles=STYLES))
    assert (document.text, hidden(document)) == ("one two", 7)


def test_a_white_letter_in_place_of_a_space_parts_two_words():
    assert read(package(f"<w:p>{run('one')}{run('x', WHITE)}{run('two')}</w:p>")).text == "one two"


def test_what_shows_despite_its_style_or_colour_is_read():
    shading, shown = '<w:shd w:val="clear" w:fill="003366"/>', '<w:vanish w:val="0"/>'
    body = (
        f'<w:p><w:pPr><w:pStyle w:val="Quiet"/></w:pPr>{run("no")}{run("one", shown)}</w:p>'
        f"<w:p><w:pPr>{shading}</w:pPr>{run('two', WHITE)}</w:p>"
        f"<w:tbl><w:tr><w:tc><w:tcPr>{shading}</w:tcPr><w:p>{run('three', WHITE)}</w:p></w:tc>"
        "</w:tr></w:tbl>"
    )
    assert read(package(body, styles=STYLES)).text.split() == ["one", "two", "three"]


def test_an_embedded_chunk_is_read_in_its_place():
    body = f'<w:p>{run("one")}</w:p><w:altChunk r:id="chunk"/><w:p>{run("three")}</w:p>'
    document = read(package(body, chunk="<p>two<span hidden>no</span>"))
    assert (document.text, hidden(document)) == ("one\n\ntwo\n\nthree", 2)


@pytest.mark.parametrize(("program", "doubt"), [("Package", True), ("Equation.3", False)])
def test_an_opaque_object_is_named(program, doubt):
    body = f'<w:p>{run("one")}<w:r><w:OLEObject ProgID="{program}" r:id="chunk"/></w:r></w:p>'
    document = read(package(body, chunk=b"\xd0\xcf\x11\xe0" + bytes(600)))
    assert (document.text, len(document.unread), in_doubt(document)) == ("one", 1, doubt)


def test_empty_paragraphs_are_not_looked_into(monkeypatch):
    asked, answer = [], Styles.paragraph
    monkeypatch.setattr(Styles, "paragraph", lambda *given: asked.append(1) or answer(*given))
    assert read(package("<w:p><w:r/></w:p>" * 1000 + f"<w:p>{run('one')}</w:p>")).text == "one"
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: saved(docx.Document()), "no text"),
        (lambda: saved(docx.Document())[:5000], "damaged"),
        (lambda: package("<w:p>"), "damaged"),
        (lambda: package("<w:p><w:blip/></w:p>"), "picture"),
        (lambda: archive({"Index/Document.iwa": ""}), "Apple Pages"),
        (lambda: package(" " * 51_000_000), "swells"),
        (lambda: package("<a/>" * 3_100_000), "swells"),
    ],
)
def test_a_document_that_cannot_be_read_is_named(make, cause):
    assert cause in read(make()).error
