import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, emit, multiline, plain
from gitmem.cli.run import perform
from gitmem.errors import LociError, UsageError

if TYPE_CHECKING:
    from gitmem.share.export import Format

_BY_SUFFIX: dict[str, "Format"] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}


@click.command("export")
@click.option(
    "--format",
    type=click.Choice(["json", "markdown", "html"]),
    help="[default: by the name of FILE, or else json]",
)
@click.option("-o", "--output", metavar="FILE", default="-", help="[default: standard output]")
@click.option("--private", is_flag=True, help="Add the memories that only this clone has.")
@json_option
def command(format: "Format | None", output: str, private: bool, as_json: bool) -> None:
    """Write the memories out.

    JSON is lossless, and `git loci import` reads it. Markdown is one document. HTML is one
    offline page, with search, a timeline, rooms and a map of the files that have reasons.
    """
    from gitmem.share.export import export

    chosen = format or _BY_SUFFIX.get(Path(output).suffix.lower(), "json")
    if as_json and output == "-" and chosen != "json":
        raise UsageError(f"--json and the {chosen} cannot both be printed", "give -o FILE")
    made = perform(lambda workspace: export(workspace, chosen, private=private))
    content = multiline(made.content).encode()
    if output == "-":
        click.echo(content, nl=False)
        return
    _save(output, content, private)
    report = {"path": plain(output), "format": chosen, "memories": made.memories}
    summary = f"Wrote {counted(made.memories, 'memory', 'memories')} to {output}."
    emit(report, as_json, lambda _: [summary])


def _save(path: str, content: bytes, private: bool) -> None:
    mode = 0o600 if private else 0o666
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
    except OSError as error:
        raise LociError(f"cannot write {path}: {error.strerror}") from None
