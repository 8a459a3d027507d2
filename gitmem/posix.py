"""The calls that only POSIX systems have. A port to another system starts here."""

import fcntl
import os
from contextlib import suppress


def lock(descriptor: int, *, wait: bool) -> bool:
    """Take an exclusive lock on an open file. Return False if it is held and `wait` is False."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def user_at_port(port: int, peer_port: int) -> int | None:
    """Return whose local TCP socket has these ports. Only Linux tells; elsewhere it is None."""
    for table in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{table}") as rows:
            for _, here, there, _, _, _, _, user, *_ in map(str.split, rows):
                if here.endswith(f":{port:04X}") and there.endswith(f":{peer_port:04X}"):
                    return int(user)
    return None


def user_id() -> int:
    return os.geteuid()
