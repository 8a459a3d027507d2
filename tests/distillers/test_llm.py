import json
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from gitmem.distil.base import Source
from gitmem.distillers.llm import distiller as retries
from gitmem.distillers.llm.command import Command
from gitmem.distillers.llm.endpoint import Endpoint
from gitmem.distillers.llm.ledger import Ledger
from gitmem.distillers.llm.prompt import draft_from, material
from gitmem.distillers.llm.provider import ModelError, UnavailableError
from gitmem.errors import LociError
from gitmem.model import Edit, Exchange
from gitmem.redact import Redactor
from tests.support.chat_server import ChatServer, hang, status, trickle
from tests.support.secrets import FAKE_SECRETS

PROMPT = "Raise the timeout, because the gateway is slow."
CORE = "Raised the timeout because the gateway is slow."
GOOD = json.dumps({"exchange_core": CORE})
SECRET = next(fake.secret for fake in FAKE_SECRETS if fake.kind == "github")
redact = Redactor().text


def source(**fields):
    exchange = Exchange(id="0" * 16, harness="", session="", started_at=0, ended_at=0, **fields)
    return Source(exchange=exchange)


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        yield ledger


@pytest.fixture
def distil(server, ledger, monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0, 0))

    def distil(*script, key="", timeout=30, limit=100):
        server.script.extend(script)
        endpoint = Endpoint(server.url, "small", key, timeout)
        return retries.ModelDistiller(endpoint, ledger, limit, redact).distil(source(prompt=PROMPT))

    return distil


@pytest.mark.parametrize(
    "answer",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Here it is {{as asked}}:\n{GOOD}\nAnything else?",
        f'<think>Maybe {{"exchange_core": "gateway gateway slow timeout"}}</think>{GOOD}',
        json.dumps({"exchange_core": CORE, "topics": 3, "facts": [1, {"relation": []}]}),
    ],
)
def test_finds_the_answer_however_it_is_wrapped(distil, answer):
    assert distil(answer).exchange_core == CORE


@pytest.mark.parametrize(
    "step",
    [
        GOOD[:-9],
        "{exchange_core: timeout}",
        "",
        '{"a":' * 3000,
        json.dumps({"exchange_core": ["timeout"]}),
        json.dumps({"exchange_core": "Done."}),
        json.dumps({"exchange_core": "Paris remains the capital city of France."}),
        status(200, "<html>"),
        status(200, '{"choices": []}'),
        status(200, " " * 5_000_000),
    ],
    ids=lambda step: "text" if isinstance(step, str) else "body",
)
def test_a_bad_answer_fails_without_another_try(distil, server, step):
    with pytest.raises(ModelError):
        distil(step)
    assert len(server.requests) == 1


def test_passing_trouble_is_retried_and_only_what_may_cost_is_counted(distil, ledger):
    assert distil(status(429), status(500), GOOD).exchange_core == CORE
    usage = ledger.usage(today=True)
    assert (usage.requests, usage.input_tokens, usage.output_tokens) == (2, 100, 10)


@pytest.mark.parametrize(
    ("step", "tries"),
    [
        (status(429), 3),
        (status(500), 3),
        (status(200, "{", {"Content-Length": 50}), 3),
        (status(429, "", {"Retry-After": 3600}), 1),
        (status(401), 1),
    ],
)
def test_retries_are_bounded(distil, server, step, tries):
    with pytest.raises(ModelError):
        distil(*[step] * 9)
    assert len(server.requests) == tries


def test_retries_count_against_the_daily_limit(distil, server):
    with pytest.raises(retries.LimitError):
        distil(*[status(500)] * 3, limit=2)
    assert len(server.requests) == 2


@pytest.mark.parametrize("step", [hang, trickle])
def test_a_slow_server_is_given_up(distil, step):
    with pytest.raises(ModelError, match="did not answer within"):
        distil(step, timeout=0.2)


