"""Earlier sessions: what each did, and how to take it up again."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gitmem.agent.handoff import Standing, handoff
from gitmem.cache.cache import ANY
from gitmem.cache.filters import Filters
from gitmem.errors import LociError
from gitmem.harnesses.base import harness_names, load_harness
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Progress, iso_time
from gitmem.operation import Notify, Operation
from gitmem.search.sessions import find_session
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace

# Whoever can push notes chooses a session's id. It must pass for no option and no path.
_PLAIN_ID = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)
_HITS_PER_SESSION = 20


class SessionSummary(Struct, frozen=True, kw_only=True):
    id: str
    harness: str
    author: str
    branch: str
    started_at: str
    ended_at: str
    summary: str
    """The text of the memory that best fits the request, or else of the first with an edit."""
    files_touched: tuple[str, ...]
    commits: tuple[str, ...]
    resume: str | None
    """A shell command. It works where the agent still has the transcript."""
    captured_here: bool
    """False if this clone knows the session only from the notes."""
    memories: tuple[Memory, ...]
    """Oldest first."""
    confidence: float = 0
    """How strongly its best memory bears on the query, from 0 to 1."""
    handoff: Standing | None = None
    """Only for a session that was asked for by its id, in the clone that captured it."""
    repository: str = ""
    """With `--all-repos`, the path of its repository."""


class Recall(Struct, frozen=True, kw_only=True):
    sessions: tuple[SessionSummary, ...]
    abstained: bool = False
    """True if no session fits the query well. `sessions` then holds the nearest."""


class _NoSuchSessionError(LociError):
    def __init__(self, start: str) -> None:
        super().__init__(f"no session has the id {start}", "`git loci recall` shows ids")


def recall(
    workspace: Workspace,
    query: str = "",
    *,
    session: str = "",
    filters: Filters = ANY,
    limit: int = 5,
) -> Recall:
    """Return the sessions that best match the query, or the newest. `session` may be a prefix."""
    catch_up(workspace, even_without_commits=True)
    if session:
        id = find_session(workspace, session)
        if not (id and workspace.cache.newest(Filters(session=id), 1)):
            raise _NoSuchSessionError(session)
        filters = replace(filters, session=id)
    sessions: dict[str, SessionSummary] = {}
    abstained = False
    if query.strip():
        from gitmem.search.search import search

        found = search(workspace, query, limit=limit * _HITS_PER_SESSION, filters=filters)
        abstained = found.abstained
        for hit in found.memories:
            if hit.session and hit.session not in sessions and len(sessions) < limit:
                sessions[hit.session] = _session(workspace, hit.session, hit, hit.confidence)
    else:
        for id in workspace.cache.newest_sessions(filters, limit):
            best = workspace.cache.newest(replace(filters, session=id), 1) if filters.file else ()
            sessions[id] = _session(workspace, id, next(iter(best), None))
    if session:
        sessions = {id: replace(s, handoff=handoff(workspace, id)) for id, s in sessions.items()}
    return Recall(sessions=tuple(sessions.values()), abstained=abstained)


def recall_everywhere(
    recall_in: Operation[Recall],
    query: str,
    session: str,
    limit: int,
    directory: Path,
    progress: Progress,
    notify: Notify,
) -> Recall:
    """Run a `recall` in every repository that has run `init`, and merge the results."""
    from gitmem.search.everywhere import in_each, merged

    def ask(workspace: Workspace) -> Recall | None:
        with suppress(_NoSuchSessionError):
            return recall_in(workspace)
        return None

    results = list(filter(None, in_each(directory, ask, progress, notify)))
    if session and not results:
        raise _NoSuchSessionError(session)
    knowing = [result for result in results if not result.abstained]
    sessions = merged((result.sessions for result in knowing or results), lambda s: s.confidence)
    if not query.strip():
        sessions.sort(key=lambda one: one.ended_at, reverse=True)
    # Of several clones that know a session, the one that captured it can resume it.
    once: dict[str, SessionSummary] = {}
    for one in sessions:
        if one.captured_here > once.setdefault(one.id, one).captured_here:
            once[one.id] = one
    abstained = bool(query.strip()) and not knowing
    return Recall(sessions=tuple(once.values())[:limit], abstained=abstained)


def _session(
    workspace: Workspace, id: str, best: Memory | None, confidence: float = 0
) -> SessionSummary:
    own = reversed(workspace.cache.newest(Filters(session=id)))
    memories = tuple(Resolver(workspace).each(own))
    first, last = memories[0], memories[-1]
    # The journal also has the exchanges that made no memory, and knows when each ended.
    timeline = workspace.journal.timeline(id)
    final = workspace.journal.exchange(timeline[-1][0]) if timeline else None
    times = [first.created_at, last.created_at]
    if final:
        times += [iso_time(timeline[0][1]), iso_time(final.ended_at)]
    return SessionSummary(
        id=id,
        harness=first.harness,
        author=first.author,
        branch=last.branch,
        started_at=min(times),
        ended_at=max(times),
        summary=(best or next((m for m in memories if m.files_touched), first)).exchange_core,
        files_touched=tuple(dict.fromkeys(path for m in memories for path in m.files_touched)),
        commits=tuple(dict.fromkeys(m.commits[0] for m in memories if m.commits)),
        resume=_resume(workspace, first.harness, id),
        captured_here=bool(timeline),
        memories=memories,
        confidence=confidence,
    )


def _resume(workspace: Workspace, harness: str, id: str) -> str | None:
    words = load_harness(harness).RESUME if harness in harness_names() else ()
    if not words or not _PLAIN_ID.fullmatch(id):
        return None
    command = shlex.join([*words, id])
    # Agents look for a session among those of the folder that they start in.
    cursors = workspace.journal.cursors(harness)
    folder = next((cursor.folder for where, cursor in cursors.items() if id in where), "")
    is_elsewhere = workspace.is_read_only or folder != str(workspace.repo.directory)
    if is_elsewhere and os.path.isdir(folder) and folder.isprintable():
        return f"cd {shlex.quote(folder)} && {command}"
    return command
