"""What is peculiar to one agent's format. Each test alters that agent's sample."""

import gzip
import hashlib
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from gitmem.harnesses import opencode
from gitmem.harnesses.base import load_harness
from gitmem.harnesses.reading.database import open_read_only
from gitmem.model import iso_time
from tests.e2e import scenario
from tests.harnesses.agents import specimen
from tests.harnesses.specimens import LATER, replaced

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PROMPTS = [scenario.FIRST_PROMPT, scenario.SECOND_PROMPT]


def read(sample, records):
    sample.store(records)
    return changes_only(sample.read()[0])


def changes_only(exchanges):
    """How many unchanged lines come with an edit depends on the record that tells of it."""
    return [
        replace(e, edits=tuple(replace(edit, around=()) for edit in e.edits)) for e in exchanges
    ]


def index_of(records, *needles):
    return next(i for i, r in enumerate(records) if all(n in json.dumps(r) for n in needles))


def essence(exchanges):
    return [
        (e.prompt, e.replies, [(x.path, x.added, x.removed) for x in e.edits], len(e.commit_calls))
        for e in exchanges
    ]


def assert_delegated(exchanges, parent):
    found = [(e.prompt, e.session, e.asides[0].speaker, e.asides[0].text) for e in exchanges]
    assert found == [("", parent, "subagent", prompt) for prompt in PROMPTS]


def test_claudes_newer_bookkeeping_is_not_counted_as_broken(home):
    sample = specimen("claude", home)
    kinds = ["api-request", "api-request-blob", "api-request-route", "api-request-shape"]
    kinds += ["atis-latch", "call-started", "cost-state", "tools-used"]
    kinds += ["bridge-session", "file-history-delta", "isolation-latch", "memory-mode"]
    kinds += ["ended-by-model", "data-flow-records", "data-flow-incomplete"]
    sample.store([*sample.records, *({"type": kind} for kind in kinds)])
    assert sample.read()[2] == 0


@pytest.mark.parametrize(
    "absent", [("patch_apply_end",), ("patch_apply_end", "task_"), ("event_msg",)]
)
def test_codex_raw_items_fill_in_for_events(home, absent):
    sample = specimen("codex-legacy", home)
    fewer = [r for r in sample.records if not any(word in json.dumps(r) for word in absent)]
    assert essence(read(sample, fewer)) == essence(read(sample, sample.records))


def codex_line(type, **payload):
    line = "event_msg" if type == "user_message" else "response_item"
    return {"timestamp": LATER, "type": line, "payload": {"type": type} | payload}


def test_codex_follows_a_commit_that_outlasts_its_call(home):
    sample = specimen("codex-legacy", home)
    running = "Process running with session ID 7\nOutput:\nrunning hooks\n"
    done = "Process exited with code 0\nOutput:\n[main abcdef1] Slow\n"
    more = [
        codex_line(
            "function_call", name="exec_command", call_id="x", arguments='{"cmd": "git commit"}'
        ),
        codex_line("function_call_output", call_id="x", output=running),
        codex_line("function_call", name="write_stdin", call_id="y", arguments='{"session_id": 7}'),
        codex_line("function_call_output", call_id="y", output=done),
    ]
    assert len(read(sample, sample.records + more[:2])[1].commit_calls) == 1
    assert read(sample, sample.records + more)[1].commit_calls[1].commit == "abcdef1"


def test_codex_takes_words_in_mid_turn_as_steering(home):
    sample = specimen("codex-legacy", home)
    typed = "# Context from my IDE setup:\nopen tabs\n## My request for Codex:\nCap it at 60."
    records = [*sample.records[:-1], codex_line("user_message", message=typed), sample.records[-1]]
    assert [e.steering for e in read(sample, records)] == [(), ("Cap it at 60.",)]


def test_codex_ignores_a_patch_that_was_declined(home):
    sample = specimen("codex", home)
    records = replaced(sample.records, '"status": "completed"', '"status": "declined"')
    assert [e.edits for e in read(sample, records)] == [(), ()]


def test_a_codex_subagents_task_is_not_the_users_words(home):
    sample = specimen("codex", home)
    sample.records[0]["payload"] |= {"source": {"subagent": {}}, "parent_thread_id": "parent"}
    assert_delegated(read(sample, sample.records), "parent")


