"""Bringing our lines in the notes into line with the decision on each memory that may differ."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache

from msgspec.structs import replace

from gitmem.privacy.branches import Branches
from gitmem.privacy.code import commits_of
from gitmem.privacy.decision import Clearance, Decision
from gitmem.privacy.policy import Policy
from gitmem.privacy.tracking import follow_remotes
from gitmem.store.outbox import Basis, Copy, Hold, copy_of
from gitmem.store.records import NO_MEMORY, Anchor, Event, KeyedRecord, Record, encode, readable
from gitmem.workspace import Workspace


def reconcile(
    workspace: Workspace, policy: Policy, branches: Branches, before: Basis | None, now: Basis
) -> None:
    """Change the notes and the outbox for all that has happened between two bases."""
    follow_remotes(workspace)
    journal, changes = workspace.journal, _Changes(workspace)
    clearance = Clearance(workspace, policy, branches)
    with closing(clearance.words):
        is_same_rule = before is not None and before.policy == now.policy
        ids = set(journal.changed_since(before.revision if before and is_same_rule else 0))
        if before and is_same_rule and before.refs != now.refs:
            ids |= _moved_by_branches(workspace, clearance)
        ids.discard(NO_MEMORY)
        # One exchange may bar, file or be quoted by others of its session.
        sessions = set(map(journal.session_of, ids)) - {""}
        ordered = list(dict.fromkeys([*journal.exchanges_of(*sessions), *ids]))
        commits = journal.keys_of(ordered)
        clearance.code.learn(commits)
        clearance.pushed.learn(commits)
        for id in workspace.progress(ordered, "Checking what may leave"):
            changes.add(id, clearance.decide(id))
        changes.write()
        if journal.records(NO_MEMORY):
            # Whether a room's renaming may leave depends on what the notes now hold.
            workspace.refresh()
            changes = _Changes(workspace)
            changes.add(NO_MEMORY, clearance.room_moves())
            changes.write()


def _moved_by_branches(workspace: Workspace, clearance: Clearance) -> set[str]:
    """Return the memories whose code or words have become public, or whose code has ceased to."""
    outbox, code = workspace.journal.outbox, clearance.code
    unsent, holds = outbox.unsent_commits(), outbox.holds()
    code.learn([*(c for _, c in unsent), *(h.subject for h in holds if h.cause == "unpushed")])

    def may_have_ended(hold: Hold) -> bool:
        if hold.cause == "word":
            return not clearance.words.first_private(hold.subject)
        return hold.cause == "uncommitted" or (hold.cause == "unpushed" and code.has(hold.subject))

    lost = {id for id, commit in unsent if not code.has(commit)}
    return lost | {hold.id for hold in holds if may_have_ended(hold)}


class _Changes:
    """The lines to add and to take back, and the outbox's rows as they will then be."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._outbox = workspace, workspace.journal.outbox
        notes = workspace.notes
        self._note = lru_cache(maxsize=1024)(notes.tree().read)
        self._remotes = [lru_cache(maxsize=1024)(tree.read) for tree in notes.on_remotes()]
        self._added: dict[str, set[bytes]] = defaultdict(set)
        self._removed: dict[str, set[bytes]] = defaultdict(set)
        self._rows: dict[str, tuple[dict[Copy, str], list[Hold]]] = {}

    def add(self, id: str, decision: Decision) -> None:
        old = self._outbox.copies(id)
        wanted = {(key, encode(record)): record for key, record in decision.copies}
        rows: dict[Copy, str] = {}
        sent: list[KeyedRecord] = []
        for key in {key for key, _ in old}:
            for line in self._note(key):
                if (copy := copy_of(key, line)) not in old:
                    continue
                if any(line in remote(key) for remote in self._remotes):
                    rows[copy] = ""
                    sent += (KeyedRecord(key, record) for record in readable([line]))
                elif (key, line) not in wanted:
                    self._removed[key].add(line)
        shortfall = _least_cuts(sent)
        for (key, line), record in wanted.items():
            copy, is_there = copy_of(key, line), line in self._note(key)
            # A copy that says no more than one which has left would only take room.
            is_needless = shortfall.get((key, _version(record)), record.cut + 1) <= record.cut
            if (is_there and copy in old) or not (is_there or is_needless):
                commits = commits_of([KeyedRecord(key, record)])
                is_by_hand = isinstance(record, Anchor) and record.basis == "hand"
                rows.setdefault(copy, "" if is_by_hand else "".join(commits))
                if not is_there:
                    self._added[key].add(line)
        self._rows[id] = rows, decision.holds

    def write(self) -> None:
        # A line is known for ours before it is in the notes, and for as long as it is there.
        journal = self._workspace.journal
        with journal.transaction():
            for id, (rows, _) in self._rows.items():
                self._outbox.add_copies(id, rows)
        if self._removed:
            self._workspace.notes.take_back(self._removed)
        if self._added:
            self._workspace.notes.add_lines(self._added, "Add memories")
        with journal.transaction():
            for id, (rows, holds) in self._rows.items():
                self._outbox.replace(id, rows, holds)


def _least_cuts(records: Iterable[KeyedRecord]) -> dict[tuple[str, object], int]:
    by_cut = sorted(records, key=lambda keyed: -keyed.record.cut)
    return {(key, _version(record)): record.cut for key, record in by_cut}


def _version(record: Record) -> object:
    """Return what all the copies of one record have in common."""
    if isinstance(record, Anchor):
        return replace(record, reasons=(), cut=0)
    at = record.at if isinstance(record, Event) else ""
    return type(record), record.generation, getattr(record, "clock", 0), at
