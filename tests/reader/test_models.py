import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from gitmem.errors import LociError
from gitmem.reader.models.command import Command
from gitmem.reader.models.endpoint import Endpoint
from gitmem.reader.models.provider import ModelError, UnavailableError
from tests.support.chat_server import ChatServer, hang, status, trickle


def reply_of(provider, instructions="", material=""):
    return asyncio.run(provider.ask(instructions, material))


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def ask(server):
    def ask(*script, key="", timeout=30):
        server.script.extend(script)
        return reply_of(Endpoint(server.url, "small", key, timeout), "Sum up.", "A session.").text

    return ask


@pytest.mark.parametrize("body", ["<html>", '{"choices": []}', " " * 5_000_000], ids=len)
def test_a_reply_that_is_no_completion_is_not_worth_another_try(ask, body):
    with pytest.raises(ModelError) as caught:
        ask(status(200, body))
    assert caught.value.retry_after is None


@pytest.mark.parametrize("step", [hang, trickle])
def test_a_slow_server_is_given_up(ask, step):
    with pytest.raises(ModelError, match="did not answer within"):
        ask(step, timeout=0.2)


def test_options_that_a_server_refuses_are_dropped(ask, server):
    assert ask(status(400, "no response_format"), "Hello") == "Hello"
    assert ["response_format" in request.body for request in server.requests] == [True, False]


def test_a_reasoning_model_still_gets_a_limit_and_the_schema(ask, server):
    refusal = status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    assert ask(refusal, "Hello") == "Hello"
    options = server.requests[1].body.keys() - {"model", "messages"}
    assert options == {"max_completion_tokens", "response_format"}


def test_the_key_goes_to_the_named_server_only(ask, server, monkeypatch):
    with ChatServer() as other:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(UnavailableError) as caught:
            ask(status(307, "plainkey moved", {"Location": other.url}), key="plainkey")
    assert other.requests == []
    assert server.requests[0].headers["Authorization"] == "Bearer plainkey"
    assert "plainkey" not in caught.value.message


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "file:///a", "http://[", "http://h:x", "https://u:p@h", "http://h"]
)
def test_a_bad_or_unsafe_address_is_refused_before_any_request(url):
    with pytest.raises(LociError):
        Endpoint(url, "small", "key", 1)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a Python script on PATH in an agent's place, where no real one can be found."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, code):
        (tmp_path / name).write_text(f"#!{sys.executable} -S\nimport json, os, sys, time\n{code}")
        (tmp_path / name).chmod(0o755)

    return install


def test_an_agent_runs_apart_from_the_repository(project, stand_in, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(project.root))
    for name in ("GIT_DIR", "ANTHROPIC_API_KEY", "NAMED_API_KEY"):
        monkeypatch.setenv(name, "x")
    seen = "[os.getcwd(), sys.argv, list(os.environ), ascii(sys.stdin.read())]"
    usage = "{'input_tokens': 3, 'cache_read_input_tokens': 4, 'output_tokens': 2}"
    stand_in(
        "claude",
        f"print('{{warning'); print(json.dumps(dict(result=json.dumps({seen}), usage={usage})))",
    )

    reply = reply_of(Command("claude", "small", "NAMED_API_KEY", 30), "Sum up", "@notes.txt")

    folder, arguments, variables, prompt = json.loads(reply.text)
    assert not Path(folder).is_relative_to(project.root) and not Path(folder).exists()
    assert arguments[-2:] == ["--model", "small"] and "notes.txt" in prompt and "@" not in prompt
    assert {"LOCI_DISABLE", "NAMED_API_KEY"} <= set(variables)
    assert not {"GIT_DIR", "ANTHROPIC_API_KEY"} & set(variables)
    assert (reply.input_tokens, reply.output_tokens) == (7, 2)


def test_codex_gets_models_without_tools_and_no_mcp_server(stand_in):
    stand_in(
        "codex",
        """
given = dict(word.split("=", 2)[1:] for word in sys.argv if word.startswith("--config="))
if sys.argv[1] == "debug":
    print(json.dumps({"models": [{"slug": "a", "tool_mode": "code_mode_only"}]}))
elif sys.argv[1] == "mcp":
    print(json.dumps([{"name": "my.files"}]))
else:
    models = json.load(open(json.loads(given["model_catalog_json"])))["models"]
    print(json.dumps({"item": {"text": json.dumps([models, given["mcp_servers"]])}}))
""",
    )
    [model], servers = json.loads(reply_of(Command("codex", "", "", 30)).text)
    assert (model["slug"], model["tool_mode"], model["multi_agent_version"]) == ("a", None, None)
    assert servers == '{"my.files"={enabled=false}}'


def test_only_the_session_that_an_agent_saved_for_us_is_removed(stand_in, home):
    (home / ".grok/sessions/%2Fproject").mkdir(parents=True)
    saved = "os.environ['HOME'] + '/.grok/sessions/' + os.getcwd().replace('/', '%2F')"
    stand_in("grok", f"os.mkdir({saved}); print(json.dumps(dict(text='Hello')))")
    assert reply_of(Command("grok", "", "", 30)).text == "Hello"
    assert os.listdir(home / ".grok/sessions") == ["%2Fproject"]


@pytest.mark.parametrize(
    ("code", "timeout", "complaint"),
    [
        ("sys.exit('Not signed in')", 30, "Not signed in"),
        ("print('Hello')", 30, "no answer"),
        ("time.sleep(600)", 0.2, "did not answer within"),
    ],
)
def test_an_agents_failure_names_its_cause(stand_in, code, timeout, complaint):
    stand_in("codex", code)
    with pytest.raises(ModelError, match=complaint):
        reply_of(Command("codex", "", "", timeout))


@pytest.mark.parametrize("said", ["You've hit your usage limit.", "Please run /login"])
def test_a_usage_limit_or_a_missing_login_is_no_fault_of_the_session(stand_in, said):
    stand_in("claude", f"print(json.dumps(dict(result={said!r}))); sys.exit(1)")
    with pytest.raises(UnavailableError):
        reply_of(Command("claude", "", "", 30))


def test_no_other_agent_stands_in_for_a_missing_one(stand_in):
    stand_in("claude", "print(json.dumps(dict(result='Hello')))")
    with pytest.raises(UnavailableError, match="codex is not on PATH"):
        reply_of(Command("codex", "", "", 30))
