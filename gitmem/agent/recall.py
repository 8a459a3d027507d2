"""Earlier sessions: what each did, and how to take it up again."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gitmem.agent.handoff import Standing, handoff
from gitmem.cache.cache import ANY
from gitmem.cache.filters import Filters
from gitmem.errors import LociError, require_positive
from gitmem.harnesses.base import harness_names, load_harness
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Progress, iso_time, no_progress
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
    handoff: Standing | None = None
    """Only for a session that was asked for by its id, in the clone that captured it."""
    repository: str = ""
    """With `--all-repos`, the path of its repository."""


class Recall(Struct, frozen=True, kw_only=True):
    sessions: tuple[SessionSummary, ...]
    abstained: bool = False
    """True if no session fits the query well. `sessions` then holds the nearest."""


def recall(
    workspace: Workspace,
    query: str = "",
    *,
    session: str = "",
    filters: Filters = ANY,
    limit: int = 5,
) -> Recall:
    """Return the sessions that best match the query, or the newest. `session` may be a prefix."""
    require_positive("limit", limit)
    catch_up(workspace, even_without_commits=True)
    if session:
        if not (id := _full_id(workspace, session)):
            raise _no_such_session(session)
        filters = replace(filters, session=id)
    best: dict[str, Memory | None] = {}
    abstained = False
    if query.strip():
        from gitmem.search.search import search

        found = search(workspace, query, limit=limit * _HITS_PER_SESSION, filters=filters)
        abstained = found.abstained
        for hit in found.memories:
            best.setdefault(hit.session, hit)
    else:
        for id in workspace.cache.newest_sessions(filters, limit):
            narrowed = replace(filters, session=id)
            best[id] = workspace.cache.newest(narrowed, 1)[0] if filters.file else None
    chosen = [id for id in best if id][:limit]
    sessions = tuple(_session(workspace, id, best[id]) for id in chosen)
    if session:
        sessions = tuple(replace(one, handoff=handoff(workspace, one.id)) for one in sessions)
    return Recall(sessions=sessions, abstained=abstained)


def recall_everywhere(
    directory: Path,
    query: str,
    filters_for: Callable[[Workspace], Filters],
    *,
    session: str = "",
    limit: int = 5,
    progress: Progress = no_progress,
    notify: Callable[[str], object] = lambda notice: None,
) -> Recall:
    """Do as `recall` does, in every repository that has run `init`."""
    from gitmem.search.everywhere import in_each, knows, merged, name_of, scored

    require_positive("limit", limit)

    def ask(workspace: Workspace) -> tuple[tuple[SessionSummary, ...], list[float]]:
        catch_up(workspace, even_without_commits=True)
        filters = filters_for(workspace)
        if session:
            if not (id := _full_id(workspace, session)):
                return (), []
            filters = replace(filters, session=id)
        best: dict[str, tuple[Memory, float]] = {}
        if query.strip():
            hits, confidences = scored(workspace, query, limit * _HITS_PER_SESSION, filters)
            for memory, confidence in zip(hits.memories, confidences, strict=True):
                if memory.session and len(best) < limit:
                    best.setdefault(memory.session, (memory, confidence))
            found = tuple(_session(workspace, id, memory) for id, (memory, _) in best.items())
        else:
            found = recall(
                workspace, session=filters.session, filters=filters, limit=limit
            ).sessions
        name = name_of(workspace.repo.common_dir)
        return tuple(replace(s, repository=name) for s in found), [c for _, c in best.values()]

    answers = list(in_each(directory, ask, progress, notify))
    if query.strip():
        sessions = merged(answers)
    else:
        sessions = [one for found, _ in answers for one in found]
        sessions.sort(key=lambda one: one.ended_at, reverse=True)
    if session and not (sessions or query.strip()):
        raise _no_such_session(session)
    # Of several clones that know a session, the one that captured it can resume it.
    once: dict[str, SessionSummary] = {}
    for one in sessions:
        if one.captured_here > once.setdefault(one.id, one).captured_here:
            once[one.id] = one
    abstained = bool(query.strip()) and not any(knows(confidences) for _, confidences in answers)
    return Recall(sessions=tuple(once.values())[:limit], abstained=abstained)


def _no_such_session(start: str) -> LociError:
    return LociError(f"no session has the id {start}", "`git loci recall` shows ids")


def _full_id(workspace: Workspace, start: str) -> str:
    """Return the id that starts so, of a session that has memories; or else ""."""
    id = find_session(workspace, start)
    return id if id and workspace.cache.newest(Filters(session=id), 1) else ""


def _session(workspace: Workspace, id: str, best: Memory | None) -> SessionSummary:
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
        files_touched=_distinct(m.files_touched for m in memories),
        commits=_distinct(m.commits[:1] for m in memories),
        resume=_resume(workspace, first.harness, id),
        captured_here=bool(timeline),
        memories=memories,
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


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))
