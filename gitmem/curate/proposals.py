"""Drawing proposals from the journal's exchanges, and moving approved ones into the notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor, Cache
from gitmem.cache.filters import Filters
from gitmem.curate import findings
from gitmem.curate.events import NOW, append
from gitmem.curate.placing import carriers
from gitmem.harnesses.base import exchange_id
from gitmem.locate.freshness import Freshness, overall
from gitmem.locks import file_lock
from gitmem.model import Exchange, Memory, iso_time
from gitmem.privacy.publish import RULES
from gitmem.store.records import Approve, Event, KeyedRecord, MemoryRecord, Reject
from gitmem.store.replay import latest_version, next_clock, surviving
from gitmem.talk.sentences import Role
from gitmem.tell.resolve import Resolver
from gitmem.text.words import terms
from gitmem.workspace import Workspace

_READ_TO = "proposals read to"
"""The stamp of the journal's version at the last reading. Losing it costs only time."""

# Shares of the shorter statement's terms. A session retells one thing in its plan, its summary
# and its commit message, so there much less overlap is proof enough.
_ALIKE = 0.6
_ALIKE_IN_A_SESSION = 0.4
_MIN_SHARED_TERMS = 4


def propose(workspace: Workspace) -> None:
    """Read the exchanges that are new since the last call."""
    if workspace.is_read_only:
        return
    with file_lock(workspace.state_dir / "inbox.lock"):
        workspace.refresh()
        withdraw_forgotten(workspace)
        identity, revision = workspace.journal.version()
        read_identity, _, read_revision = workspace.cache.stamp(_READ_TO).partition(" ")
        start = int(read_revision) if read_identity == identity else 0
        if ids := workspace.journal.changed_since(start if start <= revision else 0):
            workspace.journal.add_records(list(_new_proposals(workspace, ids)))
            workspace.refresh()
        workspace.cache.set_stamp(_READ_TO, f"{identity} {revision}")


def waiting(resolver: Resolver) -> list[Memory]:
    """Return the open proposals, newest first, except those since stated elsewhere or undone."""
    cache = resolver.workspace.cache
    settled = Statements(m for m in cache.statements() if m.status != "proposed")
    return [
        memory
        for memory in cache.newest(Filters(statuses=("proposed",)))
        if not (settled.has_like(memory.exchange_core, "") or _is_undone(resolver, memory))
    ]


def _is_undone(resolver: Resolver, proposal: Memory) -> bool:
    """Return whether a decision's work was taken out. A rule or a refusal outlasts its code."""
    source = resolver.get(proposal.source)
    if proposal.type != "decision" or source is None:
        return False
    if any(terms(proposal.exchange_core) <= terms(dropped.text) for dropped in source.dropped):
        return False
    return freshness(resolver, proposal) == "gone" or bool(resolver.removals.of(source))


def freshness(resolver: Resolver, proposal: Memory) -> Freshness:
    """Return what became of the code that a proposal would be tied to."""
    places = sorted(_places(resolver.workspace.cache, proposal), key=lambda p: p.anchor.at)
    latest = {(placed.anchor.path, placed.anchor.symbol): placed for placed in places}
    return overall(map(resolver.freshness.of_anchor, latest.values()))


def withdraw_forgotten(workspace: Workspace) -> None:
    """Erase the unapproved proposals of forgotten exchanges, since they quote them."""
    cache = workspace.cache
    for memory in cache.newest(Filters(local=True, statuses=("proposed", "rejected"))):
        if memory.source and cache.is_forgotten(memory.source):
            workspace.journal.erase([memory.id])
    workspace.refresh()


def _new_proposals(workspace: Workspace, ids: list[str]) -> Iterator[KeyedRecord]:
    cache, resolver = workspace.cache, Resolver(workspace)
    exchanges = map(workspace.journal.exchange, workspace.progress(ids, "Reading exchanges"))
    # Only the user's own words are proposed, and not those in someone's checkpoint.
    drafts = [draft for e in exchanges if e and not e.author for draft in _drafts(resolver, e)]
    known = Statements(cache.statements() if drafts else ())
    # Of several wordings the latest is kept: it knows how things turned out.
    for draft in sorted(drafts, key=lambda draft: draft.created_at, reverse=True):
        if not known.has_like(draft.exchange_core, draft.session):
            known.add(draft.exchange_core, draft.session)
            if not cache.records(draft.id):  # Neither corrected out of all likeness, nor forgotten.
                yield KeyedRecord("", draft)


