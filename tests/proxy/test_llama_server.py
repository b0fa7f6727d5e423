"""The official client, through the proxy, against a real llama-server."""

import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from servers import HAS_LLAMA_SERVER, llama_server, proxy

from pivotmark import Verifier

pytestmark = pytest.mark.skipif(not HAS_LLAMA_SERVER, reason="needs llama-server")

STORY = [{"role": "user", "content": "Write a long story about a fox."}]
ASK = {"model": "any", "messages": STORY, "seed": 1}


@pytest.fixture(scope="module")
def llama():
    # Tokens that are read in one batch round differently, and a seed would not repeat its answer.
    with llama_server("-np", 3, "-c", 768, "-ub", 1, "--api-key", "sesame") as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def token():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIVOTMARK_UPSTREAM_TOKEN", "sesame")
        yield


@pytest.fixture(scope="module")
def url(llama, key_path, token):
    with proxy(llama[0], [key_path]) as (url, _):
        yield url


@pytest.fixture
def client(client_of, url):
    return client_of(url)


@pytest.fixture
def chat(client):
    return lambda **more: client.chat.completions.create(**ASK | more)


@pytest.fixture
def direct(client_of, llama):
    return client_of(llama[0], strict=False)


def said(reply):
    return reply.choices[0].message.content


