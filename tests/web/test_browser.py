import base64
import csv
import io
import json
import os
import re
import shutil
import zipfile

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from pivotmark import render_report
from pivotmark.receipts.signer import Signer

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no `chromium` on PATH")

TOKEN = "a-token-for-these-tests"
PLAIN = " ".join(f"Parcel {number * 37} left dock {number}." for number in range(40))
MARKUP = "<img src=x onerror=document.title=1></div><script>document.title=1</script>{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def url(serving):
    with serving() as (address, _):
        yield address


@pytest.fixture
def page(browser, url):
    """The home page. Every test also shows that no script failed and nothing else was loaded."""
    problems, requests = [], []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda said: "Security Policy" in said.text and problems.append(said))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield page
    assert problems == []
    assert all(address.startswith(("http://127.0.0.1:", "file:")) for address in requests)


def check(page, text=None, files=()):
    if text is not None:
        page.get_by_label("Paste a text").fill(text)
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files]
    if chosen:
        page.get_by_label("choose files").set_input_files(chosen)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator("#outcome:visible, #problem:not(:empty)")).to_be_visible()


def folder(marked_text):
    return [
        ("plain.txt", PLAIN.encode()),
        ("torn.pdf", b"%PDF-1.7"),
        ("marked.txt", marked_text.encode()),
    ]


def column(page, number):
    return page.locator(f".sortable td:nth-child({number})").evaluate_all(
        "(cells) => cells.map((cell) => cell.innerText.split('\\n')[0])"
    )


def contrast(page, selector):
    """WCAG's ratio between an element's text and the nearest background behind it."""

    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    colours = page.locator(selector).first.evaluate("""(element) => {
        let behind = element;
        while (getComputedStyle(behind).backgroundColor.startsWith("rgba"))
            behind = behind.parentElement;
        return [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    }""")
    ink, paper = map(luminance, colours)
    return ink / paper


def test_pasted_text_is_shown_with_its_passages(page, verifier, marked_text):
    text = f"\n😀 {PLAIN}\n\n{marked_text}"
    check(page, text)
    expect(page.locator(".headline")).to_have_text("Watermark detected")
    assert page.locator(".text").text_content() == text
    passages = [text[found.start : found.end].lstrip() for found in verifier.check(text).passages]
    shown = page.locator(".text :is(mark, .unproven)").all_text_contents()
    assert "".join(shown) == "".join(passages) != ""


def test_editing_the_text_takes_the_old_verdict_away(page):
    check(page, PLAIN)
    expect(page.get_by_text("does not mean that a person wrote")).to_be_visible()
    page.get_by_label("Paste a text").press("a")
    expect(page.locator("#outcome")).to_be_hidden()


def saved(page, label):
    with page.expect_download() as download:
        page.get_by_role("link", name=label).click()
    return download.value.path().read_bytes()


def claims(receipt):
    return json.loads(base64.urlsafe_b64decode(receipt.split(b".")[1] + b"=="))


def test_uploads_give_an_overview_that_sorts_also_when_saved(page, marked_text, tmp_path):
    check(page, files=folder(marked_text))
    assert column(page, 2) == [
        "Watermark detected",
        "No watermark detected",
        "Could not be checked",
    ]
    page.get_by_role("button", name="Document").dblclick()
    assert column(page, 1) == ["torn.pdf", "plain.txt", "marked.txt"]

    with page.expect_download() as download:
        page.get_by_role("link", name="Save this report").click()
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    for order in (["marked.txt", "plain.txt"], ["plain.txt", "marked.txt"]):
        page.get_by_role("button", name="p-value").click()
        assert column(page, 1) == [*order, "torn.pdf"]


def drop(page, name, text):
    dragged = page.evaluate_handle(
        """([name, text]) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], name));
            return dragged;
        }""",
        [name, text],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dragged})