def test_a_gemini_subagents_task_is_not_the_users_words(home):
    sample = specimen("gemini", home)
    sample.store(sample.records[:1])
    file = home / ".gemini/tmp/project/chats/parent/child.jsonl"
    file.parent.mkdir()
    records = replaced(sample.records, '"kind": "main"', '"kind": "subagent"')
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert_delegated(sample.read_all(), "parent")


def test_gemini_finds_a_folder_that_is_known_only_by_its_hash(home):
    sample = specimen("gemini-document", home, "/some where/else")
    sample.records[0]["projectHash"] = hashlib.sha256(b"/some where/else").hexdigest()
    sample.store(sample.records)
    (home / ".gemini/tmp/project/.project_root").unlink()
    assert sample.read()[0][0].edits[0].path == "/some where/else/net.py"


def test_a_gemini_document_and_the_log_it_became_agree(home):
    document, log = specimen("gemini-document", home), specimen("gemini", home)
    expected = read(document, document.records)
    log.store(log.records)
    assert changes_only(log.read_all()) == expected * 2


def test_a_cut_off_gemini_document_is_counted_once(home):
    sample = specimen("gemini-document", home)
    sample.write(b'{"sessionId": "a", "messages": [{')
    exchanges, cursor, skipped = sample.read()
    assert (exchanges, skipped, sample.read(cursor)[2]) == ([], 1, 0)
    sample.store(sample.records)
    assert [e.prompt for e in sample.read(cursor)[0]] == PROMPTS


def test_gemini_drops_attached_files_and_hook_context(home):
    sample = specimen("gemini", home)
    sample.records[index_of(sample.records, PROMPTS[0])]["content"] += [
        {"text": "<hook_context>from a hook</hook_context>"},
        {"text": "\n--- Content from referenced files ---"},
        {"text": "the file"},
    ]
    assert [e.prompt for e in read(sample, sample.records)] == PROMPTS


def grok_line(kind, text, **meta):
    update = {"sessionUpdate": kind, "content": {"type": "text", "text": text}, "_meta": meta}
    return {"timestamp": 1.8e9, "params": {"update": update}}


def test_grok_joins_chunks_and_tells_steering_from_harness_text(home):
    sample = specimen("grok", home)
    interjection = (
        "The user sent a message while you were working:\n<user_query>\nNo\n</user_query>"
    )
    lines = [
        grok_line("user_message_chunk", "One", promptIndex=0),
        grok_line("user_message_chunk", "two", promptIndex=0),
        grok_line("agent_message_chunk", "Un"),
        grok_line("agent_message_chunk", "derstood"),
        grok_line("user_message_chunk", interjection),
        grok_line("user_message_chunk", "A task ended", promptIndex=1, hideFromScrollback=True),
        grok_line("user_message_chunk", "/compact", hostTurn=True),
    ]
    (exchange,) = read(sample, lines)
    assert (exchange.prompt, exchange.replies) == ("One\ntwo", ("Understood",))
    assert exchange.steering == ("No",)


def test_grok_restores_the_start_of_a_line_that_was_edited_in_part(home):
    sample = specimen("grok", home)
    records = replaced(sample.records, '"line_prefix": ""', '"line_prefix": "if slow:"')
    assert read(sample, records)[0].edits[0].removed == ("if slow:    return 5",)


def test_a_grok_subagents_task_is_not_the_users_words(home):
    sample = specimen("grok", home)
    sample.store(sample.records)
    project = home / ".grok/sessions/long-name"
    (project / "a/summary.json").write_text('{"session_kind": "subagent"}')
    (project / "parent/subagents/a").mkdir(parents=True)
    assert_delegated(sample.read()[0], "parent")


@pytest.mark.parametrize(
    ("name", "absent"),
    [("pi", ["patch"]), ("pi", ["patch", "diff"]), ("omp", ["diff"]), ("omp", ["oldText"])],
)
def test_pi_reads_an_edit_from_whatever_a_release_records(home, name, absent):
    sample = specimen(name, home)
    expected = read(sample, sample.records)
    for key in absent:
        del sample.records[index_of(sample.records, "firstChangedLine")]["message"]["details"][key]
    assert read(sample, sample.records) == expected


def test_omp_counts_only_the_files_that_an_edit_reached(home):
    sample = specimen("omp", home)
    files = [{"path": "a", "diff": "+1|new"}, {"path": "b", "diff": "+1|lost", "isError": True}]
    result = sample.records[index_of(sample.records, "firstChangedLine")]["message"]
    result |= {"isError": True, "details": {"perFileResults": files}}
    (edit,) = read(sample, sample.records)[0].edits
    assert (edit.path, edit.added) == ("/project/a", ("new",))


