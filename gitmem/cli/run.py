"""Running an operation for a command, and printing its result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gitmem.cache.filters import Filters
from gitmem.cli.output import emit, notice, progress
from gitmem.git.commits import parse_date
from gitmem.operation import Notify, Operation, Result, operate
from gitmem.workspace import Workspace


def run(
    operation: Operation[Result],
    render: Callable[[Result], Iterable[str]],
    *,
    globally: bool = False,
) -> Result:
    """Run an operation here, and print its result as JSON or as the lines of `render`."""
    notices: list[str] = []
    result = perform(operation, notices.append, globally=globally)
    emit(result, render, notices)
    return result


def run_everywhere(
    operation: Callable[..., Result], render: Callable[[Result], Iterable[str]]
) -> None:
    """Run an operation that opens each of the user's repositories, and print its result."""
    notices: list[str] = []
    emit(operation(Path.cwd(), progress, notices.append), render, notices)


def perform(
    operation: Operation[Result],
    notify: Notify = notice,
    *,
    globally: bool = False,
) -> Result:
    """Run an operation in the current folder or on the global memories. Print no result."""
    if globally:
        from gitmem.search.personal import operate_globally

        return operate_globally(operation, progress, notify)
    return operate(Path.cwd(), operation, progress, notify)


def are_global(ids: Sequence[str]) -> bool:
    """Return whether the ids that the user gave are those of global memories."""
    from gitmem.search import personal

    return personal.are_global(Path.cwd(), ids)


def as_of_time(workspace: Workspace, date: str | None) -> float | None:
    """Return the epoch time that `--as-of` names. A day counts to its end."""
    return None if date is None else parse_date(workspace.repo, date, end_of_day=True)


def filters_of(workspace: Workspace, given: Mapping[str, Any]) -> Filters:
    """Return the filters that some options give. A path or a date is as it was typed."""
    fields = {name: value for name, value in given.items() if value}
    for name in fields.keys() & {"since", "until"}:
        fields[name] = parse_date(workspace.repo, fields[name], end_of_day=name == "until")
    fields["file"] = workspace.repo.path_filter(given["file"])
    return Filters(**fields)
