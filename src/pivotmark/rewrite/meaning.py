"""How close a paraphrase is in meaning, by a sentence-embedding model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.errors import PivotmarkError
from pivotmark.models import torch, transformers
from pivotmark.rewrite.parts import sentences

_MOST_TOKENS, _BATCH = 256, 64


class Closeness(NamedTuple):
    """Cosine similarities."""

    whole: float
    weakest_sentence: float  # of either text, to its best match in the other


class Meaning:
    def __init__(self, model: str) -> None:
        transformers.utils.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            network = transformers.AutoModel.from_pretrained(model)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise PivotmarkError(f"cannot load the embedding model {model!r}: {cause}") from None
        self._network = network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Closeness]:
        """A dropped or invented sentence hardly moves the whole, so each is matched as well."""
        split = {text: [text[a:b] for a, b in sentences(text)] for pair in pairs for text in pair}
        texts = sorted({piece for text, own in split.items() for piece in (text, *own)}, key=len)
        vectors: dict[str, Floats] = {}
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            vectors |= zip(batch, self._embedded(batch), strict=True)
        closeness = []
        for pair in pairs:
            # Row and column 0 are the whole texts, which match a sentence that was split or merged.
            one, other = (np.array([vectors[p] for p in (text, *split[text])]) for text in pair)
            cosines = (one @ other.T).clip(-1, 1)
            weakest = min(cosines.max(0).min(), cosines.max(1).min())
            closeness.append(Closeness(float(cosines[0, 0]), float(weakest)))
        return closeness

    def _embedded(self, texts: list[str]) -> Any:
        """Unit vectors along the mean of the tokens' states."""
        inputs = self._tokenizer(
            texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        ).to(self._network.device)
        with torch.inference_mode():
            states = self._network(**inputs).last_hidden_state
        totals = (states * inputs["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(totals.float()).cpu().numpy()
