"""Edits of a share of a text's words, which leave the rest of it as it is."""

import re


def randomly_edited(text, share, pool, rng):
    """That share of the words is replaced, deleted or given a new neighbour, a third each."""
    parts = re.split(r"(\S+)", text)
    count = len(parts) // 2
    for at in 2 * rng.permutation(count)[: round(share * count)] + 1:
        other = pool[rng.integers(len(pool))]
        parts[at] = (other, "", f"{parts[at]} {other}")[rng.integers(3)]
        parts[at - 1] = parts[at - 1] if parts[at] else parts[at - 1].removesuffix(" ")
    return "".join(parts)
