"""The one answer that `context` leads with, and that `blame`, `history` and `show` share."""

import pytest

from gitmem import Repository
from tests.support.code import BASE, PARSE, RETRY, RETRY_FORMATTED, WHY_RETRY, module

CAPPED = RETRY.replace("2 ** attempt", "min(2 ** attempt, 30)")
CAP_REPLY = "Done.\n\nWhy client.py:retry: the gateway hangs up after 30 seconds"
CAP_REASON = "The gateway hangs up after 30 seconds."
RETRY_REPLY = "Added.\n\nWhy client.py:retry: the upstream drops one request in ten"
RETRY_REASON = "The upstream drops one request in ten."
MESSAGE = (
    "Add retry\n\nWe retry each call with a longer sleep per attempt, because the\n"
    "upstream raises ConnectionError for one call in ten."
)
WHOLE_MESSAGE = " ".join(MESSAGE.replace("retry\n", "retry.\n", 1).split())
SMALL = "def ok(x):\n    return x.up\n"


@pytest.fixture
def retry(project):
    """An agent wrote `retry`, at lines 10 to 14 of client.py. Returns the commit."""
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    project.agent(WHY_RETRY, RETRY_REPLY, {"client.py": module(BASE, RETRY)})
    return project.commit("Survive dropped connections to the upstream")


@pytest.fixture
def capped(project, retry):
    """Another session capped the wait, at line 12."""
    project.agent("Cap the wait.", CAP_REPLY, {"client.py": module(BASE, CAPPED)})
    return project.commit("Keep every sleep shorter than half a minute")


def answer(project, *args):
    return project.json("context", *args)["answer"]


def text_of(project, *args):
    return " ".join(project.loci(*args).stdout.split())


def line_of(project, path, code):
    lines = project.read(path).split("\n")
    return f"{path}:{next(n for n, line in enumerate(lines, 1) if code in line)}"


def test_each_line_gets_its_own_reason_and_the_others_are_marked(project, retry, capped):
    found = project.json("context", "client.py:12")
    given = found["answer"]
    assert (given["text"], given["stated"], given["source"]) == (CAP_REASON, True, "agent")
    assert (given["commit"], given["memory"]) == (capped, found["memories"][0]["id"])
    assert [other["text"] for other in found["other_reasons"]] == [RETRY_REASON]
    assert answer(project, "client.py:14")["commit"] == retry
    lead, _, rest = text_of(project, "context", "client.py:12").partition("Reasons for other lines")
    assert f"{CAP_REASON} 2026-01-05 · the agent, working with Test User" in lead
    assert "Part of: Keep every sleep shorter than half a minute" in lead
    assert RETRY_REASON in rest and RETRY_REASON not in lead


def test_a_symbol_is_explained_by_why_it_was_made(project, capped):
    assert answer(project, "client.py:retry")["text"] == RETRY_REASON


def test_a_clone_with_only_the_notes_gives_the_same_answer(project, capped, tmp_path):
    project.loci("index")
    clone = project.clone(tmp_path / "clone")
    assert answer(clone, "client.py:12") == answer(project, "client.py:12")


def test_every_front_end_gives_the_same_reason(project, capped):
    runs = project.json("blame", "client.py")["runs"]
    (run,) = (run for run in runs if run["start_line"] <= 12 <= run["end_line"])
    assert run["answer"]["text"] == CAP_REASON
    commits = project.json("history", "client.py:retry")["commits"]
    assert [entry["answer"]["text"] for entry in commits] == [CAP_REASON, RETRY_REASON]
    (reason,) = project.json("show", run["answer"]["memory"])["reasons"]
    assert (reason["text"], reason["places"]) == (CAP_REASON, [["client.py", "retry"]])
    pack = project.json("pack", "Wait longer", "--at", "client.py:12")
    assert [given["text"] for given in pack["answers"]] == [CAP_REASON]
    assert pack["text"].count(CAP_REASON) == 1
    assert Repository(project.root).context("client.py:12").answer.text == CAP_REASON


