import re
import shutil

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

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
    return page.locator(f".sortable td:nth-child({number})").all_inner_texts()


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
    assert page.locator("mark").all_text_contents() == passages != []


def test_editing_the_text_takes_the_old_verdict_away(page):
    check(page, PLAIN)
    expect(page.get_by_text("does not mean that a person wrote")).to_be_visible()
    page.get_by_label("Paste a text").press("a")
    expect(page.locator("#outcome")).to_be_hidden()


def test_uploads_give_an_overview_that_sorts_also_when_saved(page, marked_text, tmp_path):
    check(page, files=folder(marked_text))
    assert column(page, 2) == [
        "No watermark detected",
        "Could not be checked",
        "Watermark detected",
    ]
    page.get_by_role("button", name="Document").click()
    assert column(page, 1) == ["marked.txt", "plain.txt", "torn.pdf"]

    with page.expect_download() as download:
        page.get_by_role("link", name="Save this report").click()
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    for order in (["marked.txt", "plain.txt"], ["plain.txt", "marked.txt"]):
        page.get_by_role("button", name="q-value").click()
        assert column(page, 1) == [*order, "torn.pdf"]


def test_a_dropped_file_is_checked(page, marked_text):
    dragged = page.evaluate_handle(
        """(text) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], "dropped.txt"));
            return dragged;
        }""",
        marked_text,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dragged})
    expect(page.locator(".headline")).to_have_text("Watermark detected")


def test_errors_are_said_and_the_text_is_kept(page):
    check(page, "")
    expect(page.get_by_role("alert")).to_contain_text("nothing to check")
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
        for _ in range(6):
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


def test_the_token_turns_a_verdict_into_a_report(page, serving, marked_text):
    with serving("--public", PIVOTMARK_TOKEN=TOKEN) as (address, _):
        page.goto(address)
        check(page, marked_text)
        expect(page.locator(".headline")).to_have_text("Watermark detected")
        assert page.locator("mark, .plot, .figures").count() == 0
        page.get_by_label("Access token").fill("wrong")
        check(page)
        expect(page.get_by_role("alert")).to_contain_text("missing or wrong")
        page.get_by_label("Access token").fill(TOKEN)
        check(page)
        expect(page.locator("mark").first).to_be_visible()
