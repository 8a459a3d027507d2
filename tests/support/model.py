"""Real models, fetched once into the checkout's ignored `.cache/`."""

import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from gitmem.embedders.models import Model

CACHE = Path(__file__).parents[2] / ".cache"
STATIC_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def fetched(name):
    """The model's folder. Fetching takes a lock, so parallel test runs download it once."""
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(CACHE)):
        model = Model(name)
        failure = model.fetch()
    assert not failure, f"{name}: {failure}"
    return model.folder


def use_models(*names):
    subprocess.run(["git", "config", "--global", "--unset-all", "loci.model"], check=False)
    for name in names:
        subprocess.run(["git", "config", "--global", "--add", "loci.model", str(name)], check=True)


@pytest.fixture(scope="session")
def model_folder():
    return fetched(STATIC_MODEL)


@pytest.fixture(scope="session")
def embedder(model_folder):
    return Model(str(model_folder)).load()


@pytest.fixture
def with_model(home, model_folder):
    """Turns vectors on for every repository of the test."""
    use_models(model_folder)
    return model_folder
