"""Two published schemes that differ from the built-in ones only in their context.

pivotmark key new --tokenizer gpt2 --scheme examples/own_contexts.py:Unigram -o unigram.json
"""

import numpy as np

from pivotmark.extend import GreenList, Gumbel


class Unigram(GreenList):
    """One green list for every step (Zhao et al. 2023), so each token counts once."""

    name = "unigram"

    def context(self, windows):
        return np.zeros(len(windows), int)

    def repeat(self, contexts, tokens):
        return tokens


class MinHash(Gumbel):
    """Keyed by the window's least hash (Kirchenbauer et al. 2024), which most edits leave alone."""

    name = "min-hash"

    def context(self, windows):
        return (windows * np.uint32(2654435761)).min(axis=1)
