"""The checks of `git loci doctor`. Each yields what it finds wrong, and how to repair it."""

import os
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem.cache.cache import Cache
from gitmem.cache.refresh import refresh
from gitmem.database import damage_in, discard, is_damage
from gitmem.errors import BusyError
from gitmem.git.refs import STALE_LOCK_SECONDS, lock_path
from gitmem.git.repo import Repo
from gitmem.hooks import failures, lfs, shim
from gitmem.hooks.folders import PUSH_HOOK
from gitmem.hooks.git import GitHooks
from gitmem.hooks.queue import DISABLE_VARIABLE, Queue
from gitmem.ingest.pipeline import ingest, is_rebasing
from gitmem.locks import wait_until
from gitmem.permissions import first_unusable, unusable_error
from gitmem.privacy.policy import Policy
from gitmem.reader.models.ledger import FILE_NAME as LEDGER
from gitmem.share.sync import is_purge_unconfirmed, unpushed, unreadable_notices
from gitmem.store.backups import Backup, damage_in_journal
from gitmem.store.journal import Journal
from gitmem.store.merge import union
from gitmem.store.notes import KEPT_REF, NOTES_REF
from gitmem.workspace import Workspace

_TEST_FILE_BYTES = 2**20
_REFRESH_TIMEOUT_SECONDS = 10

_TEST_HOOK = "post-commit"
_WORKER_TIMEOUT_SECONDS = 20
_REPEATABLE_JOBS = ("index", "hooks", "worker")


class CheckFinding(NamedTuple):
    message: str
    hint: str = ""
    is_problem: bool = True
    """False for what is only worth knowing."""
    repair: Callable[[], object] | None = None


def _note(message: str, hint: str = "") -> CheckFinding:
    return CheckFinding(message, hint, is_problem=False)


