import json
import os
import tracemalloc

import pytest

from gitmem.harnesses import claude
from gitmem.harnesses.reading import records
from gitmem.harnesses.reading.turn import tidy
from tests.support.project import tick

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture
def session(project):
    return project.session()


def read(session, cursor=""):
    """The exchanges, the last cursor and the count of skipped lines."""
    chunks = list(claude.Reader(str(session.path)).read(cursor))
    exchanges = [exchange for chunk in chunks for exchange in chunk.exchanges]
    return exchanges, chunks[-1].cursor, sum(chunk.skipped for chunk in chunks)


def exchanges(session):
    return read(session)[0]


def append(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for record in lines:
            file.write(record if isinstance(record, bytes) else json.dumps(record).encode() + b"\n")


def subagent_edit(call, line):
    arguments = {"file_path": "/repo/a.py", "old_string": "", "new_string": line}
    use = {"type": "tool_use", "id": call, "name": "Edit", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call, "content": "Updated"}
    return [
        {"type": role, "isSidechain": True, "timestamp": tick(), "message": {"content": content}}
        for role, content in [("user", "Do the task"), ("assistant", [use]), ("user", [result])]
    ]


def subagent_file(session, name):
    return session.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"


def test_an_exchange_holds_the_talk_and_only_the_changed_lines(project, session):
    project.write("a.py", "keep\nold\n")
    session.turn("Rename it", "Renamed.", {"a.py": "keep\nnew\n"}).turn("Thanks")
    first, second = exchanges(session)
    assert (first.prompt, first.replies, second.prompt) == ("Rename it", ("Renamed.",), "Thanks")
    assert (first.session, first.branch, first.cwd) == (session.id, "main", str(project.root))
    (edit,) = first.edits
    assert (edit.path, edit.added, edit.removed) == (str(project.root / "a.py"), ("new",), ("old",))
    assert first.started_at < edit.at < first.ended_at < second.started_at


def test_the_patch_gives_whole_lines_where_the_call_gives_part_of_one(session):
    patch = {"structuredPatch": [{"lines": [" a", "-x = 1\r", "+x = 2\r"]}]}
    arguments = {"file_path": "/repo/a.py", "old_string": "1", "new_string": "2"}
    session.turn("Change x").tool("Edit", arguments, "Updated", patch)
    (edit,) = exchanges(session)[0].edits
    assert (edit.added, edit.removed) == (("x = 2",), ("x = 1",))


def test_multiple_and_notebook_edits(session):
    pairs = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
    session.turn("Go").tool("MultiEdit", {"file_path": "/r/a", "edits": pairs}, "Updated")
    session.tool("NotebookEdit", {"notebook_path": "/r/n.ipynb", "new_source": "e"}, "Updated")
    edits = exchanges(session)[0].edits
    assert [(e.path, e.added) for e in edits] == [
        ("/r/a", ("b",)),
        ("/r/a", ("d",)),
        ("/r/n.ipynb", ("e",)),
    ]


def test_failed_and_rejected_edits_are_no_edits_but_the_users_words_count(session):
    arguments = {"file_path": "/repo/a.py", "old_string": "a", "new_string": "b"}
    session.turn("Go").tool("Edit", arguments, "<tool_use_error>No match", is_error=True)
    session.tool("Edit", arguments, REFUSAL, is_error=True)
    session.tool("Edit", arguments, f"{REFUSAL} the user said:\nkeep the name", is_error=True)
    (exchange,) = exchanges(session)
    assert (exchange.edits, exchange.errors) == ((), ())
    assert exchange.steering == ("keep the name",)


def test_queued_messages_steer_only_the_turn_that_takes_them(session):
    def queue(operation, content=None):
        return {"type": "queue-operation", "operation": operation, "content": content}

    attached = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "taken"}}
    session.turn("Go")
    append(session.path, queue("enqueue", "taken"), queue("remove"), attached)
    append(session.path, queue("enqueue", "withdrawn"), queue("popAll"))
    append(session.path, queue("enqueue", "<agent-notification>x"), queue("remove"))
    append(session.path, queue("enqueue", "next"), queue("dequeue"))
    session.turn("next")
    assert [(e.prompt, e.steering) for e in exchanges(session)] == [
        ("Go", ("taken",)),
        ("next", ()),
    ]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("A skill's instructions", {"isMeta": True}),
        ("What happened so far", {"isCompactSummary": True}),
        ("A subagent's task", {"isSidechain": True}),
        ("A wake-up", {"origin": {"kind": "task-notification"}}),
        ("[Request interrupted by user]", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("<local-command-stdout>Bye</local-command-stdout>", {}),
        ("<system-reminder>Mind this</system-reminder>", {}),
        ("<git-loci>An earlier memory</git-loci>", {}),
    ],
)
def test_harness_text_opens_no_exchange(session, text, fields):
    session.turn("Go", "One.").record("user", text, **fields).say("Two.")
    assert [(e.prompt, e.replies) for e in exchanges(session)] == [("Go", ("One.", "Two."))]


