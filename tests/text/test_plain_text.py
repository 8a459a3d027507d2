import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.text.sentences import finish, shorten, split
from gitmem.text.why_lines import WhyLine, dropped_lines, why_lines
from gitmem.text.wrappers import without_wrappers


@given(st.text(alphabet='ab .!?"()。\n'))
def test_sentences_give_their_text_back(text):
    assert "".join(split(text)) == text


def test_a_stop_within_a_sentence_does_not_end_it():
    text = 'Wait, e.g. a second (or two. Not more). It says "No. Stop." twice. 好。'
    assert split(text) == [
        "Wait, e.g. a second (or two. Not more). ",
        'It says "No. Stop." twice. ',
        "好。",
    ]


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
