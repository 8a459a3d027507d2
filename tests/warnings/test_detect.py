import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.distil.base import Source
from gitmem.model import Edit, Exchange
from gitmem.warnings.detect import find_dropped

POOL = ("pool = ConnectionPool(size=worker_count)", "connection = pool.acquire_connection()")
TAKES_POOL_OUT = (Edit(path="db.py", at=2, added=("connection = connect()",), removed=POOL),)
OPTIONS = """Two options:

1. **Store thumbnails in the database** as blobs. Backups would grow too fast.
2. **Store thumbnails on disk** beside the originals.

Which do you prefer?"""


def exchange(prompt="", *replies, **fields):
    return Exchange(
        id="0", harness="", session="", started_at=0, ended_at=0, prompt=prompt, replies=replies,
        **fields,
    )  # fmt: skip


def found(prompt="", *replies, before="", wrote=(), **fields):
    earlier = exchange("", before, edits=(Edit(path="db.py", at=1, added=wrote),))
    source = Source(
        exchange=exchange(prompt, *replies, **fields), earlier=(earlier,), answered=before
    )
    return [(dropped.how, dropped.text) for dropped in find_dropped(source)]


def test_a_refusal_is_paired_with_the_offer_that_it_answers():
    before = "The import works. The tests pass. Want me to add a Redis cache for exchange rates?"
    assert found("No, don't add that, since rates must never be stale", "OK.", before=before) == [
        (
            "declined",
            "“Want me to add a Redis cache for exchange rates?” … "
            "No, don't add that, since rates must never be stale.",
        )
    ]


@pytest.mark.parametrize(
    ("answer", "is_refusal"),
    [("no", True), ("Leave it", True), ("no problem, go ahead", False), ("That's fine", False)],
)
def test_a_short_answer_to_an_offer(answer, is_refusal):
    assert bool(found(answer, before="Want me to cache the exchange rates?")) == is_refusal


def test_a_quoted_offer_is_the_one_that_is_answered():
    prompt = '"I could poll the mailbox every five seconds." no, we don\'t want that'
    [(_, text)] = found(prompt, before="Want me to tidy the changelog?")
    assert text == "“I could poll the mailbox every five seconds.” … no, we don't want that."


def test_a_doubt_counts_once_the_agent_gives_in():
    doubt = "why are we pooling connections here?"
    gives_in = "You're right. The script runs once, so pooling connections is overkill."
    assert found(doubt, gives_in) == [
        ("declined", f"{doubt} … The script runs once, so pooling connections is overkill.")
    ]
    assert found(doubt, "Pooling connections saves a handshake on each request.") == []


def test_the_users_own_idea_is_dropped_if_the_agent_objects():
    idea = "could we validate the schema inside open_database?"
    objection = "That would be risky. Most callers of open_database run before the schema exists."
    assert found(idea, objection) == [("declined", f"{idea} … {objection}")]
    assert found(idea, "Good idea. I can add the validation to open_database.") == []


def test_the_options_that_were_not_picked_are_declined():
    [(how, text)] = found("option 2", before=OPTIONS)
    assert how == "declined"
    assert text.startswith("“1. Store thumbnails in the database as blobs. Backups would grow")
    assert text.endswith("option 2: Store thumbnails on disk beside the originals.")


def test_the_other_half_of_a_question_is_declined():
    question = "Should sessions live in signed cookies, or do you want a server table?"
    source = Source(exchange=exchange("cookies please"), answered=question)
    [dropped] = find_dropped(source)
    assert (dropped.how, dropped.approach) == ("declined", ("do you want a server table?",))


def test_what_is_wanted_is_not_taken_for_the_approach():
    reply = "Good point. I'll use the trigram index instead of scanning every row."
    source = Source(exchange=exchange("why aren't we using the trigram index?", reply))
    assert [dropped.approach for dropped in find_dropped(source)] == [("scanning every row",)]