def test_options_that_a_server_refuses_are_dropped(distil, server):
    assert distil(status(400, "no response_format"), GOOD).exchange_core == CORE
    assert ["response_format" in request.body for request in server.requests] == [True, False]


def test_a_reasoning_model_still_gets_a_limit_and_the_schema(distil, server):
    refusal = status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    assert distil(refusal, GOOD).exchange_core == CORE
    options = server.requests[1].body.keys() - {"model", "messages"}
    assert options == {"max_completion_tokens", "response_format"}


def test_the_key_goes_to_the_named_server_only(distil, server, monkeypatch):
    with ChatServer() as other:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(UnavailableError) as caught:
            distil(status(307, "plainkey moved", {"Location": other.url}), key="plainkey")
    assert other.requests == []
    assert server.requests[0].headers["Authorization"] == "Bearer plainkey"
    assert "plainkey" not in caught.value.message


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "file:///a", "http://[", "http://h:x", "https://u:p@h", "http://h"]
)
def test_a_bad_or_unsafe_address_is_refused_before_any_request(url):
    with pytest.raises(LociError):
        Endpoint(url, "small", "key", 1)


def test_input_is_redacted_and_capped():
    long = f"{SECRET} word " * 1000
    edits = (Edit(path="a.py", at=0, added=(long,)),) * 3
    fields = {"prompt": long, "plan": long, "steering": (long,), "replies": (long, "The end.")}
    exchange = source(**fields, errors=(long,), edits=edits).exchange
    text = material(Source(exchange=exchange, earlier=(exchange,), commit_messages=(long,)), redact)
    assert len(text) < 10_000 and SECRET[:12] not in text and "The end." in text


def test_output_is_redacted_capped_and_checked_part_by_part():
    fact = {"subject": "gateway", "relation": "causes", "object": "timeout"}
    answer = {
        "exchange_core": f"Raise \x1b the\ntimeout \ud800 {SECRET} " + "gateway slow " * 99,
        "specific_context": "invented details entirely",
        "topics": ["Slow Links", "slow links", "?"],
        "facts": [fact, fact, fact | {"relation": "loves"}, fact | {"object": "unicorns"}],
    }
    draft = draft_from(json.dumps(answer), PROMPT, redact)
    assert "[REDACTED]" in draft.exchange_core and draft.exchange_core.isprintable()
    assert len(draft.exchange_core) <= 400 and draft.specific_context == ""
    assert [room.room_key for room in draft.rooms] == ["slow-links"]
    assert draft.facts == (("gateway", "causes", "timeout"),)


def test_a_summary_in_a_script_without_spaces_is_accepted():
    answer = json.dumps({"exchange_core": "网关很慢，所以提高超时。"})
    assert draft_from(answer, "请提高超时，因为网关很慢", redact).exchange_core.startswith("网关")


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

    reply = Command("claude", "small", "NAMED_API_KEY", 30).ask("Sum up", "@notes.txt")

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
    [model], servers = json.loads(Command("codex", "", "", 30).ask("", "").text)
    assert (model["slug"], model["tool_mode"], model["multi_agent_version"]) == ("a", None, None)
    assert servers == '{"my.files"={enabled=false}}'


def test_only_the_session_that_an_agent_saved_for_us_is_removed(stand_in, home):
    (home / ".grok/sessions/%2Fproject").mkdir(parents=True)
    saved = "os.environ['HOME'] + '/.grok/sessions/' + os.getcwd().replace('/', '%2F')"
    stand_in("grok", f"os.mkdir({saved}); print(json.dumps(dict(text='Hello')))")
    assert Command("grok", "", "", 30).ask("", "").text == "Hello"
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
        Command("codex", "", "", timeout).ask("", "")


def test_no_other_agent_stands_in_for_a_missing_one(stand_in):
    stand_in("claude", "print(json.dumps(dict(result='Hello')))")
    with pytest.raises(UnavailableError, match="codex is not on PATH"):
        Command("codex", "", "", 30).ask("", "")
