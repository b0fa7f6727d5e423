import json
import re
from itertools import count
from types import SimpleNamespace

import pytest
from every_scheme import CASES, key_of
from marking import SMOLLM, marked_words, numbered_key
from typer.testing import CliRunner

from pivotmark import PivotmarkError, Verifier
from pivotmark.cli.app import app
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.rewriter import Effort, Rewriter

PROSE = "The river rose through the night and by morning it had covered the lower fields."


def words(key, seed=0):
    return marked_words(key, 40, seed)


def paraphraser(key, answer):
    """In place of the search: two texts an attempt, each `answer(key, its number)`."""
    numbers = count()
    return lambda parts: [[answer(key, next(numbers)) for _ in range(2)] for _ in parts]


def meaning(whole=0.9, weakest_sentence=0.9, entailment=0.9):
    close = SimpleNamespace(whole=whole, weakest_sentence=weakest_sentence, entailment=entailment)
    return SimpleNamespace(compare=lambda original, text: close)


def rewritten(key, text, answer, judge=None):
    rewriter = Rewriter(key, paraphraser(key, answer), judge or meaning(), Effort())
    return rewriter.rewrite([Manuscript(text)])[0]


@pytest.fixture(scope="module")
def unmarked():
    return words(numbered_key(1))


def test_the_verdict_is_the_verifier_s_on_the_output(key, unmarked):
    done = rewritten(key, f"# Title\n\n{unmarked}\n\n```\ncode\n```\n", words)
    assert done.text == f"# Title\n\n{done.parts[0].text}\n\n```\ncode\n```\n"
    assert done.result.detected
    assert done.result == Verifier(key).check(done.text)
    assert done.to_dict()["similarity"] == {"mean": 0.9, "lowest": 0.9}


def test_a_payload_is_carried(unmarked):
    key = numbered_key(0, "payload").with_payload(99)
    assert rewritten(key, f"{unmarked}\n\n{unmarked}", words).result.payload.value == 99


def test_failures_are_tried_again(key, unmarked):
    done = rewritten(key, unmarked, lambda key, n: f'"{words(key, n)}"' if n == 3 else "Sure!")
    assert done.parts[0].attempts == ["shape", "kept"]
    assert done.text == words(key, 3)


@pytest.mark.parametrize(
    ("opening", "judge", "reason"),
    [
        ("Here it is:\n\n", meaning(), "shape"),
        ("\x1b[2J", meaning(), "shape"),
        ("# ", meaning(), "shape"),
        ("In 1999 ", meaning(), "number"),
        ("", meaning(whole=0.8), "meaning"),
        ("", meaning(weakest_sentence=0.5), "meaning"),
        ("", meaning(entailment=0.3), "entailment"),
    ],
)
def test_what_cannot_be_done_faithfully_stays(key, unmarked, opening, judge, reason):
    done = rewritten(key, unmarked, lambda key, n: opening + words(key, n), judge)
    assert (done.text, done.result.verdict) == (unmarked, "not_detected")
    assert done.parts[0].attempts == [reason] * 3
    assert done.to_dict()["similarity"] is None


def test_a_paraphrase_that_adds_no_mark_is_not_taken(key, unmarked):
    assert rewritten(key, unmarked, lambda *_: unmarked).parts[0].attempts == ["no stronger"] * 3


def test_marked_text_is_left_as_it_is(key):
    done = rewritten(key, words(key, 99), words)
    assert (done.text, done.parts[0].attempts) == (words(key, 99), [])


@pytest.mark.parametrize("case", CASES)
def test_every_scheme_can_weigh_an_attempt(case):
    unmarked = words(numbered_key(5))
    done = rewritten(key_of(case, SMOLLM), unmarked, lambda _, n: words(numbered_key(2), n))
    assert done.parts[0].attempts
    assert set(done.parts[0].attempts) <= {"kept", "no stronger"}


@pytest.fixture
def call(run, key_path, tmp_path):
    (tmp_path / "in.md").write_bytes(f"# Title\r\n\r\n{PROSE}\r\n".encode())
    return lambda *args: run("rewrite", "--key", key_path, "--model", SMOLLM, *args, cwd=tmp_path)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("-o", "in.md"), "never writes over"),
        (("-o", "nowhere/out.md"), "cannot write"),
        (("--attempts", 0), "attempts must be"),
        (("--min-similarity", 2), "from 0 to 1"),
    ],
)
def test_a_wrong_call_leaves_the_input(call, tmp_path, args, cause):
    before = (tmp_path / "in.md").read_bytes()
    done = call("in.md", *args)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_text_goes_to_standard_output_and_a_failure_leaves_no_file(
    monkeypatch, key, key_path, tmp_path, unmarked
):
    pytest.importorskip("transformers")
    monkeypatch.setattr("pivotmark.rewrite.search.Search", lambda *_: paraphraser(key, words))
    monkeypatch.setattr("pivotmark.rewrite.meaning.Meaning", lambda *_: meaning())
    args = ["rewrite", "--key", str(key_path), "--model", SMOLLM, "-"]
    done = CliRunner().invoke(app, args, f"# Title\r\n\r\n{unmarked}\r\n")
    assert re.fullmatch(r"# Title\r\n\r\n[a-z. ]+\r\n", done.stdout_bytes.decode())
    assert Verifier(key).check(done.stdout).detected
    assert re.match(r"Watermark detected.*\nRewrote 1 of 1 part.*\n.*0\.90 on average", done.stderr)

    monkeypatch.undo()
    options = ["--entailment-model", str(tmp_path), "-o", str(tmp_path / "out.md")]
    failed = CliRunner().invoke(app, [*args, *options], unmarked)
    assert isinstance(failed.exception, PivotmarkError)
    assert not list(tmp_path.iterdir())


def test_with_real_models(tmp_path, key, key_path):
    pytest.importorskip("transformers")
    options = ["-o", str(tmp_path / "out.md"), "--json", "--attempts", "1", "-"]
    args = ["rewrite", "--key", str(key_path), "--model", SMOLLM, *options]
    done = CliRunner().invoke(app, args, f"# Title\r\n\r\n{PROSE}\r\n")
    row, text = json.loads(done.stdout), (tmp_path / "out.md").read_bytes().decode()
    assert text.startswith("# Title\r\n\r\n")
    assert text.endswith(".\r\n")
    assert row["log10_pvalue"] == Verifier(key).check(text).log10_pvalue
    assert len(row["parts"][0]["attempts"]) == 1
    assert (PROSE in text) == (row["similarity"] is None)
