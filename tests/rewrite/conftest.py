import json
import random
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

SYNONYMS = {
    "huge": "vast",
    "famous": "renowned",
    "brave": "valiant",
    "enemies": "foes",
    "doctors": "physicians",
    "writers": "authors",
    "quickly": "rapidly",
    "often": "frequently",
    "protect": "shield",
    "assist": "aid",
    "improve": "enhance",
    "homes": "dwellings",
    "stories": "tales",
    "goals": "aims",
}


@pytest.fixture(scope="session")
def prose():
    """Sentences with a synonym for most words, and a mark of no key."""
    rng, words = random.Random(0), list(SYNONYMS)
    places = ["hill", "lake", "mill", "farm", "gate", "well", "barn", "road", "park", "pond"]

    def sentence():
        kinds = [words[:3], words[3:6], words[6:8], words[8:11], words[:3], words[11:]]
        a, b = rng.sample(places, 2)
        return "The {} {a} {} {} {} the {} {b} {}.".format(*map(rng.choice, kinds), a=a, b=b)

    return " ".join(sentence() for _ in range(24))


@pytest.fixture(scope="session")
def reword():
    """In place of a model. It keeps the frame, so that the two can be lined up."""

    def reword(sentence):
        return " ".join(SYNONYMS.get(word, word) for word in sentence[:-1].split()) + sentence[-1]

    return reword


@pytest.fixture(scope="session")
def weigh():
    """In place of the network: it trusts the list's safest edits, and what a model offers."""

    def weigh(before, original, offered):
        trusted = (offer.votes or offer.kind == "any sense" for offer in offered.values())
        return np.array([0.02 if each else 0.5 for each in trusted])

    return weigh


@pytest.fixture
def no_judges(monkeypatch, weigh):
    pytest.importorskip("transformers")
    close = SimpleNamespace(similarity=0.95, entailment=0.95)
    judges = SimpleNamespace(compare=lambda *_: close)
    monkeypatch.setattr("pivotmark.rewrite.risk.Risks", lambda: weigh)
    monkeypatch.setattr("pivotmark.rewrite.meaning.MeaningCheck", lambda *_: judges)


@pytest.fixture
def endpoint(reword, no_judges):
    """A chat server with no log probabilities. `.instead(body)` may give a status and a reply."""
    state = SimpleNamespace(seen=[], instead=lambda body: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {"data": [{"id": "only"}]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.seen.append((self.headers["Authorization"], body))
            sentence = body["messages"][-1]["content"].split("\n")[-1]
            message = {"content": f"<think>Hm.</think>\n{reword(sentence)}"}
            self.reply(*state.instead(body) or (200, {"choices": [{"message": message}]}))

        def reply(self, status, reply):
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            with suppress(ConnectionError):  # a client that met an error drops its other requests
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 32

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        yield state
        server.shutdown()
