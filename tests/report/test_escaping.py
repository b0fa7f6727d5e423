import pytest

from pivotmark.report.escaping import printable

HEBREW = "\u202bשלום עולם\u202a.\u202c\u202c\n\u2067שורה שנייה\u2069"


def test_the_direction_marks_of_hebrew_stay():
    assert printable(HEBREW, keep="\n") == HEBREW


def test_overrides_are_spelt_out():
    assert printable("a\u202eb\u202dc") == r"a\u202eb\u202dc"


@pytest.mark.parametrize(
    ("text", "added"),
    [("\u202bname", "\u202c"), ("\u202c\u202b\u2067a\u202c", "\u2069\u202c"), ("\u202ba\nb", "")],
)
def test_a_direction_left_open_is_closed(text, added):
    assert printable(text, keep="\n") == text + added
