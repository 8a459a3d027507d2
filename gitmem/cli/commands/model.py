from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import join, style
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.search.model import ModelReport


@click.command("model")
@click.argument("action", type=click.Choice(["fetch"]), required=False, metavar="[fetch]")
@json_option
def command(action: str | None, as_json: bool) -> None:
    """Show or fetch the model that finds memories by meaning.

    The setting loci.model lists hub names or folders, and the first that loads is used. `fetch`
    downloads the first that can be had, once for all your repositories.
    """
    from gitmem.search.model import describe, fetch

    if action:
        run(fetch, as_json, lambda report: [f"Using {report.name}."])
    else:
        run(describe, as_json, _lines)


def _lines(report: "ModelReport") -> Iterator[str]:
    for name, problem in ((choice.name, choice.problem) for choice in report.choices):
        if name == report.name:
            yield join(style(name, bold=True), ": in use")
        else:
            yield f"{name}: {problem or 'ready'}"
    if not report.choices:
        yield "loci.model is none, so search uses keywords only. Unset it to use the default model."
    elif not report.name:
        yield "Search uses keywords only. Run `git loci model fetch`."