def test_pi_takes_words_typed_while_a_tool_ran_as_steering(home):
    sample = specimen("pi", home)
    at = index_of(sample.records, "firstChangedLine")
    typed = sample.records[at - 1]["message"]["timestamp"]
    said = {"role": "user", "content": "Keep it short.", "timestamp": typed}
    injected = {"role": "user", "content": "Continue.", "attribution": "agent"}
    sample.records[at + 1 : at + 1] = [
        sample.records[at] | {"message": m} for m in (said, injected)
    ]
    assert [e.steering for e in read(sample, sample.records)] == [("Keep it short.",), ()]


def test_pi_and_omp_leave_each_others_sessions_alone(home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(home / "both"))
    for name in ("pi", "omp"):
        sample = specimen(name, home)
        sample.path = "both/sessions/project/{}.jsonl"
        sample.store(sample.records, key=name)
    for name in ("pi", "omp"):
        harness = load_harness(name)
        (own,) = (each for each in harness.sessions() if harness.Reader(each.location).cwd)
        assert own.location.endswith(f"/{name}.jsonl")


@pytest.mark.parametrize("name", ["opencode", "opencode2"])
def test_an_opencode_subagents_task_is_not_the_users_words(home, name):
    sample = specimen(name, home)
    sample.records[0]["parent_id"] = "parent"
    assert_delegated(read(sample, sample.records), "parent")


def test_opencode_is_left_exactly_as_it_was(home):
    sample = specimen("opencode", home)
    sample.store(sample.records)
    database = home / sample.path
    before = database.read_bytes()
    assert len(sample.read()[0]) == 2
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)


def test_opencode_is_read_while_it_runs_but_never_its_logins(home):
    sample = specimen("opencode2", home)
    sample.store(sample.records[:1])
    with closing(sqlite3.connect(home / sample.path)) as running:
        running.execute("CREATE TABLE credential (value)")
        assert [e.prompt for e in read(sample, sample.records)] == PROMPTS
        with open_read_only(str(home / sample.path), opencode.TABLES) as db:
            for sql in ("SELECT value FROM credential", "DELETE FROM session_message"):
                with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|not authorized"):
                    db.execute(sql)


def test_a_file_that_is_no_database_does_not_hide_opencodes_sessions(home):
    sample = specimen("opencode", home)
    sample.store(sample.records)
    (home / sample.path).with_name("opencode-beta.db").write_text("not SQLite " * 100)
    broken, whole = sample.harness.sessions()
    assert sum(len(chunk.exchanges) for chunk in sample.chunks(whole)) == 2
    with pytest.raises(sqlite3.DatabaseError):
        sample.chunks(broken)


@pytest.mark.parametrize(
    "wrong",
    [
        {"cwd": "relative"},
        {"started_at": "yesterday"},
        {"started_at": 1_798_179_681_000},
        {"session": ""},
        {"edits": [{"path": "a", "content": "a field that does not exist"}]},
        {"commits": [{"commit": "HEAD"}]},
    ],
)
def test_a_feed_line_that_would_be_misread_is_counted_instead(home, wrong):
    sample = specimen("jsonl", home)
    sample.store([sample.records[0] | wrong, sample.records[1]])
    exchanges, _, skipped = sample.read()
    assert ([e.prompt for e in exchanges], skipped) == (PROMPTS[1:], 1)


