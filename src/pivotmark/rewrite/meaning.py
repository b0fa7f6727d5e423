"""How close a paraphrase is in meaning, by a sentence-embedding model and an entailment model."""

from typing import Any, NamedTuple

from pivotmark.errors import PivotmarkError
from pivotmark.models import pretrained, torch, transformers
from pivotmark.rewrite.parts import sentences

_MOST_TOKENS = 256  # of one text


class Closeness(NamedTuple):
    whole: float  # cosine similarity
    weakest_sentence: float  # of either text, to its best match in the other
    entailment: float  # the lesser chance that one follows from the other; 1 if not checked


class Meaning:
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
        """A dropped or invented sentence hardly moves the whole, so each is matched as well."""
        # Row and column 0 are the whole texts, which match a sentence that was split or merged.
        cosines = (self._embedded(original) @ self._embedded(text).T).clip(-1, 1)
        weakest = min(cosines.amax(0).min(), cosines.amax(1).min())
        return Closeness(float(cosines[0, 0]), float(weakest), self._entailment(original, text))

    def _embedded(self, text: str) -> Any:
        """Of the text and each sentence: the unit vector along the mean of its tokens' states."""
        mask, output = self._embedder([text, *(text[a:b] for a, b in sentences(text))])
        totals = (output.last_hidden_state * mask[..., None]).sum(1)
        return torch.nn.functional.normalize(totals.float())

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
