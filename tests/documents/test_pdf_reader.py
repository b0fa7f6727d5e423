import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from documents.samples import PROSE, hidden, in_doubt, pdf, read, stream, typeset

LOCK = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> "
    "/ID [<00> <00>]"
)
SIDEWAYS = "0 1 -1 0 800 0 cm "
LINES = textwrap.wrap(PROSE, 24)


def text_of(pages, **options):
    return read("essay.pdf", pdf(pages, **options)).text


def in_glyphs(lines, right=None, spelling=None):
    """A PDF whose glyphs stand from left to right as listed, whatever their script."""
    glyphs = sorted({glyph for line in lines for glyph in line} - {" "})
    codes = {" ": 32} | {glyph: 65 + number for number, glyph in enumerate(glyphs)}
    pairs = " ".join(
        f"<{code:02x}> <{(spelling or {}).get(glyph, glyph).encode('utf-16-be').hex()}>"
        for glyph, code in codes.items()
    )
    content = "".join(
        f"BT /F 10 Tf {right - 6 * len(line) if right else 50} {700 - 12 * number} Td "
        f"<{bytes(codes[glyph] for glyph in line).hex()}> Tj ET "
        for number, line in enumerate(lines)
    )
    meanings = stream(f"{len(codes)} beginbfchar {pairs} endbfchar")
    return text_of([content], font="/ToUnicode 3 0 R", extra=[meanings])


def test_paragraphs_run_on_over_pages_without_heads_and_page_numbers():
    halves = "\n".join(LINES[:7]), "\n".join(LINES[7:]) + "\n\nThe end."
    pages = [
        typeset(f"- {number} -", y=40) + typeset(half) + typeset("My essay", y=750)
        for number, half in enumerate(halves, 9)
    ]
    document = read("essay.pdf", pdf(pages))
    assert document.text == PROSE + "\n\nThe end.\n"
    assert document.text[document.page_starts[1] :].startswith(LINES[7])


def test_a_lone_page_loses_its_number_and_its_line_numbers():
    numbers = "\n".join(map(str, range(1, len(LINES) + 1)))
    page = typeset(numbers, x=20) + typeset("\n".join(LINES)) + typeset("Page 1 of 1", y=40)
    assert text_of([page]) == PROSE + "\n"


def test_divided_words_are_joined_and_compounds_keep_their_hyphen():
    lines = "A well-known man kept a light-\nhouse where the equally well-\n"
    lines += "known ships are pass-\ning"
    assert text_of([typeset(lines)]) == (
        "A well-known man kept a lighthouse where the equally well-known ships are passing\n"
    )


def test_an_indent_opens_a_paragraph():
    page = typeset("The keeper wrote in his book\nwhen he had wound the clock.")
    page += typeset("Nobody asked to see it,", 74, 696) + typeset("but he kept it.", y=684)
    assert text_of([page]).split("\n\n")[1] == "Nobody asked to see it, but he kept it.\n"


def test_lists_and_verse_keep_their_lines():
    text = (
        "Bring these things:\n- a lamp and some oil\n- a book\n\nThe wind is high\nAnd cold\nAt sea"
    )
    assert text_of([typeset(text)]) == text + "\n"


