"""Forks, and servers that have rules for commits."""

import shutil

import pytest

from tests.support.project import Project
from tests.support.team import refuse, remember, texts

EVERY_COMMIT = "read old new ref; for id in $(git rev-list $new --not --all); do {} || exit 1; done"


def test_reasons_travel_to_a_fork_and_back(team):
    remember(team.alice, "The gateway is slow.")
    team.alice.loci("sync")
    fork = Project(team.folder / "fork.git")
    team.remote.git("clone", "-q", "--bare", ".", str(fork.root))
    cy = fork.clone(team.folder / "cy", notes=False)
    cy.git("remote", "add", "upstream", str(team.remote.root))

    assert "pulled from upstream: 1" in cy.loci("init", "--no-hooks").stderr
    cy.commit("Wait longer", {"b.py": "WAIT = 60\n"})
    cy.git("push", "-q")
    remember(cy, "The wait is a minute.")
    cy.loci("sync")

    team.alice.git("pull", "-q", str(fork.root), "main")
    team.alice.loci("sync", "--pull-only", str(fork.root))
    team.alice.git("push", "-q")
    assert "not passed on: 1" in team.alice.loci("sync").stderr
    team.alice.loci("sync", "origin")
    bob = team.join("bob")
    bob.loci("sync")
    assert texts(bob) == {"The gateway is slow.", "The wait is a minute."}


def test_the_hint_names_the_setting_that_meets_a_rule_for_messages(team):
    remember(team.alice, "The gateway is slow.")
    refuse(team.remote, EVERY_COMMIT.format("git log -1 --format=%s $id | grep -q ^OPS-"))
    assert "loci.commitMessage" in team.alice.loci("sync", status=1).stderr
    team.alice.git("config", "loci.commitMessage", "OPS-1 Share memories")
    team.alice.loci("sync")
    assert texts(team.remote) == {"The gateway is slow."}


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_only_a_sync_asks_for_the_signing_key(team):
    alice, key = team.alice, team.folder / "key"
    alice.sh("git config commit.gpgSign true; git config gpg.format ssh")
    alice.git("config", "user.signingKey", str(key))
    refuse(team.remote, EVERY_COMMIT.format("git cat-file commit $id | grep -q ^gpgsig"))
    remember(alice, "The gateway is slow.")
    alice.loci("sync", status=1)

    alice.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key))
    alice.loci("sync")
    remember(alice, "The wait is a minute.")
    alice.loci("sync")
    assert len(texts(team.remote)) == 2
