"""Memory for coding agents that lives in the git repository. Start with `Repository`."""

# Every command starts by running this file, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.api import Context, LociError, Memory, Pack, Repository

__all__ = ["Context", "LociError", "Memory", "Pack", "Repository"]

if not TYPE_CHECKING:  # Type checkers would take it to provide any name.

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("gitmem.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
