"""Our own files: can they be written, are they sound, and does the cache tell the truth?"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from gitmem.admin.checks.base import Finding, remark
from gitmem.admin.status import record_warnings
from gitmem.cache import text
from gitmem.cache.cache import Cache
from gitmem.cache.refresh import refresh
from gitmem.database import damage_in, discard, is_damage
from gitmem.distillers.llm.ledger import FILE_NAME as LEDGER
from gitmem.errors import BusyError
from gitmem.ingest.pipeline import ingest
from gitmem.permissions import first_unusable, unusable_error
from gitmem.store import backups
from gitmem.workspace import Workspace

_PROBE_BYTES = 2**20
_TIMEOUT_SECONDS = 10


def disk(workspace: Workspace) -> Iterator[Finding]:
    folder = workspace.repo.common_dir
    if not os.access(folder, os.W_OK):
        yield remark(f"{folder} is read-only, so nothing new is kept")
        return
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            while probe.tell() < _PROBE_BYTES:
                probe.write(os.urandom(2**16))
    except OSError as error:
        yield Finding(f"cannot write in {folder}: {error.strerror}", "free some space")


def folder(workspace: Workspace) -> Iterator[Finding]:
    """Report a file of ours that this user cannot write."""
    state = workspace.repo.common_dir / "loci"
    if os.access(state.parent, os.W_OK) and (path := first_unusable(state, recursive=True)):
        error = unusable_error(path, state)
        yield Finding(error.message, error.hint)


def journal(workspace: Workspace) -> Iterator[Finding]:
    path, ledger = workspace.state_dir / "journal.db", workspace.state_dir / LEDGER
    if path.exists() and (damage := backups.damage_in_journal(path)):
        yield Finding(f"the journal is damaged: {damage}", mend=partial(_salvage, workspace))
    if ledger.exists() and (damage := damage_in(ledger)):
        message = f"the count of requests to models is damaged: {damage}"
        yield Finding(message, mend=partial(discard, ledger))


def cache(workspace: Workspace) -> Iterator[Finding]:
    rebuild = partial(_rebuild, workspace)
    for path in sorted(workspace.cache_dir.glob("*.db")):
        if damage := damage_in(path):
            yield Finding(f"the cache's {path.name} is damaged: {damage}", mend=rebuild)
            return
    try:
        matches = _matches_its_sources(workspace)
    except BusyError:
        yield remark("an import is running, so the cache was not compared with the notes")
        return
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        matches = False
    if matches:
        yield from map(remark, record_warnings(workspace))
    else:
        yield Finding("the cache does not match the notes and the journal", mend=rebuild)


def _matches_its_sources(workspace: Workspace) -> bool:
    """Build a second cache from nothing, and compare."""
    # Both must be of one moment, so start again if something was written meanwhile.
    for _ in range(3):
        workspace.refresh(wait=_TIMEOUT_SECONDS)
        held, moment = workspace.cache, _moment(workspace.cache)
        text.check(held.db)
        with tempfile.TemporaryDirectory() as folder, closing(Cache(Path(folder))) as built:
            sources = workspace.notes.tree(), workspace.journal, workspace.commits
            refresh(built, *sources, workspace.progress)
            is_same = held.has_same_rows(built)
            if moment == _moment(built) == _moment(held):
                return is_same
    raise BusyError("the notes keep changing")


def _moment(cache: Cache) -> tuple[str, str]:
    return cache.stamp("notes"), cache.stamp("revision")


def _rebuild(workspace: Workspace) -> None:
    with workspace.ingest_lock():
        workspace.discard_cache()
        workspace.refresh()


def _salvage(workspace: Workspace) -> None:
    with workspace.ingest_lock():
        damaged = backups.salvage(workspace.state_dir)
    workspace.notices.append(
        "the journal was rebuilt from what could be read of it and its backup, so some local"
        f" memories may be missing; the damaged file is now {damaged}"
    )
    if workspace.settings.flag("loci.enabled"):
        ingest(workspace)
