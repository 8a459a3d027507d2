import pytest

from gitmem.agent import chat
from gitmem.tell import render

PACK = render.block(["- a memory"])
OPENAI_TOOLS = [
    {"role": "assistant", "content": None, "tool_calls": [{"id": "a"}, {"id": "b"}]},
    {"role": "tool", "tool_call_id": "a", "content": "1"},
    {"role": "tool", "tool_call_id": "b", "content": "2"},
]
ANTHROPIC_TOOLS = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]},
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "a"}, {"type": "text", "text": "Also"}],
    },
]


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize("tools", [OPENAI_TOOLS, ANTHROPIC_TOOLS])
def test_a_window_keeps_system_messages_and_whole_turns(tools):
    system, developer = {"role": "system", "content": "S"}, {"role": "developer", "content": "D"}
    done = {"role": "assistant", "content": "Done"}
    messages = [
        system,
        user("1"),
        *tools,
        done,
        developer,
        user("2"),
        *tools,
        done,
        user("3"),
        *tools,
    ]
    assert chat.windowed(messages, 1) == [system, developer, user("3"), *tools]
    assert chat.windowed(messages, 2) == [system, *messages[messages.index(developer) :]]
    assert chat.windowed(messages, 3) == chat.windowed(messages, None) == messages


@pytest.mark.parametrize("tools", [OPENAI_TOOLS, ANTHROPIC_TOOLS])
def test_the_pack_goes_in_the_prompt_and_not_among_tool_results(tools):
    assert chat.with_pack([user("Why?"), *tools], PACK) == [user(f"{PACK}\n\nWhy?"), *tools]


@pytest.mark.parametrize("content", ["Why?", [{"type": "image"}, {"type": "text", "text": "Why?"}]])
def test_an_earlier_pack_is_taken_out_again(content):
    prepared = chat.with_pack([user(content)], PACK)
    assert prepared != [user(content)]
    assert chat.windowed(prepared, None) == [user(content)]
    assert chat.turns(prepared) == [("Why?", [])]