def test_one_feed_serves_several_repositories(home, project, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCI_SESSIONS_DIR", str(home / "feeds"))
    ours, theirs = (
        specimen("jsonl", home, project.root),
        specimen("jsonl", home, tmp_path / "other"),
    )
    ours.path = "feeds/{}.jsonl"
    ours.store([theirs.records[0], ours.records[1]])
    project.commit()
    project.loci("init", "--no-hooks")
    assert [m["harness"] for m in project.json("search", "backoff")["memories"]] == ["my-tool"]
    assert "gateway" not in json.dumps(project.json("search", "timeout")["memories"]).replace(
        scenario.COMMIT_MESSAGE, ""
    )


def without_command_events(records):
    """What Codex 0.144 logs: the legacy format, in which a script's commands have no events."""
    records[0]["payload"]["history_mode"] = "legacy"
    return [record for record in records if "CommandExecution" not in json.dumps(record)]


def test_codex_finds_commits_in_javascript_once(home):
    sample = specimen("codex-default", home)
    (expected,) = read(sample, sample.records)[1].commit_calls
    (found,) = read(sample, without_command_events(sample.records))[1].commit_calls
    assert (found.commit, found.message) == (expected.commit, scenario.COMMIT_MESSAGE)
    sample.records[0]["payload"]["history_mode"] = "legacy"
    assert read(sample, sample.records)[1].commit_calls == (expected,)


@pytest.mark.parametrize(
    "literal",
    [
        r'"git commit -m \"Caf\u00e9 \ud83d\ude00\n\nBody\""',
        r"'git commit -m \'Café 😀\n\nBody\''",
        '`git commit -m "Café 😀\n\nBody"`',
    ],
)
def test_codex_follows_a_script_that_outlasts_its_call(home, literal):
    sample = specimen("codex-legacy", home)
    script = f"text(await tools.exec_command({{cmd: {literal}, workdir: '/project'}}))"
    result = json.dumps({"exit_code": 0, "output": "hooks passed\n[main abcdef1] Café 😀\n"})
    more = [
        codex_line("custom_tool_call", name="exec", call_id="x", input=script),
        codex_line("custom_tool_call_output", call_id="x", output="Script running with cell ID 3"),
        codex_line("function_call", name="wait", call_id="y", arguments='{"cell_id": "3"}'),
        codex_line(
            "function_call_output", call_id="y", output=f"Script completed\nOutput:\n{result}"
        ),
    ]
    call = read(sample, sample.records + more)[1].commit_calls[1]
    assert (call.commit, call.message) == ("abcdef1", "Café 😀\n\nBody")


def test_an_older_codex_subagent_names_its_parent_in_its_source(home):
    sample = specimen("codex-legacy", home)
    spawn = {"thread_spawn": {"parent_thread_id": "parent", "depth": 1}}
    sample.records[0]["payload"]["source"] = {"subagent": spawn}
    assert_delegated(read(sample, sample.records), "parent")


@pytest.mark.parametrize(
    ("name", "path", "compress"),
    [
        ("codex", ".codex/sessions/2026/12/25/rollout-{}.jsonl.zst", zstd.compress),
        ("omp", ".omp/agent/archive/sessions/-project/{}.jsonl.gz", gzip.compress),
    ],
)
def test_a_compressed_transcript_is_read_as_far_as_it_is_whole(home, name, path, compress):
    sample = specimen(name, home)
    sample.store(sample.records)
    expected, plain = sample.read()[0], home / sample.path.format("a")
    content, sample.path = compress(plain.read_bytes()), path
    plain.unlink()
    sample.write(content)
    exchanges, cursor, skipped = sample.read()
    assert (exchanges, skipped, sample.read(cursor)[0]) == (expected, 0, expected)
    sample.write(content + content[:20])
    assert sample.read()[::2] == (expected, 1)
    sample.write(b"not compressed at all")
    assert sample.read()[::2] == ([], 1)


def test_gemini_is_read_from_its_sandbox_folder(home):
    sample = specimen("gemini", home)
    sample.path = f".cache/{sample.path}"
    assert [e.prompt for e in read(sample, sample.records)] == PROMPTS


def copilot_line(type, data, **fields):
    return {"type": type, "timestamp": LATER, "data": data} | fields


def test_copilot_tells_the_users_words_from_others(home):
    sample = specimen("copilot", home)
    patch = "*** Begin Patch\n*** Add File: sub.py\n+by_subagent = 1\n*** End Patch"
    call = {"toolCallId": "x", "toolName": "apply_patch", "arguments": patch}
    more = [
        copilot_line("user.message", {"content": "Cap it at 60.", "delivery": "steering"}),
        copilot_line("user.message", {"content": "A skill's text", "source": "skill-pdf"}),
        copilot_line("user.message", {"content": "Go on", "isAutopilotContinuation": True}),
        copilot_line("user.message", {"content": "A task"}, agentId="1"),
        copilot_line("tool.execution_start", call, agentId="1"),
        copilot_line("tool.execution_complete", {"toolCallId": "x", "success": True}, agentId="1"),
        copilot_line("assistant.message", {"content": "A subagent's report"}, agentId="1"),
        copilot_line("session.anything_new", {}),
        copilot_line("unheard_of", {}),
    ]
    _, second = read(sample, sample.records + more)
    assert (second.steering, second.replies) == (("Cap it at 60.",), (scenario.SECOND_REPLY,))
    assert (second.edits[-1].path, sample.read()[2]) == ("/project/sub.py", 1)


def test_qwen_tells_the_users_words_from_others(home):
    sample = specimen("qwen", home)

    def said(text, **fields):
        return sample.records[0] | {"message": {"parts": [{"text": text}]}} | fields

    sample.records[0] = said(f"{PROMPTS[0]}<qwen:hook-context>from a hook</qwen:hook-context>")
    more = [said("No.", subtype="mid_turn_user_message"), said("Wake up", subtype="cron")]
    found = [(e.prompt, e.steering) for e in read(sample, sample.records + more)]
    assert found == [(PROMPTS[0], ()), (PROMPTS[1], ("No.",))]


@pytest.mark.parametrize("message", ["Hi", {"parts": "Hi"}, {"parts": [{"text": 1}]}])
def test_qwen_counts_a_misshapen_message_as_skipped(home, message):
    sample = specimen("qwen", home)
    sample.store([*sample.records, sample.records[0] | {"message": message}])
    exchanges, _, skipped = sample.read()
    assert ([exchange.prompt for exchange in exchanges], skipped) == (PROMPTS, 1)


def test_a_qwen_subagents_task_is_not_the_users_words(home):
    sample = specimen("qwen", home)
    sample.path = ".qwen/projects/-project/subagents/parent/agent-{}.jsonl"
    records = [record | {"isSidechain": True, "sessionId": "parent"} for record in sample.records]
    assert_delegated(read(sample, records), "parent")


def test_cline_takes_the_summary_of_a_headless_run_but_not_its_reminders(home):
    sample = specimen("cline", home)
    reminder = {"role": "user", "content": "[SYSTEM] Go on.", "metadata": {"userRunSpan": 0}}
    call = {"type": "tool_use", "id": "x", "name": "submit_and_exit", "input": {"summary": "Done."}}
    more = [
        reminder,
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "x"}]},
    ]
    _, second = read(sample, sample.records + more)
    assert second.replies == (scenario.SECOND_REPLY, "Done.")


