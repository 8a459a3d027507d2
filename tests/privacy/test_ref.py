"""The notes ref is safe to push, and nothing from outside erases what is ours."""

import json
import random

import pytest

from gitmem.store.notes import NOTES_REF
from gitmem.workspace import Workspace
from tests.privacy.test_words import WHY, work
from tests.support.code import PARSE, RETRY
from tests.support.project import Project
from tests.support.team import history, memories, objects, reached, remember, texts, tip


def test_a_branch_with_no_upstream_waits_until_it_is_pushed(alice):
    alice.git("switch", "-qc", "zebra-deal")
    remember(alice, "Before the first commit.")
    work(alice, WHY.format("payment"))
    assert not tip(alice) and len(memories(alice)) == 2
    alice.git("switch", "-q", "main")
    alice.git("merge", "-q", "zebra-deal")
    alice.loci("index")
    assert "payment" in reached(alice) and "Before the first" in reached(alice)
    assert "zebra" not in reached(alice)


def test_plain_pushes_stay_fast_forwards_when_pushed_text_is_corrected(team, alice):
    alice.loci("init", "--no-hooks")
    first = remember(alice, "One.")
    alice.git("push", "-q", "origin", NOTES_REF)
    alice.loci("edit", first, "One, corrected.")
    alice.loci("forget", remember(alice, "A zebra."))
    alice.git("push", "-q", "origin", NOTES_REF)
    assert texts(team.remote) == {"One, corrected."} and b"zebra" not in objects(team.remote)
    alice.git("fetch", "-q", "--prune")


def test_a_plain_push_right_after_a_reset_is_stopped_once(team, alice):
    alice.write(".git/hooks/pre-push", "#!/bin/sh\ncat >>.git/pushed\n")
    (alice.root / ".git/hooks/pre-push").chmod(0o755)
    alice.loci("init")
    remember(alice, "Kept.")
    alice.sh("LOCI_DISABLE=1 git commit -q --allow-empty -m Dropped")
    remember(alice, "A zebra.")
    alice.git("reset", "-q", "--hard", "HEAD~")
    assert "push again" in alice.sh(f"! git push origin {NOTES_REF} 2>&1")
    alice.git("push", "-q", "origin", NOTES_REF)
    assert texts(team.remote) == {"Kept."} and b"zebra" not in objects(team.remote)
    assert alice.read(".git/pushed").split()[:2] == [NOTES_REF, tip(alice)]


def test_a_renamed_remote_keeps_its_own_record(team, alice):
    alice.loci("init", "--no-hooks")
    remember(alice, "One.")
    alice.loci("sync")
    fork = Project.create(team.folder / "fork.git", "--bare")
    alice.sh(f"git remote rename origin upstream; git remote add origin {fork.root}")
    alice.git("push", "-qu", "origin", "main")
    remember(alice, "Two.")
    alice.loci("sync")
    alice.git("fetch", "-q", "upstream")
    assert tip(alice, "refs/loci/remotes/origin") == tip(fork) != tip(team.remote)
    assert tip(alice, "refs/loci/remotes/upstream") == tip(team.remote)


def test_a_correction_follows_a_memory_whose_branch_is_gone(team, alice):
    alice.sh("git switch -qc topic; git commit -q --allow-empty -m Two; git push -qu origin topic")
    id = remember(alice, "Wrong.")
    alice.loci("sync")
    alice.sh("git switch -q main; git branch -qD topic; git push -q origin :topic")
    alice.loci("edit", id, "Right.")
    alice.loci("sync")
    assert texts(team.remote) == {"Right."}


def test_a_commit_that_is_pushed_alone_tells_nothing_of_the_next(team, alice):
    files = {"retry.py": RETRY, "tenant_move.py": PARSE.replace("parse_header", "move_tenants")}
    reply = "Dropped: moving each tenant by hand, because the tenant move is large"
    alice.agent(WHY.format("payment"), reply, files)
    alice.sh("git add retry.py; git commit -qm Retry; git push -q")
    alice.commit("Move tenants")
    alice.loci("index")
    assert "tenant" in reached(alice) and not alice.json("inbox")["held"]
    alice.loci("sync")
    assert b"payment" in objects(team.remote) and b"tenant" not in objects(team.remote)
    alice.git("push", "-q")
    alice.loci("sync")
    (memory,) = memories(team.remote).values()
    assert "each tenant by hand" in memory.dropped[0].text


def test_a_private_memory_leaves_the_ref_and_can_come_back(alice):
    work(alice, WHY.format("payment"))
    (id,) = memories(alice)
    alice.loci("edit", id, "--private")
    assert id not in reached(alice) and "payment" in alice.loci("context", "retry.py:2").stdout
    alice.git("commit", "-q", "--amend", "-m", "Retry again")
    alice.loci("index")
    assert id not in reached(alice)
    alice.loci("edit", id, "--shared")
    alice.git("push", "-q")
    alice.loci("sync")
    assert "a remote has" in alice.loci("edit", id, "--private").stderr


def test_a_second_push_url_gets_no_notes(team, alice):
    mirror = Project.create(team.folder / "mirror.git", "--bare")
    for url in (team.remote.root, mirror.root):
        alice.git("remote", "set-url", "--add", "--push", "origin", str(url))
    remember(alice, "A zebra.")
    alice.loci("sync")
    assert b"zebra" in objects(team.remote) and b"zebra" not in objects(mirror)


