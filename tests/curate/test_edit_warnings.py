"""What a correction does to a memory's warnings."""

import pytest

from tests.support.code import RETRY
from tests.support.team import history, memories

PROMPT = "Retry the calls because the Zebracorp gateway is about to be shut down."
QUEUE = "a durable message queue, because it loses the order of calls"
CORRECTION = "Retries cover a weak link."


def captured(project, *dropped, prompt=PROMPT):
    reply = "\n".join(f"Dropped: {each}" for each in dropped)
    project.agent(prompt, reply, {"retry.py": RETRY})
    project.commit("Retry")
    project.loci("index")
    (memory,) = memories(project).values()
    assert len(memory.dropped) == len(dropped)
    return memory.id


def warnings(project):
    return [warning.text for memory in memories(project).values() for warning in memory.dropped]


def test_a_warning_outlasts_corrections_and_is_shared_once_approved(team, alice):
    id = captured(alice, QUEUE)
    before = warnings(alice)
    for text in ("Retries cover a waek link.", CORRECTION):
        assert "warnings" not in alice.loci("edit", id, text).stderr
    assert "loses the order" not in history(alice)
    alice.loci("inbox", "approve", "--all")
    alice.git("push", "-q")
    alice.loci("sync")
    assert warnings(alice) == warnings(team.remote) == before
    assert "loses the order" in alice.json("pack", "use a durable message queue")["text"]


@pytest.mark.parametrize(
    ("warning", "words"),
    [
        ("a second gateway, because Zebracorp has none", "Zebracorp"),
        ("a pool, because it is all about to be shut down", "shut down"),
    ],
)
def test_a_warning_goes_with_the_words_that_it_repeats(alice, warning, words):
    id = captured(alice, QUEUE, warning)
    assert words in history(alice)
    assert "that you took out: 1" in alice.loci("edit", id, CORRECTION).stderr
    (kept,) = warnings(alice)
    assert "loses the order" in kept and kept not in history(alice)
    assert words not in history(alice)


def test_a_warning_that_the_team_has_stays_with_it(team, alice):
    id = captured(alice, QUEUE)
    alice.git("push", "-q")
    alice.loci("sync")
    alice.loci("edit", id, CORRECTION)
    alice.loci("sync")
    assert warnings(alice) == warnings(team.remote) != []


def test_rewriting_a_confidential_memory_does_not_share_its_warnings(alice):
    id = captured(alice, QUEUE, prompt=f"This is confidential. {PROMPT}")
    alice.loci("edit", id, CORRECTION)
    assert warnings(alice) and CORRECTION in history(alice)
    assert "queue" not in history(alice)
