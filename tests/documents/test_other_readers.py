"""OpenDocument text, Rich Text, PowerPoint, e-books and subtitles."""

import pytest
from documents.samples import archive, chart, hidden, in_doubt, links, read, saved

MARKDOWN = (
    "## Café\n\nSome **bold** words.\n\n1. one\n2. two\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"
)


def odt(body, styles="", **members):
    spaces = 'xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    content = f"<content {spaces}>{styles}<body><text>{body}</text></body></content>"
    kind = "application/vnd.oasis.opendocument.text"
    return archive({"mimetype": kind, "content.xml": content, **members})


def odt_style(name, settings, more=""):
    return f'<style family="text" name="{name}" {more}><text-properties {settings}/></style>'


def test_odt_comes_back_as_markdown():
    cells = f"<table-row>{'<table-cell><p>{}</p></table-cell>' * 2}</table-row>"
    body = (
        "<tracked-changes><p>deleted</p></tracked-changes>"
        '<h outline-level="2">Café</h><p>Some<s/><span style-name="B">bold</span> words.'
        "<note><note-citation>1</note-citation><note-body><p>Note.</p></note-body></note></p>"
        '<list style-name="L"><list-item><p>one</p></list-item><list-item><p>two</p></list-item>'
        f"</list><table>{cells.format('a', 'b')}{cells.format(1, 2)}</table>"
        "<p><d:frame><d:text-box><p>Box.</p></d:text-box></d:frame></p>"
    )
    styles = odt_style("B", 'font-weight="bold"')
    styles += '<list-style name="L"><list-level-style-number/></list-style>'
    assert read("a.odt", odt(body, styles)).text == MARKDOWN + "\n\nBox.\n\nNote."


@pytest.mark.parametrize("settings", ['display="none"', 'color="#ffffff"', 'font-size="2pt"'])
def test_hidden_odt_text_is_counted_and_not_read(settings):
    styles = odt_style("Base", settings) + odt_style("T", "", 'parent-style-name="Base"')
    document = read("a.odt", odt('<p>one <span style-name="T">not seen </span>two</p>', styles))
    assert (document.text, hidden(document)) == ("one two", 7)


@pytest.mark.parametrize(
    ("element", "content", "doubt"),
    [("image", saved(chart()), False), ("object-ole", b"\xd0\xcf\x11\xe0" + bytes(600), True)],
    ids=["chart", "object"],
)
def test_what_an_odt_embeds_is_named(element, content, doubt):
    body = f'<p>one<d:frame><d:{element} href="./part"/></d:frame></p>'
    document = read("a.odt", odt(body, part=content))
    assert (document.text, len(document.unread), in_doubt(document)) == ("one", 1, doubt)


def rtf(body):
    fonts = r"{\fonttbl{\f0\fcharset0 Times;}{\f1\fcharset204 Times;}{\f2\fcharset134 Song;}}"
    colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue90;}"
    return read("a.rtf", rf"{{\rtf1\ansi\ansicpg1252{fonts}{colours}{{\*\generator no}}{body}}}")


def test_rtf_comes_back_as_markdown():
    document = rtf(
        r"{\header no\par}\pard\outlinelevel1\b Caf\'e9\b0\par\pard Some {\b bold} {\deleted no}"
        r"{\field{\*\fldinst no}{\fldrslt words}}.{\footnote Note.}\par"
        r"{\listtext 1.\tab}one\par{\listtext 2.\tab}two\par"
        r"\trowd\pard\intbl a\cell b\cell\row 1\cell 2\cell\row\pard"
        r"{\shp{\*\shpinst{\sp{\sn no}{\sv 1}}{\shptxt Box.\par}}{\shprslt no}}\par"
    )
    assert document.text == MARKDOWN + "\n\nBox.\n\nNote."


def test_rtf_spells_every_script():
    document = rtf(r"{\f1\'e4\'e0} {\f2\'d6\'d0} \u1488\'3f \uc0\u-10179\u-8704  \{\\\}")
    assert document.text == "да 中 א 😀 {\\}"
    assert rtf("café 😀 in UTF-8").text == "café 😀 in UTF-8"


@pytest.mark.parametrize("control", [r"\v", r"\cf1", r"\fs2", r"\cf2\highlight2"])
def test_hidden_rtf_text_is_counted_and_not_read(control):
    document = rtf(rf"one {{{control} not seen }}two\par\cbpat2\cf1 three")
    assert (document.text, hidden(document)) == ("one two\n\nthree", 7)


