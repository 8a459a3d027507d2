import pytest

from gitmem.shipped import shipped_folder


def test_docs_need_no_repository(project):
    listed = project.json("docs", cwd="..")["pages"]
    assert {"name": "hooks", "title": "Git hooks", "text": None} in listed
    page = (shipped_folder("docs") / "hooks.md").read_text()
    assert project.loci("docs", "hooks", cwd="..").stdout == page
    assert "choose from" in project.loci("docs", "../README", status=2).stderr


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("code-map", "code overview"),
        ("export", "git loci import"),
        ("harnesses", "The JSONL format"),
        ("inbox", "inbox approve"),
        ("linking", "Linking to commits"),
        ("mcp", "mcpServers"),
        ("models", "distill --setup"),
        ("pack", "git loci pack"),
        ("proxy", "--forward-to"),
        ("python-api", "import gitmem"),
        ("tracking", "How code is followed"),
    ],
)
def test_a_former_page_name_leads_to_its_topic(project, name, topic):
    assert topic in project.loci("docs", name).stdout
