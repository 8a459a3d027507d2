"""The one decision on what may leave: which of a memory's records are cleared, and why not.

A record is cleared when its code and its words both are. docs/privacy.md states the rule.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.model import Edit, Exchange, Memory
from gitmem.privacy import copies
from gitmem.privacy.branches import Branches
from gitmem.privacy.code import PublicCode, commits_of, moves_among
from gitmem.privacy.policy import Policy
from gitmem.privacy.sessions import Session
from gitmem.privacy.wording import Objection, Wording, Work, author_of
from gitmem.privacy.words import PublicWords
from gitmem.store.outbox import Hold, copy_of
from gitmem.store.records import (
    NO_MEMORY,
    Anchor,
    Event,
    KeyedRecord,
    MemoryRecord,
    Record,
    Revise,
    Tie,
    encode,
)
from gitmem.store.redaction import SomeRecord, redacted_record, with_names
from gitmem.store.replay import latest_anchors, latest_version, replay, surviving
from gitmem.text.file_roles import is_product_code
from gitmem.text.sentences import split
from gitmem.text.words import name_terms
from gitmem.workspace import Workspace

_SAMPLED_EDITS, _SAMPLED_LINES = 60, 150
_COMPOUND_NAME = re.compile(r"\b[A-Za-z]+(?:_|[a-z][A-Z])\w+")


class Decision(NamedTuple):
    copies: list[KeyedRecord]
    """What may stand in the notes."""
    holds: list[Hold]


class _Records(NamedTuple):
    """One memory, and its records that no tombstone cancels."""

    memory: Memory
    own: list[KeyedRecord]
    """From the journal."""
    foreign: list[KeyedRecord]
    """From the notes, less our copies that no remote has. They are public already."""


class Clearance:
    """Decides for one run, against the policy and the branches as they are at its start."""

    def __init__(self, workspace: Workspace, policy: Policy, branches: Branches) -> None:
        self._workspace, self._policy, self._branches = workspace, policy, branches
        self._outbox = workspace.journal.outbox
        self.code = PublicCode(workspace.repo, branches.tips)
        self.pushed = PublicCode(workspace.repo, branches.sent)
        self.words = PublicWords(workspace, branches.pushed)
        self._session = lru_cache(maxsize=2)(partial(Session, workspace, policy))
        self._read = lru_cache(maxsize=512)(self._read_records)
        self._sent = [lru_cache(maxsize=256)(tree.read) for tree in workspace.notes.on_remotes()]
        self._awaited = self._outbox.awaited_branches()

    def decide(self, id: str) -> Decision:
        """Return the cleared copies of the journal's records of a memory, and what is held."""
        found = None if self._policy.problem else self._read(id)
        if found is None or not self._outbox.allowed(id):
            return Decision([], [])
        memory, own, foreign = found
        session = self._session(self._workspace.journal.session_of(id))
        exchange = session.exchange(id)
        if bar := self._bar(found, session):
            return Decision([], [Hold(id, *bar)])
        own = self._filed(own, foreign, session)
        noted_at = {key for key, record in foreign if isinstance(record, MemoryRecord)}
        public = self.code.select(own, noted_at) if self._is_on_cleared_branch(found) else []
        waiting = sorted(commits_of(own) - commits_of(public))
        holds = [Hold(id, "uncommitted" if self.code.has(c) else "unpushed", c) for c in waiting]
        if not public:
            return Decision([], holds)

        wordings = self._wordings(found, public, session)
        made = list(self._copies(found, public, noted_at, wordings))
        belongs = noted_at or memory.is_by_hand or (exchange and exchange.commit_calls)
        if not belongs and not any(_says_something(record) for _, record in made):
            made = []  # It is only talk, and has nothing cleared to say.
        # A sentence that one commit's note has needs no verdict for another's.
        shared = sentences_in(made)
        held = (hold for wording in set(wordings.values()) for hold in wording.holds)
        return Decision(made, holds + [hold for hold in held if hold.sentence not in shared])

    def room_moves(self) -> Decision:
        """Return the cleared renames and merges: those of rooms that the notes have."""
        if self._policy.problem:
            return Decision([], [])
        workspace, redact = self._workspace, self._policy.redact
        own = workspace.journal.records(NO_MEMORY) if self._outbox.allowed(NO_MEMORY) else []
        moves = moves_among(workspace, workspace.cache.room_moves(), bool, or_empty=False)
        public = {m for m in moves if redact(m.into.room_label) == m.into.room_label}
        return Decision([keyed for keyed in own if keyed.record in public], [])

    def _read_records(self, id: str) -> _Records | None:
        own = self._workspace.journal.records(id)
        if not own:
            return None
        noted = self._workspace.cache.records(id, local=False)
        memory = replay([*own, *noted], local=False)
        if memory is None:
            return None
        alive, ours = set(surviving([*own, *noted])), self._outbox.copies(id)

        def has_left(key: str, line: bytes) -> bool:
            return copy_of(key, line) not in ours or any(line in read(key) for read in self._sent)

        public = [k for k in noted if k in alive and has_left(k.key, encode(k.record))]
        return _Records(memory, [keyed for keyed in own if keyed in alive], public)

    def _bar(self, found: _Records, session: Session) -> Objection:
        """Return why nothing of a memory may leave, if so."""
        memory = found.memory
        if self._policy.excludes_session(memory.session):
            return "excluded", memory.session
        bar = self._policy.bars(memory.files_touched) or session.bar(memory.id)
        bar = bar or (("confidential", "") if memory.confidential else None)
        # A person who rewrote a confidential memory chose what it may say.
        return None if bar and bar[0] == "confidential" and memory.is_by_hand else bar

    def _filed(
        self, own: list[KeyedRecord], foreign: list[KeyedRecord], session: Session
    ) -> list[KeyedRecord]:
        """Return the records, with talk filed under the next commit of its session, or the last."""
        version = latest_version(own)
        if not version or commits_of([*own, *foreign]) or version.id not in session.ids:
            return own
        exchange, at = session.exchange(version.id), session.ids.index(version.id)
        if not exchange or exchange.edits or self._workspace.journal.is_rewound(version.id):
            return own
        # On a branch that is not cleared, it may well be about the work to come.
        is_at_home = exchange.branch in self._branches.local.keys() - self._branches.names
        for other in (*session.ids[at + 1 :], *(() if is_at_home else reversed(session.ids[:at]))):
            work = self._read(other)
            if work and (commits := commits_of([*work.own, *work.foreign])):
                home = min(commits, key=lambda commit: (not self.code.has(commit), commit))
                return [*own, KeyedRecord(home, version)]
        return own

    def _is_on_cleared_branch(self, found: _Records) -> bool:
        """Return False for a note that was written on a new branch, before its first commit."""
        memory = found.memory
        branch = self._awaited.get(memory.id)
        if branch is None:
            return True
        tip = self._branches.local.get(branch, "")
        if branch in self._branches.names or (tip not in memory.commits and self.code.has(tip)):
            self._outbox.await_branch(memory.id, "")
            return True
        return False

    def _wordings(
        self, found: _Records, public: list[KeyedRecord], session: Session
    ) -> dict[str, Wording]:
        """Return what clears the words in each commit's note.

        A commit may be pushed without the others, so only those that are out already count with it.
        """
        memory, _, foreign = found
        records, exchange = [*public, *foreign], session.exchange(memory.id)
        verdicts = {sentence: sentence for sentence in sentences_in(foreign)}
        verdicts |= self._outbox.verdicts(memory.id)
        objection = partial(session.objection, memory)

        @cache
        def wording(commits: frozenset[str]) -> Wording:
            work = self._work(exchange, commits, records)
            return Wording(memory.id, self._policy, self.words, work, verdicts, objection)

        commits = commits_of(records)
        out = commits_of(foreign).union(filter(self.pushed.has, commits))
        return {commit: wording(frozenset({commit, *out})) for commit in commits}

    def _work(
        self, exchange: Exchange | None, ids: frozenset[str], records: Sequence[KeyedRecord]
    ) -> Work:
        commits = self._workspace.commits.each(sorted(ids))
        anchors = [r for _, r in records if isinstance(r, Anchor) and r.commit in ids]
        places = {(a.commit, a.path) for a in anchors if a.basis in ("edit", "commit")}
        paths, edits = {path for _, path in places}, exchange.edits if exchange else ()
        names = other_names = frozenset[str]()
        if rest := [edit for edit in edits if edit.path not in paths]:
            names = _names_in([edit for edit in edits if edit.path in paths])
            other_names = _names_in(rest) - names
        return Work(
            messages=[commit.message for commit in commits],
            files=[f"{commit}{side}:{path}" for side in ("", "^") for commit, path in places],
            names=names,
            other_names=other_names,
        )

    def _copies(
        self,
        found: _Records,
        public: list[KeyedRecord],
        noted_at: set[str],
        wordings: Mapping[str, Wording],
    ) -> Iterator[KeyedRecord]:
        memory, own, foreign = found
        anchors = []
        # A carrier names a file of the memory's commit, whatever the memory is about.
        allowed = (k for k in latest_anchors(public) if not self._policy.bars([k[1].path]))
        for key, anchor in allowed:
            # A person replaced the conversation's words, perhaps to keep them out.
            quoting = None if memory.is_by_hand else wordings[anchor.commit]
            anchors.append(copies.anchor_copy(anchor, quoting, self._policy.redact_name))
            yield KeyedRecord(key, anchors[-1])

        version = latest_version([*own, *foreign])
        assert version
        events = {record for _, record in public if isinstance(record, Event)}
        later = (record for _, record in foreign if isinstance(record, Event))
        current, revisions = copies.without_replaced(version, [*events, *later])
        keys = {key for key, record in public if isinstance(record, MemoryRecord)}
        is_public = any(record == version for _, record in foreign)
        for key in keys:
            wording = wordings[key]
            summary = self._summary(current, [a for a in anchors if a.commit == key], wording)
            copy = copies.memory_copy(
                self._redacted(current), summary, self._files(current, key), wording
            )
            if copy.branch not in self._branches.names and self.words.first_private(copy.branch):
                copy = replace(copy, branch="")
            yield KeyedRecord(key, version if is_public else self._marked(copy, version))

        # With every copy, since which of its commits will reach a remote is not known.
        for event, key in product(filter(self._names_only_public, events), keys | noted_at):
            kept: Event | None = event
            if isinstance(event, Revise):
                ends = tuple(end for end in event.ends if self._is_public(end[1]))
                left = self._redacted(replace(revisions[event], ends=ends))
                files = [anchor.path for anchor in anchors if anchor.commit == key]
                kept = copies.revision_copy(left, files, wordings[key])
            if kept:
                yield KeyedRecord(key, self._marked(kept, event))

    def _summary(self, memory: MemoryRecord, anchors: Iterable[Anchor], wording: Wording) -> str:
        """Return what a captured memory says of itself: its main reason, if one is cleared."""
        if memory.type != "exchange" or not memory.exchange_core:
            return ""
        reasons = [(r.confidence, len(a.added), r.text) for a in anchors for r in a.reasons]
        if not reasons and self._workspace.settings.flag("loci.noteAllSessions"):
            return wording.text(memory.exchange_core, "quoted")
        return max(reasons, default=(0, 0, ""))[2]

    def _files(self, memory: MemoryRecord, commit: str) -> list[str]:
        """Return those of a memory's files that a commit has or deletes."""
        objects = self._workspace.repo.objects
        return [
            path
            for path in memory.files_touched
            if objects.info(f"{commit}:{path}") or objects.info(f"{commit}^:{path}")
        ]

    def _names_only_public(self, event: Event) -> bool:
        return not isinstance(event, Tie) or self._is_public(event.other)

    def _is_public(self, id: str) -> bool:
        """Return whether a memory is in the notes, or is about to be."""
        found = self._read(id)
        if found is None:
            return bool(self._workspace.cache.records(id, local=False))
        session = self._session(self._workspace.journal.session_of(id))
        is_allowed = self._outbox.allowed(id) and not self._bar(found, session)
        is_cleared = self._is_on_cleared_branch(found) and self.code.select(found.own)
        return bool(found.foreign or (is_allowed and is_cleared))

    def _redacted(self, record: copies.WithSummary) -> copies.WithSummary:
        """Redact a person's record as a whole. Other texts are redacted sentence by sentence."""
        if author_of(record) != "person":
            return record
        return replace(redacted_record(self._workspace.redactor, record), dropped=record.dropped)

    def _marked(self, copy: SomeRecord, original: SomeRecord) -> SomeRecord:
        return copies.marked(with_names(copy, self._policy.redact_name), original)


