"""Sending the waiting sessions to a model, a few at once. A failure changes nothing."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import count
from math import inf

from msgspec import Struct

from gitmem.errors import BusyError, LociError
from gitmem.locks import file_lock, on_long_wait
from gitmem.model import DAY, Memory
from gitmem.reader.answer import parse
from gitmem.reader.files import Failure
from gitmem.reader.findings import Findings
from gitmem.reader.models.choice import NO_MODEL, Choice, chosen, is_configured
from gitmem.reader.models.ledger import FILE_NAME, Ledger, ModelUsage, daily_tokens
from gitmem.reader.models.provider import ANSWER_TOKENS, ModelError, Provider, UnavailableError
from gitmem.reader.request import Request, RequestWriter, instructions
from gitmem.reader.session import Sessions, Waiting
from gitmem.workspace import Workspace

PAUSES = (1.0, 4.0)
"""In seconds, before each further try of a request."""
# Limits on what a model may cost. They are cautious choices, not measurements.
_AT_ONCE = 3
_TRIES_PER_SESSION = 3
_FAILURES_IN_A_ROW = 3
_LONGEST_WAIT, _SHORTEST_PAUSE = 30, 900
_MORE_ROOM = 3
_IDLE_SECONDS = 1800
_POLL_SECONDS, _SILENT_TRIES = 0.1, 20
# A worker that finds nothing to read lets go of the lock by then.
_LOCK_SECONDS = 5
# The worker indexes nothing while it waits for a model, and looks only so far back.
_BACKGROUND_SESSIONS, _BACKGROUND_SECONDS = 6, 30 * DAY


class ModelRequest(Struct, frozen=True):
    id: str
    text: str


class DistillReport(Struct, frozen=True, kw_only=True):
    distiller: str
    sessions: int = 0
    """How many were read to their end."""
    memories: tuple[Memory, ...] = ()
    """Those that got a new summary, as they are now."""
    failed: tuple[Failure, ...] = ()
    would_send: tuple[ModelRequest, ...] = ()
    remaining: int
    """The sessions that still wait."""
    today: ModelUsage
    total: ModelUsage


def distill(
    workspace: Workspace,
    *,
    limit: int | None = 20,
    dry_run: bool = False,
    sessions: tuple[str, ...] = (),
) -> DistillReport:
    """Have the model read up to `limit` sessions. Raise if it cannot be reached at all."""
    settings = workspace.settings
    choice = chosen(settings) if is_configured(settings) or not dry_run else Choice("", {})
    with closing(Ledger(workspace.state_dir)) as ledger:
        run = _Run(workspace, choice, ledger)
        due = run.due(run.sessions.chosen(sessions))[:limit]
        if dry_run:
            return run.report(*(ModelRequest(r.id, r.text) for r in run.writer.requests(due)))
        with file_lock(workspace.state_dir / "distill.lock", wait=_LOCK_SECONDS):
            run.read(due)
        if isinstance(run.stopped_by, UnavailableError) and not (run.finished or run.failed):
            raise run.stopped_by
        return run.report()


def in_background(workspace: Workspace) -> None:
    """Read a few recent sessions that have had a commit or are idle, within the day's tokens."""
    settings, now = workspace.settings, time.time()
    if not (is_configured(settings) or (workspace.state_dir / FILE_NAME).exists()):
        return
    choice = chosen(settings) if is_configured(settings) else Choice(NO_MODEL, {})
    lock = file_lock(workspace.state_dir / "distill.lock", wait=0)
    with suppress(BusyError), lock, closing(Ledger(workspace.state_dir)) as ledger:
        since, paused = ledger.chosen_since(choice.name), ledger.paused()
        ready = {key: each for key, each in choice.providers.items() if each.name not in paused}
        if not ready:
            return
        run = _Run(workspace, Choice(choice.name, ready), ledger, daily_tokens(settings))
        ripe = [
            each
            for each in run.sessions.waiting(now - _BACKGROUND_SECONDS)
            if each.ended_at > since or each.was_begun
            if each.has_new_commit or each.ended_at < now - _IDLE_SECONDS
        ]
        run.read(run.due(ripe)[:_BACKGROUND_SESSIONS])
        if isinstance(run.stopped_by, ModelError):
            raise run.stopped_by
        if run.failed and not run.finished:
            raise LociError(run.failed[-1].reason, "try `git loci distill`")


