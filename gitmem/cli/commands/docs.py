from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import emit, join, style

if TYPE_CHECKING:
    from gitmem.admin.docs import Manual


@click.command("docs")
@click.argument("page", default="")
@json_option
def command(page: str, as_json: bool) -> None:
    """Print a page of the manual, or list the pages. It needs no network and no repository."""
    from gitmem.admin.docs import docs

    emit(docs(page), as_json, _lines)


def _lines(manual: "Manual") -> Iterator[str]:
    room = max((len(page.name) for page in manual.pages), default=0) + 2
    for page in manual.pages:
        if page.text is None:
            yield join(style(page.name.ljust(room), bold=True), page.title)
        else:
            yield from page.text.rstrip("\n").splitlines()
