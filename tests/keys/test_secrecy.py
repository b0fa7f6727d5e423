import base64
import json
import re
import traceback

import pyarrow.parquet as pq
import pytest
from marking import SMOLLM

from pivotmark import Document, Key, PivotmarkError, Verifier, load_keys, render_report
from pivotmark.keys.secrecy import Secrets

SECRET = "000102030405060708090a0b0c0d0e0f"
NUMBER = 7310582946118203377


def shows(output, secret):
    return str(secret)[2:14] in re.sub(r"\W", "", output).lower()


@pytest.mark.parametrize(
    "arguments",
    [
        "serve --key @",
        "detect --key @ -",
        "detect --key KEY @",
        "detect --key KEY --alpha @ -",
        "key show @",
        "key show KEY @",
        "key revoke @",
        "key export @ KEY",
        "key import vllm --tokenizer gpt2 --config @ -o -",
        "@",
    ],
)
def test_a_secret_given_as_an_argument_is_not_repeated(command, key, key_path, arguments):
    if "serve" in arguments:
        arguments += " --port 0"
    content = key.to_json()
    for given in (
        [content],
        content.split(),
        [SECRET],
        [json.dumps({"key": NUMBER})],
    ):
        parts = {"@": given, "KEY": [key_path]}
        done = command(*(each for part in arguments.split() for each in parts.get(part, [part])))
        assert done.status in (1, 2)
        assert not shows(done.out + done.err, SECRET)
        assert not shows(done.out + done.err, NUMBER)


@pytest.mark.parametrize("load", [Key.load, load_keys])
def test_contents_in_place_of_a_name_are_not_repeated(key, load):
    encoded = base64.b64encode(key.to_json().encode()).decode()
    for given in (key.to_json(), SECRET, encoded):
        with pytest.raises(PivotmarkError) as caught:
            load(given)
        printed = "".join(traceback.format_exception(caught.value))
        assert not shows(printed, SECRET)
        assert encoded[300:340] not in printed


def test_no_output_shows_a_secret_that_lies_among_the_documents(command, key, tmp_path):
    engine = Key.from_engine("vllm", {"key": NUMBER}, tokenizer=SMOLLM, name="engine")
    stranger = Key.new("alphabet:dna", settings={"secret": "feedface" * 4})
    (keys := tmp_path / "keys").mkdir()
    key.save(keys / "a.json")
    engine.save(keys / "b.json")
    (folder := tmp_path / "in").mkdir()
    for name, content in {
        "crlf.txt": key.to_json().replace("\n", "\r\n").encode(),
        "wide.txt": key.to_json().encode("utf-16"),
        "copy.json": key.to_json().encode(),
        "cut.txt": key.to_json()[60:].encode(),
        "stranger.md": f"Our new key:\n\n{stranger.to_json()}".encode(),
        "settings.txt": json.dumps(engine.export("vllm")).encode(),
        "key_file": b"%d\n" % NUMBER,
        "wrapped.txt": f"It is {SECRET[:9].upper()}\n> {SECRET[9:].upper()}.".encode(),
        "header.csv": f"{SECRET},b\n1,2\n".encode(),
        "named.jsonl": json.dumps({"id": NUMBER, "text": "Some words."}).encode(),
        f"{SECRET}.txt": b"Some words.",
    }.items():
        (folder / name).write_bytes(content)
    outputs = [
        command("detect", "--key", keys, folder, "--json"),
        command("detect", "--key", keys, folder, "--report", tmp_path / "report.html"),
    ]
    outputs.append(
        command("scan", "--key", keys, folder, SECRET, "-o", tmp_path / "scan", "--workers", 1)
    )
    scanned = (
        pq.read_table(tmp_path / "scan").to_pylist(),
        (tmp_path / "scan/_summary.html").read_text(),
    )
    report = (tmp_path / "report.html").read_text()
    assert "It is *********" in report
    for output in (report, str(scanned), *(done.out + done.err for done in outputs)):
        assert not any(shows(output, secret) for secret in (SECRET, NUMBER, "feedface" * 4))


def test_a_secret_in_a_text_is_masked_in_place_and_hides_no_mark(key, marked_text):
    verifier, document = Verifier(key), Document(f"{key.to_json()} {marked_text}")
    [(shown, result)] = verifier.check_each([document])
    assert result.detected
    salt = json.loads(key.to_json())["commitment_salt"]
    assert shown.text == document.text.replace(SECRET, "*" * 32).replace(salt, "*" * 64)
    assert not shows(render_report(verifier, [(document, result)]), SECRET)


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_secret_in_base64_is_masked(key, before):
    encoded = base64.b64encode((before + key.to_json()).encode()).decode()
    [(shown, _)] = Verifier(key).check_each([f"data:\n  key.json: {encoded}"])
    assert shown.text.count("*") >= 36


def test_a_name_confirms_no_guess_of_a_weak_secret():
    verifier = Verifier(Key.from_engine("vllm", {"key": 918273}, tokenizer=SMOLLM))
    [(shown, result)] = verifier.check_each([Document("918273 and 9182730", id="918273")])
    assert (shown.text, result.id) == ("****** and 9182730", "918273")


def test_ordinary_numbers_and_code_are_left_alone(key):
    text = '{"key": 5, "secret": "no", "keys": [1, 2]} 0123456789abcdef0123456789abcdef'
    [(shown, _)] = Verifier(key).check_each([text])
    assert shown.text == text


def test_a_bad_reference_is_named_without_its_secret(key):
    with pytest.raises(PivotmarkError, match="found") as caught:
        Verifier(key, reference=[Document(error=f"no column 'text' (found: '{SECRET[:30]}')")])
    assert not shows(str(caught.value), SECRET)


@pytest.mark.parametrize("cut", [slice(31), slice(1, 32), slice(24)])
def test_no_digit_is_left_of_a_secret_that_was_cut_short(cut):
    secret = "9f2c41d07be85a36c1e09d47f3b2865a"
    masked = Secrets([secret]).masked(f"sheet {secret[cut]} row 2")
    assert masked == f"sheet {'*' * len(secret[cut])} row 2"
