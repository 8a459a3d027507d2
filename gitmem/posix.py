"""The calls that only POSIX systems have. A port to another system starts here."""

import fcntl
import os


def lock(descriptor: int, *, wait: bool) -> bool:
    """Take an exclusive lock on an open file. Return False if it is held and `wait` is False."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def user_id() -> int:
    return os.geteuid()