class _Run:
    """Reads sessions within the limits on cost, and keeps count of how that went."""

    def __init__(
        self, workspace: Workspace, choice: Choice, ledger: Ledger, daily_tokens: float = inf
    ) -> None:
        self._workspace, self._choice, self._ledger = workspace, choice, ledger
        self.sessions = Sessions(workspace)
        self.writer = RequestWriter(self.sessions)
        settings, key = workspace.settings, "loci.distillDailyLimit"
        self._daily_requests = int(settings.number(key, 0)) if settings.text(key) else inf
        self._daily_tokens = daily_tokens
        self._in_a_row = 0
        self._summarised: list[str] = []
        self.finished = 0
        self.failed: list[Failure] = []
        self.stopped_by: LociError | None = None
        """What ended the run early."""

    def due(self, sessions: Sequence[Waiting]) -> list[Waiting]:
        """Return the sessions that can be sent. Those that failed go last, to hold up no others."""
        failures = self._ledger.failures(self._choice.name)
        due = (s for s in self._readable(sessions) if failures[s.session] < _TRIES_PER_SESSION)
        return sorted(due, key=lambda each: failures[each.session])

    def read(self, sessions: Sequence[Waiting]) -> None:
        self._ledger.chosen_since(self._choice.name)
        with closing(self._workspace.progress(sessions, "Reading sessions")) as ticks:
            asyncio.run(self._read_all(ticks))

    def report(self, *would_send: ModelRequest) -> DistillReport:
        notices = self._workspace.notices
        if error := self.stopped_by:
            notices.append(f"stopped: {error.with_hint()}")
        sessions = self.sessions.waiting()
        readable, due = self._readable(sessions), self.due(sessions)
        if given_up := len(readable) - len(due):
            notices.append(
                f"sessions left alone after {_TRIES_PER_SESSION} failures: {given_up};"
                " `git loci distill --setup` gives them another chance"
            )
        if others := len(sessions) - len(readable):
            notices.append(
                f"sessions whose own agents cannot read them here: {others};"
                " name one model for all with `git loci distill --setup`"
            )
        return DistillReport(
            distiller=self._choice.name,
            sessions=self.finished,
            memories=tuple(filter(None, map(self._workspace.cache.get, self._summarised))),
            failed=tuple(self.failed),
            would_send=would_send,
            remaining=len(due),
            today=self._ledger.usage(today=True),
            total=self._ledger.usage(today=False),
        )

    def _readable(self, sessions: Sequence[Waiting]) -> list[Waiting]:
        """Return the sessions that have a provider, or all for a dry run with no model."""
        choice = self._choice
        return [each for each in sessions if choice.provider_for(each.harness) or not choice.name]

    async def _read_all(self, sessions: Iterator[Waiting]) -> None:
        async def work(*, alone: bool = False) -> None:
            for session in sessions:
                await self._read_session(session)
                if self.stopped_by or (alone and self.finished):
                    break

        # One session comes first, to show that the model is there and answers well.
        await work(alone=True)
        if not self.stopped_by:
            await asyncio.gather(*(work() for _ in range(_AT_ONCE)))

    async def _read_session(self, session: Waiting) -> None:
        provider = self._choice.provider_for(session.harness)
        for request in self.writer.requests([session]):
            if not (provider and await self._read_part(provider, request)):
                return
            self._in_a_row = 0
            self._ledger.clear_failures(session.session)
        self.finished += 1

    async def _read_part(self, provider: Provider, request: Request) -> bool:
        """Send a request, again after passing trouble. Return whether its answer was stored."""
        answer_tokens, pauses = ANSWER_TOKENS, list(PAUSES)
        while self._may_send(request):
            entry = self._ledger.add_request(provider.name, request.tokens)
            try:
                reply = await provider.ask(instructions(), request.text, answer_tokens)
                self._ledger.note_tokens(entry, reply)
                if reply.is_cut_off:
                    answer_tokens *= _MORE_ROOM
                    raise ModelError("the model ran out of tokens for its answer", retry_after=0)
                await self._wait_for_import()
                self._store(request, reply.text, provider.name)
                return True
            except ModelError as error:
                if isinstance(error, UnavailableError):
                    self._ledger.refund(entry)
                if error.retry_after is None or error.retry_after > _LONGEST_WAIT or not pauses:
                    self._give_up(provider, request, error)
                    break
                await asyncio.sleep(max(error.retry_after, pauses.pop(0)))
            except Exception:
                # An answer that cannot be stored must not be paid for again and again.
                self._ledger.note_failure(request.session, self._choice.name)
                raise
        return False

    async def _wait_for_import(self) -> None:
        """Wait until no import runs. To block on its lock would time out the other requests."""
        for tries in count():
            with suppress(BusyError), self._workspace.ingest_lock(wait=0):
                return
            if tries == _SILENT_TRIES and (tell := on_long_wait.get()):
                tell("waiting for an import to end")
            await asyncio.sleep(_POLL_SECONDS)

    def _may_send(self, request: Request) -> bool:
        today = self._ledger.usage(today=True)
        if self.stopped_by:
            return False
        if today.requests >= self._daily_requests:
            message = f"the limit of {self._daily_requests} requests a day is reached"
            self.stopped_by = LociError(message, "go on tomorrow, or raise loci.distillDailyLimit")
        elif today.tokens + request.tokens > self._daily_tokens:
            self.stopped_by = LociError("today's tokens are used up")
        return not self.stopped_by

    def _give_up(self, provider: Provider, request: Request, error: ModelError) -> None:
        if isinstance(error, UnavailableError):
            if error.retry_after is not None:
                self._ledger.pause(provider.name, max(error.retry_after, _SHORTEST_PAUSE))
            self.stopped_by = error
            return
        self._ledger.note_failure(request.session, self._choice.name)
        self.failed.append(Failure(request.id, error.message))
        self._in_a_row += 1
        if self._in_a_row == _FAILURES_IN_A_ROW:
            self.stopped_by = LociError(f"{self._in_a_row} failures in a row", error.hint)

    def _store(self, request: Request, text: str, name: str) -> None:
        workspace, answer = self._workspace, parse(text)
        read = {turn.id: turn.reading for turn in request.turns}
        with workspace.writing(exclusive=True):
            # Meanwhile a person may have corrected or forgotten something.
            session = self.sessions.turns(request.session)
            if not read.keys() <= {turn.id for turn in session}:
                raise ModelError("a turn was forgotten while the model was reading it")
            findings = Findings(self.sessions, name)
            findings.add(answer, session, read)
            self._summarised += findings.write()
