"""Failures that a user can act on."""


class LociError(Exception):
    """One line that names the cause, and a hint on what to do about it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def with_hint(self) -> str:
        return "; ".join(filter(None, [self.message, self.hint]))


class UsageError(LociError):
    """The request itself is malformed."""


class GitError(LociError):
    """The git executable failed."""


class BusyError(LociError):
    """Another process held a lock for longer than the caller would wait."""


class DamagedCacheError(LociError):
    """A database proved damaged, and the cache was discarded: a second try may well succeed."""


class DamagedJournalError(LociError):
    """The journal cannot be read. The notes still can."""

    def __init__(self, damage: object) -> None:
        super().__init__(f"the journal is damaged: {damage}", "run `git loci doctor --fix`")


def require_positive(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise UsageError(f"the {name} is {value}, but must be 1 or more")
