from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.admin.doctor import Diagnosis

_COLOURS = {"ok": "green", "fixed": "green", "problem": "red"}


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Mend what can be mended.")
@json_option
def command(fix: bool, as_json: bool) -> None:
    """Try the hooks, refs, journal and cache, and say what is wrong.

    It exits with 1 if a problem remains. A note is not a problem.
    """
    from gitmem.admin.doctor import doctor

    if run(lambda workspace: doctor(workspace, fix=fix), as_json, _lines).problems:
        raise click.exceptions.Exit(1)


def _lines(diagnosis: "Diagnosis") -> Iterator[str]:
    for check in diagnosis.checks:
        status = style(f"{check.status:<9}", fg=_COLOURS.get(check.status, "yellow"))
        yield join(status, f"{check.name:<12}{check.message}".rstrip())
        if check.hint:
            yield style(f"{'':<21}{check.hint}", dim=True)
    yield f"{counted(diagnosis.problems, 'problem')}." if diagnosis.problems else "No problems."
