"""An editor for tests and benchmarks: pygls's client, talking to a real `git loci lsp`."""

import asyncio
import contextlib
import itertools
import sys
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

_TIMEOUT_SECONDS = 120

FULL_SUPPORT = lsp.ClientCapabilities(
    text_document=lsp.TextDocumentClientCapabilities(
        hover=lsp.HoverClientCapabilities(content_format=[lsp.MarkupKind.Markdown]),
        code_lens=lsp.CodeLensClientCapabilities(),
    ),
    window=lsp.WindowClientCapabilities(show_document=lsp.ShowDocumentClientCapabilities(True)),
    workspace=lsp.WorkspaceClientCapabilities(
        code_lens=lsp.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    ),
)


@contextlib.contextmanager
def open_editor(capabilities=FULL_SUPPORT, name="test", **process_options):
    with asyncio.Runner() as runner:
        editor = Editor(runner)
        editor.wait(
            editor.client.start_io(sys.executable, "-m", "gitmem", "lsp", **process_options)
        )
        # A pipe that nobody reads would fill up, and stop the server.
        log = runner.get_loop().create_task(editor.process.stderr.read())
        try:
            params = lsp.InitializeParams(capabilities, client_info=lsp.ClientInfo(name))
            started = editor.request(lsp.INITIALIZE, params)
            editor.server_capabilities = started.capabilities
            editor.client.initialized(lsp.InitializedParams())
            yield editor
            editor.request(lsp.SHUTDOWN, None)
            editor.client.exit(None)
            editor.wait(editor.process.wait())
            errors = editor.wait(log).decode()
            assert "cannot answer" not in errors, errors
        finally:
            if editor.process.returncode is None:
                editor.process.kill()
            editor.wait(editor.client.stop())


class Editor:
    """Lines count from 1 here, as in `git loci context`."""

    def __init__(self, runner):
        self._runner = runner
        self._versions = itertools.count()
        self.client = LanguageClient("test", "1")
        self.shown_files, self.messages, self.lens_refreshes = [], [], []

        @self.client.feature(lsp.WINDOW_SHOW_DOCUMENT)
        def show_document(params):
            self.shown_files.append(Path(unquote(params.uri.removeprefix("file://"))))
            return lsp.ShowDocumentResult(success=True)

        self.client.feature(lsp.WINDOW_SHOW_MESSAGE)(lambda p: self.messages.append(p.message))
        self.client.feature(lsp.WORKSPACE_CODE_LENS_REFRESH)(
            lambda p: self.lens_refreshes.append(p)
        )

    @property
    def process(self):
        return self.client._server

    def wait(self, awaitable):
        return self._runner.run(asyncio.wait_for(awaitable, _TIMEOUT_SECONDS))

    def request(self, method, params):
        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(send())

    def request_raw(self, method, params):
        """Send parameters that the protocol's types would refuse."""

        async def send():
            protocol, answer = self.client.protocol, Future()
            id = f"raw-{next(self._versions)}"
            protocol._request_futures[id] = answer
            protocol._send_data({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
            return await asyncio.wrap_future(answer)

        return self.wait(send())

    def open(self, file, text=None):
        text = file.read_bytes().decode("utf-8-sig") if text is None else text
        document = lsp.TextDocumentItem(file.as_uri(), "", next(self._versions), text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))

    def change(self, file, text):
        document = lsp.VersionedTextDocumentIdentifier(next(self._versions), file.as_uri())
        changes = [lsp.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, changes))

    def hover(self, file, line):
        params = lsp.HoverParams(_identify(file), lsp.Position(line - 1, 0))
        return self.request(lsp.TEXT_DOCUMENT_HOVER, params)

    def hover_text(self, file, line):
        hover = self.hover(file, line)
        return hover and hover.contents.value

    def lenses(self, file):
        return list(self.request(lsp.TEXT_DOCUMENT_CODE_LENS, lsp.CodeLensParams(_identify(file))))

    def code_actions(self, file, line):
        place = lsp.Range(lsp.Position(line - 1, 0), lsp.Position(line - 1, 0))
        params = lsp.CodeActionParams(_identify(file), place, lsp.CodeActionContext([]))
        return list(self.request(lsp.TEXT_DOCUMENT_CODE_ACTION, params))

    def run(self, command):
        params = lsp.ExecuteCommandParams(command.command, command.arguments)
        return self.request(lsp.WORKSPACE_EXECUTE_COMMAND, params)


def _identify(file):
    """`file` is a path, or a URI as text."""
    return lsp.TextDocumentIdentifier(file if isinstance(file, str) else file.as_uri())
