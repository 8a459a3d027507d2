"""The language server: a line's reason on hover, and a lens that opens a symbol's history.

Each request opens a workspace of its own for the file's repository. So the server holds no lock,
serves any number of repositories, and sees each new commit and note.
"""

import asyncio
import gc
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import JsonRPCRequestMessage
from pygls.uris import to_fs_path

from gitmem.cli.commands.history import history_lines
from gitmem.cli.output import plain
from gitmem.cli.render import byline, item_byline, shorten
from gitmem.errors import LociError
from gitmem.explain import editor
from gitmem.explain.context import Context
from gitmem.explain.editor import Buffer
from gitmem.operation import Result, operate
from gitmem.tell.item import Item, caveat_labels
from gitmem.text.markdown import escape
from gitmem.workspace import Workspace

HISTORY_COMMAND = "git-loci.history"
"""Its arguments are a document's URI and a line, counted from 0 as everywhere in the protocol."""
_MALFORMED_REQUEST = "$/git-loci/malformed"
_GC_THRESHOLD = 700  # Python's own.
_MAX_LENS_LENGTH = 90
_MAX_PART_OF_LENGTH = 200

_log = logging.getLogger("gitmem")


def serve() -> None:
    """Answer on standard input and output until the editor leaves."""
    # `main` all but turns garbage collection off, which suits only a short process.
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    with ThreadPoolExecutor(1) as hover_worker, ThreadPoolExecutor(1) as lens_worker:
        server = _Server(hover_worker, lens_worker)
        server.feature(lsp.INITIALIZE)(_initialize)
        # Not at exit, since some editors kill the server before that.
        server.feature(lsp.SHUTDOWN)(lambda params: server.history_folders.close())
        server.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
        server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)(_code_lenses)
        server.feature(_MALFORMED_REQUEST)(lambda params: None)
        server.command(HISTORY_COMMAND)(_open_history)
        server.start_io()


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Replace a malformed request by one whose answer is null. pygls would never answer it."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" not in data or "method" not in data:
                raise
            return JsonRPCRequestMessage(data["id"], _MALFORMED_REQUEST, self.VERSION, None)


