"""The pipeline: capture, link, distil, write notes, refresh the cache."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from gitmem.cache import vectors
from gitmem.embedders.models import load_embedder, model_name
from gitmem.harnesses.base import harness_names
from gitmem.ingest.capture import Capture
from gitmem.ingest.erasure import carry_out
from gitmem.ingest.pending_commits import Frontier
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.linking.linker import Links


class IndexReport(Struct, frozen=True, kw_only=True):
    """What one run found new."""

    sessions: int = 0
    exchanges: int = 0
    memories: int = 0
    links: int = 0
    commits: int = 0
    skipped_lines: int = 0
    notices: tuple[str, ...] = ()


def ingest(
    workspace: Workspace,
    *,
    harnesses: Sequence[str] = (),
    deferred: bool = False,
    dry_run: bool = False,
    rebuild: bool = False,
    embed: bool = True,
    wait: float | None = None,
) -> IndexReport:
    """Do all the work there is. `deferred` also reads the sessions that `init` left out."""
    if rebuild and not dry_run:
        with workspace.ingest_lock(wait):
            workspace.discard_cache()
    with workspace.writing(exclusive=True, wait=wait, repeatable=True):
        if not dry_run:
            carry_out(workspace)
            workspace.refresh()
        capture = Capture(workspace)
        captured = capture.run(harnesses or harness_names(), deferred=deferred, dry_run=dry_run)
        counts = (0, 0, 0) if dry_run else _link_and_publish(workspace)
        if embed and not dry_run:
            _embed(workspace)
    return IndexReport(
        sessions=captured.sessions,
        exchanges=len(captured.exchanges),
        memories=counts[0],
        links=counts[1],
        commits=counts[2],
        skipped_lines=captured.skipped_lines,
        notices=tuple(captured.notices),
    )


def _link_and_publish(workspace: Workspace) -> tuple[int, int, int]:
    pending = workspace.journal.pending()
    frontier = Frontier(workspace)
    links = _link(workspace, frontier.commits(pending[0][2] if pending else None))
    counts = (0, 0, 0)
    if links or pending:
        from gitmem.ingest.write_memories import publish

        counts = publish(workspace, links, {id: session for id, session, _ in pending})
        workspace.refresh()
    frontier.advance()
    return counts


def _link(workspace: Workspace, commits: list[str]) -> list["Links"]:
    if not commits:
        return []
    from gitmem.ingest.linking.linker import Linker

    times = (commit.committed_at for commit in map(workspace.commits.get, commits) if commit)
    # Background work must not download a partial clone's history.
    found = Linker(workspace, min(times)).link(commits, fetch=not workspace.settings.partial_clone)
    with workspace.progress(commits, "Linking commits") as ticks:
        return [
            links for _, links in zip(ticks, found, strict=True) if links.memories or links.anchors
        ]


def _embed(workspace: Workspace) -> None:
    cache, settings = workspace.cache, workspace.settings
    if not vectors.is_current(cache.db, cache.folder, model_name(settings)):
        embedder = load_embedder(settings)
        vectors.update(cache.db, cache.folder, embedder, progress=workspace.progress)
