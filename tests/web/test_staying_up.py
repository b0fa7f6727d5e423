import json
import socket
import threading
import time

import pytest
import uvicorn
from fastapi.testclient import TestClient
from marking import SMOLLM

from pivotmark import Key, Verifier
from pivotmark.keys import current
from pivotmark.web import capacity, connections, large_json, server
from pivotmark.web.app import create_app
from pivotmark.web.settings import Settings

POST = b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
def address(verifier, monkeypatch):
    monkeypatch.setattr(connections, "SECONDS_IDLE", 0.2)
    monkeypatch.setattr(capacity, "SECONDS_OF_SILENCE", 0.5)
    app = create_app(verifier, Settings())
    running = uvicorn.Server(uvicorn.Config(app, http=connections.TimedConnection, log_config=None))
    with server.listen("127.0.0.1", 0) as listener:
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        yield listener.getsockname()
        running.should_exit = True
        thread.join()


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        (b"", b""),
        (POST, b""),
        (HEALTH + POST, b"HTTP/1.1 200"),
        (POST + b"Content-Length: 100\r\n\r\n{", b"HTTP/1.1 408"),
    ],
)
def test_an_idle_or_half_sent_connection_is_closed(address, sent, reply):
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read()[:12] == reply


def test_json_with_many_values_is_parsed_in_another_process(client, marked_text, monkeypatch):
    good, bad = {"text": marked_text, "ignored": [[]] * 500}, {"ids": [1] * 500 + ["private"]}
    bodies = [json.dumps(good), json.dumps(bad), json.dumps(good)[:-1]]

    def replies():
        headers = {"content-type": "application/json"}
        sent = [client.post("/v1/detect", content=body, headers=headers) for body in bodies]
        return [(reply.status_code, reply.text) for reply in sent]

    expected = replies()
    assert [status for status, _ in expected] == [200, 422, 422]
    monkeypatch.setattr(large_json, "MOST_VALUES_ON_THE_LOOP", 100)
    monkeypatch.delattr("starlette.requests.Request.json")
    assert replies() == expected


def test_a_file_too_many_is_too_large(client):
    files = [("files", (f"{number}.txt", b"words")) for number in range(1001)]
    assert client.post("/v1/detect/files", files=files).status_code == 413


def test_a_report_shows_no_secret(client, key):
    secret = json.loads(key.to_json())["secret"]["secret"]
    files = [("files", ("key.txt", key.to_json().encode("utf-16")))]
    page = client.post("/v1/report", data={"text": f"The secret is {secret}."}, files=files).text
    assert "The secret is ****" in page
    assert secret not in page


def test_keys_change_while_every_request_is_answered(key, marked_text, tmp_path, monkeypatch):
    monkeypatch.setattr(current, "SECONDS_BETWEEN_LOOKS", 0.01)
    Key.new(SMOLLM).save(tmp_path / "old.json")
    keys = current.CurrentKeys([tmp_path], Verifier)
    app = create_app(keys, Settings())
    with keys.watching(), TestClient(app, base_url="http://localhost") as client:

        def wait_for(verdict, health):
            for _ in range(3000):
                reply = client.post("/v1/detect", json={"text": marked_text})
                assert reply.status_code == 200
                if (reply.json()["verdict"], client.get("/healthz").json()) == (verdict, health):
                    return
                time.sleep(0.01)
            pytest.fail("the keys did not change")

        wait_for("not_detected", {"status": "ok"})
        key.save(tmp_path / "new.json")
        wait_for("detected", {"status": "ok"})
        (tmp_path / "new.json").write_text("{")
        wait_for("detected", {"status": "ok", "keys": "stale"})
        assert "pivotmark_keys_stale 1" in client.get("/metrics").text
        (tmp_path / "new.json").unlink()
        wait_for("not_detected", {"status": "ok"})