def test_full_quotes_the_passage(project, capped):
    assert project.json("context", "client.py:12")["quotes"] == []
    (quote,) = project.json("context", "client.py:12", "--full")["quotes"]
    assert quote == {"speaker": "agent", "text": CAP_REPLY}


def test_a_persons_note_or_correction_comes_first(project, capped):
    project.loci("remember", "Support promised 30 seconds.", "--at", "client.py:12")
    given = answer(project, "client.py:12")
    assert (given["text"], given["source"]) == ("Support promised 30 seconds.", "hand")
    other = answer(project, "client.py:14")
    assert other["text"] == RETRY_REASON
    project.loci("edit", other["memory"], "It is the proxy that drops them.")
    assert answer(project, "client.py:14")["text"] == "It is the proxy that drops them."
    assert project.json("show", other["memory"])["reasons"] == []


def test_a_note_on_the_file_does_not_displace_a_lines_reason(project, capped):
    project.loci("remember", "Only the payments team edits this.", "--at", "client.py")
    assert answer(project, "client.py:12")["text"] == CAP_REASON
    assert "Also noted: Only the payments" in text_of(project, "context", "client.py:12")
    assert answer(project, "client.py")["source"] == "hand"


def test_a_forgotten_memory_leaves_the_commits_message(project, capped):
    project.loci("forget", answer(project, "client.py:12")["memory"], "--yes")
    given = answer(project, "client.py:12")
    assert (given["source"], given["memory"], given["commit"]) == ("commit", None, capped)
    assert "gateway" not in text_of(project, "context", "client.py:12", "--full")


def test_an_uncommitted_line_has_its_reason(project, retry):
    project.agent("Cap the wait.", CAP_REPLY, {"client.py": module(BASE, CAPPED)})
    given = answer(project, "client.py:12")
    assert (given["text"], given["commit"]) == (CAP_REASON, None)


def test_a_line_that_a_person_changed_does_not_keep_the_old_reason(project, capped):
    longer = module(BASE, CAPPED.replace("30", "45"))
    project.write("client.py", longer)
    assert not answer(project, "client.py:12")["stated"]
    tuned = project.commit("Tune")
    given = answer(project, "client.py:12")
    assert (given["stated"], given["commit"], given["memory"]) == (False, tuned, None)


def test_code_that_an_agent_only_committed_gets_the_commits_message(project, retry):
    project.write("client.py", module(BASE, RETRY, PARSE))
    session = project.session().turn("Fix the typo, because customers noticed.", "", {"A": "The\n"})
    session.bash("git add -A && git commit -m 'Fix typo'")
    target = line_of(project, "client.py", "def parse")
    given = answer(project, target)
    assert (given["stated"], given["source"]) == (False, "commit")
    assert "customers" not in text_of(project, "context", target)


def test_code_that_an_agent_moved_keeps_its_reason(project, retry):
    files = {"client.py": BASE, "backoff.py": RETRY}
    project.agent("Move retry to backoff.py, because client.py is too long.", "Moved.", files)
    project.commit("Split")
    assert answer(project, "backoff.py:3")["text"] == RETRY_REASON
    assert {run["answer"]["text"] for run in project.json("blame", "backoff.py")["runs"]} == {
        RETRY_REASON
    }


def test_code_from_an_initial_commit_does_not_take_the_reason_of_a_change_beside_it(project):
    project.commit("Initial commit", {"client.py": module(BASE, RETRY)})
    files = {"client.py": BASE, "backoff.py": CAPPED}
    project.agent("Cap the wait.", CAP_REPLY.replace("client", "backoff"), files)
    project.commit("Split")
    project.loci("index")
    given = answer(project, line_of(project, "backoff.py", "for attempt"))
    assert (given["text"], given["stated"]) == ("Initial commit", False)


def test_a_copy_does_not_take_the_originals_reason(project, retry):
    copy = project.commit(
        "Poll", {"client.py": module(BASE, RETRY, RETRY.replace("def retry", "def poll"))}
    )
    assert answer(project, "client.py:19")["commit"] == copy


