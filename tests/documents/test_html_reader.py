import pytest
from documents.samples import hidden, in_doubt
from markdown_it import MarkdownIt

from pivotmark.documents.inputs import read_bytes


def read(markup):
    (document,) = read_bytes("page.html", markup.encode())
    return document


@pytest.mark.parametrize(
    "markdown",
    [
        "## Café & more\n\nSome **bold**, *slanted* and `typed` words, un**broken**.\nNext line.",
        "Steps:\n\n3. **One:** first\n\n4. Two\n\nDone.",
        "- tight\n   - nested\n- list\n\nDone.",
        "Code:\n\n```python\nif a < b:\n\n    print(a)\n```\n\nDone.",
        "Table:\n\n| a | b |\n| --- | --- |\n| 1 |  |\n| **3** | 4 |\n\nDone.",
    ],
)
def test_rendered_markdown_comes_back_as_written(markdown):
    assert read(MarkdownIt().enable("table").render(markdown)).text == markdown


def test_only_what_a_reader_sees_is_text():
    markup = """<html><head><meta charset="iso-8859-1"><title>no</title><style>no</style></head>
        <body><script>no</script><!-- no --><table><tr><td><p>é<br>\n two</p><p>three<del>no</del>
        <td>four</table><div>five</body></html>six"""
    assert read(markup).text.split() == ["é", "two", "three", "four", "five", "six"]


@pytest.mark.parametrize(
    "unseen",
    [
        "<span hidden>not seen </span>",
        '<span style="DISPLAY : none">not <b>seen</b> </span>',
        '<span style="visibility:hidden">not seen </span>',
        '<span style="opacity:0">not seen </span>',
        '<span style="font-size:0">not seen </span>',
        '<span style="color:rgb(254,254,254)">not seen </span>',
        '<font color="white">not seen </font>',
        '<span style="position:absolute;left:-9999px">not seen </span>',
        '<span style="color:navy;background:navy">not seen </span>',
        '<span class="a b">not seen </span>',
        '<span id="c" style="display:inline">not seen </span>',
    ],
)
def test_hidden_elements_are_counted_and_not_read(unseen):
    sheet = "@media screen { p > .b { color: #fff } } #c { display: none !important }"
    document = read(f"<style>{sheet}</style><p>one {unseen}two</p>")
    assert (document.text, hidden(document)) == ("one two", 7)


@pytest.mark.parametrize(
    "markup",
    [
        "<style>body { background: #111; color: white }</style><p>seen",
        '<link rel="stylesheet" href="dark.css"><p style="color:white">seen',
        "<style>@media print { p { display: none } } p::after { display: none }</style><p>seen",
        "<style>p { display: none } .on { display: block }</style><p class=on>seen",
        '<div style="font-size:0"><p style="font-size:16px">seen',
    ],
)
def test_text_that_shows_after_all_is_read(markup):
    assert (read(markup).text, read(markup).findings) == ("seen", None)


def test_frames_and_form_fields_are_read():
    markup = """<p>one</p><iframe srcdoc="<p>two &amp;amp; <b>three</b>">no</iframe>
        <iframe src="data:text/html,%3Cp%3Efour"></iframe><textarea>five\n\nsix</textarea>
        <input value="seven"><input type="hidden" value="no"><input type="password" value="no">"""
    assert read(markup).text == "one\n\ntwo & **three**\n\nfour\n\nfive\n\nsix\n\nseven"


def test_a_frame_that_was_saved_beside_the_page_is_in_doubt():
    assert in_doubt(read('<p>Cover<iframe src="page_files/essay.html"></iframe>'))
    assert not in_doubt(read('<p>Essay<iframe src="https://video.example/1"></iframe>'))


@pytest.mark.parametrize(
    ("markup", "cause"),
    [("<script>app()</script>", "no text"), ("<div>" * 1000, "nests"), ("<" * 2_000_001, "tags")],
    ids=["script", "deep", "many"],
)
def test_a_page_that_cannot_be_read_is_named(markup, cause):
    assert cause in read(markup).error


def test_a_rule_on_later_siblings_holds_past_thousands_of_them():
    page = "<style>h1 ~ p {display: none}</style><p>before</p><h1>Title</h1>"
    document = read(page + "<div>line</div>" * 3000 + "<p>after</p>")
    assert document.text.startswith("before")
    assert hidden(document) == len("after")
