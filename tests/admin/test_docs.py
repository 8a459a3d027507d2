from gitmem.shipped import shipped_folder


def test_docs_need_no_repository(project):
    listed = project.json("docs", cwd="..")["pages"]
    assert {"name": "hooks", "title": "Git hooks", "text": None} in listed
    page = (shipped_folder("docs") / "hooks.md").read_text()
    assert project.loci("docs", "hooks", cwd="..").stdout == page
    assert "choose from" in project.loci("docs", "../README", status=2).stderr
