"""The Markdown export, and what the exports for people leave out."""

import pytest

from tests.support.reasons import DROPPED, write_rates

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


def test_markdown_has_reasons_and_warnings_in_a_clone_too(project, tmp_path):
    write_rates(project)
    copy = project.clone(tmp_path / "copy", notes=False)
    copy.loci("import", "-", stdin=project.loci("export").stdout)
    for repository in (project, copy):
        lines = repository.loci("export", "--format", "markdown").stdout.splitlines()
        (why,) = (line for line in lines if line.startswith("  - **Why** fetch_rates: "))
        assert r"\<b\>bank\</b\> hangs at midnight" in why
        (warning,) = (line for line in lines if line.startswith("  - **Warning (failed):** "))
        assert DROPPED in warning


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