def test_a_cline_subagents_task_is_not_the_users_words(home):
    sample = specimen("cline", home)
    sample.path = ".cline/data/sessions/{}/helper.messages.json"
    assert_delegated(read(sample, sample.records), "a")


def test_vscodes_older_document_gives_the_same_as_its_log(home):
    sample = specimen("vscode", home)
    request = sample.records[1]["v"][0] | {
        "response": [*sample.records[2]["v"], *sample.records[4]["v"]],
        "result": sample.records[5]["v"],
    }
    expected = read(sample, sample.records)[:1]
    sample.path = sample.path.removesuffix("l")
    sample.write(json.dumps({"requests": [request]}).encode()).with_suffix(".jsonl").unlink()
    assert changes_only(sample.read()[0]) == expected


def test_vscode_takes_the_written_text_where_no_request_is_recorded(home):
    sample = specimen("vscode", home)
    look = {"name": "read_file", "arguments": '{"filePath": "/project/net.py"}'}
    sample.records[5]["v"]["metadata"]["toolCallRounds"] = [{"toolCalls": [look]}]
    (edit,) = read(sample, sample.records)[0].edits
    assert (edit.added, edit.removed) == (("def timeout():", *scenario.NEW_LINES), ())


def test_vscode_ignores_a_command_that_the_user_skipped(home):
    sample = specimen("vscode", home)
    skipped = '"isConfirmed": {"type": 5}'
    records = replaced(sample.records, '"isConfirmed": {"type": 1}', skipped)
    assert read(sample, records)[1].commit_calls == ()


def test_a_vscode_workspace_of_several_folders_belongs_to_their_parent(home):
    sample = specimen("vscode", home)
    sample.store(sample.records)
    (session,) = sample.harness.sessions()
    workspace = home / "my work.code-workspace"
    workspace.write_text('{"folders": [{"path": "code/app"}, {"path": "code/lib"}]}')
    opened = Path(session.location).parents[1] / "workspace.json"
    opened.write_text(json.dumps({"workspace": workspace.as_uri()}))
    assert sample.folder() == str(home / "code")


