"""Setting up a repository and the agents' hooks, and undoing that."""

import os
from collections.abc import Sequence

from msgspec.structs import asdict

from gitmem import registry
from gitmem.admin.status import survey_harnesses
from gitmem.cache.filters import Filters
from gitmem.embedders.models import fetch_model
from gitmem.errors import LociError
from gitmem.harnesses.base import harness_names, hook_specs
from gitmem.hooks import agents as agent_hooks
from gitmem.hooks import agents_md
from gitmem.hooks.git import GitHooks, HookReport
from gitmem.ingest.capture import Capture, IndexReport
from gitmem.ingest.checkpoints import checkpoint_refs
from gitmem.ingest.pipeline import ingest
from gitmem.ingest.scope import Scope, posix_path
from gitmem.ingest.transcripts import AGENT_FOLDER, remember_agent_folders, searched_folders
from gitmem.locate.target import working_version
from gitmem.model import valid_utf8
from gitmem.privacy.branches import default_remote
from gitmem.share.sync import Sharing, sharing_state, sync
from gitmem.tell.pins import announce_pins
from gitmem.workspace import Workspace

_PULL_TIMEOUT_SECONDS = 10


class InitReport(IndexReport, frozen=True, kw_only=True):
    hooks: tuple[str, ...]
    model: str | None
    agents: tuple[str, ...]
    """The harnesses that have sessions in this repository."""
    agent_hooks: tuple[str, ...]
    """The agents whose settings call us."""
    unhooked_agents: tuple[str, ...]
    """The agents that have sessions here, and could have hooks."""
    total_memories: int
    """All that this clone now has, whether imported, fetched or there before."""
    sharing: Sharing | None
    """None if there is no remote."""
    example: str | None
    """A target that has a reason, to try `context` on."""
    searched: tuple[str, ...]
    """The agents' folders that were looked in, if they had no session of this repository."""
    passed_over: dict[str, int]
    """In that case, how many sessions began in each other folder."""
    has_checkpoints: bool
    """Whether there are Entire checkpoints, which `index --harness entire` would read."""


def init(
    workspace: Workspace,
    *,
    hooks: bool = True,
    import_sessions: bool = True,
    agents: Sequence[str] = (),
    write_agents_md: bool = False,
) -> InitReport:
    """Fetch the model and shared notes, import past sessions, and install the hooks."""
    repo, notices = workspace.repo, workspace.notices
    for name in agents:
        agent_hooks.AgentHooks(name).check()
    if write_agents_md:
        agents_md.read(repo)  # If it is refused, that is before any change.
    repo.run("config", "--local", "loci.enabled", "true")
    registry.add(repo.common_dir)
    remember_agent_folders(workspace)
    model = fetch_model(workspace.settings, notices)
    # Before the import, so that what a teammate has forgotten is not made anew.
    pull_at_init(workspace)
    if not import_sessions and (left := Capture(workspace).defer(harness_names())):
        notices.append(f"past sessions left out: {left}; `git loci index` imports them")
    report = ingest(workspace, deferred=import_sessions)

    installed: tuple[str, ...] = ()
    if hooks and repo.root:
        outcome = GitHooks(repo, workspace.settings).install()
        installed = outcome.installed
        notices += outcome.notices
    # Hooks that are there already serve this repository too, so they are renewed in its name.
    notices += agent_hooks.install(repo, [*agents, *(agent_hooks.installed() if hooks else ())])
    if write_agents_md:
        agents_md.install(repo)
        notices.append("AGENTS.md now has a section on git loci; commit it to share it")
    names = tuple(harness.name for harness in survey_harnesses(workspace))
    hooked = agent_hooks.installed()
    return InitReport(
        **asdict(report),
        hooks=installed,
        model=model,
        agents=names,
        agent_hooks=hooked,
        unhooked_agents=tuple(name for name in names if name in hook_specs().keys() - hooked),
        total_memories=workspace.cache.count(Filters()),
        sharing=sharing_state(workspace),
        example=_example(workspace),
        searched=() if names else tuple(searched_folders(workspace)),
        passed_over={} if names or not import_sessions else _other_folders(workspace),
        has_checkpoints=bool(checkpoint_refs(repo)),
    )


def uninstall(workspace: Workspace) -> HookReport:
    """Remove the hooks and turn capture off. The notes and the journal stay."""
    removed = GitHooks(workspace.repo, workspace.settings).uninstall()
    workspace.repo.attempt("config", "--local", "--unset-all", "loci.enabled")
    registry.remove(workspace.repo.common_dir)
    workspace.repo.attempt("config", "--local", "--unset-all", AGENT_FOLDER)
    workspace.notices += agent_hooks.release(workspace.repo)
    agents_md.uninstall(workspace.repo)
    return removed


def pull_at_init(workspace: Workspace) -> None:
    """Pull the remote's notes if it answers soon. It never fails.

    Hosts copy no notes to a fork, so those of `upstream` are pulled too, unless a remote is set.
    """
    remotes, settings = [default_remote(workspace)], workspace.settings
    if settings.text("remote.upstream.url") and not settings.text("loci.remote"):
        remotes.append("upstream")
    notices = workspace.notices
    for remote in dict.fromkeys(filter(None, remotes)):
        try:
            report = sync(workspace, remote, push=False, timeout=_PULL_TIMEOUT_SECONDS)
        except LociError as error:
            notices.append(f"no shared memories were pulled: {error}; try `git loci sync` later")
            continue
        if report.received.memories:
            notices.append(f"memories pulled from {report.remote}: {report.received.memories:,}")
        announce_pins(workspace)


def _other_folders(workspace: Workspace) -> dict[str, int]:
    """Count the sessions that began in each folder outside this repository, largest first."""
    scope = Scope(workspace.repo.worktrees())
    # A JSONL feed may be about any folder, and so is filed under the root.
    folders = sorted((r for r in workspace.journal.folders() if r[0] != "/"), key=lambda r: -r[1])
    return {valid_utf8(at): count for at, count in folders if not scope.holds(posix_path(at))}


def _example(workspace: Workspace) -> str | None:
    """Return a `file:line` that a recent memory explains, for the user to try."""
    repo = workspace.repo
    for memory in workspace.cache.newest(Filters(local=False), 20):
        for _, anchor in workspace.cache.anchors_of(memory.id):
            version = working_version(workspace, anchor.path) if anchor.fingerprint else None
            for symbol in version.symbols if version else ():
                if symbol.fingerprint == anchor.fingerprint and anchor.lines:
                    path = os.path.relpath(f"{repo.root}/{anchor.path}", repo.directory)
                    return f"{path}:{anchor.lines[0][0] - anchor.start_line + symbol.start_line}"
    return None
