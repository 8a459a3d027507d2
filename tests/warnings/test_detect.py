import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model import Choice, Edit, Exchange, Option
from gitmem.talk.conversation import Source
from gitmem.warnings.detect import find_dropped

POOL = ("pool = ConnectionPool(size=worker_count)", "connection = pool.acquire_connection()")
TAKES_POOL_OUT = (Edit(path="db.py", at=2, added=("connection = connect()",), removed=POOL),)
WRITES_TO_DISK = (Edit(path="a.py", at=2, added=("store(thumbnail, disk, originals)",)),)
OPTIONS = """Two options:

1. **Store thumbnails in the database** as blobs. Backups would grow too fast.
2. **Store thumbnails on disk** beside the originals.

Which do you prefer?"""


def exchange(prompt="", *replies, **fields):
    return Exchange(
        id="0", harness="", session="", started_at=0, ended_at=0, prompt=prompt, replies=replies,
        **fields,
    )  # fmt: skip


def dropped(prompt="", *replies, before="", message="", **fields):
    turn, earlier = exchange(prompt, *replies, **fields), exchange("", before)
    return find_dropped(Source(exchange=turn, earlier=(earlier,), commit_messages=(message,)))


def found(*said, **fields):
    return [(each.how, each.text) for each in dropped(*said, **fields)]


def test_a_refusal_is_paired_with_the_offer_that_it_answers():
    before = "The import works. The tests pass. Want me to add a Redis cache for exchange rates?"
    assert found("No, don't add that, since rates must never be stale", "OK.", before=before) == [
        (
            "declined",
            "Add a Redis cache for exchange rates: turned down. "
            "No, don't add that, since rates must never be stale.",
        )
    ]


@pytest.mark.parametrize(
    ("answer", "is_refusal"),
    [
        ("no", True),
        ("Leave it", True),
        ("no problem, go ahead", False),
        ("That's fine", False),
        ("No reason to wait", False),
    ],
)
def test_a_short_answer_to_an_offer(answer, is_refusal):
    assert bool(found(answer, before="Want me to cache the exchange rates?")) == is_refusal


def test_an_offer_may_end_in_a_bare_question():
    before = "I could switch the amounts to floats for speed. Shall I?"
    ((how, text),) = found("Nah, floats lose cents. Leave it.", "OK.", before=before)
    assert how == "declined" and text.startswith("Switch the amounts to floats")


@pytest.mark.parametrize("answer", ["option 2", "2. Backups are too large already."])
def test_the_listed_options_that_were_not_picked_are_declined(answer):
    assert found(answer, before=OPTIONS, edits=WRITES_TO_DISK) == [
        (
            "declined",
            "Store thumbnails in the database as blobs: not chosen. Backups would grow too fast. "
            "Chosen instead: Store thumbnails on disk beside the originals.",
        )
    ]


@pytest.mark.parametrize(
    ("asked", "lead_in", "question"),
    [
        ("Ideas?", "Here are ways to store thumbnails:", "Here are ways to store thumbnails."),
        ("Ideas?", "Thumbnails lack a safe home. Two options:", "Thumbnails lack a safe home."),
        (
            "where can thumbnails live safely?",
            "I see two options:",
            "Where can thumbnails live safely?",
        ),
    ],
)
def test_a_listed_option_is_declined_with_what_the_list_was_about(asked, lead_in, question):
    reply = f"{lead_in}\n\n### Option A: Database Blobs (Recommended)\n\n### Option B: On Disk"
    turn = exchange("option B", edits=WRITES_TO_DISK)
    (warning,) = find_dropped(Source(exchange=turn, earlier=(exchange(asked, reply),)))
    assert warning.text == f'Database Blobs: not chosen for "{question}" Chosen instead: On Disk.'


def test_long_options_leave_room_for_what_was_chosen():
    first, second = (" ".join([words] * 15) for words in ("database blobs", "disk thumbnail"))
    before = f"Two ways to {'keep pictures ' * 20}safe:\n\n1. Use {first}.\n2. Store {second}."
    ((_, text),) = found("2", before=before, edits=WRITES_TO_DISK)
    assert 'not chosen for "Two ways to keep' in text and "Chosen instead: Store disk" in text


def test_an_option_of_a_menu_is_declined_once_the_other_is_built():
    options = (
        Option(label="Database blobs", description="One backup holds everything."),
        Option(label="On disk (Recommended)", description="Beside the originals.", picked=True),
    )
    choices = (Choice(at=1, question="Where do thumbnails go?", options=options),)
    (warning,) = dropped("Add thumbnails", choices=choices, edits=WRITES_TO_DISK)
    assert (warning.how, warning.approach, warning.source) == (
        "declined",
        ("Database blobs",),
        "agent",
    )
    assert warning.text == (
        'Database blobs: not chosen for "Where do thumbnails go?" '
        "Chosen instead: On disk. Beside the originals."
    )
    assert found("Add thumbnails", choices=choices, edits=TAKES_POOL_OUT) == []


