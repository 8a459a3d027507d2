"""Whatever a remote's notes hold, every command works, and the good records arrive."""

import json
import subprocess

import pytest

from gitmem import limits
from gitmem.git.notes import MAX_NOTE_BYTES
from gitmem.store.notes import NOTES_REF
from tests.support.team import add_lines, memories, notices_of_first_pull, remember, texts

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\r\x00"
AT = "2026-01-05T09:00:00Z"


def record(kind, digit, **fields):
    return json.dumps({"v": 1, "kind": kind, "id": digit * 16, **fields}).encode()


def memory(digit, **fields):
    usual = {"exchange_core": "Odd gateway.", "type": "note", "created_at": AT}
    return record("memory", digit, **usual | fields)


def anchor(digit, commit, path, **fields):
    usual = {"start_line": 1, "end_line": 2, "lines": [[1, 2]], "at": AT, "basis": "hand"}
    return record("anchor", digit, commit=commit, path=path, **usual | fields)


def run_everything(project):
    commands = [
        *(["index"], ["status"], ["log"], ["context", "a.py:1", "--full"], ["blame", "a.py"]),
        *(["search", "gateway"], ["history", "a.py:a"], ["sync", "--dry-run"]),
        ["forget", "--dry-run", "--since", "2000-01-01"],
        *(["show", id] for id in memories(project)),
    ]
    results = [project.loci(*command) for command in commands]
    return "".join(result.stdout + result.stderr for result in results)


def test_bad_lines(team, alice, bob):
    (team.folder / "outside.py").write_text("def a():\n    return 'zebra'\n")
    (bob.root / "link.py").symlink_to(team.folder / "outside.py")
    outside = ["../outside.py", str(team.folder / "outside.py"), ".git/config", "a/../../x", ""]
    prose = dict.fromkeys(["exchange_core", "author", "type", "branch", "session"], ESCAPES)
    lines = [
        memory("1", exchange_core="Good gateway."),
        memory("2", **prose, files_touched=["a.py", "\x1b[2J", "link.py", "-x", ":(top)*"]),
        memory("3", created_at="0001-01-01T00:00:00Z", generation=2**53 - 1),
        memory("4", created_at="9999-12-31T23:59:59Z", clock=2**53 - 1),
        *(memory("5", files_touched=[path]) for path in outside),
        memory("6", exchange_core="x" * 300_000),
        memory("7", exchange_core="\ud800"),
        memory("8", created_at="2026-13-01T00:00:00Z"),
        record(ESCAPES, "9"),
        *(b"[" * 100_000, b'{"a":' * 5000, b"\xff\xfe\x00", b"null", b"<<<<<<< ours"),
    ]
    anchors = [
        *(anchor("1", team.first, path) for path in [*outside, "a.py", "link.py", "a\nb"]),
        anchor("2", team.first, "a.py", symbol=ESCAPES, lines=[[0, 2**52]], end_line=2**52),
        anchor("3", "f" * 64, "a.py", start_line=9, at="0001-01-01T00:00:00Z", basis="edit"),
        anchor("4", team.first, "a.py", at="9999-12-31T23:59:59Z"),
    ]
    blob = alice.git("rev-parse", "HEAD:a.py")
    add_lines(alice, {team.first: lines, blob: anchors, "0" * 40: [memory("a")]})
    alice.git("push", "-q", "origin", NOTES_REF)

    pulled = bob.loci("sync")
    assert "bad records skipped: 18" in pulled.stderr
    assert {id[0] for id in memories(bob)} == set("1234a")
    printed = pulled.stderr + run_everything(bob)
    assert "Good gateway." in printed and "zebra" not in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e\r\x00")
    bob.loci("forget", "--purge", "2222", "3333")


def test_odd_trees_and_a_huge_note(team, alice, bob):
    remote, key = team.remote, team.first

    def blob(content):
        command = ["git", "hash-object", "-w", "--stdin"]
        return subprocess.check_output(command, cwd=remote.root, input=content).decode().strip()

    def tree(*rows):
        return remote.git("mktree", "--missing", stdin="".join(f"{row}\n" for row in rows))

    good, junk = blob(memory("1", exchange_core="Good gateway.")), blob(b"junk")
    endless = tree(f"100644 blob {junk}\t{'0' * 22}")
    for _ in range(8):
        endless = tree(*(f"040000 tree {endless}\t{number:02x}" for number in range(256)))
    top = tree(
        f"100644 blob {good}\t{key}",
        f"100644 blob {junk}\t{key[:2]}",
        f"040000 tree {endless}\t{'00' if key[:2] != '00' else '01'}",
        f"040000 tree {endless}\t{'a' * 40}",
        f"120000 blob {blob(b'../../outside')}\t{'b' * 40}",
        f"160000 commit {key}\t{'c' * 40}",
        f"100644 blob {blob(b'x' * (MAX_NOTE_BYTES + 1))}\t{'d' * 40}",
        f"100644 blob {junk}\t\x1b[2J README",
    )
    remote.git("update-ref", NOTES_REF, remote.git("commit-tree", "-m", "Odd", top))

    id = remember(bob, "Ours.")
    assert "bad records skipped: 2" in bob.loci("sync").stderr
    alice.loci("sync")
    assert texts(alice) == texts(bob) == {"Good gateway.", "Ours."}
    assert "Good gateway." in run_everything(alice)
    alice.loci("forget", "--purge", id)
    assert texts(remote) == {"Good gateway."}


def test_one_sync_takes_only_so_much(team, alice, bob, monkeypatch):
    add_lines(alice, {digit * 40: [memory("1")] for digit in "123456789"})
    alice.git("push", "-q", "origin", NOTES_REF)
    monkeypatch.setattr(limits, "INCOMING_BYTES", 500)
    assert "more than 500 bytes" in bob.loci("sync", status=1).stderr
    assert not memories(bob)


@pytest.mark.parametrize("target", ["main:a.py", "main^{tree}"])
def test_a_ref_that_is_not_a_commit(team, alice, bob, target):
    team.remote.git("update-ref", NOTES_REF, target)
    remember(alice, "Ours.")
    assert "is not a commit" in alice.loci("sync", status=1).stderr
    assert "is not a commit" in notices_of_first_pull(alice)[0]
    assert texts(alice) == {"Ours."}

    bob.git("fetch", "origin", f"{NOTES_REF}:{NOTES_REF}")
    bob.loci("status")
    remember(bob, "Also ours.")
    assert texts(bob) == {"Also ours."}