def test_a_cursor_transcript_is_dated_by_its_prompts_and_cannot_tell_failures(home):
    sample = specimen("cursor", home)
    first, second = read(sample, sample.records)
    assert (iso_time(first.started_at), iso_time(second.started_at)) == (
        "2026-12-25T10:00:00Z",
        "2026-12-25T10:02:00Z",
    )
    assert [e.added for e in first.edits] == [(scenario.FAILED_LINE,), scenario.NEW_LINES]
    assert second.commit_calls[-1].message == scenario.COMMIT_MESSAGE


def test_a_cursor_chat_in_both_stores_is_read_once_with_the_same_ids(home):
    transcript, database = specimen("cursor", home), specimen("cursor-database", home)
    ids = [e.id for e in read(transcript, transcript.records)]
    exchanges = read(database, database.records)
    assert ([e.id for e in exchanges], len(exchanges[0].edits)) == (ids, 1)


def test_cursor_takes_an_edit_from_stored_versions_unless_it_was_rejected(home):
    sample = specimen("cursor-database", home)
    result = {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    call = sample.records[3]["toolFormerData"]
    call |= {"name": "edit_file_v2", "rawArgs": "", "result": json.dumps(result)}
    sample.put({"composer.content.1": "a\nb\n", "composer.content.2": "a\nc\n"})
    (edit,) = read(sample, sample.records)[0].edits
    assert (edit.path, edit.added, edit.removed) == ("/project/net.py", ("c",), ("b",))
    call["userDecision"] = "rejected"
    assert read(sample, sample.records)[0].edits == ()


def test_an_older_cursor_chat_is_placed_by_the_workspace_that_lists_it(home):
    sample, id = specimen("cursor-database", home), "00000000-0000-4000-8000-000000000001"
    sample.store(sample.records, id, workspaceIdentifier=None)
    storage = ".config/Cursor/User/workspaceStorage/0a1b"
    listed = {"composer.composerData": json.dumps({"allComposers": [{"composerId": id}]})}
    sample.put(listed, "ItemTable", f"{storage}/state.vscdb")
    (home / storage / "workspace.json").write_text('{"folder": "file:///my%20project"}')
    before = (home / sample.path).read_bytes()
    assert sample.read()[0][0].edits[0].path == "/my project/net.py"
    assert (home / sample.path).read_bytes() == before


def test_a_damaged_cursor_database_gets_a_notice_and_the_rest_is_read(home, project):
    transcript = specimen("cursor", home, project.root)
    transcript.store(transcript.records)
    database = home / specimen("cursor-database", home).path
    database.parent.mkdir(parents=True)
    database.write_text("Not a database. " * 100)
    project.write("net.py", "\n".join(["def timeout():", *scenario.NEW_LINES, ""]))
    project.write("retry.py", scenario.NEW_FILE)
    when = "2026-12-25T11:00:00Z"
    project.sh(f"git add -A; GIT_COMMITTER_DATE={when} git commit --date {when} -m Retry")
    assert f"{database}: file is not a database" in project.loci("init", "--no-hooks").stderr
    assert [m["harness"] for m in project.json("search", "backoff")["memories"]] == ["cursor"]


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("cline", "editor"),
        ("copilot", "create"),
        ("cursor", "Write"),
        ("cursor-database", "write"),
        ("gemini", "write_file"),
        ("grok", "write"),
        ("opencode", "write"),
        ("pi", "write"),
        ("qwen", "write_file"),
    ],
)
def test_an_unknown_tools_input_gives_an_inferred_edit(home, name, tool):
    sample = specimen(name, home)
    records = replaced(sample.records, f'"{tool}"', '"files__write_file"')
    records = replaced(records, '"type": "diff"', '"type": "text"')
    (edit,) = read(sample, records)[1].edits
    assert (edit.path, edit.inferred) == ("/project/retry.py", True)
    assert edit.added == tuple(scenario.NEW_FILE.splitlines())


@pytest.mark.parametrize(("result", "count"), [({"Ok": {}}, 1), ({"Err": "gone"}, 0)])
def test_codex_infers_the_edit_of_an_mcp_tool_that_succeeded(home, result, count):
    sample = specimen("codex-legacy", home)
    call = {"server": "fs", "tool": "write_file", "arguments": {"path": "a.py", "content": "a = 1"}}
    event = {"type": "mcp_tool_call_end", "invocation": call, "result": result}
    more = [{"timestamp": LATER, "type": "event_msg", "payload": event}]
    edits = read(sample, sample.records + more)[1].edits[1:]
    assert [(e.path, e.added) for e in edits] == [("/project/a.py", ("a = 1",))] * count


