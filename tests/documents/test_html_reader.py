import pytest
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
    ("markup", "cause"),
    [("<script>app()</script>", "no text"), ("<div>" * 1000, "nests"), ("<" * 2_000_001, "tags")],
    ids=["script", "deep", "many"],
)
def test_a_page_that_cannot_be_read_is_named(markup, cause):
    assert cause in read(markup).error
