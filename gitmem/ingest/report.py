"""The result of an import."""

from msgspec import Struct


class IndexReport(Struct, frozen=True, kw_only=True):
    """What one run found new."""

    sessions: int = 0
    exchanges: int = 0
    memories: int = 0
    links: int = 0
    commits: int = 0
    skipped_lines: int = 0
    elsewhere: dict[str, int] = {}
    """How many of the sessions ran in each other folder."""
    notices: tuple[str, ...] = ()
