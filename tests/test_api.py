import copy
import doctest
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gitmem
from gitmem.tell.select import count_tokens

MANUAL = Path(__file__).parents[1] / "docs" / "api.md"
SECRET = "ghp_" + "Zx81Qm4TbV" * 3 + "k29LwP"


@pytest.fixture
def repository(project):
    project.commit("Start", {"auth.py": "def get_token(cache):\n    return cache['token']\n"})
    return gitmem.Repository(project.root)


def user(content):
    return {"role": "user", "content": content}


def test_the_manuals_examples_run(repository, project, monkeypatch):
    monkeypatch.chdir(project.root)
    text = MANUAL.read_text().replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, str(MANUAL), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted > 10 and not failed


def test_importing_the_package_imports_nothing():
    script = "import sys; old = {*sys.modules}; import gitmem; print({*sys.modules} - old)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'gitmem'}\n"


def test_the_public_names():
    assert gitmem.__all__ == ["Context", "LociError", "Memory", "Pack", "Repository"]
    assert all(getattr(gitmem, name).__name__ == name for name in gitmem.__all__)
    assert not hasattr(gitmem, "Workspace")


def test_failures_are_loci_errors(repository, tmp_path):
    for call in (
        lambda: gitmem.Repository(tmp_path),
        lambda: repository.context("missing.py"),
        lambda: repository.pack("x", budget=0),
        lambda: repository.prepare([user("x")], window=0),
        lambda: repository.prepare(["x"]),
    ):
        with pytest.raises(gitmem.LociError):
            call()


@pytest.mark.parametrize("content", ["token cache", [{"type": "text", "text": "token cache"}]])
def test_prepare_leaves_its_input_alone_and_may_be_repeated(repository, content):
    repository.remember("The token cache is per process.")
    messages = [{"role": "system", "content": "Be brief."}, user(content)]
    before = copy.deepcopy(messages)
    prepared = repository.prepare(messages)
    assert messages == before
    assert "per process" in json.dumps(prepared[1])
    assert repository.prepare(prepared) == prepared


def test_prepare_adds_nothing_when_nothing_is_known(repository):
    for messages in ([], [user("Which cluster hosts staging?")], [user([{"type": "image"}])]):
        assert repository.prepare(messages) == messages


def test_assent_keeps_the_topic(repository):
    repository.remember("The token cache is per process.")
    messages = [user("Share the token cache"), {"role": "assistant", "content": "Shall I?"}]
    assert "per process" in repository.prepare([*messages, user("Yes, do it")])[-1]["content"]


def test_a_turn_that_is_still_in_view_is_not_repeated(repository):
    said, reply = "The staging database is called heron.", "Noted, I will use heron."
    repository.process(said, reply)
    messages = [user(said), {"role": "assistant", "content": reply}, user("staging database?")]
    assert repository.prepare(messages) == messages
    assert "heron" in repository.prepare(messages, window=1)[0]["content"]


def test_process_redacts_and_drops_our_own_pack(repository, project):
    repository.remember("The deploy key is rotated by the pelican job.")
    (prepared,) = repository.prepare([user(f"The deploy key is rotated: {SECRET} \ud800")])
    assert "pelican" in prepared["content"]
    memory = repository.process(prepared["content"], "I stored the deploy key in the vault.")
    exchange = project.json("show", memory.id)["exchange"]
    assert exchange["prompt"].startswith("The deploy key is rotated: ")
    assert (memory.harness, memory.session, memory.local) == ("api", repository.session, True)
    files = (file for file in (project.root / ".git").rglob("*") if file.is_file())
    assert not any(SECRET.encode() in file.read_bytes() for file in files)


def test_process_honours_exclusions_and_forgetting(repository, project):
    turn = ("The staging database is called heron.", "Noted.")
    project.git("config", "loci.excludeSession", "private-")
    assert gitmem.Repository(project.root, session="private-1").process(*turn) is None
    project.loci("forget", repository.process(*turn).id)
    assert repository.process(*turn) is None
    assert repository.search("heron") == ()


def test_threads_share_it_and_nothing_stays_open(repository):
    def work(number):
        repository.remember(f"Shard {number} lives on its own disk.")
        repository.process(f"Move shard {number} to a bigger disk.", "It has moved.")
        return repository.pack(f"shard {number} disk").abstained

    work(0)
    descriptors = len(list(Path("/dev/fd").iterdir()))
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(work, range(1, 7)))
    assert len(repository.search("shard", limit=50)) == 14
    assert len(list(Path("/dev/fd").iterdir())) <= descriptors


def test_in_a_hundred_turns_the_prompt_stops_growing_and_turn_three_is_recalled(repository):
    fact = (
        "Please fix the flaky upload test, because it blocks every release. It fails one run in "
        "five. By the way, our staging database goes by heron-7. Then update the changelog."
    )
    parts = ["parser", "router", "mailer", "database pool", "scheduler", "staging banner", "logger"]
    messages, sizes = [{"role": "system", "content": "Be brief."}], []
    for turn in range(1, 100):
        part = parts[turn % len(parts)]
        prompt = fact if turn == 3 else f"Raise the limit of the {part} to {turn} items."
        reply = f"I raised it to {turn}, because the {part} was dropping work."
        messages.append(user(prompt))
        if turn % 3 == 0:
            prepared = repository.prepare(messages, budget=400, window=4)
            sizes.append(sum(count_tokens(message["content"]) for message in prepared))
        repository.process(prompt, reply)
        messages.append({"role": "assistant", "content": reply})

    assert max(sizes) <= 400 + 200 < sum(count_tokens(m["content"]) for m in messages) / 5
    assert max(sizes[22:]) <= 1.05 * max(sizes[11:22])
    messages.append(user("What was the name of the staging database that I told you about?"))
    system, *window, question = repository.prepare(messages, budget=400, window=4)
    assert (system, window) == (messages[0], messages[-7:-1])
    assert "heron-7" in question["content"]


def test_a_path_serves_wherever_a_target_does(repository):
    file = Path("auth.py")
    note = repository.remember("Tokens are cached.", at=file)
    assert repository.context(file).memories[0].id == note.id
    assert repository.search("tokens", file=file) == repository.search("tokens", file="auth.py")
    assert repository.pack("tidy up", at=[file]).code[0].name == "get_token"


def test_a_reply_with_no_words_makes_no_memory(repository):
    assert repository.process("Which database is this?", None) is None


def test_a_question_comes_back_with_its_answer(repository):
    repository.process("List three colours", "1. red\n2. green\n3. ultramarine")
    repository.process("Deploys need the VPN.", "Noted.")
    assert "ultramarine" in repository.pack("which colours did you list?").text
    assert "Noted" not in repository.pack("do deploys need the VPN?").text


def test_turns_on_other_topics_stay_out_of_a_pack(repository):
    for fact in ("Deploys need the VPN.", "The staging cluster is called heron.", "I prefer tabs."):
        repository.process(fact, "Noted.")
    (memory,) = repository.pack("do deploys need the VPN?").memories
    assert "VPN" in memory.exchange_core


def test_a_nul_in_a_target_is_a_clear_error(project):
    project.commit("Start", {"a.py": "x = 1\n"})
    with pytest.raises(gitmem.LociError, match="NUL"):
        gitmem.Repository(project.root).context("a\0b")
