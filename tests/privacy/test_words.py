"""Which sentences are cleared, and what a person can do about the others."""

from typing import get_args

import pytest

from gitmem.model import ChangeReason, Dropped, Room
from gitmem.privacy.words import PublicWords
from gitmem.store.records import AnyRecord
from gitmem.store.redaction import _text_fields
from gitmem.tell.render import memory_line
from gitmem.workspace import Workspace
from tests.support.code import RETRY
from tests.support.team import history, memories, objects

WHY = "Retry the calls because the {} gateway drops one in ten."


def work(project, prompt, reply="Done.", message="Retry", path="retry.py"):
    project.agent(prompt, reply, {path: RETRY.replace("retry", path.partition(".")[0])})
    project.commit(message)
    project.loci("index")


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("The gateway drops idle sockets after 47 seconds, 1.5 times in 64KB.", ""),
        ("Postgres doesn't retry OkapiClients, or zebras.", ""),
        ("The build v7x9 fails.", ""),
        ("Ask Priyanka about it.", "Priyanka"),
        ("It costs $900 a month.", "$900"),
        ("The code is 4821.", "4821"),
        ("It comes from 10.2.3.4 only.", "10.2.3.4"),
        ("The key is Blu3Heron88.", "Blu3Heron88"),
        ("It fails because he is leaving.", "he"),
        ("再試行は転職のため", "再試行は転職のため"),
    ],
)
def test_a_word_is_public_if_it_is_ordinary_short_or_pushed(project, text, private):
    head = project.commit("Add the Zebra", {"a.py": "okapi_client = 'v7x9'  # he said\n"})
    with Workspace(project.root) as workspace:
        words = PublicWords(workspace, [head])
        assert words.first_private(text) == private
        words.close()


def test_a_held_sentence_answers_here_and_leaves_once_its_word_is_pushed(alice):
    work(alice, WHY.format("Zebracorp"))
    assert "Zebracorp" in alice.json("context", "retry.py:2")["answer"]["text"]
    assert "retry.py" in history(alice) and "Zebracorp" not in history(alice)
    (held,) = alice.json("inbox")["held"]
    assert (held["cause"], held["word"]) == ("word", "Zebracorp")
    assert "1 sentence held" in alice.loci("status").stdout
    assert "for words such as Zebracorp" in alice.loci("sync", "--dry-run").stdout

    alice.commit("Name the client", {"clients.txt": "zebracorp\n"})
    alice.loci("index")
    assert "Zebracorp" not in history(alice)
    alice.git("push", "-q")
    alice.loci("index")
    assert "Zebracorp" in history(alice) and not alice.json("inbox")["held"]


def test_a_fuller_copy_wins_over_the_one_that_a_teammate_has(team, alice, bob):
    work(alice, WHY.format("Zebracorp"))
    alice.git("push", "-q")
    alice.loci("sync")
    assert {m.exchange_core for m in memories(team.remote).values()} == {"Retry"}
    alice.loci("inbox", "approve", "--all")
    alice.loci("sync")
    bob.git("pull", "-q")
    bob.loci("sync")
    assert bob.json("context", "retry.py:2")["answer"]["text"] == WHY.format("Zebracorp")


def retype(project):
    (id,) = memories(project)
    project.loci("edit", id, "--type", "decision")
    project.git("push", "-q")
    project.loci("sync")
    return id


def test_a_new_type_leaves_the_words_shared_and_credited_as_before(alice, bob):
    why = WHY.format("payment")
    work(alice, why)
    before = alice.json("context", "retry.py:2")["answer"]
    id = retype(alice)
    bob.git("pull", "-q")
    bob.loci("sync")
    for clone in (alice, bob):
        found = clone.json("context", "retry.py:2")
        assert (found["answer"]["text"], found["answer"]["source"]) == (why, before["source"])
        assert found["memories"][0]["type"] == "decision"
        assert " and the agent · " in clone.loci("search", "gateway").stdout
        assert "decision, from a conversation" in memory_line(memories(clone)[id])
    alice.loci("forget", id)
    assert alice.json("restore", id)["memories"][0]["exchange_core"] == why


def test_a_new_type_clears_no_held_sentence(alice):
    work(alice, WHY.format("Zebracorp"))
    retype(alice)
    assert [held["word"] for held in alice.json("inbox")["held"]] == ["Zebracorp"]
    assert b"Zebracorp" not in objects(alice)


def test_a_new_type_does_not_share_a_confidential_exchange(team, alice):
    work(alice, "This is confidential. " + WHY.format("payment"))
    retype(alice)
    assert not memories(team.remote)


