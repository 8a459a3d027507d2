"""Which model makes the vectors, and fetching it."""

from msgspec import Struct

from gitmem.cache import vectors
from gitmem.embedders.models import FetchReport, configured_models, fetch_model, load_embedder
from gitmem.errors import LociError
from gitmem.workspace import Workspace


class ModelStatus(Struct, frozen=True):
    name: str
    problem: str | None
    """Why it cannot be used; None if it loads."""


class ModelReport(Struct, frozen=True, kw_only=True):
    name: str | None
    """The model in use."""
    choices: tuple[ModelStatus, ...]
    """The values of `loci.model`, in order."""


def describe(workspace: Workspace) -> ModelReport:
    """Report which of the configured models is in use, and why each other is not."""
    choices = [ModelStatus(m.name, m.load_failure()) for m in configured_models(workspace.settings)]
    name = next((choice.name for choice in choices if not choice.problem), None)
    return ModelReport(name=name, choices=tuple(choices))


def fetch(workspace: Workspace) -> FetchReport:
    """Download the most preferred model that can be had, and make this repository's vectors."""
    models = configured_models(workspace.settings)
    if not models:
        raise LociError("loci.model is none", "name a model with `git config loci.model NAME`")
    report = fetch_model(workspace.settings, upgrade=True)
    if report.name is None:
        raise LociError("; ".join(report.notices[: len(models)]), "keyword search still works")
    cache = workspace.cache
    embedder = load_embedder(workspace.settings)
    vectors.update(cache.db, cache.folder, embedder, progress=workspace.progress)
    return report
