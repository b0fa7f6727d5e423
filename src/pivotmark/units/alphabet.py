"""Vocabularies of single letters, such as amino acids, which need no tokenizer file."""

import re

from pivotmark.errors import PivotmarkError

PREFIX = "alphabet:"  # stands before an alphabet wherever a tokenizer is named
NAMED = {"protein": "ACDEFGHIKLMNPQRSTVWY", "dna": "ACGT", "rna": "ACGU"}


def letters_of(tokenizer: str) -> str | None:
    """The letters, by token id, of "alphabet:protein" or "alphabet:AB". None for a tokenizer."""
    if not tokenizer.startswith(PREFIX):
        return None
    name = tokenizer.removeprefix(PREFIX)
    letters = NAMED.get(name.lower(), name)
    # Capitals only, so that a misspelt name is not taken for its letters.
    if not re.fullmatch("[A-Z]{2,}", letters) or len(set(letters)) < len(letters):
        raise PivotmarkError(
            f"unknown alphabet {name!r}; choose from: {', '.join(NAMED)}, or give two or more "
            "distinct capitals in the order of their ids, as in ACGT"
        )
    return letters