@pytest.mark.parametrize(
    ("message", "approach"),
    [
        (
            "Remove ConnectionPool\n\nForked workers shared its sockets, so they hung.",
            "ConnectionPool",
        ),
        ("db: replace the connection pool with one socket", "the connection pool"),
        ("Use one socket instead of ConnectionPool, because workers fork", "ConnectionPool"),
    ],
)
def test_a_commit_that_removes_code_and_says_so(message, approach):
    (warning,) = dropped("Workers hang", message=message, edits=TAKES_POOL_OUT)
    assert (warning.how, warning.approach, warning.source) == ("removed", (approach,), "commit")
    assert warning.text.lower().startswith(f"{approach.lower()}: ")
    assert message.split()[-1] in warning.text
    assert found("Workers hang", message=message, edits=WRITES_TO_DISK) == []


def test_the_users_order_to_remove_needs_the_edits():
    order = "Get rid of ConnectionPool, since workers fork."
    assert found(order, edits=TAKES_POOL_OUT) == [("removed", f"ConnectionPool: {order}")]
    assert found(order) == []


@pytest.mark.parametrize(
    "message",
    [
        "The worker leaked its socket instead of ConnectionPool closing it",
        "Remove the unused ConnectionPool",
        "Remove connection_pool.py",
        "Use ConnectionPool instead of raw strings",
    ],
)
def test_what_is_wanted_or_only_tidied_is_not_dropped(message):
    assert found("Fix it", message=message, edits=TAKES_POOL_OUT) == []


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
    assert found("Go on", rule) == []


def test_the_order_to_write_a_rule_down_is_no_part_of_it():
    assert found("Add this to CLAUDE.md: never swallow errors") == [
        ("rule", "Never swallow errors.")
    ]


@pytest.mark.parametrize(
    "line", ["Dropped: {}", "- **Dropped:** {}", "Done.\n\n* `Dropped`: {}\nAnything else?"]
)
def test_a_dropped_line_is_taken_as_it_is(line):
    text = "polling the mailbox, because the provider throttles it"
    (warning,) = dropped("Fetch mail", line.format(text))
    assert (warning.how, warning.text, warning.declared) == ("failed", text, True)
    assert warning.approach == ("polling the mailbox",)


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("I don't understand the retry loop", "It retries three times."),
        ("Don't commit yet, I want to read the parser first", "OK."),
        ("The menu shows at the bottom instead of at the top", "Let me check the layout."),
        ("If we remove the connection pool, would startup break?", "It would not."),
        ("Does this mean we can remove the connection pool?", "Let me check the callers."),
        ("Remove the unused imports in parser.py", "Removed the unused imports."),
        ("Never mind, let's look at the parser later", "OK."),
        ("you can always inspect the parser output by hand", "OK."),
        ("The parser never finishes on empty files", "Let me look at the loop."),
        ("Fix the export", "If the driver doesn't support cursors, we might page instead."),
        ("Fix the export", "Dropped: none"),
    ],
)
def test_other_talk_drops_nothing(prompt, reply):
    assert found(prompt, reply, edits=TAKES_POOL_OUT) == []


_TALK = st.lists(
    st.sampled_from([
        "no, remove that", "don't use the cache", "instead of", "because", "Dropped:", "option 1",
        "1.", "\n", "? ", "İ", "使わないで", '"', "Want me to", "You're right.", "x" * 500, "→",
        "ConnectionPool", "Remove", "never", "Options:",
    ]),
    max_size=10,
).map(" ".join)  # fmt: skip


@given(_TALK, _TALK, _TALK, _TALK)
def test_any_talk_gives_a_few_short_warnings(prompt, reply, before, message):
    warnings = found(prompt, reply, before=before, message=message, edits=TAKES_POOL_OUT)
    assert len(warnings) <= 3
    assert all(0 < len(text) <= 400 for _, text in warnings)


def test_a_label_of_one_word_is_declined_with_its_question():
    chosen = Option(label="Disk", description="Needs no server, since one host runs.", picked=True)
    options = (Option(label="Redis"), Option(label="No"), chosen)
    choices = (Choice(at=1, question="Where do thumbnails go?", options=options),)
    (warning,) = dropped("Add thumbnails", choices=choices, edits=WRITES_TO_DISK)
    assert (warning.approach, warning.asks) == (("Redis",), ("Redis: Where do thumbnails go?",))
