"""Commits: parsing them, their ancestry, and the dates by which users choose them."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice
from typing import NamedTuple

from gitmem import limits
from gitmem.errors import UsageError
from gitmem.git.repo import Repo
from gitmem.model import LAST_SECOND
from gitmem.text.patterns import lazy_pattern

# "Trade-off: we wait less" is a sentence. A trailer names a person, or has a value of a few words.
_TRAILER = lazy_pattern(
    r"(?i:[\w-]+-(?:by|to|with|id)): |(?:[\w-]+-[\w-]+|Fixes): (?:\S+(?: \S+){0,2}|.*<.*>)\s*$"
    r"|Fixes: [0-9a-f]{7}|\(cherry picked from commit |.{0,4}Generated with "
)

_MONTHS = ("%Y-%m", "%Y/%m", "%b %Y", "%B %Y")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")
# As `git log` prints them, and as mail has them.
_MOMENTS = ("%a %b %d %H:%M:%S %Y %z", "%a %b %d %H:%M:%S %Y", "%a %d %b %Y %H:%M:%S %z")

_COUNT = r"(\d{1,4}|one|two|three|four|five|six|seven|eight|nine|ten|last)"
_UNIT = r"(second|minute|hour|day|week|month|year)s?"
_WEEKDAY = r"(mon|tues|wednes|thurs|fri|satur|sun)day"
_RELATIVE = (
    rf"now|today|@\d{{9,}}|(yesterday|last {_WEEKDAY}|{_COUNT} {_UNIT}( {_COUNT} {_UNIT})*( ago)?)"
    r"( (at )?(noon|midnight|([01]?\d|2[0-3]):[0-5]\d))?"
)

# Walking this many commits takes a fraction of the time that git takes to start.
_MAX_WALKED = 1000


class Commit(NamedTuple):
    id: str
    author: str
    authored_at: float
    committed_at: float
    message: str
    """Without its trailers."""
    email: str = ""
    """The author's."""
    parents: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def has_body(self) -> bool:
        return "\n" in self.message


class Commits:
    """A repository's commits, each read and parsed once."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._read: dict[str, Commit | None] = {}
        self.is_ancestor = cache(self._is_ancestor)

    def get(self, commit: str) -> Commit | None:
        """Return a commit, or None if this clone does not have it."""
        if commit and commit not in self._read:
            content = self._repo.objects.read(commit, limits.COMMIT_BYTES, cut=True)
            is_commit = content and content.startswith(b"tree ")
            self._read[commit] = parse_commit(commit, content) if content and is_commit else None
        return self._read.get(commit)

    def each(self, ids: Iterable[str]) -> list[Commit]:
        """Return those of some commits that this clone has."""
        return list(filter(None, map(self.get, ids)))

    def named(self, revision: str) -> Commit | None:
        return self.get(self._repo.find_commit(revision) or "")

    def _is_ancestor(self, earlier: str, later: str) -> bool:
        """Ask git only if the commits that were read do not tell. An import asks hundreds."""
        if earlier == later:
            return True
        if self.get(earlier) is None:
            return False
        # Where a shallow clone is cut off, a commit names parents that git does not follow.
        if not self._repo.shallow:
            if earlier in self._known_ancestors(later):
                return True
            if later in self._known_ancestors(earlier):
                return False
        return self._repo.attempt("merge-base", "--is-ancestor", earlier, later).returncode == 0

    def _known_ancestors(self, commit: str) -> Iterator[str]:
        """Yield a commit's nearest ancestors, as far as the commits that were read lead."""
        found, seen = [commit], {commit}
        for id in islice(found, _MAX_WALKED):  # The list grows as it is read.
            known = self._read.get(id)
            for parent in known.parents if known else ():
                if parent not in seen:
                    seen.add(parent)
                    found.append(parent)
                    yield parent


def parse_commit(commit: str, content: bytes) -> Commit:
    head, _, message = content.decode(errors="replace").partition("\n\n")
    headers = dict(line.partition(" ")[::2] for line in head.split("\n"))
    author, email, authored_at = _identity(headers.get("author", ""))
    _, _, committed_at = _identity(headers.get("committer", ""))
    parents = tuple(line[7:] for line in head.split("\n") if line.startswith("parent "))
    prose = _without_trailers(message)
    return Commit(commit, author, authored_at, committed_at, prose, email, parents)


def _without_trailers(message: str) -> str:
    """Drop the trailers at the end, and the blocks of them that a squash leaves in the middle."""
    first, *rest = message.strip().split("\n\n")
    prose = (block for block in rest if not all(map(_TRAILER.match, block.split("\n"))))
    subject, *body = "\n\n".join([first, *prose]).split("\n")
    while body and (not body[-1].strip() or _TRAILER.match(body[-1])):
        body.pop()
    return "\n".join([subject, *body])


def _identity(header: str) -> tuple[str, str, float]:
    email = header.partition("<")[2].partition(">")[0]
    seconds = header.rpartition("> ")[2].partition(" ")[0]
    return header.partition(" <")[0], email, float(seconds) if seconds.isdecimal() else 0.0


def parse_date(repo: Repo, text: str, *, end_of_day: bool = False) -> float:
    """Return an epoch time. A bare day or month means its start, or else its end.

    Git guesses at what it cannot read, so it gets only the forms that it is known to read right.
    """
    with suppress(ValueError, OverflowError):
        return _absolute(" ".join(text.replace(",", " ").split()), end_of_day).timestamp()
    words = " ".join(re.sub(r"(?<!\d)\.|\.(?!\d)", " ", text.lower()).split())
    if re.fullmatch(_RELATIVE, words, re.ASCII):
        done = repo.attempt("-c", f"loci.date={words}", "config", "--type=expiry-date", "loci.date")
        if not done.returncode:
            return time.time() if int(done.stdout) > LAST_SECOND else int(done.stdout)
    raise UsageError(f"not a date: {text}", "try 2026-01-31, yesterday or '2 weeks ago'")


def _absolute(text: str, to_the_end: bool) -> datetime:
    """Return the moment that a date names. Raise ValueError if it has no form that we know."""
    from calendar import monthrange

    for form in (*_MONTHS, *_DAYS, *_MOMENTS):
        with suppress(ValueError):
            start = datetime.strptime(text, form)
            if form in _MOMENTS or not to_the_end:
                return start
            day = monthrange(start.year, start.month)[1] if form in _MONTHS else start.day
            return datetime.combine(start.replace(day=day), datetime.max.time())
    if ":" not in text:
        raise ValueError(text)
    return datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", text).replace(" UTC", "Z"))
