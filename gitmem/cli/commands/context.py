import click

from gitmem.cli.answers import context_lines
from gitmem.cli.options import as_of_option, json_option, moment
from gitmem.cli.run import run


@click.command("context")
@click.argument("target", default="", type=click.Path(readable=False))
@click.option("--symbol", default="", metavar="NAME", help="A symbol, in TARGET or in any file.")
@click.option("--branch", default="", metavar="NAME", help="Only what was said on this branch.")
@click.option("--rev", metavar="REV", help="Read the file at this revision.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10**6),
    default=5,
    metavar="N",
    help="At most N reasons (5).",
)
@click.option("--full", is_flag=True, help="Add specifics, files, and reasons whose code is gone.")
@as_of_option
@json_option
def command(
    target: str,
    symbol: str,
    branch: str,
    rev: str | None,
    limit: int,
    full: bool,
    as_of: str | None,
    as_json: bool,
) -> None:
    """Explain why code is so.

    TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, FILE:Symbol or a directory. The conversation that
    wrote the asked line comes first, then the symbol's origin and its later changes.
    """
    from gitmem.explain.context import context

    run(
        lambda workspace: context(
            workspace,
            target,
            symbol=symbol,
            branch=branch,
            revision=rev,
            limit=limit,
            with_gone=full,
            as_of=moment(workspace, as_of),
        ),
        as_json,
        lambda result: context_lines(result, full),
    )
