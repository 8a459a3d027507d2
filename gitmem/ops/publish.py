"""Distilling exchanges, and filing each memory: with its commits, or else in the journal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.database import transaction
from gitmem.distillers import heuristic
from gitmem.distillers.base import Distiller, Source
from gitmem.git.commits import Commit
from gitmem.index.cache import Placed
from gitmem.linking.linker import Links
from gitmem.model import Exchange, iso_time
from gitmem.store.records import Filed, MemoryRecord
from gitmem.store.replay import latest_version, next_clock, surviving
from gitmem.workspace import Workspace

_EARLIER_EXCHANGES = 3
_MOST_FILES = 100
_DISTILLER: Distiller = heuristic


class Published(NamedTuple):
    memories: int
    """New ones, whether in the notes or in the journal."""
    links: int
    commits: int


def publish(workspace: Workspace, links: Sequence[Links], pending: dict[str, str]) -> Published:
    """`pending` maps each new or grown exchange to its session."""
    gained: dict[str, list[Commit]] = defaultdict(list)
    anchors: dict[str, list[Placed]] = defaultdict(list)
    for commit, memories, placed in links:
        for id in memories:
            gained[id].append(commit)
        for blob, anchor in placed:
            anchors[anchor.id].append(Placed(blob, anchor))
    sessions = {*pending.values(), *filter(None, map(workspace.cache.session_of, gained))}
    for session in sessions:
        _attach_talk(workspace, session, gained)

    filing = _Filing(workspace)
    with workspace.progress(sorted({*pending, *gained, *anchors}), "Distilling") as ids:
        for id in ids:
            filing.file(id, gained[id], anchors[id], has_grown=id in pending)

    # In this order, an interrupted run leaves its exchanges pending, and the next one ends the job.
    if filing.to_notes:
        workspace.notes.add(filing.to_notes, "Link memories to commits")
    with transaction(workspace.journal.db):
        workspace.journal.remove_records(filing.from_journal)
        workspace.journal.add_records(filing.to_journal)
        workspace.journal.settle(pending)
    return Published(filing.new, len(filing.links), len({commit for commit, _ in filing.links}))


def source_of(workspace: Workspace, exchange: Exchange, commits: Sequence[Commit]) -> Source:
    """What a distiller is given. The commits' messages describe an exchange that did the work."""
    worked = exchange.edits or exchange.commit_calls or exchange.snippets
    messages = dict.fromkeys(commit.message for commit in commits if worked)
    return Source(
        exchange=exchange,
        earlier=workspace.journal.earlier(exchange, _EARLIER_EXCHANGES),
        commit_messages=tuple(map(workspace.redactor.text, messages)),
    )


def _attach_talk(workspace: Workspace, session: str, gained: dict[str, list[Commit]]) -> None:
    """An exchange with no edit goes with the next commit that its session led to."""
    timeline = workspace.journal.timeline(session)
    memories = {id: workspace.cache.get(id) for id, _, _ in timeline}
    reached = []
    for id, started_at, is_talk in timeline:
        memory = memories[id]
        noted = filter(None, map(workspace.commits.get, memory.commits if memory else ()))
        if not is_talk or gained.get(id):
            reached += [(max(c.authored_at, started_at), c) for c in gained.get(id) or noted]
    reached.sort()
    everything = workspace.settings.flag("loci.noteAllSessions")
    head = workspace.commits.get(workspace.repo.find_commit("HEAD") or "-") if everything else None
    for id, started_at, is_talk in timeline:
        memory = memories[id]
        if gained.get(id) or (memory and memory.commits):
            continue
        led_to = next((commit for at, commit in reached if is_talk and at >= started_at), head)
        if led_to:
            gained[id].append(led_to)


class _Filing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.to_notes: list[Filed] = []
        self.to_journal: list[Filed] = []
        self.from_journal: list[Filed] = []
        self.links: set[tuple[str, str]] = set()
        self.new = 0

    def file(
        self, id: str, gained: list[Commit], anchors: list[Placed], *, has_grown: bool
    ) -> None:
        cache = self._workspace.cache
        if cache.is_forgotten(id):
            return
        noted, local = (surviving(cache.records(id, local=side)) for side in (False, True))
        known = latest_version(noted + local)
        keys = {key for key, record in noted if isinstance(record, MemoryRecord)}
        version = known
        if has_grown or (not keys and gained):
            earlier = filter(None, map(self._workspace.commits.get, sorted(keys)))
            version = self._distilled(id, [*earlier, *gained], known, next_clock(noted)) or known
        if version is None:
            return
        self.new += known is None

        drafts = [
            filed for filed in local if not filed.key and isinstance(filed.record, MemoryRecord)
        ]
        targets = {commit.id for commit in gained} | (keys if version != known else set())
        records = [Filed(key, version) for key in targets]
        records += [Filed(b, replace(a, generation=version.generation)) for b, a in anchors]
        self.links.update((commit.id, id) for commit in gained)
        if any(key for key, record in local if isinstance(record, MemoryRecord)):
            self.to_journal += records  # It is private: it follows its code, but stays home.
        elif targets or keys:
            # What was done to a memory while it was local goes along into the notes.
            home = min(keys or targets)
            self.to_notes += records + [
                Filed(f.key or home, f.record) for f in local if f not in drafts
            ]
            self.from_journal += local
        elif version != known:
            self.from_journal += drafts
            self.to_journal.append(Filed("", version))

    def _distilled(
        self, id: str, commits: list[Commit], known: MemoryRecord | None, clock: int
    ) -> MemoryRecord | None:
        workspace = self._workspace
        exchange = workspace.journal.exchange(id)
        draft = _DISTILLER.distil(source_of(workspace, exchange, commits)) if exchange else None
        if exchange is None or draft is None:
            return None
        record = MemoryRecord(
            id=id,
            generation=known.generation if known else 0,
            type="exchange",
            exchange_core=draft.exchange_core,
            # It may quote the edits, in which paths were left as they stood.
            specific_context=workspace.redactor.text(draft.specific_context),
            rooms=draft.rooms,
            files_touched=tuple(sorted({edit.path for edit in exchange.edits})[:_MOST_FILES]),
            session=exchange.session,
            harness=exchange.harness,
            branch=exchange.branch,
            author=workspace.redactor.secrets(commits[0].author if commits else workspace.author),
            created_at=iso_time(exchange.started_at),
            distiller="heuristic",
            clock=clock,
        )
        return known if known and replace(record, clock=known.clock) == known else record