def test_an_attempt_that_failed():
    reply = "SQLite doesn't support partial foreign keys. I'll check owners in a trigger instead."
    assert found("Enforce the owner", reply) == [("failed", reply)]


def test_a_reported_removal_needs_the_edits_and_a_cause():
    report = "Removed ConnectionPool because forked workers shared its sockets."
    assert found("Workers crash", report, edits=TAKES_POOL_OUT) == [("removed", report)]
    assert found("Workers crash", report) == []
    assert found("Workers crash", "Removed ConnectionPool.", edits=TAKES_POOL_OUT) == []


def test_work_that_is_undone_after_a_symptom_has_failed():
    replies = ("Forked workers inherit the pool's open connection.", "Removed the connection pool.")
    [(how, text)] = found("It still hangs", *replies, wrote=POOL, edits=TAKES_POOL_OUT)
    assert (how, text) == ("failed", " … ".join(replies))


@pytest.mark.parametrize(
    "rule",
    [
        "Never log request bodies.",
        "From now on, run migrations through the deploy script.",
        "We only ship patch versions during the beta.",
        "今後はテストでモックを使わないでください。",
    ],
)
def test_a_rule(rule):
    assert found(rule, "Understood.") == [("rule", rule)]


def test_the_order_to_write_a_rule_down_is_no_part_of_it():
    assert found("Add this to CLAUDE.md: never swallow errors") == [
        ("rule", "never swallow errors.")
    ]


@pytest.mark.parametrize(
    "line", ["Dropped: {}", "- **Dropped:** {}", "Done.\n\n* `Dropped`: {}\nAnything else?"]
)
def test_a_dropped_line_is_taken_as_it_is(line):
    text = "polling the mailbox, because the provider throttles it"
    assert found("Fetch mail", line.format(text)) == [("failed", text)]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("I don't understand the retry loop", "It retries three times."),
        ("i also dont really understand the retry loop", "It retries three times."),
        ("Don't commit yet, I want to read the parser first", "OK."),
        ("The menu shows at the bottom instead of at the top", "Let me check the layout."),
        ("If we remove the cache layer, would startup break?", "It would not."),
        ("Does this mean we can remove the cache layer?", "Let me check the callers."),
        ("Remove the unused imports in parser.py", "Removed the unused imports."),
        ("Never mind, let's look at the parser later", "OK."),
        ("you can always inspect the parser output by hand", "OK."),
        ("The parser never finishes on empty files", "Let me look at the loop."),
        ("Fix the export", "If the driver doesn't support cursors, we might page instead."),
        ("Fix the export", "Dropped: none"),
    ],
)
def test_other_talk_drops_nothing(prompt, reply):
    assert found(prompt, reply) == []


_TALK = st.lists(
    st.sampled_from([
        "no, remove that", "don't use the cache", "instead of", "because", "Dropped:", "option 1",
        "1.", "\n", "? ", "İ", "使わないで", '"', "or should we", "You're right.", "x" * 500, "→",
        "ConnectionPool doesn't work", "Removed", "never", "put it back",
    ]),
    max_size=10,
).map(" ".join)  # fmt: skip


@given(_TALK, _TALK, _TALK, _TALK)
def test_any_talk_gives_a_few_short_warnings(prompt, reply, before, steering):
    warnings = found(prompt, reply, before=before, steering=(steering,), edits=TAKES_POOL_OUT)
    assert len(warnings) <= 3
    assert all(0 < len(text) <= 400 for _, text in warnings)


def test_an_offer_may_end_in_a_bare_question():
    before = "I could switch the amounts to floats for speed. Shall I?"
    ((how, text),) = found("Nah, floats lose cents. Leave it.", "OK.", before=before)
    assert how == "declined" and "amounts to floats" in text


def test_a_number_that_reads_as_a_list_entry_picks_an_option():
    ((how, text),) = found("2. Backups are too large already.", "OK.", before=OPTIONS)
    assert how == "declined" and "in the database" in text
