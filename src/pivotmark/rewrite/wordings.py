"""Other wordings of a sentence, from a local model or any chat endpoint. Neither sees the key."""

from collections.abc import Callable, Sequence
from itertools import cycle

from pivotmark.errors import PivotmarkError
from pivotmark.generate.upstream.answer import together
from pivotmark.upstream.blocking import wait_for
from pivotmark.upstream.client import Client, Json, UpstreamError, own_authorization
from pivotmark.upstream.openai_api import CHAT
from pivotmark.upstream.probing import first_model, patiently

Wordings = Callable[[str], Sequence[str]]  # several of one sentence, and new ones at each call

AT_ONCE = 8

_ROLES = ("user", "assistant")
_SAMPLING = {"temperature": 0.9, "top_p": 0.95}
_WAITS = (1, 2, 4, 8, 16, 32)  # seconds, while a server is busy or loads its model
_BUSY = (429, 503)

_TASK = """\
Reword this sentence. Keep its exact meaning, its tense and its word order, but replace many words \
with plain, exact synonyms. Keep names and numbers. Answer with the sentence alone.

{}"""
_EXAMPLES = {
    "Officials said that the road will stay shut until the work is finished, because it is not "
    "safe.": "Officials stated that the road will remain closed till the work is completed, since "
    "it is unsafe.",
    "She often tried to help people who needed a place to live, and she gave them almost all of "
    "her money.": "She frequently attempted to assist people that required somewhere to live, and "
    "she handed them nearly all her money.",
}


def wordings_from(model: str | None, upstream: str | None) -> Wordings | None:
    if upstream:
        return _Served(upstream, model)
    return _Local(model) if model else None


def _messages(sentence: str) -> list[Json]:
    """The sentence comes last, so that a server can cache the rest."""
    turns = [turn for old, new in _EXAMPLES.items() for turn in (_TASK.format(old), new)]
    turns.append(_TASK.format(sentence))
    return [{"role": role, "content": turn} for role, turn in zip(cycle(_ROLES), turns)]


def _most_tokens(sentence: str) -> int:
    return len(sentence) // 3 + 10


class _Local:
    def __init__(self, model: str) -> None:
        from pivotmark.models import LanguageModel, torch

        self._model = LanguageModel.load(model, rough=True)
        self._model.network.requires_grad_(False)
        if not self._model.tokenizer.chat_template:
            raise PivotmarkError(
                f"{model} has no chat template, so it cannot be asked to paraphrase; "
                "choose an instruction-tuned model"
            )
        torch.manual_seed(0)

    def __call__(self, sentence: str) -> list[str]:
        tokenizer, network = self._model.tokenizer, self._model.network
        prompt = tokenizer.apply_chat_template(
            _messages(sentence), add_generation_prompt=True, return_tensors="pt"
        ).to(network.device)
        # The prompt is several times the answer's length, so it is read once for them all.
        cache = network(prompt["input_ids"][:, :-1], logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(AT_ONCE)
        written = network.generate(
            **{name: row.repeat(AT_ONCE, 1) for name, row in prompt.items()},
            **_SAMPLING,
            cache=cache,
            do_sample=True,
            max_new_tokens=_most_tokens(sentence),
            pad_token_id=tokenizer.pad_token_id,
        )
        answers = written[:, prompt["input_ids"].shape[1] :]
        return tokenizer.batch_decode(answers, skip_special_tokens=True)


class _Served:
    def __init__(self, url: str, model: str | None) -> None:
        self._client, self._model = Client(url).authorized(own_authorization()), model
        self._takes_settings = True

    def __call__(self, sentence: str) -> list[str]:
        return wait_for(self._client, self._several(sentence))

    async def _several(self, sentence: str) -> list[str]:
        found: list[str] = []

        async def add() -> None:
            found.append(await self._one(sentence))

        self._model = self._model or await patiently(
            lambda: first_model(self._client), _WAITS, _BUSY
        )
        await together(add() for _ in range(AT_ONCE))
        return found

    async def _one(self, sentence: str) -> str:
        """A model that reasons may refuse the settings, or think until its tokens are spent."""
        request = {"model": self._model, "messages": _messages(sentence)}
        if self._takes_settings:
            settings = _SAMPLING | {"max_tokens": _most_tokens(sentence)}
            try:
                if text := await self._answer(request | settings):
                    return text
            except UpstreamError as error:
                if error.status not in (400, 422):
                    raise
                self._takes_settings = False
        return await self._answer(request)

    async def _answer(self, request: Json) -> str:
        return _content(await patiently(lambda: self._client.call(CHAT, request), _WAITS, _BUSY))


def _content(reply: Json) -> str:
    text = (reply["choices"][0]["message"].get("content") or "").rpartition("</think>")[2].strip()
    return "" if text.startswith("<think>") else text
