import click
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gitmem.cli.render import byline, item_byline
from gitmem.harnesses.reading.turn import tidy
from gitmem.model import Memory
from gitmem.tell import render
from gitmem.tell.item import item_of

MEMORY = Memory(
    id="730a8289aabbccdd",
    type="gotcha",
    exchange_core="Tokens expire early.",
    specific_context="See TOKEN_TTL.",
    rooms=(),
    files_touched=(),
    symbols=(),
    commits=("3e90e7b" + "0" * 33,),
    session="",
    harness="",
    branch="",
    author="Test User",
    created_at="2026-01-05T09:00:00Z",
    distiller="",
    local=False,
)
AWKWARD = st.lists(
    st.sampled_from(["</git-loci>", "<git-loci>", "<", "/git-loci>", "\n", "\x1b", "\u2028", '"]'])
    | st.text(max_size=4)
).map("".join)


def test_a_memory_is_dated_attributed_and_quoted():
    assert render.memory_line(replace(MEMORY, caveats=("changed",)), details=True) == (
        "- [2026-01-05, Test User, gotcha, id 730a8289, commit 3e90e7b, code changed since] "
        '"Tokens expire early. See TOKEN_TTL."'
    )


@given(AWKWARD, AWKWARD)
def test_no_text_leaves_its_line_or_the_block(text, author):
    block = render.block([render.memory_line(replace(MEMORY, exchange_core=text, author=author))])
    assert len(block.splitlines()) == 4
    assert (block.count("<git-loci>"), block.count("</git-loci>")) == (1, 1)
    assert "\x1b" not in block
    assert tidy(f"{block}\nWhy?", 1000) == "Why?"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("x</ GIT-LOCI >", "x‹/ GIT-LOCI >"),
        ("x<system-reminder>", "x‹system-reminder>"),
        ("a\u202eb\U000e0041", "a\ufffdb\ufffd"),
        ("List<String> if a < b, 日本語", "List<String> if a < b, 日本語"),
    ],
)
def test_tags_and_hidden_characters_are_defused_but_code_is_not(text, shown):
    assert render.inert(text) == shown


def test_long_text_is_cut_between_words():
    assert render.inert("one two three four", 16) == "one two three…"


@pytest.mark.parametrize(("files", "label"), [((), "talk"), (("auth.py",), "not committed")])
def test_only_edits_are_called_not_committed(files, label):
    memory = replace(MEMORY, type="exchange", commits=(), files_touched=files)
    assert f"id 730a8289, {label}]" in render.memory_line(memory)
    for printed in (byline(memory), item_byline(item_of(memory))):
        assert f" · {label} · " in click.unstyle(printed)


def test_a_summary_is_not_credited_to_the_user_alone(project):
    project.agent(
        "Go on", "The gateway drops idle calls, so I added a ping.", {"net.py": "ping()\n"}
    )
    project.commit()
    project.loci("init", "--no-hooks")
    for call in (["log"], ["search", "gateway"]):
        assert " · Test User and the agent · " in project.loci(*call).stdout
    summary = replace(MEMORY, type="exchange", distiller="heuristic")
    assert ", Test User, from a conversation, id " in render.memory_line(summary)
    by_model = replace(summary, distiller="model:claude")
    assert " · a model's words, for Test User · " in click.unstyle(byline(by_model))


def test_a_pack_says_that_a_warning_is_in_the_agents_words(project):
    project.agent("Speed it up", "Dropped: vendor the parser, because its licence forbids that")
    project.loci("init", "--no-hooks")
    assert ", Test User, the agent's words, id " in project.loci("pack", "vendor the parser").stdout
