from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted
from gitmem.cli.run import run
from gitmem.errors import LociError

if TYPE_CHECKING:
    from gitmem.share.import_ import Imported


@click.command("import")
@click.argument("file")
@json_option
def command(file: str, as_json: bool) -> None:
    """Merge in a JSON file from `git loci export`. FILE may be - for standard input.

    Forgotten memories stay forgotten, and private ones stay private. A malformed file changes
    nothing.
    """
    from gitmem.share.import_ import import_

    try:
        with click.open_file(file, "rb") as opened:
            content = opened.read()
    except OSError as error:
        raise LociError(f"cannot read {file}: {error.strerror}") from None
    name = "standard input" if file == "-" else file
    run(lambda workspace: import_(workspace, content, name), as_json, _lines)


def _lines(done: "Imported") -> Iterator[str]:
    memories = counted(done.memories, "new memory", "new memories")
    news = f"Imported {counted(done.records, 'record')}, with {memories}."
    yield news if done.records else "Nothing new."
    if done.forgotten:
        yield f"Forgot {counted(done.forgotten, 'memory', 'memories')}, as the file says."
