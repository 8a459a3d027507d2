"""The commands that write or change memories by hand."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from gitmem import limits
from gitmem.cli.options import Reporting, repeated_option
from gitmem.cli.output import notice
from gitmem.cli.render import memory_lines, paragraphs
from gitmem.cli.run import are_global, perform, run
from gitmem.curate.edit import Curated, confirm, edit, link, pin, restore
from gitmem.curate.remember import remember
from gitmem.errors import LociError, UsageError
from gitmem.model import HAND_TYPES
from gitmem.text.decoding import decoded, read_at_most
from gitmem.workspace import Workspace

at_option = partial(
    click.option, "--at", multiple=True, metavar="TARGET", type=click.Path(readable=False)
)
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
# Not lines that start with "#", since a runbook has such lines of its own.
_SCISSORS = "# ------------------------ >8 ------------------------"
_GUIDE = f"""

{_SCISSORS}
# Write the memory above this line. Its first paragraph is what queries show; details may follow.
# An empty text changes nothing.
"""


@click.command("remember", cls=Reporting)
@click.argument("text", required=False)
@at_option(help="The code that it is about.")
@click.option("--type", type=click.Choice(HAND_TYPES), help="What it is (note).")
@repeated_option("--room", "rooms", help="A topic to file it under.")
@repeated_option("--tag", "tags", help="A label to find it by.")
@click.option("--link", "links", multiple=True, metavar="ID", help="A related memory.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@click.option("--pin", is_flag=True, help="Put it first when agents are briefed.")
@click.option("--private", is_flag=True, help="Keep it in this clone.")
@click.option(
    "--global", "globally", is_flag=True, help="Keep it for all your repositories, unshared."
)
def remember_command(text: str | None, private: bool, globally: bool, **options: Any) -> None:
    """Write a decision, gotcha, runbook or note.

    Without TEXT it reads standard input, or on a terminal opens your editor. The first paragraph
    is what queries show. TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, FILE:Symbol or a directory.
    Options that take a target, a name or an id may be repeated.
    """
    if globally and options["at"]:
        raise UsageError("a global memory is about no repository's code", "leave out --at")
    with _text_from(text, globally) as text:
        operation = partial(remember, text=text, private=private or globally, **options)
        run(operation, lambda new: memory_lines(new.memory, indent=""), globally=globally)


@click.command("edit", cls=Reporting)
@click.argument("id")
@click.argument("text", required=False)
@click.option("--type", type=click.Choice(HAND_TYPES), help="What it is.")
@repeated_option("--room", "rooms", help="Its rooms; '' for none.")
@repeated_option("--tag", "tags", help="Its tags; '' for none.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@click.option("--private/--shared", default=None, help="Keep it in this clone, or let it leave.")
def edit_command(id: str, text: str | None, private: bool | None, **changes: Any) -> None:
    """Correct a memory, or keep it home.

    With only an ID it reads standard input, or on a terminal opens your editor. Words that it
    replaces never leave; if a remote has them already, `forget --purge` takes them back.
    """
    globally = are_global([id])
    keeps_text = text is None and (private is not None or any(changes.values()))
    with nullcontext() if keeps_text else _text_from(text, globally, id) as text:
        operation = partial(edit, id=id, text=text, private=private, **changes)
        run(operation, _curated_lines, globally=globally)


@click.command("link", cls=Reporting)
@click.argument("id")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
def link_command(id: str, others: tuple[str, ...]) -> None:
    """Relate a memory to others, both ways. `show` lists the links."""
    _refuse_global([id, *others], "linked")
    run(lambda workspace: link(workspace, id, others), _curated_lines)


@click.command("unlink", cls=Reporting)
@click.argument("id")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
def unlink_command(id: str, others: tuple[str, ...]) -> None:
    """Remove the links between a memory and others."""
    _refuse_global([id, *others], "linked")
    run(lambda workspace: link(workspace, id, others, linked=False), _curated_lines)


@click.command("pin", cls=Reporting)
@ids_argument
def pin_command(ids: tuple[str, ...]) -> None:
    """Pin memories, so that they come first in briefings and never fade."""
    run(lambda workspace: pin(workspace, ids), _curated_lines, globally=are_global(ids))


@click.command("unpin", cls=Reporting)
@ids_argument
def unpin_command(ids: tuple[str, ...]) -> None:
    """Unpin memories."""
    run(partial(pin, ids=ids, pinned=False), _curated_lines, globally=are_global(ids))


@click.command("confirm", cls=Reporting)
@ids_argument
@at_option(help="Where it applies now, if elsewhere.")
def confirm_command(ids: tuple[str, ...], at: tuple[str, ...]) -> None:
    """Say that memories still hold for today's code, so that they are no longer stale."""
    _refuse_global(ids, "confirmed, as it is about no code")
    run(lambda workspace: confirm(workspace, ids, at=at), _curated_lines)


@click.command("restore", cls=Reporting)
@ids_argument
def restore_command(ids: tuple[str, ...]) -> None:
    """Bring back memories that were archived, or forgotten without --purge."""
    run(partial(restore, ids=ids), _curated_lines, globally=are_global(ids))


@contextmanager
def _text_from(argument: str | None, globally: bool, id: str | None = None) -> Iterator[str]:
    """Yield the argument's text, or standard input, or what the user makes of memory `id`.

    If what was typed into an editor cannot be stored, print it: there is no other copy.
    """
    if argument is not None and argument != "-":
        yield argument
    elif argument or not sys.stdin.isatty():
        yield _typed_text(sys.stdin.buffer, "standard input")
    else:
        typed = perform(partial(from_editor, id=id), globally=globally)
        try:
            yield typed
        except LociError:
            if typed.strip():
                notice(f"your text was not stored:\n{typed.strip()}")
            raise


def from_editor(workspace: Workspace, id: str | None) -> str:
    """Open a memory's text, or none, in git's editor. Return what the user saved."""
    old = None if id is None else workspace.cache.find(id)
    text = f"{old.exchange_core}\n\n{old.specific_context}".strip() if old else ""
    editor = workspace.repo.answer("var", "GIT_EDITOR")
    if not editor:
        raise LociError("no editor is set", "set core.editor, or give the text as an argument")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "LOCI_MEMORY.md")
        file.write_text(text + _GUIDE, encoding="utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$@"', editor, file]).returncode:
            raise LociError(f"the editor {editor} failed, so nothing was changed")
        with file.open("rb") as saved:
            return _typed_text(saved, file.name).partition(_SCISSORS)[0]


def _curated_lines(result: Curated) -> Iterator[str]:
    return paragraphs(memory_lines(memory, indent="") for memory in result.memories)


def _typed_text(file: IO[bytes], name: str) -> str:
    try:
        return decoded(read_at_most(limits.TYPED_BYTES, file, name), name)
    except LociError as error:
        raise UsageError(error.message, "a memory is a few lines of text") from None


def _refuse_global(ids: Iterable[str], action: str) -> None:
    for id in ids:
        if are_global([id]):
            raise LociError(f"{id} is a global memory, which cannot be {action}")
