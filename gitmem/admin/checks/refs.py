"""Git's side: refspecs, ref locks, the notes ref, and what a remote lacks."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from gitmem.admin.checks.base import Finding, remark
from gitmem.git.refs import STALE_LOCK_SECONDS, lock_path
from gitmem.store.merge import union
from gitmem.store.notes import KEPT_REF, NOTES_REF
from gitmem.workspace import Workspace


def refspecs(workspace: Workspace) -> Iterator[Finding]:
    for remote in workspace.repo.lines("remote"):
        yield from _fetching(workspace, f"remote.{remote}.fetch")
        yield from _pushing(workspace, f"remote.{remote}.push")
        if workspace.settings.flag(f"remote.{remote}.mirror"):
            yield remark(f"a push to the mirror {remote} publishes every note, by force")
    if any(_covers(ref, NOTES_REF) for ref in workspace.settings.values("notes.rewriteRef")):
        yield remark(
            f"notes.rewriteRef has git write {NOTES_REF} during a rebase, which is not needed",
            "narrow it to your own notes refs",
        )


def locks(workspace: Workspace) -> Iterator[Finding]:
    repo = workspace.repo
    for lock in (lock_path(repo, NOTES_REF), *repo.common_dir.glob("refs/loci/**/*.lock")):
        with suppress(FileNotFoundError):
            if abs(time.time() - lock.stat().st_mtime) > STALE_LOCK_SECONDS:
                message = f"{lock} was left by a process that was killed"
                yield Finding(message, mend=partial(lock.unlink, missing_ok=True))


def notes(workspace: Workspace) -> Iterator[Finding]:
    with workspace.notes.locked():
        current, kept = workspace.notes.tree(), workspace.notes.tree(KEPT_REF)
    keys = kept.changed_keys(current) if kept.tip else []
    restored = union(current, {key: kept.read(key) for key in keys})
    if lost := sum(len(note - current.read(key)) for key, note in restored.items()):
        message = f"records that something else removed from {NOTES_REF}: {lost:,}"
        yield Finding(message, mend=workspace.notes.heal)
    tips = [tip for tip in (current.tip, kept.tip) if tip]
    walk = ("rev-list", "--objects", "--quiet", "--no-walk", *tips, "--")
    if tips and workspace.repo.attempt(*walk).returncode:
        yield Finding("git lacks some of the notes' objects", "`git fsck` names them")


def sharing(workspace: Workspace) -> Iterator[Finding]:
    from gitmem.share.sync import is_purge_unconfirmed, unpushed

    if is_purge_unconfirmed(workspace):
        yield remark(
            "a purge is not known to have reached the history of the remote's notes",
            "`git loci sync` finishes it, or says why it cannot",
        )
    elif (waiting := unpushed(workspace)) and waiting.records:
        yield remark(
            f"records not yet shared: {waiting.records:,}; new memories: {waiting.memories:,}",
            "`git loci sync --dry-run` shows them",
        )


def _fetching(workspace: Workspace, key: str) -> Iterator[Finding]:
    for spec, source, target in _in_force(workspace, key):
        if _covers(target, NOTES_REF) and spec.startswith("+"):
            message = f"{key} has {spec}, so a fetch overwrites notes that were not pushed"
            yield Finding(message, mend=partial(_leave_notes_out, workspace, key, spec))
        elif _covers(target, NOTES_REF) or source == NOTES_REF:
            message = f"{key} has {spec}, so a fetch can fail over the notes"
            yield remark(message, "`git loci sync` needs no refspec")


def _pushing(workspace: Workspace, key: str) -> Iterator[Finding]:
    specs = workspace.settings.values(key)
    for spec, source, _ in _in_force(workspace, key):
        if not _covers(source, NOTES_REF):
            continue
        mend = partial(_leave_notes_out, workspace, key, spec)
        if spec.startswith("+"):
            yield Finding(f"{key} has {spec}, so a push overwrites others' notes", mend=mend)
        elif specs == [spec] and source == NOTES_REF:
            yield Finding(f"{key} has only {spec}, so a plain push sends no branch", mend=mend)
        else:
            message = f"{key} has {spec}, so a push publishes notes on unpushed branches too"
            yield remark(message, "`git loci sync` holds those back")


def _in_force(workspace: Workspace, key: str) -> Iterator[tuple[str, str, str]]:
    """Each refspec with its two sides, unless a negative one keeps the notes out of it."""
    specs = workspace.settings.values(key)
    is_excluded = any(spec.startswith("^") and _covers(spec[1:], NOTES_REF) for spec in specs)
    for spec in specs:
        source, _, target = spec.removeprefix("+").partition(":")
        if not (is_excluded and _covers(source, NOTES_REF)):
            yield spec, source, target


def _leave_notes_out(workspace: Workspace, key: str, spec: str) -> None:
    """A pattern stays, since it may be there for other notes."""
    if "*" in spec:
        workspace.repo.run("config", "--local", "--add", key, f"^{NOTES_REF}")
    else:
        workspace.repo.run("config", "--local", "--fixed-value", "--unset-all", key, spec)


def _covers(pattern: str, ref: str) -> bool:
    start, star, end = pattern.partition("*")
    return ref.startswith(start) and ref.endswith(end) if star else pattern == ref