def _says_something(record: Record) -> bool:
    if isinstance(record, MemoryRecord | Revise):
        return bool(record.exchange_core or record.dropped)
    return isinstance(record, Anchor) and record.basis != "carrier"


def _texts_in(records: Iterable[KeyedRecord]) -> Iterator[str]:
    """Yield the summaries, reasons and warnings of some records."""
    for _, record in records:
        if isinstance(record, Anchor):
            yield from (reason.text for reason in record.reasons)
        elif isinstance(record, MemoryRecord | Revise):
            yield from filter(None, (record.exchange_core, record.specific_context))
            yield from (warning.text for warning in record.dropped or ())


def sentences_in(records: Iterable[KeyedRecord]) -> set[str]:
    return {sentence.strip() for text in set(_texts_in(records)) for sentence in split(text)}


def _names_in(edits: Sequence[Edit]) -> frozenset[str]:
    """Return the stems of the names of edited files, and of the compound names in their code."""
    names = []
    for edit in edits[:_SAMPLED_EDITS]:
        names.append(edit.path.rpartition("/")[2].rpartition(".")[0])
        if is_product_code(edit.path):
            names += _COMPOUND_NAME.findall("\n".join(edit.added[:_SAMPLED_LINES]))
    return name_terms(" ".join(names))
