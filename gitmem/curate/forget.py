"""Forgetting and purging memories: in this clone, in the notes and on the remote."""

import re
import time
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.cache.filters import Filters
from gitmem.curate.echoes import memories_repeating
from gitmem.curate.wording import find_room
from gitmem.errors import LociError, UsageError
from gitmem.git.remote import Prompting
from gitmem.ingest import erasure
from gitmem.ingest.catch_up import catch_up
from gitmem.ingest.erasure import find_even_forgotten, last_generation
from gitmem.model import UNAPPROVED, Memory, iso_time
from gitmem.privacy.branches import default_remote
from gitmem.privacy.publish import publish
from gitmem.search.sessions import find_session
from gitmem.share.sync import sync
from gitmem.store.backups import Backup
from gitmem.store.merge import purges, shared_note, tombstones
from gitmem.store.records import Forget, KeyedRecord, Purge, encode
from gitmem.text.sentences import split
from gitmem.workspace import Workspace

_WHAT_MAY_REMAIN = (
    "other clones drop the text when they next sync. A hosting service may keep unreachable"
    " objects, forks and backups, so change any secret that was pushed"
)

_MAX_NAMES_SHOWN = 5


class Forgotten(Struct, frozen=True, kw_only=True):
    ids: tuple[str, ...]
    memories: tuple[Memory, ...]
    """In a dry run, those that would go."""


def forget(
    workspace: Workspace,
    ids: Sequence[str] = (),
    filters: Filters | None = None,
    *,
    purge: bool = False,
    dry_run: bool = False,
    is_interactive: bool = False,
    confirmed: Collection[str] | None = None,
    prompting: Prompting = "never",
) -> Forgotten:
    """Forget the memories with these ids, or starts of ids, or else those that pass the filters.

    Names must match exactly, unless the call `is_interactive`, so that the user sees what will go.
    `confirmed` holds the ids that the user saw and agreed to. Any that came since are left alone.
    """
    if filters == Filters(file="."):
        raise UsageError("--file names the whole repository", "name a file or a folder in it")
    if bool(ids) == (filters is not None):
        raise UsageError("give either ids or filters", "see `git loci forget -h`")
    catch_up(workspace, even_without_commits=True)
    # An import must not file a memory while it is being erased.
    with workspace.writing(exclusive=True):
        chosen = (
            _matching(workspace, filters, is_interactive)
            if filters
            else {find_even_forgotten(workspace, prefix) for prefix in ids}
        )
        gone = [] if purge else sorted(id for id in chosen if _is_gone(workspace, id))
        proposals = workspace.cache.with_source()
        quoting = [m for m in proposals if m.source in chosen and m.id not in chosen]
        chosen.update(memory.id for memory in quoting if purge or memory.status in UNAPPROVED)
        if confirmed is not None:
            chosen.intersection_update(confirmed)
        memories = list(filter(None, map(workspace.cache.get, sorted(chosen))))
        repeating = {m.id for m in quoting}.union(memories_repeating(workspace, memories)) - chosen
        is_shared = bool(erasure.holders(workspace, chosen))
        if chosen and not dry_run:
            _write_tombstones(workspace, chosen, purge=purge)
    notices = workspace.notices
    if gone and ids:
        notices.append(f"forgotten already: {' '.join(gone)}")
    if repeating:
        notices.append(f"these memories repeat some of the words: {' '.join(sorted(repeating))}")
    if purge and is_shared and not dry_run:
        _purge_remote(workspace, prompting)
    return Forgotten(ids=tuple(sorted(chosen)), memories=tuple(memories) if dry_run else ())


