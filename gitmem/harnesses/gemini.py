"""Gemini CLI: where its transcripts are. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, entries, transcripts
from gitmem.harnesses.base import Chunk, Event, HookSpec, Session

RESUME = ("gemini", "--resume")


def hook_spec() -> HookSpec:
    # No hook follows compaction, and none can add context before a tool runs.
    events = (
        Event("SessionStart", "start"),
        Event("AfterTool", "edited", "replace|write_file"),
        Event("AfterAgent", "stop"),
    )
    path = os.path.join(_home(), "settings.json")
    return HookSpec(
        path,
        events,
        ticks_per_second=1000,
        allows_comments=True,
        off_switch=("hooksConfig.enabled", False),
    )


def sessions() -> Iterator[Session]:
    for project in entries(os.path.join(_home(), "tmp")):
        yield from transcripts(os.path.join(project.path, "chats"), (".json", ".jsonl"), depth=1)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._gemini_reader import first_folder

    return first_folder(session.location)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._gemini_reader import read_transcript

    return read_transcript(session.location, cursor)


def _home() -> str:
    return os.path.join(configured("GEMINI_CLI_HOME", "~"), ".gemini")
