"""A session's turns as the reader sees them, and which sessions wait to be read."""

from collections import defaultdict
from collections.abc import Iterator
from os.path import lexists
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.errors import LociError
from gitmem.git.commits import Commit
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Exchange, Memory
from gitmem.privacy.policy import Policy
from gitmem.privacy.sessions import Session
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


class Sessions:
    """The journal's sessions, less what the user's or the team's policy excludes."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.policy = Policy(workspace)

    def turns(self, session: str) -> list[Turn]:
        """Return a session's turns, but none that is forgotten, or touches a barred file."""
        workspace, turns = self.workspace, []
        checked = Session(workspace, self.policy, session)
        for id in () if self.policy.excludes_session(session) else checked.ids:
            exchange, memory = checked.exchange(id), workspace.cache.get(id)
            anchors = self._anchors(id)
            is_barred = checked.barred_file(id) or self.policy.bars(_paths(anchors))
            if exchange and not is_barred and not workspace.cache.is_forgotten(id):
                commits = workspace.commits.each(memory.commits if memory else ())
                in_order = sorted(commits, key=lambda commit: (commit.committed_at, commit.id))
                turns.append(Turn(exchange, memory, anchors, in_order))
        return turns

    def waiting(self, since: float = 0) -> list[Waiting]:
        """Return the sessions to read: those whose code is still there first, then the newest.

        A turn is read again if it has grown, or if its work on another file has been committed.
        Turns that ended before `since` are left out.
        """
        self.workspace.refresh()
        journal = self.workspace.journal
        progress, unread = journal.readings.progress(), defaultdict(set)
        for id, ended_at in journal.ended_after(since):
            read = progress.get(id)
            if not (read and read.covers(Reading(ended_at, _paths(self._anchors(id))))):
                unread[journal.session_of(id)].add(id)
        found = filter(None, (self._waiting(s, ids, progress) for s, ids in unread.items()))
        return sorted(found, key=lambda each: (not each.has_living_code, -each.ended_at))

    def chosen(self, prefixes: tuple[str, ...]) -> list[Waiting]:
        """Import what is new, and return the waiting sessions; with `prefixes`, only those."""
        catch_up(self.workspace, even_without_commits=True)
        for prefix in prefixes:
            if not self.workspace.journal.sessions(prefix):
                raise LociError(f"this clone has no session {prefix}", "see `git loci recall`")
        return [each for each in self.waiting() if each.session.startswith(prefixes or "")]

    def _waiting(self, session: str, ids: set[str], read: dict[str, Reading]) -> Waiting | None:
        turns, root = self.turns(session), self.workspace.repo.root
        unread = [turn for turn in turns if turn.id in ids]
        if not unread or not any(turn.memory for turn in turns):
            return None  # A session with no memory at all is a chore.
        paths = {path for turn in unread for path in turn.reading.paths}
        seen = {id: read[id].paths for id in ids & read.keys()}
        last = unread[-1].exchange
        return Waiting(
            session=session,
            harness="" if last.author else last.harness,
            unread=frozenset(ids),
            ended_at=last.ended_at,
            was_begun=bool(seen),
            has_new_commit=any(
                turn.reading.paths.difference(seen.get(turn.id, ())) for turn in unread
            ),
            has_living_code=bool(root and any(lexists(root / path) for path in paths)),
        )

    def _anchors(self, id: str) -> list[BlobAnchor]:
        own = (p for p in self.workspace.cache.anchors_of(id) if p[1].basis in ("edit", "commit"))
        return sorted(own, key=lambda p: (p.anchor.path, p.anchor.start_line, p.blob))


def _paths(anchors: list[BlobAnchor]) -> frozenset[str]:
    return frozenset(placed.anchor.path for placed in anchors)
