"""What an editor asks about a file that it has open, saved or not."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.explain.answer import Answer, Answers
from gitmem.explain.context import Context, explain
from gitmem.explain.history import SymbolHistory, history
from gitmem.explain.target import resolve_target, working_version
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Symbol
from gitmem.workspace import Workspace


class Buffer:
    """A file with the text that the editor has. Workspaces for it are opened in its folder."""

    def __init__(self, file: Path, text: str) -> None:
        self.file = file
        self.text = text

    def line(self, number: int) -> str:
        """Return a line, counted from 1, or "" if there is none. Only LF ends one, as in git."""
        return self._lines[number - 1].rstrip("\r") if 1 <= number <= len(self._lines) else ""

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


class Tips(NamedTuple):
    """The commits on which every answer depends."""

    head: str | None
    notes: str | None


def tips(workspace: Workspace) -> Tips:
    return Tips(workspace.repo.find_commit("HEAD"), workspace.notes.tree().tip)


def line_context(workspace: Workspace, buffer: Buffer, line: int) -> Context | None:
    """Return what `context` says of a line itself, or None for an empty line.

    The mouse rests on many lines by chance, so this does not count as a use of the memories.
    """
    if not buffer.line(line).strip():
        return None
    _use_buffer(workspace, buffer)
    target = resolve_target(workspace, f"{buffer.file.name}:{line}")
    is_new = target.view.committed_line(line) is None
    if is_new:
        catch_up(workspace, even_without_commits=True)
    found = explain(workspace, target, widen=False)
    # Of a line that the user has just typed, the commit of the code around it tells nothing.
    if is_new and found.answer and found.answer.commit and not found.answer.stated:
        return replace(found, answer=None)
    return found


def line_history(workspace: Workspace, buffer: Buffer, line: int) -> SymbolHistory:
    """Return the history of the symbol that holds a line, or else of the line."""
    _use_buffer(workspace, buffer)
    return history(workspace, f"{buffer.file.name}:{line}")


def explained_symbols(workspace: Workspace, buffer: Buffer) -> list[tuple[Symbol, Answer]]:
    """Return each symbol that has a stated reason, in order of line.

    The reason is a person's note if there is one, and else that for most of the symbol's own lines.
    """
    _use_buffer(workspace, buffer)
    target = resolve_target(workspace, buffer.file.name)
    file = target.view.seen
    if not file.symbols:
        return []
    line_counts: dict[Symbol, Counter[Answer]] = defaultdict(Counter)
    for line, answer in sorted(Answers(workspace, target).by_line().items()):
        if answer.stated and (symbol := file.symbol_at(line)):
            line_counts[symbol][answer] += 1
    explained = [
        (symbol, max(counts, key=lambda answer: (answer.source == "hand", counts[answer])))
        for symbol, counts in line_counts.items()
    ]
    return sorted(explained, key=lambda pair: pair[0].start_line)


def _use_buffer(workspace: Workspace, buffer: Buffer) -> None:
    """Have the workspace read the buffer in place of the file."""
    path = workspace.repo.repo_path(buffer.file.name)
    content = buffer.text.encode(errors="replace")
    saved = working_version(workspace, path)
    # Editors hide a byte order mark, and its line must not look edited.
    if saved and saved.content.startswith(BOM_UTF8) and not content.startswith(BOM_UTF8):
        content = BOM_UTF8 + content
    workspace.unsaved[path] = content
