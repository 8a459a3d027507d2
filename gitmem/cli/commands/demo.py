import contextlib
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from gitmem.cli.output import echo, style

_TOUR = (
    (
        "An agent worked on this repository in three sessions. Read them, as `init` would:",
        ["index", "--harness", "claude"],
    ),
    (
        "Since then, someone renamed a function and moved it to another file. Why that line?",
        ["context", "backoff.py:13"],
    ),
    ("The way it came:", ["history", "backoff.py:with_retries"]),
    ("Or ask in words:", ["search", "--limit", "1", "charged twice"]),
)


@click.command("demo")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Build it in DIR, and keep it.",
)
@click.pass_context
def command(context: click.Context, keep: Path | None) -> None:
    """See it work on a scratch repository. It needs no key, and touches nothing of yours."""
    from gitmem.admin.demo import demo_repository

    with (
        TemporaryDirectory() as scratch,
        demo_repository(keep or Path(scratch)) as root,
        contextlib.chdir(root),
    ):
        for remark, arguments in _TOUR:
            echo(style(f"# {remark}", dim=True))
            echo(style(f"$ git loci {shlex.join(arguments)}", bold=True))
            if status := context.find_root().command.main(
                arguments, "git loci", standalone_mode=False
            ):
                context.exit(status)
            echo()
    echo(f"The repository is in {root}." if keep else "Now run `git loci init` in one of yours.")
