"""Making an exchange's memory from the parts of it that may be shared."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from gitmem import distil as heuristic
from gitmem.distil.base import Distiller, Draft, Source
from gitmem.git.commits import Commit
from gitmem.ingest.linking.disclosure import RULES, Disclosure
from gitmem.model import Dropped, Exchange, iso_time
from gitmem.store.records import MemoryRecord
from gitmem.warnings.detect import find_dropped, with_text
from gitmem.workspace import Workspace

_EARLIER_EXCHANGES = 3
_MAX_FILES = 100
_DISTILLER: Distiller = heuristic


def source_of(
    workspace: Workspace,
    exchange: Exchange,
    commits: Sequence[Commit],
    disclosure: Disclosure | None = None,
) -> Source:
    """Return what a distiller may read. Commit messages describe an exchange that did the work."""
    disclosure = disclosure or Disclosure(workspace)
    worked = exchange.edits or exchange.commit_calls or exchange.snippets
    messages = dict.fromkeys(commit.message for commit in commits if worked)
    public = disclosure.public_part(exchange, commits)
    earlier = workspace.journal.earlier(exchange, _EARLIER_EXCHANGES)
    quotable = disclosure.quotable(public, earlier, commits)
    redactor = workspace.redactor
    # A password that was given a turn or two ago may be repeated without its name.
    known = redactor.private_values_of(exchange, *earlier)
    return Source(
        exchange=redactor.exchange_for_notes(public if commits else exchange, known),
        earlier=tuple(redactor.exchange_for_notes(other, known) for other in quotable),
        answered=redactor.for_notes(disclosure.answered(earlier, quotable, commits), known),
        commit_messages=tuple(redactor.for_notes(message, known) for message in messages),
    )


def memory_of(
    workspace: Workspace,
    disclosure: Disclosure,
    exchange: Exchange,
    commits: Sequence[Commit],
    source: Source | None = None,
) -> MemoryRecord | None:
    """Distil an exchange for the notes of these commits or, with none, for the journal."""
    source = source or source_of(workspace, exchange, commits, disclosure)
    dropped = find_dropped(source)
    draft = _DISTILLER.distil(source) or (Draft(exchange_core=dropped[0].text) if dropped else None)
    if draft is None:
        return None
    if commits:
        clean = partial(disclosure.text, exchange=exchange)
        core, context = clean(draft.exchange_core), clean(draft.specific_context)
        files = disclosure.files(exchange, commits)
        dropped = tuple(_for_notes(each, clean, files) for each in dropped)
    else:
        # The details may quote the edits, in which paths were left as they stood.
        core, context = draft.exchange_core, workspace.redactor.text(draft.specific_context)
        files = sorted({edit.path for edit in exchange.edits})
    return MemoryRecord(
        id=exchange.id,
        type="exchange",
        exchange_core=core,
        specific_context=context,
        rooms=draft.rooms,
        files_touched=tuple(files[:_MAX_FILES]),
        session=exchange.session,
        harness=exchange.harness,
        branch=exchange.branch,
        author=exchange.author or workspace.redactor.secrets(disclosure.author(commits)),
        created_at=iso_time(exchange.started_at),
        distiller="heuristic",
        rules=RULES if commits else 0,
        dropped=dropped,
    )


def _for_notes(dropped: Dropped, clean: Callable[[str], str], files: Sequence[str]) -> Dropped:
    public = dropped if dropped.path in files else replace(dropped, path="", lines=())
    return with_text(public, clean(dropped.text))