def test_slash_commands_read_as_typed_and_local_ones_are_dropped(session):
    session.turn("<command-name>/clear</command-name>")
    command = "<command-name>/review</command-name><command-args>the cache</command-args>"
    session.turn(f"<command-message>review</command-message>{command}", "Reviewed.")
    session.turn("<ide_selection>x = 1</ide_selection>Why?")
    assert [exchange.prompt for exchange in exchanges(session)] == ["/review the cache", "Why?"]


def test_plans(session):
    session.turn("Plan it").tool("ExitPlanMode", {"plan": "# Draft"}, "Approved", {"plan": "# A"})
    session.record("user", "Implement the following plan:\n\n# B", planContent="# B")
    assert [(e.prompt, e.plan) for e in exchanges(session)] == [("Plan it", "# A"), ("", "# B")]


def test_work_after_a_compaction_counts_without_a_prompt(session):
    session.record("user", "So far", isCompactSummary=True).write("a.py", "x\n")
    (exchange,) = exchanges(session)
    assert (exchange.prompt, exchange.edits[0].added) == ("", ("x",))


def test_a_fork_has_the_same_exchange_ids(project, session):
    session.record("user", "Go", uuid="original")
    copy = project.session().record("user", "Go", uuid="original")
    fork = project.session().record("user", "Go", forkedFrom={"messageUuid": "original"})
    other = project.session().record("user", "Go")
    ids = [exchanges(each)[0].id for each in (session, copy, fork, other)]
    assert ids[0] == ids[1] == ids[2] != ids[3]


def test_subagent_edits_go_to_their_turn_once(session):
    session.turn("First")
    both, echoed = subagent_edit("1", "both"), subagent_edit("2", "echoed")
    append(subagent_file(session, "a"), *both)
    for record in both + both + echoed:
        append(
            session.path,
            {"type": "progress", "data": {"type": "agent_progress", "message": record}},
        )
    session.turn("Second")
    append(subagent_file(session, "b"), *subagent_edit("3", "filed"))
    append(subagent_file(session, "a"), *subagent_edit("4", "resumed"))
    found, cursor, _ = read(session)
    lines = [[edit.added[0] for edit in exchange.edits] for exchange in found]
    assert lines == [["both", "echoed"], ["filed", "resumed"]]
    assert read(session, cursor)[0] == found[1:]


def test_a_background_subagent_stays_with_the_turn_that_launched_it(session):
    session.turn("First").tool("Agent", {"prompt": "Go"}, "Launched", {"status": "async_launched"})
    prompt, *work = subagent_edit("1", "late")
    append(subagent_file(session, "a"), prompt)
    session.turn("Second").turn("Third")
    _, cursor, _ = read(session)
    said = {"type": "assistant", "message": {"content": "It was slow."}}
    append(subagent_file(session, "a"), *(r | {"timestamp": tick()} for r in [*work, said]))
    first, *others = found = read(session, cursor)[0]
    assert found == read(session)[0]
    assert [edit.added for edit in first.edits] == [("late",)]
    assert [aside.text for aside in first.asides] == ["It was slow."]
    assert [exchange.edits for exchange in others] == [(), ()]


def test_words_and_edits_keep_their_order_and_thinking_is_not_kept(session):
    session.turn("Fix it").say("Before.").write("a.py", "x = 1\n").say("After.")
    session.record("assistant", [{"type": "thinking", "thinking": "A private doubt."}])
    (exchange,) = exchanges(session)
    _, before, after = exchange.remarks()
    assert before.at < exchange.edits[0].at < after.at
    assert "doubt" not in repr(exchange)


