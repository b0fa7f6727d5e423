import pytest
from fastapi.testclient import TestClient
from marking import marked_words, numbered_key

from pivotmark import PivotmarkError, Verifier
from pivotmark.verify.result import Result
from pivotmark.web.app import create_app
from pivotmark.web.settings import Settings

TOKEN = "a-token-for-these-tests"
BEARER = {"authorization": f"Bearer {TOKEN}"}
PAGE = {"text": "A few words."}


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": ""},
        {"host": "localhost.example"},
        {"allowed_hosts": ("check.example",)},
        {"proxies": ("127.0.0.1",)},
    ],
)
def test_other_machines_need_a_token_or_public_mode(settings):
    with pytest.raises(PivotmarkError, match="--public"):
        Settings(**settings)
    assert not Settings(**settings, public=True).is_open
    assert TOKEN not in repr(Settings(**settings, token=TOKEN))


@pytest.mark.parametrize("token", ["", "short", "long enough but with spaces"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(PivotmarkError, match="at least 16"):
        Settings(token=token)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "LOCALHOST:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "rebound.example"}, 400),
        ({"host": "localhost.rebound.example"}, 400),
        ({"host": "[broken"}, 400),
        ({"origin": "http://localhost"}, 200),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-origin"}, 200),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}, 403),
        ({"x-forwarded-for": "192.0.2.1"}, 403),
    ],
)
def test_foreign_hosts_and_other_sites_are_refused(client, headers, status):
    assert client.post("/v1/detect", json=PAGE, headers=headers).status_code == status


def test_a_link_from_another_site_opens_the_page_but_no_frame_may(client):
    reply = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert (reply.status_code, reply.headers["x-frame-options"]) == (200, "DENY")


def test_named_hosts_narrow_an_outside_address(client_of):
    anywhere = client_of(host="0.0.0.0", public=True)
    named = client_of(host="0.0.0.0", public=True, allowed_hosts=("Check.example",))
    assert anywhere.get("/healthz", headers={"host": "a.example"}).status_code == 200
    assert named.get("/healthz", headers={"host": "a.example"}).status_code == 400
    assert named.get("/healthz", headers={"host": "check.example"}).status_code == 200


def test_only_the_empty_pages_the_health_check_and_the_public_key_need_no_token(client_of):
    client = client_of(token=TOKEN)
    answered = {
        route.path
        for route in client.app.routes
        if client.request(min(route.methods), route.path).status_code != 401
    }
    assert answered == {"/", "/docs", "/openapi.json", "/healthz", "/.well-known/jwks.json"}


@pytest.mark.parametrize("public", [False, True])
def test_only_the_right_token_gives_scores(client_of, public):
    client = client_of(token=TOKEN, public=public)
    assert "log10_pvalue" in client.post("/v1/detect", json=PAGE, headers=BEARER).json()
    for wrong in (f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer", ""):
        reply = client.post("/v1/detect", json=PAGE, headers={"authorization": wrong})
        assert reply.status_code == 401


def test_the_public_gets_the_verdict_alone_on_every_route(client_of, marked_text, monkeypatch):
    to_dict = Result.to_dict
    monkeypatch.setattr(Result, "to_dict", lambda result: to_dict(result) | {"new_field": 1})
    client, row = client_of(public=True), {"id": "a.txt", "text": marked_text}
    expected = {"id": "a.txt", "verdict": "detected"}
    assert client.post("/v1/detect", json=row, headers=BEARER).json() == expected
    for reply in (
        client.post("/v1/detect/batch", json={"documents": [row]}),
        client.post("/v1/detect/files", files={"files": ("a.txt", marked_text)}),
    ):
        assert reply.json() == {"results": [expected]}


def test_the_public_never_sees_a_payload():
    key = numbered_key(0, "payload")
    text = marked_words(key.with_payload(54321), 200)
    app = create_app(Verifier(key), Settings(public=True, token=TOKEN))
    with TestClient(app, base_url="http://localhost") as client:
        assert (
            client.post("/v1/detect", json={"text": text}, headers=BEARER).json()["payload"]
            == 54321
        )
        assert client.post("/v1/detect", json={"text": text}).json() == {
            "id": None,
            "verdict": "detected",
        }
        page = client.post("/v1/report", files={"files": ("a.txt", text)}).text
        assert "detected" in page
        assert "54321" not in page


def test_the_public_page_is_the_same_whatever_the_evidence(client_of, key, marked_text):
    client = client_of(public=True)
    pages = {
        client.post("/v1/report", files={"files": ("a.txt", text)}).text
        for text in (marked_text, marked_text[: len(marked_text) // 2])
    }
    [page] = pages
    assert "Watermark detected" in page
    assert key.id not in page


def test_the_public_cannot_choose_the_level(client_of):
    body = {"ids": list(range(200)), "alpha": 0.999999}
    reply = client_of(public=True).post("/v1/detect?alpha=0.999999", json=body)
    assert reply.json()["verdict"] == "not_detected"


def test_public_metrics_tell_nothing_of_texts(client_of, marked_text):
    client = client_of(public=True, token=TOKEN)
    client.post("/v1/detect", json={"text": marked_text})
    samples = [line for line in client.get("/metrics").text.splitlines() if line[0] != "#"]
    assert samples
    assert all(line.startswith("pivotmark_requests_") for line in samples)
    assert 'verdict="detected"' in client.get("/metrics", headers=BEARER).text
