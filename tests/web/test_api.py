import html
import io
import json
import re
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from web.stub_readers import read_badly

from pivotmark import Document
from pivotmark.web import uploads

PLAIN = " ".join(f"Parcel {number * 37} left dock {number}." for number in range(40))
JSON = {"content-type": "application/json"}


def upload(client, *files, **fields):
    return client.post("/v1/detect/files", files=[("files", file) for file in files], data=fields)


def verdicts(reply):
    return [row["verdict"] for row in reply.json()["results"]]


def test_detect_gives_the_librarys_row(client, verifier, marked_text):
    row = client.post("/v1/detect", json={"text": marked_text, "id": 7}).json()
    assert row == verifier.check(Document(marked_text, id=7)).to_dict()
    assert row["verdict"] == "detected"


def test_the_verdict_is_about_the_text_whatever_ids_stand_beside_it(client, marked_text):
    row = client.post("/v1/detect", json={"text": marked_text, "ids": list(range(99))}).json()
    assert (row["verdict"], row["tokens"]) == ("detected", 200)


def test_a_batch_keeps_its_order_and_survives_bad_rows(client, marked_text):
    rows = [{"text": PLAIN}, {}, {"text": marked_text}, {"ids": [-1, 10**30]}, {"text": ""}]
    reply = client.post("/v1/detect/batch", json={"documents": rows})
    assert verdicts(reply) == ["not_detected", "error", "detected", "error", "too_short"]


def test_half_an_emoji_is_checked_and_returned(client, marked_text):
    body = json.dumps({"text": marked_text + "\ud83d", "id": "\ud83d"})
    row = client.post("/v1/detect", content=body, headers=JSON).json()
    assert (row["id"], row["verdict"]) == ("\ud83d", "detected")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"text": ["private"]}', 422, "body.text"),
        (b'{"ids": ["private"]}', 422, "body.ids.0"),
        (b'{"private": "words"}', 422, "neither 'text' nor 'ids'"),
        (b'{"text": "private', 422, "not valid JSON"),
        (b'"private"', 422, "body"),
        (b'{"text": "private \xff"}', 400, "parsing"),
        pytest.param(b"[" * 100_000, 400, "parsing", id="deep"),
    ],
)
def test_bad_bodies_are_named_but_not_echoed(client, body, status, cause):
    reply = client.post("/v1/detect", content=body, headers=JSON)
    assert reply.status_code == status
    assert cause in reply.json()["error"]
    assert "private" not in reply.text


def test_a_wrong_content_type_names_the_right_one(client):
    assert "application/json" in client.post("/v1/detect", data={"text": "a"}).json()["error"]
    assert "multipart" in client.post("/v1/detect/files", json={"text": "a"}).json()["error"]


def test_uploads_give_a_row_for_each_document(client, marked_text):
    word, saved = docx.Document(), io.BytesIO()
    word.add_paragraph(marked_text)
    word.save(saved)
    rows = f"{json.dumps({'body': PLAIN})}\n{json.dumps({'body': marked_text})}\n"
    files = [("essay.docx", saved.getvalue()), ("torn.pdf", b"%PDF-1.7"), ("log.jsonl", rows)]
    reply = upload(client, *files, column="body")
    assert verdicts(reply) == ["detected", "error", "not_detected", "detected"]
    assert reply.json()["results"][0]["id"] == "essay.docx"


def test_a_form_that_is_cut_short_is_refused(client):
    files = [("files", ("a.txt", PLAIN)), ("files", ("b.txt", PLAIN))]
    whole = client.build_request("POST", "/v1/detect/files", files=files)
    media = {"content-type": whole.headers["content-type"]}
    reply = client.post(whole.url, content=whole.read()[:-100], headers=media)
    assert reply.json() == {"error": "the upload was broken off"}


def test_a_large_upload_stays_off_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *args, **kwargs: pytest.fail("spooled"))
    page = f"<!-- {'x' * 3_000_000} --><p>{PLAIN}</p>"
    assert verdicts(upload(client, ("page.html", page))) == ["not_detected"]


def test_an_archive_that_swells_is_an_error(client):
    saved, swollen = io.BytesIO(), io.BytesIO()
    docx.Document().save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + b" " * 10**8 * (name == "word/document.xml"))
    [row] = upload(client, ("swollen.docx", swollen.getvalue())).json()["results"]
    assert "swells" in row["error"]


def test_a_reader_that_crashes_costs_only_its_file(client, monkeypatch):
    monkeypatch.setattr(uploads, "read_within", read_badly)
    reply = upload(client, ("crash.txt", PLAIN), ("fine.txt", PLAIN))
    assert verdicts(reply) == ["error", "not_detected"]


def test_a_reader_that_hangs_is_stopped(client, monkeypatch):
    monkeypatch.setattr(uploads, "read_within", read_badly)
    monkeypatch.setattr(uploads, "SECONDS_TO_READ", 1)
    [row] = upload(client, ("hang.txt", PLAIN)).json()["results"]
    assert row["error"] == "the upload was not read within 1 s"


def test_a_long_check_does_not_hold_up_a_page(client_of, verifier, monkeypatch):
    begun, page_answered, check_many = threading.Event(), threading.Event(), verifier.check_many

    def wait_if_long(documents):
        if len(documents[0].text) > len(PLAIN):
            begun.set()
            assert page_answered.wait(20)
        return check_many(documents)

    monkeypatch.setattr(verifier, "check_many", wait_if_long)
    client = client_of()
    with ThreadPoolExecutor(1) as thread:
        book = thread.submit(client.post, "/v1/detect", json={"text": PLAIN * 100})
        assert begun.wait(20)
        assert client.post("/v1/detect", json={"text": PLAIN}).status_code == 200
        page_answered.set()
        assert book.result().status_code == 200


