import json
import time

import pytest

from gitmem.curate import events
from gitmem.curate.distill import in_background, set_up
from gitmem.distillers.llm.prompt import CLOSING
from gitmem.errors import LociError
from gitmem.model import epoch_time
from gitmem.operation import operate
from gitmem.store.records import Revise
from tests.support import project as clock
from tests.support.chat_server import ChatServer, status

CORE = "Raised the timeout, as the gateway is slow."
FACT = {"subject": "gateway", "relation": "causes", "object": "timeout"}
GOOD = json.dumps({"exchange_core": CORE, "topics": ["Gateways"], "facts": [FACT]})
SAMPLE = json.dumps({"exchange_core": "Raised the upload timeout for big files."})


@pytest.fixture
def server(project):
    project.agent("Raise the timeout, the gateway is slow.", "Raised.", {"net.py": "WAIT = 60\n"})
    project.commit("Raise the timeout")
    project.loci("init", "--no-hooks")
    with ChatServer() as server:
        settings = {"distiller": "openai", "distillUrl": server.url, "distillModel": "small"}
        for key, value in settings.items():
            project.git("config", f"loci.{key}", value)
        yield server


def memory(project):
    return project.json("context", "net.py:1")["memories"][0]


def correct(project, id):
    revision = Revise(id=id, at=events.NOW, exchange_core="My own words.")
    operate(project.root, lambda workspace: events.append(workspace, [revision]))


def test_an_upgrade_keeps_the_id_and_anchors_and_is_shared(project, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unnamed")
    before = memory(project)
    server.script.append(GOOD)

    report = project.json("distill")

    after = memory(project.clone(tmp_path / "clone"))
    assert (after["exchange_core"], after["distiller"]) == (CORE, "model:openai:small")
    assert all(after[field] == before[field] for field in ("id", "commits", "match", "symbols"))
    assert after["facts"] == [list(FACT.values())]
    assert "gateways" in [room["room_key"] for room in after["rooms"]]
    assert report["today"] == {"requests": 1, "input_tokens": 100, "output_tokens": 10}
    assert "Authorization" not in server.requests[0].headers
    assert "Upgraded 0 memories" in project.loci("distill").stdout


def test_an_entity_has_its_kind_in_the_graph_until_the_text_is_corrected(project, server, tmp_path):
    named = {"gateway": "Technology", "Kubernetes": "technology", "timeout": "feeling"}
    entities = [{"name": name, "kind": kind} for name, kind in named.items()]
    server.script.append(json.dumps({"exchange_core": CORE, "entities": [*entities, 1, {}]}))
    (upgraded,) = project.json("distill")["memories"]
    assert upgraded["entities"] == [["gateway", "technology"]]

    clone = project.clone(tmp_path / "clone")
    assert clone.json("graph", "name:gateway")["centre"]["entity_kind"] == "technology"
    assert "gateway · technology" in clone.loci("graph", "net.py").stdout
    assert "technology" in clone.loci("graph", upgraded["id"], "--mermaid").stdout
    correct(project, upgraded["id"])
    assert memory(project)["entities"] == []


def test_a_correction_of_an_upgrade_drops_its_facts(project, server):
    server.script.append(GOOD)
    (upgraded,) = project.json("distill")["memories"]
    correct(project, upgraded["id"])
    assert upgraded["facts"] and memory(project)["facts"] == []


def test_a_dry_run_shows_the_very_text_and_sends_nothing(project, server):
    (request,) = project.json("distill", "--dry-run")["would_send"]
    assert "Nothing was sent; 1 to go." in project.loci("distill", "--dry-run").stdout
    assert server.requests == []
    server.script.append(GOOD)
    project.loci("distill")
    assert server.requests[0].body["messages"][1]["content"] == request["text"] + CLOSING


def test_a_failing_memory_stays_as_it_was_and_is_given_up(project, server):
    before = memory(project)
    server.script.extend(["nonsense"] * 3)
    for _ in range(3):
        assert "kept as it was" in project.loci("distill", status=1).stdout
    assert "left alone" in project.loci("distill").stderr
    assert memory(project) == before and len(server.requests) == 3

    server.script.extend([SAMPLE, GOOD])
    assert "works" in project.loci("distill", "--setup").stdout
    assert project.json("distill")["memories"][0]["exchange_core"] == CORE


def test_the_daily_limit_outlives_the_process_and_the_cache(project, server):
    project.git("config", "loci.distillDailyLimit", "1")
    server.script.append("nonsense")
    project.loci("distill", status=1)
    project.loci("index", "--rebuild")
    assert "limit of 1" in project.loci("distill").stderr
    assert len(server.requests) == 1


def test_a_correction_wins_even_if_it_is_made_during_the_request(project, server):
    id = memory(project)["id"]
    server.script.append(lambda handler: (correct(project, id), handler.say(GOOD)))
    assert project.json("distill")["remaining"] == 0
    assert memory(project)["exchange_core"] == "My own words."


def test_the_background_takes_new_exchanges_and_those_that_grew(project, server, monkeypatch):
    def work():
        project.loci("index")
        operate(project.root, lambda workspace: in_background(workspace, frozenset()))
        return len(server.requests)

    now = epoch_time(clock.tick())
    monkeypatch.setattr(time, "time", lambda: now)
    assert work() == 0
    server.script.extend([GOOD, GOOD])
    session = project.session().turn("Raise the gateway timeout again.", "Slow.", {"b.py": "B\n"})
    assert (work(), work()) == (1, 1)
    session.say("The gateway needs it.")
    assert (work(), work()) == (2, 2)


def test_nothing_is_sent_until_a_model_is_chosen(project, server):
    project.git("config", "--unset", "loci.distiller")
    operate(project.root, lambda workspace: in_background(workspace, frozenset()))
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


def test_a_model_gives_each_change_a_reason(project, server, tmp_path):
    reasons = [
        {"change": 1, "reason": "The slow gateway ran past the timeout."},
        {"change": 1, "reason": "Quantum badgers demand purple marmalade."},
        {"change": 0, "reason": "The timeout was raised for the gateway."},
        {"change": 9, "reason": "The timeout was raised for the gateway."},
        "not an object",
    ]
    server.script.append(json.dumps({"exchange_core": CORE, "reasons": reasons}))

    project.loci("distill")

    assert "1. net.py:WAIT\n+WAIT = 60" in server.requests[0].body["messages"][-1]["content"]
    answer = project.clone(tmp_path / "clone").json("context", "net.py:1")["answer"]
    assert (answer["text"], answer["source"]) == (reasons[0]["reason"], "model")
    assert answer["stated"]


def test_a_model_is_not_asked_about_a_change_with_a_why_line(project, server):
    project.agent("Lower it.", "Why pool.py: the server allows four", {"pool.py": "SIZE = 4\n"})
    project.commit("Shrink the pool")
    newest, _ = project.json("distill", "--dry-run")["would_send"]
    assert "allows four" in newest["text"] and "## Changes" not in newest["text"]
