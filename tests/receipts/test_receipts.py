import base64
import hashlib
import io
import json
import zipfile
from pathlib import Path

import jwt
import pytest
from joserfc import jwk, jws
from marking import word_key

from pivotmark import (
    Document,
    InvalidReceipt,
    Issuer,
    Key,
    PivotmarkError,
    Signer,
    Verifier,
    check_receipt,
    read_inputs,
)
from pivotmark.receipts.explaining import explained
from pivotmark.receipts.folder import file_name, zipped
from pivotmark.receipts.signer import TYPE

DATA = Path(__file__).parents[1] / "data"
GOLDEN = DATA / "receipt-1"


def receipts(signer, verifier, documents, **options):
    issuer = Issuer(signer, verifier, **options)
    return [issuer.sign(*pair) for pair in verifier.check_together(documents)]


def said(*arguments, **options):
    return dict(explained(check_receipt(*arguments, **options)))


def test_the_golden_receipt(monkeypatch):
    monkeypatch.chdir(GOLDEN)
    monkeypatch.setattr("pivotmark.receipts.issuing.__version__", "0.1.0")
    signer, verifier = Signer.load("signer.json"), Verifier(Key.load("key.json"))
    assert signer.id == "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"  # RFC 8037, A.3
    [pair] = verifier.check_each(read_inputs("answer.txt"))
    stored = Path("answer.txt.jws").read_text()
    assert Issuer(signer, verifier, public=True).sign(*pair, at=1798761600) == stored
    assert check_receipt(stored, signer.public(), Path("answer.txt")).claims["iss"] == "Example"


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_another_jose_library_verifies_it(signer, verifier, marked):
    [receipt] = receipts(signer, verifier, [marked])
    keys = jwk.KeySet.import_key_set(signer.public())
    signed = jws.deserialize_compact(receipt, keys, ["EdDSA"])
    claims = json.loads(signed.payload)
    assert signed.protected == {"typ": TYPE, "alg": "EdDSA", "kid": keys.keys[0].thumbprint()}
    assert claims["content"] == {"text_sha256": hashlib.sha256(marked.encode()).hexdigest()}
    assert claims["result"] == verifier.check(marked).to_dict() | {"flagged": True}
    assert claims["keys"]["detected_by"] == verifier.keys[0].commitment


def test_any_change_is_refused(signer, verifier, marked):
    [receipt] = receipts(signer, verifier, [marked], public=True)
    for place, letter in enumerate(receipt):
        changed = receipt[:place] + "AB"[letter == "A"] + receipt[place + 1 :]
        with pytest.raises(InvalidReceipt):
            check_receipt(changed, signer.public())
    with pytest.raises(InvalidReceipt, match="another signer"):
        check_receipt(receipt, Signer.new().public())
    both = {"keys": Signer.new().public()["keys"] + signer.public()["keys"]}
    assert check_receipt(f"{receipt[:70]}\r\n{receipt[70:]}\n", both).signer_id == signer.id


def test_only_its_own_algorithm_type_and_version_hold(signer, verifier, marked):
    public = signer.public()
    claims = check_receipt(*receipts(signer, verifier, [marked]), public).claims
    raw = base64.urlsafe_b64decode(public["keys"][0]["x"] + "=")
    for token, cause in [
        (jwt.encode(claims, None, "none", {"typ": TYPE}), "not signed with Ed25519"),
        (jwt.encode(claims, raw.hex(), "HS256", {"typ": TYPE}), "not signed with Ed25519"),
        (jwt.encode(claims, signer._private, "EdDSA"), "not a receipt"),
        (signer.sign(claims | {"pivotmark_receipt": 2}), "upgrade"),
        (signer.sign(claims | {"content": None}), "missing"),
        ("", "damaged"),
    ]:
        with pytest.raises(InvalidReceipt, match=cause):
            check_receipt(token, public)
    for wrong in (
        signer.to_json(),
        "{}",
        '{"keys": 1}',
        '{"crv": "Ed25519", "kty": "OKP", "x": 1}',
    ):
        with pytest.raises(PivotmarkError, match="public key"):
            check_receipt(signer.sign(claims), wrong)


