import click

from gitmem.agent import BUDGET
from gitmem.cli.options import json_option
from gitmem.cli.run import run

budget_option = click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="The most that a pack may take.",
)


@click.command("pack")
@click.argument("task", nargs=-1, required=True)
@budget_option
@click.option("--at", multiple=True, metavar="TARGET", help="Code that the task concerns.")
@json_option
def command(task: tuple[str, ...], budget: int, at: tuple[str, ...], as_json: bool) -> None:
    """Give an agent what is known about a task, or say that nothing is.

    TASK is plain text. A pack holds pinned memories, the memories that bear on the task and the
    definitions that they lead to. TARGET is FILE, FILE:LINE or FILE:Symbol.
    """
    from gitmem.agent.pack import pack

    run(
        lambda workspace: pack(workspace, " ".join(task), budget=budget, at=at),
        as_json,
        lambda result: result.text.splitlines(),
    )
