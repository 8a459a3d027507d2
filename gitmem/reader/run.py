"""Sending the waiting sessions to a model, a few at once. A failure changes nothing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Literal, NamedTuple

from msgspec import Struct

from gitmem.config import Settings
from gitmem.errors import BusyError, LociError
from gitmem.locks import file_lock
from gitmem.model import Memory
from gitmem.reader.answer import parse
from gitmem.reader.files import Failure
from gitmem.reader.findings import Findings
from gitmem.reader.models.choice import NO_MODEL, is_configured, providers
from gitmem.reader.models.ledger import FILE_NAME, Ledger, ModelUsage, daily_tokens
from gitmem.reader.models.provider import (
    ANSWER_TOKENS,
    ModelError,
    Provider,
    Reply,
    UnavailableError,
)
from gitmem.reader.request import Request, RequestWriter, instructions
from gitmem.reader.session import Sessions, Waiting
from gitmem.workspace import Workspace

_Mode = Literal["asked", "background", "dry"]
PAUSES = (1.0, 4.0)
"""In seconds, before each further try of a request."""
# Limits on what a model may cost. They are cautious choices, not measurements.
_AT_ONCE = 3
_TRIES_PER_SESSION = 3
_FAILURES_IN_A_ROW = 3
_LONGEST_WAIT, _SHORTEST_PAUSE = 30, 900
_MORE_ROOM = 3
_IDLE_SECONDS = 1800
# A worker that finds nothing to read lets go of the lock by then.
_LOCK_SECONDS = 5
# The worker indexes nothing while it waits for a model, and looks only so far back.
_BACKGROUND_SESSIONS, _BACKGROUND_SECONDS = 6, 30 * 86_400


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
    daily_limit: int
    notices: tuple[str, ...] = ()


def distill(
    workspace: Workspace,
    *,
    limit: int | None = 20,
    dry_run: bool = False,
    sessions: tuple[str, ...] = (),
) -> DistillReport:
    """Have the model read up to `limit` sessions. Raise if it cannot be reached at all."""
    with closing(Run(workspace, workspace.settings, "dry" if dry_run else "asked")) as run:
        due = run.due(run.sessions.chosen(sessions))[:limit]
        if dry_run:
            requests = (r for each in due for r in run.writer.requests(each))
            return run.report(*(ModelRequest(request.id, request.text) for request in requests))
        with file_lock(workspace.state_dir / "distill.lock", wait=_LOCK_SECONDS):
            run.read(due)
        if isinstance(run.stopped_by, UnavailableError) and not (run.finished or run.failed):
            raise run.stopped_by
        return run.report()


def in_background(workspace: Workspace, events: frozenset[str]) -> None:
    """Read a few recent sessions that have had a commit or are idle, within the day's tokens."""
    settings, now = workspace.settings, time.time()
    if not is_configured(settings):
        if (workspace.state_dir / FILE_NAME).exists():
            with closing(Ledger(workspace.state_dir)) as ledger:
                ledger.chosen_since(NO_MODEL)
        return
    lock = file_lock(workspace.state_dir / "distill.lock", wait=0)
    with suppress(BusyError), lock, closing(Run(workspace, settings, "background")) as run:
        since = run.ledger.chosen_since(run.name)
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


class _Job(NamedTuple):
    """One try of one request."""

    provider: Provider
    request: Request
    rest: Iterator[Request]
    """The further parts of its session."""
    tries: int = 0
    answer_tokens: int = ANSWER_TOKENS


