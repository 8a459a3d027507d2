"""Moving approved proposals from the journal into the notes."""

import re
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor, Cache
from gitmem.curate.events import redacted
from gitmem.curate.placing import carriers
from gitmem.curate.proposals import SPEAKERS
from gitmem.model import Memory, iso_time
from gitmem.store.records import Approve, KeyedRecord, MemoryRecord, Pin, Tie
from gitmem.store.replay import latest_version, next_clock, surviving
from gitmem.workspace import Workspace


def publish(workspace: Workspace, proposals: Sequence[Memory]) -> None:
    shared = [filed for proposal in proposals for filed in _records(workspace, proposal)]
    # A link may be to a private memory, so links stay where they are.
    drafts = [
        filed
        for proposal in proposals
        for filed in workspace.cache.records(proposal.id, local=True)
        if not isinstance(filed.record, Tie)
    ]
    # In this order, an interruption loses nothing: the noted version is the later one.
    with workspace.writing():
        workspace.notes.add(shared, "Approve proposals")
        workspace.journal.remove_records(drafts)


def _records(workspace: Workspace, proposal: Memory) -> Iterator[KeyedRecord]:
    id, cache = proposal.id, workspace.cache
    known = surviving(cache.records(id))
    draft, clock = latest_version(known), next_clock(known)
    assert draft
    source = cache.get(proposal.source)
    commits = source.commits if source else ()
    anchors = [
        KeyedRecord(blob, replace(anchor, id=id, basis="hand", removed=""))
        for blob, anchor in _places(cache, proposal, commits)
    ]
    if not commits:
        commits = (workspace.repo.commit_id("HEAD"),)
        anchors += carriers(workspace, id, commits[0])

    at, author = iso_time(time.time()), redacted(workspace, workspace.author)
    files = source.files_touched if source and source.local else ()
    records = [
        _as_approved(workspace, draft, proposal, files, clock),
        Approve(id=id, at=at, author=author, clock=clock),
        *([Pin(id=id, at=at, author=author, clock=clock)] if proposal.pinned else []),
    ]
    for key, record in [*(KeyedRecord(commit, r) for commit in commits for r in records), *anchors]:
        yield KeyedRecord(key, replace(record, generation=draft.generation))


def _as_approved(
    workspace: Workspace, draft: MemoryRecord, now: Memory, files: tuple[str, ...], clock: int
) -> MemoryRecord:
    """Only what was approved leaves: not the quote, nor a wording that has been corrected."""
    return replace(
        draft,
        type=now.type,
        exchange_core=redacted(workspace, now.exchange_core),
        specific_context=redacted(workspace, now.specific_context),
        rooms=now.rooms,
        tags=now.tags,
        files_touched=files,
        clock=clock,
        proposed=False,
        evidence="",
    )


def _places(cache: Cache, proposal: Memory, commits: Sequence[str]) -> list[BlobAnchor]:
    """The code that the source wrote, narrowed to the symbols that the statement names.

    A source that wrote none takes the named symbols of its commits. Failing those, a statement
    from a commit's message is about all of that commit.
    """
    words = set(re.findall(r"\w+", proposal.exchange_core))

    def written(places: list[BlobAnchor]) -> list[BlobAnchor]:
        return [p for p in places if p.anchor.lines and p.anchor.basis in ("edit", "commit")]

    own = written(cache.anchors_of(proposal.source))
    nearby = own or written([placed for commit in commits for placed in cache.anchors_at(commit)])
    named = [placed for placed in nearby if _is_named(placed.anchor.symbol, words)]
    is_about_commit = proposal.evidence.startswith(SPEAKERS["commit"])
    return named or (nearby if is_about_commit else own)


def _is_named(symbol: str, words: set[str]) -> bool:
    name = symbol.rpartition(".")[2]
    # A plain word, such as `run`, is in the sentence by chance.
    return name in words and not (name.isalpha() and name[1:].islower())
