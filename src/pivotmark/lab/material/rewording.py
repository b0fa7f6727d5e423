"""Paraphrase and round-trip translation by local models."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from pivotmark.errors import PivotmarkError
from pivotmark.generate.writer import Sampling
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.material.texts import in_batches, loaded, model_identity
from pivotmark.progress import counted
from pivotmark.rewrite.parts import sentences

SKIP = "none"
TRANSLATOR = "google/flan-t5-small"

_PARAPHRASE = "Rewrite the following text in different words. Keep its meaning and length.\n\n{}"
_TRIPS = ("translate English to German: {}", "translate German to English: {}")
_LONGEST_SENTENCE = 256  # tokens


class Rewording:
    """`paraphraser` is a chat model and `translator` one of the T5 kind; either may be "none"."""

    def __init__(self, bench: Bench, paraphraser: str, translator: str) -> None:
        self._bench = bench
        models = {self._paraphrase: paraphraser, self._translation: translator}
        self._ways = [(way, m, model_identity(m)) for way, m in models.items() if m != SKIP]

    def versions(self, texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
        """Each way's name, and the texts after it."""
        for way, model, identity in self._ways:
            name, changed = way.__name__.lstrip("_"), []
            for numbers in counted(name.capitalize(), list(in_batches(range(len(texts))))):
                batch = [texts[number] for number in numbers]
                reword = partial(way, model, str(identity), batch)
                changed += self._bench.cell([name, identity, batch], reword)
            yield name, changed

    def _paraphrase(self, model: str, identity: str, texts: list[str]) -> list[str]:
        from pivotmark.models import torch

        writer = loaded(model, identity)
        if not writer.model.tokenizer.chat_template:
            raise PivotmarkError(f"the paraphraser {model!r} has no chat template to take orders")
        longest = max(len(writer.model.tokenizer.encode(text)) for text in texts)
        torch.manual_seed(int(self._bench.rng("paraphrase", texts).integers(2**62)))
        orders = [_PARAPHRASE.format(text) for text in texts]
        return [a.text for a in writer.answers(orders, None, Sampling(0.7, longest + 16))]

    def _translation(self, model: str, identity: str, texts: list[str]) -> list[str]:
        split = [[text[start:end] for start, end in sentences(text)] for text in texts]
        every = [sentence for own in split for sentence in own]
        for order in _TRIPS:
            every = _translated([order.format(s) for s in every], *_translator(model, identity))
        back = iter(every)
        return [" ".join(islice(back, len(own))) for own in split]


@lru_cache(maxsize=1)
def _translator(model: str, identity: str) -> tuple[Any, Any]:
    from pivotmark.models import pretrained, transformers

    return pretrained(model, transformers.AutoModelForSeq2SeqLM, "translator")


def _translated(orders: list[str], tokenizer: Any, network: Any) -> list[str]:
    by_length = sorted(set(orders), key=lambda order: (len(order), order))
    done: dict[str, str] = {}
    for numbers in in_batches(range(len(by_length))):
        batch = [by_length[number] for number in numbers]
        inputs = tokenizer(
            batch, padding=True, truncation=True, max_length=_LONGEST_SENTENCE, return_tensors="pt"
        ).to(network.device)
        room = 3 * inputs["input_ids"].shape[1] // 2
        output = network.generate(**inputs, do_sample=False, max_new_tokens=room)
        done.update(
            zip(batch, tokenizer.batch_decode(output, skip_special_tokens=True), strict=True)
        )
    return [done[order] for order in orders]
