"""`lsp`: the language server, and the texts that an editor shows."""

import gc
import os
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import starmap
from typing import TYPE_CHECKING

import click

from gitmem.cli.commands.history import history_lines
from gitmem.cli.output import plain
from gitmem.cli.render import byline, item_byline, shorten
from gitmem.errors import LociError
from gitmem.shipped import how_to_install
from gitmem.tell.item import caveat_labels
from gitmem.text.markdown import escape

if TYPE_CHECKING:
    from gitmem.explain.context import Context
    from gitmem.explain.history import SymbolHistory
    from gitmem.tell.item import Item

_MAX_LENS_LENGTH = 90
_MAX_PART_OF_LENGTH = 200
_GC_THRESHOLD = 700  # Python's own.
# An editor that git started inherits these, and they would tie every file to one repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Many clients add it.
def lsp_command() -> None:
    """Serve reasons to an editor, by the Language Server Protocol on stdin and stdout.

    Hover gives a line's reason and warnings, and a code lens opens a symbol's history.
    `git loci docs context` tells how to set up VS Code, Neovim and Helix.
    """
    if find_spec("pygls") is None:
        raise LociError("pygls is not installed", how_to_install("lsp"))
    from gitmem.lsp_server import Renderers, serve

    for name in _REPOSITORY_VARIABLES:
        os.environ.pop(name, None)
    # `main` all but turns garbage collection off, which suits only a short process.
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    serve(Renderers(hover=_hover_text, lens=_lens_text, history=_history_text))


def _hover_text(result: "Context", is_markdown: bool) -> str:
    def paragraph(label: str, text: str) -> str:
        if is_markdown:
            return f"**{label}** {escape(text)}" if label else escape(text)
        return f"{label} {plain(text)}".strip()

    return "\n\n".join(starmap(paragraph, _hover_paragraphs(result)))


def _hover_paragraphs(result: "Context") -> Iterator[tuple[str, str]]:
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


def _lens_text(answer: "Item") -> str:
    # VS Code would draw `$(name)` as an icon.
    caveats = f" ({', '.join(caveat_labels(answer))})" if answer.caveats else ""
    return plain(shorten(f"Why{caveats}: {answer.text}", _MAX_LENS_LENGTH)).replace("$(", "$ (")


def _history_text(result: "SymbolHistory") -> str:
    return "".join(f"{click.unstyle(line)}\n" for line in history_lines(result))
