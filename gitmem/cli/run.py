"""What every command shares: common options, and running an operation and printing its result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gitmem.cli.output import emit, notice, progress

if TYPE_CHECKING:
    from gitmem.cache.filters import Filters
    from gitmem.workspace import Workspace

Result = TypeVar("Result")

SEARCH_RECALL_PACK = "search lists memories, recall lists sessions, pack briefs an agent."
PRUNE_FORGET_GC = "prune archives memories, forget deletes them, gc only compacts files."

json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(json=value),  # For `wants_json`.
    help="Print one JSON object.",
)
as_of_option = click.option("--as-of", metavar="DATE", help="Answer with what was known then.")
all_repos_option = click.option(
    "--all-repos", is_flag=True, help="Look in every repository that has run `init`."
)
limit_option = partial(click.option, "--limit", type=click.IntRange(min=1), metavar="N")
repeated_option = partial(click.option, multiple=True, metavar="NAME")
folder_option = partial(
    click.option, type=click.Path(file_okay=False, path_type=Path), metavar="DIR"
)
words_argument = partial(click.argument, nargs=-1, callback=lambda _, __, words: " ".join(words))
"""A text that needs no quotes around it."""


def run(
    operation: Callable[["Workspace"], Result],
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
    operation: Callable[["Workspace"], Result],
    notify: Callable[[str], None] = notice,
    *,
    globally: bool = False,
) -> Result:
    """Run an operation in the current folder or on the global memories. Print no result."""
    if globally:
        from gitmem.search.personal import operate_globally

        return operate_globally(operation, progress, notify)
    from gitmem.operation import operate

    return operate(Path.cwd(), operation, progress, notify)


def are_global(ids: Sequence[str]) -> bool:
    """Return whether the ids that the user gave are those of global memories."""
    from gitmem.search import personal

    return personal.are_global(Path.cwd(), ids)


def as_of_time(workspace: "Workspace", date: str | None) -> float | None:
    """Return the epoch time that `--as-of` names. A day counts to its end."""
    if date is None:
        return None
    from gitmem.git.commits import parse_date

    return parse_date(workspace.repo, date, end_of_day=True)


def filters_of(workspace: "Workspace", given: Mapping[str, Any]) -> "Filters":
    """Return the filters that some options give. A path or a date is as it was typed."""
    from gitmem.cache.filters import Filters
    from gitmem.git.commits import parse_date

    fields = {name: value for name, value in given.items() if value}
    for name in fields.keys() & {"since", "until"}:
        fields[name] = parse_date(workspace.repo, fields[name], end_of_day=name == "until")
    fields["file"] = workspace.repo.path_filter(given["file"])
    return Filters(**fields)
