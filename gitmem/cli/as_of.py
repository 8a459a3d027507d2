"""The option that makes a query answer as of an earlier date."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gitmem.workspace import Workspace

as_of_option = click.option("--as-of", metavar="DATE", help="Answer with what was known then.")


def moment(workspace: "Workspace", date: str | None) -> float | None:
    if date is None:
        return None
    from gitmem.git.dates import parse_date

    return parse_date(workspace.repo, date, end_of_day=True)
