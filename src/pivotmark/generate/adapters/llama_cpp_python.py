"""The mark inside llama-cpp-python.

Its `logits_processor` runs before temperature and truncation, where a mark would change the
distribution. So ours joins the end of each sampler chain that the model builds, and picks anew.
"""

from typing import Any, TypeVar

import numpy as np

from pivotmark.errors import PivotmarkError
from pivotmark.generate.adapters.candidates import sample_among
from pivotmark.generate.sampler import Sampler
from pivotmark.generate.sequence import MarkedSequence
from pivotmark.generate.transformers_hook import require_sampling
from pivotmark.keys.key import Key

Llama = TypeVar("Llama")

_ANY_SEED = 0xFFFFFFFF
_CANDIDATE = np.dtype([("id", np.intc), ("logit", np.single), ("p", np.single)])


def for_llama_cpp(llama: Llama, key: Key) -> Llama:
    """Make this `llama_cpp.Llama` mark its answers from now on, and return it."""
    model: Any = llama
    if key.vocabulary is not None:
        raise PivotmarkError(
            f"key {key.name!r} is bound to a tokenizer, which a GGUF file does not name; "
            "`pivotmark key new` without --tokenizer makes a key for every model"
        )
    if not hasattr(type(model), "_init_sampler"):
        raise PivotmarkError("for_llama_cpp needs a Llama of llama-cpp-python 0.3")
    size = model.n_vocab()
    sampler = Sampler(key, [model.detokenize([token]) for token in range(size)])

    def marked_chain(**settings: Any) -> Any:
        chain = type(model)._init_sampler(model, **settings)
        if settings.get("grammar") is None:  # what a schema binds is no prose
            _require_choice(settings)
            sequence = sampler.start(model._seed % 2**32 if model._seed != _ANY_SEED else None)
            chain.add_custom(lambda candidates: _choose(sequence, candidates.contents, size))
        return chain

    model._init_sampler = marked_chain
    return llama


def _require_choice(settings: dict[str, Any]) -> None:
    samples = settings.get("temp") != 0
    require_sampling(do_sample=samples, top_k=settings.get("top_k"), top_p=settings.get("top_p"))
    if settings.get("mirostat_mode"):
        raise PivotmarkError("Mirostat adapts to its own choices, so the key cannot make them")


def _choose(sequence: MarkedSequence, candidates: Any, size: int) -> None:
    listed = np.ctypeslib.as_array(candidates.data, (candidates.size,)).view(_CANDIDATE)
    token = sample_among(sequence, listed["id"], listed["logit"], size)
    candidates.selected = int((listed["id"] == token).argmax())
