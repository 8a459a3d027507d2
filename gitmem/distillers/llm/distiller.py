"""Distilling with the model that `git config` names, with retries and a daily limit."""

import os
import time
from collections.abc import Callable

from gitmem.config import Settings
from gitmem.distil.base import Draft, Source
from gitmem.distillers.llm.agents import AGENTS
from gitmem.distillers.llm.ledger import Ledger
from gitmem.distillers.llm.prompt import CLOSING, INSTRUCTIONS, draft_from, material
from gitmem.distillers.llm.provider import ModelError, Provider, UnavailableError
from gitmem.errors import LociError

PAUSES = (1.0, 4.0)
"""In seconds, before each further try."""
_MAX_PAUSE_SECONDS = 30

NO_MODEL = "heuristic"
ENDPOINT = "openai"
CHOICES = (NO_MODEL, ENDPOINT, *AGENTS)

_TIMEOUT_SECONDS = 120
_MAX_TIMEOUT_SECONDS = 86_400
_SET_UP = "run `git loci distill --setup` in a terminal, or see `git loci docs distilling`"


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
                if error.retry_after is None or error.retry_after > _MAX_PAUSE_SECONDS:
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
        self._ledger.note_tokens(request, reply)
        return reply.text


def is_configured(settings: Settings) -> bool:
    return settings.text("loci.distiller") not in ("", NO_MODEL)


def provider_for(settings: Settings) -> Provider:
    """Return the configured provider, or raise. There is no default and no fallback."""
    kind, model = settings.text("loci.distiller"), settings.text("loci.distillModel")
    variable = settings.text("loci.distillKeyEnv")
    timeout = settings.number("loci.distillTimeout", _TIMEOUT_SECONDS) or _TIMEOUT_SECONDS
    timeout = min(timeout, _MAX_TIMEOUT_SECONDS)
    if not is_configured(settings):
        raise LociError("no model is set up for distilling", _SET_UP)
    if kind not in CHOICES:
        raise LociError(f"loci.distiller is {kind!r}, but must be one of {', '.join(CHOICES)}")
    key = _key(variable) if variable else ""
    if not model and (kind == ENDPOINT or AGENTS[kind].needs_model):
        raise LociError(f"loci.distillModel is not set, and {kind} needs it", _SET_UP)
    if kind in AGENTS:
        from gitmem.distillers.llm.command import Command

        return Command(kind, model, variable, timeout)
    from gitmem.distillers.llm.endpoint import Endpoint

    return Endpoint(settings.text("loci.distillUrl"), model, key, timeout)


def _key(variable: str) -> str:
    # The setting is not repeated here: it may hold the key itself, by mistake.
    key = os.environ.get(variable, "").strip()
    if not key:
        hint = "the setting takes the name of an environment variable, not the key itself"
        raise LociError("the variable that loci.distillKeyEnv names is not set", hint)
    if not (key.isascii() and key.isprintable()):
        raise LociError("the variable that loci.distillKeyEnv names holds no valid key")
    return key
