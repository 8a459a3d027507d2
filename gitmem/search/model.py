"""Which model makes the vectors, and fetching it."""

from msgspec import Struct

from gitmem.embedders.models import configured_models, fetch_model, load_embedder
from gitmem.errors import LociError
from gitmem.workspace import Workspace


class ModelReport(Struct, frozen=True, kw_only=True):
    name: str | None
    """The model in use."""
    choices: dict[str, str | None]
    """The values of `loci.model`, in order, each with why it cannot be used if it does not load."""


def describe(workspace: Workspace) -> ModelReport:
    """Report which of the configured models is in use, and why each other is not."""
    choices = {model.name: model.load_failure() for model in configured_models(workspace.settings)}
    return ModelReport(name=next((n for n in choices if not choices[n]), None), choices=choices)


def fetch(workspace: Workspace) -> ModelReport:
    """Download the most preferred model that can be had, and make this repository's vectors."""
    models = configured_models(workspace.settings)
    if not models:
        raise LociError("loci.model is none", "name a model with `git config loci.model NAME`")
    failures: list[str] = []
    if not fetch_model(workspace.settings, failures, upgrade=True):
        raise LociError("; ".join(failures[: len(models)]), "keyword search still works")
    workspace.cache.vectors.update(load_embedder(workspace.settings), workspace.progress)
    workspace.notices += failures
    return describe(workspace)