def test_nearby_memories_stay_out_of_the_text(project, retry):
    found = project.json("context", "client.py:connect")
    assert found["widened"] and found["memories"] and not found["answer"]["stated"]
    brief = text_of(project, "context", "client.py:connect")
    assert "No reason is recorded for connect. It came with: Start" in brief
    assert found["memories"][0]["id"][:8] not in brief
    assert found["memories"][0]["id"][:8] in text_of(
        project, "context", "client.py:connect", "--full"
    )


def test_without_init_the_message_is_followed_through_formatting_and_moves(project):
    project.commit("Start", {"client.py": BASE})
    written = project.commit(MESSAGE, {"client.py": module(BASE, RETRY)})
    project.commit("Format", {"client.py": module(BASE, RETRY_FORMATTED)})
    project.commit("Split", {"client.py": BASE, "backoff.py": RETRY_FORMATTED})
    for line, code in enumerate(RETRY_FORMATTED.splitlines(), 1):
        given = answer(project, f"backoff.py:{line}")
        assert (given["text"], given["commit"]) == (WHOLE_MESSAGE, written), code
    assert answer(project, "backoff.py:retry")["stated"]


def test_a_move_too_small_for_git_is_followed(project):
    written = project.commit("Check health", {"a.py": module(BASE, SMALL), "b.py": PARSE})
    project.commit("Tidy", {"a.py": BASE, "b.py": module(PARSE, SMALL)})
    assert answer(project, line_of(project, "b.py", "def ok"))["commit"] == written


def test_a_change_of_modifiers_is_looked_through(project):
    code = (
        "class A {{\n  int f() {{\n    {}int gap = end - start;\n    return gap;\n  }}\n}}\n".format
    )
    written = project.commit("Measure the gap", {"A.java": code("")})
    project.commit("Use final", {"A.java": code("final ")})
    assert answer(project, "A.java:3")["commit"] == written


def test_the_memories_open_with_that_of_the_answer(project):
    code = "class A {{\n  int f() {{\n    {}int gap = end - start;\n  }}\n}}\n".format
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    writer = project.agent("Measure the gap.", "Measured.", {"A.java": code("")})
    project.commit("Measure the gap")
    project.agent("Use final everywhere.", "Done.", {"A.java": code("final ")})
    project.commit("Use final")
    found = project.json("context", "A.java:3")
    assert found["answer"]["session"] == found["memories"][0]["session"] == writer


def test_a_shallow_clones_first_commit_explains_nothing(project, tmp_path):
    project.commit(MESSAGE, {"client.py": RETRY})
    project.commit("Bump the version", {"VERSION": "2\n"})
    clone = project.clone(tmp_path / "clone", "--depth=1", notes=False)
    assert answer(clone, "client.py:2") is None


def test_a_new_or_empty_file_has_no_answer(project):
    project.commit("Start", {"empty.py": ""})
    project.write("new.py", RETRY)
    assert [answer(project, target) for target in ("new.py:2", "new.py", "empty.py")] == [None] * 3


@pytest.mark.parametrize(("columns", "has_margin"), [(80, False), (100, False), (160, True)])
def test_blame_fits_the_terminal(project, capped, monkeypatch, columns, has_margin):
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = project.loci("blame", "client.py").stdout.splitlines()
    assert max(len(line) for line in lines if has_margin or "│" not in line) <= columns
    place = next(n for n, line in enumerate(lines) if "min(2 ** attempt" in line)
    assert CAP_REASON in lines[place if has_margin else place - 1]


def test_a_value_that_was_changed_before_the_commit_is_a_caveat(project, retry):
    project.agent("Cap the wait.", CAP_REPLY, {"client.py": module(BASE, CAPPED)})
    project.commit("Cap", {"client.py": module(BASE, CAPPED.replace("30", "45"))})
    given = answer(project, "client.py:12")
    assert given["caveats"] == ["altered"] and given["confidence"] < 0.95
    assert "altered before the commit" in text_of(project, "context", "client.py:12")


