"""Making an exchange's memory, as the journal holds it."""

from collections.abc import Sequence

from gitmem.distil.base import Draft, Source
from gitmem.distil.summary import distil
from gitmem.git.commits import Commit
from gitmem.model import Exchange, iso_time
from gitmem.privacy.publish import RULES
from gitmem.store.records import MemoryRecord
from gitmem.warnings.detect import find_dropped
from gitmem.workspace import Workspace

_EARLIER_EXCHANGES, _LATER_EXCHANGES = 3, 2
_MAX_FILES = 100


def source_of(workspace: Workspace, exchange: Exchange, commits: Sequence[Commit]) -> Source:
    """Return what a distiller may read. Commit messages describe an exchange that did the work."""
    worked = exchange.edits or exchange.commit_calls or exchange.snippets
    messages = dict.fromkeys(commit.message for commit in commits if worked)
    earlier = workspace.journal.earlier(exchange, _EARLIER_EXCHANGES)
    return Source(
        exchange=exchange,
        earlier=earlier,
        later=workspace.journal.later(exchange, _LATER_EXCHANGES),
        commit_messages=tuple(map(workspace.redactor.text, messages)),
    )


def memory_of(
    workspace: Workspace, source: Source, commits: Sequence[Commit]
) -> MemoryRecord | None:
    """Distil an exchange. Return None if it holds nothing worth remembering."""
    exchange, dropped = source.exchange, find_dropped(source)
    draft = distil(source) or (Draft(exchange_core=dropped[0].text) if dropped else None)
    if draft is None:
        return None
    # It is the user's conversation, whoever made the commits.
    names = (commit.author for commit in commits if workspace.settings.is_own_email(commit.email))
    return MemoryRecord(
        id=exchange.id,
        type="exchange",
        exchange_core=draft.exchange_core,
        # The details may quote the edits, in which paths were left as they stood.
        specific_context=workspace.redactor.text(draft.specific_context),
        rooms=draft.rooms,
        files_touched=tuple(sorted({edit.path for edit in exchange.edits})[:_MAX_FILES]),
        session=exchange.session,
        harness=exchange.harness,
        branch=exchange.branch,
        author=exchange.author or workspace.redactor.secrets(next(names, workspace.author)),
        created_at=iso_time(exchange.started_at),
        distiller="heuristic",
        rules=RULES,
        dropped=dropped,
    )
