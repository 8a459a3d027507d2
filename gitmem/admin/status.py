"""The `status` command: what is set up, and how much is stored."""

from collections import Counter

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.embedders.models import model_name
from gitmem.harnesses.base import harness_names
from gitmem.hooks import agents, failures
from gitmem.hooks.git import GitHooks
from gitmem.hooks.session_state import KEPT_DAYS, Message, recent_messages
from gitmem.ingest.capture import Capture
from gitmem.ingest.catch_up import catch_up
from gitmem.ingest.scope import Scope
from gitmem.ingest.transcripts import find_transcripts
from gitmem.reader.models.ledger import ReaderStatus, reader_status
from gitmem.share.sync import Sharing, sharing_state, unreadable_notices
from gitmem.tell.pins import announce_pins
from gitmem.workspace import Workspace

_MAX_LATEST_MESSAGES = 20


class HarnessStatus(Struct, frozen=True):
    name: str
    sessions: int
    unread: int
    """Sessions that have more to read."""
    skipped_lines: int


class Told(Struct, frozen=True, kw_only=True):
    """What the hooks have told agents in this clone lately."""

    days: int
    times: int
    briefings: int
    """How many of those times were at the start of a session."""
    sessions: int
    tokens: int
    latest: tuple[Message, ...]
    """Newest first."""


class Status(Struct, frozen=True, kw_only=True):
    enabled: bool
    memories: int
    """The active ones."""
    local_memories: int
    commits: int
    exchanges: int
    harnesses: tuple[HarnessStatus, ...]
    hooks: tuple[str, ...]
    agent_hooks: tuple[str, ...]
    """The agents whose settings call us."""
    told: Told
    model: str | None
    reader: ReaderStatus | None
    """None if no language model is chosen."""
    sharing: Sharing | None
    """None if there is no remote."""


def status(workspace: Workspace) -> Status:
    catch_up(workspace)
    announce_pins(workspace)
    cache = workspace.cache
    hooks = GitHooks(workspace.repo, workspace.settings).inspect()
    enabled = workspace.settings.flag("loci.enabled")
    notices = workspace.notices
    notices += filter(None, [*(hooks.notices if enabled else ()), agents.problem()])
    if failure := failures.last_failure(workspace.repo):
        notices.append(f"the background job `{failure.job}` failed; run `git loci doctor`")
    notices += unreadable_notices(cache.unreadable())
    return Status(
        enabled=enabled,
        memories=cache.count(Filters()),
        local_memories=cache.count(Filters(local=True)),
        commits=cache.count_noted_commits(),
        exchanges=workspace.journal.exchange_count(),
        harnesses=survey_harnesses(workspace),
        hooks=hooks.installed,
        agent_hooks=agents.installed(),
        told=_told(workspace),
        model=model_name(workspace.settings),
        reader=reader_status(workspace.settings, workspace.state_dir),
        sharing=sharing_state(workspace),
    )


def _told(workspace: Workspace) -> Told:
    messages = recent_messages(workspace.repo)
    return Told(
        days=KEPT_DAYS,
        times=len(messages),
        briefings=sum(message.occasion == "briefing" for message in messages),
        sessions=len({message.session for message in messages}),
        tokens=sum(message.tokens for message in messages),
        latest=tuple(reversed(messages[-_MAX_LATEST_MESSAGES:])),
    )


def survey_harnesses(workspace: Workspace) -> tuple[HarnessStatus, ...]:
    """Count each agent's sessions with an exchange here, or begun here. Warn if all are empty."""
    names = harness_names()
    journalled = Counter(
        name if name in names else "jsonl" for name in workspace.journal.harness_of_each_session()
    )
    scope, wider = Scope(workspace.repo.worktrees()), Capture(workspace).scope
    found = []
    for name in names:
        # One that began above may be about another project, and a feed may be about any.
        near = [t for t in find_transcripts(workspace, [name]) if wider.may_concern(t.folder)]
        own = [t for t in near if scope.holds(t.folder)]
        read = [
            t.cursor for t in own if t.cursor.stamp == t.session.stamp and not t.cursor.deferred
        ]
        if sessions := journalled[name] + sum(not t.cursor.exchanges for t in own):
            skipped = sum(transcript.cursor.skipped for transcript in near)
            found.append(HarnessStatus(name, sessions, len(own) - len(read), skipped))
        if own and len(read) == len(own) and not any(cursor.exchanges for cursor in read):
            workspace.notices.append(
                f"no exchange was found in any {name} session ({len(read)} read);"
                " its transcript format may have changed, so look for a newer git-loci"
            )
    return tuple(found)
