"""Which model `git config` names. There is no default, and none stands in for another."""

import os
import shutil
from typing import NamedTuple

from gitmem.config import Settings
from gitmem.errors import LociError
from gitmem.reader.models.agents import AGENTS
from gitmem.reader.models.provider import Provider

NO_MODEL, AUTO, ENDPOINT = "heuristic", "auto", "openai"
CHOICES = (NO_MODEL, AUTO, ENDPOINT, *AGENTS)

_TIMEOUT_SECONDS = 300
_MAX_TIMEOUT_SECONDS = 86_400
_SET_UP = "run `git loci distill --setup` in a terminal, or see `git loci docs distilling`"


class Choice(NamedTuple):
    name: str
    providers: dict[str, Provider]
    """The one for each harness's sessions. The key "" stands for any harness."""

    def provider_for(self, harness: str) -> Provider | None:
        return self.providers.get("") or self.providers.get(harness)


def is_configured(settings: Settings) -> bool:
    return settings.text("loci.distiller") not in ("", NO_MODEL)


def chosen(settings: Settings) -> Choice:
    kind = settings.text("loci.distiller")
    if not is_configured(settings):
        raise LociError("no model is set up for distilling", _SET_UP)
    if kind not in CHOICES:
        raise LociError(f"loci.distiller is {kind!r}, but must be one of {', '.join(CHOICES)}")
    if kind != AUTO:
        provider = _provider(settings, kind, settings.text("loci.distillModel"))
        return Choice(provider.name, {"": provider})
    return Choice(f"model:{AUTO}", {name: _provider(settings, name, "") for name in own_readers()})


def own_readers() -> list[str]:
    """Return the agents that `auto` can have read their own sessions here."""
    return [name for name, agent in AGENTS.items() if not agent.needs_model and shutil.which(name)]


def _provider(settings: Settings, kind: str, model: str) -> Provider:
    variable = settings.text("loci.distillKeyEnv")
    timeout = settings.number("loci.distillTimeout", _TIMEOUT_SECONDS) or _TIMEOUT_SECONDS
    timeout = min(timeout, _MAX_TIMEOUT_SECONDS)
    key = _key(variable) if variable else ""
    if not model and (kind == ENDPOINT or AGENTS[kind].needs_model):
        raise LociError(f"loci.distillModel is not set, and {kind} needs it", _SET_UP)
    if kind in AGENTS:
        from gitmem.reader.models.command import Command

        return Command(kind, model, variable, timeout)
    from gitmem.reader.models.endpoint import Endpoint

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
