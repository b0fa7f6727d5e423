from math import log10

import pytest

from pivotmark.report import wording


@pytest.mark.parametrize(
    ("log10_value", "words"),
    [
        (log10(0.05), "1 in 20"),
        (log10(1e-4), "1 in 10,000"),
        (log10(1 / 39_999), "1 in 30,000"),
        (-7.5, "1 in 30 million"),
        (-14.2, "1 in 100 trillion"),
        (-5000.9, "1 in 10⁵⁰⁰⁰"),
    ],
)
def test_odds_never_overstate_the_evidence(log10_value, words):
    assert wording.one_in(log10_value) == words


@pytest.mark.parametrize(
    ("log10_value", "words"),
    [
        (0.0, "1"),
        (-0.5, "0.32"),
        (-4.0, "0.0001"),
        (-5.001, "1.0 × 10⁻⁵"),
        (-400.5, "3.2 × 10⁻⁴⁰¹"),
    ],
)
def test_probabilities_do_not_underflow(log10_value, words):
    assert wording.probability(log10_value) == words


def test_a_small_share_is_not_shown_as_none():
    assert [wording.percent(share) for share in (0, 0.001, 0.244)] == ["0%", "under 1%", "24%"]
