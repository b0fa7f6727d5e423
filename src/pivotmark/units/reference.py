"""The `tokenizers` library in either of its shapes.

A base install gets version 1, and one with transformers gets the older version that it pins. Use
only what both have: `encode` and `encode_batch` for their `ids`, `decode`, `id_to_token` and
`get_vocab_size`.
"""

import json
from typing import Any


def reference_tokenizer(spec: dict[str, Any], most_tokens: int | None = None) -> Any:
    """From a tokenizer.json, without its padding. It cuts a text only at `most_tokens`."""
    import tokenizers

    cut = most_tokens and {
        "direction": "Right",
        "max_length": most_tokens,
        "strategy": "LongestFirst",
        "stride": 0,
    }
    loaded = tokenizers.Tokenizer.from_str(json.dumps(spec | {"truncation": cut, "padding": None}))
    # Version 1 encodes only once compiled.
    return loaded.compile() if hasattr(loaded, "compile") else loaded
