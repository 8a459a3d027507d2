"""Global memories: what a user wants in every repository, and never shares.

They are the private memories of a small repository of our own, which has one empty commit and no
remote. So they are written, searched, edited and erased by the same code as any other memory.
"""

import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.errors import GitError, LociError
from gitmem.git.repo import NotARepositoryError, Repo, environment
from gitmem.locks import file_lock
from gitmem.model import GLOBAL, Memory, Progress, no_progress
from gitmem.operation import Notify, Operation, Result, operate
from gitmem.registry import data_folder
from gitmem.workspace import Workspace


def global_folder() -> Path:
    return data_folder() / "global"


def operate_globally(
    operation: Operation[Result],
    progress: Progress = no_progress,
    notify: Notify = lambda notice: None,
) -> Result:
    """Run an operation on the global memories, as `operate` does on a repository's."""
    if not global_folder().exists():
        _create(global_folder())
    return labelled(operate(global_folder(), operation, progress, notify, isolated=True), GLOBAL)


def global_memories(workspace: Workspace) -> list[Memory]:
    """Return the active global memories, pinned ones first and then the newest.

    If they cannot be read, `workspace` gets a notice: its own answer is still worth giving.
    """
    if not global_folder().exists():
        return []
    try:
        memories = operate_globally(lambda store: tuple(store.cache.newest()))
    except LociError as error:
        workspace.notices.append(f"your global memories were left out: {error}")
        return []
    return sorted(memories, key=lambda memory: not memory.pinned)


def are_global(directory: Path, ids: Sequence[str]) -> bool:
    """Return whether ids, or their starts, name global memories and none of this repository."""

    def known(workspace: Workspace) -> list[bool]:
        cache = workspace.cache
        return [bool(cache.starting_with(id) or cache.ever_forgotten(id)) for id in ids]

    if not (ids and global_folder().exists() and all(operate_globally(known))):
        return False
    with suppress(NotARepositoryError, GitError):  # Outside a repository that git can open.
        return not any(operate(directory, known))
    return True


def labelled(result: Result, repository: str) -> Result:
    """Return a result in which each memory and session, at any depth, names its repository."""
    if isinstance(result, Struct):
        fields = {name: labelled(value, repository) for name, value in asdict(result).items()}
        if "repository" in fields:
            fields["repository"] = repository
        if isinstance(result, Memory) and repository == GLOBAL:
            # The commit and the branch of the global store would mean nothing to anyone.
            fields.update(commits=(), branch="")
        return replace(result, **fields)
    if isinstance(result, tuple):
        return tuple(labelled(item, repository) for item in result)  # type: ignore[return-value]
    return result


def _create(folder: Path) -> None:
    """Make the repository beside its place and then move it there, so that none sees half of it."""
    draft = folder.with_name("global.new")
    with file_lock(folder.with_name("global.lock")):
        if folder.exists():
            return
        draft.mkdir(mode=0o700, exist_ok=True)
        # If this fails, opening the repository says why.
        command = ["git", "init", "--quiet", "--template=", str(draft)]
        subprocess.run(command, env=environment(isolated=True), capture_output=True)
        with closing(Repo(draft, isolated=True)) as repo:
            # Even if the user turned capture on for all repositories.
            repo.run("config", "--local", "loci.enabled", "false")
            identity = ("-c", "user.name=git loci", "-c", "user.email=loci@localhost")
            tree = repo.lines("mktree")[0]
            (commit,) = repo.lines(*identity, "commit-tree", "--no-gpg-sign", "-m", "Start", tree)
            repo.run("update-ref", "HEAD", commit)
        draft.rename(folder)