def _drafts(resolver: Resolver, exchange: Exchange) -> Iterator[MemoryRecord]:
    workspace = resolver.workspace
    if workspace.cache.is_forgotten(exchange.id):
        return
    source = resolver.get(exchange.id)
    # A proposal waits for a person, whichever branch is checked out when it is made.
    warnings = [w for w in resolver.warnings(source) if "ended" not in w.caveats] if source else []
    commits = workspace.commits.each(source.commits if source and exchange.edits else ())
    messages = [commit.message for commit in commits]
    for found in (*findings.from_warnings(warnings), *findings.findings(exchange, messages)):
        yield proposal_of(workspace, exchange, found, "heuristic")


def proposal_of(
    workspace: Workspace, exchange: Exchange, found: findings.FoundStatement, distiller: str
) -> MemoryRecord:
    source = workspace.cache.get(exchange.id)
    return MemoryRecord(
        id=exchange_id("proposal", exchange.id, found.statement),
        type=found.type,
        exchange_core=workspace.redactor.text(found.statement),
        rooms=source.rooms if source else (),
        session=exchange.session,
        harness=exchange.harness,
        branch=exchange.branch,
        author=source.author if source else workspace.redactor.text(workspace.author),
        created_at=iso_time(exchange.started_at),
        distiller=distiller,
        proposed=True,
        source=exchange.id,
        evidence=workspace.redactor.text(f"{found.speaker}: {found.quote}"),
    )


class Statements:
    """Tells whether a statement has been made before, in other words. It is indexed by term."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self._by_term: dict[str, set[tuple[frozenset[str], str]]] = defaultdict(set)
        for memory in memories:
            self.add(memory.exchange_core, memory.session)

    def add(self, text: str, session: str) -> None:
        for term in (own := terms(text)):
            self._by_term[term].add((own, session))

    def has_like(self, text: str, session: str) -> bool:
        own = terms(text)
        overlaps = Counter(known for term in own for known in self._by_term[term])
        for (other, other_session), shared in overlaps.items():
            needed = _ALIKE_IN_A_SESSION if session and session == other_session else _ALIKE
            if shared >= max(needed * min(len(other), len(own)), min(_MIN_SHARED_TERMS, len(own))):
                return True
        return False


def share(workspace: Workspace, proposals: Sequence[Memory]) -> None:
    """File approved proposals under their commits, with which they reach the notes."""
    local = (k for proposal in proposals for k in workspace.cache.records(proposal.id, local=True))
    # The quote and the rejections were for the inbox.
    drafts = [keyed for keyed in local if isinstance(keyed.record, MemoryRecord | Reject)]
    append(
        workspace, (r for each in proposals for r in _approval(workspace, each)), replacing=drafts
    )


def _approval(workspace: Workspace, proposal: Memory) -> Iterator[KeyedRecord | Event]:
    id, cache = proposal.id, workspace.cache
    known, source = surviving(cache.records(id)), cache.get(proposal.source)
    draft, clock = latest_version(known), next_clock(known)
    assert draft
    files = source.files_touched if source and source.local else ()
    record = replace(
        draft, files_touched=files, clock=clock, proposed=False, rules=RULES, evidence=""
    )
    if source and source.commits:
        yield from (KeyedRecord(commit, record) for commit in source.commits)
    else:
        head = workspace.repo.commit_id("HEAD")
        yield from (KeyedRecord(head, record), *carriers(workspace, id, head))
    for blob, anchor in _places(cache, proposal):
        yield KeyedRecord(
            blob, replace(anchor, id=id, basis="hand", removed="", reasons=(), clock=0)
        )
    yield Approve(id=id, at=NOW)


def _places(cache: Cache, proposal: Memory) -> list[BlobAnchor]:
    """Return the code that the source wrote, narrowed to the symbols that the statement names.

    A source that wrote none takes the named symbols of its commits. Failing those, a statement
    from a commit's message is about all of that commit.
    """
    words = set(re.findall(r"\w+", proposal.exchange_core))
    commits = source.commits if (source := cache.get(proposal.source)) else ()

    def written(places: list[BlobAnchor]) -> list[BlobAnchor]:
        return [p for p in places if p.anchor.lines and p.anchor.basis in ("edit", "commit")]

    own = written(cache.anchors_of(proposal.source))
    nearby = own or written([placed for commit in commits for placed in cache.anchors_at(commit)])
    named = [placed for placed in nearby if _is_named(placed.anchor.symbol, words)]
    is_about_commit = proposal.evidence.startswith(findings.SPEAKERS[Role.COMMIT])
    return named or (nearby if is_about_commit else own)


def _is_named(symbol: str, words: set[str]) -> bool:
    name = symbol.rpartition(".")[2]
    # A plain word, such as `run`, is in the sentence by chance.
    return name in words and not (name.isalpha() and name[1:].islower())
