"""Choosing a model: what reading would cost, trying the model, and saving the choice."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing

from msgspec import Struct

from gitmem.config import Settings
from gitmem.errors import LociError
from gitmem.reader.answer import parse
from gitmem.reader.models.choice import AUTO, NO_MODEL, is_configured
from gitmem.reader.models.ledger import Ledger, daily_tokens
from gitmem.reader.models.provider import ANSWER_TOKENS, ModelError, Provider
from gitmem.reader.request import CLOSING, instructions
from gitmem.reader.run import Run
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
    if workspace.settings.text("loci.distiller"):
        return None
    with closing(Run(workspace, _TrialSettings(workspace, {"loci.distiller": AUTO}))) as run:
        due = run.due(run.sessions.waiting())
    if not run.providers:
        return None
    tokens = sum(r.tokens for each in due for r in run.writer.requests(each))
    return Offer(
        sessions=dict(Counter(each.harness for each in due)),
        tokens=round(tokens * _WITH_ANSWERS),
        daily_tokens=daily_tokens(workspace.settings),
    )


def set_up(workspace: Workspace, answers: Mapping[str, str], *, test: bool = True) -> SetupReport:
    """Check the settings in `answers`, try the model on a sample, and if it works save them.

    With no answers, this tests the settings that are in force.
    """
    settings = _TrialSettings(workspace, answers)
    report = SetupReport(distiller=NO_MODEL)
    if is_configured(settings) or not answers:
        with closing(Run(workspace, settings)) as run:
            samples = [_try(each, run.ledger) for each in run.providers.values() if test]
            if test and not samples:
                raise LociError("no agent that can read sessions is on PATH")
            report = SetupReport(distiller=run.name, sample="".join(samples[:1]))
    for key, value in answers.items():
        workspace.repo.run("config", "--local", "--replace-all", "--", key, value)
    with closing(Ledger(workspace.state_dir)) as ledger:
        ledger.chosen_since(report.distiller)
        ledger.clear_failures()
    return report


def _try(provider: Provider, ledger: Ledger) -> str:
    reply = provider.ask(instructions(), _SAMPLE, ANSWER_TOKENS)
    ledger.note_tokens(ledger.add_request(provider.name, 0), reply)
    if not (summaries := parse(reply.text).turns):
        raise ModelError(f"{provider.name} gave no summary of a made-up exchange")
    return summaries[0].summary


class _TrialSettings(Settings):
    def __init__(self, workspace: Workspace, answers: Mapping[str, str]) -> None:
        super().__init__(workspace.repo)
        self._answers = answers

    def values(self, key: str) -> list[str]:
        return [self._answers[key]] if key in self._answers else super().values(key)
