"""`context`: why code is so."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import click

from gitmem.cli.options import Reporting, as_of_option, limit_option
from gitmem.cli.output import join, style, wants_json
from gitmem.cli.render import (
    heading,
    item_byline,
    item_lines,
    memory_lines,
    paragraphs,
    quotation,
    wrap,
)
from gitmem.cli.run import as_of_time, run
from gitmem.explain.context import Context, Matched, context
from gitmem.explain.digest import Digest
from gitmem.explain.quotes import Quote
from gitmem.model import SHORT_COMMIT, SHORT_ID, line_range
from gitmem.tell.item import BY_A_MODEL, Item, caveat_labels

_BRIEF_LINES = 2
_OTHER_LINES = 3
_BRIEF_CHARACTERS = 200
_HOW_TO_BEGIN = (
    'Nothing is recorded here yet. Begin with `git loci init`, or `git loci remember "TEXT"`.'
)
_QUOTE_TITLES = {
    "user": "The user said:",
    "agent": "The agent said:",
    "subagent": "A subagent said:",
    "program": "A program said:",
    "document": "A document said:",
    "plan": "The plan said:",
    "commit": "The commit's message says:",
}


@click.command("context", cls=Reporting)
@click.argument("target", default="", type=click.Path(readable=False))
@click.option("--symbol", default="", metavar="NAME", help="A symbol, in TARGET or in any file.")
@click.option("--branch", default="", metavar="NAME", help="Only what was said on this branch.")
@click.option("--rev", "revision", metavar="REV", help="Read the file at this revision.")
@limit_option(
    "-n",
    type=click.IntRange(1, 10**6),
    help="At most N reasons (5, or a screenful for a directory).",
)
@click.option(
    "--full", is_flag=True, help="Add the quoted passage and all memories, nearby ones too."
)
@as_of_option
def context_command(
    target: str, limit: int | None, full: bool, as_of: str | None, **options: Any
) -> None:
    """Explain why code is so.

    TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, FILE:Symbol or a directory. The answer is the reason
    that was given for that code, in a conversation or a commit's message, and who gave it. If
    nobody did, it says so. It needs no `init`. A directory, such as `.`, gives the rules, decisions
    and dropped approaches that hold there.
    """
    options |= {"limit": limit or 0, "full": full, "brief": not (full or wants_json())}
    run(
        lambda workspace: context(workspace, target, as_of=as_of_time(workspace, as_of), **options),
        lambda result: _context_lines(result, full, _subject(target, result)),
    )


def _directory_lines(result: Context, held: Digest, full: bool) -> Iterator[str]:
    """Yield a digest, or else the newest memories, or else how to begin."""
    blocks: list[Iterable[str]] = [
        [style(title, bold=True), *chain(*(_digest_lines(item) for item in items))]
        for title, items in held.parts()
    ]
    if blocks:
        is_marked = any(item.source == "model" for _, items in held.parts() for item in items)
        legend, more = f"† {BY_A_MODEL} · " * is_marked, " · --full has all" * (not full)
        blocks.append([style(f"{legend}`show ID` has the source{more}", dim=True)])
    elif result.memories:
        blocks = [[heading(result.path, None)], *(_memory_lines(m, full) for m in result.memories)]
    return paragraphs(blocks or [[_HOW_TO_BEGIN]])


def _digest_lines(item: Item) -> Iterator[str]:
    labels = ", ".join(caveat_labels(item))
    place = "".join(f"{path.rpartition('/')[2]}: " for path, _ in item.places[:1])
    # A quotation may lean on its commit's subject. One that is cut short would mislead.
    subject = item.part_of if item.source != "model" and not item.declared else ""
    text = f"{labels and f'({labels}) '}{place}{subject and f'{subject}. '}{item.text}"
    first, *rest = wrap(text, " " * (SHORT_ID + 2)) or [""]
    mark = "† " if item.source == "model" else "  "
    yield from (join(style(f"{item.memory:.{SHORT_ID}}", fg="cyan"), mark, first.lstrip()), *rest)


def _context_lines(result: Context, full: bool, subject: str) -> Iterator[str]:
    """Yield the answer, then people's notes and the other reasons. `--full` adds the rest."""
    if result.digest:
        return _directory_lines(result, result.digest, full)
    answer, memories = result.answer, result.memories
    blocks: list[Iterable[str]] = [[heading(result.path, result.symbol)]]
    if answer is None:
        blocks.append([join("  ", style(f"No reason is recorded for {subject}.", fg="yellow"))])
    else:
        own = next((memory for memory in memories if memory.id == answer.memory), None)
        blocks += _answer_blocks(answer, own, subject, full)
    blocks += map(_quote_lines, result.quotes)
    blocks += _section("Turned down or given up:", [*map(item_lines, result.warnings)])

    shown = answer.memory if answer and answer.source == "hand" else None
    rest = [memory for memory in memories if memory.id != shown]
    notes = [] if result.widened else [m for m in rest if m.is_by_hand or m.pinned]
    blocks += _section("Also noted:", [_memory_lines(note, full) for note in notes])
    where = result.symbol.name if result.symbol else "this file"
    parts = "parts" if subject == where else "other lines"
    others = [_other_lines(other, where, full) for other in result.other_reasons]
    title = f"Reasons for {parts} of {where}:"
    blocks += _section(title, others if full or not others else [chain(*others)])
    if full:
        title = "Nearby, and not about this code:" if result.widened else "Conversations:"
        blocks += _section(title, [_memory_lines(m, full) for m in rest if m not in notes])
    return paragraphs(blocks)


