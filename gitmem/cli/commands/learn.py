"""`demo`, `docs`, `help` and `completion`: the commands that need no repository."""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from msgspec import Struct

from gitmem.cli.options import Reporting, folder_option
from gitmem.cli.output import echo, emit, join, style
from gitmem.errors import UsageError
from gitmem.shipped import shipped_folder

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
    ("Has this been tried?", ["search", "--mode=text", "-n1", "look up the charge before a retry"]),
    ("What should a newcomer know?", ["context", "."]),
)


class Page(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    text: str | None = None
    """Markdown. Only when the page was asked for."""


class Manual(Struct, frozen=True, kw_only=True):
    pages: tuple[Page, ...]


@click.command("demo")
@folder_option("--keep", help="Build it in DIR, and keep it.")
@click.pass_context
def demo_command(context: click.Context, keep: Path | None) -> None:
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


@click.command("docs", cls=Reporting)
@click.argument("page", default="")
def docs_command(page: str) -> None:
    """Print a page of the manual, or list the pages. It needs no network and no repository."""
    files = {file.stem: file for file in sorted(shipped_folder("docs").glob("*.md"))}
    wanted = page.lower().removeprefix("docs/").removesuffix(".md")
    if page and wanted not in files:
        raise UsageError(f"no such page: {page}", f"choose from {', '.join(files)}")
    pages = []
    for name in [wanted] if page else files:
        text = files[name].read_text(encoding="utf-8")
        title = next((line[2:] for line in text.split("\n") if line.startswith("# ")), name)
        pages.append(Page(name=name, title=title, text=text if page else None))
    emit(Manual(pages=tuple(pages)), _docs_lines)


def _docs_lines(manual: Manual) -> Iterator[str]:
    room = max((len(page.name) for page in manual.pages), default=0) + 2
    for page in manual.pages:
        if page.text is None:
            yield join(style(page.name.ljust(room), bold=True), page.title)
        else:
            yield from page.text.rstrip("\n").splitlines()


@click.command("help")
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.pass_context
def help_command(context: click.Context, words: tuple[str, ...]) -> None:
    """Explain git loci, or one of its commands."""
    context = context.find_root()
    for word in words:
        group = context.command
        found = group.get_command(context, word) if isinstance(group, click.Group) else None
        if found is None:
            raise UsageError(f"no such command: {' '.join(words)}", "see `git loci -h`")
        context = click.Context(found, parent=context, info_name=word)
    click.echo(context.get_help())


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion_command(shell: str) -> None:
    """Print the script that completes `git loci` in a shell.

    \b
    bash:  eval "$(git loci completion bash)"
    zsh:   eval "$(git loci completion zsh)"
    fish:  git loci completion fish | source
    """
    click.echo((shipped_folder("hooks") / "completion" / f"git-loci.{shell}").read_text(), nl=False)