def test_a_second_drop_adds_and_one_file_can_be_removed(page, marked_text):
    drop(page, "first.txt", marked_text)
    expect(page.locator(".headline")).to_have_text("Watermark detected")
    drop(page, "second.txt", PLAIN)
    expect(page.locator("#overview")).to_have_text("2 documents")
    page.get_by_role("button", name="Remove first.txt").click()
    expect(page.locator("#outcome")).to_be_hidden()
    check(page)
    expect(page.locator(".name")).to_have_text("second.txt")


@pytest.mark.parametrize("how", ["chosen", "dropped"])
def test_a_folder_is_read_as_the_command_reads_it(page, verifier, marked_text, tmp_path, how):
    (late := tmp_path / "class" / "late").mkdir(parents=True)
    (late / "bo.txt").write_text(marked_text)
    (late.parent / "ann.txt").write_text(PLAIN)
    (late.parent / "~$ann.docx").write_text("a lock")
    (late.parent / "old.html").write_text(render_report(verifier, []))
    if how == "chosen":
        page.get_by_label("Choose a folder").set_input_files(late.parent)
        check(page)
    else:
        devtools = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(late.parent)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 9, "y": 9, "data": data})
    expect(page.locator("#overview")).to_have_text("2 documents")
    assert column(page, 1) == ["class/ann.txt", "class/late/bo.txt"]


def test_a_file_saved_again_is_named(page, marked_text, tmp_path):
    (path := tmp_path / "essay.txt").write_text(PLAIN)
    page.get_by_label("choose files").set_input_files(path)
    expect(page.locator("#summary")).to_contain_text("1 file")
    path.write_text(marked_text)
    os.utime(path, (1e9, 1e9))
    check(page)
    expect(page.get_by_role("alert")).to_contain_text("“essay.txt” was changed")
    page.get_by_label("choose files").set_input_files(path)
    check(page)
    expect(page.locator(".headline")).to_have_text("Watermark detected")


def test_each_table_offers_its_own_columns(page, marked_text):
    with io.StringIO() as table:
        rows = [["Name", "Seat", "Q1", MARKUP], ["Ann", "s7", PLAIN, marked_text]]
        csv.writer(table).writerows(rows)
        files = [("a.csv", table.getvalue().encode()), ("b.json", b'{"text": "Hello"}')]
    check(page, files=files)
    expect(page.get_by_role("alert")).to_contain_text("tick the columns")
    page.get_by_role("checkbox", name="Q1").check()
    page.get_by_role("checkbox", name=MARKUP).check()
    check(page)
    assert column(page, 1) == ["Ann", "Ann", "b.json"]
    assert column(page, 2) == ["No watermark detected", "Watermark detected", "Too short to tell"]
    page.get_by_label("Name each row by").first.select_option("Seat")
    check(page)
    assert column(page, 1)[0] == "s7"
    expect(page.locator(".closing")).to_contain_text("“Seat” of a.csv")


def test_supplied_text_is_left_out(page, marked_text):
    page.get_by_text("Leave out an assignment").click()
    task = {"name": "task.txt", "mimeType": "text/plain", "buffer": marked_text.encode()}
    page.get_by_label("Add a file to leave out").set_input_files(task)
    check(page, f"{marked_text}\n\n{PLAIN}")
    expect(page.locator(".headline")).to_have_text("No watermark detected")
    expect(page.locator(".text .excluded")).to_be_visible()
    expect(page.locator(".closing")).to_contain_text("task.txt")


def test_text_and_result_outlive_back_and_reload_until_cleared(page, marked_text):
    check(page, marked_text)
    page.get_by_role("link", name="API").click()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.get_by_label("Paste a text")).to_have_value(marked_text)
        expect(page.locator(".headline")).to_have_text("Watermark detected")
    page.get_by_role("button", name="Clear").click()
    page.reload()
    assert page.evaluate("sessionStorage.length") == 0
    expect(page.locator("#outcome")).to_be_hidden()


def test_a_hung_service_is_given_up(page):
    page.clock.install()
    page.route(re.compile("report|healthz"), lambda route: None)
    page.get_by_label("Paste a text").fill(PLAIN)
    with page.expect_request("**/v1/report"):
        page.get_by_role("button", name="Check", exact=True).click()
    page.clock.run_for(10_000)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#elapsed")).to_contain_text(" s")
    page.clock.run_for(30_000)
    expect(page.get_by_role("alert")).to_contain_text("has not answered")
    expect(page.get_by_role("progressbar")).to_be_hidden()


