"""Dates, in the spellings that git takes."""

import time
from datetime import date, datetime

from gitmem.errors import UsageError
from gitmem.git.repo import Repo
from gitmem.model import LAST_SECOND


def parse_date(repo: Repo, text: str, *, end_of_day: bool = False) -> float:
    """An epoch time. A bare day means its start or end, where git would take the current hour."""
    try:
        day = date.fromisoformat(text)
        return datetime.combine(
            day, (datetime.max if end_of_day else datetime.min).time()
        ).timestamp()
    except ValueError:
        pass
    # Unlike --since, which takes nonsense for "now", this refuses what it cannot read.
    done = repo.attempt("-c", f"loci.date={text}", "config", "--type=expiry-date", "loci.date")
    if done.returncode:
        raise UsageError(f"not a date: {text}", "try 2026-01-31, yesterday or '2 weeks ago'")
    seconds = int(done.stdout)
    return time.time() if seconds > LAST_SECOND else seconds