@pytest.mark.parametrize(
    ("order", "turn"), [("down", ""), ("across", ""), ("backwards", ""), ("across", SIDEWAYS)]
)
def test_columns_are_read_in_order_however_they_were_drawn(order, turn):
    cells = [(number // 4, number % 4, line) for number, line in enumerate(LINES)]
    cells = {
        "down": cells,
        "across": sorted(cells, key=lambda cell: cell[1]),
        "backwards": cells[::-1],
    }[order]
    page = "".join(typeset(line, 30 + 170 * column, 500 - 12 * row) for column, row, line in cells)
    assert text_of([turn + page]) == PROSE + "\n"


def test_a_table_is_read_by_rows():
    rows = [("ship", "12"), ("bird", "7"), ("lamp", "1")]
    page = "".join(
        typeset(name, y=700 - 12 * number) + typeset(count, 200, 700 - 12 * number)
        for number, (name, count) in enumerate(rows)
    )
    assert text_of([page]).split() == [cell for row in rows for cell in row]


def test_chinese_lines_are_joined_without_a_space():
    text = "守塔人每天晚上都在本子上记下风向，还有经过的船和停在栏杆上的鸟。他记了三十年。"
    assert in_glyphs(textwrap.wrap(text, 11)) == text + "\n"


def test_hebrew_comes_out_in_the_order_of_writing():
    lines = ["וב הנש 30.5 (Old Light) רוא", ".םי"]
    assert in_glyphs(lines, right=500).split() == [
        "אור",
        "(Old",
        "Light)",
        "30.5",
        "שנה",
        "בו",
        "ים.",
    ]


def test_an_arabic_ligature_keeps_its_letters_in_order():
    assert in_glyphs(["مكيلع م@سلا"], right=500, spelling={"@": "لا"}) == "السلام عليكم\n"


def test_fields_and_typed_on_text_are_read_in_their_places():
    extra = [
        "<< /FT /Tx /T (a) /V (First answer.\\rMore.) /Kids [4 0 R] >>",
        "<< /Subtype /Widget /Parent 3 0 R /Rect [50 600 500 690] >>",
        "<< /Subtype /FreeText /Contents (Second answer.) /Rect [50 400 500 490] >>",
        "<< /Subtype /FreeText /Contents (unseen) /F 2 /Rect [50 200 500 290] >>",
        "<< /Subtype /Text /Contents (Good work!) /Rect [10 10 20 20] >>",
        "<< /Subtype /FreeText /Contents (white) /DA (1 g /F 9 Tf) /Rect [50 50 500 90] >>",
    ]
    data = pdf(
        [typeset("One?", y=700) + typeset("Two?", y=500)],
        catalog="/AcroForm << /Fields [3 0 R] >>",
        page="/Annots [4 0 R 5 0 R 6 0 R 7 0 R 8 0 R]",
        extra=extra,
    )
    document = read("form.pdf", data)
    assert document.text == "One?\n\nFirst answer.\nMore.\n\nTwo?\n\nSecond answer.\n"
    assert hidden(document) == len("unseen") + len("white")
    assert [part.what for part in document.unread] == ["a comment"]


@pytest.mark.parametrize(
    "content",
    [
        typeset("not seen", y=500, setup="3 Tr"),
        typeset("not seen", y=500, setup="1 g"),
        typeset("not seen", y=500, setup="/F 1 Tf"),
        "q 0.1 0 0 0.1 0 0 cm " + typeset("not seen", y=500) + "Q ",
        typeset("not seen", x=700),
        "q 0 g 40 480 200 50 re f Q " + typeset("not seen", y=500),
        typeset("not seen", y=500) + "q 1 g 40 480 200 50 re f Q ",
    ],
    ids=["invisible", "white", "tiny", "shrunk", "off the page", "black on black", "covered"],
)
def test_hidden_text_is_counted_and_not_read(content):
    document = read("essay.pdf", pdf([content + typeset("Seen.")]))
    assert (document.text, hidden(document)) == ("Seen.\n", 7)


def test_white_text_on_a_dark_ground_is_read():
    document = read("essay.pdf", pdf(["0 g 0 0 600 800 re f " + typeset("Seen.", setup="1 g")]))
    assert (document.text, document.findings) == ("Seen.\n", None)


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("essay.txt", "The essay.", "Cover\n\nThe essay."),
        ("essay.bin", "\0\1\2\0\0" * 9, "Cover\n"),
    ],
)
def test_an_attachment_is_read_or_named(name, content, text):
    files = f"/Names << /EmbeddedFiles << /Names [(a) << /F ({name}) /EF << /F 3 0 R >> >>] >> >>"
    document = read("essay.pdf", pdf([typeset("Cover")], catalog=files, extra=[stream(content)]))
    assert (document.text, in_doubt(document)) == (text, name == "essay.bin")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([""]), "no text"),
        (pdf([typeset("secret")], trailer=LOCK), "encrypted"),
        (pdf([typeset("cut")])[:60], "damaged"),
    ],
    ids=["blank", "encrypted", "damaged"],
)
def test_a_pdf_that_cannot_be_read_is_named(data, cause):
    assert cause in read("essay.pdf", data).error


def test_many_threads_can_read_at_once():
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(text_of, ([typeset(f"File {n}.", y=400)] * 20 for n in range(40))))
    assert [text.split() for text in texts] == [["File", f"{n}."] * 20 for n in range(40)]