def streamed(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def test_a_reply_is_marked_and_says_so(client, key, count, url):
    before = count(url, "replies", marked="true", key_id=key.id)
    raw = client.chat.completions.with_raw_response.create(**ASK, max_tokens=90, temperature=1.1)
    assert Verifier(key, alpha=0.003).check(said(raw.parse())).detected
    assert raw.parse().pivotmark == {"marked": True, "key": key.name, "key_id": key.id}
    assert raw.headers["x-pivotmark-marked"] == "true"
    assert raw.headers["x-pivotmark-key-id"] == key.id
    assert count(url, "replies", marked="true", key_id=key.id) == before + 1


def test_a_stream_says_what_the_whole_reply_says(chat):
    ask = {"max_tokens": 16, "temperature": 2}
    whole = chat(**ask)
    chunks = list(chat(**ask, stream=True, stream_options={"include_usage": True}))
    first, *_, last, usage = chunks
    assert streamed(chunks) == said(whole) != said(chat(**ask, seed=2))
    assert first.choices[0].delta.role == "assistant"
    assert last.choices[0].finish_reason == whole.choices[0].finish_reason == "length"
    assert last.pivotmark == whole.pivotmark
    assert len({chunk.id for chunk in chunks}) == 1
    assert [chunk.usage for chunk in chunks[:-1]] == [None] * (len(chunks) - 1)
    assert (usage.choices, usage.usage.total_tokens) == ([], whole.usage.total_tokens)


def test_turns_and_counts_are_the_upstreams(chat, direct):
    messages = [
        {"role": "system", "content": "Answer in one word."},
        {"role": "user", "content": "What is the capital of Italy?"},
        {"role": "assistant", "content": "Rome."},
        {"role": "user", "content": [{"type": "text", "text": "What is the capital of France?"}]},
    ]
    sure = {"messages": messages, "temperature": 0.1, "top_p": 0.2, "max_completion_tokens": 20}
    ours, theirs = chat(**sure), direct.chat.completions.create(**ASK | sure)
    assert said(ours) == said(theirs)
    assert ours.choices[0].finish_reason == theirs.choices[0].finish_reason == "stop"
    assert ours.usage.prompt_tokens == theirs.usage.prompt_tokens
    assert ours.usage.completion_tokens == theirs.usage.completion_tokens
    assert (ours.model, ours.pivotmark) == (theirs.model, {"marked": False, "reason": "too_short"})


def test_n_gives_more_choices_than_there_are_slots(chat):
    reply = chat(n=4, max_tokens=6, temperature=1.5)
    assert [choice.index for choice in reply.choices] == [0, 1, 2, 3]
    assert len({choice.message.content for choice in reply.choices}) > 1
    assert reply.usage.completion_tokens == 24
    assert reply.usage.prompt_tokens == chat(max_tokens=1).usage.prompt_tokens


def test_a_stop_sequence_across_tokens_is_left_out(chat):
    text = said(chat(max_tokens=10))
    stop = text[len(text) // 2 :][:9]
    reply = chat(max_tokens=10, stop=stop)
    assert (said(reply), reply.choices[0].finish_reason) == (text.partition(stop)[0], "stop")
    assert streamed(chat(max_tokens=10, stop=[text[-3:] + "§"], stream=True)) == text


def test_completions_take_batches_and_echo(client, direct):
    ask = {"model": "any", "prompt": ["One day a", "The sea"], "max_tokens": 3, "seed": 1}
    reply = client.completions.create(**ask, n=2, echo=True)
    assert [choice.text[:7] for choice in reply.choices] == ["One day"] * 2 + ["The sea"] * 2
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (5, 12)
    # The API's type for a chunk demands a finish reason, which its own chunks lack.
    lax = client.with_options()
    lax._strict_response_validation = False
    chunks = lax.completions.create(**ask | {"prompt": [2705, 1194]}, stream=True)
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None, None, None, "length"]


def test_characters_of_several_tokens_arrive_whole(client):
    ask = {"prompt": "🦩 漢字 🦩 漢字 🦩 漢字 🦩 漢字", "max_tokens": 16, "temperature": 0.1}
    text = client.completions.create(model="any", seed=1, **ask).choices[0].text
    assert text.startswith(" 🦩 漢字 🦩")


def test_a_full_context_ends_the_answer_as_it_does_upstream(client, direct):
    ask = {"model": "any", "prompt": [100] * 252, "extra_body": {"ignore_eos": True}}
    ours, theirs = client.completions.create(**ask), direct.completions.create(**ask)
    assert ours.choices[0].finish_reason == "length"
    assert ours.usage.completion_tokens == theirs.usage.completion_tokens


def test_the_upstreams_errors_reach_the_caller(chat, client_of, url):
    for stream in (False, True):
        with pytest.raises(openai.BadRequestError, match="exceeds the available context"):
            chat(messages=[{"role": "user", "content": "word " * 300}], stream=stream)
    with pytest.raises(openai.AuthenticationError, match="Invalid API Key"):
        client_of(url, "wrong").chat.completions.create(**ASK)
    # The proxy's own token is for its probe alone.
    assert httpx.post(f"{url}/v1/chat/completions", json=ASK).status_code == 401


def test_models_are_listed(client):
    assert [model.id for model in client.models.list()] == ["smollm2.gguf"]


@pytest.mark.parametrize(
    "fields",
    [{"temperature": 0}, {"top_p": 0}, {"top_k": 1}, {"mirostat": 2}, {"logprobs": True}],
    ids=str,
)
def test_what_can_carry_no_mark_is_refused(chat, fields):
    with pytest.raises(openai.BadRequestError) as refusal:
        chat(extra_body=fields)
    assert (refusal.value.code, refusal.value.param) == ("cannot_mark", *fields)


def test_the_operator_may_choose_a_floor_or_a_pass(llama, key_path, client_of, chat, direct):
    cold = ASK | {"temperature": 0, "max_tokens": 8}
    with proxy(llama[0], [key_path], temperature_floor=1.5) as (url, _):
        floored = client_of(url).chat.completions.create(**cold)
    assert said(floored) == said(chat(temperature=1.5, max_tokens=8))
    with proxy(llama[0], [key_path], passes_unmarkable=True) as (url, _):
        chunks = list(client_of(url).chat.completions.create(**cold, stream=True))
    assert streamed(chunks) == said(direct.chat.completions.create(**cold))
    assert chunks[-1].pivotmark == {"marked": False, "reason": "greedy"}


def test_json_under_a_schema_is_the_upstreams_own(chat, direct, count, url):
    schema = {"type": "object", "properties": {"age": {"enum": [3, 4, 5]}}, "required": ["age"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "fox", "schema": schema}}
    ask = {"response_format": wanted, "temperature": 0, "max_tokens": 30}
    reply = chat(**ask)
    assert json.loads(said(reply)) == json.loads(said(direct.chat.completions.create(**ASK | ask)))
    assert reply.pivotmark == {"marked": False, "reason": "schema"}
    assert count(url, "replies", marked="false", reason="schema") == 1


def test_a_field_that_the_server_ignores_is_no_way_to_unmarked_prose(chat, weather):
    # This model's template has no tools.
    for fields in ({"guided_json": {"a": 1}}, {"tools": weather, "tool_choice": "required"}):
        with pytest.raises(openai.BadRequestError, match="temperature"):
            chat(temperature=0, max_tokens=1, extra_body=fields)


def test_concurrent_answers_keep_their_slots(chat, llama):
    def tell(animal):
        return chat(messages=[{"role": "user", "content": f"A {animal}?"}], max_tokens=8)

    with ThreadPoolExecutor(5) as pool:
        replies = list(pool.map(tell, ["cat", "dog", "hen", "owl", "pig"]))
    assert all(said(reply) for reply in replies)
    assert len({reply.id for reply in replies}) == 5


def test_a_caller_who_leaves_stops_the_work(chat, llama, count, url):
    def last_task():
        slots = httpx.get(f"{llama[0]}/slots", headers={"Authorization": "Bearer sesame"}).json()
        return max(slot.get("id_task", 0) for slot in slots)

    with chat(stream=True, extra_body={"ignore_eos": True}) as chunks:
        next(chunks)
    deadline = time.monotonic() + 10
    while not count(url, "replies_broken_off", by="caller"):
        assert time.monotonic() < deadline
    time.sleep(0.2)
    stopped_at = last_task()
    time.sleep(0.2)
    assert last_task() == stopped_at


def test_generate_shares_the_back_end(llama, key, key_path, run):
    options = ("--max-tokens", 70, "--temperature", 1.1, "--top-k", 40, "--seed", 3, "--json")
    done = run("generate", "--key", key_path, "--upstream", llama[0], *options, "Tell a story.")
    assert Verifier(key, alpha=0.003).check(json.loads(done.stdout)["text"]).detected


def test_the_command_outlives_an_upstream_that_hangs_and_dies(llama, key_path, client_of):
    """Last, since it ends the server."""
    command = [sys.executable, "-m", "pivotmark", "proxy", "--key", key_path, "--port", "0"]
    command += ["--upstream", f"{llama[0]}/v1", "--timeout", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline().decode())[0]
            create = client_of(url).chat.completions.create
            for blow, cause in [
                (signal.SIGSTOP, "nothing for 2 sec"),
                (signal.SIGKILL, "upstream"),
            ]:
                chunks = create(**ASK, stream=True, extra_body={"ignore_eos": True})
                next(chunks)
                llama[1].send_signal(blow)
                with pytest.raises(openai.APIError, match=cause):
                    list(chunks)
                llama[1].send_signal(signal.SIGCONT)
            with pytest.raises(openai.InternalServerError, match="cannot reach the upstream"):
                create(**ASK)
        finally:
            process.terminate()
        assert process.stdout.read() == b""
