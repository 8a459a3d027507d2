"""`distill`: having a language model read the sessions. `init` makes its offer from here too."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from gitmem.cli.options import Reporting, folder_option, limit_option
from gitmem.cli.output import counted, echo, join, notice, style, wants_json
from gitmem.cli.run import perform, run
from gitmem.errors import LociError, UsageError
from gitmem.model import SHORT_ID
from gitmem.reader.files import AnswersReport, Failure, RequestFiles, take_answers, write_requests
from gitmem.reader.models.choice import AUTO, CHOICES, ENDPOINT, NO_MODEL
from gitmem.reader.models.ledger import ModelUsage
from gitmem.reader.run import DistillReport, distill
from gitmem.reader.setup import Offer, SetupReport, offer, set_up

_SENT_BY_DEFAULT = 20


@click.command("distill", cls=Reporting)
@limit_option(
    type=click.IntRange(min=0),
    help="Read at most N sessions: 20 by default, or all with --requests. 0 only shows the usage.",
)
@click.option("--session", "sessions", multiple=True, metavar="ID", help="Read only this session.")
@click.option("--dry-run", is_flag=True, help="Show the text that would be sent, and send none.")
@click.option("--setup", is_flag=True, help="Choose a model, and test it on a made-up exchange.")
@folder_option("--requests", help="Send nothing, and write each request as DIR/ID.txt.")
@folder_option(
    "--answers",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Check and store each answer DIR/ID.json.",
)
def distill_command(
    limit: int | None,
    sessions: tuple[str, ...],
    dry_run: bool,
    setup: bool,
    requests: Path | None,
    answers: Path | None,
) -> None:
    """Have a language model read your sessions, for reasons, warnings and summaries.

    Ids and anchors stay, and so does whatever a person has corrected.
    """
    if sum(map(bool, (dry_run, setup, requests, answers))) > 1:
        raise UsageError("give only one of --dry-run, --setup, --requests and --answers")
    if (setup or answers) and (sessions or limit is not None):
        raise UsageError("--limit and --session do not go with --setup or --answers")
    if setup:
        choices = _interview() if sys.stdin.isatty() else {}
        run(lambda workspace: set_up(workspace, choices), _setup_lines)
    elif requests:
        operation = partial(write_requests, folder=requests, limit=limit, sessions=sessions)
        run(operation, _request_lines)
    elif answers:
        if run(lambda workspace: take_answers(workspace, answers), _answer_lines).failed:
            raise click.exceptions.Exit(1)
    else:
        most = _SENT_BY_DEFAULT if limit is None else limit
        reading = partial(distill, limit=most, dry_run=dry_run, sessions=sessions)
        try:
            report = run(reading, partial(_lines, dry_run=dry_run))
        except KeyboardInterrupt:
            raise LociError("interrupted", "`git loci distill` goes on from there") from None
        if report.failed and not report.sessions:
            raise click.exceptions.Exit(1)


def choose_at_init(distiller: str) -> None:
    """Save a choice of model. The first session shows whether it works."""
    perform(lambda workspace: set_up(workspace, {"loci.distiller": distiller}, test=False))


def read_at_init(distiller: str | None) -> None:
    """Have the model that was just chosen read every session. On a terminal, offer one first."""
    if wants_json() and not distiller:
        return
    if not distiller and sys.stdin.isatty() and sys.stderr.isatty() and (offered := perform(offer)):
        for line in _offer_lines(offered):
            echo(line, err=True)
        is_wanted = click.confirm("Let it read your sessions?", default=True, err=True)
        distiller = AUTO if is_wanted else NO_MODEL
        choose_at_init(distiller)
    elif not (distiller or perform(lambda workspace: workspace.settings.text("loci.distiller"))):
        echo("A language model finds far more reasons. To choose one: git loci distill --setup")
    if distiller in (None, NO_MODEL):
        return
    echo("Reading. Ctrl-C stops, and `git loci distill` goes on from there.", err=True)
    try:
        report = perform(lambda workspace: distill(workspace, limit=None))
    except LociError as error:  # The repository is set up all the same.
        notice(f"no session was read: {error.message}; {error.hint or 'try `git loci distill`'}")
    else:
        for line in _outcome_lines(report):
            echo(line, err=wants_json())


def _offer_lines(offered: Offer) -> Iterator[str]:
    yield ""
    yield "A model that reads your sessions finds far more reasons and dropped approaches."
    yield "Each session goes, redacted, to the agent that had it, under your own login."
    if offered.tokens:
        counts = offered.sessions.items()
        shares = (f"{name} would read {counted(count, 'session')}" for name, count in counts)
        yield f"Now {' and '.join(shares)}, for about {round(offered.tokens, -3):,} tokens."
    yield f"New ones are read in the background, for at most {offered.daily_tokens:,} tokens a day."


def _interview() -> dict[str, str]:
    def ask(question: str, default: str | None = "") -> str:
        answer = click.prompt(question, default=default, show_default=bool(default), err=True)
        return str(answer).strip()

    echo("Redacted excerpts of your conversations will go to the model that you choose.", err=True)
    echo(f"`{AUTO}` sends each session to the agent that had it.", err=True)
    echo(f"`{ENDPOINT}` is any server with that API; `{NO_MODEL}` means no model.", err=True)
    kind = click.prompt("Distiller", type=click.Choice(CHOICES), err=True)
    answers = {"loci.distiller": kind}
    if kind == ENDPOINT:
        answers["loci.distillUrl"] = ask("Address", "http://localhost:11434/v1")
        answers["loci.distillModel"] = ask("Model", None)
    elif kind not in (NO_MODEL, AUTO):
        answers["loci.distillModel"] = ask("Model (empty for the agent's own choice)")
    if kind != NO_MODEL:
        answers["loci.distillKeyEnv"] = ask("Name of the variable with the key (empty for none)")
    return answers


def _setup_lines(report: SetupReport) -> Iterator[str]:
    if report.sample:
        yield f"{report.distiller} works. Of a made-up exchange it wrote: {report.sample}"
        yield "New sessions are read in the background; `git loci distill` reads older ones."
    else:
        yield "No model will be used."


def _request_lines(report: RequestFiles) -> Iterator[str]:
    yield from (f"{request.path}  {request.session}" for request in report.requests)
    tokens = sum(request.tokens for request in report.requests)
    yield f"Wrote {counted(len(report.requests), 'request')}, of about {tokens:,} tokens."
    if report.requests:
        yield "Save the answer to each ID.txt as ID.json, and run `git loci distill --answers DIR`."


def _answer_lines(report: AnswersReport) -> Iterator[str]:
    yield from map(_failure_line, report.failed)
    yield f"Took {counted(len(report.taken), 'answer')}."
    if report.known:
        yield f"Passed over {len(report.known):,} whose turns had been read already."
    if report.discarded:
        yield f"Left out {counted(report.discarded, 'item')} with no quote from the session."


def _lines(report: DistillReport, dry_run: bool) -> Iterator[str]:
    for request in report.would_send:
        yield style(f"{request.id} would go to {report.distiller or 'a model'}:", fg="yellow")
        yield from (*request.text.splitlines(), "")
    for memory in report.memories:
        yield join(style(memory.id[:SHORT_ID], fg="yellow"), memory.exchange_core, between="  ")
    yield from _outcome_lines(report, dry_run)


def _outcome_lines(report: DistillReport, dry_run: bool = False) -> Iterator[str]:
    yield from map(_failure_line, report.failed)
    read = f"Read {counted(report.sessions, 'session')} with {report.distiller}"
    yield f"{'Nothing was sent' if dry_run else read}; {report.remaining:,} to go."
    if report.remaining and not dry_run:
        yield f"To read them all: git loci distill --limit {report.remaining}"
    yield f"Today: {_spent(report.today)}."
    yield f"In all: {_spent(report.total)}."


def _failure_line(failure: Failure) -> str:
    return join(style(failure.id, fg="red"), f"changed nothing: {failure.reason}", between="  ")


def _spent(usage: ModelUsage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{counted(usage.requests, 'request')}, {tokens}"
