from pivotmark.report.highlight import LONGEST_SHOWN_WHOLE, stretches
from pivotmark.verify.result import Passage


def passages(*spans):
    return [Passage(start, end, -9.0, "key") for start, end in spans]


def test_overlapping_passages_neither_drop_nor_repeat_text():
    found = list(stretches("0123456789", passages((4, 8), (2, 6), (3, 5)), {}))
    assert "".join(stretch.text for stretch in found) == "0123456789"
    assert {s.opens: s.text for s in found if s.kind} == {2: "2345", 1: "67"}


def test_spans_lie_over_passages_and_the_first_kind_wins():
    spans = {"excluded": [(5, 7)], "unproven": [(2, 3), (4, 8)]}
    found = stretches("0123456789", passages((2, 9)), spans)
    assert [stretch[:3] for stretch in found if stretch.kind] == [
        ("2", "unproven", 1),
        ("3", "marked", None),
        ("4", "unproven", None),
        ("56", "excluded", None),
        ("7", "unproven", None),
        ("8", "marked", None),
    ]


def test_a_book_keeps_its_passages_and_accounts_for_the_rest():
    text = "a" * LONGEST_SHOWN_WHOLE + "M" * 5000 + "b" * 100
    found = list(stretches(text, passages((LONGEST_SHOWN_WHOLE, LONGEST_SHOWN_WHOLE + 5000)), {}))
    assert [s.text for s in found if s.kind] == ["M" * 5000]
    assert sum(len(s.text) for s in found) < 8000
    assert sum(len(s.text) + s.left_out for s in found) == len(text)
