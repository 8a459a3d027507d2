"""Streaming a JSON Lines file that another program is still appending to."""

import codecs
import json
import os
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO, Self, TypeVar

from msgspec import DecodeError, Raw, ValidationError
from msgspec.json import Decoder

from gitmem.harnesses.base import Chunk
from gitmem.model import Exchange

T = TypeVar("T")

MAX_LINE_BYTES = 48 << 20
_BUFFER_BYTES = 1 << 18
_CHECKED_BYTES = 1024
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(decoder: Decoder[T], data: bytes | Raw) -> T | None:
    """Decode JSON, mending what is wrong only with its text. None if it is broken or misshapen."""
    try:
        return decoder.decode(data)
    except (ValidationError, RecursionError):
        return None
    except (DecodeError, UnicodeError):
        pass
    try:
        text = bytes(data).removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        mended = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
        return decoder.decode(_SURROGATE.sub("\ufffd", mended))
    except (DecodeError, ValueError, RecursionError):
        return None


class Log:
    """An open transcript, read from where a cursor left off.

    A cursor holds the offset to resume at, how far the file had been read, and a checksum of the
    bytes before that point. A file that no longer matches it is read from the start.
    """

    def __init__(self, path: str, cursor: str = "") -> None:
        self._file: BinaryIO = open(path, "rb", _BUFFER_BYTES)  # noqa: SIM115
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

    def records(self, decoder: Decoder[T]) -> Iterator[T]:
        """Each line that decodes. The others are counted, but a half-written last one waits."""
        self._file.seek(self.start)
        while line := self._file.readline(MAX_LINE_BYTES):
            size, record = len(line), None
            if size < MAX_LINE_BYTES:
                record = decode(decoder, line)
            else:
                while line and not line.endswith(b"\n"):
                    line = self._file.readline(_BUFFER_BYTES)
                    size += len(line)
            if record is None and not line.endswith(b"\n"):
                self.unfinished = line
                return
            self.offset, self.end = self.end, self.end + size
            if record is not None:
                yield record
            elif size >= MAX_LINE_BYTES or line.removeprefix(codecs.BOM_UTF8).strip():
                self.skip()

    def skip(self) -> None:
        """Count the latest line as broken or unknown, unless an earlier read did."""
        self._skipped += self.offset >= self._counted

    def chunk(self, exchanges: list[Exchange], resume_at: int) -> Chunk:
        """Hand over exchanges, with a cursor at the line from which the next read must begin."""
        skipped, self._skipped = self._skipped, 0
        counted = max(self.end, self._counted)
        return Chunk(exchanges, f"{resume_at}:{counted}:{self._checksum(counted)}", skipped)

    def _resume(self, cursor: str) -> tuple[int, int]:
        try:
            start, counted, checksum = map(int, cursor.split(":"))
        except ValueError:
            return 0, 0
        fits = 0 <= start <= counted <= os.fstat(self._file.fileno()).st_size
        return (start, counted) if fits and checksum == self._checksum(counted) else (0, 0)

    def _checksum(self, end: int) -> int:
        size = min(end, _CHECKED_BYTES)
        return zlib.crc32(os.pread(self._file.fileno(), size, end - size))
