import signal
import socket

import httpx
from marking import SMOLLM

TOKEN = "a-token-for-these-tests"


def test_the_command_keeps_its_limits_and_logs_nothing(serving, tmp_path, marked_text):
    (tmp_path / "token").write_text(f"{TOKEN}\r\n", encoding="utf-8-sig")
    options = ("--public", "--rate", "2", "--token-file", tmp_path / "token")
    with serving(*options) as (url, process), httpx.Client(trust_env=False, timeout=60) as client:

        def post(**headers):
            return client.post(f"{url}/v1/detect?q=a", json={"text": marked_text}, headers=headers)

        assert post(authorization=f"Bearer {TOKEN}").json()["passages"]
        replies = [post(**{"x-forwarded-for": f"192.0.2.{number}"}) for number in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_behind_a_named_proxy_each_client_has_its_own_limit(serving):
    options = ("--public", "--rate", "1", "--proxy", "127.0.0.1")
    with serving(*options) as (url, _), httpx.Client(trust_env=False, timeout=60) as client:
        replies = [
            client.post(f"{url}/v1/detect", json={"text": ""}, headers={"x-forwarded-for": address})
            for address in ("192.0.2.1", "192.0.2.2", "192.0.2.1")
        ]
    assert [reply.status_code for reply in replies] == [200, 200, 429]


def test_an_assisting_model_serves_too(serving, marked_text):
    with (
        serving("--assist", SMOLLM, "--test", "assisted") as (url, _),
        httpx.Client(trust_env=False) as client,
    ):
        row = client.post(f"{url}/v1/detect", json={"text": marked_text}, timeout=120).json()
    assert (row["verdict"], row["test"]) == ("detected", "assisted")


def test_a_taken_port_is_a_one_line_error(run, key_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--key", key_path, "--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert "Address already in use" in done.stderr


def test_a_missing_token_file_is_a_one_line_error(run, key_path, tmp_path):
    done = run("serve", "--key", key_path, "--token-file", tmp_path / "none")
    assert done.returncode == 2
    assert "cannot read the token file" in done.stderr
