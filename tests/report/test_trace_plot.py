import numpy as np

from pivotmark.report.trace_plot import FEWEST_TOKENS_PER_BAR, MOST_BARS, bars


def test_bars_rise_where_the_evidence_is():
    ratios = np.where((np.arange(6000) >= 3000) & (np.arange(6000) < 4500), 0.5, -0.2)
    drawn = bars(np.arange(6000) * 4, ratios, 24_000)
    assert len(drawn) == MOST_BARS
    assert [bar.height > 0 for bar in drawn] == [0.5 <= bar.left < 0.75 for bar in drawn]
    assert drawn[-1].left + drawn[-1].width <= 1


def test_no_bar_stands_for_a_few_tokens():
    for count in range(200):
        assert len(bars(np.arange(count), np.ones(count), count)) <= count / FEWEST_TOKENS_PER_BAR


def test_faint_noise_is_not_scaled_up():
    noise = np.random.default_rng(0).normal(0, 0.05, 400)
    assert max(abs(bar.height) for bar in bars(np.arange(400), noise, 400)) < 0.2
