import subprocess
import sys

import pytest

from gitmem.cli.commands.memories import from_editor
from gitmem.workspace import Workspace
from tests.support.curating import CLIENT, ids, reasons, remember, shown
from tests.support.project import Project


@pytest.fixture(autouse=True)
def client(project):
    project.commit("Add a client", {"client.py": CLIENT, "docs/guide.txt": "Read me first\n"})


def all_notes(project):
    return project.git("log", "-p", "refs/notes/loci")


def test_a_memory_is_found_at_each_target_and_nowhere_else(project):
    targets = ("--at", "client.py:send", "--at", "docs/guide.txt")
    id = remember(project, "Retry thrice.", "--type", "decision", "--room", "Net Work", *targets)
    memory = shown(project, id)
    assert (memory["type"], memory["symbols"]) == ("decision", ["send"])
    assert memory["rooms"][0]["room_key"] == "net-work"
    assert reasons(project, "client.py:2") == {id: "current"}
    assert reasons(project, "client.py:close") == {}
    assert ids(project, "context", "docs/guide.txt") == [id]
    assert "Retry thrice." in project.git("notes", "--ref=loci", "show", "HEAD")


def test_a_directory_is_a_target(project):
    id = remember(project, "Wrap at 80.", "--at", ".", cwd="docs")
    assert ids(project, "context", "docs") == ids(project, "context", "docs/guide.txt") == [id]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_runbook_from_stdin_keeps_its_lines(project, encoding):
    text = "Release é\r\n\r\n# As root:\r\n    make tag\r\n"
    memory = project.json("remember", stdin=text.encode(encoding))["memory"]
    assert memory["exchange_core"] == "Release é"
    assert "\n# As root:\n    make tag\n" in project.loci("show", memory["id"]).stdout


def test_the_editor_is_the_one_that_git_uses(project):
    project.git("config", "core.editor", "sed -i.bak -e '1s/old/new/'")
    id = remember(project, "The old text\n# kept")
    with Workspace(project.root) as workspace:
        assert from_editor(workspace, id).strip() == "The new text\n# kept"


