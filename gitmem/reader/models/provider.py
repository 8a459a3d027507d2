"""What every way of reaching a model has in common."""

from typing import NamedTuple, Protocol

from gitmem.errors import LociError

ANSWER_TOKENS = 8000


class Reply(NamedTuple):
    text: str
    input_tokens: int = 0
    """Zero if the provider does not say."""
    output_tokens: int = 0
    is_cut_off: bool = False
    """True if the model ran out of tokens, perhaps while it was still thinking."""


class ModelError(LociError):
    """A request failed, perhaps because of what was asked."""

    def __init__(self, message: str, hint: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(message, hint)
        self.retry_after = retry_after
        """The least wait before another try, in seconds. None if a try now is of no use."""


class UnavailableError(ModelError):
    """No model took the request, so nothing was spent, and the next one would fare no better."""


class Provider(Protocol):
    @property
    def name(self) -> str:
        """Return the name to record in a memory's `distiller`. It starts with `model:`."""

    def ask(self, instructions: str, material: str, answer_tokens: int = ANSWER_TOKENS) -> Reply:
        """Make one request, within the time-out. Several threads may do so at once."""

    def close(self) -> None:
        """End the requests that are under way."""


def excerpt(complaint: str, key: str = "") -> str:
    """Return one short line of a server's or a program's error, without the key or any secret."""
    from gitmem.redact import Redactor

    complaint = complaint.replace(key, "[REDACTED]") if key else complaint
    return " ".join(Redactor().secrets(complaint).split())[:200]