def test_only_a_note_on_the_whole_symbol_displaces_its_origin(project, capped):
    project.loci("remember", "Support promised 30 seconds.", "--at", "client.py:12")
    assert answer(project, "client.py:retry")["text"] == RETRY_REASON
    assert "Support promised" in text_of(project, "context", "client.py:retry")
    project.loci("remember", "Goes once the proxy is replaced.", "--at", "client.py:retry")
    assert answer(project, "client.py:retry")["text"] == "Goes once the proxy is replaced."
    assert answer(project, "client.py:12")["text"] == "Support promised 30 seconds."


def test_a_small_commits_reason_is_about_all_of_it(project):
    project.commit("Start", {"client.py": BASE})
    project.commit("Add ok\n\nWe need it because the balancer asks for it.", {"health.py": SMALL})
    assert answer(project, "health.py:2")["stated"]


def test_an_agent_that_moves_and_edits_a_function_did_not_write_the_rest(project):
    written = project.commit(MESSAGE, {"client.py": module(BASE, RETRY)})
    project.loci("init", "--no-hooks")
    files = {"client.py": BASE, "backoff.py": CAPPED}
    project.agent("Split client.py, because it is too long.", "Done.", files)
    project.commit("Split")
    given = answer(project, line_of(project, "backoff.py", "for attempt"))
    assert (given["commit"], given["memory"]) == (written, None)


def test_a_moved_line_with_a_silent_past_tells_why_it_was_moved(project):
    project.commit("Initial commit", {"old.py": f"LIMIT = 1\n\n\n{RETRY}"})
    why = "The client needs retry too, because importing old.py for each attempt caused a cycle."
    project.commit(f"Move retry\n\n{why}", {"old.py": "LIMIT = 1\n", "new.py": RETRY})
    given = answer(project, "new.py:3")
    assert why in given["text"] and not given["stated"]


def test_a_line_that_an_agent_only_realigned_does_not_take_its_reason(project):
    limits = "package p\n\nconst (\n\tmaxPackBytes{}= 512 * 1024\n\t{} = 1536\n)\n"
    first = project.commit("Limit packs", {"limits.go": limits.format(" ", "largeRepo")})
    project.loci("init", "--no-hooks")
    session = project.session().turn("Fix the lint.", files={"lint.py": PARSE})
    project.write("limits.go", limits.format("     ", "largeRepoKilobyte"))  # By a formatter.
    session.bash("git add -A && git commit -m 'Fix the lint'").say("Done.")
    project.loci("init", "--no-hooks")
    assert answer(project, "limits.go:5")["memory"]
    given = answer(project, "limits.go:4")
    assert (given["commit"], given["memory"], given["stated"]) == (first, None, False)


@pytest.mark.parametrize(("files", "is_stated"), [(3, True), (26, False)])
def test_the_reason_for_a_sweep_is_only_what_a_line_came_with(project, files, is_stated):
    paths = [f"client{number}.py" for number in range(files)]
    project.commit("Start", dict.fromkeys(paths, RETRY))
    project.loci("init", "--no-hooks")
    reply = "\n".join(f"Why {path}: the linter forbids unbounded waits" for path in paths)
    project.agent("Fix the lint.", f"Done.\n\n{reply}", dict.fromkeys(paths, CAPPED))
    project.commit("Fix the lint")
    given = answer(project, "client0.py:3")
    assert (given["text"], given["stated"]) == ("The linter forbids unbounded waits.", is_stated)


def test_the_answer_is_not_repeated_for_other_lines_whatever_its_commit_is_called(project):
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    project.agent(WHY_RETRY, RETRY_REPLY, {"client.py": module(BASE, RETRY)})
    project.commit("Try 3 times")
    project.agent("Cap the wait.", RETRY_REPLY, {"client.py": module(BASE, CAPPED)})
    project.commit("Cap at 30")
    found = project.json("context", "client.py:12")
    assert (found["answer"]["text"], found["other_reasons"]) == (RETRY_REASON, [])
