"""The list by which hooks/agents/agent.sh knows, without Python, that a tool call gets no reminder.

It must name all that `reminders` could speak about for a read or a command. Naming more costs only
time. Each line is a kind and a text:

    notes ID        the notes' commit when the list was made; the first line
    file PATH       this file has a stated reason or a note, or a warning may be about it
    mention WORDS   a warning is about any file that these words name
    symbol NAME     a file that holds this word may hold code that was moved there
    program WORD    a gotcha or runbook has this word, which may be a program's name
    error WORDS     one has these words, which may be an error's
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.agent.reminders import LESSONS, error_phrases
from gitmem.cache.cache import TRIGGERS_FILE, Cache
from gitmem.cache.filters import Filters
from gitmem.cache.refresh import is_fresh
from gitmem.hooks.commands import NEVER_NAMED
from gitmem.tell.item import item_of
from gitmem.text.words import own_name
from gitmem.workspace import Workspace

_JOURNAL = ("journal.db", "journal.db-wal")


def renew(workspace: Workspace) -> None:
    """Write the list anew, if the shell script would find it out of date."""
    if workspace.is_read_only or _is_current(workspace):
        return
    from tempfile import mkstemp

    path, cache = workspace.cache_dir / TRIGGERS_FILE, workspace.cache
    descriptor, draft = mkstemp(dir=path.parent, prefix=f"{path.name}-")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            # The list bears the time from before it was read, so a write meanwhile outdates it.
            begun = os.fstat(descriptor).st_mtime_ns
            if not is_fresh(cache, notes := workspace.notes.tree(), workspace.journal):
                return
            file.write("\n".join([f"notes {notes.tip or ''}", *sorted(set(_triggers(cache))), ""]))
        os.utime(draft, ns=(begun, begun))
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _is_current(workspace: Workspace) -> bool:
    path = workspace.cache_dir / TRIGGERS_FILE
    with suppress(FileNotFoundError), path.open("rb") as file:
        journal = (f.stat() for f in map(workspace.state_dir.joinpath, _JOURNAL) if f.exists())
        changed = max(status.st_mtime_ns for status in journal if status.st_size)
        has_tip = file.readline().decode() == f"notes {workspace.notes.tree().tip or ''}\n"
        return has_tip and path.stat().st_mtime_ns > changed
    return False


def _triggers(cache: Cache) -> Iterator[str]:
    """Yield the lines for every memory, whatever its status, and whichever branch it holds on."""
    approaches: list[str] = []
    for memory in cache.newest(Filters(warns=True, statuses=())):
        yield from (f"file {path}" for path in memory.files_touched)
        for dropped in memory.dropped:
            yield f"file {dropped.path}"
            if not memory.files_touched:
                approaches += dropped.approach
                yield f"mention {_words(' '.join(dropped.approach), '[a-z0-9_-]+')}"
    mentioned = " ".join(approaches)
    for path, symbol, is_explained in cache.anchored_places():
        if is_explained or (symbol and own_name(symbol) in mentioned):
            yield f"file {path}"
        if is_explained:
            yield from (f"symbol {word}" for word in re.findall(r"^\w{4,}", symbol, re.ASCII))
    for memory in (m for type in LESSONS for m in cache.newest(Filters(type=type, statuses=()))):
        text = item_of(memory, details=True).text
        yield from (f"program {word}" for word in _possible_programs(text))
        yield from (f"error {_words(phrase, '[a-z0-9_]+')}" for phrase in error_phrases(text))


def _possible_programs(text: str) -> Iterator[str]:
    """Yield each word, and each part of one from a dot on."""
    for word in re.findall(r"(?<![a-z0-9_-])(?=([a-z0-9_][a-z0-9_.-]*))", text.lower()):
        if not word.isdigit() and word.rstrip(".") not in NEVER_NAMED:
            yield word.rstrip(".")


def _words(text: str, word: str) -> str:
    return " ".join(re.findall(word, text.lower()))
