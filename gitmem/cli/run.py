"""The steps that every command shares: open the workspace, run one operation, print its result."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gitmem.cli.output import emit, notice, progress

if TYPE_CHECKING:
    from gitmem.workspace import Workspace

Result = TypeVar("Result")


def run(
    operation: Callable[["Workspace"], Result],
    as_json: bool,
    render: Callable[[Result], Iterable[str]],
) -> Result:
    """Run an operation here, and print its result as JSON or as the lines of `render`."""
    notices: list[str] = []
    result = perform(operation, notices.append)
    emit(result, as_json, render, notices)
    return result


def perform(
    operation: Callable[["Workspace"], Result], notify: Callable[[str], None] = notice
) -> Result:
    """Run an operation in the current folder, and return its result unprinted."""
    from gitmem.operation import operate

    return operate(Path.cwd(), operation, progress, notify)
