"""The commands that set a repository up and keep it in repair."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.options import PRUNE_FORGET_GC, Reporting, repeated_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.admin.doctor import Diagnosis
    from gitmem.admin.gc import GcReport
    from gitmem.admin.setup import InitReport
    from gitmem.admin.status import HarnessStatus, Status, Told
    from gitmem.ingest.capture import IndexReport
    from gitmem.reader.models.ledger import ReaderStatus
    from gitmem.search.model import ModelReport
    from gitmem.share.sync import Sharing

_MAX_FOLDERS_SHOWN = 5
_COLOURS = {"ok": "green", "fixed": "green", "problem": "red"}


@click.command("init", cls=Reporting)
@click.option("--no-hooks", is_flag=True, help="Install no git hooks.")
@click.option("--no-import", is_flag=True, help="Leave past sessions for `git loci index`.")
@repeated_option(
    "--agent",
    "agents",
    help="Add hooks to this agent's settings; see `git loci docs supported-agents`.",
)
@click.option(
    "--agents-md", "write_agents_md", is_flag=True, help="Add a section on git loci to AGENTS.md."
)
@click.option(
    "--distiller",
    metavar="NAME",
    help="Have this model read your sessions; `auto` is the agent that had each one.",
)
def init_command(no_hooks: bool, no_import: bool, distiller: str | None, **options: Any) -> None:
    """Set this repository up, and import its past sessions. It is safe to run again."""
    from gitmem.admin.setup import init
    from gitmem.cli.commands.distill import choose_at_init, read_at_init

    if distiller is not None:
        choose_at_init(distiller)
    operation = partial(init, hooks=not no_hooks, import_sessions=not no_import, **options)
    run(operation, _init_lines)
    read_at_init(distiller)


def _init_lines(report: "InitReport") -> Iterator[str]:
    if report.agents:
        yield f"Found sessions of {', '.join(report.agents)}."
        yield from _index_lines(report)
    else:
        yield "Found no agent's session of this repository."
        places = ", ".join(report.searched)
        if len(report.searched) > _MAX_FOLDERS_SHOWN:
            places = places.replace(os.path.expanduser("~") + "/", "~/")
        yield f"Looked in {places}."
        if report.passed_over:
            sessions = counted(sum(report.passed_over.values()), "session")
            yield f"Passed over {sessions} of other folders: {_folders(report.passed_over)}."
    if report.has_checkpoints:
        command = style("git loci index --harness entire", bold=True)
        yield join("This repository has Entire checkpoints. To read them: ", command)
    if report.total_memories:
        yield f"This clone now has {counted(report.total_memories, 'memory')}."
    if report.hooks:
        yield "Git hooks are in place: from now on, just commit."
    if report.agent_hooks:
        yield f"Memories are passed on to {', '.join(report.agent_hooks)}."
    if report.unhooked_agents:
        flags = " ".join(f"--agent {name}" for name in report.unhooked_agents)
        yield join("To pass memories on to agents: ", style(f"git loci init {flags}", bold=True))
    yield f"Search uses {report.model}." if report.model else "Search uses keywords only."
    if report.sharing:
        yield join("Sharing: ", _sharing(report.sharing), ".")
    if report.example:
        yield ""
        yield join("Try: ", style(f"git loci context {shlex.quote(report.example)}", bold=True))


@click.command("index", cls=Reporting)
@repeated_option(
    "--harness", "harnesses", help="Read only this agent; or, with `entire`, Entire's checkpoints."
)
@click.option("--everywhere", is_flag=True, help="Look into every session on this machine.")
@click.option("--rebuild", is_flag=True, help="Discard the cache and build it anew.")
@click.option("--dry-run", is_flag=True, help="Count the new exchanges, and store none.")
def index_command(dry_run: bool, **options: Any) -> None:
    """Read new exchanges, link them to commits, and refresh the cache.

    Hooks do this for you. It returns when all queued work is done.
    """
    from gitmem.admin.index import index

    render = (lambda report: [f"Would read {_amount(report)}."]) if dry_run else _index_lines
    run(partial(index, dry_run=dry_run, **options), render)


@click.command("status", cls=Reporting)
def status_command() -> None:
    """Show what is set up, and how much is known."""
    from gitmem.admin.status import status

    run(status, _status_lines)


def _status_lines(status: "Status") -> Iterator[str]:
    noted = status.memories - status.local_memories
    rows = {
        "Capture": "on" if status.enabled else "off; run `git loci init`",
        "Notes": f"{counted(noted, 'memory')} on {counted(status.commits, 'commit')}",
        "Journal": f"{counted(status.exchanges, 'exchange')},"
        f" and {counted(status.local_memories, 'local memory')}",
        "Agents": "; ".join(map(_harness, status.harnesses)) or "no sessions found",
        "Git hooks": ", ".join(status.hooks) or "none",
        "Agent hooks": ", ".join(status.agent_hooks) or "none; see `git loci docs agents`",
        "Told agents": _told(status.told),
        "Sharing": _sharing(status.sharing) if status.sharing else "there is no remote",
        "Reader": _reader(status.reader),
        "Model": status.model or "none, so search uses keywords only; see `git loci model`",
    }
    return (join(style(f"{label:<13}", dim=True), value) for label, value in rows.items())


def _reader(reader: "ReaderStatus | None") -> str:
    if reader is None:
        return "none, so memories only quote; see `git loci docs distilling`"
    pause = "; paused at a usage limit" if reader.is_paused else ""
    used = f"{reader.tokens_today:,} of {reader.daily_tokens:,} tokens used today"
    return f"{reader.distiller}; {used}{pause}"


def _sharing(sharing: "Sharing") -> str:
    """Return what is unshared, the command that shares it, and what is held back."""
    unshared = f"{counted(sharing.unshared, 'memory')} not shared"
    command = style("`git loci sync --auto`", bold=True)
    if sharing.automatic:
        waiting = f"; {unshared} until the next push or `git loci sync`" if sharing.unshared else ""
        state = f"automatic{waiting}"
    elif sharing.unshared:
        state = join(f"{unshared}; ", command, " shares now, and after every push")
    else:
        state = join("nothing to send; ", command, " shares after every push")
    held = f"; {counted(sharing.held, 'sentence')} held for you to look over in `git loci inbox`"
    return join(state, held if sharing.held else "")


def _told(told: "Told") -> str:
    if not told.times:
        return f"nothing in {told.days} days"
    return (
        f"{counted(told.times, 'time')} ({counted(told.briefings, 'briefing')}) in {told.days} days"
        f", in {counted(told.sessions, 'session')}, for about {counted(told.tokens, 'token')}"
    )


def _harness(harness: "HarnessStatus") -> str:
    parts = [f"{harness.name}: {counted(harness.sessions, 'session')}"]
    if harness.unread:
        parts.append(f"{harness.unread:,} with more to read")
    if harness.skipped_lines:
        parts.append(f"{counted(harness.skipped_lines, 'line')} skipped")
    return ", ".join(parts)


@click.command("model", cls=Reporting)
@click.argument("action", type=click.Choice(["fetch"]), required=False, metavar="[fetch]")
def model_command(action: str | None) -> None:
    """Show or fetch the model that finds memories by meaning.

    The setting loci.model lists hub names or folders, and the first that loads is used. `fetch`
    downloads the first that can be had, once for all your repositories.
    """
    from gitmem.search.model import describe, fetch

    if action:
        run(fetch, lambda report: [f"Using {report.name}."])
    else:
        run(describe, _model_lines)


def _model_lines(report: "ModelReport") -> Iterator[str]:
    for name, problem in report.choices.items():
        if name == report.name:
            yield join(style(name, bold=True), ": in use")
        else:
            yield f"{name}: {problem or 'ready'}"
    if not report.choices:
        yield "loci.model is none, so search uses keywords only. Unset it to use the default model."
    elif not report.name:
        yield "Search uses keywords only. Run `git loci model fetch`."


@click.command("doctor", cls=Reporting)
@click.option("--fix", is_flag=True, help="Mend what can be mended.")
def doctor_command(fix: bool) -> None:
    """Try the hooks, refs, journal and cache, and say what is wrong.

    It exits with 1 if a problem remains. A note is not a problem.
    """
    from gitmem.admin.doctor import doctor

    if run(lambda workspace: doctor(workspace, fix=fix), _doctor_lines).problems:
        raise click.exceptions.Exit(1)


def _doctor_lines(diagnosis: "Diagnosis") -> Iterator[str]:
    for check in diagnosis.checks:
        status = style(f"{check.status:<9}", fg=_COLOURS.get(check.status, "yellow"))
        yield join(status, f"{check.name:<12}{check.message}".rstrip())
        if check.hint:
            yield style(f"{'':<21}{check.hint}", dim=True)
    yield f"{counted(diagnosis.problems, 'problem')}." if diagnosis.problems else "No problems."


@click.command("gc", epilog=PRUNE_FORGET_GC, cls=Reporting)
def gc_command() -> None:
    """Back the journal up, compact it and the cache, and pack loose notes.

    No memory is dropped, and the rest of the repository is not repacked.
    """
    from gitmem.admin.gc import gc

    run(gc, _gc_lines)


def _gc_lines(report: "GcReport") -> Iterator[str]:
    before, after = report.bytes_before / 1e6, report.bytes_after / 1e6
    yield f"The journal and the cache went from {before:,.1f} MB to {after:,.1f} MB."
    yield f"Packed {counted(report.packed_objects, 'loose object')} of the notes."
    yield f"Kept {counted(report.memories, 'memory')}. The backup is {report.backup}"


@click.command("uninstall", cls=Reporting)
def uninstall_command() -> None:
    """Undo `init`. Your own hooks are put back; the notes and the journal stay."""
    from gitmem.admin.setup import uninstall

    run(uninstall, lambda _: ["Capture is off. The notes and the journal are kept."])


def _index_lines(report: "IndexReport") -> Iterator[str]:
    if report.exchanges:
        yield f"Read {_amount(report)}, and made {counted(report.memories, 'memory')}."
    if report.elsewhere:
        sessions = counted(sum(report.elsewhere.values()), "session")
        yield f"Found {sessions} of this project elsewhere: {_folders(report.elsewhere)}."
    if report.links:
        yield f"Made {counted(report.links, 'link')} to {counted(report.commits, 'commit')}."
    if report.skipped_lines:
        yield f"Skipped {counted(report.skipped_lines, 'broken or unknown transcript line')}."
    if not (report.exchanges or report.links):
        yield "Nothing new."


def _folders(sessions: dict[str, int]) -> str:
    """List the first few folders, each with its number of sessions."""
    shown = [f"{folder} ({count})" for folder, count in sessions.items()][:_MAX_FOLDERS_SHOWN]
    more = len(sessions) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _amount(report: "IndexReport") -> str:
    return f"{counted(report.exchanges, 'exchange')} in {counted(report.sessions, 'session')}"
