"""The options, arguments and help texts that several commands have."""

from functools import partial
from pathlib import Path
from typing import Any

import click

SEARCH_RECALL_PACK = "search lists memories, recall lists sessions, pack briefs an agent."
PRUNE_FORGET_GC = "prune archives memories, forget deletes them, gc only compacts files."

json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(json=value),  # For `wants_json`.
    help="Print one JSON object.",
)
as_of_option = click.option("--as-of", metavar="DATE", help="Answer with what was known then.")
all_repos_option = click.option(
    "--all-repos", is_flag=True, help="Look in every repository that has run `init`."
)
count_option = partial(click.option, type=click.IntRange(min=1), metavar="N")
limit_option = partial(count_option, "--limit")
repeated_option = partial(click.option, multiple=True, metavar="NAME")
folder_option = partial(
    click.option, type=click.Path(file_okay=False, path_type=Path), metavar="DIR"
)
words_argument = partial(click.argument, nargs=-1, callback=lambda _, __, words: " ".join(words))
"""A text that needs no quotes around it."""


class Reporting(click.Command):
    """A command that prints a result, and so takes `--json`."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        json_option(self)
