import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotmark import PivotmarkError
from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.parts import sentences

PROSE = "The river rose through the night and by morning it had covered the lower fields."
WRAPPED = (
    "The river rose through the night and by morning it had\n"
    "covered the lower fields, so that the cattle were moved\n"
    "up the hill."
)
UNTOUCHED = f"""---
title: x

about: {PROSE}
---

# {PROSE}

{PROSE}
=====

```python
{PROSE}

{PROSE}
```

    {PROSE}

> {PROSE}

| a | b |
|---|---|
| {PROSE} | 2 |

<div>
{PROSE}
</div>

She said: "{PROSE}"

x = f(a, b) + g(c, d) if not a or not b or not c or not d else h[0] * h[1] - y[2] / z[3]

Too short to mark.


"""


def reword(part, text):
    part.edits = (Edit(0, len(part.original), part.original, text),)


def shouted(text):
    manuscript = Manuscript(text)
    parts = manuscript.parts()
    for part in parts:
        reword(part, part.original.upper())
    return manuscript.with_parts(parts)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_only_prose_changes(line_end):
    def page(prose):
        text = f"{UNTOUCHED}  {prose}  \n\n- {prose}\n  1. {prose}\n\n{prose}\n{prose} {prose}"
        return text.replace("\n", line_end)

    assert shouted(page(PROSE)) == page(PROSE.upper())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("marker", "indent"), [("", ""), ("1. ", "   ")])
def test_wrapped_lines_are_one_paragraph_and_are_wrapped_again(line_end, marker, indent):
    text = marker + WRAPPED.replace("\n", line_end + indent) + line_end
    assert [part.original for part in Manuscript(text).parts()] == [WRAPPED.replace("\n", " ")]
    assert shouted(text) == text.upper()


@pytest.mark.parametrize(
    "frame",
    [
        "::: warning\n{0}\n:::",
        "{{% if wet %}}\n{0}\n{{% endif %}}",
        "$$\n{1}\n$$\n{0}\n$$ {1} $$\n{0}",
        "{0}\n\\[\n{1}\n\\]",
        "\\begin{{align}}\n{1}\n\\end{{align}}\n{0}",
    ],
)
def test_formulas_and_directives_keep_their_lines(frame):
    assert shouted(frame.format(WRAPPED, PROSE)) == frame.format(WRAPPED.upper(), PROSE)


@pytest.mark.parametrize("marker", ["[^1]: ", ": "])
def test_footnotes_and_definitions_are_not_run_together(marker):
    manuscript = Manuscript(f"{marker}{PROSE}\n" * 2)
    parts = manuscript.parts()
    reword(parts[0], f"{marker}It rose.")
    assert manuscript.with_parts(parts) == f"{marker}It rose.\n{marker}{PROSE}\n"


@pytest.mark.parametrize("marker", ["-", ":", ":::"])
def test_wrapping_starts_no_list(marker):
    manuscript = Manuscript(WRAPPED)
    (part,) = manuscript.parts()
    reword(part, "a" * 55 + f" {marker} and more")
    assert manuscript.with_parts([part]) == part.text


@pytest.mark.parametrize(
    "line",
    [
        "the river rose all night",
        "The river rose throughout the night and took the lower field",
        "x = y  # the river rose all night and took the lower field and the barn",
    ],
)
def test_verse_and_programs_are_left_alone(line):
    assert not Manuscript(f"{line}\n" * 4).places


def test_a_long_paragraph_is_cut_between_sentences_and_around_quotations():
    quoting = f'He wrote, "{PROSE} {PROSE}"'
    parts = Manuscript(f"\n\n{f'{PROSE} ' * 4}{quoting} {PROSE}").parts()
    assert [part.original for part in parts] == [PROSE] * 5
    assert {part.line for part in parts} == {3}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_part_stands_at_its_place_in_the_unwrapped_text(line_end):
    text = f"{UNTOUCHED}{WRAPPED} {PROSE}\n\n- {PROSE} {PROSE}\n".replace("\n", line_end)
    manuscript = Manuscript(text)
    placed = list(zip(manuscript.starts, manuscript.parts(), strict=True))
    assert len(placed) > 3
    assert all(manuscript.unwrapped.startswith(part.original, at) for at, part in placed)
    assert manuscript.unwrapped.split() == text.split()


def test_sentences():
    expected = ["Dr. J. Smith ran `a. B`.", 'She said "No. Never."', "Why?", "It cost 3.50 in all"]
    expected[2:2] = ["It rose.[^note]", "It fell.[12]", "*It froze.*"]
    text = "  ".join(expected)
    assert [text[start:end] for start, end in sentences(text)] == expected


@given(st.lists(st.sampled_from([PROSE, *"\n\r\t \xa0\x0c\u2028\0>#-`\\", "\n\n", "1. "])))
def test_nothing_but_spacing_moves(pieces):
    text = "".join(pieces) + "."
    assert shouted(text).upper().split() == text.upper().split()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_are_read_with_their_line_ends(tmp_path, encoding):
    text = f"Café\r\n\r\n{PROSE}\r\n"
    (path := tmp_path / "a.md").write_bytes(text.encode(encoding))
    assert Manuscript.read(str(path)).text == text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "no text"),
        ("a.txt", b"%PDF-1.7", "only plain text and Markdown"),
        ("a.html", b"<p>Hello</p>", "only plain text and Markdown"),
        ("a.txt", bytes(range(256)), "binary"),
        ("a.txt", b"word " * 200_001, "over the limit"),
        ("missing.txt", None, "No such file"),
    ],
    ids=range(6),
)
def test_bad_files_are_named(tmp_path, name, data, cause):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(PivotmarkError, match=f"{name}.*{cause}"):
        Manuscript.read(str(tmp_path / name))
