"""The `index` command: import sessions now, and wait for any background work."""

from collections.abc import Sequence

from msgspec.structs import replace

from gitmem.hooks import queue
from gitmem.ingest.pipeline import IndexReport, ingest
from gitmem.workspace import Workspace

_QUEUE_TIMEOUT_SECONDS = 120


def index(
    workspace: Workspace,
    *,
    harnesses: Sequence[str] = (),
    rebuild: bool = False,
    dry_run: bool = False,
    everywhere: bool = False,
) -> IndexReport:
    report = ingest(
        workspace,
        harnesses=harnesses,
        deferred=True,
        rebuild=rebuild,
        dry_run=dry_run,
        everywhere=everywhere,
    )
    notices = list(report.notices)
    if not dry_run and not queue.wait(workspace.repo, _QUEUE_TIMEOUT_SECONDS):
        notices.append("background work is still queued; `git loci doctor` looks into it")
    if report.sessions and not report.exchanges and not dry_run:
        from gitmem.admin.status import survey_harnesses

        notices += survey_harnesses(workspace).warnings
    return replace(report, notices=tuple(notices))
