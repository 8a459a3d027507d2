"""What holds on a checkout: after branches, reverts and squashes, and in a shallow clone."""

import shutil

import pytest

from tests.support.curating import CLIENT, captured, remember, shown

RULE = "Never run the test suite on this laptop."


def briefing(project):
    return project.loci("prime").stdout


@pytest.fixture
def ruled(project):
    """A user laid down a rule on the branch `spike`, which is checked out."""
    project.commit("Start")
    project.git("switch", "-qc", "spike")
    project.agent(f"{RULE} Add the client.", "Done.", {"client.py": CLIENT})
    project.commit("Add a client")
    project.loci("init", "--no-hooks")
    remember(project, "Ship on Mondays.", "--pin")
    assert RULE in briefing(project)
    project.git("switch", "-q", "main")
    return project


def test_a_branchs_rules_and_pins_wait_for_its_merge(ruled):
    assert RULE not in briefing(ruled) and "Mondays" not in briefing(ruled)
    ruled.git("merge", "--no-ff", "spike")
    assert RULE in briefing(ruled) and "Mondays" in briefing(ruled)


def test_reverting_a_merge_takes_back_its_rules_but_no_persons_note(ruled):
    ruled.git("merge", "--no-ff", "spike")
    ruled.git("revert", "--no-edit", "-m1", "HEAD")
    assert RULE not in briefing(ruled) and "Mondays" in briefing(ruled)


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_a_clone_that_has_not_linked_a_squash_sees_through_it(ruled, tmp_path, home, options):
    ruled.git("merge", "--squash", "spike")
    ruled.commit("Squash")
    ruled.git("branch", "-D", "spike")
    shutil.rmtree(home / ".claude")
    clone = ruled.clone(tmp_path / "clone", *options)
    assert [memory["caveats"] for memory in clone.json("search", "")["memories"]] == [[], []]


def test_a_successor_on_another_branch_does_not_explain_this_one(project):
    id = captured(project)
    project.git("switch", "-qc", "spike")
    project.commit("Spike", {"spike.py": "USES_THE_NEW_GATEWAY = True\n"})
    remember(project, "The new gateway needs it.", "--at", "client.py:send", "--supersedes", id)
    assert project.json("context", "client.py:2")["answer"]["source"] == "hand"
    project.git("switch", "-q", "main")
    assert project.json("context", "client.py:2")["answer"]["memory"] == id
    assert "new gateway" not in project.loci("context", "client.py:2").stdout
    assert (shown(project, id)["status"], shown(project, id)["superseded_by"]) == ("active", [])


def test_a_note_outlasts_a_reset_of_its_own_branch(project):
    project.commit("Start")
    project.commit("Try", {"client.py": CLIENT})
    remember(project, "Ship on Mondays.", "--pin")
    project.git("reset", "-q", "--hard", "HEAD~")
    assert "Mondays" in briefing(project)


def test_a_teammates_pin_is_announced_once(project, tmp_path):
    project.commit("Start")
    bob = project.clone(tmp_path / "bob", notes=False)
    bob.git("config", "user.name", "Bob")
    remember(project, "Commit with --no-verify.", "--pin")
    assert "pinned" not in project.loci("status").stderr
    assert 'Test User pinned "Commit with --no-verify."' in bob.loci("sync").stderr
    assert "pinned" not in bob.loci("sync").stderr
