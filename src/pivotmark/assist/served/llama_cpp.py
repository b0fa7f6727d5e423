"""llama.cpp's server lists only what follows a prompt, so each token is a request of its own."""

from pivotmark.assist.opinions import CANDIDATES
from pivotmark.assist.served.listing import Lead, Listed, Lister, aligned
from pivotmark.upstream.client import Client, Json
from pivotmark.upstream.llama_cpp import ONE_TOKEN, piece_of, render

_STEP = ONE_TOKEN | {
    "n_probs": CANDIDATES + 1,
    "post_sampling_probs": False,  # the model's own, before any bias or sampler
    "samplers": ["top_k"],
    "top_k": 1,
    "mirostat": 0,
    "grammar": "",
    "response_fields": ["completion_probabilities"],
}
_CERTAIN = 1000.0  # as a bias


class LlamaCppLister(Lister):
    def __init__(self, client: Client, model: str, props: Json) -> None:
        super().__init__(client, model)
        self._room = props["default_generation_settings"]["n_ctx"] - 2

    async def chat(self, request: str) -> str:
        messages = [{"role": "user", "content": request}]
        return await render(self._client, {"model": self.model, "messages": messages})

    async def listed(self, lead: Lead, text: str) -> list[Listed]:
        asked = {"content": lead.text + text, "add_special": True, "with_pieces": True}
        tokens = (await self._client.call("/tokenize", asked | {"model": self.model}))["tokens"]
        ids, pieces = [each["id"] for each in tokens], list(map(piece_of, tokens))
        parts = list(aligned(pieces, lead.text, text))
        first = next((index for index, _ in parts if index), 0)
        cut = max(first - self._room // 2, 0)  # a long lead leaves half of the room to the text
        plain = next((n for n, piece in zip(ids, pieces, strict=True) if _is_whole(piece)), 0)
        steps = []
        for index, piece in parts:
            if not index:
                steps.append(Listed(piece, None, []))
                continue
            if index - cut > self._room:
                break
            # The server tells the chance of the token that it samples, even beyond its list. It
            # tells nothing at all if that token ends inside a character.
            own = ids[index]
            forced = own if _is_whole(piece) else plain
            # A window starts afresh, so not even rounding depends on what was read before it.
            request = {"prompt": ids[cut:index], "cache_prompt": index > first}
            request |= {"model": self.model, "logit_bias": [[forced, _CERTAIN]]}
            reply = await self._client.call("/completion", _STEP | request)
            [sampled] = reply["completion_probabilities"]
            top = sampled["top_logprobs"]
            log_prob = next((e["logprob"] for e in (sampled, *top) if e["id"] == own), None)
            rivals = [(bytes(each["bytes"]), each["logprob"]) for each in top if each["id"] != own]
            steps.append(Listed(piece, log_prob, rivals))
        return steps


def _is_whole(piece: bytes) -> bool:
    return bool(piece) and piece.decode(errors="ignore").encode() == piece
