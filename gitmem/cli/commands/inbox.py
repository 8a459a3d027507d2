"""`inbox`: judging proposed memories, and sentences that are held back from the notes."""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial

import click

from gitmem.cli.options import Reporting, json_option, limit_option
from gitmem.cli.output import counted, echo, join, style, wants_json
from gitmem.cli.render import byline, caveat_label, paragraphs, wrap
from gitmem.cli.run import perform, run
from gitmem.curate.inbox import Inbox, Judged, Proposal, approve, inbox, leave, reject
from gitmem.errors import UsageError
from gitmem.model import SHORT_COMMIT, SHORT_ID
from gitmem.privacy.held import HeldSentence

_LISTED = 20
_PROPOSAL_KEYS, _SENTENCE_KEYS = ("approve", "reject"), ("approve", "edit", "leave")
_REVIEW = "`git loci inbox review` goes through them."
_JUDGE = "Or give an id, or --all, to `git loci inbox approve` or `git loci inbox leave`."
_HELD_BECAUSE = {
    "word": "held by “{}”",
    "reworded": "held, as the commit's message no longer says it",
    "other work": "held by “{}”, from work that is not pushed",
    "edited": "held, as a person has rewritten its memory",
    "left": "left in this clone",
    "other turn": "held, as it quotes a turn that is private or forgotten",
}


@click.group("inbox", invoke_without_command=True)
@click.option("--rejected", is_flag=True, help="List what you rejected or left.")
@limit_option(help=f"[default: {_LISTED}; all in JSON]")
@json_option
@click.pass_context
def inbox_command(context: click.Context, rejected: bool, limit: int | None) -> None:
    """List what waits for your verdict: proposed memories, and held sentences.

    A proposal is a decision, gotcha or runbook that was found in your sessions. No query offers it
    until you approve it. A held sentence answers your own queries, but is not shared.
    """
    if context.invoked_subcommand:
        if rejected or limit or wants_json():
            raise UsageError(f"options go after `{context.invoked_subcommand}`")
        return

    most = limit or (None if wants_json() else _LISTED)
    run(partial(inbox, rejected=rejected, limit=most), partial(_listing, rejected))


@inbox_command.command("approve", cls=Reporting)
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--as", "wording", metavar="TEXT", help="Share this in place of a held sentence.")
@click.option("--all", "every", is_flag=True, help="Approve every held sentence.")
def approve_command(ids: tuple[str, ...], wording: str | None, every: bool) -> None:
    """Put proposals, without their quotes, and held sentences in the notes."""
    operation = partial(approve, ids=ids, wording=wording, every=every)
    run(operation, partial(_verdicts, sentences="Cleared {} to leave."))


@inbox_command.command("leave", cls=Reporting)
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "every", is_flag=True, help="Leave every held sentence.")
def leave_command(ids: tuple[str, ...], every: bool) -> None:
    """Keep held sentences in this clone, and stop listing them."""
    operation = partial(leave, ids=ids, every=every)
    run(operation, partial(_verdicts, sentences="Left {} in this clone."))


@inbox_command.command("reject", cls=Reporting)
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It stays in this clone.")
def reject_command(ids: tuple[str, ...], reason: str) -> None:
    """Turn proposals down, and any later ones that nearly repeat them."""
    run(partial(reject, ids=ids, reason=reason), _verdicts)


@inbox_command.command("review")
def review_command() -> None:
    """Go through the inbox one entry at a time, on a terminal."""
    if not sys.stdin.isatty():
        hint = "use `git loci inbox approve ID` or `git loci inbox reject ID --reason TEXT`"
        raise UsageError("review needs a terminal", hint)

    found = perform(inbox)
    entries = [
        *((p.id, _proposal_lines(p, quote_lines=None), _PROPOSAL_KEYS) for p in found.memories),
        *((held.id, _held_lines(held), _SENTENCE_KEYS) for held in found.held),
    ]
    tally: Counter[str] = Counter()
    for position, (id, lines, keys) in enumerate(entries, 1):
        for line in (style(f"{position} of {len(entries)}", bold=True), *lines):
            echo(line)
        outcome = _review(id, keys)
        echo()
        if outcome == "quit":
            break
        tally[outcome] += 1
    approved, refused = tally["approve"] + tally["edit"], tally["reject"] + tally["leave"]
    echo(f"{approved} approved, {refused} rejected, {len(entries) - approved - refused} left.")


