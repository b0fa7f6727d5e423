import hashlib
import unicodedata
from pathlib import Path

import numpy as np

from pivotmark.units import unicode
from pivotmark.units.unicode import CODE_POINTS, code_points, table, text_of


def test_the_table_is_frozen():
    stored = Path(unicode.__file__).with_name("table.npz").read_bytes()
    expected = "0cb063e2bb546c8214e2dd83b81a91fa"
    assert hashlib.sha256(stored).hexdigest().startswith(expected)


def test_it_agrees_with_python_on_the_characters_that_both_know():
    ours = table()
    points = np.flatnonzero(~ours.is_category("Cn", "Cs", "Co") & ~ours.is_script("Hang", "Hani"))
    known = [c for c in map(chr, points) if unicodedata.category(c) != "Cn"]
    assert len(known) > 30_000
    for mapping, function in [
        (ours.compatible, lambda c: unicodedata.normalize("NFKC", c)),
        (ours.decomposed, lambda c: unicodedata.normalize("NFD", c)),
        (ours.case_folded, str.casefold),
    ]:
        spellings = mapping.as_dict()
        # A few old letters were given a partner of the other case only lately.
        assert sum(c.translate(spellings) != function(c) for c in known) < 5


def test_properties_and_prototypes():
    ours = table()
    assert len(ours.category) == len(ours.script) == CODE_POINTS
    assert [ours.categories[i] for i in ours.category[code_points("Aж 1")]] == [
        "Lu",
        "Ll",
        "Zs",
        "Nd",
    ]
    assert [ours.scripts[i] for i in ours.script[code_points("a中.")]] == ["Latn", "Hani", "Zyyy"]
    assert ours.ignorable[code_points("\xad\u180b\u3164\U000e0100")].all()
    assert ours.pictographic[code_points("😀a")].tolist() == [True, False]
    assert "раураІ".translate(ours.prototype.as_dict()) == "paypal"


def test_code_points_come_back_as_the_same_text():
    assert text_of(code_points("a\ud800😀")) == "a\ud800😀"
