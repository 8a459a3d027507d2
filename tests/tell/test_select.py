import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.tell.select import PACK, Selector, count_tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("the cache", 3), ("getUserID(x);", 7), ("3e90e7b", 7), ("缓存", 6), ("a\n  b", 4)],
)
def test_counting(text, tokens):
    assert count_tokens(text) == tokens


@given(st.integers(1, 300), st.lists(st.tuples(st.sampled_from(["", "A:"]), st.text(min_size=1))))
def test_no_lines_overfill_a_sheet(budget, lines):
    selector = Selector(PACK, budget)
    added = [line for heading, line in lines if selector.add(line, heading)]
    assert count_tokens("".join(f"{line}\n" for line in selector.lines())) <= budget
    assert all(line in selector.lines() for line in added)


def test_a_repeat_is_recognised_but_a_contradiction_is_not_one():
    said = "When the provider is busy we do wait 30 seconds before asking it again for a new token"
    selector = Selector(PACK, said=[said])
    assert not selector.is_new(f"{said.upper()}, then.")
    assert selector.is_new(said.replace("30", "60"))
    assert selector.is_new(said.replace("do wait", "do not wait"))
    assert Selector(PACK, said=[said.replace("do wait", "don't wait")]).is_new(said)
