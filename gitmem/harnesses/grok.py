"""Grok CLI: where its transcripts are. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, entries, transcript
from gitmem.harnesses.base import Chunk, Event, HookSpec, Session

RESUME = ("grok", "--resume")


def hook_spec() -> HookSpec:
    # Grok ignores what a SessionStart hook prints, so the briefing comes with its first tool.
    events = (
        Event("PreToolUse", "work"),
        Event("PreToolUse", "edit", "search_replace|write"),
        Event("PostCompact", "compacted"),
        Event("Stop", "stop"),
    )
    return HookSpec(os.path.join(_home(), "hooks", "git-loci.json"), events)


def sessions() -> Iterator[Session]:
    for project in entries(os.path.join(_home(), "sessions")):
        for session in entries(project.path):
            yield from transcript(os.path.join(session.path, "updates.jsonl"))


def folder(session: Session) -> str | None:
    from gitmem.harnesses._grok_reader import first_folder

    return first_folder(session.location)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._grok_reader import read_transcript

    return read_transcript(session.location, cursor)


def _home() -> str:
    return configured("GROK_HOME", "~/.grok")
