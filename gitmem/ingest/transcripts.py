"""Listing the transcripts on this machine, and choosing which of the others' to look into."""

import mmap
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from typing import NamedTuple

from gitmem.harnesses.base import (
    Chunk,
    Harness,
    Listing,
    Session,
    harness_names,
    list_sessions,
    load_harness,
)
from gitmem.ingest.scope import posix_path
from gitmem.store.journal import Cursor
from gitmem.workspace import Workspace

AGENT_FOLDER = "loci.agentFolder"

# What one run may spend on sessions that began elsewhere, in bytes parsed, at about 100 MB/s. It
# grows with the rest of the run's work. Set with tests/bench/discovery.py.
_BASE_BUDGET = 64 << 20
_BUDGET_PER_OWN_BYTE = 2
_BUDGET_PER_TRANSCRIPT = 3 << 10
# Examining even a tiny transcript takes a millisecond. Searching one for a name costs a tenth.
_COST_TO_EXAMINE = 128 << 10
_SHARE_TO_SEARCH = 0.1
# A folder that is likely to hold our work gets this many turns for each one of another folder.
_LIKELY_TURNS = 10
# With this many transcripts and bytes, parsing takes longer than starting a process for it.
_MIN_TRANSCRIPTS_AHEAD, _MIN_BYTES_AHEAD = 10, 48 << 20
# A transcript that is read ahead is held whole, so a larger one is left to be read in chunks.
_LARGEST_AHEAD = 64 << 20


