"""Exclusions, encrypted files and the team's policy count at the moment of leaving."""

import pytest

from gitmem.privacy.policy import Policy
from gitmem.workspace import Workspace
from tests.privacy.test_words import WHY, work
from tests.support.code import RETRY
from tests.support.team import history, remember

REASON = WHY.format("payment")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_teams_file_takes_back_what_has_not_left_and_erases_nothing(alice, encoding, end):
    work(alice, REASON)
    remember(alice, "Ask about ACME-17 first.")
    assert "payment" in history(alice) and "ACME-17" in history(alice)
    lines = ["[loci]", "  ExcludePath = retry.py", '  redact = "ACME-[0-9]+"', ""]
    alice.commit("Policy", {".gitloci": end.join(lines).encode(encoding)})
    alice.loci("index")
    assert "payment" not in history(alice) and "Ask about [REDACTED] first." in history(alice)
    assert alice.json("context", "retry.py:2")["answer"]["text"] == REASON

    alice.write(".gitloci", "")
    alice.loci("index")
    assert "payment" not in history(alice)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("[loci]\nredact = (\n", "RE2 refuses"),
        ("[loci]\nredact = (a{1000}){1000}\n", "RE2 refuses"),
        ("[loci]\nexcludePath = " + "**/a/" * 40, "more than 4"),
        ("[loci]\nnoteAllSessions = true\n", "may only exclude and redact"),
        ("[include]\npath = /dev/zero\n", "may only exclude and redact"),
        ("exclude hr\n", "config syntax (line 1)"),
        ("#" * 70_000, "larger than"),
        (b"[loci]\nredact = M\xfcller\n", "line 2: the text is not UTF-8"),
    ],
    ids=range(8),
)
def test_a_policy_that_cannot_be_followed_stops_sharing_but_no_answer(alice, policy, cause):
    remember(alice, "Before.")
    alice.commit("Policy", {".gitloci": policy})
    work(alice, REASON)
    assert cause in alice.loci("sync", status=1).stderr
    assert all(cause in alice.loci("status").stderr for _ in range(2))
    assert "payment" not in history(alice) and "Before." not in history(alice)
    assert alice.json("context", "retry.py:2")["answer"]["text"] == REASON

    alice.commit("Mend", {".gitloci": ""})
    alice.loci("index")
    assert "payment" in history(alice) and "Before." in history(alice)


def test_a_pattern_that_would_backtrack_for_ever_ends(alice):
    alice.commit("Policy", {".gitloci": "[loci]\nredact = (a+)+b\n"})
    remember(alice, "a" * 200)
    assert "a" * 200 in history(alice)


def test_an_excluded_file_that_was_only_read_holds_the_exchange(alice):
    alice.commit("Data", {"hr/pay.csv": "1\n"})
    alice.session().turn(REASON, files={"retry.py": RETRY}).bash("cat hr/pay.csv").say("Done.")
    alice.commit("Retry")
    alice.loci("index")
    assert "payment" in history(alice)
    alice.git("config", "loci.excludePath", "hr")
    assert alice.json("sync", "--dry-run")["held"]["memories"] == {"excluded": 1}
    assert "payment" not in history(alice)


def test_work_on_an_encrypted_file_is_held(alice):
    alice.commit("Encrypt", {".gitattributes": "retry.py filter=git-crypt\n"})
    work(alice, REASON)
    assert alice.json("sync", "--dry-run")["held"]["memories"] == {"encrypted": 1}


def test_a_path_that_git_refuses_does_not_hide_an_encrypted_file(alice):
    alice.commit("Encrypt", {".gitattributes": "retry.py filter=git-crypt\n"})
    with Workspace(alice.root) as workspace:
        paths = ["", "/etc/x", "a/../../outside", "retry.py"]
        assert Policy(workspace).bars(paths) == ("encrypted", "retry.py")


def test_a_filter_in_the_users_own_attributes_counts(alice, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "config/git").mkdir(parents=True)
    (tmp_path / "config/git/attributes").write_text("retry.py filter=git-crypt\n")
    work(alice, REASON)
    assert alice.json("sync", "--dry-run")["held"]["memories"] == {"encrypted": 1}


def test_the_policy_on_the_remote_counts_before_it_is_fetched(team, alice, bob):
    bob.commit("Policy", {".gitloci": "[loci]\nexcludePath = retry.py\n"})
    bob.git("push", "-q")
    work(alice, REASON)
    alice.git("push", "-q", "origin", "main:other")
    assert alice.json("sync")["sent"]["records"] == 0


def test_a_note_does_not_name_an_excluded_file_of_its_commit(alice):
    alice.commit("Data", {"hr/pay.py": RETRY})
    alice.git("config", "loci.excludePath", "hr")
    remember(alice, "It returns one on purpose.", "--at", "a.py:a")
    assert "on purpose" in history(alice) and "pay.py" not in history(alice)
