"""Deciding which sessions are this repository's: those whose work its history holds.

A path alone does not tell. The project may have been somewhere else when the session ran, and
another project may have been here.
"""

import math
import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from heapq import nlargest

from msgspec.structs import replace

from gitmem.fingerprint import line_hash, line_hashes
from gitmem.ingest.scope import MOUNT_NAMES, Scope, is_within
from gitmem.ingest.work import Overlap, RepositoryContent, file_lines
from gitmem.model import DAY, Edit, Exchange, grouped
from gitmem.store.journal import Placement
from gitmem.workspace import Workspace

# What proves that work is here: so many characters of code, which are this share of what the
# session wrote. These are judgements. The first is the linker's strong match; the second is about
# two short lines.
_MUCH_CODE = 120, 0.25
_NEARLY_ALL = 30, 0.8
# Enough where the place already suggests this repository.
_HALF, _ALL = (1, 0.5), (1, 1.0)
# Enough to show that a session read our files, though its own work was dropped.
_SOME = 30, 0.0

# How long before its first commit a project is being written, and being talked about.
_WRITING_TIME, _PLANNING_TIME = DAY, 3 * DAY
# How many lines are kept of each file, and of each session, to know its work if it comes later.
_AWAITED_PER_FILE, _MAX_AWAITED = 3, 24


@dataclass
class _Undecided:
    """What is known of a session that its own work does not prove to be ours."""

    started_at: float
    ended_at: float
    folder: str
    written_at: float = 0
    """When its transcript last changed."""
    has_edits: bool = False
    is_unfamiliar: bool = False
    """Whether it edited files that this repository does not have."""
    likely_roots: set[str] = field(default_factory=set)
    """The folders in which a little of its work is like ours."""

    def distance(self, at: float) -> float:
        return max(self.started_at - at, at - self.ended_at, 0)


