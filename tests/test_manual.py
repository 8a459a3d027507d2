"""The manual matches the product."""

import re

import pytest

from tests.support.reference import DOCS, GENERATED

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", GENERATED)
def test_the_reference_is_current(name):
    assert (DOCS / name).read_text() == GENERATED[name](), "run `make docs`"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text())
    assert set(listed) == {page.name for page in DOCS.glob("*.md")}


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_links_to_sections_name_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
    ]
    assert links
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_setting_is_in_the_configuration_page():
    source = "".join(file.read_text() for file in (ROOT / "gitmem").rglob("*.py"))
    settings = set(re.findall(r'"(loci\.[a-z][\w.]*\w)"', source)) - {"loci.date"}
    page = (DOCS / "configuration.md").read_text()
    assert "loci.model" in settings
    assert [name for name in sorted(settings) if f"`{name}`" not in page] == []
