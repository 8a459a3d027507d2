"""`distill`: rewriting memories with a language model."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import counted, echo, join, style
from gitmem.cli.run import json_option, run
from gitmem.errors import UsageError
from gitmem.model import SHORT_ID

if TYPE_CHECKING:
    from gitmem.curate.distill import DistillReport, SetupReport
    from gitmem.distillers.llm.ledger import ModelUsage


@click.command("distill")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    metavar="N",
    help="Upgrade at most N memories; 0 only shows the usage.",
)
@click.option("--dry-run", is_flag=True, help="Show the text that would be sent, and send none.")
@click.option("--setup", is_flag=True, help="Choose a model, and test it on a made-up exchange.")
@json_option
def distill_command(limit: int, dry_run: bool, setup: bool, as_json: bool) -> None:
    """Have a language model rewrite memories, newest first.

    Ids and anchors stay, and so does whatever a person has corrected.
    """
    if setup and dry_run:
        raise UsageError("--setup makes a request, so it has no dry run")
    if setup:
        from gitmem.curate.distill import set_up

        answers = _interview() if sys.stdin.isatty() else {}
        run(lambda workspace: set_up(workspace, answers), as_json, _setup_lines)
        return
    from gitmem.curate.distill import distill

    report = run(
        lambda w: distill(w, limit=limit, dry_run=dry_run),
        as_json,
        lambda report: _lines(report, dry_run),
    )
    if report.failed and not report.memories:
        raise click.exceptions.Exit(1)


def _interview() -> dict[str, str]:
    from gitmem.distillers.llm.distiller import CHOICES, ENDPOINT, NO_MODEL

    def ask(question: str, default: str | None = "") -> str:
        answer = click.prompt(question, default=default, show_default=bool(default), err=True)
        return str(answer).strip()

    echo("Redacted excerpts of your conversations will go to the model that you choose.", err=True)
    echo(f"`{ENDPOINT}` is any server with that API; `{NO_MODEL}` means no model.", err=True)
    kind = click.prompt("Distiller", type=click.Choice(CHOICES), err=True)
    answers = {"loci.distiller": kind}
    if kind == ENDPOINT:
        answers["loci.distillUrl"] = ask("Address", "http://localhost:11434/v1")
        answers["loci.distillModel"] = ask("Model", None)
    elif kind != NO_MODEL:
        answers["loci.distillModel"] = ask("Model (empty for the agent's own choice)")
    if kind != NO_MODEL:
        answers["loci.distillKeyEnv"] = ask("Name of the variable with the key (empty for none)")
    return answers


def _setup_lines(report: "SetupReport") -> Iterator[str]:
    if report.sample:
        yield f"{report.distiller} works. Of a made-up exchange it wrote: {report.sample}"
        yield "New memories are upgraded in the background; `git loci distill` does older ones."
    else:
        yield "No model will be used."


def _lines(report: "DistillReport", dry_run: bool) -> Iterator[str]:
    for request in report.would_send:
        yield style(f"{request.id[:SHORT_ID]} would go to {report.distiller}:", fg="yellow")
        yield from (*request.text.splitlines(), "")
    for memory in report.memories:
        yield join(style(memory.id[:SHORT_ID], fg="yellow"), memory.exchange_core, between="  ")
    for failed in report.failed:
        yield join(
            style(failed.id[:SHORT_ID], fg="red"), f"kept as it was: {failed.reason}", between="  "
        )
    upgraded = counted(len(report.memories), "memory", "memories")
    outcome = "Nothing was sent" if dry_run else f"Upgraded {upgraded} with {report.distiller}"
    yield f"{outcome}; {report.remaining:,} to go."
    yield f"Today: {_spent(report.today)} (the limit is {counted(report.daily_limit, 'request')})."
    yield f"In all: {_spent(report.total)}."


def _spent(usage: "ModelUsage") -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{counted(usage.requests, 'request')}, {tokens}"
