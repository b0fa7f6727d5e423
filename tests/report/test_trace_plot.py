import numpy as np

from pivotmark.report.trace_plot import FEWEST_TOKENS_PER_BAR, MOST_BARS, plot


def test_a_short_passage_stands_out_of_a_long_text():
    pivots = np.random.default_rng(0).random(40_000)
    pivots[20_100:20_300] **= 0.4
    bars, chance = plot(np.arange(40_000) * 4, pivots, 160_000, [80_400, 81_200])
    assert len(bars) <= MOST_BARS + 2
    assert [bar.left for bar in bars if bar.height > chance] == [80_400 / 160_000]
    assert bars[-1].left + bars[-1].width <= 1
    assert [bar.left for bar in bars if bar.marked] == [80_400 / 160_000]


def test_a_thin_mark_points_up():
    pivots = np.random.default_rng(0).random(40_000) ** 0.94
    assert np.mean([bar.height > 0 for bar in plot(np.arange(40_000), pivots, 40_000).bars]) > 0.8


def test_no_bar_stands_for_a_few_tokens():
    for count in range(32, 200):
        bars, _ = plot(np.arange(count), np.ones(count), count, [3, 20, 22, count - 2])
        assert min(round(bar.width * count) for bar in bars) >= FEWEST_TOKENS_PER_BAR


def test_unmarked_bars_seldom_pass_the_line_of_chance():
    rows = np.random.default_rng(0).random((300, 960))
    plots = [plot(np.arange(960), pivots, 960) for pivots in rows]
    passed = [bar.height > chance for bars, chance in plots for bar in bars]
    assert 0.0005 < np.mean(passed) < 0.003