def test_a_failure_logs_its_place_but_not_the_text(client_of, verifier, monkeypatch, caplog):
    monkeypatch.setattr(verifier, "check_many", lambda documents: int(documents[0].text))
    reply = client_of().post("/v1/detect", json={"text": PLAIN})
    assert reply.status_code == 500
    assert "ValueError" in caplog.text
    assert "Parcel" not in caplog.text + reply.text


def test_metrics_count_verdicts_and_known_routes_only(client, marked_text):
    client.post("/v1/detect", json={"text": marked_text})
    client.get("/some-private-path")
    metrics = client.get("/metrics").text
    assert 'pivotmark_documents_total{verdict="detected"} 1.0' in metrics
    assert 'pivotmark_requests_total{route="/v1/detect",status="200"} 1.0' in metrics
    assert "private" not in metrics


def test_the_docs_cover_every_route_and_field_and_name_no_other_host(client, marked_text):
    schema, page = client.get("/openapi.json").json(), client.get("/docs").text
    row = client.post("/v1/detect", json={"text": marked_text}).json()
    assert set(row) <= set(schema["components"]["schemas"]["FullResult"]["properties"])
    assert all(path in page for path in schema["paths"])
    assert not re.search(r"https?://", page + client.get("/").text)


def test_the_docs_explain_every_field_limit_and_status(client_of):
    client = client_of(public=True, token="a-token-for-these-tests", rate=77, max_body=3_000_000)
    models = client.get("/openapi.json").json()["components"]["schemas"].values()
    fields = [field for model in models for field in model["properties"].values()]
    page = html.unescape(client.get("/docs").text)
    assert all(field["description"] in page for field in fields)
    assert all(f">{said}<" in page for said in ("3 MB", "2 MB", "77", "413", "429", "503"))


def test_a_row_of_the_wrong_shape_spoils_only_itself(client):
    rows = [{"text": 5, "id": "a"}, {"text": PLAIN}, 7, {"ids": ["x"] * 300_000, "id": [1]}]
    for sent in (rows[:3], rows):  # the longer is parsed in another process
        results = client.post("/v1/detect/batch", json={"documents": sent}).json()["results"]
        assert [row["verdict"] == "error" for row in results] == [r is not rows[1] for r in sent]
        assert (results[0]["id"], results[0]["error"][:5]) == ("a", "text:")


def test_only_a_trusted_caller_has_text_compared_or_excluded(client_of, marked_text):
    trusted, public = client_of(), client_of(public=True)
    essays = [{"text": f"{marked_text} {PLAIN}"}, {"text": marked_text}]
    files = [(f"{number}.txt", essay["text"]) for number, essay in enumerate(essays)]

    def batch(client, **more):
        return client.post("/v1/detect/batch", json={"documents": essays, **more})

    assert upload(trusted, *files).json()["results"][0]["own"]["verdict"] == "not_detected"
    assert batch(trusted).json()["results"][0]["shared_with"] == 1
    assert "shared_with" not in batch(trusted, compare=False).json()["results"][0]
    assert verdicts(batch(trusted, exclude=[marked_text])) == ["not_detected", "too_short"]
    assert verdicts(batch(trusted)) == ["detected", "detected"]
    assert batch(trusted, exclude=["a"]).status_code == 422
    assert batch(public).json()["results"][0] == {"id": None, "verdict": "detected"}
    assert upload(public, *files, exclude=marked_text).status_code == 403


def test_columns_are_offered_and_no_option_of_the_command_is_named(client):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("r.jsonl", json.dumps({"who": "Ann", "reply": {"body": PLAIN}}))
    files = [("x.zip", saved.getvalue()), ("t.csv", "id,text\n1,a\n"), ("e.txt", PLAIN)]
    reply = client.post("/v1/columns", files=[("files", file) for file in files])
    assert reply.json()["files"] == [
        {"columns": ["who", "reply.body"], "must_choose": True, "is_result": False},
        {"columns": ["id", "text"], "must_choose": False, "is_result": False},
        {"columns": [], "must_choose": False, "is_result": False},
    ]
    assert upload(client, files[0]).json()["results"][0]["error"].endswith("field 'column'")


def test_every_column_of_an_uploaded_archive_is_checked(client, marked_text):
    row = {"who": "Ann", "first": PLAIN, "second": marked_text}
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("r.jsonl", json.dumps(row))
    file = ("x.zip", saved.getvalue())
    reply = upload(client, file, column=["first", "second"], id_column="who")
    assert [(each["id"], each["verdict"]) for each in reply.json()["results"]] == [
        ("x.zip/r.jsonl: Ann: first", "not_detected"),
        ("x.zip/r.jsonl: Ann: second", "detected"),
    ]
    assert upload(client, file, id_column=["who", "first"]).status_code == 422


def test_rows_of_two_uploads_with_one_id_are_told_apart(client):
    reply = upload(client, ("a.csv", "id,text\n1,One.\n"), ("b.csv", "id,text\n1,Two.\n"))
    assert [row["id"] for row in reply.json()["results"]] == ["1", "b.csv: 1"]
