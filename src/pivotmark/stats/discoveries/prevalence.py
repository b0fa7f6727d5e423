"""The fraction of a corpus that is marked, when its documents may share any amount of text."""

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.stats.locating.answers import Share

VISIBLE = 0.01  # a mark with a larger p-value is lost among the unmarked documents
_CLEAR = 1.6e-6  # as a normal score, twice as far out as VISIBLE
_RISK = 0.05
_KAPPA = 0.15


def prevalence(log10_pvalues: Floats, counts: Ints) -> Share:
    """The fraction of documents that are marked, with a 95% interval.

    `log10_pvalues` rise, and each stands for `counts` documents. Under one key, documents with
    shared text err together, so the interval assumes nothing of their dependence.

    Low end: e = k p^(k - 1) has mean at most 1 in an unmarked document, so by Markov's inequality
    the sum over those is, under 95% of keys, at most 20 times the number of documents. What
    cannot fit into that sum is marked.

    High end: p-values cannot bound the marks that they miss. It takes every visible one for a
    mark, and assumes no more invisible marks than there are marks that only just show.

    >>> found = prevalence(np.array([-30.0, -2.5, 0.0]), np.array([100, 5, 895]))
    >>> [round(fraction, 3) for fraction in found]
    [0.102, 0.1, 0.105]
    """
    total, visible = counts.sum(), log10_pvalues <= np.log10(VISIBLE)
    if not visible.any():
        return Share(0.0, 0.0, 0.0)
    pvalues, counts = 10 ** np.maximum(log10_pvalues[visible], -100), counts[visible]

    evalues, room = _KAPPA * pvalues[::-1] ** (_KAPPA - 1), total / _RISK
    weaker = np.append(0, (evalues * counts[::-1]).cumsum()[:-1])
    unmarked = np.clip((room - weaker) // evalues, 0, counts[::-1]).sum()
    low = (counts.sum() - unmarked) / total

    faint = max(counts[pvalues > _CLEAR].sum() - VISIBLE * total, 0)
    high = min((counts.sum() + faint) / total, 1)

    # The largest excess over what unmarked documents give on average.
    excess = ((counts.cumsum() / total - pvalues) / (1 - pvalues)).max()
    return Share(float(max(excess, low)), float(low), float(high))
