"""Fingerprints ignore punctuation and indentation, but a change to those can be a real one."""

import json

import pytest

LOOP = "def save(database, rows):\n    for row in rows:\n        database.insert(row)\n"
SAVE = f"{LOOP}        database.commit_changes()\n"
SPLIT = 'def fields(row_text):\n    return row_text.strip().split(",")\n'
TOTAL = "def total(net, shipping, tax_rate):\n    return (net + shipping) * tax_rate\n"
REAL = [
    ("m.py", SPLIT, SPLIT.replace('","', '";"')),
    ("m.py", TOTAL, TOTAL.replace("(net + shipping)", "net + shipping")),
    ("m.py", SAVE, f"{LOOP}    database.commit_changes()\n"),
    ("m.py", SAVE, f"{LOOP.replace('insert', 'upsert')}    database.commit_changes()\n"),
    ("m.ini", 'column_separator = ","\n', 'column_separator = ";"\n'),
]
LAYOUT = [
    ("m.py", SPLIT, SPLIT.replace('","', "','")),
    ("m.py", TOTAL, TOTAL.replace("(net + shipping) * tax_rate", "((net + shipping) * tax_rate)")),
    ("m.py", SAVE, SAVE.replace("\n    ", "\n        ").replace(":\n", ":\n    with lock:\n", 1)),
]


@pytest.mark.parametrize(("path", "old", "new"), REAL + LAYOUT)
def test_the_last_line_goes_to_the_commit_that_gave_it_its_meaning(project, path, old, new):
    first = project.commit("Write it", {path: old})
    second = project.commit("Change it", {path: new})
    expected = second if (path, old, new) in REAL else first
    line = new.count("\n")
    assert project.json("context", f"{path}:{line}")["answer"]["commit"] == expected
    assert project.json("blame", path)["runs"][-1]["answer"]["commit"] == expected


def test_a_later_reformat_does_not_bring_the_old_reason_back(project):
    project.commit("Write it", {"m.py": SPLIT})
    changed = project.commit("Change it", {"m.py": SPLIT.replace('","', '";"')})
    project.commit("Format", {"m.py": SPLIT.replace('","', "';'")})
    assert project.json("context", "m.py:2")["answer"]["commit"] == changed


def test_a_hook_does_not_pass_the_old_reason_on(project):
    def told(session):
        edit = {"file_path": "m.py", "old_string": "row_text.strip()", "new_string": "row_text"}
        payload = json.dumps({"session_id": session, "tool_input": edit})
        return project.loci("hook", "agent", "pi", "edit", stdin=payload).stdout

    project.agent("Split the fields on commas, because the bank sends those.", "", {"m.py": SPLIT})
    project.commit()
    project.loci("init", "--no-hooks")
    assert "bank" in told("one")
    project.commit("Change it", {"m.py": SPLIT.replace('","', '";"')})
    assert told("two") == ""
