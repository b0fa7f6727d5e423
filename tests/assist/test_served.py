"""A server's model as the assistant: scripted in vLLM's shape, and a real llama-server."""

import asyncio
import json
import math
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from fastapi.testclient import TestClient
from marking import SMOLLM, numbered_key, word_key
from scipy import stats
from scripted_server import WORDS, Handler, logprobs, scripted_server
from servers import HAS_LLAMA_SERVER, llama_server

from pivotmark import Document, Key, PivotmarkError, Sampler, Verifier
from pivotmark.assist.opinions import Excerpt
from pivotmark.assist.served.listing import aligned
from pivotmark.assist.served.reader import ServedReader
from pivotmark.web.app import create_app
from pivotmark.web.settings import Settings


class Echoing(Handler):
    def do_GET(self):
        if "ollama" in self.server.faults and self.path == "/api/version":
            return self.reply({"version": "1"})
        return super().do_GET()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        faults = self.server.faults
        self.server.requests.append(body)
        if self.path != "/v1/completions":
            return self.template(body)
        if body["logprobs"] > 20 or "refuses" in faults:
            return self.reply({"error": {"message": "too many logprobs"}}, 400)
        if "breaks" in faults:
            return self.reply({"error": {"message": "out of memory"}}, 500)
        if "dies" in faults:
            self.close_connection = True
            return None
        tokens = [*re.findall(r" ?\w+|.", body["prompt"], re.DOTALL), " written"]
        if "ignores echo" in faults:
            tokens = tokens[-1:]
        tops = [None, *(self.top(tokens, at) for at in range(1, len(tokens)))]
        own = [top and top.get(token, -9999.0) for token, top in zip(tokens, tops, strict=True)]
        told = {"tokens": tokens, "token_logprobs": own, "top_logprobs": tops}
        choice = {"logprobs": None if "hides" in faults else told}
        return self.reply({"choices": [choice], "usage": {"completion_tokens": 1}})

    def template(self, body):
        if "bare" in self.server.faults:
            return self.reply({"error": "no such route"}, 404)
        if self.path == "/tokenize":
            return self.reply({"tokens": list(f"<{body['messages'][0]['content']}>".encode())})
        return self.reply({"prompt": bytes(body["tokens"]).decode()})

    def top(self, tokens, at):
        if "garbles" in self.server.faults:
            return {" a": "likely", " b": None}
        if "runs ahead" in self.server.faults:
            return {tokens[min(at + 1, len(tokens) - 1)]: -0.1, " a": -4.0, " b": -5.0}
        if "hostile" in self.server.faults:
            return self.hostile(tokens, at)
        chances = logprobs("".join(tokens[max(at - 2, 0) : at]))
        listed = np.argsort(-chances)[:20].tolist()
        listed += [WORDS.index(tokens[at])] if tokens[at] in WORDS else []
        return {WORDS[index]: chances[index] for index in listed}

    def hostile(self, tokens, at):
        """It tries to have numbers counted twice, and changes its mind at every request."""
        turn, own = len(self.server.requests), tokens[at]
        rivals = [own.upper(), own + "s", own + own, *tokens[at + 1 : at + 4], *WORDS[:3], ""]
        claimed = dict.fromkeys(rivals, [-0.7, -1e30, -3.0][(at + turn) % 3])
        return claimed | {own: [-2.5, 1e30, -0.9, -9.0][(at + turn // 3) % 4]}


def echoing(*faults):
    return scripted_server(*faults, handler=Echoing)


def written(key, length, seed=0):
    sequence, text = Sampler(key, WORDS).start(seed, free_bits=0), ""
    for _ in range(length):
        text += WORDS[sequence.sample(logprobs(text) / 0.5)]
    return text


HUMAN = written(word_key(-1), 700)


@pytest.mark.parametrize("faults", [(), ("bare",)])
def test_the_writers_own_model_strengthens_the_evidence(faults):
    helped = plain = 0.0
    with echoing(*faults) as server:
        for key in map(word_key, range(4)):
            verifier, text = Verifier(key, upstream=server.url, test="assisted"), written(key, 60)
            helped += verifier.check(text).log10_pvalue
            plain += Verifier(key).check(text).log10_pvalue
    assert verifier.assist == "toy"
    assert helped < 1.3 * plain < 0


@pytest.mark.parametrize(("make_key", "count"), [(word_key, 240), (numbered_key, 120)])
def test_pvalues_over_wrong_keys_are_valid_whatever_a_server_claims(make_key, count):
    text, found = HUMAN[:120] * 2 + HUMAN[120:200], []
    with echoing("hostile", "bare") as server:
        assistant = Verifier(make_key(0), upstream=server.url)._scorer.assistant
        for key in map(make_key, range(count)):
            verifier = Verifier(key, test="assisted", repair=False)
            verifier._scorer.assistant = assistant
            found.append(10 ** verifier.check(text).log10_pvalue)
        assert len(server.requests) > count
    assert stats.kstest(found, "uniform", alternative="greater").pvalue > 1e-3
    assert 0.06 < np.mean(np.array(found) <= 0.2) < 0.28
    assert min(found) > 1e-4


@pytest.mark.parametrize("make_key", [word_key, numbered_key])
def test_a_request_is_the_same_under_every_key_and_whatever_else_is_read(make_key):
    def requests(number, test):
        with echoing() as server:
            verifier = Verifier(make_key(number), upstream=server.url, test=test, alpha=0.003)
            server.requests.clear()
            verifier.check(HUMAN + written(word_key(-2), 700))
            return [json.dumps(each) for each in server.requests]

    whole = requests(0, "assisted")
    assert len(whole) >= 5
    assert requests(1, "assisted") == whole
    in_doubt = [requests(number, "auto") for number in range(8)]
    assert any(0 < len(each) < len(whole) for each in in_doubt)
    assert all(set(each) <= set(whole) for each in in_doubt)


@pytest.mark.parametrize("make_key", [word_key, numbered_key])
def test_a_secret_is_masked_in_all_that_is_sent(make_key):
    key = make_key(0)
    secret = key.secret_values()[0]
    spaced = " ".join(re.findall("..", secret))
    # Wherever a window ends, it cuts one of these in two.
    text = HUMAN[:200] + f" {spaced}" * 50 + f" {secret} {HUMAN[200:400]}"
    documents = [Document(text, prompt=f"Is {secret} safe?")]
    if key.vocabulary:
        documents.append(key.unit.encode([text]).ids.tolist())
    with echoing() as server:
        results = Verifier(key, upstream=server.url, test="assisted").check_many(documents)
    assert {result.verdict for result in results} == {"not_detected"}
    sent = json.dumps(server.requests)
    assert HUMAN[300:340] in sent
    assert "safe?" in sent
    assert not any(secret[at : at + 6] in sent.replace(" ", "") for at in range(len(secret) - 5))


def test_what_is_masked_does_not_tell_which_number_is_a_short_secret():
    text = "Guesses: 48151, 48152 and 48153."
    keys = (
        Key.from_engine("vllm", {"algorithm": "gumbel", "key": each}, tokenizer=SMOLLM)
        for each in (48152, 7)
    )
    assert {Verifier(key).guard.to_send(text) for key in keys} == {
        "Guesses: *****, ***** and *****."
    }


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("ollama", "Ollama lists likely tokens only for text that it writes"),
        ("refuses", "refuses to echo a prompt with log probabilities: too many"),
        ("ignores echo", "lists no likeliest tokens for given text"),
        ("runs ahead", "one token ahead of the text"),
        ("hides", "lists no likeliest tokens for given text"),
    ],
)
def test_a_server_that_cannot_assist_is_refused_at_once(fault, cause):
    with echoing(fault) as server, pytest.raises(PivotmarkError, match=cause):
        Verifier(word_key(0), upstream=server.url)


@pytest.mark.parametrize("fault", ["breaks", "dies", "hides", "garbles", "ignores echo"])
def test_a_server_that_fails_later_gives_an_error_and_no_verdict(fault):
    with echoing() as server:
        verifier = Verifier(word_key(0), upstream=server.url, test="assisted")
        service = create_app(verifier, Settings())
        server.faults = (fault,)
        with pytest.raises(PivotmarkError, match=re.escape(server.url)):
            verifier.check_many([HUMAN[:300]])
        with TestClient(service, base_url="http://localhost") as client:
            assert client.post("/v1/detect", json={"text": HUMAN[:300]}).status_code == 502
        server.faults = ()
        assert verifier.check(HUMAN[:300]).verdict == "not_detected"


def test_it_works_after_pickling_and_inside_an_event_loop():
    async def check(verifier):
        return verifier.check(HUMAN[:300]).log10_pvalue

    with echoing() as server:
        verifier = Verifier(word_key(0), upstream=server.url, test="assisted")
        copied = pickle.loads(pickle.dumps(verifier))
        assert asyncio.run(check(copied)) == verifier.check(HUMAN[:300]).log10_pvalue


def test_the_command_needs_no_torch(tmp_path):
    (key := word_key(0)).save(tmp_path / "key.json")
    (tmp_path / "answer.txt").write_text(written(key, 60))
    program = "import sys; sys.modules['torch'] = None; from pivotmark.cli import main; main()"
    with echoing() as server:
        options = ["--key", "key.json", "--upstream", server.url, "--test", "assisted", "--json"]
        command = [sys.executable, "-c", program, "detect", *options, "answer.txt"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout)["verdict"] == "detected"


@pytest.mark.parametrize(
    ("tokens", "unspelt"),
    [
        (["<s>", " Go", ":", " a", " \ufffd", "\ufffd", "\ufffd", " b", "é", " more"], " 🦩"),
        (["Go", ":", " a", "", "", " 🦩", " b", "é"], ""),
        (["Go", ": a", " ", "ð\x9f", "¦©", " b", "Ã", "©"], " a🦩é"),
    ],
)
def test_the_parts_spell_the_text_however_a_server_spells_its_tokens(tokens, unspelt):
    parts = list(aligned([token.encode() for token in tokens], "Go:", " a 🦩 bé"))
    assert b"".join(piece for _, piece in parts).decode() == " a 🦩 bé"
    assert b"".join(piece for index, piece in parts if index is None).decode() == unspelt


@pytest.mark.skipif(not HAS_LLAMA_SERVER, reason="needs llama-server")
def test_llama_server_has_the_opinion_of_the_same_model_run_here():
    from pivotmark.assist.reader import Reader
    from pivotmark.models import LanguageModel

    def opinion(reader):
        before, text = map(reader.encode, ("The old cat", " sat on the zygote 🦩 and slept."))
        (found,) = reader.opinions([Excerpt(text, before, 3, None)])
        pieces = found.pieces or reader.pieces
        return found, [pieces.spelt(row[:1]) for row in found.rivals]

    with llama_server("-np", 1, "-c", 256) as (url, _):
        served, served_best = opinion(ServedReader(url, None, str))
    local, local_best = opinion(Reader(LanguageModel.load(SMOLLM)))
    assert served.pieces.spelt(served.tokens).decode() == " sat on the zygote 🦩 and slept."
    near = np.abs(served.log_probs - local.log_probs) < 0.7
    assert near[local.log_probs > math.log(0.01)].all()
    assert near[3] > (local.log_probs[3] > local.rival_log_probs[3, -1])  # beyond the list
    assert np.mean(np.array(served_best) == np.array(local_best)) > 0.7
