"""What is set up, and how much is known."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from gitmem.embedders.models import model_name
from gitmem.harnesses.base import harness_names
from gitmem.hooks import git as git_hooks
from gitmem.ops.capture import Capture
from gitmem.ops.catch_up import catch_up
from gitmem.workspace import Workspace


class HarnessStatus(Struct, frozen=True, kw_only=True):
    name: str
    sessions: int
    unread: int
    """Sessions that have more to read."""
    empty: int
    """Sessions that were read, and held no exchange."""
    skipped_lines: int


class Status(Struct, frozen=True, kw_only=True):
    enabled: bool
    memories: int
    local_memories: int
    commits: int
    exchanges: int
    harnesses: tuple[HarnessStatus, ...]
    hooks: tuple[str, ...]
    model: str | None
    notices: tuple[str, ...] = ()


def status(workspace: Workspace) -> Status:
    catch_up(workspace)
    cache = workspace.cache
    harnesses = survey_harnesses(workspace)
    hooks = git_hooks.inspect(workspace.repo, workspace.settings)
    enabled = workspace.settings.flag("loci.enabled")
    return Status(
        enabled=enabled,
        memories=cache.count(),
        local_memories=cache.count("local"),
        commits=len(cache.facet_values("commit")),
        exchanges=workspace.journal.exchange_count(),
        harnesses=harnesses,
        hooks=hooks.installed,
        model=model_name(workspace.settings),
        notices=(
            *(hooks.notices if enabled else ()),
            *reading_warnings(harnesses),
            *record_warnings(workspace),
        ),
    )


def survey_harnesses(workspace: Workspace) -> tuple[HarnessStatus, ...]:
    """Of those that have sessions in this repository."""
    found = []
    transcripts = Capture(workspace).transcripts(harness_names())
    for name, group in groupby(transcripts, key=lambda transcript: transcript.harness_name):
        own = list(group)
        read = [
            t.cursor for t in own if t.cursor.stamp == t.session.stamp and not t.cursor.deferred
        ]
        found.append(
            HarnessStatus(
                name=name,
                sessions=len(own),
                unread=len(own) - len(read),
                empty=sum(not cursor.exchanges for cursor in read),
                skipped_lines=sum(transcript.cursor.skipped for transcript in own),
            )
        )
    return tuple(found)


def reading_warnings(harnesses: Iterable[HarnessStatus]) -> Iterator[str]:
    for harness in harnesses:
        if harness.empty == harness.sessions:
            yield (
                f"no exchange was found in any {harness.name} session ({harness.sessions} read);"
                " its transcript format may have changed, so look for a newer git-loci"
            )


def record_warnings(workspace: Workspace) -> Iterator[str]:
    problems = workspace.cache.unreadable()
    if newer := sum(problem.newer for _, problem in problems):
        yield f"records from a newer version are kept, but not shown: {newer}; upgrade git-loci"
    if bad := [(key, problem) for key, problem in problems if not problem.newer]:
        key, problem = bad[0]
        yield f"bad records skipped in the notes: {len(bad)}; one, on {key[:7]}: {problem.reason}"
