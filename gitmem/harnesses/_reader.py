"""What readers have in common: cutting a stream of records into exchanges."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import ValidationError, convert
from msgspec.json import Decoder

from gitmem.harnesses._jsonl import Log
from gitmem.harnesses.base import Chunk, exchange_id
from gitmem.harnesses.turn import MAX_PROMPT, Turn, tidy
from gitmem.model import LAST_SECOND, Exchange

T = TypeVar("T")

_CHUNK_BYTES = 8 << 20


class Origin(NamedTuple):
    """What holds for a whole transcript."""

    harness: str
    session: str
    cwd: str
    branch: str = ""
    delegated: bool = False
    """A subagent's: its prompts are another agent's words, and `session` is that agent's."""


class Turns:
    """The turn at hand, and the exchanges that are ready to be handed over."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.turn: Turn | None = None
        self._closed: list[Exchange] = []

    def open(self, at: float, *identity: str) -> Turn:
        """Begin a turn. Its identity must be the same in every copy of the session."""
        self.close()
        harness, session, cwd, branch, _ = self.origin
        id = exchange_id(harness, *identity)
        self.turn = Turn(id=id, harness=harness, session=session, at=at, cwd=cwd, branch=branch)
        return self.turn

    def current(self, at: float) -> Turn:
        """The turn at hand. Work that no prompt led up to still counts, so it gets one."""
        turn = self.turn or self.open(at, self.origin.cwd, repr(at))
        turn.touch(at)
        return turn

    def close(self) -> None:
        turn, self.turn = self.turn, None
        if turn is None:
            return
        if self.origin.delegated:
            turn.plan(turn.prompt)
            turn.prompt = ""
        exchange = turn.exchange()
        if self.origin.delegated:
            # What a subagent only found out reaches the user through its parent's reply.
            matters = bool(exchange.edits or exchange.commit_calls)
        else:
            # A command that the harness handles itself, such as /clear, is no conversation.
            matters = turn.answered or bool(turn.prompt and not turn.prompt.startswith("/"))
        if matters:
            self._closed.append(exchange)

    def drain(self) -> list[Exchange]:
        closed, self._closed = self._closed, []
        return closed


class LogReader(Turns, Generic[T]):
    """Reads a JSON Lines transcript.

    A read resumes at the line that opened the last turn, so a subclass may keep no state from one
    turn to the next.
    """

    decoder: Decoder[T]
    log: Log
    """The transcript that `chunks` is reading."""

    def take(self, record: T) -> None:
        raise NotImplementedError

    def chunks(self, path: str, cursor: str) -> Iterator[Chunk]:
        with suppress(FileNotFoundError), Log(path, cursor) as log:
            self.log = log
            resume_at = handed_over = log.start
            for record in log.records(self.decoder):
                before = self.turn
                self.take(record)
                if self.turn is not before:
                    resume_at = log.offset
                    if resume_at - handed_over > _CHUNK_BYTES:
                        handed_over = resume_at
                        yield log.chunk(self.drain(), resume_at)
            self.close()
            yield log.chunk(self.drain(), resume_at)


def records(path: str, decoder: Decoder[T]) -> Iterator[T]:
    """A transcript from its start, to find its header. Nothing if it has been deleted."""
    with suppress(FileNotFoundError), Log(path) as log:
        yield from log.records(decoder)


def words(text: str) -> str:
    """A prompt without what we injected. Empty if nothing else is in it."""
    return tidy(text, MAX_PROMPT)


def from_milliseconds(time: float | None) -> float:
    """Epoch seconds; 0 if it is no time that a calendar has."""
    return time / 1000 if time and 0 < time / 1000 < LAST_SECOND else 0.0


def shaped(value: Any, shape: type[T]) -> T:
    """A value whose shape depends on a tool's name. If it is another, every field is empty."""
    try:
        return convert(value, shape)
    except ValidationError:
        return shape()


def text_of(content: Any) -> str:
    """The text of a field that is a string, a block or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        content = None if content.get("thought") else content.get("text")
    return content if isinstance(content, str) else ""
