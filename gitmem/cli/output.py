"""Writing to the terminal. Results go to stdout; notices and progress go to stderr."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import click
import msgspec

from gitmem.errors import LociError

Result = TypeVar("Result")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

# Control characters but tab and newline, marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST = 100


class Styled(str):
    """Text that is safe to print: its only escapes are those that `style` added."""


def plain(text: str) -> str:
    """Neutralise whatever a terminal would act on."""
    return text if isinstance(text, Styled) else _UNSAFE.sub("\ufffd", text)


def style(text: str, **look: Any) -> Styled:
    return Styled(click.style(plain(text), **look))


def join(*parts: str, between: str = "") -> Styled:
    """Join plain and styled parts. An f-string would lose the styles' mark of safety."""
    return Styled(between.join(plain(part) for part in parts if part))


def echo(*parts: str, err: bool = False) -> None:
    click.echo(join(*parts), err=err, color=False if os.environ.get("NO_COLOR") else None)


def notice(text: str) -> None:
    echo(style("note: ", fg="yellow"), text, err=True)


def report_error(error: LociError) -> None:
    echo(style("error: ", fg="red"), " ".join(error.message.split("\n")), err=True)
    if error.hint:
        echo(style("hint: ", fg="yellow"), error.hint, err=True)


def emit(result: Result, as_json: bool, render: Callable[[Result], Iterable[str]]) -> None:
    """Print a result as JSON or as lines of text, and its `notices`, if it has any."""
    for text in getattr(result, "notices", ()):
        notice(text)
    if as_json:
        encoded = msgspec.json.encode(result).decode()
        click.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded).encode())
    else:
        for line in render(result):
            echo(line)


def width() -> int:
    try:
        return max(40, min(os.get_terminal_size().columns or _WIDEST, _WIDEST))
    except OSError:
        return _WIDEST


def progress(items: Sequence[Any], label: str) -> AbstractContextManager[Iterable[Any]]:
    if len(items) < 20 or not sys.stderr.isatty():
        return nullcontext(items)
    return click.progressbar(items, label=f"{label:<18}", file=sys.stderr, show_pos=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
