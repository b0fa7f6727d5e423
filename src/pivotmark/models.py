"""Loading a language model and laying out its prompts. Importing this needs the `models` extra."""

from collections.abc import Sequence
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


@dataclass(frozen=True, slots=True)
class LanguageModel:
    """A causal model with its tokenizer, on a GPU when there is one."""

    name: str
    network: Any
    tokenizer: Any

    @classmethod
    def load(cls, name: str) -> "LanguageModel":
        dtype = "auto" if torch.cuda.is_available() else torch.float32
        tokenizer, network = pretrained(name, transformers.AutoModelForCausalLM, dtype=dtype)
        tokenizer.padding_side = "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return cls(name, network, tokenizer)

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
        """The prompts as one left-padded batch on the model's device."""
        rows = {"input_ids": [self.prompt_ids(prompt) for prompt in prompts]}
        return self.tokenizer.pad(rows, return_tensors="pt").to(self.network.device)
