"""The proxy in front of a server that knows only the OpenAI API."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from marking import SMOLLM, word_key
from scipy import stats
from scripted_server import THOUGHT, WORDS, law, scripted_server
from servers import proxy

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.generate.upstream.writer import UpstreamWriter
from pivotmark.generate.writer import Sampling


@pytest.fixture(scope="module")
def upstream():
    with scripted_server() as server:
        yield server


@pytest.fixture(scope="module")
def url(upstream, key_path):
    with proxy(upstream.url, [key_path], timeout=1) as (url, _):
        yield url


@pytest.fixture
def chat(client_of, url):
    def create(script, url=url, **more):
        ask = {"model": "toy", "messages": [{"role": "user", "content": script}]}
        return client_of(url).chat.completions.create(**ask | {"max_tokens": 80, "seed": 1} | more)

    return create


def test_prose_after_reasoning_is_marked(chat, key, upstream):
    reply = chat("think")
    message = reply.choices[0].message
    assert message.reasoning_content == "".join(THOUGHT)
    assert upstream.requests[-1]["messages"][-1]["reasoning_content"] == "".join(THOUGHT)
    assert Verifier(key).check(message.content).detected
    assert len(message.content.split()) == 80 - len(THOUGHT)
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (10, 80)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("script", ["call", "talk then call"])
def test_tool_calls_come_whole_and_their_prose_marked(client_of, url, key, weather, script, stream):
    ask = {"model": "toy", "messages": [{"role": "user", "content": script}], "seed": 1}
    completions = client_of(url).chat.completions
    if stream:
        weather = [{"type": "function", "function": weather[0]["function"] | {"strict": True}}]
        with completions.stream(**ask, tools=weather) as events:
            [choice] = events.get_final_completion().choices
    else:
        reply = completions.create(**ask, tools=weather)
        [choice] = reply.choices
        assert reply.pivotmark.get("reason") == ("tool_call" if script == "call" else None)
    [call] = choice.message.tool_calls
    assert (call.id, json.loads(call.function.arguments)) == ("call_1", {"city": "Oslo"})
    assert choice.finish_reason == "tool_calls"
    if script == "call":
        assert not choice.message.content
    else:
        assert set(choice.message.content.split()) <= {word.strip() for word in WORDS}
        assert Verifier(key).check(choice.message.content).detected


def test_a_character_of_several_tokens_is_not_lost(chat):
    reply = chat("emoji", max_tokens=6)
    assert reply.choices[0].message.content[8:-4] == "🦩"


def test_no_step_goes_on_from_white_space(chat, upstream):
    reply = chat("lines", max_tokens=19)
    text = reply.choices[0].message.content
    assert [len(part.split()) for part in text.split("\n\n")] == [2] * 5
    assert (text[-1], reply.usage.completion_tokens) == ("\n", 19)
    sent = [request["messages"] for request in upstream.requests if "messages" in request]
    begun = [each[-1]["content"] for each in sent if each[0]["content"] == "lines"]
    assert len(begun) > 10
    assert not any(text[-1].isspace() for text in begun)


def test_completions_are_marked(client_of, url, key):
    reply = client_of(url).completions.create(model="toy", prompt="Go", max_tokens=80, seed=1)
    assert Verifier(key).check(reply.choices[0].text).detected


@pytest.mark.parametrize(
    ("script", "code"), [("hang", "upstream_timeout"), ("die", "upstream_down")]
)
def test_a_failure_is_told_in_its_stream_and_spoils_no_other(chat, script, code):
    with ThreadPoolExecutor() as pool:
        other = pool.submit(chat, "talk")
        chunks = chat(script, stream=True)
        with pytest.raises(openai.APIError) as failure:
            list(chunks)
    assert failure.value.code == code
    assert other.result().choices == chat("talk").choices


def test_refusals_name_their_field_and_quote_nothing(url, caplog):
    good = {"model": "toy", "messages": [{"role": "user", "content": "secret"}]}
    bad = [{"n": 0}, {"n": "secret"}, {"messages": []}, {"messages": ["secret"]}, {"stop": [1]}]
    bad += [{"temperature": -1}, {"max_tokens": 1.5}, {"presence_penalty": 1}, {"n_probs": 5}]
    with httpx.Client(base_url=url) as http:
        for fields in bad:
            reply = http.post("/v1/chat/completions", json=good | fields)
            assert (reply.status_code, reply.json()["error"]["param"]) == (400, *fields)
            assert "secret" not in reply.text
        for data in (b"", b"[]", b"{secret", b'{"a": "\\ud800"}', b"\xff"):
            assert (
                http.post("/v1/completions", content=data).json()["error"]["code"] == "invalid_json"
            )
        missing = http.post("/v1/chat/completions", json=good | {"model": "other"})
        assert (missing.status_code, missing.json()["error"]["code"]) == (404, "missing")
        assert http.post("/completion", json=good).status_code == 404
        assert http.get("/v1/models", headers={"Host": "other.example"}).status_code == 400
        assert http.get("/v1/models", headers={"Origin": "http://other.example"}).status_code == 403
    assert "secret" not in caplog.text


def test_keys_change_while_a_stream_goes_on(upstream, chat, tmp_path):
    old, new = Key.new(name="old"), Key.new(name="a\r\nnew")
    old.save(tmp_path / "old.json")

    def retire(key, name):
        (tmp_path / name).write_text(key.with_status("retired").to_json())
        keys.refresh()

    with proxy(upstream.url, [tmp_path]) as (url, keys):
        chunks = chat("talk", url, stream=True)
        new.save(tmp_path / "new.json")
        keys.refresh()
        assert chat("talk", url, max_tokens=20).pivotmark["key_id"] == new.id
        retire(old, "old.json")
        assert list(chunks)[-1].pivotmark["key_id"] == old.id
        retire(new, "new.json")
        with pytest.raises(openai.InternalServerError, match="no active key"):
            chat("talk", url)
        assert httpx.get(f"{url}/healthz").status_code == 503


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hides", "lists no top log probabilities"),
        ("restarts", "does not continue a partial answer"),
        ("trims", "trims the white space"),
        ("cuts", "cuts off unlikely tokens"),
    ],
)
def test_the_probe_refuses_a_server_that_cannot_be_marked_exactly(fault, cause):
    with scripted_server(fault) as server, pytest.raises(PivotmarkError, match=cause):
        UpstreamWriter(server.url)


@pytest.mark.parametrize("faults", [(), ("tempers",)])
def test_over_keys_a_chosen_word_has_the_servers_distribution(faults, monkeypatch):
    monkeypatch.setattr("pivotmark.Sampler.start.__kwdefaults__", {"free_bits": 0.0})
    sampling, seen, expected = Sampling(0.6, 2, top_p=0.9), Counter(), Counter()
    with scripted_server(*faults) as server:
        writer = UpstreamWriter(server.url, seed=0)
        for number in range(300):
            text = writer.answers(["talk"], word_key(number), sampling)[0].text
            chances = law(text[:4], 0.6, 0.9)
            assert chances[WORDS.index(text[4:])] > 0
            ranks = (-chances).argsort().argsort().clip(max=5)
            seen[ranks[WORDS.index(text[4:])]] += 1
            expected.update({rank: chances[ranks == rank].sum() for rank in range(6)})
    assert stats.chisquare([seen[rank] for rank in expected], list(expected.values())).pvalue > 1e-3


def test_a_key_on_tokens_is_refused(upstream):
    with pytest.raises(PivotmarkError, match="without --tokenizer"):
        UpstreamWriter(upstream.url).answers(["talk"], Key.new(SMOLLM), Sampling())


@pytest.mark.parametrize("url", ["localhost:80", "http://", "http://me:secret@127.0.0.1:1"])
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(PivotmarkError, match="URL") as refusal:
        UpstreamWriter(url)
    assert "secret" not in str(refusal.value)
