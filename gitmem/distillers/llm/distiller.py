"""A language model behind the Distiller seam, with bounded retries and a daily limit."""

import time
from collections.abc import Callable

from gitmem.distillers.base import Draft, Source
from gitmem.distillers.llm.answer import draft_from
from gitmem.distillers.llm.ledger import Ledger
from gitmem.distillers.llm.prompt import CLOSING, INSTRUCTIONS, material
from gitmem.distillers.llm.provider import ModelError, Provider, UnavailableError
from gitmem.errors import LociError

PAUSES = (1.0, 4.0)
"""In seconds, before each further try."""
_LONGEST_PAUSE = 30


class LimitError(LociError):
    """Today's requests are used up."""


class ModelDistiller:
    def __init__(
        self, provider: Provider, ledger: Ledger, daily_limit: int, redact: Callable[[str], str]
    ) -> None:
        self._provider, self._ledger = provider, ledger
        self._daily_limit, self._redact = daily_limit, redact

    def distil(self, source: Source) -> Draft:
        text = material(source, self._redact)
        return draft_from(self._ask_with_retries(text), text, self._redact)

    def _ask_with_retries(self, text: str) -> str:
        for pause in PAUSES:
            try:
                return self._ask(text)
            except ModelError as error:
                if error.retry_after is None or error.retry_after > _LONGEST_PAUSE:
                    raise
                time.sleep(max(pause, error.retry_after))
        return self._ask(text)

    def _ask(self, text: str) -> str:
        request = self._ledger.reserve(self._provider.name, self._daily_limit)
        if request is None:
            message = f"the limit of {self._daily_limit} requests a day is reached"
            raise LimitError(message, "go on tomorrow, or raise loci.distillDailyLimit")
        try:
            reply = self._provider.ask(INSTRUCTIONS, text + CLOSING)
        except UnavailableError:
            self._ledger.refund(request)
            raise
        self._ledger.settle(request, reply)
        return reply.text
