"""The texts that an editor shows: a hover, a lens and a history."""

from collections.abc import Iterator
from itertools import starmap

import click

from gitmem.cli.commands.history import history_lines
from gitmem.cli.output import plain
from gitmem.cli.render import byline, item_byline, shorten
from gitmem.explain.context import Context
from gitmem.explain.history import SymbolHistory
from gitmem.tell.item import Item, caveat_labels
from gitmem.text.markdown import escape

_MAX_LENS_LENGTH = 90
_MAX_PART_OF_LENGTH = 200


def hover_text(result: Context, is_markdown: bool) -> str:
    def paragraph(label: str, text: str) -> str:
        if is_markdown:
            return f"**{label}** {escape(text)}" if label else escape(text)
        return f"{label} {plain(text)}".strip()

    return "\n\n".join(starmap(paragraph, _hover_paragraphs(result)))


def _hover_paragraphs(result: Context) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each paragraph. A byline has no label."""
    if answer := result.answer:
        yield "Why:" if answer.stated else "No reason is recorded. Part of:", answer.text
        if answer.stated and answer.part_of:
            yield "Part of:", shorten(answer.part_of, _MAX_PART_OF_LENGTH)
        note = next((m for m in result.memories if m.id == answer.memory and m.is_by_hand), None)
        source = byline(note) if note else item_byline(answer)
        yield "", click.unstyle(source)
    for warning in result.warnings:
        yield "Warning:", warning.text
        yield "", click.unstyle(item_byline(warning))


def lens_text(answer: Item) -> str:
    # VS Code would draw `$(name)` as an icon.
    caveats = f" ({', '.join(caveat_labels(answer))})" if answer.caveats else ""
    return plain(shorten(f"Why{caveats}: {answer.text}", _MAX_LENS_LENGTH)).replace("$(", "$ (")


def history_text(result: SymbolHistory) -> str:
    return "".join(f"{click.unstyle(line)}\n" for line in history_lines(result))
