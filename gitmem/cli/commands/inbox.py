"""`inbox`: approving or rejecting proposed memories."""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import counted, echo, join, style
from gitmem.cli.render import byline, caveat_label, paragraphs, wrap
from gitmem.cli.run import json_option, perform, run
from gitmem.errors import UsageError
from gitmem.model import SHORT_COMMIT, SHORT_ID

if TYPE_CHECKING:
    from gitmem.curate.inbox import Inbox, Judged, Proposal

_LISTED = 20
_KEYS = {"a": "approved", "r": "rejected", "s": "skipped", "q": "quit"}


@click.group("inbox", invoke_without_command=True)
@click.option("--rejected", is_flag=True, help="List the rejected ones, with the reasons.")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help=f"[default: {_LISTED}; all in JSON]"
)
@json_option
@click.pass_context
def inbox_command(context: click.Context, rejected: bool, limit: int | None, as_json: bool) -> None:
    """List the decisions, gotchas and runbooks that were found in your sessions.

    Each is a proposal: it stays in this clone, and no query offers it, until you approve it.
    """
    if context.invoked_subcommand:
        if rejected or limit or as_json:
            raise UsageError(f"options go after `{context.invoked_subcommand}`")
        return
    from gitmem.curate.inbox import inbox

    most = limit or (None if as_json else _LISTED)
    run(partial(inbox, rejected=rejected, limit=most), as_json, partial(_listing, rejected))


@inbox_command.command("approve")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def approve_command(ids: tuple[str, ...], as_json: bool) -> None:
    """Put proposals in the notes, without their quotes."""
    from gitmem.curate.inbox import approve

    run(partial(approve, ids=ids), as_json, _verdicts)


@inbox_command.command("reject")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It stays in this clone.")
@json_option
def reject_command(ids: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Turn proposals down, and any later ones that nearly repeat them."""
    from gitmem.curate.inbox import reject

    run(partial(reject, ids=ids, reason=reason), as_json, _verdicts)


@inbox_command.command("review")
def review_command() -> None:
    """Go through the proposals one at a time, on a terminal."""
    if not sys.stdin.isatty():
        hint = "use `git loci inbox approve ID` or `git loci inbox reject ID --reason TEXT`"
        raise UsageError("review needs a terminal", hint)
    from gitmem.curate.inbox import inbox

    proposals = perform(inbox).memories
    tally: Counter[str] = Counter()
    for position, proposal in enumerate(proposals, 1):
        echo(style(f"{position} of {len(proposals)}", bold=True))
        for line in _proposal_lines(proposal, quote_lines=None):
            echo(line)
        outcome = _review(proposal.id)
        echo()
        if outcome == "quit":
            break
        tally[outcome] += 1
    left = len(proposals) - tally["approved"] - tally["rejected"]
    echo(f"{tally['approved']} approved, {tally['rejected']} rejected, {left} left.")


def _review(id: str) -> str:
    """Ask for a verdict on one proposal, and store it. Nothing is held open meanwhile."""
    from gitmem.curate.inbox import approve, reject

    try:
        prompt = "(a)pprove, (r)eject, (s)kip or (q)uit"
        keys = click.Choice(list(_KEYS), case_sensitive=False)
        outcome = _KEYS[click.prompt(prompt, "s", type=keys, show_choices=False)]
        reason = ""
        while outcome == "rejected" and not reason.strip():
            reason = click.prompt("Reason")
    except click.Abort:
        return "quit"
    if outcome == "approved":
        perform(partial(approve, ids=[id]))
    elif outcome == "rejected":
        perform(partial(reject, ids=[id], reason=reason))
    return outcome


def _listing(rejected: bool, found: "Inbox") -> Iterator[str]:
    if not found.total:
        return iter(["Nothing has been rejected." if rejected else "The inbox is empty."])
    count = counted(found.total, "rejected proposal" if rejected else "proposal")
    shown = f"The newest {len(found.memories)} of " if len(found.memories) < found.total else ""
    advice = "" if rejected else " `git loci inbox review` goes through them."
    footer = [style(f"{shown}{count}.{advice}", dim=True)]
    return paragraphs([*(_proposal_lines(p, quote_lines=3) for p in found.memories), footer])


def _proposal_lines(proposal: "Proposal", quote_lines: int | None) -> Iterator[str]:
    yield from wrap(proposal.exchange_core, "")
    yield from (style(line, dim=True) for line in wrap(proposal.evidence, "  > ", quote_lines))
    if proposal.reason:
        yield from wrap(f"Rejected: {proposal.reason}")
    source = style(f"from {proposal.source[:SHORT_ID]}", dim=True) if proposal.source else ""
    yield join("  ", byline(proposal, source, caveat_label(proposal.freshness), commit=False))


def _verdicts(judged: "Judged") -> Iterator[str]:
    for memory in judged.memories:
        id = style(memory.id[:SHORT_ID], fg="cyan")
        if memory.status == "rejected":
            yield join("Rejected ", id, ".")
        else:
            commits = ", ".join(commit[:SHORT_COMMIT] for commit in memory.commits)
            yield join("Approved ", id, ", in the notes of ", style(commits, fg="yellow"), ".")
