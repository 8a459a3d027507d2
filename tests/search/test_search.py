import codecs
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from gitmem.search.ranking import Candidate, ranked
from gitmem.search.search import Searcher
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace
from tests.support.model import use_models

QUESTIONS = str(Path(__file__).with_name("questions.jsonl"))
WORK = {
    "auth/tokens.py": (
        "Cache the access token, because the login server limits our request rate",
        "The token is now cached for five minutes, so we stay under the rate limit.",
    ),
    "billing/invoice.py": (
        "Invoices are off by a cent, because we add prices as floats",
        "Amounts now use Decimal, since floats cannot hold a tenth exactly.",
    ),
    "media/thumbnail.py": (
        "Photos from phones appear sideways in the gallery",
        "The thumbnail ignored the EXIF orientation, so I rotate the image before scaling.",
    ),
    "mail/sender.py": (
        "Emails get lost when the SMTP server is down",
        "Sending now retries with exponential backoff, because outages last under a minute.",
    ),
}


@pytest.fixture
def shop(project):
    project.commit("Start")
    for path, (prompt, reply) in WORK.items():
        name = Path(path).stem
        code = f"def handle_{name}(request):\n    return prepare_{name}(request, strict=True)\n"
        if name == "sender":
            project.git("switch", "-qc", "mail")
        project.agent(prompt, reply, {path: code})
        project.commit(f"Change {name}")
    project.loci("init", "--no-hooks")
    return project


def files(project, *args, **options):
    found = project.json("search", *args, **options)["memories"]
    return [path for memory in found for path in memory["files_touched"]]


def test_keywords_work_without_a_model_and_say_so(shop):
    result = shop.loci("search", "rate", "limit")
    assert "token" in result.stdout and "nvoice" not in result.stdout
    assert "keywords only" in result.stderr
    assert shop.loci("search", "--mode", "text", "zebra").output == "No memories found.\n"
    assert "loci.model is none" in shop.loci("search", "--mode", "vector", "x", status=1).stderr


def test_meaning_finds_what_words_miss(with_model, shop):
    query = "rotated picture"
    assert files(shop, "--mode", "text", "upside pictures camera") == []
    assert files(shop, "upside pictures camera") == ["media/thumbnail.py"]
    assert files(shop, "--mode", "vector", query)[0] == "media/thumbnail.py"
    assert shop.loci("search", query).stderr == ""


def test_a_model_that_comes_later_is_used(shop, model_folder):
    use_models(model_folder)
    assert files(shop, "upside pictures camera") == ["media/thumbnail.py"]


def test_a_clone_with_only_the_notes_answers(with_model, shop, tmp_path, home):
    shutil.rmtree(home / ".claude")
    assert files(shop.clone(tmp_path / "clone"), "floats in invoices")[0] == "billing/invoice.py"


def test_filters_apply_before_the_limit(with_model, shop):
    query = ["--limit", "1", "login server token rate limit"]
    assert files(shop, *query) == ["auth/tokens.py"]
    assert files(shop, *query, "--branch", "mail") == ["mail/sender.py"]
    assert files(shop, *query, "--file", "../mail", cwd="auth") == ["mail/sender.py"]
    assert files(shop, *query, "--author", "test user") == ["auth/tokens.py"]
    assert files(shop, *query, "--since", "2026-01-01") == ["auth/tokens.py"]
    for option in ("--author=nobody", "--room=none", "--until=2025-01-01", "--since=2099-01-01"):
        assert files(shop, *query, option) == []


def test_odd_requests(with_model, shop):
    assert files(shop, "", "--limit", "9" * 30) == list(reversed(WORK))
    assert files(shop, "--limit", "9" * 30, "EXIF")[0] == "media/thumbnail.py"
    assert files(shop, "--", "--EXIF\udcff")[0] == "media/thumbnail.py"
    assert files(shop, '"*(') == []
    shop.loci("search", "x", "--limit", "0", status=2)
    assert "not a date" in shop.loci("search", "x", "--since", "soonish", status=2).stderr


def test_an_empty_repository_has_no_memories(with_model, project):
    assert files(project, "anything") == []


def test_hits_carry_their_evidence(with_model, shop):
    with Workspace(shop.root) as workspace:
        (hit,) = Searcher(Resolver(workspace)).hits("why do zebra photos appear sideways?", 1)
    assert hit.words == ("photos", "appear", "sideways")
    assert hit.bm25 > 0 and 0.3 < hit.cosine < 1


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["index"], {"numpy"}),
        (["search", "--mode", "text", "token"], {"numpy"}),
        (["search", "token"], {"model2vec", "huggingface_hub", "usearch"}),
    ],
)
def test_heavy_imports_wait_until_needed(with_model, shop, words, unwanted):
    script = "import sys; from gitmem.cli.group import cli; cli(standalone_mode=False)"
    loaded = shop.run(sys.executable, "-c", f"{script}; print(*sys.modules)", *words).split()
    assert "gitmem.workspace" in loaded and not unwanted & set(loaded)


