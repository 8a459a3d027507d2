"""`git loci lsp`, with pygls's client and with Neovim."""

import json
import os
import re
import shutil
import subprocess

import pytest
from lsprotocol import types as lsp
from markdown_it import MarkdownIt

from gitmem.locks import file_lock
from tests.support.curating import remember
from tests.support.editor import open_editor
from tests.support.project import Project
from tests.support.reasons import DROPPED, write_rates

CLIENT = """\
def send(request):
    attempts = retry_budget(3)
    return gateway.call(request, attempts)
"""
CLOSE = """

def close(session):
    session.flush_buffers()
"""
REASON = "gateway drops the first call"
MARKUP = "Keep [this](command:x) ![a](http://example.invalid/a.png) <b>bold</b> **so** $(alert)"


def add_client(project, reason=REASON):
    """Have an agent write `send` and say why, and a person add `close` without a word."""
    reply = f"It now tries three times.\n\nWhy client.py:send: The {reason}"
    project.agent(f"Make send retry, because the {reason}", reply, {"client.py": CLIENT})
    project.commit("Add a client")
    project.commit("More", {"client.py": CLIENT + CLOSE})
    project.loci("init", "--no-hooks")
    return project.root / "client.py"


@pytest.fixture
def file(project):
    return add_client(project)


@pytest.fixture
def editor(tmp_path):
    with open_editor(cwd=tmp_path) as opened:
        yield opened
    assert opened.messages == []


def test_hover_gives_the_answer_of_context(project, file, editor):
    editor.open(file)
    answer = project.json("context", "client.py:2")["answer"]
    why, *_, byline = editor.hover_text(file, 2).split("\n\n")
    assert why == f"**Why:** {answer['text']}"
    assert REASON in why
    assert answer["commit"][:7] in byline
    assert answer["memory"][:8] in byline
    assert editor.hover(file, 4) is None
    assert editor.hover_text(file, 7).startswith("**No reason is recorded. Part of:** More\n")


def test_hover_warns_of_what_was_dropped(project, editor):
    write_rates(project)
    (warning,) = project.json("context", "rates.py:2")["warnings"]
    assert DROPPED in warning["text"]
    assert f"**Warning:** {warning['text']}\n" in editor.hover_text(project.root / "rates.py", 2)


def test_memory_text_stays_text(project, file, editor):
    remember(project, MARKUP, "--at", "client.py:close")
    html = MarkdownIt().render(editor.hover_text(file, 7))
    assert set(re.findall(r"<(\w+)", html)) <= {"p", "strong", "code"}
    assert html.count("<strong>") == 1
    assert "[this](command:x)" in html
    assert "$(" not in editor.lenses(file)[1].command.title


def test_a_lens_opens_the_history_of_a_symbol_with_a_reason(project, file, editor):
    editor.open(file)
    (lens,) = editor.lenses(file)
    assert lens.range.start.line == 0
    assert REASON in lens.command.title
    editor.run(lens.command)
    (shown,) = editor.shown_files
    assert shown.read_text() == project.loci("history", "client.py:send").stdout
    assert REASON in shown.read_text()
    assert project.git("status", "--porcelain") == ""


def test_a_commit_message_gives_a_lens_with_no_init(project, editor):
    project.commit(f"Retry in send\n\nsend retries because the {REASON}.", {"client.py": CLIENT})
    project.commit("More", {"client.py": CLIENT + CLOSE})
    (lens,) = editor.lenses(project.root / "client.py")
    assert REASON in lens.command.title
    assert "commit message by Test User" in editor.hover_text(project.root / "client.py", 2)

    project.commit("Grow", {"client.py": CLIENT + CLOSE + "\n" * 3000})
    assert editor.lenses(project.root / "client.py") == []
    remember(project, "Buffers are lost otherwise", "--at", "client.py:close")
    assert len(editor.lenses(project.root / "client.py")) == 2


def test_it_follows_an_unsaved_buffer(file, editor):
    # Only a line feed ends a line.
    added = "import os  # \f \u2028\n\nLIMIT = os.cpu_count()\n"
    editor.open(file)
    editor.change(file, added + CLIENT + CLOSE)
    assert editor.hover(file, 3) is None
    assert REASON in editor.hover_text(file, 5)
    assert [lens.range.start.line for lens in editor.lenses(file)] == [3]
    editor.change(file, CLIENT.replace("    return", "    log.debug(request)\n    return"))
    assert editor.hover(file, 3) is None
    assert REASON in editor.hover_text(file, 4)
    editor.change(file, "")
    assert (editor.hover(file, 1), editor.lenses(file)) == (None, [])


def test_files_as_editors_save_them(project, editor):
    name = "a dir/ü #1:2%20.py"
    project.commit(
        "Start", {name: b"\xef\xbb\xbfLIMIT = compute(3)\r\n\tname = '\xf0\x9f\x99\x82'\r\n"}
    )
    remember(project, "The vendor allows no more", "--at", f"{name}:1-2")
    link = project.root.parent / "link.py"
    link.symlink_to(project.root / name)
    for file in (project.root / name, link):
        editor.open(file)
        assert "vendor" in editor.hover_text(file, 1)
        # The emoji is two UTF-16 units.
        assert editor.hover(file, 2).range == lsp.Range(lsp.Position(1, 1), lsp.Position(1, 12))


