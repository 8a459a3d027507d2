"""What every way of reaching a model has in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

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


class Provider(ABC):
    def __init__(self, kind: str, model: str, key: str, timeout: float) -> None:
        self.name = f"model:{kind}:{model}".removesuffix(":")
        """What a memory's `distiller` records."""
        self._model, self._key, self._timeout = model, key, timeout

    async def ask(self, instructions: str, material: str, tokens: int = ANSWER_TOKENS) -> Reply:
        """Make one request, within the time-out. `tokens` is the most that the answer may take."""
        import asyncio  # `status` imports this module, and asks nothing.

        try:
            return await asyncio.wait_for(self._ask(instructions, material, tokens), self._timeout)
        except TimeoutError:
            message = f"{self.name} did not answer within {self._timeout:g} s"
            raise ModelError(message, "raise loci.distillTimeout") from None

    @abstractmethod
    async def _ask(self, instructions: str, material: str, tokens: int) -> Reply:
        """Make one request. If it is cancelled, leave nothing running."""

    def _excerpt(self, complaint: str) -> str:
        """Return one short line of a server's or a program's error, without any secret."""
        from gitmem.redact import MARK, Redactor

        complaint = complaint.replace(self._key, MARK) if self._key else complaint
        return " ".join(Redactor().secrets(complaint).split())[:200]
