"""Distilling exchanges, and storing each memory in the journal, under its commits if it has any."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.distil.summary import Draft, distil
from gitmem.git.commits import Commit
from gitmem.ingest.linking.anchoring import Moved
from gitmem.ingest.linking.linker import Links
from gitmem.ingest.linking.proof import proven
from gitmem.ingest.reasons import AnchorExplainer, moved_in, source_of
from gitmem.ingest.second_process import SharedJob
from gitmem.model import DAY, Exchange, grouped, iso_time
from gitmem.privacy.publish import RULES, offer, publish
from gitmem.store.records import KeyedRecord, Link, MemoryRecord, encode, readable
from gitmem.store.replay import latest_anchors, latest_version, next_clock, surviving
from gitmem.talk.conversation import Source
from gitmem.warnings.detect import find_dropped
from gitmem.workspace import Workspace

Batch = dict[str, list[KeyedRecord]]
"""The new records of some sessions."""
Gains = dict[str, set[str]]
"""The new `memories` and `links`, and the `commits` that those go to."""
Offered = dict[str, Future[list[KeyedRecord]] | None]

# A second process costs about a second to start and to fill its caches, which it takes some
# hundreds of exchanges to make up for.
_MIN_EXCHANGES_TO_SHARE = 300
# It begins on a session once the linker is this far past its end. If a later commit still links
# to that session, the result is discarded and the session is distilled again.
_SETTLED_AFTER = 2 * DAY
# To publish fewer records than this takes mostly the time that any publishing takes.
_MIN_RECORDS_IN_BATCH = 1000
_MAX_FILES = 100


class _News(NamedTuple):
    """What has happened to one session since the last run."""

    session: str
    """Empty for the memories whose conversations are not in the journal."""
    grown: tuple[str, ...] = ()
    """Its exchanges that are new or have grown."""
    links: tuple[Links, ...] = ()


def write_memories(
    workspace: Workspace, links: Iterable[Links], pending: Mapping[str, str]
) -> dict[str, int]:
    """Distil and store what is new. `pending` maps new or grown exchanges to sessions.

    If there is much, a second process begins on the oldest sessions while `links` are still being
    found, and goes on while this one stores and publishes what it has finished. This one then works
    back from the newest, until the two meet.

    Return how many `memories` and `links` are new, and to how many `commits`.
    """
    grown = grouped((session, id) for id, session in pending.items())
    news = {session: _news_of(workspace, session, ids) for session, ids in grown.items()}
    timeline = workspace.journal.timeline
    ends = {name: max((at for _, at, _ in timeline(name)), default=0) for name in news}
    unsettled = sorted(ends, key=ends.__getitem__, reverse=True)
    offered: Offered = {}
    gains: Gains = defaultdict(set)
    with SharedJob(workspace, _draft, is_large=len(pending) >= _MIN_EXCHANGES_TO_SHARE) as job:
        for found in links:
            for session, own in _by_session(workspace, found).items():
                before = news.get(session, _News(session))
                news[session] = before._replace(links=(*before.links, own))
                if outdated := offered.pop(session, None):
                    outdated.cancel()
            while unsettled and ends[unsettled[-1]] + _SETTLED_AFTER < found.commit.committed_at:
                session = unsettled.pop()
                offered[session] = job.offer(news[session])
        offered |= {name: job.offer(news[name]) for name in news if name not in offered}
        while batch := _take_finished(offered):
            _store(workspace, batch, pending, gains)
            publish(workspace)
        sessions = workspace.progress(list(offered)[::-1], "Distilling")
        batch = {name: job.result(news[name], offered[name]) for name in sessions}
    _store(workspace, batch, pending, gains)
    return {kind: len(new) for kind, new in gains.items()}


def _news_of(workspace: Workspace, session: str, grown: list[str]) -> _News:
    """Add the work just before a session's new turns, since they may overrule its reason."""
    pairs = pairwise(workspace.journal.timeline(session))
    work = [last for (last, _, is_talk), (this, _, _) in pairs if this == grown[0] and not is_talk]
    return _News(session, (*work, *grown))


def _store(workspace: Workspace, batch: Batch, pending: Mapping[str, str], gains: Gains) -> None:
    """Store records in place of their memories' older versions, and add what is new to `gains`."""
    journal, older = workspace.journal, set[KeyedRecord]()
    # msgspec omits a default only if it is the very object, which it ceases to be when pickled.
    # Read back, a record has the one line by which the journal will later look for it.
    drafted = chain.from_iterable(batch.values())
    records = [KeyedRecord(key, read) for key, r in drafted for read in readable([encode(r)])]
    for commit, id in {(key, r.id) for key, r in records if isinstance(r, MemoryRecord)}:
        older.update(k for k in journal.records(id) if isinstance(k.record, MemoryRecord))
        if not (known := workspace.cache.get(id)):
            gains["memories"].add(id)
        if commit and not (known and commit in known.commits):
            gains["links"].add(f"{commit} {id}")
            gains["commits"].add(commit)
    with journal.transaction():
        offer(workspace, records)
        journal.remove_records(older.difference(records))
        journal.settle(id for id in pending if pending[id] in batch)


