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
    result = perform(operation)
    emit(result, as_json, render)
    return result


def perform(operation: Callable[["Workspace"], Result]) -> Result:
    from gitmem.workspace import operate

    def with_notices(workspace: "Workspace") -> Result:
        result = operation(workspace)
        for text in dict.fromkeys(workspace.notices):
            notice(text)
        return result

    return operate(Path.cwd(), with_notices, progress)
