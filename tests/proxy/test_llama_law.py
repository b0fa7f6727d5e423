"""On a real llama-server: the answer's distribution, reasoning blocks and tool calls."""

import asyncio
import json
from collections import Counter

import httpx
import numpy as np
import pytest
from marking import word_key
from scipy import stats
from servers import HAS_LLAMA_SERVER, ROOT, llama_server, proxy

from pivotmark import Sampler, Verifier
from pivotmark.generate.upstream import llama_cpp
from pivotmark.generate.upstream.backend import Partial, Token
from pivotmark.generate.upstream.choosers import _ByToken
from pivotmark.generate.upstream.server import Upstream

pytestmark = pytest.mark.skipif(not HAS_LLAMA_SERVER, reason="needs llama-server")

STORY = [{"role": "user", "content": "Write a long story about a fox."}]
SHAPED = {"temperature": 1.4, "top_p": 0.8, "presence_penalty": 0.7, "frequency_penalty": 0.5}


@pytest.fixture(scope="module")
def llama():
    """With the server's default slots, and a template that has tools and reasoning."""
    with llama_server("-c", 1024, "--chat-template-file", ROOT / "tests/data/tools.jinja") as (
        url,
        _,
    ):
        yield url


@pytest.fixture(scope="module")
def client(llama, key_path, client_of):
    with proxy(llama, [key_path]) as (url, _):
        yield client_of(url)


def own_steps(llama, prompt, **settings):
    """The server's probabilities at each step of an answer that it writes in one request."""
    asked = {"prompt": prompt, "n_probs": 100, "post_sampling_probs": True, "seed": 0} | settings
    return httpx.post(f"{llama}/completion", json=asked).json()["completion_probabilities"]


def fit(seen, listed):
    """The p-value of a chi-square test, with the rare tokens in one cell."""
    total, chances = sum(seen.values()), {each["token"]: each["prob"] for each in listed}
    common = [token for token, chance in chances.items() if chance * total >= 5]
    observed, expected = [seen[t] for t in common], [chances[t] * total for t in common]
    assert len(common) >= 3
    cells = [*observed, total - sum(observed)], [*expected, max(total - sum(expected), 1e-6)]
    return stats.chisquare(*cells, sum_check=False).pvalue


def with_continuation(llama, body, work):
    async def main():
        upstream = Upstream(llama)
        backend = await upstream.probe()
        try:
            return await work(await backend.continuation(upstream.client, body, Partial()))
        finally:
            upstream.client.close()

    return asyncio.run(main())


def test_first_tokens_have_the_upstreams_frequencies(llama, client):
    messages = [{"role": "user", "content": "Say something surprising."}]
    prompt = httpx.post(f"{llama}/apply-template", json={"messages": messages}).json()["prompt"]
    reply = client.completions.create(
        model="", prompt=prompt, max_tokens=1, n=128, seed=0, **SHAPED
    )
    seen = Counter(choice.text for choice in reply.choices)
    assert fit(seen, own_steps(llama, prompt, n_predict=1, **SHAPED)[0]["top_probs"]) > 0.001


def test_so_have_tokens_that_keys_choose_from_a_list_cut_short(llama, monkeypatch):
    monkeypatch.setitem(llama_cpp._STEP, "n_probs", 4)
    body = {"prompt": "The old man and the old", "top_k": 12, "min_p": 0} | SHAPED | {"top_p": 1}

    async def choices(continuation):
        seen, keyed = Counter(), 0
        for number in range(200):
            rng = np.random.default_rng(number)
            chooser = _ByToken(Sampler(word_key(number)).start(rng, free_bits=0), rng)
            stretch = await chooser.next(continuation, 1)
            seen[stretch.tokens[0].piece.decode()] += 1
            keyed += stretch.is_keyed
        return seen, keyed

    seen, keyed = with_continuation(llama, body, choices)
    assert 60 < keyed < 180
    assert fit(seen, own_steps(llama, **body, n_predict=1)[0]["top_probs"]) > 0.001


def test_penalties_weigh_the_same_step_by_step_as_in_one_request(llama):
    body = {"prompt": "red, red, green, red, green,", "repeat_penalty": 1.1, "top_p": 1, "min_p": 0}
    body |= {"presence_penalty": 0.7, "frequency_penalty": 0.5, "temperature": 0.7}

    async def compare(continuation):
        # A prompt read in one batch rounds differently, so both sides find it in the cache.
        await continuation.step(0, 1)
        theirs = own_steps(llama, **body, n_predict=10)
        assert len(theirs) == 10
        for own in theirs:
            ours = (await continuation.step(0, 1)).candidates
            for each in (each for each in own["top_probs"][:3] if each["bytes"]):
                assert ours[bytes(each["bytes"])] == (pytest.approx(each["prob"], 1e-3), each["id"])
            continuation.append(Token(b"", own["id"]))

    with_continuation(llama, body, compare)


def test_prose_after_reasoning_is_marked_though_tools_are_offered(client, key, weather):
    thinking = {"chat_template_kwargs": {"ponder": True}, "thinking_budget_tokens": 8}
    reply = client.chat.completions.create(
        model="",
        messages=STORY,
        tools=weather,
        max_tokens=90,
        temperature=1.2,
        seed=1,
        extra_body=thinking | {"ignore_eos": True},
    )
    message = reply.choices[0].message
    assert message.reasoning_content
    assert "think>" not in message.content + message.reasoning_content
    assert Verifier(key, alpha=0.003).check(message.content).detected
    assert reply.usage.completion_tokens == 90


@pytest.mark.parametrize(
    ("prose", "settings"),
    [
        ("", {}),
        ("Let me look that up.", {}),
        ("Let me look that up.", {"tool_choice": "required"}),
        ("", {"tool_choice": "required", "temperature": 0}),
    ],
)
def test_tool_calls_are_the_servers_own(client, weather, prose, settings):
    def turn(city):
        called = {"name": "weather", "arguments": json.dumps({"city": city})}
        call = {"id": "call12345", "type": "function", "function": called}
        answer = {"role": "assistant", "content": prose, "tool_calls": [call]}
        return [{"role": "user", "content": f"Weather in {city}?"}, answer]

    messages = [*turn("Rome"), *turn("Oslo"), turn("Paris")[0]]
    ask = {"messages": messages, "tools": weather, "temperature": 0.1, "max_tokens": 50, "seed": 1}
    [choice] = client.chat.completions.create(model="", **ask | settings).choices
    [call] = choice.message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == (
        "weather",
        {"city": "Paris"},
    )
    assert ((choice.message.content or "").strip(), choice.finish_reason) == (prose, "tool_calls")