def test_what_was_typed_in_the_editor_is_not_lost_to_a_bad_target(project):
    pty = pytest.importorskip("pty")
    project.git("config", "core.editor", "echo Hard-won words >")
    with open((ends := pty.openpty())[0]), open(ends[1]) as terminal:
        command = [sys.executable, "-m", "gitmem", "remember", "--at", "missing.py"]
        done = subprocess.run(command, cwd=project.root, stdin=terminal, capture_output=True)
    assert (done.returncode, b"Hard-won words" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("args", "stdin", "status", "cause"),
    [
        ([" \n"], None, 2, "empty"),
        (["x" * 16_001], None, 2, "16,000"),
        ([], b"caf\xe9", 2, "not UTF-8"),
        ([], b"a\0b", 2, "NUL"),
        (["text", "--room", "!!"], None, 2, "not a name"),
        (["text", "--at", "client.py:sent"], None, 1, "did you mean send"),
        (["text", "--link", "abcd"], None, 1, "no memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_stores_nothing(project, args, stdin, status, cause):
    assert cause in project.loci("remember", *args, stdin=stdin, status=status).stderr
    assert project.git("for-each-ref", "refs/notes") == ""


def test_secrets_reach_no_note(project):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    id = remember(project, f"Use {secret}\n\nor {secret}", "--tag", secret, "--room", secret)
    project.loci("edit", id, f"Now {secret}", "--tag", secret)
    project.loci("rooms", shown(project, id)["rooms"][0]["room_key"], "--rename", f"x {secret}")
    assert "Now " in all_notes(project)
    assert secret[4:].lower() not in all_notes(project).lower()


def test_nothing_about_a_private_memory_enters_the_notes(project):
    shared = remember(project, "Shared.")
    private = remember(project, "Hush.", "--private", "--at", "client.py:send", "--room", "hush")
    project.loci("link", shared, private)
    project.loci("pin", private)
    project.loci("edit", private, "Hush hush.")
    project.loci("rooms", "hush", "--rename", "hushed")
    successor = remember(project, "In the open.", "--supersedes", private)
    assert shown(project, shared)["links"] == [private]
    assert list(reasons(project, "client.py:send")) == [successor]
    assert private not in all_notes(project)
    assert "hush" not in all_notes(project).lower()


def test_a_link_goes_with_the_memory_that_is_not_pushed(project):
    pushed = remember(project, "Pushed.")
    project.git("remote", "add", "origin", "../nowhere")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.git("switch", "-qc", "topic")
    project.commit("Work in progress")
    unpushed = remember(project, "Not pushed.")
    project.loci("link", pushed, unpushed)
    assert shown(project, pushed)["links"] == [unpushed]
    assert unpushed not in project.git("notes", "--ref=loci", "show", "HEAD~")


@pytest.mark.parametrize("private", [[], ["--private"]])
def test_a_memory_follows_its_commit_through_an_amend(project, private):
    project.loci("init", "--no-hooks")
    id = remember(project, "Why this commit.", "--pin", *private)
    project.write("more.txt", "More\n")
    project.sh("git add -A && git commit -q --amend -m Amended")
    (memory,) = project.json("log")["commits"][0]["memories"]
    assert (memory["id"], memory["pinned"], memory["local"]) == (id, True, bool(private))


@pytest.mark.parametrize(
    "target", ["client.py:send", "client.py:2", "client.py:ping", "new.py:ping"]
)
def test_code_that_is_not_committed_yet(project, target):
    ping = "def ping(host):\n    return host.answers_quickly()\n"
    project.write("client.py", CLIENT.replace("= 3", "= 5") + ping)
    project.write("new.py", ping)
    id = remember(project, "Mind this.", "--at", target)
    assert reasons(project, target) == {id: "current"}
    project.commit("Commit it")
    assert reasons(project, target) == {id: "current"}


def test_an_edit_changes_only_what_it_is_given(project):
    id = remember(project, "Tpyo.\n\nDetail.", "--tag", "ops", "--room", "net")
    project.loci("edit", id, "--type", "gotcha", "--tag", "")
    project.loci("edit", id[:6], "Typo.\n\nDetail.")
    memory = shown(project, id)
    assert (memory["exchange_core"], memory["type"], memory["tags"]) == ("Typo.", "gotcha", [])
    assert memory["rooms"][0]["room_key"] == "net"
    assert ids(project, "search", "typo", "--type", "gotcha") == [id]
    assert ids(project, "search", "typo", "--tag", "ops") == []
    project.loci("edit", id, "--tag", "Ops")
    assert ids(project, "search", "typo", "--tag", "ops") == [id]


def test_a_correction_is_credited_to_whoever_made_it(project, tmp_path):
    id = remember(project, "Retry twice.", "--at", "client.py:send")
    author = shown(project, id)["author"]
    project.loci("edit", id, "Retry three times.")
    assert "corrected by" not in project.loci("show", id).stdout
    project.git("config", "user.name", "Bob")
    project.loci("edit", id, "--tag", "net")
    assert shown(project, id)["corrected_by"] == ""
    project.loci("edit", id, "Retry four times.")
    clone = project.clone(tmp_path / "clone")
    assert (shown(clone, id)["author"], shown(clone, id)["corrected_by"]) == (author, "Bob")
    assert f"{author} · corrected by Bob" in clone.loci("context", "client.py:send").stdout
    assert f"{author}, corrected by Bob" in clone.loci("pack", "retry four times").stdout
    assert "corrected by Bob" in clone.loci("export", "--format", "markdown").stdout


def test_links_and_pins_come_and_go_and_repeats_write_nothing(project):
    one, other = remember(project, "One."), remember(project, "Other.")
    project.loci("link", one, other)
    project.loci("pin", one)
    tip = project.git("rev-parse", "refs/notes/loci")
    project.loci("link", other, one)
    assert "pinned" in project.loci("pin", one).stdout
    assert project.git("rev-parse", "refs/notes/loci") == tip
    assert "One." in project.loci("show", other).stdout
    project.loci("unlink", other, one)
    project.loci("unpin", one)
    assert (shown(project, one)["links"], shown(project, one)["pinned"]) == ([], False)


def test_anchors_reach_a_teammate_after_an_amend(project, tmp_path):
    project.loci("init", "--no-hooks")
    project.commit("Add", {"sum.py": "def total():\n    return first_part() + second_part()\n"})
    id = remember(project, "Retry thrice.", "--at", "client.py:send", "--at", "sum.py:total")
    remote = Project.create(tmp_path / "remote", "--bare")
    project.git("commit", "--amend", "-m", "Reworded")
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "origin", "main")
    project.loci("sync")
    teammate = remote.clone(tmp_path / "teammate")
    assert shown(teammate, id)["symbols"] == ["send", "total"]
    assert reasons(teammate, "client.py:send") == {id: "current"}


def test_a_memory_stays_on_a_function_that_changes_before_its_first_commit(project):
    ping = "def ping(host):\n    alive = host.answers_quickly()\n    return alive\n"
    project.write("client.py", CLIENT + ping)
    id = remember(project, "Hosts answer slowly at night.", "--at", "client.py:ping")
    project.commit("Add", {"client.py": CLIENT + ping.replace("return", "return not")})
    assert reasons(project, "client.py:ping") == {id: "changed"}


@pytest.mark.parametrize("names", [("Straße", "STRASSE"), ("Strasse", "straße")])
def test_a_room_is_found_however_its_key_was_folded(project, names):
    written = [remember(project, f"About {name}.", "--room", name) for name in names]
    assert len({shown(project, id)["rooms"][0]["room_key"] for id in written}) == 1
    for name in names:
        assert sorted(ids(project, "search", "about", "--room", name)) == sorted(written)
