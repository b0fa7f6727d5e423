"""Loading a language model and laying out its prompts. Importing this needs the `models` extra."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pivotmark.errors import PivotmarkError, require_extra

require_extra("models", "Running a language model")

import torch  # noqa: E402
import transformers  # noqa: E402


def pretrained(name: str, kind: Any, role: str = "model", **options: Any) -> tuple[Any, Any]:
    """The tokenizer, and the network as the class `kind` loads it, on a GPU when there is one."""
    transformers.utils.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        network = kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise PivotmarkError(f"cannot load the {role} {name!r}: {cause}") from None
    return tokenizer, network.to("cuda" if torch.cuda.is_available() else "cpu").eval()


class _AnyWriter:
    """Loads a causal or an encoder-decoder model, whichever the name holds."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        if transformers.AutoConfig.from_pretrained(name).is_encoder_decoder:
            return transformers.AutoModelForSeq2SeqLM.from_pretrained(name, **options)
        return transformers.AutoModelForCausalLM.from_pretrained(name, **options)


def _has_fast_bfloat16() -> bool:
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()  # if it says
    return bool(capabilities.get("avx512_bf16"))


def before_stop(ids: list[int], stop_ids: Collection[int]) -> list[int]:
    return next((ids[:index] for index, token in enumerate(ids) if token in stop_ids), ids)


@dataclass(frozen=True, slots=True)
class LanguageModel:
    """A model with its tokenizer, on a GPU when there is one."""

    name: str
    network: Any
    tokenizer: Any

    @classmethod
    def load(
        cls, name: str, *, allow_seq2seq: bool = False, rough: bool = False
    ) -> "LanguageModel":
        """`rough` allows bfloat16 on a processor that has instructions for it."""
        on_cpu = torch.bfloat16 if rough and _has_fast_bfloat16() else torch.float32
        dtype = "auto" if torch.cuda.is_available() else on_cpu
        kind = _AnyWriter if allow_seq2seq else transformers.AutoModelForCausalLM
        tokenizer, network = pretrained(name, kind, dtype=dtype)
        tokenizer.padding_side = "right" if network.config.is_encoder_decoder else "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return cls(name, network, tokenizer)

    @property
    def is_seq2seq(self) -> bool:
        """Whether an encoder reads the prompt, so that the answer does not follow on from it."""
        return self.network.config.is_encoder_decoder

    @property
    def max_positions(self) -> int:
        return getattr(self.network.config.get_text_config(), "max_position_embeddings", 2048)

    @property
    def stop_ids(self) -> list[int]:
        stop = self.network.generation_config.eos_token_id
        return [] if stop is None else [stop] if isinstance(stop, int) else list(stop)

    def prompt_ids(self, prompt: str) -> list[int]:
        """A chat model's template around the prompt, or the prompt as text to continue."""
        if self.tokenizer.chat_template:
            return self.tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}], add_generation_prompt=True, return_dict=False
            )
        return self.tokenizer.encode(prompt) or self.stop_ids[:1]

    def inputs(self, prompts: Sequence[str]) -> Any:
        """The prompts as one padded batch on the model's device."""
        rows = {"input_ids": [self.prompt_ids(prompt) for prompt in prompts]}
        return self.tokenizer.pad(rows, return_tensors="pt").to(self.network.device)
