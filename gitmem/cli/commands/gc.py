from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.admin.gc import GcReport


@click.command("gc")
@json_option
def command(as_json: bool) -> None:
    """Back the journal up, compact it and the cache, and pack loose notes.

    No memory is dropped, and the rest of the repository is not repacked.
    """
    from gitmem.admin.gc import gc

    run(gc, as_json, _lines)


def _lines(report: "GcReport") -> Iterator[str]:
    before, after = report.bytes_before / 1e6, report.bytes_after / 1e6
    yield f"The journal and the cache went from {before:,.1f} MB to {after:,.1f} MB."
    yield f"Packed {counted(report.packed_objects, 'loose object')} of the notes."
    yield f"Kept {counted(report.memories, 'memory', 'memories')}. The backup is {report.backup}"