class Run:
    """Threads do nothing but wait for the model. Requests are made, and answers stored, here."""

    def __init__(self, workspace: Workspace, settings: Settings, mode: _Mode = "asked") -> None:
        self._workspace, self._in_background = workspace, mode == "background"
        self.sessions = Sessions(workspace)
        self.writer = RequestWriter(self.sessions)
        self.providers = providers(settings) if is_configured(settings) or mode != "dry" else {}
        auto = "model:auto" if is_configured(settings) else ""
        self.name = self.providers[""].name if "" in self.providers else auto
        self._daily_limit = int(settings.number("loci.distillDailyLimit", 0))
        self._has_daily_limit = bool(settings.text("loci.distillDailyLimit"))
        self._daily_tokens = daily_tokens(settings) if self._in_background else None
        self.ledger = Ledger(workspace.state_dir)
        self._results: SimpleQueue[tuple[_Job, int, Reply | Exception]] = SimpleQueue()
        self._threads: dict[int, Thread] = {}
        self._in_a_row = 0
        self._summarised: list[str] = []
        self.finished = 0
        self.failed: list[Failure] = []
        self.stopped_by: LociError | None = None
        """What ended the run early."""

    def close(self) -> None:
        for provider in self.providers.values():
            provider.close()
        for thread in self._threads.values():
            thread.join(1)  # After Ctrl-C, it has an agent's folder to remove.
        self.ledger.close()

    def provider_for(self, session: Waiting) -> Provider | None:
        return self.providers.get("") or self.providers.get(session.harness)

    def due(self, sessions: Sequence[Waiting]) -> list[Waiting]:
        """Return the sessions that can be sent. Those that failed go last, to hold up no others."""
        failures = self.ledger.failures(self.name)
        paused = self.ledger.paused() if self._in_background else ()
        able = (s for s in sessions if (p := self.provider_for(s)) and p.name not in paused)
        due = (each for each in able if failures.get(each.session, 0) < _TRIES_PER_SESSION)
        return sorted(due if self.name else sessions, key=lambda s: failures.get(s.session, 0))

    def read(self, sessions: Sequence[Waiting]) -> None:
        self.ledger.chosen_since(self.name)
        with self._workspace.progress(sessions, "Reading sessions") as ticks:
            for session in ticks:
                if provider := self.provider_for(session):
                    self._go_on(provider, self.writer.requests(session))
                # One request comes first, to show that the model is there and answers well.
                while len(self._threads) >= (_AT_ONCE if self.finished else 1):
                    self._take_result()
                if self.stopped_by:
                    break
            while self._threads:
                self._take_result()

    def report(self, *would_send: ModelRequest) -> DistillReport:
        notices = []
        if error := self.stopped_by:
            notices.append("; ".join(filter(None, [f"stopped: {error.message}", error.hint])))
        sessions = self.sessions.waiting()
        able = [each for each in sessions if self.provider_for(each) or not self.name]
        due = self.due(sessions)
        if given_up := len(able) - len(due):
            notices.append(
                f"sessions left alone after {_TRIES_PER_SESSION} failures: {given_up};"
                " `git loci distill --setup` gives them another chance"
            )
        if others := len(sessions) - len(able):
            notices.append(
                f"sessions whose own agents cannot read them here: {others};"
                " name one model for all with `git loci distill --setup`"
            )
        return DistillReport(
            distiller=self.name,
            sessions=self.finished,
            memories=tuple(filter(None, map(self._workspace.cache.get, self._summarised))),
            failed=tuple(self.failed),
            would_send=would_send,
            remaining=len(due),
            today=self.ledger.usage(today=True),
            total=self.ledger.usage(today=False),
            daily_limit=self._daily_limit,
            notices=tuple(notices),
        )

    def _go_on(self, provider: Provider, parts: Iterator[Request]) -> None:
        if request := next(parts, None):
            self._start(_Job(provider, request, parts))
        else:
            self.finished += 1

    def _start(self, job: _Job, delay: float = 0) -> None:
        self.stopped_by = self.stopped_by or self._limit_reached(job.request)
        if self.stopped_by:
            return
        entry = self.ledger.add_request(job.provider.name, job.request.tokens)

        def ask() -> None:
            time.sleep(delay)
            outcome: Reply | Exception
            try:
                outcome = job.provider.ask(instructions(), job.request.text, job.answer_tokens)
            except Exception as error:
                outcome = error
            self._results.put((job, entry, outcome))

        self._threads[entry] = Thread(target=ask, daemon=True)
        self._threads[entry].start()

    def _limit_reached(self, request: Request) -> LociError | None:
        today = self.ledger.usage(today=True)
        if self._has_daily_limit and today.requests >= self._daily_limit:
            message = f"the limit of {self._daily_limit} requests a day is reached"
            return LociError(message, "go on tomorrow, or raise loci.distillDailyLimit")
        if self._daily_tokens is not None and today.tokens + request.tokens > self._daily_tokens:
            return LociError("today's tokens are used up")
        return None

    def _take_result(self) -> None:
        job, entry, outcome = self._results.get()
        del self._threads[entry]
        try:
            if isinstance(outcome, Exception):
                raise outcome
            self.ledger.note_tokens(entry, outcome)
            if outcome.is_cut_off:
                job = job._replace(answer_tokens=job.answer_tokens * _MORE_ROOM)
                raise ModelError("the model ran out of tokens for its answer", retry_after=0)
            self._store(job, outcome.text)
        except ModelError as error:
            if isinstance(error, UnavailableError):
                self.ledger.refund(entry)
            self._retry_or_fail(job, error)
        except Exception:
            # An answer that cannot be stored must not be paid for again and again.
            self.ledger.note_failure(job.request.session, self.name)
            raise
        else:
            self._in_a_row = 0
            self.ledger.clear_failures(job.request.session)
            self._go_on(job.provider, job.rest)

    def _retry_or_fail(self, job: _Job, error: ModelError) -> None:
        wait = error.retry_after
        if wait is not None and wait <= _LONGEST_WAIT and job.tries < len(PAUSES):
            self._start(job._replace(tries=job.tries + 1), max(wait, PAUSES[job.tries]))
        elif isinstance(error, UnavailableError):
            if wait is not None:
                self.ledger.pause(job.provider.name, max(wait, _SHORTEST_PAUSE))
            self.stopped_by = error
        else:
            self.ledger.note_failure(job.request.session, self.name)
            self.failed.append(Failure(job.request.id, error.message))
            self._in_a_row += 1
            if self._in_a_row == _FAILURES_IN_A_ROW:
                self.stopped_by = LociError(f"{self._in_a_row} failures in a row", error.hint)

    def _store(self, job: _Job, text: str) -> None:
        workspace, answer = self._workspace, parse(text)
        read = {turn.id: turn.reading for turn in job.request.turns}
        with workspace.writing(exclusive=True):
            # Meanwhile a person may have corrected or forgotten something.
            session = self.sessions.turns(job.request.session)
            if not read.keys() <= {turn.id for turn in session}:
                raise ModelError("a turn was forgotten while the model was reading it")
            findings = Findings(self.sessions)
            findings.add(answer, job.provider.name, session, read)
            self._summarised += findings.write()
