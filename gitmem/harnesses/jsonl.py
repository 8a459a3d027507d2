"""Our own format, through which any tool can feed us. docs/capture.md defines it."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, data_home, transcripts
from gitmem.harnesses.base import Chunk, Session

RESUME = ()


def hook_spec() -> None:
    return None


def sessions() -> Iterator[Session]:
    store = configured("LOCI_SESSIONS_DIR", os.path.join(data_home(), "git-loci", "sessions"))
    return transcripts(store, ".jsonl", depth=1)


def folder(session: Session) -> str | None:
    """Each line names its own folder, so a file may concern any repository."""
    return os.sep


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._feed_reader import read_feed

    return read_feed(session.location, cursor)
