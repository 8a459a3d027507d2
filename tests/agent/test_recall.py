import shlex
import shutil

import pytest

from tests.support.feed import feed


@pytest.fixture
def sessions(project):
    project.commit("Start", {"sub dir/README": "A project\n"})
    first = project.session(project.root / "sub dir")
    first.turn("Cache lookups because they are slow.", "Done.", {"cache.py": "LOOKUPS = {}\n"})
    first.turn("Bound it because memory runs out.", "Done.", {"bound.py": "MOST_ITEMS = 500\n"})
    project.commit()
    project.git("switch", "-qc", "topic")
    second = project.agent("Export for the auditors.", "Done.", {"export.py": "FORMAT = 'csv'\n"})
    project.commit()
    project.loci("init", "--no-hooks")
    return first.id, second


def ids(project, *args):
    return [session["id"] for session in project.json("recall", *args)["sessions"]]


def test_newest_or_most_relevant_first(project, sessions):
    first, second = sessions
    assert ids(project) == [second, first]
    assert ids(project, "--limit", "1") == ids(project, "--branch", "topic") == [second]
    assert ids(project, "slow", "lookups") == ids(project, "--file", "bound.py") == [first]
    assert project.loci("recall", "zebra").stdout == "No sessions found.\n"


def test_a_digest_has_the_sessions_own_dates_and_folder(project, sessions):
    first, _ = sessions
    (session,) = project.json("recall", "--session", first[:8])["sessions"]
    assert [memory["files_touched"] for memory in session["memories"]] == [
        ["cache.py"],
        ["bound.py"],
    ]
    last = session["memories"][-1]["created_at"]
    assert session["started_at"] < last <= session["ended_at"] < "2026-06"
    folder = str(project.root / "sub dir")
    assert shlex.split(session["resume"]) == ["cd", folder, "&&", "claude", "--resume", first]
    assert "memory runs out" in project.loci("recall", "--session", first).stdout
    assert "no session" in project.loci("recall", "--session", "zz", status=1).stderr


def test_resuming_enters_no_folder_that_is_gone(project, sessions):
    shutil.rmtree(project.root / "sub dir")
    (session,) = project.json("recall", "--session", sessions[0])["sessions"]
    assert session["resume"] == f"claude --resume {sessions[0]}"


def test_the_notes_alone_are_enough(project, sessions, home, tmp_path):
    shutil.rmtree(home / ".claude")
    clone = project.clone(tmp_path / "clone", notes=False)
    assert "This clone now has 3 memories." in clone.loci("init", "--no-hooks").stdout
    newest, _ = clone.json("recall")["sessions"]
    assert newest["resume"] == f"claude --resume {sessions[1]}" and not newest["captured_here"]
    assert "on the machine where it ran" in clone.loci("recall").stdout


def test_an_id_that_is_not_plain_makes_no_command(project, home):
    names = ["--yolo", "a; touch b", "$(id)", "a\nb", "../a", "plain", "plain-2"]
    base = {"cwd": str(project.root), "harness": "codex"}
    feed(home, *(base | {"session": name, "prompt": f"Fix {name} date parser."} for name in names))
    project.loci("init", "--no-hooks")
    found = project.json("recall", "--limit", "9")["sessions"]
    assert len(found) == len(names)
    assert {s["resume"] for s in found} == {None, "codex resume plain", "codex resume plain-2"}
    assert ids(project, "--session", "plain") == ["plain"]
    assert "ambiguous" in project.loci("recall", "--session", "pl", status=1).stderr


@pytest.mark.parametrize("scope", [(), ("--all-repos",)])
def test_a_poor_match_is_called_one(project, sessions, scope):
    poor = ("recall", *scope, "auditors of the zebra giraffe penguin walrus enclosure")
    assert project.json(*poor)["abstained"]
    assert project.loci(*poor).stdout.startswith("Nothing fits this well")
    assert not project.json("recall", *scope, "export for the auditors")["abstained"]
    assert not project.json("recall", *scope)["abstained"]