def disk(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report a disk that is read-only or full."""
    folder = workspace.repo.common_dir
    if not os.access(folder, os.W_OK):
        yield _note(f"{folder} is read-only, so nothing new is kept")
        return
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            while file.tell() < _TEST_FILE_BYTES:
                file.write(os.urandom(2**16))
    except OSError as error:
        yield CheckFinding(f"cannot write in {folder}: {error.strerror}", "free some space")


def folder(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report a file of ours that this user cannot write."""
    state = workspace.state_dir
    if os.access(state.parent, os.W_OK) and (path := first_unusable(state, recursive=True)):
        error = unusable_error(path, state)
        yield CheckFinding(error.message, error.hint)


def journal(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report a journal that is damaged or behind its backup, and damage to the request count."""
    path, ledger = workspace.state_dir / "journal.db", workspace.state_dir / LEDGER
    if damage := damage_in_journal(path):
        yield CheckFinding(f"the journal is damaged: {damage}", repair=partial(_salvage, workspace))
    elif (backup := Backup(workspace.state_dir)).path.exists():
        with closing(Journal(path)) as held:
            lost = backup.count_lost(held)
        if lost:
            message = f"the journal lacks {lost:,} of the memories in its backup"
            yield CheckFinding(message, repair=partial(_salvage, workspace))
    if damage := damage_in(ledger):
        message = f"the count of requests to models is damaged: {damage}"
        yield CheckFinding(message, repair=partial(discard, ledger))


def cache(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report a cache that is damaged, or that differs from the notes and the journal."""
    rebuild = partial(_rebuild, workspace)
    for path in sorted(workspace.cache_dir.glob("*.db")):
        if damage := damage_in(path):
            yield CheckFinding(f"the cache's {path.name} is damaged: {damage}", repair=rebuild)
            return
    try:
        matches = _matches_its_sources(workspace)
    except BusyError:
        yield _note("an import is running, so the cache was not compared with the notes")
        return
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        matches = False
    if matches:
        yield from map(_note, unreadable_notices(workspace.cache.unreadable()))
    else:
        yield CheckFinding("the cache does not match the notes and the journal", repair=rebuild)


def _matches_its_sources(workspace: Workspace) -> bool:
    """Return whether the cache equals one that is rebuilt from the notes and the journal."""
    # Both must be of the same moment, so start again if something was written meanwhile.
    for _ in range(3):
        workspace.refresh(wait=_REFRESH_TIMEOUT_SECONDS)
        held, stamps = workspace.cache, workspace.cache.version()
        held.words.maintain("integrity-check")
        with tempfile.TemporaryDirectory() as scratch, closing(Cache(Path(scratch))) as built:
            sources = workspace.notes.tree(), workspace.journal, workspace.commits
            refresh(built, *sources, workspace.progress)
            is_same = held.has_same_rows(built)
            if stamps == built.version() == held.version():
                return is_same
    raise BusyError("the notes keep changing")


def _rebuild(workspace: Workspace) -> None:
    with workspace.ingest_lock():
        workspace.discard_cache()
        workspace.refresh()


def _salvage(workspace: Workspace) -> None:
    with workspace.ingest_lock():
        damaged = Backup(workspace.state_dir).salvage()
    workspace.notices.append(
        "the journal was rebuilt from what could be read of it and its backup, so some local"
        f" memories may be missing; the old file is now {damaged}"
    )
    if workspace.settings.flag("loci.enabled"):
        ingest(workspace)


def refspecs(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report settings under which a plain fetch or push loses or publishes notes."""
    for remote in workspace.repo.lines("remote"):
        yield from _refspecs_of(workspace, f"remote.{remote}.fetch")
        yield from _refspecs_of(workspace, f"remote.{remote}.push")
        if workspace.settings.flag(f"remote.{remote}.mirror"):
            yield _note(f"a push to the mirror {remote} publishes every note, by force")
    if any(fnmatchcase(NOTES_REF, ref) for ref in workspace.settings.values("notes.rewriteRef")):
        yield _note(
            f"notes.rewriteRef has git write {NOTES_REF} during a rebase, which is not needed",
            "narrow it to your own notes refs",
        )


def locks(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report ref locks that a killed process left."""
    repo = workspace.repo
    for lock in (lock_path(repo, NOTES_REF), *repo.common_dir.glob("refs/loci/**/*.lock")):
        with suppress(FileNotFoundError):
            if abs(time.time() - lock.stat().st_mtime) > STALE_LOCK_SECONDS:
                message = f"{lock} was left by a process that was killed"
                yield CheckFinding(message, repair=partial(lock.unlink, missing_ok=True))


def notes(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report records and objects that are missing from the notes."""
    with workspace.notes.locked():
        current, kept = workspace.notes.tree(), workspace.notes.tree(KEPT_REF)
    keys = kept.changed_keys(current) if kept.tip else []
    restored = union(current, {key: kept.read(key) for key in keys})
    if lost := sum(len(note - current.read(key)) for key, note in restored.items()):
        message = f"records that something else removed from {NOTES_REF}: {lost:,}"
        yield CheckFinding(message, repair=workspace.notes.heal)
    tips = [tip for tip in (current.tip, kept.tip) if tip]
    walk = ("rev-list", "--objects", "--quiet", "--no-walk", *tips, "--")
    if tips and workspace.repo.attempt(*walk).returncode:
        yield CheckFinding("git lacks some of the notes' objects", "`git fsck` names them")


def sharing(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report a rule that stops all sharing, or else what the remote is not known to have."""
    _ = workspace.redactor  # It refuses a bad `loci.redact`.
    if problem := Policy(workspace).problem:
        raise problem
    if is_purge_unconfirmed(workspace):
        yield _note(
            "a purge is not known to have reached the history of the remote's notes",
            "`git loci sync` finishes it, or says why it cannot",
        )
    elif (waiting := unpushed(workspace)) and waiting.records:
        yield _note(
            f"records not yet shared: {waiting.records:,}; new memories: {waiting.memories:,}",
            "`git loci sync --dry-run` shows them",
        )


def _refspecs_of(workspace: Workspace, key: str) -> Iterator[CheckFinding]:
    """Report each value of `remote.NAME.fetch` or `remote.NAME.push` that covers the notes."""
    specs, covers_notes = workspace.settings.values(key), partial(fnmatchcase, NOTES_REF)
    is_excluded = any(spec.startswith("^") and covers_notes(spec[1:]) for spec in specs)
    for spec in specs:
        source, _, target = spec.removeprefix("+").partition(":")
        if is_excluded and covers_notes(source):
            continue
        repair = partial(_leave_notes_out, workspace, key, spec)
        if key.endswith(".fetch"):
            if covers_notes(target) and spec.startswith("+"):
                message = f"{key} has {spec}, so a fetch overwrites notes that were not pushed"
                yield CheckFinding(message, repair=repair)
            elif covers_notes(target) or source == NOTES_REF:
                message = f"{key} has {spec}, so a fetch can fail over the notes"
                yield _note(message, "`git loci sync` needs no refspec")
        elif covers_notes(source) and spec.startswith("+"):
            message = f"{key} has {spec}, so a push overwrites others' notes"
            yield CheckFinding(message, repair=repair)
        elif specs == [spec] and source == NOTES_REF:
            message = f"{key} has only {spec}, so a plain push sends no branch"
            yield CheckFinding(message, repair=repair)
        elif covers_notes(source):
            message = f"{key} has {spec}, so a push publishes notes on unpushed branches too"
            yield _note(message, "`git loci sync` holds those back")


def _leave_notes_out(workspace: Workspace, key: str, spec: str) -> None:
    """Stop a refspec from covering our notes. A pattern stays, since other notes may need it."""
    if "*" in spec:
        workspace.repo.run("config", "--local", "--add", key, f"^{NOTES_REF}")
    else:
        workspace.repo.run("config", "--local", "--fixed-value", "--unset-all", key, spec)


def hooks(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report hooks that are missing, or that do not start a worker which finishes."""
    repo, settings = workspace.repo, workspace.settings
    git, queue = GitHooks(repo, settings), Queue(repo)
    if not settings.flag("loci.enabled"):
        yield _note("capture is off in this clone", "run `git loci init`")
        return
    if not (repo.root and git.wake.exists()):
        yield _note("no git hooks are installed, so each query first catches up")
        return
    if notices := git.inspect().notices:
        yield from (CheckFinding(notice, repair=git.install) for notice in notices)
    elif DISABLE_VARIABLE in os.environ:
        yield _note(f"{DISABLE_VARIABLE} is set, so hooks do nothing in this shell")
    elif is_rebasing(workspace):
        yield _note("hooks wait for the end of the rebase, so they were not tried")
    elif not _fires(repo, git):
        yield CheckFinding(f"the {_TEST_HOOK} hook ran, but queued no work", repair=git.install)
    elif not _wait_for_worker(queue):
        yield _note("the background worker is still busy")
    elif queue.is_abandoned() or _TEST_HOOK in queue.events():
        last = failures.last_failure(repo)
        cause = f": {last.message}" if last else ""
        yield CheckFinding(
            f"the hooks fire, but their worker does not finish{cause}", repair=git.install
        )


def large_files(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report what keeps Git LFS from uploading."""
    repo, settings = workspace.repo, workspace.settings
    if not (repo.root and lfs.is_in_use(repo, settings)):
        return
    git = GitHooks(repo, settings)
    if not any(map(os.path.lexists, git.folder.places(PUSH_HOOK))):
        message = "there is no pre-push hook, so Git LFS would upload nothing"
        yield _note(message, "if you use it here, run `git lfs update`")
    elif not git.pushes_run_lfs():
        message = "the pre-push hook does not call Git LFS, so large files may not be uploaded"
        yield _note(message, "`git lfs update --manual` prints the lines to add to your hook")


def background(workspace: Workspace) -> Iterator[CheckFinding]:
    """Report the last background job that failed."""
    if failure := failures.last_failure(workspace.repo):
        yield CheckFinding(
            f"the background job `{failure.job}` failed at {failure.at}: {failure.message}",
            failure.hint or f"see {failures.log_path(workspace.repo)}",
            repair=partial(_run_again, workspace.repo) if failure.job in _REPEATABLE_JOBS else None,
        )


def _run_again(repo: Repo) -> None:
    queue = Queue(repo)
    queue.reset()
    queue.add(_TEST_HOOK)
    _wait_for_worker(queue)


def _fires(repo: Repo, git: GitHooks) -> bool:
    """Run our part of a hook as git would, and return whether it queued work."""
    hook = git.folder.path / _TEST_HOOK
    is_only_ours = shim.runs_nothing_of_the_users(hook)
    queue = Queue(repo)
    queue.folder.mkdir(exist_ok=True)
    # A quick worker may take the event before we look, but the folder's time tells of it.
    os.utime(queue.folder, (0, 0))
    subprocess.run(
        [str(hook)] if is_only_ours else ["/bin/sh", str(git.wake), _TEST_HOOK],
        cwd=repo.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    return _TEST_HOOK in queue.events() or queue.folder.stat().st_mtime > 0


def _wait_for_worker(queue: Queue) -> bool:
    return wait_until(lambda: not queue.has_worker(), _WORKER_TIMEOUT_SECONDS)