def test_each_command_in_a_codex_script_runs_in_its_own_folder(home):
    sample = specimen("codex-legacy", home)
    script = """await tools.exec_command({cmd: "echo one > a.txt", workdir: "/project/docs"});
        await tools.exec_command({cmd: "echo two > a.txt"});"""
    more = [
        codex_line("custom_tool_call", name="exec", call_id="x", input=script),
        codex_line("custom_tool_call_output", call_id="x", output="Script completed"),
    ]
    edits = read(sample, sample.records + more)[1].edits[1:]
    assert [e.path for e in edits] == ["/project/docs/a.txt", "/project/a.txt"]


def test_codex_takes_only_the_request_from_the_apps_message(home):
    sample = specimen("codex", home)
    framed = f"# Files mentioned by the user:\\n\\n## a.png\\n\\n## My request:\\n{PROMPTS[0]}"
    assert [e.prompt for e in read(sample, replaced(sample.records, PROMPTS[0], framed))] == PROMPTS


def test_cursor_marks_its_own_messages_and_its_subagents(home):
    sample = specimen("cursor-database", home)
    sample.store(sample.records, subagentInfo={"parentComposerId": "parent"})
    assert_delegated(sample.read_all(), "parent")
    sample.records[index_of(sample.records, PROMPTS[1])]["isSimulatedMsg"] = True
    sample.store(sample.records)
    (exchange,) = sample.read_all()
    assert (exchange.steering, exchange.asides[0].speaker) == ((), "program")


def test_vscodes_buttons_and_questions(home):
    sample = specimen("vscode", home)
    options = [{"id": "a", "label": "Short - it is safe", "value": "Short"}]
    asked = {"kind": "questionCarousel", "data": {"q": {"selectedValue": "Short"}}}
    asked["questions"] = [{"id": "q", "title": "Cap", "message": "Which?", "options": options}]
    sample.records[index_of(sample.records, PROMPTS[1])]["v"][0] |= {"confirmation": "Continue"}
    sample.store([*sample.records, {"kind": 2, "k": ["requests", 1, "response"], "v": [asked]}])
    (exchange,) = sample.read_all()
    assert (exchange.steering, exchange.asides[0].speaker) == ((), "program")
    assert [(c.question, c.options[0].picked) for c in exchange.choices] == [("Which?", True)]


def test_a_cursor_workspace_of_several_folders_keeps_its_chat(home):
    sample, workspace = specimen("cursor-database", home), home / "work.code-workspace"
    workspace.write_text('{"folders": [{"path": "code/app"}, {"path": "code/lib"}]}')
    sample.store(sample.records, workspaceIdentifier={"configPath": {"path": str(workspace)}})
    assert sample.folder() == str(home / "code")


@pytest.mark.parametrize("name", ["vscode", "cursor-database"])
def test_under_wsl_the_editors_chats_on_windows_are_found(home, monkeypatch, name):
    sample = specimen(name, home)
    sample.path = sample.path.replace(".config", "Users/me/AppData/Roaming")
    sample.store(sample.records)
    monkeypatch.setattr(load_harness("vscode"), "_WINDOWS_USERS", str(home / "Users"))
    assert sample.read_all() == []
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    assert [exchange.prompt for exchange in sample.read_all()] == PROMPTS


def test_qwen_is_read_from_the_folder_that_its_settings_name(home):
    sample = specimen("qwen", home)
    sample.path = sample.path.replace(".qwen", "elsewhere")
    sample.store(sample.records)
    (home / ".qwen").mkdir()
    settings = '{\n// A comment.\n"advanced": {"runtimeOutputDir": "~/elsewhere"}}'
    (home / ".qwen/settings.json").write_text(settings)
    assert [exchange.prompt for exchange in sample.read_all()] == PROMPTS


def test_an_old_feed_line_is_imported_whatever_the_case_of_its_files_name(home, project):
    sample = specimen("jsonl", home, project.root)
    sample.path = sample.path.replace(".jsonl", ".JSONL")
    sample.store([record | {"started_at": "2020-03-01T09:30:00Z"} for record in sample.records])
    project.commit()
    assert project.json("index")["exchanges"] == 2
