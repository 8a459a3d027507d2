import json

import pytest

from gitmem.harnesses import claude, codex, gemini

PROMPTS = ("Keep this", "Take back this", "And this", "Start over")


def at(minute):
    return f"2026-01-05T09:{minute:02}:00Z"


def claude_lines():
    for turn, parent in enumerate((None, "a0", "a1", "a0")):
        for role, uuid, follows in (
            ("user", f"u{turn}", parent),
            ("assistant", f"a{turn}", f"u{turn}"),
        ):
            message = {"content": PROMPTS[turn] if role == "user" else "Done."}
            yield {
                "type": role,
                "uuid": uuid,
                "parentUuid": follows,
                "timestamp": at(turn),
                "message": message,
            }


def codex_lines():
    def event(minute, type, **fields):
        return {"type": "event_msg", "timestamp": at(minute), "payload": {"type": type, **fields}}

    yield {"type": "session_meta", "timestamp": at(0), "payload": {"id": "s", "cwd": "/work"}}
    for turn, prompt in enumerate(PROMPTS):
        if turn == 3:
            yield from [event(turn, "thread_rolled_back", num_turns=1)] * 2
        yield event(turn, "task_started")
        yield event(turn, "user_message", message=prompt)
        yield event(turn, "agent_message", message="Done.")
        yield event(turn, "task_complete")


def gemini_lines():
    yield {"sessionId": "s", "projectHash": "0"}
    for turn, prompt in enumerate(PROMPTS):
        if turn == 3:
            yield {"$rewindTo": "u1"}
        yield {"id": f"u{turn}", "type": "user", "timestamp": at(turn), "content": prompt}
        yield {"id": f"g{turn}", "type": "gemini", "timestamp": at(turn), "content": "Done."}


@pytest.mark.parametrize("step", [1, 100])
@pytest.mark.parametrize(
    ("harness", "lines"), [(claude, claude_lines), (codex, codex_lines), (gemini, gemini_lines)]
)
def test_a_rewind_takes_back_the_same_turns_however_the_file_is_read(
    tmp_path, harness, lines, step
):
    path, lines = tmp_path / "chat.jsonl", [json.dumps(line) + "\n" for line in lines()]
    exchanges, cursor = {}, ""
    for end in range(step, len(lines) + step, step):
        path.write_text("".join(lines[:end]))
        for chunk in harness.Reader(str(path)).read(cursor):
            exchanges.update((exchange.id, exchange) for exchange in chunk.exchanges)
            cursor = chunk.cursor
    read = exchanges.values()
    assert tuple(exchange.prompt for exchange in read) == PROMPTS
    assert [e.prompt for e in read if any(o.takes_back(e) for o in read)] == list(PROMPTS[1:3])


def test_a_rewound_turn_is_neither_shared_nor_offered_as_done(project):
    project.commit("Start")
    session = project.session().record("user", "Store uploads in a blob column", parentUuid=None)
    session.say("Uploads are stored in a blob column, so one backup holds everything.")
    session.record("user", "Store uploads on disk", parentUuid=None)
    session.write(
        "uploads.py", "def store_upload(upload):\n    return upload.save(UPLOAD_FOLDER)\n"
    )
    session.say("Uploads are stored on disk, so the database stays small.")
    project.commit("Store uploads")
    project.loci("init", "--no-hooks")
    assert "blob column" not in project.git("grep", "-h", "", "refs/notes/loci")
    done, _, given_up = project.loci("pack", "store uploads").stdout.partition("or given up:")
    assert "on disk" in done and "blob" not in done
    assert "blob column" in given_up