def test_one_session_does_not_fill_the_page():
    same = [Candidate(number, "long", False, 10, 0) for number in range(3)]
    far = Candidate(4, "far", False, 0, 0.1, meaning=1)
    order = ranked([*same, Candidate(3, "other", False, 9.5, 0), far])
    assert [candidate.number for candidate in order] == [0, 3, 1, 2]


def test_meaning_decides_when_the_best_keyword_match_is_weak():
    by_words, by_meaning = Candidate(0, "a", False, 10, 0.2), Candidate(1, "b", False, 5, 0.45)
    assert ranked([by_words, by_meaning], full_bm25=6)[0] == by_words
    assert ranked([by_words, by_meaning], full_bm25=30)[0] == by_meaning


def test_a_memory_about_the_query_beats_one_that_mentions_it(with_model, project):
    remark = "The thumbnail ignored the EXIF orientation, so I rotate the image before scaling."
    project.commit("Start")
    for name, prompt in [("a", "Photos appear sideways"), ("b", "Invoices are off by a cent")]:
        project.agent(prompt, "Done.", {f"{name}.py": f"def {name}(x):\n    return {name}_of(x)\n"})
        project.commit(remark)
    project.loci("init", "--no-hooks")
    assert files(project, "--mode", "vector", "rotate image scaling EXIF") == ["a.py", "b.py"]


def test_eval_holds_search_to_its_floors(with_model, shop):
    floors = ["--floor=recall_at_1=1", "--floor=mrr=1", "--floor=abstention=1"]
    assert len(shop.json("eval", QUESTIONS, *floors)["questions"]) == 10
    failed = shop.loci("eval", QUESTIONS, "--mode", "text", *floors, status=1)
    assert "missed       upside pictures camera" in failed.stdout
    assert "mrr is 0.875, below 1" in failed.stderr


def test_eval_measures(shop):
    first, second = shop.json("search", "server")["memories"]
    questions = [
        {"query": "server", "memories": [first["id"][:6]]},
        {"query": "server", "sessions": [second["session"]], "note": "other fields are ignored"},
        {"query": "server", "commits": [second["commits"][0][:7].upper()]},
        {"query": "server", "files": ["other.py"]},
        {"query": "server", "files": []},
        {"query": "zebra", "files": []},
    ]
    lines = "".join(f"{json.dumps(question)}\r\n\r\n" for question in questions)
    for data in (codecs.BOM_UTF8 + lines.encode(), lines.encode("utf-16")):
        shop.write("q.jsonl", data)
        result = shop.json("eval", "q.jsonl")
        measures = [result[name] for name in ("recall_at_1", "recall_at_5", "mrr", "abstention")]
        assert measures == [0.25, 0.75, 0.5, 0.5]
    assert shop.json("eval", "q.jsonl", "-k", "2")["precision_at_k"] == 0.375
    assert [question["missed"] for question in result["questions"][2:4]] == [[], ["other.py"]]
    assert "above 0" in shop.loci("eval", "q.jsonl", "--floor=p95_ms=0", status=1).stderr


def test_eval_scores_the_answers_of_context(project):
    project.commit("Add", {"a.py": "def send():\n    pass\n\n\ndef close():\n    pass\n"})
    project.loci("remember", "The gateway drops idle sockets.", "--at", "a.py:send")
    cases = [
        {"target": "a.py:send", "mentions": ["Gateway", ["stale", "idle"]]},
        {"target": "a.py:2", "mentions": ["gateway", "deploy"]},
        {"target": "gone.py:1", "mentions": ["gateway"]},
        {"target": "a.py:close", "mentions": []},
    ]
    project.write("q.jsonl", "\n".join(map(json.dumps, cases)))
    result = project.json("eval", "q.jsonl")
    assert (result["told"], result["trust"], result["mrr"]) == (0.3333, 0.5, None)
    assert "a.py:2  (lacks deploy)" in project.loci("eval", "q.jsonl").stdout
    assert any("gone.py" in notice for notice in result["notices"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"query": "x", "files": [', "truncated"),
        (b'{"query": "x"}', "needs a list"),
        (b'{"query": " ", "files": []}', "$.query"),
        (b'{"query": "x", "sessions": "abcd"}', "$.sessions"),
        (b'{"query": "x", "memories": [""]}', "$.memories[0]"),
        (b'{"query": "caf\xe9", "files": []}', "UTF-8"),
    ],
)
def test_eval_names_a_malformed_line(project, line, cause):
    project.write("q.jsonl", b'{"query": "x", "files": []}\n\n' + line)
    error = project.loci("eval", "q.jsonl", status=1).stderr
    assert "q.jsonl: line 3: " in error and cause in error


def test_eval_refuses_what_it_cannot_judge(project):
    project.write("q.jsonl", '{"query": "x", "files": []}')
    assert "no questions" in project.loci("eval", os.devnull, status=1).stderr
    assert "cannot read" in project.loci("eval", "missing", status=1).stderr
    for floor in ("mrr=0.5", "mrr", "speed=1", "abstention=nan", "abstention=80"):
        project.loci("eval", "q.jsonl", "--floor", floor, status=2)
