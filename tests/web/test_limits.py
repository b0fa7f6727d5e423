import asyncio
from contextlib import ExitStack

import pytest
from starlette.exceptions import HTTPException

from pivotmark.web import capacity
from pivotmark.web.batcher import Batcher
from pivotmark.web.capacity import Capacity
from pivotmark.web.rate_limit import RateLimit

TOKEN = "a-token-for-these-tests"


def batch(client, count, **options):
    return client.post("/v1/detect/batch", json={"documents": [{"text": "a"}] * count}, **options)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    ("route", "media"),
    [("/v1/detect", "application/json"), ("/v1/report", "multipart/form-data; boundary=b")],
)
def test_an_oversized_body_is_refused(client_of, declared, route, media):
    body = b" " * 2_000_000
    reply = client_of(max_body=1_000_000).post(
        route, content=body if declared else iter([body]), headers={"content-type": media}
    )
    assert (reply.status_code, reply.json()) == (
        413,
        {"error": "this request may hold at most 1 MB"},
    )


def test_too_many_documents_are_refused_however_they_come(client):
    assert batch(client, 1000).status_code == 200
    assert batch(client, 1001).status_code == 413
    table = {"files": ("rows.csv", "text\n" + "a row\n" * 1001)}
    assert "1,000 documents" in client.post("/v1/detect/files", files=table).json()["error"]


def test_a_text_that_fits_the_stated_size_is_accepted(client):
    text = "Parcel left." + " " * 15_000_000
    assert client.post("/v1/detect/files", files={"files": ("a.txt", text)}).status_code == 200


def test_the_public_may_not_send_a_library(client_of):
    client = client_of(public=True)
    for size, cause in [(1_000_001, "1,000,000 characters"), (3_000_000, "2 MB")]:
        assert cause in client.post("/v1/detect", json={"text": "a" * size}).json()["error"]
    padded = {"files": ("page.html", f"<!-- {'x' * 3_000_000} --><p>Hello</p>")}
    for route in ("/v1/detect/files", "/v1/report"):
        assert client.post(route, files=padded).status_code == 200


def test_the_rate_limit_counts_documents_and_spares_the_token(client_of):
    client = client_of(public=True, rate=5, token=TOKEN)
    assert batch(client, 3).status_code == 200
    refused = client.post("/v1/report", files={"files": ("rows.csv", "text\na\nb\nc\nd\n")})
    assert refused.status_code == 429
    assert int(refused.headers["retry-after"]) > 0
    assert batch(client, 1).status_code == 200
    assert batch(client, 50, headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_a_batch_that_no_wait_would_admit_is_too_large(client_of):
    assert batch(client_of(public=True, rate=5), 6).status_code == 413


def test_waiting_as_told_is_enough():
    now = 0.0
    limit = RateLimit(60, clock=lambda: now)

    def request(documents):
        limit.charge("192.0.2.1", 1)
        limit.charge("192.0.2.1", documents, prepaid=1)

    request(55)
    with pytest.raises(HTTPException) as refused:
        request(20)
    now += int(refused.value.headers["Retry-After"])
    request(20)
    with pytest.raises(HTTPException):
        request(1)


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"),
        ("::ffff:192.0.2.1", "192.0.2.1", "::ffff:192.0.2.2"),
    ],
)
def test_a_subscriber_has_one_bucket(first, same, other):
    limit = RateLimit(1)
    limit.charge(first, 1)
    limit.charge(other, 1)
    with pytest.raises(HTTPException):
        limit.charge(same, 1)


def test_the_rate_limit_forgets_the_longest_silent():
    limit = RateLimit(1, most_clients=2)
    for number in (1, 2, 3, 1):
        limit.charge(f"192.0.2.{number}", 1)
    with pytest.raises(HTTPException):
        limit.charge("192.0.2.3", 1)


@pytest.mark.parametrize(("size", "places"), [(100_000, 8), (3_000, capacity.MOST_REQUESTS)])
def test_a_full_service_refuses_and_then_recovers(size, places):
    async def receive():
        return {"type": "http.request", "body": bytes(size)}

    async def fill(room, count):
        with ExitStack() as held:
            for _ in range(count):
                await held.enter_context(room.reserve(receive, 0, size))()

    room = Capacity(100_000)
    with pytest.raises(HTTPException, match="503"):
        asyncio.run(fill(room, places + 1))
    asyncio.run(fill(room, places))


def test_a_body_that_never_comes_times_out(monkeypatch):
    async def wait():
        with Capacity(10).reserve(asyncio.Event().wait, 0, 10) as receive:
            await receive()

    monkeypatch.setattr(capacity, "SECONDS_TO_SEND", 0.01)
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(wait())


def test_checks_that_arrive_together_share_a_call_but_not_a_failure():
    calls = []

    def check_many(numbers):
        calls.append(numbers)
        return [12 // number for number in numbers]

    async def together(*numbers):
        batcher = Batcher(check_many)
        batcher.check(6).cancel()
        return await asyncio.gather(*map(batcher.check, numbers), return_exceptions=True)

    assert asyncio.run(together(1, 2, 3)) == [12, 6, 4]
    assert calls == [[1, 2, 3]]
    first, failed, last = asyncio.run(together(1, 0, 3))
    assert (first, type(failed), last) == (12, ZeroDivisionError, 4)
