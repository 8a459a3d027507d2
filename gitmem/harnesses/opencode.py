"""OpenCode: the sessions in its databases. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, data_home, entries
from gitmem.harnesses.base import Chunk, HookSpec, Session

RESUME = ("opencode", "--session")

_UNREADABLE = "unreadable"


def hook_spec() -> HookSpec:
    plugins = os.path.join(configured("XDG_CONFIG_HOME", "~/.config"), "opencode", "plugins")
    return HookSpec(os.path.join(plugins, "git-loci.js"), plugin="opencode.js")


def sessions() -> Iterator[Session]:
    home = os.path.join(data_home(), "opencode")
    names = [entry.name for entry in entries(home)]
    names = [name for name in names if name.startswith("opencode") and name.endswith(".db")]
    names.append(os.environ.get("OPENCODE_DB") or "opencode.db")
    for path in dict.fromkeys(os.path.join(home, name) for name in names):
        if os.path.isfile(path):
            yield from _sessions_in(path)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._opencode_store import first_folder

    if session.stamp == _UNREADABLE:
        return os.sep
    path, _, id = session.location.rpartition("#")
    return first_folder(path, id)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._opencode_reader import read_session
    from gitmem.harnesses._opencode_store import stamps

    if session.stamp == _UNREADABLE:
        stamps(session.location)
        return iter(())
    path, _, id = session.location.rpartition("#")
    return read_session(path, id, cursor)


def _sessions_in(path: str) -> list[Session]:
    import sqlite3

    from gitmem.harnesses._opencode_store import stamps

    try:
        return [Session(f"{path}#{id}", stamp) for id, stamp in stamps(path).items()]
    except sqlite3.Error:
        # This stands for the whole database: reading it fails again, where the user is told why.
        return [Session(path, _UNREADABLE)]
