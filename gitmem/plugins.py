"""Finding and loading plugins, such as harnesses. A module's file name is its plugin name."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def plugin_names(package: str) -> tuple[str, ...]:
    """Return a package's modules, other than `base` and those that start with an underscore."""
    (folder,) = import_module(package).__path__
    stems = (name.removesuffix(".py") for name in os.listdir(folder) if name.endswith(".py"))
    return tuple(sorted(stem for stem in stems if stem != "base" and not stem.startswith("_")))


def load_plugin(package: str, name: str) -> ModuleType:
    return import_module(f"{package}.{name}")