def test_errors_are_said_and_the_text_is_kept(page):
    page.set_viewport_size({"width": 320, "height": 400})
    check(page, "")
    expect(page.get_by_role("alert")).to_contain_text("nothing to check")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.context.set_offline(True)
    check(page, PLAIN)
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_label("Paste a text")).to_have_value(PLAIN)


def test_markup_in_a_text_or_a_name_stays_text(page, marked_text):
    name = "<img src=x onerror=document.title=1>.txt"
    check(page, files=[(name, f"Notes {MARKUP} {marked_text} {MARKUP}".encode())])
    expect(page.locator(".name")).to_have_text(name)
    assert page.locator(".text").text_content().count(MARKUP) == 2
    assert page.locator("main img, main script").count() == 0


def test_the_keyboard_is_enough(page, marked_text):
    def tab_to(target):
        for _ in range(8):
            page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(page.get_by_label("Paste a text"))
    page.keyboard.insert_text(marked_text)
    tab_to(page.get_by_label("choose files"))
    tab_to(page.get_by_role("button", name="Check", exact=True))
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_be_focused()
    tab_to(page.get_by_role("link", name="Save this report"))


def test_nothing_overflows_a_phone(page, url, marked_text):
    page.set_viewport_size({"width": 320, "height": 640})
    check(
        page, files=[*folder(marked_text), ("n" * 150 + ".txt", marked_text.encode() + b"w" * 300)]
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    numbers = page.locator("td.number").evaluate_all(
        "(cells) => cells.map((cell) => cell.getBoundingClientRect().right)"
    )
    assert 0 < max(numbers) <= 320
    page.goto(f"{url}/docs")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_dark_and_light_are_legible_and_print_is_light(page, marked_text):
    check(page, files=folder(marked_text))
    parts = ("mark", ".note", "td a", "td.detected", "td.error", ".headline", ".primary")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert (contrast(page, "body") > 1) == (scheme == "dark")
        assert [part for part in parts if 1 / 4.5 < contrast(page, part) < 4.5] == []
    page.emulate_media(media="print")
    assert contrast(page, "body") < 1


def test_printing_gives_the_report_without_the_form(page, key, marked_text):
    check(page, marked_text)
    sheets = pypdfium2.PdfDocument(page.pdf())
    printed = "".join(sheet.get_textpage().get_text_range() for sheet in sheets)
    assert "Watermark detected" in printed
    assert key.id in printed
    assert "Paste a text" not in printed


def test_the_token_turns_verdicts_into_scores(page, serving, marked_text, tmp_path):
    Signer.new().save(signer := tmp_path / "signer.json")
    with serving("--public", "--signer", signer, PIVOTMARK_TOKEN=TOKEN) as (address, _):
        page.goto(address)
        check(page, marked_text)
        expect(page.locator(".headline")).to_have_text("Watermark detected")
        assert page.locator("mark, .plot, .figures").count() == 0
        assert set(claims(saved(page, "Signed receipt"))["result"]) == {"id", "verdict"}
        assert b"p_value" not in saved(page, "Table as CSV")
        page.get_by_label("Access token").fill("wrong")
        check(page)
        expect(page.get_by_role("alert")).to_contain_text("missing or wrong")
        page.get_by_label("Access token").fill(TOKEN)
        check(page, files=[("plain.txt", PLAIN.encode())])
        expect(page.locator("mark").first).to_be_visible()
        page.reload()
    assert b"p_value" in saved(page, "Table as CSV")
    assert zipfile.ZipFile(io.BytesIO(saved(page, "Table for Excel"))).testzip() is None
    receipts = zipfile.ZipFile(io.BytesIO(saved(page, "Signed receipts")))
    assert claims(receipts.read("Pasted_text.jws"))["result"]["log10_pvalue"] < -4
