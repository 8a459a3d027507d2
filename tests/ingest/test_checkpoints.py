"""Reading other people's sessions from Entire's checkpoints."""

import json
import shutil

import pytest

from tests.support.code import BASE, RETRY, WHY_RETRY, linked, sessions
from tests.support.project import Project

BRANCH = "refs/heads/entire/checkpoints/v1"
OWN_REF = "refs/entire/checkpoints/f6/a1b2c3d4e5f6"


@pytest.fixture
def project(project):
    project.commit("Start", {"src/client.py": BASE})
    return project


def checkpoint(project, session, parts, agent="Claude Code", ref=BRANCH):
    """Store a transcript as Entire does, in a commit by Grace."""
    store = Project.create(project.root.parent / "store")
    folder = "0" if ref == OWN_REF else f"a1/b2c3d4e5f{len(list(store.root.glob('a1/*')))}/0"
    store.write(f"{folder}/metadata.json", json.dumps({"session_id": session, "agent": agent}))
    for number, part in enumerate(parts):
        store.write(f"{folder}/full.jsonl" + (f".{number:03}" if number else ""), part)
    store.git("add", "-A")
    store.git("commit", "-qm", "Checkpoint", "--author", "Grace <grace@example.com>")
    project.git("fetch", "-q", str(store.root), f"+HEAD:{ref}")


def grace_works(project, **options):
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    project.git("add", "-A")
    project.git("commit", "-qm", "Retry", "--author", "Grace <grace@example.com>")
    first, rest = session.path.read_bytes().split(b"\n", 1)
    session.path.unlink()
    checkpoint(project, f"2026-01-05-{session.id}", [first, rest], **options)
    return session, first + b"\n" + rest


@pytest.mark.parametrize("ref", [BRANCH, OWN_REF])
def test_a_clone_learns_the_reasons_and_shares_none(project, tmp_path, ref):
    session, _ = grace_works(project, ref=ref)
    clone = project.clone(tmp_path / "clone", notes=False)
    clone.git("fetch", "-q", "origin", "refs/entire/*:refs/entire/*")
    clone.git("config", "loci.noteAllSessions", "true")
    shutil.rmtree(project.root)
    assert "git loci index --harness entire" in clone.loci("init", "--no-hooks").stdout
    assert clone.json("index")["exchanges"] == 0
    assert clone.json("index", "--harness", "entire", "--dry-run")["exchanges"] == 1
    assert clone.json("index", "--harness", "entire")["exchanges"] == 1
    answer = clone.json("context", "retry.py:3")
    assert sessions(answer) == [session.id]
    assert (answer["memories"][0]["author"], answer["memories"][0]["local"]) == ("Grace", True)

    clone.git("commit", "-q", "--amend", "-m", "Retry, reworded")
    assert clone.json("index", "--harness", "entire")["sessions"] == 0
    assert sessions(clone.json("context", "retry.py:3")) == [session.id]
    assert not clone.git("for-each-ref", "refs/notes")


def test_the_longest_copy_is_read_when_a_session_grows(project):
    session, transcript = grace_works(project)
    project.loci("index", "--harness", "entire")
    session.turn("Is a pelican cache worth it?", "No, it would go stale.")
    checkpoint(project, session.id, [transcript + session.path.read_bytes()])
    session.path.unlink()
    assert project.json("index", "--harness", "entire")["exchanges"] == 1
    assert project.json("search", "pelican")["memories"][0]["author"] == "Grace"


@pytest.mark.parametrize("order", [("entire", "claude"), ("claude", "entire")])
def test_a_session_that_is_on_this_machine_too_is_the_users_own(project, order):
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    checkpoint(project, session.id, [session.path.read_bytes()])
    for harness in order:
        project.loci("index", "--harness", harness)
    assert linked(project) == {commit: {session.id}}
    (memory,) = project.json("context", "retry.py:3")["memories"]
    assert not memory["local"] and memory["author"] != "Grace"


def test_an_opencode_export(project):
    at = int(project.git("log", "-1", "--format=%at")) * 1000
    given = {"filePath": "/home/grace/shop/retry.py", "content": RETRY}
    write = {"type": "tool", "tool": "write", "state": {"status": "completed", "input": given}}
    said = [("user", {"type": "text", "text": WHY_RETRY}), ("assistant", write)]
    export = {
        "info": {"id": "ses_1", "directory": "/home/grace/shop"},
        "messages": [{"info": {"role": r, "time": {"created": at}}, "parts": [p]} for r, p in said],
    }
    project.commit("Retry", {"retry.py": RETRY})
    checkpoint(project, "ses_1", [json.dumps(export, indent=2).encode()], agent="OpenCode")
    project.loci("index", "--harness", "entire")
    assert sessions(project.json("context", "retry.py:3")) == ["ses_1"]


def test_what_cannot_be_read_is_named_and_stops_nothing(project):
    assert "no Entire checkpoints" in project.loci("index", "--harness", "entire").stderr
    checkpoint(project, "odd", [b'{"a": 1}\n{"b": 2}\n'], agent="Unheard Of")
    checkpoint(project, "broken", [b"\0\xff not JSON\n"])
    session, _ = grace_works(project)
    assert "no reader for Unheard Of" in project.loci("index", "--harness", "entire").stderr
    assert sessions(project.json("context", "retry.py:3")) == [session.id]


def test_cursors_checkpoint_links_though_it_has_no_times(project):
    write = {"type": "tool_use", "name": "Write", "input": {"path": "retry.py", "contents": RETRY}}
    lines = [
        {"role": "user", "message": {"content": f"<user_query>{WHY_RETRY}</user_query>"}},
        {"role": "assistant", "message": {"content": [write]}},
    ]
    project.commit("Retry", {"retry.py": RETRY})
    checkpoint(project, "chat", list(map(json.dumps, lines)), agent="Cursor")
    project.loci("index", "--harness", "entire")
    assert sessions(project.json("context", "retry.py:3")) == ["chat"]
