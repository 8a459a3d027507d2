"""The `index` command: import sessions now, and wait for any background work."""

from typing import Any

from gitmem.hooks.queue import Queue
from gitmem.ingest.capture import IndexReport
from gitmem.ingest.pipeline import ingest
from gitmem.workspace import Workspace

_QUEUE_TIMEOUT_SECONDS = 120


def index(workspace: Workspace, *, dry_run: bool = False, **options: Any) -> IndexReport:
    """Import as `ingest` does with these options, and then wait for the queue."""
    report = ingest(workspace, deferred=True, dry_run=dry_run, **options)
    if not dry_run and not Queue(workspace.repo).wait(_QUEUE_TIMEOUT_SECONDS):
        workspace.notices.append("background work is still queued; `git loci doctor` looks into it")
    if report.sessions and not report.exchanges and not dry_run:
        from gitmem.admin.status import survey_harnesses

        survey_harnesses(workspace)  # For its warning that a format may have changed.
    return report
