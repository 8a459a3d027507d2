"""The exports that are for people: Markdown, and the page in a real browser."""

import pytest

from tests.export.browser import find_chromium, open_browser
from tests.support.project import Project

MARKUP = "</script><!-- <img src=x.png onerror=\"document.title='ran'\"> **bold** [a](b) $data &lt;"
ODD_FILE = "src/<b>odd.py"


@pytest.fixture
def memories(project):
    project.commit("Start", {"src/net.py": "RETRIES = 3\n", ODD_FILE: "x = 1\n", "README": "x\n"})

    def remember(*args):
        return project.json("remember", *args)["memory"]["id"]

    remember(MARKUP, "--at", ODD_FILE, "--type", "gotcha")
    shared = remember("Retry 3 times", "--at", "src/net.py", "--type=decision", "--room=network")
    return remember("A private doubt", "--private", "--supersedes", shared)


def test_markdown_keeps_text_as_text(project, memories):
    text = project.loci("export", "--format", "markdown").stdout
    assert "## Decisions\n\n- Retry 3 times\n" in text
    assert r"- \</script\>\<!-- \<img" in text
    assert r"\*\*bold\*\* \[a\](b) \$data \&lt;" in text
    assert r"Files: src/\<b\>odd.py" in text


def test_markdown_keeps_the_lines_of_a_runbook(project):
    project.commit()
    project.loci("remember", "--type", "runbook", "Release\n\n1. Tag:\n   git tag v1\n```\n<b>")
    text = project.loci("export", "--format", "markdown").stdout
    assert text.endswith("  ````\n  1. Tag:\n     git tag v1\n  ```\n  <b>\n  ````\n")


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_private_memory_leaves_no_trace_unless_asked_for(project, memories, format):
    text = project.loci("export", "--format", format).stdout
    assert memories[:8] not in text
    assert "doubt" not in text
    assert '"status":"superseded"' not in text
    assert "doubt" in project.loci("export", "--format", format, "--private").stdout


@pytest.mark.skipif(not find_chromium(), reason="no chromium on PATH")
def test_the_page_in_a_browser(project, memories, tmp_path):
    page = tmp_path / "page.html"
    project.loci("export", "-o", str(page))
    with open_browser(tmp_path / "profile") as browser:
        browser.visit(page.as_uri())
        assert sorted(browser.texts(".core")) == [MARKUP, "Retry 3 times"]
        assert browser.texts("#coverage") == ["2 of 3 have reasons"]
        assert "<b>odd.py" in browser.texts("#map span")

        browser.type_into("#search", "<IMG [a](")
        browser.click("summary")
        assert browser.texts(".core") == [MARKUP]
        assert browser.texts(".core mark") == ["<img", "[a]("]
        assert ODD_FILE in browser.texts("dd")
        assert browser.texts("img, dd b, #map b") == []
        assert browser.value("document.title") == "Memories of project"

        browser.type_into("#search", "nowhere")
        assert browser.texts("#memories") == ["No memory matches."]
        browser.type_into("#search", " ")
        for control in ('#map [title^="src/net.py"]', "#rooms .chips:last-child .chip"):
            browser.click(control)
            assert browser.texts(".core") == ["Retry 3 times"]
            browser.click("#filters .chip")
        browser.click("#timeline button")
        assert len(browser.texts("#filters .chip")) == 1

        background = "getComputedStyle(document.body).backgroundColor"
        light = browser.value(background)
        browser.click("#theme")
        assert browser.value(background) != light
        requests = browser.heard("Network.requestWillBeSent")
        assert [request["request"]["url"] for request in requests] == [page.as_uri()]
        assert browser.heard("Runtime.exceptionThrown") + browser.heard("Log.entryAdded") == []

        Project.create(tmp_path / "empty").loci("export", "-o", str(tmp_path / "empty.html"))
        browser.visit((tmp_path / "empty.html").as_uri())
        assert browser.heard("Runtime.exceptionThrown") == []
        assert browser.texts("#memories") == ["There are no memories yet."]
