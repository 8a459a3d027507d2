"""The calls that only POSIX systems have. A port to another system starts here."""

import fcntl
import os
import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn


def lock(descriptor: int, *, wait: bool) -> bool:
    """Take an exclusive lock on an open file. Return False if it is held and `wait` is False."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def detach() -> None:
    """Leave the terminal, so that closing it or pressing Ctrl-C does not end this process."""
    with suppress(PermissionError):
        os.setsid()


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def end_group(pid: int, *, gently: bool = False) -> None:
    """End a process that was started in a session of its own, and all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


@contextmanager
def deadline(seconds: int, error: type[BaseException]) -> Iterator[None]:
    """Raise `error` in the main thread, wherever it is, once the time is up."""

    def give_up(*_: object) -> NoReturn:
        raise error

    earlier = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


def readable(pipes: list[int], seconds: float) -> list[int]:
    """Return the pipes that have something to read, waiting this long for the first."""
    return select.select(pipes, [], [], seconds)[0]


def read_at(descriptor: int, offset: int, size: int) -> bytes:
    """Read from an open file without moving its position."""
    return os.pread(descriptor, size, offset)


def give_owner(descriptor: int, like: os.stat_result) -> None:
    """Give an open file the owner of another, if this user may."""
    with suppress(PermissionError):
        os.fchown(descriptor, like.st_uid, like.st_gid)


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
