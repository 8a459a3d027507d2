"""Replacing implausible dates in records, such as those in the future, with "undated".

Anyone who can push notes chooses them. The records keep their dates and replay ignores them, but
the cache, which every query reads, holds only dates that can be true.
"""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from gitmem.git.commits import Commits
from gitmem.model import DAY, Memory, iso_time
from gitmem.store.records import UNDATED, Anchor, Confirm, KeyedRecord, time_of

# A clock that is set to the wrong time zone is at most this far ahead.
_CLOCK_LEAD = DAY
# No coding agent is older, so no older commit can be a rewrite of an anchored one.
_FIRST_AGENT = "2020-01-01T00:00:00Z"
# Longer than lines wait to be committed.
_LONGEST_WAIT = 90 * DAY


def horizon() -> str:
    """Return the latest time that is believable now, allowing for clocks that run ahead."""
    return iso_time(time.time() + _CLOCK_LEAD)


def believed(at: str) -> str:
    """Return a record's time, or UNDATED if it lies before 1970 or in the future."""
    return at if UNDATED <= at <= horizon() else UNDATED


def dated_memory(memory: Memory, records: Iterable[KeyedRecord]) -> Memory:
    """Return a replayed memory with the dates that can be believed."""
    confirmations = (r.at for _, r in records if isinstance(r, Confirm) and believed(r.at) == r.at)
    return replace(
        memory, created_at=believed(memory.created_at), confirmed_at=max(confirmations, default="")
    )


def dated_anchor(anchor: Anchor) -> Anchor:
    """Return an anchor with the date that can be believed."""
    at = believed(anchor.at)
    return anchor if at == anchor.at else replace(anchor, at=at)


def next_due(records: Iterable[KeyedRecord]) -> str | None:
    """Return the first of the records' times that is still in the future, if any."""
    latest = horizon()
    return min((at for _, record in records if (at := time_of(record)) > latest), default=None)


def scan_start(anchor: Anchor, commits: Commits) -> str | None:
    """Return the time from which history may hold the anchor's lines; None if it is unknown."""
    at = believed(anchor.at)
    commit = commits.get(anchor.commit)
    if commit and at < iso_time(commit.authored_at - _LONGEST_WAIT):
        at = believed(iso_time(commit.authored_at))
    return at if at >= _FIRST_AGENT else None
