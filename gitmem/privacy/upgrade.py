"""Bringing what versions before 0.3 put straight into the notes back under the rule."""

from collections.abc import Container
from itertools import groupby
from operator import itemgetter

from msgspec.structs import replace

from gitmem.git.refs import delete_refs
from gitmem.store.merge import shared_note, tombstones
from gitmem.store.notes import KEPT_REF
from gitmem.store.outbox import copy_of
from gitmem.store.records import Anchor, Event, KeyedRecord, MemoryRecord, Record, decode_valid
from gitmem.workspace import Workspace

_PAST_REF = "refs/loci/past"
"""Held the history from which a `forget` could be undone. The reflog of KEPT_REF does that now."""
_WHY_LINE_CONFIDENCE = 0.95
_FIRST_RULE_OF_CLEARING = 2


def adopt_older_notes(workspace: Workspace) -> None:
    """Put our lines in the journal, so that those which no remote has can be cleared or held."""
    repo, notes = workspace.repo, workspace.notes
    ours = notes.tree()
    if ours.tip:  # Otherwise this would only index a first import one more time.
        adopt(workspace)
    if past := repo.find_commit(_PAST_REF):
        for tip in (past, str(ours.tip)):
            repo.run("update-ref", "--create-reflog", KEPT_REF, tip)
        delete_refs(repo, [_PAST_REF])
    sent = frozenset[bytes]().union(*map(shared_note, notes.on_remotes()))
    if tombstones(shared_note(ours) - sent):
        notes.take_back({})  # The history may hold what was forgotten.


def adopt(workspace: Workspace, among: Container[bytes] | None = None) -> None:
    """Take this user's records in the notes, or `among` some lines, for copies, and store them."""
    journal = workspace.journal
    workspace.refresh()
    query = "SELECT id, key, line FROM records WHERE NOT local AND kind NOT IN ('forget', 'room')"
    rows = workspace.cache.db.execute(f"{query} ORDER BY id")
    chosen = (row for row in rows if among is None or row[2] in among)
    with journal.transaction():
        for id, group in groupby(chosen, itemgetter(0)):
            lines = [(key, line, decode_valid(line)) for _, key, line in group]
            versions = [(key, r) for key, _, r in lines if isinstance(r, MemoryRecord)]
            if journal.is_private(id) or any(
                version.rules >= _FIRST_RULE_OF_CLEARING for _, version in versions
            ):
                continue
            is_ours = journal.has_exchange(id) or any(
                version.author == workspace.author != "" for _, version in versions
            )
            own = [
                (key, line, record)
                for key, line, record in lines
                if is_ours or (isinstance(record, Event) and record.author == workspace.author)
            ]
            if own:
                journal.outbox.allow(id, not _may_be_mislinked(workspace, versions))
                journal.outbox.add_copies(id, {copy_of(key, line): "" for key, line, _ in own})
                journal.add_records(KeyedRecord(key, _restated(record)) for key, _, record in own)


def _may_be_mislinked(workspace: Workspace, versions: list[tuple[str, MemoryRecord]]) -> bool:
    """Return whether 0.1 linked a conversation to others' commits alone, as one line could."""
    keys = [key for key, v in versions if v.type == "exchange" and not v.rules]
    commits = workspace.commits.each(keys)
    return bool(commits) and not any(workspace.settings.is_own_email(c.email) for c in commits)


def _restated(record: Record) -> Record:
    """Mark the `Why` lines of an anchor, which were known by their confidence alone."""
    if not isinstance(record, Anchor):
        return record
    reasons = tuple(
        replace(reason, declared=True)
        if reason.source == "agent" and reason.confidence == _WHY_LINE_CONFIDENCE
        else reason
        for reason in record.reasons
    )
    return replace(record, reasons=reasons)
