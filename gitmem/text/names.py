"""The ways in which one name gets written."""

import re

from gitmem.text.scripts import split_humps

_SEPARATORS = re.compile(r"[\W_]+")
_QUALIFIER = re.compile(r"(?<=\w)(?:::|->|#|\\)")


def dotted(name: str) -> str:
    """`Cache::get()` and `Cache#get` are `Cache.get`."""
    return _QUALIFIER.sub(".", name.removesuffix("()"))


def own_name(name: str) -> str:
    """Without its containers."""
    return name.rpartition(".")[2]


def spelling(name: str) -> str:
    """What `getUser`, `get_user` and "get user" have in common."""
    return _SEPARATORS.sub("", name).casefold() or name


def words_of(name: str) -> list[str]:
    return _SEPARATORS.sub(" ", split_humps(name)).split()
