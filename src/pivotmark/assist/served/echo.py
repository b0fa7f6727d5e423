"""Servers whose completions route echoes a prompt with its log probabilities, as vLLM's does."""

from pivotmark.assist.opinions import CANDIDATES
from pivotmark.assist.served.listing import CannotList, Lead, Listed, Lister, aligned
from pivotmark.upstream.client import Json, UpstreamError, UpstreamFailure
from pivotmark.upstream.openai_api import COMPLETIONS, NOT_TEXT
from pivotmark.upstream.probing import if_served

# So many are asked for in turn: all that are of use, vLLM's default limit, and the OpenAI API's.
_LISTED = (CANDIDATES + 1, 20, 5)
_SPARE = 8  # tokens, for those that the server adds and the one that it writes


class EchoLister(Lister):
    _listed, _room = _LISTED[0], 1 << 20

    async def probe(self) -> None:
        for each in (await if_served(self._client, "/v1/models")).get("data") or ():
            if each["id"] == self.model and each.get("max_model_len"):
                self._room = each["max_model_len"] - _SPARE
        for self._listed in _LISTED:
            try:
                return await super().probe()
            except UpstreamFailure:
                raise
            except UpstreamError as error:
                if error.status not in (400, 422):
                    raise
                refusal = error.error["message"]
        raise CannotList(f"it refuses to echo a prompt with log probabilities: {refusal}")

    async def chat(self, request: str) -> str | None:
        asked: Json = {"model": self.model, "messages": [{"role": "user", "content": request}]}
        if not (ids := (await if_served(self._client, "/tokenize", asked)).get("tokens")):
            return None
        asked = {"model": self.model, "tokens": ids, "skip_special_tokens": False}
        reply = await if_served(self._client, "/detokenize", asked)
        return reply.get("prompt") or reply.get("text")  # vLLM's name, and SGLang's

    async def listed(self, lead: Lead, text: str) -> list[Listed]:
        # No token is shorter than a byte.
        before = lead.text.encode()[-self._room // 2 :].decode(errors="ignore")
        text = text.encode()[: self._room - len(before.encode())].decode(errors="ignore")
        request = {"model": self.model, "prompt": before + text, "echo": True, "max_tokens": 1}
        request |= {"logprobs": self._listed, "temperature": 1.0}
        if lead.is_chat:  # the template has written them
            request["add_special_tokens"] = False
        reply = await self._client.call(COMPLETIONS, request)
        told = reply["choices"][0].get("logprobs") or {}
        tokens, steps = told.get("tokens") or [], []
        # What the server wrote is of no use, and may even be marked with the key.
        tokens = tokens[: len(tokens) - (reply.get("usage") or {}).get("completion_tokens", 1)]
        for index, piece in aligned([token.encode() for token in tokens], before, text):
            if index is None or not (top := told["top_logprobs"][index]):
                steps.append(Listed(piece, None, []))
                continue
            rivals = [(_piece(token), top[token]) for token in top if token != tokens[index]]
            steps.append(Listed(piece, told["token_logprobs"][index], rivals))
        return steps


def _piece(token: str) -> bytes:
    return b"" if NOT_TEXT.fullmatch(token) else token.rstrip("\ufffd").encode()
