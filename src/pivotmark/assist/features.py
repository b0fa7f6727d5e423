"""What the weighing network sees of each token. No key enters here."""

from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.assist.opinions import Opinion
from pivotmark.assist.race_cells import SHARPNESS, rival_weights

INFORMED = 8  # the feature that says whether the model saw the real prompt
_NEARBY = 128  # tokens on each side that show the text's temperature
_SHARPNESS = (1.0, 1.5, 3.0)  # inverse temperatures


def features(opinion: Opinion) -> Any:
    """float32 [tokens, features], each of about unit scale."""
    own, rivals = opinion.log_probs.clip(min=-30), opinion.rival_log_probs.clip(min=-30)
    index, lead = np.arange(len(own)), own - rivals[:, 0]
    candidates = np.column_stack([own, rivals])
    columns = [
        own / 4,
        np.tanh(lead),
        lead / 4,
        (rivals[:, 0] - rivals[:, 1]).clip(max=6) / 2,
        (rivals[:, 0] - rivals[:, 4]).clip(max=9) / 3,
        np.log1p((rivals > own[:, None]).sum(1)),
        np.exp(candidates).sum(1) * 3 - 2,
        3 / np.sqrt(index + opinion.start + 1),
        np.full(len(own), opinion.informed),
        # A surprise nearby means that the small model has lost the thread, or an edit.
        np.min([_shifted(own, by) for by in (1, 2, 3, 4)], axis=0) / 4,
        _shifted(own, -1) / 4,
        *_met_elsewhere(opinion.tokens, opinion.tokens),
        *_met_elsewhere(opinion.rivals[:, 0], opinion.tokens),
        4 / np.sqrt(np.minimum(index, _NEARBY) + np.minimum(index[::-1], _NEARBY) + 1),
        6 * _nearby(lead > 0) - 4,
        4 * _nearby((-lead).clip(0, 3)) - 1,
    ]
    for sharpness in _SHARPNESS:
        scaled = sharpness * (candidates - candidates.max(1, keepdims=True))
        scaled -= np.log(np.exp(scaled).sum(1, keepdims=True))
        entropy, surprisal = -(np.exp(scaled) * scaled).sum(1), -scaled[:, 0]
        columns += [entropy, np.log(surprisal + 0.01) / 2, _nearby(entropy)]
        columns.append(3 * _nearby(surprisal.clip(max=3 * sharpness) - entropy) / sharpness)
    return np.column_stack(columns).astype(np.float32)


def word_features(
    stems: Opinion, token_log_probs: Any, names: Ints, usable: Bools, is_pivot: Bools
) -> Any:
    """What else there is to see where steps write stems. `names` tell the runners' clocks apart."""
    weights = rival_weights(stems.rival_log_probs, usable[:, 1:])
    rivals = np.exp(SHARPNESS * stems.rival_log_probs.astype(np.float64))
    in_use, own = (rivals * usable[:, 1:]).sum(1), np.exp(SHARPNESS * stems.log_probs)
    shares = rivals / (own + rivals.sum(1))[:, None]
    # A clock that also ran at other steps shows the sum of its times.
    clocks = np.unique(names, return_inverse=True)[1].reshape(names.shape)
    ran = np.bincount(clocks[:, 1:].ravel(), shares.ravel(), names.size)[clocks]
    # Samplers leave an answer unmarked until its first surprises.
    surprise = (-token_log_probs - 0.3).clip(0, 3)
    spent = surprise.cumsum() - surprise + stems.start
    columns = [
        ~usable[:, 0],
        usable[:, 0] & ~is_pivot,
        ~usable[:, 1],
        1 - in_use / rivals.sum(1),
        (np.log(in_use + 1e-20) - np.log(own)).clip(-12, 12) / 4,
        weights.max(1),
        2 * np.sqrt(ran[:, 0]).clip(max=1.5) * usable[:, 0],
        2 * (weights * (ran[:, 1:] - shares)).sum(1).clip(max=1),
        (stems.log_probs - token_log_probs).clip(max=8) / 3,
        3 * np.exp(-spent / 6),
        3 * np.exp(-spent / 20),
    ]
    return np.column_stack(columns).astype(np.float32)


def _shifted(values: Any, by: int) -> Any:
    """Each token's neighbour `by` places earlier, or 0 past the ends."""
    return np.pad(values, abs(by))[abs(by) - by :][: len(values)]


def _nearby(values: Any) -> Any:
    sums, index = np.concatenate([[0], np.cumsum(values)]), np.arange(len(values))
    first, last = (index - _NEARBY).clip(0), (index + _NEARBY + 1).clip(max=len(values))
    return (sums[last] - sums[first]) / (last - first)


def _met_elsewhere(candidates: Any, tokens: Any) -> tuple[Any, Any]:
    """Whether each candidate stands earlier in the text, and later: the writer knew its topic."""
    same = candidates[:, None] == tokens
    return np.tril(same, -1).any(1), np.triu(same, 1).any(1)
