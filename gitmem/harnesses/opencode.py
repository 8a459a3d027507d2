"""OpenCode: the sessions in its databases. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import data_home, entries
from gitmem.harnesses.base import Chunk, Session


def sessions() -> Iterator[Session]:
    home = os.path.join(data_home(), "opencode")
    names = [entry.name for entry in entries(home)]
    names = [name for name in names if name.startswith("opencode") and name.endswith(".db")]
    names.append(os.environ.get("OPENCODE_DB") or "opencode.db")
    for path in dict.fromkeys(os.path.join(home, name) for name in names):
        if os.path.isfile(path):
            from gitmem.harnesses._opencode_store import stamps

            yield from (Session(f"{path}#{id}", stamp) for id, stamp in stamps(path).items())


def folder(session: Session) -> str | None:
    from gitmem.harnesses._opencode_store import first_folder

    path, _, id = session.location.rpartition("#")
    return first_folder(path, id)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._opencode_reader import read_session

    path, _, id = session.location.rpartition("#")
    return read_session(path, id, cursor)
