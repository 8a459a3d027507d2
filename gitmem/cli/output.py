"""Writing to the terminal. Results go to stdout; notices and progress go to stderr."""

import codecs
import io
import os
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cache
from typing import Any, TextIO, TypeVar

import click
import msgspec

from gitmem.errors import LociError
from gitmem.text.controls import escape_controls, replace_controls

Result = TypeVar("Result")

_WIDEST = 100
_STAND_INS = {"│": "|", "┆": ":", "┌": "/", "·": "-", "…": "~"}


class Styled(str):
    """Text that is safe to print: its only escapes are those that `style` added."""


def plain(text: str) -> str:
    """Return the text as one line, without anything that a terminal would act on."""
    return text if isinstance(text, Styled) else replace_controls(text.replace("\n", " "))


def multiline(text: str, indent: str = "") -> Styled:
    """Return text that is printed with its line breaks. Lines after the first get the indent."""
    return Styled(replace_controls(text).replace("\n", f"\n{indent}"))


def style(text: str, *, fg: str | None = None, bold: bool = False, dim: bool = False) -> Styled:
    return Styled(click.style(plain(text), fg=fg, bold=bold or None, dim=dim or None))


def join(*parts: str, between: str = "") -> Styled:
    """Join plain and styled parts. An f-string would lose the styles' mark of safety."""
    return Styled(between.join(plain(part) for part in parts if part))


def allow_any_encoding() -> None:
    """Have stdout write a stand-in of the same width for a character that its encoding lacks."""

    def stand_in(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return _STAND_INS.get(error.object[error.start], "?"), error.start + 1

    codecs.register_error("stand_in", stand_in)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="stand_in")


@cache
def _git_allows_colour() -> bool:
    """Ask git whether to colour a terminal. It weighs `color.loci`, `color.ui` and TERM."""
    try:
        question = ["git", "config", "--get-colorbool", "color.loci", "true"]
        return subprocess.run(question, capture_output=True).stdout.startswith(b"true")
    except OSError:
        return False


def _line_for(stream: TextIO, text: str) -> str:
    """Return a line that is safe to write to a stream, in colour if a person will see it."""
    # With `git -p` or `pager.loci`, git has started the pager itself.
    is_seen = stream.isatty() or (stream is sys.stdout and "GIT_PAGER_IN_USE" in os.environ)
    is_coloured = is_seen and not os.environ.get("NO_COLOR") and _git_allows_colour()
    return f"{plain(text) if is_coloured else click.unstyle(plain(text))}\n"


def echo(*parts: str, err: bool = False) -> None:
    if stream := sys.stderr if err else sys.stdout:
        stream.write(_line_for(stream, join(*parts)))
        stream.flush()


def notice(text: str) -> None:
    echo(style("note: ", fg="yellow"), multiline(text, "  "), err=True)


def report_error(error: LociError) -> None:
    echo(style("error: ", fg="red"), error.message, err=True)
    if error.hint:
        echo(style("hint: ", fg="yellow"), multiline(error.hint, "  "), err=True)


def wants_json() -> bool:
    """Return whether the running command was given `--json`."""
    return bool(click.get_current_context().meta.get("json"))


def emit(
    result: Result, render: Callable[[Result], Iterable[str]], notices: Sequence[str] = ()
) -> None:
    """Print the notices, then the result as lines of text, or as JSON that repeats the notices."""
    for text in notices:
        notice(text)
    if wants_json():
        fields = msgspec.to_builtins(result) | {"notices": notices} if notices else result
        # As bytes, since JSON is in UTF-8 whatever the terminal's encoding.
        click.echo(escape_controls(msgspec.json.encode(fields).decode()).encode())
    elif sys.stdout and sys.stdout.isatty():
        from gitmem.cli.pager import show

        show("".join(_line_for(sys.stdout, line) for line in render(result)))
    else:
        for line in render(result):
            echo(line)


def width() -> int:
    try:
        return max(40, min(os.get_terminal_size().columns or _WIDEST, _WIDEST))
    except OSError:
        return _WIDEST


def progress(items: Sequence[Any], label: str) -> Generator[Any, None, None]:
    if len(items) < 20 or not sys.stderr.isatty():
        yield from items
        return
    with click.progressbar(items, label=f"{label:<18}", file=sys.stderr, show_pos=True) as bar:
        yield from bar
    click.echo("\x1b[A\x1b[K", sys.stderr, nl=False)  # Erase it: a large import has many bars.


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ory") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
