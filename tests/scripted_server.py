"""A server of the OpenAI API around a toy model, for what SmolLM2 will not do on demand.

The last user message is its script: "think", "call", "talk then call", "hang", "die", "emoji" or
"lines".
"""

import json
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

WORDS = [f" {a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in "lmnrst"]
THOUGHT = ["Let", " me", " think."]
CALL = [
    {"index": 0, "id": "call_1", "type": "function", "function": {"name": "weather"}},
    {"index": 0, "function": {"arguments": '{"city":'}},
    {"index": 0, "function": {"arguments": ' "Oslo"}'}},
]


def logprobs(text):
    """The toy model: the next word depends on the last two."""
    logits = np.random.default_rng(zlib.crc32(text[-8:].encode())).normal(0, 2, len(WORDS))
    return logits - np.logaddexp.reduce(logits)


def law(text, temperature=1.0, top_p=1.0, top_k=0):
    chances = np.exp(logprobs(text) / temperature)
    order = np.argsort(-chances)
    chances[order[top_k or len(order) :]] = 0
    chances /= chances.sum()
    chances[order[np.cumsum(chances[order]) - chances[order] >= top_p]] = 0
    return chances / chances.sum()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        found = self.path == "/v1/models"
        self.reply({"data": [{"id": "toy"}]} if found else {"error": "no"}, 200 if found else 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        if body.get("model") != "toy":
            return self.reply({"error": {"message": "no such model", "code": "missing"}}, 404)
        *_, last = messages = body.get("messages", [{"role": "user", "content": ""}])
        script = [each for each in messages if each["role"] == "user"][-1]["content"]
        begun = body.get("prompt", last["content"] if last["role"] == "assistant" else "")
        faults = self.server.faults
        begun = "" if "restarts" in faults else begun.rstrip() if "trims" in faults else begun
        if script in ("hang", "die") and len(begun) > 20:
            self.server.stopping.wait(60 * (script == "hang"))
            self.close_connection = True
            return None
        thinks = script == "think" and not last.get("reasoning_content")
        return (self.stream if body.get("stream") else self.whole)(body, script, begun, thinks)

    def tokens(self, body, script, text):
        rng, faults = np.random.default_rng(body.get("seed")), self.server.faults
        temperature = body.get("temperature", 1.0)
        for _ in range(body.get("max_tokens", 400)):
            chances = law(text, temperature, body.get("top_p", 1.0), 5 * ("cuts" in faults))
            word = WORDS[rng.choice(len(WORDS), p=chances)]
            if script == "call" or (script == "talk then call" and len(text) >= 400):
                word = "<tool_call>"
            if script == "lines" and len(text) % 10 >= 8:
                word = "\n"
            shown = logprobs(text) / (temperature if "tempers" in faults else 1)
            top = {WORDS[at]: shown[at] for at in np.argsort(-shown)[:20]}
            yield word, top
            text += word

    def whole(self, body, script, begun, thinks):
        tokens = list(self.tokens(body, script, begun))
        text = "".join(word for word, _ in tokens)
        if script == "emoji" and len(begun) == 8:  # a character of three tokens
            text, tokens = "🦩" * (len(tokens) // 3), []
        if "prompt" in body:
            listed = {"tokens": [w for w, _ in tokens], "top_logprobs": [top for _, top in tokens]}
        else:
            listed = {"content": [{"token": w, "top_logprobs": rows(top)} for w, top in tokens]}
        choice = {"text": text, "message": {"content": text}, "finish_reason": "length"}
        choice["logprobs"] = None if "hides" in self.server.faults else listed
        read = 10 + len(begun) // 4 + len(THOUGHT) * (script == "think")
        self.reply({"choices": [choice], "usage": {"prompt_tokens": read}})

    def stream(self, body, script, begun, thinks):
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        deltas, finish_reason = [{"reasoning_content": w} for w in THOUGHT if thinks], "length"
        for word, _ in self.tokens(body | {"max_tokens": 12}, script, begun):
            if word == "<tool_call>":
                deltas += [{"tool_calls": [part]} for part in CALL]
                finish_reason = "tool_calls"
                break
            deltas.append({"content": word})
        choices = [{"index": 0, "delta": delta} for delta in deltas]
        for choice in [*choices, {"index": 0, "delta": {}, "finish_reason": finish_reason}]:
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\r\n\r\n".encode())
        self.wfile.write(b"data: [DONE]\r\n\r\n")

    def reply(self, content, status=200):
        data = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)


def rows(top):
    return [{"token": word, "logprob": logprob} for word, logprob in top.items()]


@contextmanager
def scripted_server(*faults, handler=Handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.faults, server.requests, server.stopping = faults, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
