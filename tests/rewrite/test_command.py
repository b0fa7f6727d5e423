import asyncio
import json
import re

import numpy as np
import pytest
from marking import word_key

from pivotmark import Verifier, render_review, rewrite_text
from pivotmark.rewrite.wordings import wordings_from

KEY = word_key(0)
SHORT = "The huge mill doctors often assist the brave farm stories in winter."


@pytest.fixture
def call(command, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KEY.save("key.json")

    def call(text, *args):
        (tmp_path / "in.md").write_bytes(text.encode())
        return command("rewrite", "in.md", "--key", "key.json", "--upstream", endpoint.url, *args)

    return call


def test_any_chat_endpoint_marks_a_text(call, endpoint, prose, tmp_path, monkeypatch):
    monkeypatch.setenv("PIVOTMARK_UPSTREAM_TOKEN", "sk-test")
    done = call(f"# Title\r\n\r\n{prose}\r\n", "-o", "out.md", "--review", "r.html", "--json")
    text, row = (tmp_path / "out.md").read_bytes().decode(), json.loads(done.out)
    assert not done.status
    assert (text[:11], text[-3:]) == ("# Title\r\n\r\n", ".\r\n")
    assert row["log10_pvalue"] == Verifier(KEY).check(text).log10_pvalue < -4
    edits = [edit for part in row["parts"] for edit in part["edits"]]
    assert (tmp_path / "r.html").read_text().count("<ins>") == len(edits) > 0
    assert {(token, body["model"]) for token, body in endpoint.seen} == {("Bearer sk-test", "only")}
    assert not any("logprobs" in body for _, body in endpoint.seen)


def test_a_result_that_is_not_detected_is_given_with_status_1(call):
    done = call(f"{SHORT} Ships sailed north.")
    assert done.status == 1
    assert done.out.endswith(". Ships sailed north.")
    assert "of 2 sentences" in done.err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: f"\t{text}", "indented by a tab"),
        (str.upper, "words in capitals"),
        (lambda text: rewrite_text(text, KEY).text, "mark already"),
    ],
)
def test_it_says_why_nothing_changed(call, prose, change, cause):
    done = call(text := change(prose))
    assert (done.out, cause in done.err) == (text, True)


@pytest.mark.parametrize(("title", "used", "unused"), [("Ann’s", "’", "'"), ("“Ann's”", "'", "’")])
def test_new_words_get_the_apostrophe_of_the_whole_text(
    no_judges, prose, monkeypatch, title, used, unused
):
    def contractions_only(before, original, offered):
        return np.array([0.01 if {*"'’"} & {*edit.new} else 1 for edit in offered])

    monkeypatch.setattr("pivotmark.rewrite.risk.Risks", lambda: contractions_only)
    text = prose.replace("The ", "We do not know that it is ")
    _, body = rewrite_text(f"# {title} farm\n{text}", KEY).text.split("\n")
    assert (used in body, unused in body) == (True, False)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("-o", "in.md"), "never writes over"),
        (("--review", "key.json"), "never writes over"),
        (("-o", "a", "--review", "./a"), "the same file"),
        (("-o", "nowhere/out.md"), "cannot write"),
        (("--attempts", 0), "attempts must be"),
        (("--min-similarity", 2), "from 0 to 1"),
        (("--max-risk", "nan"), "above 0"),
    ],
)
def test_a_wrong_call_asks_nothing_and_leaves_the_input(call, endpoint, tmp_path, args, cause):
    done = call(SHORT, *args)
    assert (done.status, done.out, done.err.count("\n"), endpoint.seen) == (2, "", 1, [])
    assert cause in done.err
    assert (tmp_path / "in.md").read_text() == SHORT


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (401, {"error": {"message": "sk-test is wrong"}}, "is wrong; set PIVOTMARK_UPSTREAM_TOKEN"),
        (200, {"choices": []}, "shape of the OpenAI API"),
    ],
)
def test_a_failing_endpoint_leaves_no_file_and_shows_no_token(
    call, endpoint, tmp_path, monkeypatch, status, reply, cause
):
    monkeypatch.setenv("PIVOTMARK_UPSTREAM_TOKEN", "sk-test")
    endpoint.instead = lambda body: (status, reply)
    done = call(SHORT, "-o", "out.md")
    assert (done.status, cause in done.err, "sk-test" in done.err) == (2, True, False)
    assert not (tmp_path / "out.md").exists()


@pytest.mark.parametrize(
    "refusal",
    [(400, {"error": "no max_tokens"}), (200, {"choices": [{"message": {"content": None}}]})],
)
def test_a_model_that_reasons_is_asked_without_settings(endpoint, refusal, reword):
    endpoint.instead = lambda body: refusal if "max_tokens" in body else None
    assert wordings_from(None, endpoint.url)(SHORT) == [reword(SHORT)] * 8


def test_a_busy_endpoint_is_waited_for_even_inside_an_event_loop(endpoint, monkeypatch, reword):
    monkeypatch.setattr("pivotmark.rewrite.wordings._WAITS", (0,))
    refusals = iter([(429, {"error": "slow down"})])
    endpoint.instead = lambda body: next(refusals, None)

    async def main():
        return wordings_from(None, endpoint.url)(SHORT)

    assert asyncio.run(main()) == [reword(SHORT)] * 8
    assert len(endpoint.seen) == 9


def test_no_model_need_be_named(no_judges, prose):
    assert rewrite_text(prose, KEY).result.detected


def test_users_text_stays_text_on_the_page(no_judges, prose):
    done = rewrite_text(prose.replace(".", " <img/src=x> \u202e."), KEY)
    page = render_review(done)
    assert page.count("&lt;img/src=x&gt;") == 2 * len(done.similarities) > 0
    assert "<img" not in page
    assert "\u202e" not in page


def test_every_output_says_that_the_text_was_rewritten(call, command, prose, tmp_path):
    call(prose, "-o", "out.md")
    command("signer", "new", "--name", "Office", "-o", "signer.json")
    (tmp_path / "public.json").write_text(command("signer", "public", "signer.json").out)
    outputs = ("--report", "r.html", "--table", "t.csv", "--receipts", "signed")
    done = command("detect", "out.md", "--key", "key.json", "--signer", "signer.json", *outputs)
    receipt = command("receipt", "check", "--public", "public.json", "signed/out.md.jws")
    files = [(tmp_path / name).read_text() for name in ("r.html", "t.csv")]
    for shown in (" ".join(each.split()) for each in (done.out, receipt.out, *files)):
        assert "marked after it was written" in shown
        assert not re.search("(from|of) a (language )?model", shown)