class Transcript(NamedTuple):
    """One session's record on this machine, and how far it has been read."""

    harness_name: str
    session: Session
    cursor: Cursor

    @property
    def folder(self) -> str:
        """Where the session began; empty if it does not say."""
        return posix_path(self.cursor.folder)

    @property
    def key(self) -> tuple[str, str]:
        """What the journal knows it by."""
        return self.harness_name, self.session.location

    def from_start(self) -> "Transcript":
        return self._replace(cursor=Cursor(self.cursor.folder))

    def chunks(self) -> Iterator[Chunk]:
        with reading(self.session.location):
            reader = load_harness(self.harness_name).Reader(self.session.location)
            yield from reader.read(self.cursor.position)

    def cost(self, *, only_searched: bool) -> float:
        """Return how much of the budget it takes to look into it."""
        return (_COST_TO_EXAMINE + self.session.size) * (_SHARE_TO_SEARCH if only_searched else 1)

    def may_mention(self, names: Iterable[str]) -> bool:
        """Return False if the transcript surely has none of these names in a path."""
        location = self.session.location
        if not location.endswith(".jsonl") or not all(name.isascii() for name in names):
            return True
        with (
            suppress(OSError, ValueError),
            open(location, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return any(content.find(f"/{name}".encode()) >= 0 for name in names)
        return True


class UnreadableTranscript(Exception):
    """A transcript is skipped. Our own failures, such as a full disk, stop the run."""


def find_transcripts(
    workspace: Workspace, names: Iterable[str], *, changed: bool = False, deferred: bool = False
) -> list[Transcript]:
    """List the transcripts of some harnesses, of any project, each with its cursor.

    With `changed`, leave out those that have been read to their end, unless they are `deferred`.
    """
    journal, found = workspace.journal, []
    for name in names:
        harness = load_harness(name)
        sessions = {s.location: s for each in _listings(workspace, harness) for s in each.sessions}
        if changed:
            stamps = journal.stamps(name, without_deferred=deferred)
            sessions = {at: s for at, s in sessions.items() if stamps.get(at) != s.stamp}
        cursors = journal.cursors(name, sessions) if sessions else {}
        for location, session in sessions.items():
            cursor = cursors.get(location, Cursor(""))
            try:
                if not cursor.folder and cursor.stamp != session.stamp:
                    with reading(location):
                        cursor = Cursor(harness.Reader(location).cwd)
                found.append(Transcript(name, session, cursor))
            except UnreadableTranscript as error:
                workspace.notices.append(str(error))
    return found


def read_ahead(
    workspace: Workspace, transcripts: Sequence[Transcript]
) -> Generator[list[Chunk] | None, None, None]:
    """Have many transcripts parsed in a second process, and yield the chunks of each in turn.

    None stands for a transcript that the caller must read itself.
    """
    size = sum(transcript.session.size for transcript in transcripts)
    if len(transcripts) < _MIN_TRANSCRIPTS_AHEAD or size < _MIN_BYTES_AHEAD:
        yield from repeat(None, len(transcripts))
        return
    from gitmem.ingest.second_process import SharedJob

    with SharedJob(workspace, _read_whole, is_large=True) as job:
        yield from job.in_order(transcripts)


def _read_whole(_: Workspace, transcript: Transcript) -> list[Chunk] | None:
    if transcript.session.size <= _LARGEST_AHEAD:
        with suppress(UnreadableTranscript):
            return list(transcript.chunks())
    return None


def remember_agent_folders(workspace: Workspace) -> None:
    """Note where the agents keep their sessions now, for hooks that run in another environment."""
    known = workspace.settings.values(AGENT_FOLDER)
    for name in harness_names():
        listing = list_sessions(load_harness(name), limit=1)
        for variable, folder in listing.variables.items():
            is_set_for_agent = os.environ.get(variable) and not variable.startswith("XDG_")
            is_used = is_set_for_agent or (listing.sessions and os.path.isdir(folder))
            if is_used and (value := f"{variable}={folder}") not in known:
                workspace.repo.run("config", "--local", "--add", AGENT_FOLDER, value)
                known.append(value)


def searched_folders(workspace: Workspace) -> list[str]:
    """Return the agents' folders that exist or were named; if there are none, their usual ones."""
    usual, notable = [], []
    for name in harness_names():
        for listing in _listings(workspace, load_harness(name), limit=1):
            # A reader may list its archives before the place where sessions are kept.
            sessions = [f for f in listing.folders if os.path.basename(f) == "sessions"]
            main = sorted(sessions, key=len)[:1] or listing.folders[:1]
            usual += main
            is_named = any(os.environ.get(v) for v in listing.variables if not v.startswith("XDG_"))
            notable += [f for f in listing.folders if os.path.isdir(f)] or main[:is_named]
    return list(dict.fromkeys(notable or usual))


def budget_for(own: Sequence[Transcript], others: Sequence[Transcript]) -> float:
    """Return what one run may spend on sessions that are most likely other projects'."""
    own_bytes = sum(transcript.session.size for transcript in own)
    return _BASE_BUDGET + _BUDGET_PER_OWN_BYTE * own_bytes + _BUDGET_PER_TRANSCRIPT * len(others)


def most_promising_first(
    transcripts: Sequence[Transcript], top: str, is_likely: Callable[[str], bool]
) -> list[Transcript]:
    """Order transcripts so that the folders take turns, the nearest to `top` first."""
    turns: Counter[str] = Counter()

    def place(transcript: Transcript) -> tuple[float, int]:
        folder = transcript.folder
        turns[folder] += 1
        nearness = sum(map(str.__eq__, folder.split("/"), top.split("/")))
        return turns[folder] / (_LIKELY_TURNS if is_likely(folder) else 1), -nearness

    return sorted(transcripts, key=place)


def _listings(workspace: Workspace, harness: Harness, limit: int | None = None) -> list[Listing]:
    """List a harness's sessions in its folders of now, and in those that `init` saw."""
    current = list_sessions(harness, limit=limit)
    remembered = (value.partition("=") for value in workspace.settings.values(AGENT_FOLDER))
    others = (
        list_sessions(harness, {variable: folder}, limit)
        for variable, _, folder in remembered
        if current.variables.get(variable, folder) != folder
    )
    return [current, *others]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn any failure into UnreadableTranscript, since a transcript may hold anything."""
    try:
        yield
    except Exception as error:
        raise UnreadableTranscript(f"skipped {name}: {error}") from error
