"""A session's turns as the reader sees them, and which sessions wait to be read."""

from collections import defaultdict
from collections.abc import Iterator
from os.path import lexists
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.cache.filters import Filters
from gitmem.errors import LociError
from gitmem.git.commits import Commit
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Exchange, Memory
from gitmem.store import readings
from gitmem.store.readings import Reading
from gitmem.workspace import Workspace

LABEL = 6
"""How many characters of an id name a turn, a file or a commit in a request."""


class Turn(NamedTuple):
    exchange: Exchange
    memory: Memory | None
    anchors: list[BlobAnchor]
    """The committed lines that it wrote, or that it committed."""
    commits: list[Commit]

    @property
    def id(self) -> str:
        return self.exchange.id

    @property
    def reading(self) -> Reading:
        return Reading(self.exchange.ended_at, _paths(self.anchors))

    def said(self) -> Iterator[tuple[str, str]]:
        """Yield who said what, in order. Speakers are named as in a request."""
        exchange = self.exchange
        said = [(r.at, f"{r.speaker.upper()} {r.name}".strip(), r.text) for r in exchange.remarks()]
        for choice in exchange.choices:
            said.append((choice.at, "QUESTION", choice.question))
            for option in choice.options:
                verdict = "USER PICKED" if option.picked else "NOT PICKED"
                said.append((choice.at, verdict, f"{option.label}: {option.description}"))
            said.append((choice.at, "USER", choice.answer))
        yield from ((who, text) for _, who, text in sorted(said, key=lambda s: s[0]) if text)
        if exchange.plan:
            yield "PLAN", exchange.plan


class Waiting(NamedTuple):
    """A session with turns that no model has read as they are now."""

    session: str
    harness: str
    """Empty for a checkpoint, which may be someone else's session."""
    unread: frozenset[str]
    ended_at: float
    was_begun: bool
    """True if one of those turns was read before it grew, or before its work was committed."""
    has_new_commit: bool
    has_living_code: bool


def turns_of(workspace: Workspace, session: str) -> list[Turn]:
    """Return the turns of a session that a model may see."""
    turns = []
    for id, _, _ in workspace.journal.timeline(session):
        exchange, memory = workspace.journal.exchange(id), workspace.cache.get(id)
        anchors = _anchors(workspace, id)
        if exchange and not _is_withheld(workspace, id, _paths(anchors)):
            commits = filter(None, map(workspace.commits.get, memory.commits if memory else ()))
            in_order = sorted(commits, key=lambda commit: (commit.committed_at, commit.id))
            turns.append(Turn(exchange, memory, anchors, in_order))
    return turns


def waiting(workspace: Workspace, since: float = 0) -> list[Waiting]:
    """Return the sessions to read: those whose code is still there first, then the newest.

    A turn is read again if it has grown, or if its work on another file has been committed. A
    session that has no memory at all is a chore. Turns that ended before `since` are left out.
    """
    workspace.refresh()
    journal, root = workspace.journal, workspace.repo.root
    progress = readings.progress(journal.db)
    unread: dict[str, dict[str, Reading]] = defaultdict(dict)
    for id, ended_at in journal.ended_after(since):
        read, now = progress.get(id), Reading(ended_at, _paths(_anchors(workspace, id)))
        if not (read and read.covers(now)) and not _is_withheld(workspace, id, now.paths):
            new_paths = now.paths - read.paths if read else now.paths
            unread[journal.session_of(id)][id] = Reading(ended_at, new_paths)
    excluded = tuple(filter(None, workspace.settings.values("loci.excludeSession")))
    found = []
    for session, turns in unread.items():
        memories = workspace.cache.newest(Filters(session=session, statuses=()), 1)
        if memories and not session.startswith(excluded):
            paths = frozenset().union(*(turn.paths for turn in turns.values()))
            entry = Waiting(
                session=session,
                harness="" if journal.is_anothers(min(turns)) else memories[0].harness,
                unread=frozenset(turns),
                ended_at=max(turn.ended_at for turn in turns.values()),
                was_begun=not progress.keys().isdisjoint(turns),
                has_new_commit=bool(paths),
                has_living_code=bool(root and any(lexists(root / path) for path in paths)),
            )
            found.append(entry)
    return sorted(found, key=lambda each: (not each.has_living_code, -each.ended_at, each.session))


def chosen(workspace: Workspace, prefixes: tuple[str, ...]) -> list[Waiting]:
    """Import what is new, and return the waiting sessions; with `prefixes`, only those named."""
    catch_up(workspace, even_without_commits=True)
    for prefix in prefixes:
        if not workspace.journal.sessions(prefix):
            raise LociError(f"this clone has no session {prefix}", "`git loci recall` lists them")
    return [each for each in waiting(workspace) if each.session.startswith(prefixes or "")]


def _is_withheld(workspace: Workspace, id: str, committed: frozenset[str]) -> bool:
    """Return whether a turn is forgotten, or touches a path that was excluded after its capture."""
    settings = workspace.settings
    if settings.values("loci.excludePath") and (exchange := workspace.journal.exchange(id)):
        paths = {*committed, *exchange.shell_paths, *(edit.path for edit in exchange.edits)}
        if any(map(settings.is_excluded, paths)):
            return True
    return workspace.cache.is_forgotten(id)


def _anchors(workspace: Workspace, id: str) -> list[BlobAnchor]:
    anchors = (p for p in workspace.cache.anchors_of(id) if p.anchor.basis in ("edit", "commit"))
    return sorted(anchors, key=lambda p: (p.anchor.path, p.anchor.start_line, p.blob))


def _paths(anchors: list[BlobAnchor]) -> frozenset[str]:
    return frozenset(placed.anchor.path for placed in anchors)