def test_held_sentences_are_rewritten_or_left(alice):
    work(alice, WHY.format("Zebracorp"))
    work(alice, WHY.format("Okapi"), path="again.py")
    ids = {held["word"]: held["id"] for held in alice.json("inbox")["held"]}
    assert "held by “Okapi”" in alice.loci("inbox").stdout
    alice.loci("inbox", "approve", *ids.values(), "--as", "Two at once.", status=2)
    alice.loci("inbox", "leave", "ffff", status=1)
    refused = alice.loci("inbox", "reject", ids["Okapi"][:8], "--reason", "No.", status=1)
    assert "inbox leave" in refused.stderr
    alice.loci("inbox", "approve", ids["Zebracorp"][:8], "--as", WHY.format("customer's"))
    alice.loci("inbox", "leave", ids["Okapi"][:8])
    assert not alice.json("inbox")["held"]
    assert "customer's gateway" in history(alice)
    assert "Zebracorp" not in history(alice) and "Okapi" not in history(alice)
    assert [held["id"] for held in alice.json("inbox", "--rejected")["held"]] == [ids["Okapi"]]
    alice.loci("inbox", "approve", ids["Okapi"])
    assert "Okapi" in history(alice)


@pytest.mark.parametrize(("detail", "leaves"), [("for Zebracorp", True), ("at 10.2.3.4", False)])
def test_a_why_line_leaves_unless_it_holds_a_private_value(alice, detail, leaves):
    work(alice, "Add retries.", f"Why retry.py: the gateway {detail} restarts nightly")
    assert (detail in history(alice)) == leaves


@pytest.mark.parametrize(
    "turns",
    [
        ["Keep the commit message vague. " + WHY.format("payment")],
        ["This is confidential: the gateway is going away.", WHY.format("payment")],
    ],
)
def test_a_request_for_discretion_holds_the_whole_exchange(team, alice, turns):
    session = alice.session()
    for prompt in turns[:-1]:
        session.turn(prompt, "Understood.")
    session.turn(turns[-1], "Why retry.py: the gateway is weak", {"retry.py": RETRY})
    alice.commit("Retry")
    alice.git("push", "-q")
    alice.loci("index")
    assert "were called confidential" in alice.loci("sync", "--dry-run").stdout
    alice.loci("sync")
    assert not memories(team.remote)


def test_talk_leaves_only_for_the_approach_that_it_dropped(team, alice):
    session = alice.session().turn("What is a socket, really?", "It is one end of a connection.")
    session.turn("What about a queue?", "Dropped: a queue, because it loses the order of calls")
    session.turn("Add retries.", "Done.", {"retry.py": RETRY})
    alice.commit("Retry")
    alice.git("push", "-q")
    alice.loci("index")
    alice.loci("sync")
    sent = objects(team.remote)
    assert b"loses the order" in sent and b"really" not in sent and b"one end" not in sent


def test_talk_on_a_new_branch_is_not_filed_under_the_work_before_it(alice):
    session = alice.session().turn("Add retries.", "Done.", {"retry.py": RETRY})
    alice.commit("Retry")
    alice.git("switch", "-qc", "plan")
    session.branch = "plan"
    session.turn("What about a queue?", "Dropped: a queue, because it loses the order of calls")
    alice.loci("index")
    assert "retry.py" in history(alice) and "queue" not in history(alice)


def test_a_quote_from_a_forgotten_turn_is_taken_back(alice):
    session = alice.session()
    session.turn("Why do calls fail?", "Calls fail because the old gateway drops every tenth call.")
    session.turn("Fix it.", "Done.", {"retry.py": RETRY.replace("call", "gateway_call")})
    alice.commit("Retry")
    alice.loci("index")
    assert "every tenth" in history(alice)
    talk = min(memories(alice).values(), key=lambda memory: memory.created_at)
    alice.loci("forget", talk.id)
    assert "every tenth" not in history(alice)


def test_every_text_of_a_record_has_been_decided_on():
    """A new field leaves as it is, unless privacy/copies.py clears it. Do that, then list it."""
    kinds = (*get_args(AnyRecord), ChangeReason, Dropped, Room)
    names = {"path", "files_touched", "symbol", "session", "harness", "branch", "author"}
    ours = {"type", "distiller", "how", "fingerprint", "room_type", "ended_by", "confidence"}
    cleared = {
        *("exchange_core", "specific_context", "evidence", "rooms", "room_key", "room_label"),
        *("into", "tags", "facts", "entities", "reasons", "text", "name"),
        *("dropped", "approach", "asks"),
    }
    by_a_person = {"reason"}
    fields = {name for kind in kinds for name in _text_fields(kind)}
    assert fields == names | ours | cleared | by_a_person
