"""Reading sessions through a server: what is sent, when, and what a failure leaves."""

import json
import time
from contextlib import ExitStack
from threading import Barrier, Event

import pytest

from gitmem.errors import LociError
from gitmem.locks import file_lock
from gitmem.model import epoch_time
from gitmem.operation import operate
from gitmem.reader import run
from gitmem.reader.setup import set_up
from tests.support import project as clock
from tests.support.chat_server import ChatServer, answering, status
from tests.support.reading import CORE, PROMPT, WHY, answer_to

GOOD = answering(answer_to)
SAMPLE = json.dumps({"turns": [{"turn": "5f0c1e", "summary": "Raised it.", "quote": "slow"}]})


@pytest.fixture
def server(project, monkeypatch):
    monkeypatch.setattr(run, "PAUSES", (0, 0))
    project.agent(PROMPT, "Raised.", {"net.py": "WAIT_SECONDS = 60\n"})
    project.commit("Raise the timeout")
    project.loci("init", "--no-hooks")
    with ChatServer() as server:
        settings = {"distiller": "openai", "distillUrl": server.url, "distillModel": "small"}
        for key, value in settings.items():
            project.git("config", f"loci.{key}", value)
        yield server


@pytest.fixture
def work(project, server, monkeypatch):
    """Runs the background job some seconds after now, and returns the number of requests so far."""

    def work(later=0):
        project.loci("index")
        now = epoch_time(clock.tick()) + later
        with monkeypatch.context() as patched:
            patched.setattr(time, "time", lambda: now)
            operate(project.root, run.in_background)
        return len(server.requests)

    assert work() == 0  # Sessions from before the model was chosen wait for `distill`.
    return work


def memory(project):
    return project.json("context", "net.py:1")["memories"][0]


def distill(project):
    return operate(project.root, run.distill)


