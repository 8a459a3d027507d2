"""Having a language model rewrite memories, and setting one up. A failure changes nothing."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress

from msgspec import Struct
from msgspec.structs import replace

from gitmem.config import Settings
from gitmem.curate import events
from gitmem.curate.model_reasons import (
    SymbolChange,
    changes_to_explain,
    describe,
    explained_anchors,
)
from gitmem.distil.base import Draft, Source
from gitmem.distillers.llm.distiller import (
    NO_MODEL,
    LimitError,
    ModelDistiller,
    is_configured,
    provider_for,
)
from gitmem.distillers.llm.ledger import FILE_NAME, Ledger, ModelUsage
from gitmem.distillers.llm.prompt import material
from gitmem.distillers.llm.provider import ModelError, UnavailableError
from gitmem.errors import BusyError, LociError
from gitmem.ingest.catch_up import catch_up
from gitmem.ingest.linking.drafting import source_of
from gitmem.locks import file_lock
from gitmem.model import Exchange, Memory
from gitmem.store.records import Revise
from gitmem.store.replay import latest_version, surviving
from gitmem.workspace import Workspace

# Limits on what a model may cost. They are cautious choices, not measurements.
_DAILY_LIMIT = 100
_TRIES_PER_MEMORY = 3
_FAILURES_IN_A_ROW = 3
# The worker indexes nothing while it waits for a model.
_BACKGROUND_BATCH = 5

_SAMPLE = Exchange(
    id="0" * 16,
    harness="",
    session="",
    started_at=0,
    ended_at=0,
    prompt="Uploads fail on slow links. Please raise the timeout.",
    replies=("I raised UPLOAD_TIMEOUT from 10 to 60 seconds, since big files need longer.",),
)


class FailedMemory(Struct, frozen=True):
    id: str
    reason: str


class ModelRequest(Struct, frozen=True):
    id: str
    text: str


class DistillReport(Struct, frozen=True, kw_only=True):
    distiller: str
    memories: tuple[Memory, ...] = ()
    """Those that were upgraded, as they are now."""
    failed: tuple[FailedMemory, ...] = ()
    would_send: tuple[ModelRequest, ...] = ()
    remaining: int
    today: ModelUsage
    total: ModelUsage
    daily_limit: int
    notices: tuple[str, ...] = ()


def distill(workspace: Workspace, *, limit: int = 20, dry_run: bool = False) -> DistillReport:
    """Upgrade the newest memories. Raises if the model cannot be reached at all."""
    with closing(_DistillRun(workspace)) as run:
        catch_up(workspace)
        if dry_run:
            return run.preview(limit)
        with file_lock(workspace.state_dir / "distill.lock", wait=0):
            run.upgrade(limit)
        if isinstance(run.stopped_by, UnavailableError) and not (run.upgraded or run.failed):
            raise run.stopped_by
        return run.report()


def in_background(workspace: Workspace, events: frozenset[str]) -> None:
    """Upgrade a few memories whose exchanges ended after the model was chosen."""
    if not is_configured(workspace.settings):
        if (workspace.state_dir / FILE_NAME).exists():
            with closing(Ledger(workspace.state_dir)) as ledger:
                ledger.chosen_since(NO_MODEL)
        return
    lock = file_lock(workspace.state_dir / "distill.lock", wait=0)
    with suppress(BusyError), lock, closing(_DistillRun(workspace)) as run:
        run.upgrade(_BACKGROUND_BATCH, since=run.chosen_since)
        if isinstance(run.stopped_by, ModelError):
            raise run.stopped_by
        if run.failed and not run.upgraded:
            raise LociError(run.failed[-1].reason, "try `git loci distill`")


def _daily_limit(workspace: Workspace) -> int:
    return int(workspace.settings.number("loci.distillDailyLimit", _DAILY_LIMIT))


class _DistillRun:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._provider = provider_for(workspace.settings)
        self._daily_limit = _daily_limit(workspace)
        self._ledger = Ledger(workspace.state_dir)
        self.chosen_since = self._ledger.chosen_since(self._provider.name)
        self.upgraded: list[str] = []
        self.failed: list[FailedMemory] = []
        self.stopped_by: LociError | None = None
        """What ended the run early."""

    def close(self) -> None:
        self._ledger.close()

    def preview(self, limit: int) -> DistillReport:
        redact = self._workspace.redactor.for_notes
        sources = (
            (id, self._source(id, changes_to_explain(self._workspace, id)))
            for id in self._pending()[:limit]
        )
        return self.report(*(ModelRequest(id, material(s, redact)) for id, s in sources if s))

    def upgrade(self, limit: int, since: float = 0) -> None:
        redact = self._workspace.redactor.for_notes
        distiller = ModelDistiller(self._provider, self._ledger, self._daily_limit, redact)
        in_a_row = 0
        with self._workspace.progress(self._pending(since)[:limit], "Distilling") as ids:
            for id in ids:
                try:
                    changes = changes_to_explain(self._workspace, id)
                    if source := self._source(id, changes):
                        self._store(source, changes, distiller.distil(source))
                    in_a_row = 0
                except (LimitError, UnavailableError) as error:
                    self.stopped_by = error
                except ModelError as error:
                    self._ledger.note_failure(id, self._provider.name)
                    self.failed.append(FailedMemory(id, error.message))
                    if (in_a_row := in_a_row + 1) == _FAILURES_IN_A_ROW:
                        self.stopped_by = LociError(f"{in_a_row} failures in a row", error.hint)
                if self.stopped_by:
                    return

    def report(self, *would_send: ModelRequest) -> DistillReport:
        return DistillReport(
            distiller=self._provider.name,
            memories=tuple(filter(None, map(self._workspace.cache.get, self.upgraded))),
            failed=tuple(self.failed),
            would_send=would_send,
            remaining=len(self._pending()),
            today=self._ledger.usage(today=True),
            total=self._ledger.usage(today=False),
            daily_limit=self._daily_limit,
            notices=tuple(self._notices()),
        )

    def _notices(self) -> Iterator[str]:
        if error := self.stopped_by:
            yield "; ".join(filter(None, [f"stopped: {error.message}", error.hint]))
        counts = self._ledger.failures(self._provider.name).values()
        if given_up := sum(count >= _TRIES_PER_MEMORY for count in counts):
            yield (
                f"memories left alone after {_TRIES_PER_MEMORY} failures: {given_up};"
                " `git loci distill --setup` gives them another chance"
            )

    def _pending(self, since: float = 0) -> list[str]:
        """Return the ids to upgrade, newest first. Failed ones go last, to hold up no others."""
        workspace = self._workspace
        workspace.refresh()
        failures, read_to = self._ledger.failures(self._provider.name), self._ledger.upgrades()
        due = [
            id
            for id, ended_at in workspace.journal.ended_after(since)
            if failures.get(id, 0) < _TRIES_PER_MEMORY
            and (memory := workspace.cache.get(id))
            and (memory.distiller == NO_MODEL or read_to.get(id, ended_at) < ended_at)
            and self._may_rewrite(memory)
        ]
        return sorted(due, key=lambda id: failures.get(id, 0))

    def _may_rewrite(self, memory: Memory) -> bool:
        records = surviving(self._workspace.cache.records(memory.id))
        return memory.status == "active" and not any(
            isinstance(record, Revise)
            and not (record.distiller or "").startswith("model:")
            and (record.exchange_core, record.specific_context, record.rooms) != (None, None, None)
            for _, record in records
        )

    def _rewritable(self, id: str) -> Memory | None:
        """Return a memory if no one has corrected or forgotten it, which may happen mid-request."""
        self._workspace.refresh()
        memory = self._workspace.cache.get(id)
        return memory if memory and self._may_rewrite(memory) else None

    def _source(self, id: str, changes: list[SymbolChange]) -> Source | None:
        workspace = self._workspace
        memory, exchange = self._rewritable(id), workspace.journal.exchange(id)
        if memory is None or exchange is None:
            return None
        commits = list(filter(None, map(workspace.commits.get, memory.commits)))
        described = tuple(describe(workspace, change) for change in changes)
        return replace(source_of(workspace, exchange, commits), changes=described)

    def _store(self, source: Source, changes: list[SymbolChange], draft: Draft) -> None:
        workspace, id = self._workspace, source.exchange.id
        # An import moves a local memory into the notes, and must not leave the event behind.
        with workspace.writing(exclusive=True):
            base = self._rewritable(id) and latest_version(surviving(workspace.cache.records(id)))
            if not base:
                return
            rooms = {room.room_key: room for room in (*draft.rooms, *base.rooms)}
            revision = Revise(
                id=id,
                at=events.NOW,
                exchange_core=draft.exchange_core,
                specific_context=draft.specific_context or base.specific_context,
                rooms=tuple(rooms.values()),
                facts=draft.facts or None,
                entities=draft.entities or None,
                distiller=self._provider.name,
            )
            anchors = explained_anchors(workspace, source.exchange, changes, draft)
            events.append(workspace, [revision], anchors)
        self._ledger.note_upgrade(id, source.exchange.ended_at)
        self.upgraded.append(id)


class SetupReport(Struct, frozen=True, kw_only=True):
    distiller: str
    sample: str = ""
    """What the model made of the made-up exchange."""


def set_up(workspace: Workspace, answers: Mapping[str, str]) -> SetupReport:
    """Try a model on a sample exchange, and if it works save the settings in `answers`.

    With no answers, this tests the settings that are in force.
    """
    settings = _TrialSettings(workspace, answers)
    report = SetupReport(distiller=NO_MODEL)
    with closing(Ledger(workspace.state_dir)) as ledger:
        if is_configured(settings) or not answers:
            provider = provider_for(settings)
            model = ModelDistiller(
                provider, ledger, _daily_limit(workspace), workspace.redactor.text
            )
            draft = model.distil(Source(exchange=_SAMPLE))
            report = SetupReport(distiller=provider.name, sample=draft.exchange_core)
        for key, value in answers.items():
            workspace.repo.run("config", "--local", "--replace-all", "--", key, value)
        ledger.chosen_since(report.distiller)
        ledger.clear_failures()
    return report


class _TrialSettings(Settings):
    def __init__(self, workspace: Workspace, answers: Mapping[str, str]) -> None:
        super().__init__(workspace.repo)
        self._answers = answers

    def values(self, key: str) -> list[str]:
        return [self._answers[key]] if key in self._answers else super().values(key)
