"""Which passage becomes a reason, and under whose name."""

import pytest

from gitmem.distil.passages import passage_at
from gitmem.distil.reasons import Explainer, reason_from_commit
from gitmem.model import Choice, Edit, Exchange, Option, Remark
from gitmem.talk.conversation import Source

CODE = ("def retry_delay(attempt):", "    return min(2 ** attempt, 47)")
WHY = "The retry delay is capped because the gateway drops idle sockets."
GUESS = "I capped the retry delay because the database is slow under load."


def turn(prompt="", *replies, at=0, code=CODE, **fields):
    edits = (Edit(path="net.py", at=at + 2, added=code),) if code else ()
    return Exchange(
        id=str(at), harness="", session="", started_at=at, ended_at=at + 9, prompt=prompt,
        replies=replies, edits=edits, **fields,
    )  # fmt: skip


def reason(exchange, message="", **around):
    explainer = Explainer(Source(exchange=exchange, **around))
    return explainer.reason(passage_at("net.py", CODE, 2, ()), message)


def test_a_reason_is_one_speakers_passage_in_its_own_order():
    passage = "The gateway drops idle sockets. This broke each retry attempt after a long delay."
    exchange = turn("the retry delay is too long", f"Done!\n\n{passage} Let me run the tests.")
    found = reason(exchange, "Cap the delay")
    assert (found.text, found.source, found.stated) == (passage, "agent", True)


def test_a_commits_passage_comes_after_its_subject():
    found = reason(turn("go on"), f"fix(net): shorten waits (#7)\n\n{WHY}")
    assert (found.text, found.source) == (f"Shorten waits. {WHY}", "commit")


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("No, that's wrong, the database is fine.", "Understood."),
        ("That's not the reason. It is the gateway, not the database.", "Understood."),
        ("Actually the database is never slow. It is the gateway.", "I see."),
        ("Are you sure?", "I was wrong: the database answers at once."),
    ],
)
@pytest.mark.parametrize("said", [GUESS, "Why net.py: the database is slow under load"])
def test_a_cause_that_the_next_turn_overrules_is_not_given(said, prompt, reply):
    exchange = turn("Fix the retries.", said)
    assert "database" in reason(exchange).text
    assert reason(exchange, later=(turn(prompt, reply, at=20, code=()),)) is None


def test_a_correction_of_something_else_overrules_nothing():
    later = turn("No, that's wrong, the logo is blue.", at=20, code=())
    assert reason(turn("Fix the retries.", WHY), later=(later,)).text == WHY


def test_an_agent_cannot_overrule_the_user():
    exchange = turn(WHY, "I was wrong about the gateway.", reply_times=(1,))
    assert reason(exchange).source == "user"


def test_the_picked_option_gives_the_reason_in_the_agents_words():
    options = (
        Option(label="47 seconds", description=WHY, picked=True),
        Option(label="Two minutes", description="A long retry delay helps, because of outages."),
    )
    found = reason(turn("Add retries.", choices=(Choice(at=1, question="Cap?", options=options),)))
    assert (found.text, found.source) == (f"47 seconds. {WHY}", "agent")


@pytest.mark.parametrize(
    ("speaker", "name"), [("document", "docs/plan.md"), ("subagent", "team-lead")]
)
def test_other_words_bear_their_own_name(speaker, name):
    found = reason(turn(asides=(Remark(1, speaker, WHY, name),)))
    assert (found.text, found.source, found.name) == (WHY, "agent", name)


def test_a_programs_words_are_no_reason():
    assert reason(turn(asides=(Remark(1, "program", WHY),))) is None


def test_a_finding_that_is_acted_on_at_once_needs_no_word_of_cause():
    finding = "The staging gateway closes every idle socket fifty seconds after a retry attempt."
    replies = (f"{finding} I'm capping the delay.", "The delay is in place, and all is done.")
    assert reason(turn("go on", *replies, "Done.", reply_times=(1, 5, 6))).text == finding


def test_orders_about_the_process_explain_no_code_of_a_large_work():
    prompt = "Stay on one branch, so that the commits can later be split for review."
    assert reason(turn(prompt, code=CODE + ("pass",) * 100)) is None


def test_a_list_of_other_changes_is_no_reason():
    message = "Rewrite the client\n\nFixes: duplicate retry attempt, stale delay, wrong socket."
    passage = passage_at("net.py", CODE, 2, ())
    assert reason_from_commit(message, passage).text == "Rewrite the client."


@pytest.mark.parametrize("message", ["", "Cap the retry delay of each attempt"])
def test_the_cause_of_a_small_change_beats_its_request_and_its_report(message):
    cause = "Waits are shorter because the gateway drops idle sockets."
    reply = f"Added retry_delay, with a cap of 47 for each attempt.\n\n{cause}"
    found = reason(turn("Cap the retry delay of an attempt at 47", reply), message)
    assert (found.text, found.stated) == (cause, True)


@pytest.mark.parametrize("proposal", ["I suggest we {}. Shall I?", "I will {}."])
@pytest.mark.parametrize(("answer", "agrees"), [("continue", True), ("yes", True), ("no", False)])
def test_the_cause_of_a_step_counts_once_the_user_agrees(proposal, answer, agrees):
    reply = proposal.format("cap the retry delay, because the gateway drops idle sockets")
    times = {"reply_times": (0.5, 3), "steering_times": (1,)}
    for found in (
        reason(turn("Why is it flaky?", reply, "Done.", steering=(answer,), **times)),
        reason(turn(answer, at=20), earlier=(turn("Why is it flaky?", reply, code=()),)),
    ):
        assert bool(found and found.stated and "gateway" in found.text) == agrees