def test_an_rtf_object_is_in_doubt():
    assert in_doubt(rtf(r"one{\object{\*\objclass Package}{\*\objdata 0105}}"))


def shape(text, style="", frame=""):
    return f"<sp>{frame}<txBody><p><r>{style}<t>{text}</t></r></p></txBody></sp>"


def test_slides_are_read_in_order_with_their_notes():
    space = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
    order = "".join(f'<sldId id="9" r:id="{name}"/>' for name in "bac")
    unseen = (
        shape("no", '<rPr sz="100"/>')
        + shape("no", '<rPr><solidFill><srgbClr val="FFFFFF"/></solidFill></rPr>')
        + shape("no", frame='<spPr><xfrm><off x="990" y="0"/></xfrm></spPr>')
    )
    number = shape("2", frame='<nvSpPr><nvPr><ph type="sldNum"/></nvPr></nvSpPr>')
    parts = {
        "_rels/.rels": links(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": f"<presentation {space}><sldIdLst>{order}</sldIdLst>"
        '<sldSz cx="900" cy="600"/></presentation>',
        "ppt/_rels/presentation.xml.rels": links(*((name, f"{name}.xml") for name in "abc")),
        "ppt/a.xml": f"<sld><spTree>{shape('Second')}{number}</spTree></sld>",
        "ppt/_rels/a.xml.rels": links(("notesSlide", "notes.xml")),
        "ppt/notes.xml": f"<notes>{shape('Said aloud')}</notes>",
        "ppt/b.xml": f"<sld><spTree>{shape('First')}{unseen}</spTree></sld>",
        "ppt/c.xml": f'<sld show="0">{shape("no")}</sld>',
    }
    document = read("a.pptx", archive(parts))
    assert (document.text, hidden(document)) == ("First\n\nSecond\n\nSaid aloud", 8)
    assert document.page_starts[:2] == (0, 7)


def epub(**more):
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/all.opf"/>'
        "</rootfiles></container>",
        "book/all.opf": '<package><item id="a" href="a%201.xhtml"/><item id="b" href="b.xhtml"/>'
        '<itemref idref="b"/><itemref idref="a"/></package>',
        "book/a 1.xhtml": "<html><head><title/></head><body><p>Second</p></body></html>",
        "book/b.xhtml": '<link rel="stylesheet" href="s.css"/><h1>First</h1><p class="x">no</p>',
        "book/s.css": ".x { display: none }",
    }
    return archive(parts | more)


def test_chapters_are_read_in_order_with_their_style_sheets():
    document = read("a.epub", epub())
    assert (document.text, hidden(document)) == ("# First\n\nSecond", 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.srt",
            "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>It was</i> in\r\n1984\r\n\r\n"
            "2\r\n00:00:02,000 --> 00:00:03,000\r\n{\\an8}that R&D began.\r\n",
        ),
        (
            "a.vtt",
            "WEBVTT\nKind: captions\n\nNOTE no\nno\n\nintro\n00:01.000 --> 00:02.000 line:0\n"
            "<v Ann>It was <00:01.500>in 1984\n\n00:02.000 --> 00:03.000\nIt was in 1984\n"
            "that R&amp;D began.\n",
        ),
        ("a.sbv", "0:00:01.000,0:00:02.000\nIt was in 1984\nthat R&D began.\n"),
        (
            "a.ass",
            "[Script Info]\n[Events]\n"
            "Dialogue: 0,0:00:01.00,0:00:02.00,Main,,0,0,0,,{\\i1}It was in 1984\\Nthat R&D began.",
        ),
    ],
    ids=["srt", "vtt", "sbv", "ass"],
)
def test_subtitles_give_what_is_said(name, text):
    assert read(name, text).text == "It was in 1984 that R&D began."


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.odt", odt("<p>a</p>", **{"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        ("a.rtf", r"{\rtf1 cut", "cut short"),
        ("a.rtf", r"{\rtf1" + "{" * 1000, "nests"),
        (
            "a.epub",
            epub(**{"META-INF/encryption.xml": '<e><CipherReference URI="book/b.xhtml"/></e>'}),
            "copy-protected",
        ),
    ],
    ids=["locked", "cut", "deep", "protected"],
)
def test_a_file_that_cannot_be_read_is_named(name, data, cause):
    assert cause in read(name, data).error
