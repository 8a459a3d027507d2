import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.agent.budget import BudgetedText, Repeats, count_tokens, printed_tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("the cache", 3), ("getUserID(x);", 7), ("3e90e7b", 7), ("缓存", 6), ("a\n  b", 4)],
)
def test_counting(text, tokens):
    assert count_tokens(text) == tokens


@given(st.integers(1, 300), st.lists(st.tuples(st.sampled_from(["", "A:"]), st.text(min_size=1))))
def test_no_lines_overfill_a_sheet(budget, lines):
    output = BudgetedText(budget, ("", "A:"))
    added = [line for heading, line in lines if output.add(heading, line)]
    assert printed_tokens(output.text()) <= budget
    assert all(line in output.text() for line in added)


def test_a_repeat_is_recognised_but_a_contradiction_is_not_one():
    said = "When the provider is busy we do wait 30 seconds before asking it again for a new token"
    repeats = Repeats()
    repeats.add(said)
    assert repeats.has(f"{said.upper()}, then.")
    assert not repeats.has(said.replace("30", "60"))
    assert not repeats.has(said.replace("do wait", "do not wait"))