def test_a_front_ends_instructions_are_not_the_prompt(session):
    session.turn("<system_instruction>\nYou run in an app.\n</system_instruction>\n\nFix it", "Ok.")
    assert exchanges(session)[0].prompt == "Fix it"


def test_our_own_output_is_never_captured(session):
    session.turn("Why? <git-loci>\nA memory\n</git-loci>")
    session.tool("Bash", {"command": "git -C a loci context x"}, "error: a memory", is_error=True)
    session.tool("Bash", {"command": "make"}, "Exit code 2\nerror: no rule", is_error=True)
    (exchange,) = exchanges(session)
    assert (exchange.prompt, exchange.errors) == ("Why?", ("error: no rule",))


def test_a_real_commit_call(project, session):
    session.turn("Commit", files={"a": "a\n"}).bash("git add a && git commit -m 'Add a' -m Because")
    (exchange,) = exchanges(session)
    (call,) = exchange.commit_calls
    assert project.git("rev-parse", "HEAD").startswith(call.commit[:7] or "no id")
    assert (call.message, call.at) == ("Add a\n\nBecause", exchange.ended_at)


def test_reads_resumed_at_any_byte_equal_one_read(session):
    session.turn("One", "A.", {"a": "a\n"})
    append(session.path, b"{broken\n", {"type": "novel"})
    session.turn("Two", "B.", {"a": "b\n"}).turn("Three", "C.")
    whole, data = exchanges(session), session.path.read_bytes()
    latest, cursor, skipped = {}, "", 0
    for size in [*range(0, len(data), 37), len(data) - 1, len(data), len(data)]:
        session.path.write_bytes(data[:size])
        found, cursor, count = read(session, cursor)
        latest |= {exchange.id: exchange for exchange in found}
        skipped += count
    assert (list(latest.values()), skipped) == (whole, 2)
    assert found == whole[-1:]


@pytest.mark.parametrize("turns", [1, 5])
def test_a_replaced_file_is_read_again(project, session, turns):
    cursor = read(session.turn("One", "A.").turn("Two", "B."))[1]
    other = project.session()
    for _ in range(turns):
        other.turn("New", "C.")
    os.replace(other.path, session.path)
    assert [exchange.prompt for exchange in read(session, cursor)[0]] == ["New"] * turns


def test_bom_and_crlf_change_nothing(session):
    expected = exchanges(session.turn("One", "A.", {"a": "a\n"}))
    session.path.write_bytes(b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n"))
    assert read(session)[::2] == (expected, 0)


@pytest.mark.parametrize("damage", [rb"\ud83d", b"\xff"])
def test_damaged_text_loses_one_character(session, damage):
    session.turn("a@b", files={"f": "c@d\n"})
    session.path.write_bytes(session.path.read_bytes().replace(b"@", damage))
    (exchange,), _, skipped = read(session)
    assert (exchange.prompt, exchange.edits[0].added, skipped) == ("a\ufffdb", ("c\ufffdd",), 0)


def test_misshapen_and_huge_lines_are_counted(session, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 5000)
    append(session.path, [], 7, {"type": "user", "message": 7}, b"[" * 4000 + b"\n", b"\n")
    found, _, skipped = read(session.turn("x" * 9000).turn("Kept"))
    assert ([exchange.prompt for exchange in found], skipped) == (["Kept"], 5)


def test_memory_does_not_grow_with_the_turn(session):
    session.turn("Go")
    for _ in range(200):
        session.say("word " * 20_000)
    tracemalloc.start()
    (exchange,) = exchanges(session.say("The end."))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert exchange.replies[-1] == "The end."
    assert peak < session.path.stat().st_size / 5


def test_text_is_never_cut_inside_a_word_that_may_be_a_secret():
    assert tidy("the key abcdefghijklmnop", 15) == "the key…"


def test_sessions_follow_the_config_folder_and_notice_subagents(project, tmp_path, monkeypatch):
    assert list(claude.sessions()) == []
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    session = project.session().turn("Go")
    (before,) = claude.sessions()
    assert claude.Reader(before.location).cwd == str(project.root)
    append(subagent_file(session, "a"), *subagent_edit("1", "x"))
    (after,) = claude.sessions()
    assert after.location == before.location
    assert after.stamp != before.stamp
    session.path.unlink()
    reader = claude.Reader(after.location)
    assert (reader.cwd, list(reader.read(""))) == ("", [])
