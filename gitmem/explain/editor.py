"""What an editor asks about a file that it has open, saved or not."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gitmem.explain.answer import Answers
from gitmem.explain.context import Context, explain
from gitmem.explain.history import SymbolHistory, history
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import resolve_target, working_version
from gitmem.model import Symbol
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace

_MAX_KEPT = 1000
# Editors ask for lenses whenever a file opens, so their cost is bounded. These were chosen with
# commons-lang's StringUtils.java in mind: 9,000 lines from over 400 commits, and slow to blame.
_LONG_FILE_LINES = 3000
_MAX_SEARCHED = 40

State = tuple[object, ...]
"""What the answers in a working tree depend on, apart from the files. It is cheap to read."""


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


def read_state(workspace: Workspace) -> State:
    repo, notes = workspace.repo, workspace.notes.tree()
    return repo.find_commit("HEAD"), notes.tip, workspace.journal.version(), repo.shallow


class LineContexts:
    """Answers about single lines, each kept for as long as its buffer and `State` stay the same.

    The mouse rests on many lines by chance, so asking does not count as a use of the memories.
    """

    def __init__(self) -> None:
        self._kept: dict[tuple[Path, int, int, State], Context] = {}

    def get(self, workspace: Workspace, buffer: Buffer, line: int) -> Context | None:
        """Return the answer and the warnings that `context` gives; None for an empty line."""
        if not buffer.line(line).strip():
            return None
        key = (buffer.file, hash(buffer.text), line, read_state(workspace))
        if key in self._kept:
            return self._kept[key]
        _use_buffer(workspace, buffer)
        target = resolve_target(workspace, f"{buffer.file.name}:{line}")
        is_new = target.view.committed_line(line) is None
        if is_new:  # An agent may have just written it.
            catch_up(workspace, even_without_commits=True)
        found = explain(Resolver(workspace), target, brief=True, with_others=False)
        # The commit of the code around a new line tells nothing about it.
        if is_new and found.answer and found.answer.commit and not found.answer.stated:
            return replace(found, answer=None)
        # A notice says that something was missing, such as an import that is still running.
        if not (is_new or workspace.notices):
            self._kept[key] = found
        if len(self._kept) > _MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return found


def line_history(workspace: Workspace, buffer: Buffer, line: int) -> SymbolHistory:
    """Return the history of the symbol that holds a line, or else of the line."""
    _use_buffer(workspace, buffer)
    return history(workspace, f"{buffer.file.name}:{line}")


def explained_symbols(workspace: Workspace, buffer: Buffer) -> list[tuple[Symbol, Item]]:
    """Return each symbol that has a stated reason, in order of line.

    The reason is a person's note if there is one, and else that for most of the symbol's own lines.
    """
    _use_buffer(workspace, buffer)
    target = resolve_target(workspace, buffer.file.name)
    file = target.view.seen
    is_long = len(file.lines) > _LONG_FILE_LINES
    if (is_long and not workspace.cache.anchors_in(file.path)) or not file.symbols:
        return []
    line_counts: dict[Symbol, Counter[Item]] = defaultdict(Counter)
    for line, answer in sorted(Answers(Resolver(workspace), target).by_line(_MAX_SEARCHED).items()):
        if answer.stated and (symbol := file.symbol_at(line)):
            line_counts[symbol][answer] += 1
    explained = [
        (symbol, max(counts, key=lambda answer: (answer.source == "hand", counts[answer])))
        for symbol, counts in line_counts.items()
    ]
    return sorted(explained, key=lambda pair: pair[0].start_line)


def _use_buffer(workspace: Workspace, buffer: Buffer) -> None:
    """Bring the workspace up to date, and have it read the buffer in place of the file."""
    catch_up(workspace)
    path = workspace.repo.repo_path(buffer.file.name)
    content = buffer.text.encode(errors="replace")
    saved = working_version(workspace, path)
    # Editors hide a byte order mark, and its line must not look edited.
    if saved and saved.content.startswith(BOM_UTF8) and not content.startswith(BOM_UTF8):
        content = BOM_UTF8 + content
    workspace.unsaved[path] = content
