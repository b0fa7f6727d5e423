"""Links lead to a page and a heading that exist, and every page is linked."""

import re

import pytest
from manual import FENCED, PAGES, ROOT, page_name


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert {path for path in ROOT.glob("docs/**/*.*") if path not in linked} == set()


def test_pages_that_the_code_cites_exist():
    files = [path for top in ("src", "benchmarks") for path in (ROOT / top).rglob("*.py")]
    cited = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert [page for page in cited if not (ROOT / page).exists()] == []
