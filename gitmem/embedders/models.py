"""Choosing, loading and fetching the model that `loci.model` names."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from gitmem.config import Settings
from gitmem.embedders.base import Embedder
from gitmem.errors import BusyError
from gitmem.locks import file_lock
from gitmem.shipped import how_to_install

DEFAULT_MODELS = ("minishlab/potion-base-8M", "sentence-transformers/all-MiniLM-L6-v2")


class _Kind(NamedTuple):
    """A kind of model. Its module has `load(name, folder)` and `install(download, folder)`."""

    module: str
    weights: str
    requires: str


_KIND_BY_PREFIX = {
    "onnx:": _Kind("onnx", "model.onnx", "onnxruntime"),
    "": _Kind("static", "model.safetensors", "model2vec"),
}


class Model:
    """One value of `loci.model`: a hub name or a folder, with a prefix unless it is static."""

    def __init__(self, name: str) -> None:
        prefix = next(prefix for prefix in _KIND_BY_PREFIX if name.startswith(prefix))
        self.name = name
        self._prefix, self._kind = prefix, _KIND_BY_PREFIX[prefix]
        self._source = name.removeprefix(prefix)
        self._is_folder = self._source.startswith(("/", "~"))
        fetched = f"{self._kind.module}--{self._source}".replace("/", "--")
        own = Path(os.path.expanduser(self._source))
        self.folder = own if self._is_folder else cache_home() / "git-loci/models" / fetched
        self.retry_mark = self.folder.parent / f"{self.folder.name}.retry"
        """A file that is there if the last download failed only because the hub was busy."""

    def problem(self) -> str | None:
        """Return why the model cannot be used, as far as that shows without loading it."""
        if not find_spec(self._kind.requires):
            return f"it needs an extra: {how_to_install(self._kind.module)}"
        for file in (self._kind.weights, "tokenizer.json"):
            if not os.path.isfile(self.folder / file):
                return f"the folder has no {file}" if self._is_folder else "it is not fetched"
        return None

    def load(self) -> Embedder | str:
        """Return the embedder, or the reason why it does not load."""
        try:
            return self.problem() or self._module().load(self.name, self.folder)
        except Exception as error:  # The native libraries raise bare Exception for a bad file.
            return f"it does not load: {_one_line(error)}"

    def load_failure(self) -> str | None:
        return failure if isinstance(failure := self.load(), str) else None

    def fetch(self) -> str | None:
        """Download the model unless it loads already. Return why it cannot be used, if so."""
        if self._is_folder or not find_spec(self._kind.requires):
            return self.load_failure()
        try:
            with file_lock(self.folder.parent / "lock"):
                self.retry_mark.unlink(missing_ok=True)
                if self.load_failure():
                    self._download()
        except BusyError as error:
            self.retry_mark.touch()
            return f"{_one_line(error)}; the next `git loci init` or `model fetch` tries again"
        except Exception as error:  # The hub's client has no common type for its failures.
            return _one_line(error)
        return None

    def _download(self) -> None:
        import shutil

        from gitmem.embedders.hub import download

        # Under the lock, so whatever is here was left by a process that died.
        scratch = self.folder.parent / "partial"
        shutil.rmtree(scratch, ignore_errors=True)
        staged = scratch / "model"
        staged.mkdir(parents=True)
        try:
            self._module().install(
                lambda file: download(self._source, file, scratch / "hub"), staged
            )
            if failure := Model(f"{self._prefix}{staged}").load_failure():
                raise ValueError(failure)
            shutil.rmtree(self.folder, ignore_errors=True)
            staged.rename(self.folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _module(self) -> ModuleType:
        return import_module(f"gitmem.embedders.{self._kind.module}")


def configured_models(settings: Settings) -> list[Model]:
    """Return the models in order of preference. `none` drops the values before it."""
    names = [name.strip() for name in settings.values("loci.model")] or list(DEFAULT_MODELS)
    models: list[Model] = []
    for name in names:
        models = [] if name.lower() in ("none", "") else [*models, Model(name)]
    return models


def model_name(settings: Settings) -> str | None:
    """Return the first model that is on disk. It is not loaded, so damage goes unseen."""
    return next((m.name for m in configured_models(settings) if not m.problem()), None)


def load_embedder(settings: Settings) -> Embedder | None:
    """Return the first model that loads from disk."""
    attempts = (model.load() for model in configured_models(settings))
    return next((attempt for attempt in attempts if not isinstance(attempt, str)), None)


def fetch_model(settings: Settings, notices: list[str], *, upgrade: bool = False) -> str | None:
    """Download the first model that can be had, and return its name. Each failure is a notice.

    Without `upgrade`, any that is on disk will do, unless a busy hub withheld a better one.
    """
    models = configured_models(settings)
    for model in () if upgrade else models:
        if model.retry_mark.exists():
            break
        if not model.load_failure():
            return model.name
    for model in models:
        if not (failure := model.fetch()):
            return model.name
        notices.append(f"cannot use the model {model.name}: {failure}")
    if models:
        notices.append("search uses keywords only until `git loci model fetch` succeeds")
    return None


def cache_home() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME", "")
    return Path(cache if os.path.isabs(cache) else os.path.expanduser("~/.cache"))


def _one_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
