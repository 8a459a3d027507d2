"""The one provider that `git config` names. There is no default, and no second choice."""

import os

from gitmem.config import Settings
from gitmem.distillers.llm.agents import AGENTS
from gitmem.distillers.llm.provider import Provider
from gitmem.errors import LociError

NO_MODEL = "heuristic"
ENDPOINT = "openai"
CHOICES = (NO_MODEL, ENDPOINT, *AGENTS)

_TIMEOUT_SECONDS = 120
_LONGEST_TIMEOUT_SECONDS = 86_400
SET_UP = "run `git loci distill --setup` in a terminal, or see `git loci docs distilling`"


def is_configured(settings: Settings) -> bool:
    return settings.text("loci.distiller") not in ("", NO_MODEL)


def provider_for(settings: Settings) -> Provider:
    kind, model = settings.text("loci.distiller"), settings.text("loci.distillModel")
    variable = settings.text("loci.distillKeyEnv")
    timeout = settings.number("loci.distillTimeout", _TIMEOUT_SECONDS) or _TIMEOUT_SECONDS
    timeout = min(timeout, _LONGEST_TIMEOUT_SECONDS)
    if not is_configured(settings):
        raise LociError("no model is set up for distilling", SET_UP)
    if kind not in CHOICES:
        raise LociError(f"loci.distiller is {kind!r}, but must be one of {', '.join(CHOICES)}")
    key = _key(variable) if variable else ""
    if not model and (kind == ENDPOINT or AGENTS[kind].needs_model):
        raise LociError(f"loci.distillModel is not set, and {kind} needs it", SET_UP)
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
