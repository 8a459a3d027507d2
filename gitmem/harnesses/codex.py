"""Codex CLI: where its transcripts are. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, transcripts
from gitmem.harnesses.base import Chunk, Event, HookSpec, Session

RESUME = ("codex", "resume")


def hook_spec() -> HookSpec:
    events = (
        Event("SessionStart", "start"),
        Event("PreToolUse", "edit", "apply_patch"),
        Event("Stop", "stop"),
    )
    advice = "Codex skips new hooks until you trust them: start it and type /hooks"
    return HookSpec(os.path.join(_home(), "hooks.json"), events, advice=advice)


def sessions() -> Iterator[Session]:
    for store in ("archived_sessions", "sessions"):
        yield from transcripts(os.path.join(_home(), store), ".jsonl", depth=3)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._codex_reader import first_folder

    return first_folder(session.location)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._codex_reader import read_transcript

    return read_transcript(session.location, cursor)


def _home() -> str:
    return configured("CODEX_HOME", "~/.codex")
