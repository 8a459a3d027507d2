"""Every surface gives the same text with the same caveats, and only history gives what is past."""

import asyncio
import json
import re

import pytest

from gitmem import Repository
from gitmem.cli.lsp_server import hover_text
from gitmem.explain.editor import Buffer, LineContexts
from gitmem.mcp_server import server
from gitmem.tell.item import CAVEATS, caveat_labels
from gitmem.workspace import Workspace

BEFORE = "def send(request):\n    return post_to_gateway(request)\n"
AFTER = """\
def send(request):
    for attempt in range_of_attempts(limit=3):
        response = post_with_backoff(request, attempt)
        record_attempt_metrics(response, attempt)
        check_gateway_status(response)
    return response
"""
REASON = "because the gateway bans a fourth call"
NEWER = "The gateway bills each attempt to send."
ABOUT_THE_CODE = {"context", "blame", "hook", "editor", "api", "mcp context"}
LISTS = {"show", "search", "export", "page", "mcp show", "mcp search"}
EVERY = ABOUT_THE_CODE | LISTS | {"history", "log", "review", "pack", "prime"}


def write_on_a_branch(project, committed=AFTER):
    """Have an agent change `send` on the branch `topic`, and return its memory's id."""
    project.commit("Start", {"app.py": BEFORE})
    project.git("switch", "-qc", "topic")
    project.loci("init", "--no-hooks")
    project.agent(f"Limit send to three attempts, {REASON}.", "Done.", {"app.py": AFTER})
    project.commit("Retry", {"app.py": committed})
    return project.json("context", "app.py:2")["answer"]["memory"]


def outputs(project, id):
    """Return what each surface says of line 2 of app.py, or of the memory."""

    def cli(*args, stdin=None):
        return project.loci(*args, stdin=stdin).stdout

    def tool(name, **arguments):
        return asyncio.run(server(project.root).call_tool(name, arguments)).content[0].text

    with Workspace(project.root) as workspace:
        buffer = Buffer(project.root / "app.py", project.read("app.py"))
        hover = hover_text(LineContexts().get(workspace, buffer, 2), False)
    answer = Repository(project.root).context("app.py:2").answer
    read = {"session_id": "other", "tool_name": "Read", "tool_input": {"file_path": "app.py"}}
    page = cli("export", "--format", "html").partition('type="application/json"')[2]
    texts = {
        "context": cli("context", "app.py:2"),
        "blame": cli("blame", "app.py").replace("┆", ""),
        "history": cli("history", "app.py:send"),
        "log": cli("log"),
        "review": cli("log", "main..HEAD", "--format", "markdown"),
        "show": cli("show", id).partition("\nUser\n")[0],
        "search": cli("search", "gateway attempts"),
        "pack": cli("pack", "gateway", "--at", "app.py:2"),
        "prime": cli("prime"),
        "hook": cli("hook", "agent", "pi", "use", stdin=json.dumps(read)),
        "export": cli("export", "--format", "markdown"),
        "page": page.partition("</script>")[0],
        "editor": hover,
        "api": " ".join([answer.text, *caveat_labels(answer)]),
        "mcp context": tool("context", target="app.py:2"),
        "mcp search": tool("search", query="gateway attempts"),
        "mcp show": tool("show", id=id).partition("The user said")[0],
    }
    return {surface: " ".join(text.split()) for surface, text in texts.items()}


def caveats_beside(texts, told):
    """Return the surfaces that give a text, each with the caveats that it prints."""
    return {
        surface: {name for name, label in CAVEATS.items() if re.search(rf"{label}\b", text)}
        for surface, text in texts.items()
        if told in text
    }


def each(surfaces, *caveats):
    return {surface: set(caveats) for surface in surfaces}


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # So that blame puts reasons above the code.


def test_a_corrected_item(project):
    id = write_on_a_branch(project)
    project.loci("edit", id, NEWER)
    texts = outputs(project, id)
    assert caveats_beside(texts, NEWER) == each(EVERY)
    assert caveats_beside(texts, REASON) == {}


def test_an_altered_item(project):
    id = write_on_a_branch(project, AFTER.replace("limit=3", "limit=9"))
    assert caveats_beside(outputs(project, id), REASON) == each(EVERY, "altered")


def test_a_superseded_item(project):
    id = write_on_a_branch(project)
    project.loci("remember", NEWER, "--at", "app.py:2", "--supersedes", id)
    texts = outputs(project, id)
    past = {"show", "mcp show", "export", "page"}
    assert caveats_beside(texts, REASON) == each(past, "superseded")
    current = {surface: texts[surface] for surface in EVERY - past}
    assert caveats_beside(current, NEWER) == each(current)


def test_a_reverted_item(project):
    id = write_on_a_branch(project)
    project.git("revert", "--no-edit", "HEAD")
    past = LISTS | {"history", "log", "pack"}
    assert caveats_beside(outputs(project, id), REASON) == each(past, "reverted")
    project.git("revert", "--no-edit", "HEAD")
    assert project.json("context", "app.py:2")["answer"]["caveats"] == []
    assert project.json("show", id)["memory"]["caveats"] == []


def test_an_unmerged_item(project):
    id = write_on_a_branch(project)
    project.git("switch", "-q", "main")
    assert caveats_beside(outputs(project, id), REASON) == each(LISTS, "unmerged")
