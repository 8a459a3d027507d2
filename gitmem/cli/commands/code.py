"""`code`: the map of the code as it is now."""

from collections.abc import Iterator
from itertools import groupby

import click

from gitmem.cli.options import Reporting, limit_option, words_argument
from gitmem.cli.output import counted, join, style, wants_json
from gitmem.cli.render import paragraphs, wrap
from gitmem.cli.run import run
from gitmem.codemap import code
from gitmem.codemap.code import Found, Overview, Subsystem, Usages
from gitmem.codemap.map import Definition

_USAGES_IN_TEXT = 50
_DEFINITIONS_IN_TEXT = 5


@click.group("code")
def code_command() -> None:
    """Find your way in the code as it is now. It needs no `init`."""


@code_command.command(cls=Reporting)
@click.argument("directory", required=False, type=click.Path(readable=False))
@limit_option(default=12, help="At most N subsystems [12].")
def overview(directory: str | None, limit: int) -> None:
    """Summarise the repository, or one directory, and its subsystems."""
    run(lambda workspace: code.overview(workspace, directory, limit=limit), _overview)


@code_command.command(cls=Reporting)
@words_argument("query", required=True)
@limit_option(default=10, help="At most N definitions [10].")
def find(query: str, limit: int) -> None:
    """Find definitions by name, in any spelling, or else by words."""
    run(lambda workspace: code.find(workspace, query, limit=limit), _found)


@code_command.command(cls=Reporting)
@click.argument("symbol")
@limit_option(help="At most N lines [50; in JSON, all].")
def usages(symbol: str, limit: int | None) -> None:
    """List the lines of code that use a name. Comments and strings do not count."""
    most = limit or (None if wants_json() else _USAGES_IN_TEXT)
    run(lambda workspace: code.usages(workspace, symbol, limit=most), _usages)


def _overview(result: Overview) -> Iterator[str]:
    summary = [_files(result.files, result.roles)]
    if result.languages:
        sizes = ", ".join(f"{name} {lines:,}" for name, lines in result.languages.items())
        summary += wrap(f"Lines of source: {sizes}", "")
    yield from paragraphs([summary, *map(_subsystem, result.subsystems)])


def _subsystem(part: Subsystem) -> Iterator[str]:
    size = f"{counted(part.lines, 'line')} of source · " if part.lines else ""
    about = style(size + _files(part.files, part.roles), dim=True)
    yield join(style(f"{part.path}/", bold=True), about, between="  ")
    folders = [f"{path}/" for path in part.imports]
    for title, names in (("Most used", part.symbols), ("Imports", folders)):
        if names:
            yield from wrap(f"{title}: {', '.join(names)}")


def _files(count: int, roles: dict[str, int]) -> str:
    shares = ", ".join(f"{number:,} {role}" for role, number in roles.items())
    return counted(count, "file") + (f" ({shares})" if shares else "")


def _found(result: Found) -> Iterator[str]:
    if not result.definitions:
        yield result.caveat
    elif result.caveat:
        yield from (style(result.caveat, dim=True), "")
    for definition in result.definitions:
        yield _place(definition)
        if definition.kind != "section" and definition.signature != definition.name:
            yield from wrap(definition.signature, most=2)


def _place(definition: Definition) -> str:
    place = f"{definition.path}:{definition.start_line}-{definition.end_line}"
    role = "" if definition.role == "source" else f", {definition.role}"
    kind = style(definition.kind + role, dim=True)
    return join(style(definition.name, bold=True), place, kind, between="  ")


def _usages(result: Usages) -> Iterator[str]:
    yield from map(_place, result.definitions[:_DEFINITIONS_IN_TEXT])
    if rest := result.definitions[_DEFINITIONS_IN_TEXT:]:
        yield f"and {counted(len(rest), 'more definition')}"
    if not result.definitions:
        yield f"No file here defines {result.name}."
    for (path, role), group in groupby(result.usages, lambda usage: (usage.path, usage.role)):
        yield ""
        remark = "" if role == "source" else style(role, dim=True)
        yield join(style(path, bold=True), remark, between="  ")
        for usage in group:
            holder = style(f"in {usage.symbol}", dim=True) if usage.symbol else ""
            holder = "" if usage.role == "docs" else holder
            yield join(style(f"{usage.line:>6}", fg="green"), usage.text, holder, between="  ")
    if not result.total:
        yield "No line of code uses this name."
        return
    shown = f"{len(result.usages):,} of " if len(result.usages) < result.total else ""
    size = shown + counted(result.total, "line")
    yield from ("", f"{size}, matched by name: anything else called {result.name} counts too.")