class _Server(LanguageServer):
    def __init__(self, hover_worker: Executor, lens_worker: Executor) -> None:
        # Whole texts, since pygls misplaces a partial change in a file with a form feed or U+2028.
        sync = lsp.TextDocumentSyncKind.Full
        super().__init__("git-loci", version("git-loci"), sync, protocol_cls=_Protocol)
        self.shows_markdown = self.shows_documents = self.refreshes_lenses = False
        self.history_folders = ExitStack()
        # Lenses take a whole file's history, which must not delay a hover.
        self.hover_worker = hover_worker
        self.lens_worker = lens_worker
        self._line_contexts = editor.LineContexts()
        self._states: dict[Path, editor.State] = {}

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Log the error. pygls would interrupt the user with it."""
        _log.error("%s", error)

    def buffer(self, uri: str) -> Buffer | None:
        """Return a document as the editor has it now, or None if it is no text file."""
        try:
            path = to_fs_path(uri)
            source = self.workspace.get_text_document(uri).source
            return Buffer(Path(path).resolve(), source) if path else None
        except (OSError, ValueError, RuntimeError):
            return None

    async def ask(
        self, worker: Executor, buffer: Buffer, question: Callable[[Workspace, Buffer], Result]
    ) -> Result | None:
        """Return the answer to a question about a buffer, or None if anything fails."""

        def operation(workspace: Workspace) -> tuple[Result, Path, editor.State]:
            return question(workspace, buffer), workspace.repo.git_dir, editor.read_state(workspace)

        try:
            # An editor that git started inherits GIT_DIR, which would stand for every file's own.
            future = worker.submit(operate, buffer.file.parent, operation, isolated=True)
            result, repository, state = await asyncio.wrap_future(future)
        except LociError as error:
            # Such as a file outside any repository, which is no fault.
            _log.info("%s: %s", buffer.file, error)
            return None
        except Exception:
            _log.exception("cannot answer for %s", buffer.file)
            return None
        # A commit or a sync changes the lenses of files that nobody has edited.
        has_moved = self._states.get(repository, state) != state
        self._states[repository] = state
        if has_moved and self.refreshes_lenses:
            self.workspace_code_lens_refresh(None)
        return result

    async def context(self, buffer: Buffer, line: int) -> Context | None:
        question = partial(self._line_contexts.get, line=line + 1)
        return await self.ask(self.hover_worker, buffer, question)


def _initialize(server: _Server, params: lsp.InitializeParams) -> None:
    def capability(name: str) -> Any:
        try:
            return attrgetter(name)(params.capabilities)
        except AttributeError:  # The client left out a group that holds it.
            return None

    client = params.client_info.name if params.client_info else ""
    formats = capability("text_document.hover.content_format") or [lsp.MarkupKind.Markdown]
    # Neovim shows the backslashes that keep a memory's text from being read as Markdown.
    server.shows_markdown = lsp.MarkupKind.Markdown in formats and client != "Neovim"
    # Helix opens documents, but does not say so.
    server.shows_documents = bool(capability("window.show_document.support")) or client == "helix"
    server.refreshes_lenses = bool(capability("workspace.code_lens.refresh_support"))
    # In an editor that has no lenses, the history is a code action.
    if capability("text_document.code_lens") is None:
        server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)(_code_actions)


async def _hover(server: _Server, params: lsp.HoverParams) -> lsp.Hover | None:
    buffer, line = server.buffer(params.text_document.uri), params.position.line
    found = await server.context(buffer, line) if buffer else None
    text = found and hover_text(found, server.shows_markdown)
    if not (buffer and text):
        return None
    kind = lsp.MarkupKind.Markdown if server.shows_markdown else lsp.MarkupKind.PlainText
    return lsp.Hover(lsp.MarkupContent(kind, text), _line_range(server, buffer, line))


async def _code_lenses(server: _Server, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    uri = params.text_document.uri
    buffer = server.buffer(uri)
    if buffer is None:
        return []
    explained = await server.ask(server.lens_worker, buffer, editor.explained_symbols)
    lenses = []
    for symbol, answer in explained or ():
        line = symbol.start_line - 1
        command = lsp.Command(_lens_text(answer), HISTORY_COMMAND, arguments=[uri, line])
        lenses.append(lsp.CodeLens(_line_range(server, buffer, line), command))
    return lenses


async def _code_actions(server: _Server, params: lsp.CodeActionParams) -> list[lsp.Command]:
    uri, line = params.text_document.uri, params.range.start.line
    buffer = server.buffer(uri)
    found = await server.context(buffer, line) if buffer and not params.context.only else None
    if not (found and found.answer and found.answer.stated):
        return []
    return [lsp.Command("Show the history of this code", HISTORY_COMMAND, arguments=[uri, line])]


async def _open_history(server: _Server, *arguments: Any) -> None:
    """Show the history of the symbol at a line: in a file if the editor can open one."""
    match arguments:
        case (str(uri), int(line)) if buffer := server.buffer(uri):
            question = partial(editor.line_history, line=line + 1)
            history = await server.ask(server.hover_worker, buffer, question)
        case _:
            return
    if history is None:
        return
    text = "".join(f"{click.unstyle(line)}\n" for line in history_lines(history))
    if not server.shows_documents:
        server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, text))
        return
    # A new folder each time, or the editor would show the text that it has already loaded.
    folder = server.history_folders.enter_context(TemporaryDirectory(prefix="git-loci-"))
    file = Path(folder, "history.txt")
    file.write_text(text, encoding="utf-8")
    file.chmod(0o400)
    server.window_show_document(lsp.ShowDocumentParams(file.as_uri(), take_focus=True))


def _line_range(server: _Server, buffer: Buffer, line: int) -> lsp.Range:
    """Return the range of a line without its indentation, in the client's units."""
    text = buffer.line(line + 1)
    indentation = text[: len(text) - len(text.lstrip())]
    units = server.workspace.position_codec.client_num_units
    return lsp.Range(lsp.Position(line, units(indentation)), lsp.Position(line, units(text)))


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


def _lens_text(answer: Item) -> str:
    # VS Code would draw `$(name)` as an icon.
    caveats = f" ({', '.join(caveat_labels(answer))})" if answer.caveats else ""
    return plain(shorten(f"Why{caveats}: {answer.text}", _MAX_LENS_LENGTH)).replace("$(", "$ (")
