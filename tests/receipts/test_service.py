import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from pivotmark import check_receipt
from pivotmark.web.app import create_app
from pivotmark.web.settings import Settings

TOKEN = "a-token-for-the-tests"
TRUSTED = {"Authorization": f"Bearer {TOKEN}"}
JWKS = "/.well-known/jwks.json"


def client_of(verifier, signer, **settings):
    return TestClient(create_app(verifier, Settings(**settings), signer), "http://localhost")


@pytest.mark.usefixtures("office")
def test_every_route_signs_and_a_stranger_gets_the_verdict_only(verifier, signer, marked):
    with client_of(verifier, signer, public=True, token=TOKEN) as client:
        public = client.get(JWKS).json()
        for headers in ({}, TRUSTED):
            one = client.post("/v1/detect", json={"text": marked}, headers=headers)
            batch = {"documents": [{"text": marked}]}
            batch = client.post("/v1/detect/batch", json=batch, headers=headers)
            upload = {"files": {"files": ("ada.txt", marked)}, "headers": headers}
            files = client.post("/v1/detect/files", **upload)
            for row in (one.json(), *batch.json()["results"], *files.json()["results"]):
                claims = check_receipt(row.pop("receipt"), public, Path("class/ada.txt")).claims
                assert claims["result"] == row | ({"flagged": True} if headers else {})
                for private in ("log10_pvalue", "passages", "detected_by", verifier.keys[0].name):
                    assert (private in json.dumps(claims)) == bool(headers)
            table = client.post("/v1/detect/files?table=csv", **upload)
            assert '"detected"' in table.text
            assert ("p_value" in table.text) == bool(headers)
        assert client.post("/v1/detect/files?table=pdf", **upload).status_code == 422


def test_a_receipt_names_what_the_request_excluded(verifier, signer, marked, unmarked):
    batch = {"documents": [{"text": f"{marked} {unmarked}"}], "exclude": [marked]}
    with client_of(verifier, signer) as client:
        [row] = client.post("/v1/detect/batch", json=batch).json()["results"]
    claims = check_receipt(row["receipt"], signer.public()).claims
    assert claims["result"]["verdict"] == "not_detected"
    assert len(claims["settings"]["excluded"]) == 1


def test_the_public_key_needs_no_token_but_a_signer(verifier, signer, marked):
    with client_of(verifier, signer, token=TOKEN) as client:
        assert client.get(JWKS).json() == signer.public()
    with client_of(verifier, None) as client:
        assert client.get(JWKS).status_code == 404
        assert "receipt" not in client.post("/v1/detect", json={"text": marked}).json()