def _matching(workspace: Workspace, filters: Filters, is_interactive: bool) -> set[str]:
    """Return the ids of the memories, of any status, that pass the filters."""
    if filters.session:
        session = find_session(workspace, filters.session) or filters.session
        filters = replace(filters, session=session)
    # A room's former name is not followed: after a merge it would select the other room too.
    if room := find_room(workspace, filters.room):
        _names_meant("room", filters.room, {room.room_key, room.room_label}, is_interactive)
        filters = replace(filters, room=room.room_key)
    memories = workspace.cache.newest(replace(filters, statuses=()))
    if part := filters.author.casefold():
        names = {name for name in workspace.cache.authors() if part in name.casefold()}
        authors = _names_meant("author", filters.author, names, is_interactive)
        memories = [memory for memory in memories if memory.author in authors]
    chosen = {memory.id for memory in memories}
    if filters.session and filters == Filters(session=filters.session):
        # An exchange that gave no memory is in the journal all the same.
        chosen.update(workspace.journal.exchanges_of(filters.session))
    return chosen


def _names_meant(noun: str, given: str, near: set[str], is_interactive: bool) -> set[str]:
    """Return those of the `near` names that are the given one, apart from case and separators.

    If none is, a user who will be asked gets them all, and a script gets an error.
    """

    def words(name: str) -> list[str]:
        return re.split(r"[\s_-]+", name.strip().casefold())

    exact = {name for name in near if words(name) == words(given)}
    if near and not (exact or is_interactive):
        choices = ", ".join(sorted(near)[:_MAX_NAMES_SHOWN])
        raise LociError(
            f"no {noun} is named exactly {given}, so nothing was removed",
            f"give the whole name: {choices}",
        )
    return exact or near


def _is_gone(workspace: Workspace, id: str) -> bool:
    return workspace.cache.is_forgotten(id) and not workspace.journal.has_exchange(id)


def _write_tombstones(workspace: Workspace, ids: set[str], *, purge: bool) -> None:
    """Erase memories here, and leave tombstones so that no import or clone brings them back."""
    journal, cache, notes = workspace.journal, workspace.cache, workspace.notes
    known = shared_note(notes.tree())
    existing = tombstones(purges(known) if purge else known)
    now, author = iso_time(time.time()), workspace.redactor.secrets(workspace.author)
    generations = {id: last_generation(workspace, id) for id in ids}
    shared, local = set(), []
    for id, generation in generations.items():
        tombstone = Forget(id=id, generation=generation, at=now, author=author)
        is_noted = bool(cache.records(id, local=False))
        # Another clone could import the same conversation, but not write the same note.
        if not (is_noted or journal.has_exchange(id)):
            local.append(KeyedRecord("", tombstone))
        elif existing.get(id, -1) < generation:
            is_purge = purge and is_noted
            shared.add(encode(Purge(**asdict(tombstone), purge=True) if is_purge else tombstone))
    if shared:
        remotes = notes.on_remotes()
        noted = (keyed for id in ids for keyed in cache.records(id, local=False))
        is_unsent = any(
            all(encode(r) not in tree.read(key) for tree in remotes) for key, r in noted
        )
        lines = erasure.holders(workspace, ids) | {workspace.repo.empty_tree: frozenset(shared)}
        notes.add_lines(lines, "Forget memories")
        if is_unsent:
            notes.take_back({})
    journal.add_records(local)
    _hold_quotes_of(workspace, ids)
    erasure.erase_from_journal(workspace, generations)
    publish(workspace)
    erasure.carry_out(workspace)
    erasure.scrub(workspace, purge=purge)
    if purge:
        Backup(workspace.state_dir).compact()


def _hold_quotes_of(workspace: Workspace, ids: set[str]) -> None:
    """Have the memories that may draw on these exchanges cleared again, without them."""
    journal = workspace.journal
    for quote in (quote for id in ids for quote in journal.readings.drawn_from(id)):
        for sentence in split(quote.text):
            journal.outbox.judge(quote.memory, sentence.strip(), "")
    journal.mark_changed(journal.exchanges_of(*set(map(journal.session_of, ids))))


def _purge_remote(workspace: Workspace, prompting: Prompting) -> None:
    """Push the tombstones and nothing else, since the user has not asked to share."""
    if default_remote(workspace) is None:
        return
    try:
        sync(workspace, prompting=prompting, only_tombstones=True)
    except LociError as error:
        raise LociError(
            f"the text is purged here, but not on the remote: {error.message}",
            "`git loci sync` finishes the purge",
        ) from None
    workspace.notices.append(_WHAT_MAY_REMAIN)
