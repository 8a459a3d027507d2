"""Whether a hook really wakes a worker, and whether the worker gets its jobs done."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem.admin.checks.base import Finding, remark
from gitmem.git.repo import Repo
from gitmem.hooks import failures, folders, git, lfs, queue, shim
from gitmem.ingest.pipeline import is_rebasing
from gitmem.workspace import Workspace

_PROBE = "post-commit"
_TIMEOUT_SECONDS = 20
_ALWAYS_RUN = ("index", "hooks", "worker")


def hooks(workspace: Workspace) -> Iterator[Finding]:
    repo, settings = workspace.repo, workspace.settings
    wake = queue.state_folder(repo) / "wake.sh"
    if not settings.flag("loci.enabled"):
        yield remark("capture is off in this clone", "run `git loci init`")
        return
    if not (repo.root and wake.exists()):
        yield remark("no git hooks are installed, so each query first catches up")
        return
    reinstall = partial(git.install, repo, settings)
    if notices := git.inspect(repo, settings).notices:
        yield from (Finding(notice, mend=reinstall) for notice in notices)
    elif queue.DISABLE_VARIABLE in os.environ:
        yield remark(f"{queue.DISABLE_VARIABLE} is set, so hooks do nothing in this shell")
    elif is_rebasing(workspace):
        yield remark("hooks wait for the end of the rebase, so they were not tried")
    elif not _fires(workspace, wake):
        yield Finding(f"the {_PROBE} hook ran, but queued no work", mend=reinstall)
    elif not _comes_to_rest(repo):
        yield remark("the background worker is still busy")
    elif queue.is_abandoned(repo) or _PROBE in queue.queued(repo):
        last = failures.last_failure(repo)
        cause = f": {last.message}" if last else ""
        yield Finding(f"the hooks fire, but their worker does not finish{cause}", mend=reinstall)


def large_files(workspace: Workspace) -> Iterator[Finding]:
    """Report what keeps, or has kept, Git LFS from uploading."""
    repo, settings = workspace.repo, workspace.settings
    if not (repo.root and lfs.is_in_use(repo, settings)):
        return
    catch_up = "run `git lfs push --all REMOTE` to upload what earlier pushes left behind"
    if git.blocks_lfs(repo, settings):
        message = "the pre-push hook of an earlier git loci keeps Git LFS from uploading"
        yield Finding(message, mend=partial(git.renew, repo, settings))
    elif (reminder := git.lfs_reminder(repo)).exists():
        message = "an earlier git loci kept Git LFS from uploading"
        yield remark(message, f"{catch_up}, then delete {reminder}")
    elif not any(map(os.path.lexists, folders.folder_of(repo).places(git.PUSH_HOOK))):
        message = "there is no pre-push hook, so Git LFS would upload nothing"
        yield remark(message, "if you use it here, run `git lfs update`")


def work(workspace: Workspace) -> Iterator[Finding]:
    if failure := failures.last_failure(workspace.repo):
        yield Finding(
            f"the background job `{failure.job}` failed at {failure.at}: {failure.message}",
            failure.hint or f"see {failures.log_path(workspace.repo)}",
            mend=partial(_run_again, workspace.repo) if failure.job in _ALWAYS_RUN else None,
        )


def _run_again(repo: Repo) -> None:
    queue.reset(repo)
    queue.enqueue(repo, _PROBE)
    _comes_to_rest(repo)


def _fires(workspace: Workspace, wake: Path) -> bool:
    """Run the hook as git would. If it leads on to the user's own, run only our part."""
    repo = workspace.repo
    hook = folders.folder_of(repo).path / _PROBE
    is_only_ours = shim.runs_nothing_of_the_users(hook)
    events = queue.state_folder(repo) / "queue"
    events.mkdir(exist_ok=True)
    # A quick worker may take the event before we look, but the folder's time tells of it.
    os.utime(events, (0, 0))
    subprocess.run(
        [str(hook)] if is_only_ours else ["/bin/sh", str(wake), _PROBE],
        cwd=repo.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
        check=False,
    )
    return _PROBE in queue.queued(repo) or events.stat().st_mtime > 0


def _comes_to_rest(repo: Repo) -> bool:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while queue.is_running(repo):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