def _review(id: str, verdicts: tuple[str, ...]) -> str:
    """Ask for a verdict on one entry, and store it. Nothing is held open meanwhile."""
    by_key = {verdict[0]: verdict for verdict in (*verdicts, "skip", "quit")}
    *others, last = (f"({verdict[0]}){verdict[1:]}" for verdict in by_key.values())
    try:
        prompt, keys = f"{', '.join(others)} or {last}", click.Choice(list(by_key), False)
        outcome = by_key[click.prompt(prompt, "s", type=keys, show_choices=False)]
        text = ""
        while outcome in ("reject", "edit") and not text.strip():
            text = click.prompt("Reason" if outcome == "reject" else "Share instead")
    except click.Abort:
        return "quit"
    if outcome in ("approve", "edit"):
        perform(partial(approve, ids=[id], wording=text or None))
    elif outcome == "reject":
        perform(partial(reject, ids=[id], reason=text))
    elif outcome == "leave":
        perform(partial(leave, ids=[id]))
    return outcome


def _listing(rejected: bool, found: Inbox) -> Iterator[str]:
    def footer(shown: int, total: int, noun: str, advice: str) -> list[list[str]]:
        part = f"The newest {shown} of " if shown < total else ""
        text = f"{part}{counted(total, noun)}.{'' if rejected else advice}"
        return [[style(line, dim=True) for line in wrap(text, "")]] if total else []

    if not (found.total or found.held_total):
        return iter(["Nothing has been rejected." if rejected else "The inbox is empty."])
    noun = "rejected proposal" if rejected else "proposal"
    return paragraphs(
        [
            *(_proposal_lines(proposal, quote_lines=3) for proposal in found.memories),
            *footer(len(found.memories), found.total, noun, f" {_REVIEW}"),
            *map(_held_lines, found.held),
            *footer(len(found.held), found.held_total, "held sentence", f" {_REVIEW} {_JUDGE}"),
        ]
    )


def _held_lines(held: HeldSentence) -> Iterator[str]:
    yield from wrap(held.text, "")
    cause = _HELD_BECAUSE[held.cause].format(held.word)
    source = style(f" · from {held.memory[:SHORT_ID]}", dim=True)
    yield join("  ", style(held.id[:SHORT_ID], fg="cyan"), " · ", style(cause, fg="yellow"), source)


def _proposal_lines(proposal: Proposal, quote_lines: int | None) -> Iterator[str]:
    yield from wrap(proposal.exchange_core, "")
    yield from (style(line, dim=True) for line in wrap(proposal.evidence, "  > ", quote_lines))
    if proposal.reason:
        yield from wrap(f"Rejected: {proposal.reason}")
    source = style(f"from {proposal.source[:SHORT_ID]}", dim=True) if proposal.source else ""
    yield join("  ", byline(proposal, source, caveat_label(proposal.freshness), commit=False))


def _verdicts(judged: Judged, sentences: str = "") -> Iterator[str]:
    if judged.sentences or not judged.memories:
        yield sentences.format(counted(len(judged.sentences), "sentence"))
    for memory in judged.memories:
        id = style(memory.id[:SHORT_ID], fg="cyan")
        if memory.status == "rejected":
            yield join("Rejected ", id, ".")
        else:
            commits = ", ".join(commit[:SHORT_COMMIT] for commit in memory.commits)
            yield join("Approved ", id, ", filed under ", style(commits, fg="yellow"), ".")