def test_a_commit_that_was_force_pushed_away_takes_its_note_along(team, alice, bob):
    alice.commit("Two")
    alice.git("push", "-q")
    remember(alice, "A zebra.")
    bob.commit("Instead")
    bob.git("push", "-qf", "origin", f"{team.first}:main")
    bob.git("push", "-q")
    alice.loci("sync")
    assert b"zebra" not in objects(team.remote)


def test_a_default_export_has_only_cleared_text(alice):
    work(alice, WHY.format("Okapi"))
    alice.git("switch", "-qc", "plan")
    alice.commit("Plan")
    remember(alice, "A zebra.")
    for format in ("json", "markdown", "html"):
        shared = alice.loci("export", "--format", format).stdout
        assert "retry.py" in shared and "zebra" not in shared and "Okapi" not in shared
        whole = alice.loci("export", "--format", format, "--private").stdout
        assert "zebra" in whole and "Okapi" in whole


@pytest.mark.parametrize("way", ["sync", "import"])
def test_a_purge_from_outside_spares_what_was_written_here(alice, bob, way):
    id = remember(alice, "A zebra.")
    alice.loci("sync")
    bob.loci("sync")
    bob.loci("forget", "--purge", id)
    arguments = ["import", "-"] if way == "import" else ["sync"]
    told = alice.loci(*arguments, stdin=json.dumps(bob.json("export"))).stderr
    assert "nothing is erased here" in told
    assert texts(alice) == {"A zebra."} and "zebra" not in reached(alice)


class Member:
    """A user of one clone, who remembers which marks are theirs and which must not have left."""

    def __init__(self, project, dice):
        self.project, self.dice = project, dice
        self.kept, self.secret, self.unsent = {}, set(), {}
        project.git("config", "user.name", project.root.name)

    def mark(self):
        return "".join(self.dice.choices("bcdfghjklmnpqrstvwxz", k=9))

    def is_on_main(self):
        return self.project.git("branch", "--show-current") == "main"

    def commit(self):
        """The prompt's mark is never public. The `Why` line's is cleared with its commit."""
        said, why, name = self.mark(), self.mark(), self.mark()
        files = {f"{name}.py": RETRY.replace("call", name)}
        self.project.agent(WHY.format(said), f"Why {name}.py: the {why} is slow", files)
        self.project.commit("Retry")
        self.project.loci("index")
        (id,) = (m.id for m in memories(self.project).values() if f"{name}.py" in m.files_touched)
        self.secret.add(said)
        self.wrote(id, why, f"{name}.py")

    def note(self):
        mark = self.mark()
        self.wrote(remember(self.project, f"Mind the {mark}."), mark, "")

    def wrote(self, id, mark, path):
        self.kept[id] = mark
        if self.is_on_main():
            self.unsent[id] = path
        else:
            self.secret.add(mark)

    def branch(self):
        target = ["-c", self.mark()] if self.is_on_main() else ["main"]
        self.project.git("switch", "-q", *target)

    def amend(self):
        if self.project.git("rev-list", "HEAD", "--not", "--remotes"):
            self.project.git("commit", "-q", "--amend", "-m", "Reworded")

    def edit(self):
        if id := self.take_back():
            self.kept[id] = mark = self.mark()
            self.project.loci("edit", id, f"Mind the {mark}.")

    def forget(self):
        if id := self.take_back():
            self.project.loci("forget", id)
            del self.kept[id]

    def exclude(self):
        if id := self.take_back(with_file=True):
            path = next(iter(memories(self.project)[id].files_touched))
            self.project.git("config", "--add", "loci.excludePath", path)

    def take_back(self, with_file=False):
        ids = sorted(id for id, path in self.unsent.items() if path or not with_file)
        if not ids:
            return None
        id = self.dice.choice(ids)
        del self.unsent[id]
        self.secret.add(self.kept[id])
        return id

    def purge_anothers(self):
        if ids := sorted(memories(self.project).keys() - self.kept.keys()):
            self.project.loci("forget", "--purge", self.dice.choice(ids))

    def sync(self):
        if self.is_on_main():
            self.project.git("pull", "-q", "--rebase")
            self.project.git("push", "-q")
        self.project.loci("sync")
        self.unsent = {}

    def check_journal(self):
        with Workspace(self.project.root) as workspace:
            for id, mark in self.kept.items():
                assert any(mark.encode() in line for _, line in workspace.journal.record_lines(id))


@pytest.mark.parametrize("seed", range(3))
def test_three_clones_never_hold_uncleared_text_nor_lose_their_own(team, seed):
    dice = random.Random(seed)
    members = [Member(p, dice) for p in (team.alice, team.join("bob"), team.join("carol"))]
    steps = ["commit", "commit", "note", "sync", "sync", "branch", "amend", "edit", "forget"]
    steps = [*steps, "exclude", "purge_anothers"] * 2
    dice.shuffle(steps)
    for member in members:
        member.commit()
    for step in steps:
        member = dice.choice(members)
        getattr(member, step)()
        member.project.loci("index")
        member.check_journal()
        secrets = set().union(*(each.secret for each in members))
        for project in (member.project, team.remote):
            text = reached(project)
            assert [mark for mark in secrets if mark in text] == [], step
    for member in members:
        member.sync()
        member.check_journal()
    assert " is slow" in reached(team.remote) or "Mind the" in history(team.remote)
