"""Choosing a model: what reading would cost, trying the model, and saving the choice."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import closing

from msgspec import Struct

from gitmem.config import Settings
from gitmem.errors import LociError
from gitmem.reader.answer import parse
from gitmem.reader.models.choice import NO_MODEL, Choice, chosen, is_configured, own_readers
from gitmem.reader.models.ledger import Ledger, daily_tokens
from gitmem.reader.models.provider import ModelError, Provider
from gitmem.reader.request import CLOSING, RequestWriter, instructions
from gitmem.reader.session import Sessions
from gitmem.workspace import Workspace

_SAMPLE = f"""\
TURN 5f0c1e
USER: Uploads fail on slow links. Please raise the timeout.
AGENT: I raised UPLOAD_TIMEOUT from 10 to 60 seconds, since big files need longer.
{CLOSING}"""
_WITH_ANSWERS = 1.25


class SetupReport(Struct, frozen=True, kw_only=True):
    distiller: str
    sample: str = ""
    """What the model made of the made-up exchange."""


class Offer(Struct, frozen=True, kw_only=True):
    """What `auto` would read now."""

    sessions: dict[str, int]
    """How many each agent would read."""
    tokens: int
    daily_tokens: int


def offer(workspace: Workspace) -> Offer | None:
    """Return what to offer, or None if the user has chosen, or has no agent that can read."""
    if workspace.settings.text("loci.distiller") or not (agents := own_readers()):
        return None
    sessions = Sessions(workspace)
    due = [each for each in sessions.waiting() if each.harness in agents]
    tokens = sum(request.tokens for request in RequestWriter(sessions).requests(due))
    return Offer(
        sessions=dict(Counter(each.harness for each in due)),
        tokens=round(tokens * _WITH_ANSWERS),
        daily_tokens=daily_tokens(workspace.settings),
    )


def set_up(workspace: Workspace, answers: Mapping[str, str], *, test: bool = True) -> SetupReport:
    """Check the settings in `answers`, try the model on a sample, and if it works save them.

    With no answers, this tests the settings that are in force.
    """
    settings = Settings(workspace.repo, answers)
    choice = chosen(settings) if is_configured(settings) or not answers else Choice(NO_MODEL, {})
    with closing(Ledger(workspace.state_dir)) as ledger:
        samples = [_try(provider, ledger) for provider in choice.providers.values() if test]
        if test and not samples and is_configured(settings):
            raise LociError("no agent that can read sessions is on PATH")
        for key, value in answers.items():
            workspace.repo.run("config", "--local", "--replace-all", "--", key, value)
        ledger.chosen_since(choice.name)
        ledger.clear_failures()
    return SetupReport(distiller=choice.name, sample="".join(samples[:1]))


def _try(provider: Provider, ledger: Ledger) -> str:
    reply = asyncio.run(provider.ask(instructions(), _SAMPLE))
    ledger.note_tokens(ledger.add_request(provider.name, 0), reply)
    if not (summaries := parse(reply.text).turns):
        raise ModelError(f"{provider.name} gave no summary of a made-up exchange")
    return summaries[0].summary
