"""Passing a list of any length to SQLite as one parameter."""

from collections.abc import Iterable

IN_LIST = "IN (SELECT value FROM json_each(?))"


def as_list(numbers: Iterable[int]) -> str:
    return str(list(numbers))