def _take_finished(offered: Offered) -> Batch:
    """Take out the sessions that the second process has finished, if they are worth a batch."""
    done = {name: f.result() for name, f in offered.items() if f and f.done() and not f.exception()}
    # A link is published only with the memory that it names, which another session may bring.
    batch = {name: own for name, own in done.items() if not any(type(r) is Link for _, r in own)}
    if sum(map(len, batch.values())) < _MIN_RECORDS_IN_BATCH:
        return {}
    for name in batch:
        del offered[name]
    return batch


def _by_session(workspace: Workspace, links: Links) -> dict[str, Links]:
    """Divide a commit's links among the sessions of their memories."""
    ids = grouped((workspace.journal.session_of(id), id) for id in sorted(links.ids))
    return {session: links.only(set(own)) for session, own in ids.items()}


def _draft(workspace: Workspace, news: _News) -> list[KeyedRecord]:
    """Return the records that follow from a session's news. This stores nothing."""
    proofs = [proven(workspace, news.session, found) for found in news.links]
    gained = grouped((id, links.commit) for links in proofs for id in links.memories)
    anchors = grouped((placed.anchor.id, placed) for links in proofs for placed in links.anchors)
    if workspace.settings.flag("loci.noteAllSessions"):
        head = workspace.commits.named("HEAD")
        for id in workspace.journal.exchanges_of(news.session):
            memory = workspace.cache.get(id)
            if head and not (memory and memory.commits):
                gained.setdefault(id, [head])

    # The linker has just diffed its commits. Only those of older anchors are diffed here.
    moved = {links.commit.id: links.moved for links in news.links if links.anchors}
    noted = {anchor.commit for id in news.grown for _, anchor in workspace.cache.anchors_of(id)}
    moved |= moved_in(workspace, noted - moved.keys())
    records: list[KeyedRecord] = []
    # In their own order, exchanges find the sentences of earlier ones still cached.
    for id in dict.fromkeys([*news.grown, *sorted({*gained, *anchors})]):
        if not workspace.cache.is_forgotten(id):
            records += _records_of(workspace, id, gained[id], anchors[id], moved, id in news.grown)
    return records


def _records_of(
    workspace: Workspace,
    id: str,
    gained: list[Commit],
    anchors: list[BlobAnchor],
    moved: Mapping[str, Moved],
    has_grown: bool,
) -> Iterator[KeyedRecord]:
    """Yield a memory's latest version under each of its commits, if needed, and its new anchors."""
    records = surviving(workspace.cache.records(id))
    version = known = latest_version(records)
    keys = {key for key, record in records if key and isinstance(record, MemoryRecord)}
    needs_text = has_grown or bool(gained and not keys)
    if (needs_text or anchors) and (exchange := workspace.journal.exchange(id)):
        commits = [*workspace.commits.each(sorted(keys)), *gained]
        source = source_of(workspace, exchange, commits)
        if needs_text:
            record = _memory_of(workspace, source, commits)
            version = _next_version(record, known, next_clock(records))
        old = list(map(BlobAnchor._make, latest_anchors(records))) if has_grown else []
        memory = workspace.cache.get(id)
        # A person who replaced the conversation's words may have meant to keep them out.
        if (anchors or old) and not (memory and memory.is_by_hand):
            explainer = AnchorExplainer(workspace, moved, source, commits)
            renewed = filter(None, map(explainer.for_noted, old))
            anchors = [*map(explainer.for_new, anchors), *renewed]
        if has_grown and version:
            yield from _links_to_plans(workspace, exchange, version)
    if version is None:
        return
    if gained or version != known:
        # With no commit yet, it is a draft under an empty key.
        homes = keys | {commit.id for commit in gained} or {""}
        yield from (KeyedRecord(key, version) for key in homes)
    yield from (KeyedRecord(b, replace(a, generation=version.generation)) for b, a in anchors)


def _memory_of(workspace: Workspace, source: Source, commits: list[Commit]) -> MemoryRecord | None:
    """Distil an exchange. Return None if it holds nothing worth remembering."""
    exchange, dropped = source.exchange, find_dropped(source)
    draft = distil(source) or (Draft(dropped[0].text) if dropped else None)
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


def _links_to_plans(
    workspace: Workspace, exchange: Exchange, memory: MemoryRecord
) -> Iterator[KeyedRecord]:
    """Link a memory to that of the turn which last wrote each plan file that it worked from."""
    for aside in exchange.asides:
        if aside.speaker == "document" and exchange.edits:
            edits = workspace.journal.edits_to(aside.name)
            writers = [id for id, _, edit in edits if edit.at < exchange.started_at]
            for other in writers[-1:]:
                at, generation = memory.created_at, memory.generation
                yield KeyedRecord("", Link(id=memory.id, other=other, at=at, generation=generation))


def _next_version(
    record: MemoryRecord | None, known: MemoryRecord | None, clock: int
) -> MemoryRecord | None:
    """Return the stored memory if nothing changed, and otherwise its next revision."""
    # If nothing is worth remembering any more, the memory stays, since others may name it.
    if not (record := record or (known and replace(known, dropped=()))):
        return None
    record = replace(record, generation=known.generation if known else 0, clock=clock)
    return known if known and replace(record, clock=known.clock) == known else record
