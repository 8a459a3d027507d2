import pytest

from gitmem.text.sentences import finish, sentences, shorten
from gitmem.text.why_lines import WhyLine, dropped_lines, why_lines
from gitmem.text.wrappers import without_wrappers


def texts(text, **options):
    return [sentence.text for sentence in sentences(text, **options)]


def test_pasted_output_and_markup_are_not_sentences():
    text = (
        "$ make test\napp.py:12: boom\n2026-01-05 10:00 ERROR boom\n```\nfenced words\n```\n"
        "- ✅ **Kept** the [link](x.html) and `a_b` (`app.py:3-9`), e.g. this. Next."
    )
    assert texts(text) == ["Kept the link and a_b, e.g. this.", "Next."]


@pytest.mark.parametrize(
    "text",
    [
        "Each worker maps 1:1 to a socket.",
        "The layout is 16:9 on every screen.",
        "The job starts at 2:30 every night.",
        "It listens on redis:6379 and on db.example.com:5432 too.",
        "Use the image node:22 for the build.",
        "The parser fails at line 4096 of any file.",
        "Before: the queue was kept in memory.",
        "Der Proxy trennt z. B. nach ca. 9 Sekunden bzw. früher.",
        "Skip **/vendor in the search.",
        "[urgent] The upload hangs on empty files.",
        "<Button> loses its focus ring in Safari.",
        "500 errors come back whenever the pool is full.",
        "10-second timeouts are too short for uploads.",
    ],
)
def test_words_are_kept_as_they_were_said(text):
    assert texts(text) == [text]


@pytest.mark.parametrize("marker", ["[Image #1]", "[Image 2]", "[Pasted text #1 +40 lines]"])
def test_an_attachment_marker_does_not_hide_the_words_after_it(marker):
    assert texts(f"{marker} The logo is blurry.") == ["The logo is blurry."]


def test_a_list_of_reasons_completes_its_lead():
    text = "Uploads stall because:\n- The pool is full\n- Nothing times out"
    assert texts(text)[0] == "Uploads stall because the pool is full; nothing times out"


def test_wrapped_lines_are_joined_but_not_to_a_heading():
    message = "## Context\nThe pool is full\nafter a deploy."
    assert texts(message, wrapped=True) == ["Context", "The pool is full after a deploy."]


def test_a_word_that_was_wrapped_at_its_hyphen_is_whole_again():
    assert texts("Keep it backward-\ncompatible.", wrapped=True) == ["Keep it backward-compatible."]


def test_a_long_sentence_loses_asides_and_then_clauses():
    text = "The cache (which is old) drops entries too early, and nobody is told about it"
    assert shorten(text, 45) == "The cache drops entries too early"


@pytest.mark.parametrize("limit", ["but only in the tests", "unless the flag is set"])
def test_a_sentence_is_not_cut_as_if_it_ended_before_its_limit(limit):
    assert shorten(f"The cache may be skipped on every read, {limit}", 50).endswith("…")


@pytest.mark.parametrize(
    ("text", "stop"),
    [("연결이 끊깁니다", "."), ("接続が切れる", "。"), ("连接断开", "。"), ("It drops", ".")],
)
def test_each_script_gets_its_own_full_stop(text, stop):
    assert finish(text) == text + stop


def test_wrappers_go_and_the_users_own_tags_stay():
    typed = "<task>Fix the upload</task>"
    prompt = f"<system_instruction>\nYou run in an app.\n</system_instruction>\n\n{typed}"
    assert without_wrappers(prompt) == typed


@pytest.mark.parametrize(
    "line",
    [
        "Why src/net.py:Pool.take: the gateway drops idle sockets",
        "- Why `src/net.py:Pool.take`: the gateway drops idle sockets",
        "1. **Why src/net.py:Pool.take:** the gateway drops idle sockets",
        "* **Why** `src/net.py`:`Pool.take()`: the gateway drops idle sockets\r",
        "> `Why src/net.py:Pool.take: the gateway drops idle sockets`",
        "Why [src/net.py](src/net.py#L3):Pool.take: the gateway drops\n  idle sockets",
    ],
)
def test_a_why_line_is_read_through_its_markup(line):
    expected = WhyLine("src/net.py", "Pool.take", "the gateway drops idle sockets")
    assert why_lines(f"Done.\n\n{line}\n") == [expected]


def test_a_why_line_may_name_only_a_file():
    assert why_lines("Why my notes/a.py: one cause: the pool") == [
        WhyLine("my notes/a.py", "", "one cause: the pool")
    ]


def test_dropped_lines_are_read_likewise():
    reply = "Dropped the column.\n- **Dropped:** a lock, since it `deadlocks`\nDropped: none."
    assert dropped_lines(reply) == ["a lock, since it deadlocks"]


def test_the_briefings_example_says_nothing():
    example = (
        "Why FILE[:Symbol]: the cause or constraint\nDropped: the approach, and why it was given up"
    )
    assert (why_lines(example), dropped_lines(example)) == ([], [])


def test_an_entry_in_a_list_of_changes_is_no_dropped_line():
    assert dropped_lines("- Dropped: two columns\n- Added: an index") == []
    assert dropped_lines("Added: an index\nDropped: a view, as it was slow") == [
        "a view, as it was slow"
    ]
