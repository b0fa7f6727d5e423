"""How close a rewording is in meaning, by a sentence-embedding model and an entailment model."""

from typing import Any, NamedTuple

from pivotmark.errors import PivotmarkError
from pivotmark.models import pretrained, torch, transformers

_MOST_TOKENS = 256  # of one text


class Closeness(NamedTuple):
    similarity: float  # cosine
    entailment: float  # the lesser chance that one follows from the other; 1 if not checked


class MeaningCheck:
    def __init__(self, embedding_model: str, entailment_model: str | None) -> None:
        self._embedder, self._judge = _Encoder(embedding_model, transformers.AutoModel), None
        if entailment_model:
            self._judge = _Encoder(
                entailment_model, transformers.AutoModelForSequenceClassification
            )
            labels = {name.lower(): i for i, name in self._judge.network.config.id2label.items()}
            if "entailment" not in labels:
                raise PivotmarkError(f"the model {entailment_model!r} has no label 'entailment'")
            self._entails = labels["entailment"]

    def compare(self, original: str, text: str) -> Closeness:
        mask, output = self._embedder([original, text])
        totals = (output.last_hidden_state * mask[..., None]).sum(1).float()
        similarity = torch.cosine_similarity(*totals, dim=0).clip(-1, 1)
        return Closeness(float(similarity), self._entailment(original, text))

    def _entailment(self, one: str, other: str) -> float:
        """Embeddings hardly notice an added, lost or reversed detail. This goes both ways."""
        if self._judge is None:
            return 1.0
        _, output = self._judge([one, other], [other, one])
        return float(output.logits.softmax(1)[:, self._entails].min())


class _Encoder:
    def __init__(self, name: str, kind: Any) -> None:
        self._tokenizer, self.network = pretrained(name, kind)

    @torch.inference_mode()
    def __call__(self, *columns: list[str]) -> tuple[Any, Any]:
        """The attention mask and the output, for texts or for pairs of them."""
        limit = {"truncation": True, "max_length": _MOST_TOKENS * len(columns)}
        inputs = self._tokenizer(*columns, padding=True, return_tensors="pt", **limit)
        inputs = inputs.to(self.network.device)
        return inputs["attention_mask"], self.network(**inputs)
