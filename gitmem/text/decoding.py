"""Reading what users give us, however their tools saved it."""

from pathlib import Path
from typing import IO

from gitmem.errors import LociError
from gitmem.limits import MB


def read_text(limit: int, path: Path) -> str:
    """Return a file's text. Fail if it is too large, is no text, or cannot be read."""
    try:
        with path.open("rb") as file:
            return decoded(read_at_most(limit, file, str(path)), str(path))
    except OSError as error:
        raise LociError(f"cannot read {path}: {error.strerror}") from None


def read_at_most(limit: int, file: IO[bytes], name: str, start: bytes = b"") -> bytes:
    """Return a file, whose `start` was read already. Fail as soon as it proves too large."""
    pieces = [start]
    # In pieces, since `read(limit)` would reserve that much memory at once.
    while piece := file.read(MB):
        pieces.append(piece)
        if sum(map(len, pieces)) > limit:
            raise LociError(f"{name} is larger than {limit // MB} MB", "is it the right file?")
    return b"".join(pieces)


def decoded(content: bytes, name: str) -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes, with no BOM and with plain newlines."""
    import json

    try:
        return _with_plain_newlines(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        line = _with_plain_newlines(before).count("\n") + 1
        encoding = error.encoding.upper().removesuffix("-LE").removesuffix("-BE")
        raise LociError(f"{name}: line {line}: the text is not {encoding}") from None


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
