"""Only what the user named exactly, or confirmed on a terminal, is erased."""

import os
import pty
import subprocess
import sys
from contextlib import closing

import pytest

from gitmem.cache.filters import Filters
from gitmem.curate.forget import forget
from gitmem.operation import operate
from gitmem.store.journal import Journal
from tests.support.code import PARSE, RETRY
from tests.support.team import files_with, history, memories, objects, remember, texts


def talk(project, id, animal):
    session = project.session()
    session.id, session.path = id, session.path.with_stem(id)
    session.turn(f"Why does the {animal} job run first?", f"Because billing reads the {animal}.")


def sessions(project):
    return {memory.session for memory in memories(project).values()}


@pytest.fixture
def numbered(alice):
    for id, animal in {"task-1": "walrus", "task-10": "narwhal", "tide-7be1": "otter"}.items():
        talk(alice, id, animal)
    alice.loci("index")
    return alice


def test_an_exact_session_id_wins_even_when_it_is_given_twice(numbered):
    numbered.loci("forget", "--session", "task-1")
    assert "No memory matches" in numbered.loci("forget", "--session", "task-1").stdout
    assert sessions(numbered) == {"task-10", "tide-7be1"}
    numbered.loci("forget", "--session", "tide")
    assert sessions(numbered) == {"task-10"}


@pytest.mark.parametrize("verb", ["forget", "recall"])
def test_an_ambiguous_session_is_refused(numbered, verb):
    assert "task-1, task-10" in numbered.loci(verb, "--session", "task", status=1).stderr
    assert len(sessions(numbered)) == 3


def test_show_keeps_to_one_session(numbered):
    id = next(m.id for m in memories(numbered).values() if m.session == "task-1")
    shown = numbered.json("show", id)
    assert (shown["previous"], shown["next"]) == (None, None)


@pytest.mark.parametrize(
    ("options", "typed", "is_kept"),
    [
        (["--purge"], b"\n", True),
        (["--purge"], b"\x04", True),
        ([], b"n\n", True),
        (["--json"], b"n\n", True),
        (["--json", "--purge"], b"n\n", True),
        (["--json"], b"y\n", False),
        (["--purge"], b"y\n", False),
        (["--purge", "--yes"], b"n\n", False),
    ],
)
def test_a_filter_asks_first_on_a_terminal(alice, options, typed, is_kept):
    remember(alice, "Kept.")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "gitmem", "forget", "--since", "2020-01-01", *options]
    done = subprocess.run(
        command, cwd=alice.root, stdin=terminal, stdout=terminal, stderr=terminal, timeout=60
    )
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, texts(alice)) == ((1, {"Kept."}) if is_kept else (0, set()))


@pytest.fixture
def shared(alice, bob):
    """Alice's session, whose one memory Bob has fetched."""
    session = alice.session()
    session.turn(
        "Retry the calls, because the zebra gateway drops them.",
        "Added retries. I suggest that we parse the zebra headers next.",
        {"retry.py": RETRY},
    )
    alice.commit("Retry")
    alice.git("push", "-q")
    for verb in ("index", "sync", "gc"):
        alice.loci(verb)
    bob.git("config", "user.name", "Bob")
    bob.loci("sync")
    return session


def backed_up(project, id):
    with closing(Journal(project.root / ".git/loci/backups/journal.db")) as backup:
        return backup.has_exchange(id)


@pytest.mark.parametrize(
    "arrival",
    [
        "git loci sync --pull-only",
        "git fetch -qf origin refs/notes/loci:refs/notes/loci; git loci log; git loci index",
    ],
)
def test_a_teammates_purge_leaves_my_conversation_private(team, alice, bob, shared, arrival):
    (id,) = memories(alice)
    bob.loci("forget", "--purge", "--since", "2020-01-01")
    assert "Bob purged 1 of your" in alice.sh(f"({arrival}) 2>&1")
    assert b"zebra" not in objects(alice) and backed_up(alice, id)

    alice.git("commit", "-q", "--amend", "-m", "Retry calls")
    shared.turn("yes, do it", "Done.", {"parse.py": PARSE})
    alice.commit("Parse")
    alice.git("push", "-qf")
    alice.loci("index", "--rebuild")
    alice.loci("sync")
    shown = alice.json("show", id)
    assert shown["memory"]["local"] and "zebra" in shown["exchange"]["prompt"]
    assert [event["author"] for event in shown["events"]] == ["Bob"]
    assert alice.json("context", "retry.py:3")["memories"][0]["id"] == id
    assert "zebra" not in history(team.remote) and b"zebra" not in objects(alice)

    alice.loci("forget", id)
    assert not files_with(alice, "zebra")


def test_a_teammates_forget_can_be_undone_with_the_conversation(alice, bob, shared):
    (id,) = memories(alice)
    bob.loci("forget", id)
    bob.loci("sync")
    report = alice.loci("sync")
    assert "Bob forgot 1 of your" in report.stderr and "Forgotten by Bob" in report.stdout
    assert not memories(alice) and backed_up(alice, id)
    alice.loci("restore", id)
    shown = alice.json("show", id)
    assert not shown["memory"]["local"] and "zebra" in shown["exchange"]["prompt"]


def test_a_teammates_forget_and_later_purge_leave_my_copy(alice, bob, shared):
    (id,) = memories(alice)
    for options in ([], ["--purge"]):
        bob.loci("forget", id, *options)
        bob.loci("sync")
        alice.loci("sync")
    assert memories(alice)[id].local and alice.json("status")["commits"] == 0


def test_my_own_purge_erases_my_conversation(alice, shared):
    (id,) = memories(alice)
    alice.git("config", "user.name", "")
    alice.loci("forget", "--purge", id)
    alice.loci("sync")
    assert not files_with(alice, "zebra")


def test_a_purge_under_my_name_and_email_elsewhere_leaves_my_conversation(alice, bob, shared):
    (id,) = memories(alice)
    bob.git("config", "--unset", "user.name")
    bob.loci("forget", "--purge", id)
    alice.loci("sync")
    assert "zebra" in alice.json("show", id)["exchange"]["prompt"] and backed_up(alice, id)


@pytest.fixture
def authors(alice):
    for name in ("Ann", "Joanna", "Ann Lee"):
        alice.git("config", "user.name", name)
        remember(alice, f"By {name}.", "--room", "C")
    return alice


def test_a_script_erases_only_the_author_that_it_names(authors):
    authors.loci("forget", "--purge", "--author", "ann")
    assert texts(authors) == {"By Joanna.", "By Ann Lee."}
    again = authors.loci("forget", "--purge", "--author", "ann", status=1)
    assert "Ann Lee, Joanna" in again.stderr and len(texts(authors)) == 2


@pytest.mark.parametrize(
    ("option", "value", "status"),
    [
        ("--author", "Jo", 1),
        ("--room", "C++", 1),
        ("--branch", "mai", 0),
        ("--since", "never", 2),
        ("--since", "9 yeras ago", 2),
        ("--until", "2099-02-31", 2),
    ],
)
def test_a_near_miss_erases_nothing(authors, option, value, status):
    authors.loci("forget", "--yes", option, value, status=status)
    assert len(texts(authors)) == 3


def test_part_of_a_name_will_do_for_a_user_who_is_asked(authors):
    plan = operate(
        authors.root,
        lambda w: forget(w, (), Filters(author="jo"), dry_run=True, is_interactive=True),
    )
    assert [memory.author for memory in plan.memories] == ["Joanna"]
