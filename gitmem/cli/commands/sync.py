import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, style
from gitmem.cli.render import SHORT_ID
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.git.remote import Prompting
    from gitmem.share.sync import SyncReport, Transfer


@click.command("sync")
@click.argument("remote", required=False)
@click.option("--pull-only", is_flag=True, help="Take the remote's memories, and send nothing.")
@click.option("--push-only", is_flag=True, help="Send yours, and take nothing.")
@click.option("--dry-run", is_flag=True, help="Show the very text that would leave.")
@json_option
def command(
    remote: str | None, pull_only: bool, push_only: bool, dry_run: bool, as_json: bool
) -> None:
    """Share memories through a remote: loci.remote, or else origin.

    Only memories about code that the remote has are sent, and never a conversation.
    """
    from gitmem.share.sync import sync

    run(
        lambda workspace: sync(
            workspace,
            remote,
            pull=not push_only,
            push=not pull_only,
            dry_run=dry_run,
            prompting=prompting(),
        ),
        as_json,
        lambda report: _lines(report, dry_run),
    )


def prompting() -> "Prompting":
    return "terminal" if sys.stdin and sys.stdin.isatty() else "askpass"


def _lines(report: "SyncReport", dry_run: bool) -> Iterator[str]:
    key = None
    for line in report.outgoing:
        if line.key != key:
            key = line.key
            yield style(f"note of {key}", fg="yellow")
        yield f"  {line.text}"
    received, sent = _amount(report.received), _amount(report.sent)
    if dry_run:
        yield f"{report.remote}: would receive {received} and send {sent}."
    else:
        yield f"{report.remote}: received {received}, sent {sent}."
    if report.withheld:
        count = counted(report.withheld, "memory", "memories")
        yield f"Kept home, until the remote has the code: {count}."
    for deletion in report.deletions:
        id = deletion.id[:SHORT_ID]
        undo = "" if deletion.purged or dry_run else f" (`git loci restore {id}` brings it back)"
        who = f"by {deletion.author}" if deletion.author else "elsewhere"
        yield f"{'Purged' if deletion.purged else 'Forgotten'} {who}: {id}{undo}"


def _amount(transfer: "Transfer") -> str:
    records = counted(transfer.records, "record")
    if transfer.memories:
        return f"{counted(transfer.memories, 'memory', 'memories')} ({records})"
    return records if transfer.records else "nothing"