def test_a_file_a_member_and_a_row_are_matched(signer, verifier, marked, unmarked, tmp_path):
    def saved(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    def matched(receipt, document):
        return check_receipt(receipt, signer.public(), document).document

    essay, archive = saved("essay.txt", marked), tmp_path / "class.zip"
    with zipfile.ZipFile(archive, "w") as package:
        package.write(essay, "ada.txt")
    table = saved("quiz.csv", f"Name,Q1\nAda,{marked}\nBo,{unmarked}\n")
    member, pasted = receipts(signer, verifier, [*read_inputs(archive), marked])
    row, _ = receipts(signer, verifier, read_inputs(table, column="Q1"))
    from_an_editor = saved("mine.txt", f"\ufeff{marked}\r\n")

    assert "is the very file" in matched(member, essay)
    assert "holds the very file" in matched(member, archive)
    assert "one of its 2 texts" in matched(row, table)
    assert all(matched(receipt, marked) for receipt in (member, pasted, row))
    assert all(matched(receipt, from_an_editor) for receipt in (pasted, row))
    for receipt, document in [
        (member, from_an_editor),
        (pasted, f"{marked}."),
        (row, saved("other.txt", unmarked)),
        (row, saved("swapped.csv", f"Name,Q1\nBo,{marked}\nAda,{unmarked}\n")),
    ]:
        with pytest.raises(InvalidReceipt):
            matched(receipt, document)


def test_ids_are_matched_and_an_unread_document_is_not(signer, key):
    ids, unread = receipts(signer, Verifier(key), [[1, 2, 3], Document(error="it is damaged")])
    assert check_receipt(ids, signer.public(), Document(ids=[1, 2, 3])).document
    assert "it is damaged" in said(unread, signer.public())["Verdict"]
    for receipt in (ids, unread):
        with pytest.raises(InvalidReceipt):
            check_receipt(receipt, signer.public(), Document(ids=[1, 23]))


@pytest.mark.parametrize("others", [1, 40])
def test_a_detection_must_rest_on_a_published_key(signer, verifier, marked, others):
    keys = [*verifier.keys, *(word_key(100 + n) for n in range(others))]
    own, *rest = (key.commitment for key in keys)
    [full], [public] = (receipts(signer, Verifier(keys), [marked], public=p) for p in (False, True))
    assert len(public) < 1000
    assert check_receipt(full, signer.public(), commitments=own).committed == 1
    assert check_receipt(public, signer.public(), commitments=[own, *rest]).committed == len(keys)
    for receipt, given in [(full, rest), (public, rest), (public, own), (public, [])]:
        with pytest.raises(InvalidReceipt, match="commitment"):
            check_receipt(receipt, signer.public(), commitments=given)


def test_a_key_without_a_salt_shows_no_commitment(signer, unmarked):
    [receipt] = receipts(signer, Verifier(Key.load(DATA / "format-1/key.json")), [unmarked])
    assert "names no commitment" in said(receipt, signer.public())["Key"]
    with pytest.raises(InvalidReceipt, match="no commitment"):
        check_receipt(receipt, signer.public(), commitments="0" * 64)


def test_it_tells_of_excluded_and_shared_text(signer, verifier, marked, unmarked):
    essays = [f"{marked}\n\n{unmarked}", marked]
    receipt, _ = receipts(signer, verifier, essays)
    assert "not flagged" in said(receipt, signer.public())["Shared"]
    receipt, _ = receipts(signer, verifier.excluding([Document(marked, id="task.txt")]), essays)
    lines = said(receipt, signer.public())
    assert "task.txt" in lines["Left out"]
    assert lines["Verdict"].startswith("No watermark")


def test_a_text_that_holds_a_secret(signer, verifier, marked):
    secret = signer.secret_value()
    long, short = Document(f"{marked} {secret}", id=secret, row_name=secret), f"It is {secret}"
    of_long, of_short = receipts(signer, verifier, [long, short])
    assert secret not in str(check_receipt(of_long, signer.public(), long.text).claims)
    assert check_receipt(of_short, signer.public()).claims["content"] == {}
    # To a stranger, a missing hash would confirm a guess.
    public = Issuer(signer, verifier, public=True).sign(short, verifier.check(short))
    assert check_receipt(public, signer.public(), short).document


def test_file_names_are_safe_and_unique():
    names = [
        "../../x",
        "/etc/x",
        "C:\\x",
        "CON",
        "nul.txt",
        "",
        None,
        ".",
        "-r",
        "é" * 500,
        "a\0\n",
    ]
    names += ["a", "A", "a", "a-2", "e\u0301", "é", "\ud800", 7]
    given = zipfile.ZipFile(io.BytesIO(zipped((name, "x") for name in names))).namelist()
    assert len({name.casefold() for name in given}) == len(names)
    for name in given:
        assert len(name.encode()) < 200
        assert name[0] not in ".-"
        assert not set(name) & set('/\\:*?"<>|\0\n')
    assert (file_name("CON"), file_name("李明.docx")) == ("_CON.jws", "李明.docx.jws")
