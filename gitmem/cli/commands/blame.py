"""`blame`: a file with its reasons."""

from collections.abc import Iterator
from itertools import zip_longest
from shutil import get_terminal_size

import click

from gitmem.cli.options import Reporting
from gitmem.cli.output import join, style, width
from gitmem.cli.render import columns, wrap
from gitmem.cli.run import run
from gitmem.explain.blame import Blame, Run, blame
from gitmem.model import SHORT_COMMIT, SHORT_ID
from gitmem.tell.item import Item, caveat_labels

_MARGIN_WIDTH = 44
# The share of a file's lines that must fit beside a margin.
_MUST_FIT = 0.95


@click.command("blame", cls=Reporting)
@click.argument("file", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Read the file at this revision.")
def blame_command(file: str, rev: str | None) -> None:
    """Print a file with the reason beside or above each run of lines.

    FILE:FIRST-LAST and FILE:Symbol print a part. An id of eight digits is a memory's, for
    `git loci show`. One of seven is a commit's.
    """
    run(lambda workspace: blame(workspace, file, revision=rev), _blame_lines)


def _blame_lines(result: Blame) -> Iterator[str]:
    """Put the reasons in a margin if nearly all the code fits beside it, and else above."""
    code = sorted(columns(line.expandtabs(4)) for part in result.runs for line in part.lines)
    if not code:
        return
    digits = len(str(result.runs[-1].end_line))
    screen = get_terminal_size((width(), 0)).columns
    gutter = digits + len("  │ ")
    needed = SHORT_ID + 1 + _MARGIN_WIDTH + gutter + code[int(_MUST_FIT * (len(code) - 1))]
    run_lines, room = _run_with_margin, _MARGIN_WIDTH
    if needed > screen:
        run_lines, room = _run_with_heading, max(screen - gutter - SHORT_ID, 20)
    told_at: dict[str, int] = {}
    for part in result.runs:
        label, reason = _label_and_reason(part.answer)
        is_stated = part.answer and part.answer.stated
        if is_stated and told_at.setdefault(reason, part.start_line) != part.start_line:
            reason = f"As at line {told_at[reason]}."
        yield from run_lines(part, label, wrap(reason, "", None if is_stated else 1, room), digits)


def _label_and_reason(answer: Item | None) -> tuple[str, str]:
    """Return the id of a run's memory or commit, and its text. Caveats lead, so none is cut."""
    if answer is None:
        return "", ""
    label = answer.memory[:SHORT_ID] if answer.memory else (answer.commit or "")[:SHORT_COMMIT]
    caveats = f"({', '.join(caveat_labels(answer))}) " if answer.caveats else ""
    lead = "Part of: " if not answer.stated else "Model: " if answer.source == "model" else ""
    return label, caveats + lead + answer.text


def _run_with_margin(part: Run, label: str, reason: list[str], digits: int) -> Iterator[str]:
    """Yield a run's lines. A reason that is longer than they are goes on below, beside no code."""
    for offset, (code, text) in enumerate(zip_longest(part.lines, reason, fillvalue="")):
        number = part.start_line + offset if offset < len(part.lines) else ""
        yield join(
            _styled_label(part, f"{'┆' if offset and label else label:>{SHORT_ID}} "),
            _styled_reason(part, text + " " * (_MARGIN_WIDTH - columns(text))),
            style(f" {number:>{digits}} │ ", dim=True),
            code.expandtabs(4),
        )


def _run_with_heading(part: Run, label: str, reason: list[str], digits: int) -> Iterator[str]:
    for position, text in enumerate(reason or [""]):
        yield join(
            style(f"{'':>{digits}} {'┆' if position else '┌'} ", dim=True),
            _styled_label(part, f"{'' if position else label:<{SHORT_ID}} "),
            _styled_reason(part, text),
        )
    for number, code in enumerate(part.lines, part.start_line):
        yield join(style(f"{number:>{digits}} │ ", dim=True), code.expandtabs(4))


def _styled_label(part: Run, text: str) -> str:
    return style(text, fg="cyan" if part.answer and part.answer.memory else "yellow")


def _styled_reason(part: Run, text: str) -> str:
    return style(text, fg="green") if part.answer and part.answer.stated else style(text, dim=True)
