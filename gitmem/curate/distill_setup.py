"""Choosing the model that distils: try it on a made-up exchange, and only then keep the choice."""

from collections.abc import Mapping
from contextlib import closing

from msgspec import Struct

from gitmem.config import Settings
from gitmem.curate.distill import daily_limit
from gitmem.distillers.base import Source
from gitmem.distillers.llm import choice
from gitmem.distillers.llm.distiller import ModelDistiller
from gitmem.distillers.llm.ledger import Ledger
from gitmem.model import Exchange
from gitmem.workspace import Workspace

_SAMPLE = Exchange(
    id="0" * 16,
    harness="",
    session="",
    started_at=0,
    ended_at=0,
    prompt="Uploads fail on slow links. Please raise the timeout.",
    replies=("I raised UPLOAD_TIMEOUT from 10 to 60 seconds, since big files need longer.",),
)


class SetupReport(Struct, frozen=True, kw_only=True):
    distiller: str
    sample: str = ""
    """What the model made of the made-up exchange."""


def set_up(workspace: Workspace, answers: Mapping[str, str]) -> SetupReport:
    """`answers` are settings to keep if they work. With none, this tests those in force."""
    settings = _Overlay(workspace, answers)
    report = SetupReport(distiller=choice.NO_MODEL)
    with closing(Ledger(workspace.state_dir)) as ledger:
        if choice.is_configured(settings) or not answers:
            provider = choice.provider_for(settings)
            model = ModelDistiller(
                provider, ledger, daily_limit(workspace), workspace.redactor.text
            )
            draft = model.distil(Source(exchange=_SAMPLE))
            report = SetupReport(distiller=provider.name, sample=draft.exchange_core)
        for key, value in answers.items():
            workspace.repo.run("config", "--local", "--replace-all", "--", key, value)
        ledger.chosen_since(report.distiller)
        ledger.forgive()
    return report


class _Overlay(Settings):
    def __init__(self, workspace: Workspace, answers: Mapping[str, str]) -> None:
        super().__init__(workspace.repo)
        self._answers = answers

    def values(self, key: str) -> list[str]:
        return [self._answers[key]] if key in self._answers else super().values(key)
