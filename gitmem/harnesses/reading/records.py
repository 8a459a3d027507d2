"""Reading a transcript record by record, even while an agent appends to it."""

import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedIOBase
from itertools import takewhile
from typing import Any, BinaryIO, Generic, Self

from msgspec import Raw, Struct

from gitmem import limits, posix
from gitmem.harnesses.base import Chunk
from gitmem.harnesses.reading.session import SessionReader
from gitmem.harnesses.reading.values import ABSENT, T, decode, text_of
from gitmem.model import Exchange

MAX_LINE_BYTES = limits.TRANSCRIPT_LINE_BYTES
CHUNK_BYTES = 8 << 20
"""Exchanges are handed over after this much of a file, which bounds the memory that a read uses."""
_BUFFER_BYTES = 1 << 18
_CHECKSUM_BYTES = 1024


class Block(Struct, gc=False):
    """A part of a message in Anthropic's form, which several agents use, or in pi's."""

    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = ABSENT
    tool_use_id: str = ""
    content: Raw = ABSENT
    is_error: bool | None = None
    arguments: Any = None
    """pi's name for `input`."""


class Message(Struct, gc=False):
    content: str | list[Block] | None = None

    @property
    def blocks(self) -> list[Block]:
        content = self.content
        return [Block("text", content)] if isinstance(content, str) else content or []

    @property
    def text(self) -> str:
        return text_of([block.text for block in self.blocks])


class TranscriptFile:
    """An open JSON Lines transcript, read from where a cursor left off.

    A cursor holds the offset to resume at, how far the file had been read, and a checksum of the
    bytes before that point. A file that no longer matches it is read from the start. So is a
    compressed one, which an agent no longer appends to.
    """

    def __init__(self, path: str, cursor: str = "") -> None:
        self._is_compressed = path.endswith((".gz", ".zst"))
        self._file, self._damage = _open(path)
        self.start, self._counted = self._resume(cursor)
        self.offset = self.start
        """Where the line of the latest record begins."""
        self.end = self.start
        """Where the latest whole line ends."""
        self.unfinished = b""
        """The last line, if it has no end yet."""
        self._skipped = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def records(self, shape: type[T]) -> Iterator[T]:
        """Yield each line that decodes, and count the others. A half-written last line waits."""
        self._file.seek(self.start)
        while line := self._readline(MAX_LINE_BYTES):
            size, record = len(line), None
            if size < MAX_LINE_BYTES:
                record = decode(shape, line)
            else:
                while line and not line.endswith(b"\n"):
                    line = self._readline(_BUFFER_BYTES)
                    size += len(line)
            if record is None and not line.endswith(b"\n"):
                self.unfinished = line
                return
            self.offset, self.end = self.end, self.end + size
            if record is not None:
                yield record
            elif size >= MAX_LINE_BYTES or line.decode("utf-8-sig", "replace").strip():
                self.skip()

    def skip(self) -> None:
        """Count the latest line as broken or unknown, unless an earlier read counted it."""
        self._skipped += self.offset >= self._counted

    def chunk(self, exchanges: list[Exchange], resume_at: int) -> Chunk:
        """Return a chunk whose cursor makes the next read begin at the offset `resume_at`."""
        skipped, self._skipped = self._skipped, 0
        counted = max(self.end, self._counted)
        return Chunk(exchanges, f"{resume_at}:{counted}:{self._checksum(counted)}", skipped)

    def _readline(self, limit: int) -> bytes:
        """Return the next line. Damage to a compressed file ends it, and counts as one line."""
        try:
            return self._file.readline(limit)
        except self._damage:
            self._skipped += 1
            return b""

    def _resume(self, cursor: str) -> tuple[int, int]:
        try:
            start, counted, checksum = map(int, cursor.split(":"))
        except ValueError:
            return 0, 0
        if self._is_compressed:
            return 0, counted
        fits = 0 <= start <= counted <= os.fstat(self._file.fileno()).st_size
        return (start, counted) if fits and checksum == self._checksum(counted) else (0, 0)

    def _checksum(self, end: int) -> int:
        size = 0 if self._is_compressed else min(end, _CHECKSUM_BYTES)
        return zlib.crc32(posix.read_at(self._file.fileno(), end - size, size))


def _open(path: str) -> tuple[BufferedIOBase | BinaryIO, tuple[type[Exception], ...]]:
    """Open a file, decompressing it by its suffix. Also return the errors that mean damage."""
    if path.endswith(".gz"):
        import gzip

        return gzip.open(path), (EOFError, gzip.BadGzipFile, zlib.error)
    if path.endswith(".zst"):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return zstd.open(path), (EOFError, zstd.ZstdError)
    return open(path, "rb", _BUFFER_BYTES), ()


def records(path: str, shape: type[T]) -> Iterator[T]:
    """Yield a transcript's records from its start, or nothing if it has been deleted."""
    with suppress(FileNotFoundError), TranscriptFile(path) as log:
        yield from log.records(shape)


class RecordReader(SessionReader, Generic[T]):
    """Reads a transcript record by record. A subclass names their type and writes `handle`.

    A read resumes at the line that opened the last request, so a subclass must keep no state from
    one request to the next.
    """

    shape: type[T]
    log: TranscriptFile
    """The transcript that is being read."""
    has_unfinished_turn = False
    """Set if a closed turn may still gain work. The next read then resumes at that turn."""

    def handle(self, record: T) -> None:
        """Open a turn with a record, or add it to the current one."""
        raise NotImplementedError

    def records_so_far(self) -> Iterator[T]:
        """Yield the records again, from the first through the one being handled, for a rewind."""
        with TranscriptFile(self.location) as log:
            yield from takewhile(lambda _: log.offset <= self.log.offset, log.records(self.shape))

    def read(self, cursor: str) -> Iterator[Chunk]:
        """Yield a JSON Lines file's exchanges from a cursor on; none if it has been deleted."""
        with suppress(FileNotFoundError), TranscriptFile(self.location, cursor) as log:
            self.log = log
            resume_at = opened_at = handed_over = log.start
            request = None
            for record in log.records(self.shape):
                before = self.turn
                self.handle(record)
                if self.turn is not before:
                    opened_at = log.offset
                # A request and the turns that carry it on must come in one chunk.
                if self.turn is not request and self.turn and self.turn.begins_work:
                    request = self.turn
                    resume_at = resume_at if self.has_unfinished_turn else opened_at
                    if log.offset - handed_over > CHUNK_BYTES:
                        handed_over = log.offset
                        yield log.chunk(self.drain(), resume_at)
            self.close()
            yield log.chunk(self.drain(), resume_at)

    def document(self, items: Iterable[bytes | Raw] | None, cursor: str) -> Chunk:
        """Return the exchanges of a file that is rewritten whole. `items` is None if it is broken.

        The cursor only counts the items, so that a broken one is not counted again.
        """
        if items is None:
            return Chunk([], "unreadable", skipped=int(cursor != "unreadable"))
        counted, count, skipped = int(cursor) if cursor.isdecimal() else 0, 0, 0
        for count, item in enumerate(items, start=1):
            if record := decode(self.shape, item):
                self.handle(record)
            else:
                skipped += count > counted
        self.close()
        return Chunk(self.drain(), str(count), skipped)