def _answer_blocks(
    answer: Item, memory: Matched | None, subject: str, full: bool
) -> Iterator[Iterable[str]]:
    if memory and answer.source == "hand" and answer.stated:
        yield _memory_lines(memory, full)
        return
    pinned = style("pinned", fg="green") if memory and memory.pinned else ""
    if not answer.stated:
        lead = "Much of it came with:" if subject == "this file" else "It came with:"
        yield [join("  ", style(f"No reason is recorded for {subject}. {lead}", fg="yellow"))]
    yield item_lines(answer, pinned)
    if answer.part_of:
        work = wrap(f"Part of: {answer.part_of}", most=None if full else _BRIEF_LINES)
        yield [style(line, dim=True) for line in work]


def _other_lines(other: Item, where: str, full: bool) -> Iterator[str]:
    """Yield another line's reason. In brief, that is its first sentences and where to read on."""
    place = f"Line {other.line}" + ("" if other.symbol in ("", where) else f", in {other.symbol}")
    if full:
        yield from wrap(f"{place}: {other.text}")
        yield join("  ", item_byline(other))
        return
    ends = [found.end() for found in re.finditer(r"(?<![.\s]\w)\.(?= [A-Z])|。|$", other.text)]
    end = max((end for end in ends if end <= _BRIEF_CHARACTERS), default=ends[0])
    source = f"id {other.memory[:SHORT_ID]}" if other.memory else f"{other.commit:.{SHORT_COMMIT}}"
    source = ", ".join([source, *caveat_labels(other)])
    first, *rest = wrap(f"{place} ({source}): {other.text[:end]}", "    ", _OTHER_LINES)
    yield from (first[2:], *rest)


def _quote_lines(quote: Quote) -> Iterator[str]:
    yield style(_QUOTE_TITLES[quote.speaker], bold=True)
    for line in quote.text.splitlines():
        yield from quotation(line)


def _section(title: str, items: Sequence[Iterable[str]]) -> list[Iterable[str]]:
    return [[style(title, bold=True), *items[0]], *items[1:]] if items else []


def _memory_lines(memory: Matched, full: bool) -> Iterator[str]:
    is_far = memory.match in ("directory", "semantic") and memory.files_touched
    place = style(f"in {memory.files_touched[0].rpartition('/')[2]}", dim=True) if is_far else ""
    return memory_lines(memory, place, full=full)


def _subject(target: str, result: Context) -> str:
    """Return what the question was about, as the end of a sentence."""
    if lines := line_range(target.partition(":")[2]):
        return "this line" if lines[0] == lines[1] else "these lines"
    return result.symbol.name if result.symbol else "this file"
