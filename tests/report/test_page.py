import json
import re
import shlex
from dataclasses import replace
from hashlib import sha256

import pytest
from marking import SMOLLM, marked_words, word_key
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from pivotmark import Document, Key, Verifier, __version__
from pivotmark.cli.app import app_for
from pivotmark.documents.document import Unread
from pivotmark.documents.inputs import read_bytes
from pivotmark.report.page import render_report
from pivotmark.verify.result import Intact, Payload

PLAIN = " ".join(f"Parcel {number * 37} left dock {number}." for number in range(40))
HOSTILE = "</title></mark><script>alert(1)</script><img src=x>\"'\x1b[2J\u202e\ud800{{7*7}}"


@pytest.fixture
def verifier(key):
    return Verifier(key)


def report(verifier, *documents):
    return LexborHTMLParser(render_report(verifier, list(verifier.check_each(documents))))


def words(page):
    return " ".join(page.css_first("main").text().split())


def test_the_page_holds_what_is_needed_to_repeat_the_check(verifier, key_path, marked_text):
    data = marked_text.encode("utf-16")
    page = report(verifier, *read_bytes("essay.txt", data))
    for fact in (sha256(data).hexdigest(), verifier.keys[0].id, __version__, "level: 0.0001"):
        assert fact in words(page)
    assert str(json.loads(key_path.read_text())["secret"]) not in page.html
    assert page.css(".plot .up")
    assert not page.css("[src], link:not([href^=data]), a:not([href^='#'])")


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (Document(PLAIN), "This does not mean that a person wrote the text"),
        (Document(ids=range(300)), "No watermark detected"),
        (Document("Hello."), "a verdict needs 16"),
        (Document(PLAIN), "Could a mark have been missed? An unedited"),
        (Document(PLAIN, findings={"hidden_text": 70}), "70 characters that a reader would not"),
        (Document(PLAIN, unread=[Unread("a logo", False)]), "says nothing about: a logo"),
        (Document(""), "too little text for any verdict"),
        (Document(error="the PDF is locked"), "Could not be checked the PDF is locked"),
        (Document(PLAIN.replace(" ", "\u200b ", 3)), "3 invisible characters"),
    ],
)
def test_each_outcome_is_said_in_words(verifier, document, said):
    page = report(verifier, document)
    assert said in words(page)
    assert not page.css("mark")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"intact": Intact(0.17)}, "Not measured: this check cannot tell an untouched passage"),
        ({"intact": Intact(0.4, 0.5, 0.6)}, "40% to 60%"),
        ({"payload": Payload(0, -2.0)}, "number 0. The chance that it is misread is at most 0.01"),
    ],
)
def test_estimates_come_with_their_doubt(verifier, marked_text, fields, said):
    checked = [(Document(marked_text), replace(verifier.check(marked_text), **fields))]
    assert said in words(LexborHTMLParser(render_report(verifier, checked)))


def test_the_overview_counts_only_documents_with_a_verdict(verifier, marked_text):
    documents = [Document(marked_text), Document(PLAIN), Document("Hi"), Document(error="torn")]
    page = report(verifier, *documents)
    assert "2 documents with a verdict: at most 0.0002" in words(page)
    assert len(page.css("article a[href='#overview']")) == 4
    assert all(page.css_first(link.attrs["href"]) for link in page.css("a"))


@pytest.mark.parametrize("copies", [1, 2])
def test_texts_names_and_errors_stay_text(verifier, marked_text, copies):
    document = Document(f"{HOSTILE} {marked_text} {HOSTILE}", id=HOSTILE)
    result = verifier.check(document)
    checked = [(document, replace(result, key=HOSTILE))]
    checked += verifier.check_each([Document(id=HOSTILE, error=HOSTILE)] * (copies - 1))
    html = render_report(verifier, checked)
    page = LexborHTMLParser(html.encode())
    assert (len(page.css("script")), len(page.css("img"))) == (1, 0)
    assert not re.search("[\x1b\u202e]", html)
    assert page.css_first(".name").text().endswith("\\x1b[2J\\u202e\\ud800{{7*7}}")


def test_a_key_on_words_counts_words():
    key = word_key(1)
    said = words(report(Verifier(key), Document(marked_words(key, 150))))
    assert "Watermark detected" in said
    assert "Words scored" in said
    assert "token" not in said.lower()


def test_a_weak_key_is_warned_of(verifier, marked_text):
    weak = Key.from_engine("vllm", {"algorithm": "gumbel", "key": 20270101}, tokenizer=SMOLLM)
    document = Document(marked_text)
    result = replace(verifier.check(document), key=weak.name)
    page = LexborHTMLParser(render_report(Verifier(weak), [(document, result)]))
    assert "short enough to guess" in page.css_first(".notice").text()
    assert "short enough to guess" not in words(report(verifier, document))


def test_a_shared_passage_is_named_once_and_convicts_nobody(verifier, key, marked_text):
    own = [" ".join(f"{word} {n} met {word} {n * n}." for n in range(40)) for word in "XYZ"]
    own[2] += f"\n\n{marked_words(key, 200, seed=5)}"
    essays = [Document(f"{marked_text}\n\n{text}") for text in own]
    page = LexborHTMLParser(render_report(verifier, list(verifier.check_together(essays))))
    assert len(page.css(".group")) == 1
    assert "Flagged: 1 shared text, and 1 document on its own text" in words(page)
    assert words(page).count("Its own text shows no mark ·") == 2
    assert [bool(article.css("mark")) for article in page.css("article")] == [False, False, True]
    assert all(page.css_first(link.attrs["href"]) for link in page.css("a"))


def test_a_sentence_without_evidence_is_not_highlighted(verifier, key, marked_text):
    put_in = "Our head teacher stole the uniform budget and should be sacked."
    page = report(verifier, Document(f"{marked_text}. {put_in} {marked_words(key, 200, seed=5)}"))
    assert not any("teacher" in mark.text() for mark in page.css("mark"))
    assert put_in in "".join(part.text() for part in page.css(".text .unproven"))
    assert "not every sentence there has evidence" in words(page)


def test_the_command_in_a_report_repeats_the_check(key_path, marked_text, tmp_path):
    table, saved = tmp_path / "a b.csv", tmp_path / "report.html"
    table.write_text(f'who,first one,second\nAnn,"{marked_text}",{PLAIN}\n')
    asked = ["detect", "--key", str(key_path), "--alpha", "0.01", "--column", "first one"]
    asked += ["--column", "second", "--id-column", "who", "--no-repair", str(table)]
    assert CliRunner().invoke(app_for(), [*asked, "--json", "--report", str(saved)]).exit_code == 0
    command = LexborHTMLParser(saved.read_text()).css_first(".closing code").text()
    assert shlex.split(command) == ["pivotmark", *asked]


def test_a_book_makes_a_small_page(verifier, marked_text):
    book = " ".join(f"Entry {number}." for number in range(30_000)) + marked_text
    page = report(verifier, Document(book))
    assert page.css("mark")
    assert len(page.html) < 45_000
    heights = {bar: float(bar.attrs["height"][:-1]) for bar in page.css(".plot .up, .plot .down")}
    assert max(heights, key=heights.get).attrs["class"] == "up marked"