def test_a_reading_keeps_the_id_and_anchors_and_is_shared(project, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unnamed")
    before = memory(project)
    server.script.append(GOOD)

    report = project.json("distill")

    clone = project.clone(tmp_path / "clone")
    after, answer = memory(clone), clone.json("context", "net.py:1")["answer"]
    assert (after["exchange_core"], after["distiller"]) == (CORE, "model:openai:small")
    assert all(after[field] == before[field] for field in ("id", "commits", "match", "symbols"))
    assert (answer["text"], answer["source"], answer["stated"]) == (WHY, "model", True)
    assert report["today"] == {"requests": 1, "input_tokens": 100, "output_tokens": 10}
    assert "Authorization" not in server.requests[0].headers
    assert "Read 0 sessions" in project.loci("distill").stdout


def test_a_dry_run_shows_the_very_text_and_sends_nothing(project, server):
    (request,) = project.json("distill", "--dry-run")["would_send"]
    assert "Nothing was sent; 1 to go." in project.loci("distill", "--dry-run").stdout
    assert server.requests == []
    server.script.append(GOOD)
    project.loci("distill")
    assert server.requests[0].body["messages"][1]["content"] == request["text"]


def test_a_failing_session_stays_as_it_was_and_is_given_up(project, server):
    before = memory(project)
    server.script.extend(["nonsense"] * 3)
    for _ in range(3):
        assert "changed nothing" in project.loci("distill", status=1).stdout
    assert "left alone" in project.loci("distill").stderr
    assert memory(project) == before and len(server.requests) == 3

    server.script.extend([SAMPLE, GOOD])
    assert "works" in project.loci("distill", "--setup").stdout
    assert project.json("distill")["memories"][0]["exchange_core"] == CORE


def test_passing_trouble_is_retried_and_only_what_may_cost_is_counted(project, server):
    server.script.extend([status(429), status(500), GOOD])
    report = distill(project)
    assert (report.sessions, report.today.requests, report.today.output_tokens) == (1, 2, 10)


@pytest.mark.parametrize("step", [status(500), status(200, "{", {"Content-Length": 50})])
def test_retries_are_bounded(project, server, step):
    server.script.extend([step] * 9)
    assert distill(project).failed and len(server.requests) == 3


def test_a_model_that_thinks_until_its_tokens_end_is_given_more(project, server):
    spent = {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
    server.script.extend([status(200, json.dumps(spent)), GOOD])
    assert distill(project).sessions == 1
    assert [request.body["max_tokens"] for request in server.requests] == [8000, 24000]


def test_a_usage_limit_does_not_use_up_a_sessions_tries(project, server):
    server.script.extend([status(429, "", {"Retry-After": 3600})] * 4 + [GOOD])
    for _ in range(4):
        assert "try again later" in project.loci("distill", status=1).stderr
    assert project.json("distill")["sessions"] == 1


def test_the_daily_limit_outlives_the_process_and_the_cache(project, server):
    project.git("config", "loci.distillDailyLimit", "1")
    server.script.append("nonsense")
    project.loci("distill", status=1)
    project.loci("index", "--rebuild")
    assert "limit of 1" in project.loci("distill").stderr
    assert len(server.requests) == 1


def test_a_correction_wins_even_if_it_is_made_during_the_request(project, server):
    id = memory(project)["id"]
    server.script.append(lambda h: (project.loci("edit", id, "My own words."), GOOD(h)))
    assert project.json("distill")["remaining"] == 0
    assert project.json("context", "net.py:1")["answer"]["text"] == "My own words."


def test_what_is_forgotten_during_the_request_stays_forgotten(project, server):
    id = memory(project)["id"]
    server.script.append(lambda h: (project.loci("forget", id, "--yes"), GOOD(h)))
    assert "forgotten" in project.loci("distill", status=1).stdout
    assert project.json("context", "net.py:1")["memories"] == []


def test_several_sessions_are_read_at_once(project, server):
    for name in "abc":
        project.agent(PROMPT, "Raised.", {f"{name}.py": f"WAIT_FOR_{name} = 60\n"})
    project.commit("Raise more timeouts")
    together = Barrier(3, timeout=60)
    server.script.extend([GOOD, *[lambda handler: (together.wait(), GOOD(handler))] * 3])
    assert project.json("distill")["sessions"] == 4


def test_requests_go_on_while_an_answer_waits_for_an_import(project, server):
    for name in "ab":
        project.agent(PROMPT, "Raised.", {f"{name}.py": f"WAIT_FOR_{name} = 60\n"})
    project.commit("Raise more timeouts")
    importing, together, waiting = ExitStack(), Barrier(2, timeout=60), Event()
    ended, retried = Event(), []

    def before_the_import(handler):
        together.wait()
        importing.enter_context(file_lock(project.root / ".git/loci/ingest.lock"))
        GOOD(handler)
        waiting.set()
        retried.append(ended.wait(60))
        importing.close()

    def broken_off(handler):
        together.wait()
        waiting.wait(60)

    def after_the_import(handler):
        ended.set()
        GOOD(handler)

    server.script.extend([GOOD, before_the_import, broken_off, after_the_import])
    assert project.json("distill")["sessions"] == 3 and retried == [True]


def test_the_background_reads_after_a_commit_or_when_idle(project, server, work):
    server.script.extend([GOOD] * 3)
    session = project.session().turn(PROMPT, "Raised.", {"b.py": "OTHER_WAIT_SECONDS = 90\n"})
    assert (work(), work(later=3600), work(later=3600)) == (0, 1, 1)
    project.commit("Raise the other timeout")
    assert (work(), work()) == (2, 2)
    assert project.json("context", "b.py:1")["answer"]["text"] == WHY
    session.say("The gateway needs it.")
    assert (work(), work(later=3600)) == (2, 3)


def test_the_background_keeps_to_the_days_tokens(project, server, work):
    project.agent(PROMPT, "Raised.", {"b.py": "OTHER_WAIT_SECONDS = 90\n"})
    project.commit("Raise the other timeout")
    project.git("config", "loci.distillDailyTokens", "500")
    assert work() == 0
    project.git("config", "loci.distillDailyTokens", "5000")
    server.script.append(GOOD)
    assert work() == 1


def test_the_background_pauses_at_a_usage_limit(project, server, work):
    project.agent(PROMPT, "Raised.", {"b.py": "OTHER_WAIT_SECONDS = 90\n"})
    project.commit("Raise the other timeout")
    server.script.extend([status(429, "", {"Retry-After": 3600}), GOOD])
    with pytest.raises(LociError, match="429"):
        work()
    assert (work(), work(later=7200)) == (1, 2)


def test_nothing_is_sent_until_a_model_is_chosen(project, server):
    project.git("config", "--unset", "loci.distiller")
    operate(project.root, run.in_background)
    assert "distill --setup" in project.loci("distill", status=1).stderr
    assert "docs distilling" in project.loci("distill", "--setup", status=1).stderr
    assert server.requests == []


def test_set_up_keeps_only_a_choice_that_works(project, server):
    def choose():
        operate(project.root, lambda workspace: set_up(workspace, {"loci.distillModel": "big"}))

    server.script.extend([status(404, "no such model"), SAMPLE])
    with pytest.raises(LociError, match="no such model"):
        choose()
    assert project.git("config", "loci.distillModel") == "small"
    choose()
    assert project.git("config", "loci.distillModel") == "big"
