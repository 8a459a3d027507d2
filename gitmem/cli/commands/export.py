"""`export` and `import`: memories as files."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from gitmem.cli.options import Reporting
from gitmem.cli.output import counted, emit, multiline, plain, wants_json
from gitmem.cli.run import perform, run
from gitmem.errors import LociError, UsageError
from gitmem.share.export import Format, export
from gitmem.share.formats import archive
from gitmem.share.import_ import Imported, import_

_BY_SUFFIX: dict[str, Format] = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}


@click.command("export", cls=Reporting)
@click.option(
    "--format",
    type=click.Choice(["json", "yaml", "markdown", "html"]),
    help="[default: by the name of FILE, or else json]",
)
@click.option("-o", "--output", metavar="FILE", default="-", help="[default: standard output]")
@click.option("--private", is_flag=True, help="Add the memories that only this clone has.")
def export_command(format: Format | None, output: str, private: bool) -> None:
    """Write the memories out.

    JSON is lossless, and `git loci import` reads it. YAML has the same fields. Markdown is one
    document. HTML is one offline page, with the project's decisions, search and a map of the files.
    """
    chosen = format or _BY_SUFFIX.get(Path(output).suffix.lower(), "json")
    if wants_json() and output == "-" and chosen != "json":
        raise UsageError(f"--json and the {chosen} cannot both be printed", "give -o FILE")
    made = perform(lambda workspace: export(workspace, chosen, private=private))
    content = multiline(made.content).encode()
    if output == "-":
        click.echo(content, nl=False)
        return
    _save(output, content, private)
    report = {"path": plain(output), "format": chosen, "memories": made.memories}
    summary = f"Wrote {counted(made.memories, 'memory')} to {output}."
    emit(report, lambda _: [summary])


def _save(path: str, content: bytes, private: bool) -> None:
    mode = 0o600 if private else 0o666
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
    except OSError as error:
        raise LociError(f"cannot write {path}: {error.strerror}") from None


@click.command("import", cls=Reporting)
@click.argument("file")
def import_command(file: str) -> None:
    """Merge in a JSON file from `git loci export`. FILE may be - for standard input.

    Forgotten memories stay forgotten, and private ones stay private. A malformed file changes
    nothing.
    """
    name = "standard input" if file == "-" else file
    try:
        with click.open_file(file, "rb") as opened:
            content = archive.load(opened, name)
    except OSError as error:
        raise LociError(f"cannot read {file}: {error.strerror}") from None
    run(lambda workspace: import_(workspace, content, name), _import_lines)


def _import_lines(done: Imported) -> Iterator[str]:
    memories = counted(done.memories, "new memory")
    news = f"Imported {counted(done.records, 'record')}, with {memories}."
    yield news if done.records else "Nothing new."
    if done.forgotten:
        count = counted(done.forgotten, "memory")
        yield f"Hid {count} that the file calls forgotten; nothing of yours is erased."
