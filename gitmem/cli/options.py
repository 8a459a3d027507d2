"""The options that many commands share."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gitmem.workspace import Workspace

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
as_of_option = click.option("--as-of", metavar="DATE", help="Answer with what was known then.")


def moment(workspace: "Workspace", date: str | None) -> float | None:
    if date is None:
        return None
    from gitmem.git.commits import parse_date

    return parse_date(workspace.repo, date, end_of_day=True)