class Ownership:
    """Decides for one run. Show it each session with `examine`, and then call `settle`."""

    def __init__(self, workspace: Workspace, home: Scope, decisions: list[Placement]) -> None:
        """Each new decision is added to `decisions`, for the caller to store."""
        self._decisions = decisions
        self._journal = workspace.journal
        self._home = home
        self._content = RepositoryContent(workspace)
        self._git_dir = str(workspace.repo.common_dir)
        self._placements = grouped((p.session, p) for p in self._journal.placements())
        self._scope = cache(Scope)
        self._shares_history = cache(self._content.shares_history_with)
        self._accepted_here: set[str] = set()
        self._undecided_here: dict[str, _Undecided] = {}
        self._undecided_elsewhere: dict[str, _Undecided] = {}
        self._is_settled = False
        self._proven_times = [math.inf]
        # In a container, other projects come and go at our path, so each session needs a look.
        self._is_path_shared = any(
            os.path.basename(top) in MOUNT_NAMES and os.path.ismount(top) for top in home.tops
        )
        # The first import checks every session, since the repository may have been moved here.
        is_wary = self._is_path_shared or not self._journal.exchange_count()
        self._ours_since = math.inf if is_wary else self._cloned_at
        """From this time on, whatever ran in our working trees is ours."""

    def roots(self, session: str | None = None) -> set[str]:
        """Return the other folders in which one session, or any, saw this repository."""
        groups = self._placements.values() if session is None else [self._placements[session]]
        return {placement.root for group in groups for placement in group if placement.root}

    def scope_of(self, exchange: Exchange) -> Scope:
        """Return the folders that were this repository when an exchange took place."""
        tops = self._home.tops if self._was_here(exchange) else frozenset()
        return self._scope(tops | self.roots(exchange.session))

    def is_undecided(self, exchanges: Iterable[Exchange]) -> bool:
        """Return whether any of these ran here, and must wait for `settle`."""
        return any(e.session in self._undecided_here and not self._was_here(e) for e in exchanges)

    def accept(self, exchanges: Iterable[Exchange]) -> None:
        """Take exchanges at their word: those that name our working trees are ours, however old."""
        self._accepted_here.update(e.session for e in exchanges if self._touches_home(e))

    def examine(self, exchanges: Sequence[Exchange], written_at: float, *, is_start: bool) -> bool:
        """Weigh a part of a transcript. Return whether it proves a session to be ours.

        `written_at` is when the transcript last changed, and `is_start` marks its first part.
        """
        found = False
        for session, own in grouped((e.session, e) for e in exchanges).items():
            found |= self._examine_here(session, own)
            found |= self._examine_elsewhere(session, own, written_at, is_start)
        return found

    def settle(self) -> set[str]:
        """Decide the remaining sessions by those around them. Return those found elsewhere."""
        self._settle_here()
        self._is_settled = True
        return self._settle_elsewhere()

    def awaited(self, exchanges: Iterable[Exchange], since: float) -> set[tuple[int, float]]:
        """Return a few long lines of recent work that is not ours, in case a commit brings them.

        Each is a hash, with the time at which that work ended.
        """
        recent = (e for e in exchanges if e.edits and e.ended_at >= since)
        foreign = [e for e in recent if not self.scope_of(e).edits_in(e)]
        written = grouped((e.path, line) for x in foreign for e in x.edits for line in e.added)
        lines = [n for own in written.values() for n in nlargest(_AWAITED_PER_FILE, own, key=len)]
        longest = nlargest(_MAX_AWAITED, lines, key=len)
        return {(line_hash(line.encode()), foreign[-1].ended_at) for line in longest}

    def is_anothers(self, folder: str, written_at: float) -> bool:
        """Return whether another repository on this machine answers for a folder's sessions.

        That is an unrelated one that was there at the time, or a clone that has its own journal.
        """
        top = self._home.other_repository(folder) if os.path.isdir(folder) else None
        if top is None or written_at < _created_at(os.path.join(top, ".git")):
            return False
        has_journal = os.path.exists(os.path.join(top, ".git/loci/journal.db"))
        return has_journal or self._shares_history(top) is False

    def is_likely(self, folder: str) -> bool:
        """Return whether a folder has this repository's name, or one that containers use."""
        return self._has_our_name(folder) or self._is_mount_point(folder)

    # Sessions that ran in our own working trees.

    @cached_property
    def _cloned_at(self) -> float:
        """When this clone was made. A copy of it has new files, but keeps the reflog."""
        created_at = _created_at(self._git_dir)
        with suppress(OSError, ValueError), open(f"{self._git_dir}/logs/HEAD", "rb") as reflog:
            first_entry = reflog.readline().partition(b"\t")[0]
            return min(created_at, int(first_entry.rpartition(b"> ")[2].partition(b" ")[0]) + 1)
        return created_at

    def _was_here(self, exchange: Exchange) -> bool:
        """Return whether our working trees were this repository's at the time of an exchange."""
        if exchange.session in self._accepted_here:
            return True
        refusals = (p.at or 0 for p in self._placements[exchange.session] if not p.root)
        return exchange.ended_at >= self._ours_since and all(
            exchange.started_at > until for until in refusals
        )

    def _examine_here(self, session: str, exchanges: list[Exchange]) -> bool:
        old = [e for e in exchanges if not self._was_here(e) and self._touches_home(e)]
        if not old or self._is_settled:
            return False
        was_refused = any(not placement.root for placement in self._placements[session])
        if not was_refused and self._journal.timeline(session):
            self._accepted_here.add(session)
            return False
        edits = self._home.edits_in(*old)
        if self._made_our_commit(old) or self._knows_our_code(edits, old[-1].ended_at):
            self._accepted_here.add(session)
            self._undecided_here.pop(session, None)
            self._proven_times.append(old[0].started_at)
            if not self._is_path_shared:
                self._ours_since = min(self._ours_since, old[0].started_at)
            return True
        if not was_refused:
            undecided = _extended(self._undecided_here, session, old)
            changed = {edit.path for edit in edits if edit.removed or edit.around}
            undecided.has_edits |= not self._are_fragments(edits)
            # One file may be a scratch file, and new files an experiment that was dropped.
            is_telling = bool(edits) if self._is_path_shared else len(changed) > 1
            undecided.is_unfamiliar |= is_telling and not any(
                self._content.has_file(edit.path, edit.at) for edit in edits
            )
        return False

    def _are_fragments(self, edits: list[Edit]) -> bool:
        """Return whether edits are only parts of lines in our files, which prove nothing."""
        return all(
            edit.inferred and edit.removed and self._content.has_file(edit.path, edit.at)
            for edit in edits
        )

    def _touches_home(self, exchange: Exchange) -> bool:
        return self._home.holds(exchange.cwd) or bool(self._home.edits_in(exchange))

    def _knows_our_code(self, edits: list[Edit], at: float) -> bool:
        """Return whether edits made at our own path were made to this project."""
        if not edits:
            return False
        # While a project is being started, even lines that any project has will do.
        began_at = self._content.began_at or self._cloned_at
        is_starting = not self._content.commits or abs(began_at - at) <= _WRITING_TIME
        seen = self._content.seen(edits, only_distinctive=not is_starting)
        if seen.is_at_least(*_HALF) or seen.is_at_least(*_MUCH_CODE):
            return True
        # What it wrote may have been touched up, but what it replaced was ours.
        replaced = [replace(edit, added=()) for edit in edits]
        return self._content.seen(replaced, only_distinctive=not is_starting).is_at_least(*_ALL)

    def _settle_here(self) -> None:
        """Decide the sessions that are older than any with proof. The first case that fits holds.

        1. One with edits is another project's if this clone did not exist yet, or if it changed
           only files that we never had.
        2. Talk goes with the nearest session in time that has edits.
        3. Talk from long before both this clone and the first commit is another project's.
        """
        since = math.inf if self._is_path_shared else min(self._proven_times)
        early = {s: u for s, u in self._undecided_here.items() if u.started_at < since}
        refused = {
            session: undecided
            for session, undecided in early.items()
            if undecided.has_edits  # 1
            and (undecided.is_unfamiliar or undecided.started_at < self._cloned_at)
        }
        theirs = [at for u in refused.values() for at in (u.started_at, u.ended_at)]
        ours = [u.started_at for s, u in early.items() if u.has_edits and s not in refused]
        ours += self._proven_times
        for session, talk in early.items():
            if not talk.has_edits and (
                self._is_nearer(talk, theirs, ours) or self._is_before_project(talk)  # 2, 3
            ):
                refused[session] = talk
        for session, undecided in refused.items():
            # A session may go on after `git init`, and from then on it is ours.
            is_wholly_theirs = undecided.is_unfamiliar or undecided.started_at >= self._cloned_at
            until = min(undecided.ended_at, math.inf if is_wholly_theirs else self._cloned_at)
            self._place(Placement(session, "", until))
        self._accepted_here |= self._undecided_here.keys() - refused.keys()
        if not self._is_path_shared:
            self._ours_since = min(self._ours_since, self._cloned_at)
        self._undecided_here.clear()

    def _is_nearer(self, talk: _Undecided, theirs: list[float], ours: list[float]) -> bool:
        """Return whether talk is nearer in time to another project's sessions than to ours."""
        if talk.ended_at >= self._cloned_at:
            theirs = [at for at in theirs if at >= self._cloned_at]
        return bool(theirs) and min(map(talk.distance, theirs)) < min(map(talk.distance, ours))

    def _is_before_project(self, talk: _Undecided) -> bool:
        if talk.ended_at >= self._cloned_at or self._content.began_at is None:
            return False
        return talk.ended_at < min(self._content.began_at, *self._proven_times) - _PLANNING_TIME

    # Sessions that ran, or made edits, somewhere else.

    def _examine_elsewhere(
        self, session: str, exchanges: list[Exchange], written_at: float, is_start: bool
    ) -> bool:
        known = self._scope(self._home.tops | self.roots(session))
        folder, at = exchanges[0].cwd, exchanges[0].started_at
        edits = [e for x in exchanges for e in x.edits if known.relative(e.path) is None]
        is_away = os.path.isabs(folder) and "\0" not in folder and not known.may_concern(folder)
        made_commit = is_away and self._made_our_commit(exchanges)
        overlaps = self._overlaps(edits, written_at)
        proven = [
            root
            for root, overlap in overlaps.items()
            if overlap.is_at_least(*_MUCH_CODE)
            or overlap.is_at_least(*_NEARLY_ALL)
            or (made_commit and is_within(folder, root))
        ]
        if proven:
            self._place(Placement(session, max(proven, key=overlaps.__getitem__), at))
        elif made_commit and self._may_have_been_ours(folder, written_at):
            self._place(Placement(session, folder, at))
        else:
            inside = [edit for edit in edits if is_within(edit.path, folder)]
            if is_away and self._are_fragments(_under(folder, inside)):
                inside = []
            if is_away and (is_start or inside or session in self._undecided_elsewhere):
                undecided = _extended(self._undecided_elsewhere, session, exchanges)
                undecided.written_at = written_at
                undecided.has_edits |= bool(inside)
                # Of a session that is read from its middle, the rest may be anything.
                undecided.is_unfamiliar |= bool(inside) and not (
                    is_start and any(self._saw_our_code(inside, root) for root in overlaps)
                )
                undecided.likely_roots |= {r for r in overlaps if overlaps[r].is_at_least(*_HALF)}
            return False
        self._undecided_elsewhere.pop(session, None)
        return True

    def _saw_our_code(self, edits: list[Edit], root: str) -> bool:
        return self._content.seen(_under(root, edits), only_distinctive=True).is_at_least(*_SOME)

    def _overlaps(self, edits: list[Edit], written_at: float) -> dict[str, Overlap]:
        """Return how much of their work we have, for each folder that may have been our top."""
        overlaps = {}
        for root, familiar in self._content.roots(edits).items():
            inside = [edit for edit in edits if is_within(edit.path, root)]
            if 2 * len(familiar) < len({edit.path for edit in inside}):
                continue
            if "\0" in root or self._home.is_below(root) or self.is_anothers(root, written_at):
                continue
            overlap = self._content.added(_under(root, inside))
            if not (overlap.found and self._is_in_unrelated_repository(root, inside)):
                overlaps[root] = overlap
        return overlaps

    def _is_in_unrelated_repository(self, root: str, edits: list[Edit]) -> bool:
        """Return whether the work is still where it was done, in a project that we copied from."""
        top = self._home.other_repository(root)
        return (
            top is not None
            and any(line_hashes(map(str.encode, e.added)) & file_lines(e.path) for e in edits)
            and self._shares_history(top) is False
        )

    def _may_have_been_ours(self, folder: str, written_at: float) -> bool:
        """Return whether a folder is gone, or is a clone whose sessions nobody else reads."""
        if not os.path.isdir(folder):
            return True
        top = self._home.other_repository(folder)
        return top is not None and (
            not self.is_anothers(folder, written_at) and bool(self._shares_history(top))
        )

    def _settle_elsewhere(self) -> set[str]:
        """Decide the sessions that ran elsewhere, without proof. The first case that fits holds.

        1. A little matching work is enough in a folder that has our name, or proven sessions.
        2. A folder that containers share says nothing about the sessions in it.
        3. Talk, and dropped work on our files, are ours if the work before and after them is.
        """
        found, roots = set(), self.roots()
        for session, undecided in self._undecided_elsewhere.items():
            for root in sorted(undecided.likely_roots):
                is_named = self._has_our_name(root) and not self._is_mount_point(root)
                if is_named or root in roots:  # 1
                    self._place(Placement(session, root, undecided.started_at))
                    found.add(session)
                    break
        for root in self.roots():
            if not self._is_mount_point(root):  # 2
                found |= self._settle_by_neighbours(root, found)  # 3
        return found

    def _settle_by_neighbours(self, root: str, decided: set[str]) -> set[str]:
        there = {
            session: undecided
            for session, undecided in self._undecided_elsewhere.items()
            if session not in decided and is_within(undecided.folder, root)
        }
        placements = (p for group in self._placements.values() for p in group)
        ours = [p.at for p in placements if p.root == root and p.at is not None]
        theirs = [u.started_at for u in there.values() if u.is_unfamiliar]
        timeline = sorted([*((at, True) for at in ours), *((at, False) for at in theirs)])
        found = set()
        for session, undecided in there.items() if ours else ():
            place = bisect_left(timeline, (undecided.started_at, False))
            neighbours_are_ours = all(own for _, own in timeline[max(place - 1, 0) : place + 1])
            nearest = min(map(undecided.distance, ours))
            is_between = min(ours) <= undecided.started_at <= max(ours)
            # Work in a clone that still exists may yet arrive, so it can wait for its proof.
            may_follow = not undecided.has_edits or (is_between and not os.path.isdir(root))
            if (
                may_follow
                and (is_between or nearest <= _PLANNING_TIME)
                and neighbours_are_ours
                and not self._has_new_owner(root, undecided.written_at)
            ):
                self._place(Placement(session, root, None))
                found.add(session)
        return found

    def _has_new_owner(self, root: str, written_at: float) -> bool:
        """Return whether a folder that was once ours may have been another project's by a time."""
        if self._home.other_repository(root):
            return self.is_anothers(root, written_at)
        return os.path.isdir(root)

    def _made_our_commit(self, exchanges: list[Exchange]) -> bool:
        calls = (call for exchange in exchanges for call in exchange.commit_calls)
        return any(call.commit and self._content.has_commit(call.commit) for call in calls)

    def _is_mount_point(self, folder: str) -> bool:
        """Return whether a folder may be where containers mount any project."""
        parent, name = os.path.split(folder)
        nearby = {os.path.expanduser("~"), *map(os.path.dirname, self._home.tops)} - {"/"}
        return name in MOUNT_NAMES and not any(is_within(parent, place) for place in nearby)

    def _has_our_name(self, folder: str) -> bool:
        return os.path.basename(folder) in map(os.path.basename, self._home.tops)

    def _place(self, placement: Placement) -> None:
        self._placements[placement.session].append(placement)
        self._decisions.append(placement)


def _extended(known: dict[str, _Undecided], session: str, exchanges: list[Exchange]) -> _Undecided:
    """Return what is known of a session, now that it reaches to the end of these exchanges."""
    first = exchanges[0]
    undecided = known.setdefault(session, _Undecided(first.started_at, first.ended_at, first.cwd))
    undecided.ended_at = max(undecided.ended_at, exchanges[-1].ended_at)
    return undecided


def _under(root: str, edits: list[Edit]) -> list[Edit]:
    """Return the edits in a folder, with their paths made relative to it."""
    return [replace(e, path=e.path[len(root) + 1 :]) for e in edits if is_within(e.path, root)]


def _created_at(git_dir: str) -> float:
    """Return when a git directory was made. Git writes its `description` once, at the start."""
    for path in (f"{git_dir}/description", f"{git_dir}/config", git_dir):
        with suppress(OSError):
            return os.stat(path).st_mtime
    return 0
