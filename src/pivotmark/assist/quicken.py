"""A faster forward pass in bfloat16 on a processor. Rounding can cost power, but never validity."""

from typing import Any

import numpy as np

from pivotmark.jit import reducing_kernel
from pivotmark.models import LanguageModel, torch, transformers

_BLOCK = 64  # queries at a time
_OUTPUTS = 1536  # at a time, so that their sums stay in the cache
_LATER = torch.full((_BLOCK, _BLOCK), -1e9).triu(1).bfloat16()
_PROBE = (
    "Why do rivers bend? In 1926, Albert Einstein gave one answer: water near the outer bank "
    "moves faster, so it carries the soil away.\n\n- **Erosion** is slow, but it never stops."
)


def quicken(model: LanguageModel) -> None:
    """Change the model for good, if it runs in bfloat16 on a processor. It can then only read."""
    network = model.network
    is_plain = network.config._attn_implementation == "sdpa" and network.is_backend_compatible()
    if to_eight_bits(model) and is_plain:
        transformers.AttentionInterface.register("pivotmark", _causal_attention)
        network.set_attn_implementation("pivotmark")


@torch.inference_mode()
def to_eight_bits(model: LanguageModel) -> bool:
    """Change its products alone, which leaves it free to take a mask. Says whether it did."""
    network = model.network
    if network.device.type != "cpu" or network.dtype != torch.bfloat16:
        return False
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear:
                setattr(parent, name, _Int8Linear(child))
    network(torch.tensor([model.tokenizer.encode(_PROBE)]), use_cache=False)
    return True


def _causal_attention(
    _: Any, query: Any, key: Any, value: Any, *__: Any, scaling: float | None = None, **___: Any
) -> tuple[Any, None]:
    """In blocks that skip the future. On short rows, PyTorch's own takes over twice as long."""
    (rows, heads, length, size), groups = query.shape, key.shape[1]
    query, key, value = query * (scaling or size**-0.5), key.contiguous(), value.contiguous()
    parts = []
    for start in range(0, length, _BLOCK):
        own = query[:, :, start : start + _BLOCK]
        count, end = own.shape[2], start + own.shape[2]
        scores = own.reshape(rows, groups, -1, size) @ key[:, :, :end].mT
        scores.view(rows, heads, count, end)[..., start:] += _LATER[:count, :count]
        mixed = scores.softmax(-1) @ value[:, :, :end]
        parts.append(mixed.view(rows, heads, count, -1).transpose(1, 2))
    return torch.cat(parts, 1), None


class _Int8Linear(torch.nn.Module):
    """Eight-bit products, with a scale for each token and for each output.

    A few inputs are far larger than the rest, and would use up the range. The first call shows
    which, and half of their size moves into the weights (SmoothQuant, arXiv 2211.10438).
    """

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # some models look at them
        self._parts: list[Any] = []

    def _round_weights(self, inputs: Any) -> None:
        weights, sizes = self.weight, inputs.float().abs().nan_to_num() + 1e-9
        sizes = (sizes / sizes.mean(1, keepdim=True)).square().mean(0).sqrt().clamp(min=1)
        columns = weights[:_OUTPUTS].float().square().mean(0).sqrt()
        self._factors = (columns.clamp(min=columns.mean() / 10 + 1e-9) / sizes).sqrt().numpy()
        rounded, self._scales = _to_int8(_bits(weights), 1 / self._factors)
        self._parts = [part.T.contiguous() for part in torch.from_numpy(rounded).split(_OUTPUTS)]

    def forward(self, inputs: Any) -> Any:
        if inputs.dtype != torch.bfloat16 or not inputs.numel():
            return torch.nn.functional.linear(inputs, self.weight, self.bias)
        rows = inputs.reshape(-1, inputs.shape[-1])
        if not self._parts:
            self._round_weights(rows)
        rounded, scales = _to_int8(_bits(rows), self._factors)
        outputs = inputs.new_empty(*inputs.shape[:-1], len(self._scales))
        bits = _bits(outputs).reshape(len(rounded), -1)
        for index, part in enumerate(self._parts):
            sums = torch._int_mm(torch.from_numpy(rounded), part)
            _scale_into(bits, index * _OUTPUTS, sums.numpy(), scales, self._scales)
        return outputs if self.bias is None else outputs + self.bias


def _bits(tensor: Any) -> Any:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    return tensor.detach().contiguous().view(torch.uint16).numpy()


@reducing_kernel
def _to_int8(bits: Any, factors: Any) -> tuple[Any, Any]:
    """Each row times `factors`, as whole numbers and their scale."""
    rounded, scales = np.empty(bits.shape, np.int8), np.empty(len(bits), np.float32)
    values = np.empty(len(factors), np.float32)
    for row in range(len(bits)):
        largest = np.uint32(1 << 29)  # the bits of a tiny float, which compare as it does
        for column in range(len(values)):
            value = np.uint32(bits[row, column] << 16).view(np.float32) * factors[column]
            values[column] = value
            largest = max(largest, np.uint32(np.float32(value).view(np.uint32) & 0x7FFFFFFF))
        scales[row] = np.uint32(largest).view(np.float32) / 127
        inverse = np.float32(1) / scales[row]
        for column in range(len(values)):
            rounded[row, column] = np.int32(np.rint(values[column] * inverse))
    return rounded, scales


@reducing_kernel
def _scale_into(bits: Any, first: int, sums: Any, row_scales: Any, column_scales: Any) -> None:
    for row in range(len(sums)):
        scale, own, scales = row_scales[row], bits[row, first:], column_scales[first:]
        for column in range(sums.shape[1]):
            value = np.float32(sums[row, column]) * scale * scales[column]
            own[column] = np.uint32(np.float32(value).view(np.uint32) + 0x8000) >> 16