def test_it_serves_several_repositories(file, tmp_path):
    other = add_client(Project.create(tmp_path / "other"), "proxy resets idle sockets")
    started_by_git = os.environ | {"GIT_DIR": str(file.parent / ".git")}
    with open_editor(env=started_by_git) as editor:
        assert REASON in editor.hover_text(file, 2)
        assert "proxy resets idle sockets" in editor.hover_text(other, 2)


def test_it_sees_new_commits_and_holds_no_lock(project, file, editor):
    assert len(editor.lenses(file)) == 1
    for lock in (project.root / ".git/loci").rglob("*.lock"):
        with file_lock(lock, 0):
            pass
    ping = "\n\ndef ping(host):\n    return host.answers_within(seconds=2)\n"
    why = "balancer gives up after three seconds"
    reply = f"Added.\n\nWhy client.py:ping: The {why}"
    project.agent(f"Add ping, because the {why}", reply, {"client.py": CLIENT + CLOSE + ping})
    project.commit("Add ping")
    assert editor.lens_refreshes == []
    assert why in editor.hover_text(file, 11)
    assert editor.lens_refreshes
    assert len(editor.lenses(file)) == 2


def test_a_repeated_hover_sees_each_kind_of_change(project, file, editor):
    assert REASON in editor.hover_text(file, 2)
    private = remember(project, "Three is the vendor's limit", "--at", "client.py:2", "--private")
    assert "vendor" in editor.hover_text(file, 2)
    project.loci("prune", private, "--apply")
    assert REASON in editor.hover_text(file, 2)
    project.loci("forget", project.json("context", "client.py:2")["answer"]["memory"])
    assert REASON not in editor.hover_text(file, 2)
    assert "More" in editor.hover_text(file, 7)
    project.git("commit", "--amend", "-m", "Close sessions")
    assert "Close sessions" in editor.hover_text(file, 7)


def test_bad_requests_get_empty_answers(project, file, editor, tmp_path):
    outside, binary = tmp_path / "outside.py", project.root / "logo.png"
    outside.write_text(CLIENT)
    project.commit("Add a logo", {"logo.png": b"\x89PNG\0\xff"})
    no_commits = Project.create(tmp_path / "new")
    no_commits.write("client.py", CLIENT)
    editor.open(project.root / "never/saved.py", CLIENT)
    for bad in (
        *(outside, binary, project.root, project.root / ".git/config", project.root / "missing.py"),
        *(project.root / "never/saved.py", no_commits.root / "client.py"),
        *("untitled:Untitled-1", "", "file:///a%00b", "file://[broken"),
    ):
        assert (editor.hover(bad, 1), editor.lenses(bad)) == (None, []), bad
    assert editor.hover(file, 10_000) is None

    document = {"uri": file.as_uri()}
    for params in (
        None,
        {"textDocument": document},
        {"textDocument": document, "position": {"line": -1, "character": 0}},
        {"textDocument": 7, "position": "here"},
    ):
        assert editor.request_raw(lsp.TEXT_DOCUMENT_HOVER, params) is None
    for arguments in (None, [7], [file.as_uri(), -5], [file.as_uri(), 999], [outside.as_uri(), 0]):
        assert editor.run(lsp.Command("", "git-loci.history", arguments=arguments)) is None
    assert editor.shown_files == []
    assert REASON in editor.hover_text(file, 2)


def test_an_editor_without_lenses_or_markdown(project, file):
    remember(project, "Keep *all* attempts", "--at", "client.py:close")
    hover = lsp.HoverClientCapabilities(content_format=[lsp.MarkupKind.PlainText])
    plain = lsp.ClientCapabilities(text_document=lsp.TextDocumentClientCapabilities(hover=hover))
    with open_editor(plain) as editor:
        assert editor.server_capabilities.code_action_provider
        contents = editor.hover(file, 7).contents
        assert contents.kind == lsp.MarkupKind.PlainText
        assert "Keep *all* attempts" in contents.value
        assert editor.code_actions(file, 4) == []
        (action,) = editor.code_actions(file, 2)
        editor.run(action)
        assert "Add a client" in editor.messages[0]


def test_helix_gets_the_history_as_a_file(file):
    with open_editor(lsp.ClientCapabilities(), name="helix") as editor:
        editor.run(*editor.code_actions(file, 2))
        assert REASON in editor.shown_files[0].read_text()
    assert not editor.shown_files[0].parent.exists()


NEOVIM_SCRIPT = """
local client = vim.lsp.start_client({ cmd = { "git", "loci", "lsp" } })
vim.lsp.buf_attach_client(0, client)
vim.wait(60000, function() return vim.lsp.get_client_by_id(client).initialized end)
vim.api.nvim_buf_set_lines(0, 0, 0, false, { "import os", "" })
local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  return vim.lsp.buf_request_sync(0, method, params, 60000)[client].result
end
io.stdout:write(vim.fn.json_encode({
  hover = ask("textDocument/hover", { position = { line = 3, character = 4 } }),
  lenses = ask("textDocument/codeLens", {}),
}))
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="no nvim on PATH")
def test_in_neovim(file, tmp_path):
    script = tmp_path / "script.lua"
    script.write_text(NEOVIM_SCRIPT)
    command = ["nvim", "--headless", "--clean", "-n", file, "-c", f"luafile {script}", "-c", "qa!"]
    done = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    answers = json.loads(done.stdout)
    assert REASON in answers["hover"]["contents"]["value"]
    assert answers["hover"]["contents"]["kind"] == "plaintext"
    assert [lens["range"]["start"]["line"] for lens in answers["lenses"]] == [2]
