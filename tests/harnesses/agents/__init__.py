"""One module for each harness, with what the tests must know of it.

An `Agent` subclass drives the real program in `make e2e`. A `Specimen` subclass stores a sample
transcript for the contract test. Both are found here, so no list names them.
"""

import pkgutil
from importlib import import_module

from tests.e2e.agents import Agent
from tests.harnesses.specimens import ROOT, Specimen


def _by_name(base):
    return {
        found.name: found
        for module in pkgutil.iter_modules(__path__)
        for found in vars(import_module(f"{__name__}.{module.name}")).values()
        if isinstance(found, type) and issubclass(found, base) and found is not base
    }


AGENTS = tuple(_by_name(Agent).values())
SPECIMENS = _by_name(Specimen)


def specimen(name, home, root=ROOT):
    return SPECIMENS[name](home, root)
