import shutil

import pytest

from tests.support.code import (
    BASE,
    CHECKSUM,
    PARSE,
    RETRY,
    RETRY_FORMATTED,
    WHY_PARSE,
    WHY_RETRY,
    module,
    sessions,
)
from tests.support.project import Project

CAPPED = RETRY.replace("2 ** attempt", "min(2 ** attempt, 30)")
WHY_CAP = "Cap the wait, because the gateway hangs up after 30 seconds."


@pytest.fixture
def origin(project):
    """The session that wrote `retry`, at lines 10 to 14 of client.py."""
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    session = project.agent(WHY_RETRY, "Added `retry`.", {"client.py": module(BASE, RETRY)})
    project.commit("Retry")
    return session


def cap(project):
    session = project.agent(WHY_CAP, files={"client.py": module(BASE, CAPPED)})
    project.commit("Cap")
    return session


def verdicts(project, *args):
    answer = project.json("context", *args)
    return [(m["session"], m["match"], m["freshness"]) for m in answer["memories"]]


def test_a_query_right_after_a_commit_gives_the_reason(project, origin):
    answer = project.json("context", "client.py:12")
    assert answer["symbol"] == {
        "name": "retry",
        "path": "client.py",
        "start_line": 10,
        "end_line": 14,
    }
    (memory,) = answer["memories"]
    assert "one request in ten" in memory["exchange_core"]
    assert memory["commits"] == [project.git("rev-parse", "HEAD")]
    assert (memory["files_touched"], memory["symbols"]) == (["client.py"], ["retry"])
    assert (memory["harness"], memory["branch"], memory["author"]) == (
        "claude",
        "main",
        "Test User",
    )
    text = project.loci("context", "client.py:12").stdout
    assert text.startswith("retry  client.py:10-14\n")
    assert f"Test User · {memory['commits'][0][:7]} · id {memory['id'][:8]}" in text


def test_the_writer_of_the_line_comes_before_the_origin(project, origin):
    later = cap(project)
    assert verdicts(project, "client.py:12") == [
        (later, "line", "current"),
        (origin, "symbol", "changed"),
    ]
    assert sessions(project.json("context", "client.py:14")) == [origin, later]
    assert sessions(project.json("context", "client.py:retry")) == [origin, later]
    assert sessions(project.json("context", "--symbol", "retry", "--limit", "1")) == [origin]
    assert sessions(project.json("context", "client.py:12", "--rev", "HEAD~")) == [origin]


def test_uncommitted_edits_do_not_shift_the_answer(project, origin):
    later = cap(project)
    project.write("client.py", module(PARSE, BASE, CAPPED))
    assert sessions(project.json("context", "client.py:17"))[0] == later
    assert sessions(project.json("context", "client.py:19"))[0] == origin
    assert {match for _, match, _ in verdicts(project, "client.py:2")} == {"file"}


def test_a_symbol_renamed_in_the_working_tree_keeps_its_reasons(project, origin):
    project.git("mv", "client.py", "http.py")
    project.write("http.py", module(BASE, RETRY.replace("def retry", "def with_retries")))
    assert verdicts(project, "http.py:with_retries") == [(origin, "symbol", "changed")]


def test_an_agents_uncommitted_line_is_explained(project, origin):
    later = project.agent(WHY_CAP, files={"client.py": module(BASE, CAPPED)})
    assert verdicts(project, "client.py:12")[0] == (later, "line", "current")


def test_a_persons_change_leaves_the_reason_but_marks_it(project, origin):
    later = cap(project)
    project.commit("Tune", {"client.py": module(BASE, CAPPED.replace("30", "45"))})
    assert (later, "symbol", "changed") in verdicts(project, "client.py:12")


@pytest.mark.parametrize(
    "code",
    [CAPPED, RETRY.replace("    for", "    log_every_attempt(call)\n    for")],
    ids=["edit", "addition"],
)
def test_a_reverted_change_is_not_offered(project, origin, code):
    later = project.agent(WHY_CAP, files={"client.py": module(BASE, code)})
    project.commit("Change")
    project.git("revert", "--no-edit", "HEAD")
    assert verdicts(project, "client.py:12") == [(origin, "line", "current")]
    assert verdicts(project, "client.py:12", "--full")[-1] == (later, "symbol", "gone")
    project.git("revert", "--no-edit", "HEAD")
    assert (later, "symbol", "current") in verdicts(project, "client.py:retry")


def test_deleted_code_is_gone(project, origin):
    project.commit("Drop", {"client.py": BASE})
    assert verdicts(project, "client.py") == [(origin, "file", "gone")]
    assert verdicts(project, "client.py:connect") == []


def test_a_formatter_changes_nothing(project, origin):
    project.commit("Format", {"client.py": module(BASE, RETRY_FORMATTED)})
    assert verdicts(project, "client.py:18") == [(origin, "line", "current")]


def test_lines_moved_into_a_helper_keep_their_reason(project, origin):
    body = RETRY.split("\n", 1)[1]
    helper = f"def attempt_each(call, attempts):\n{body}"
    caller = "def retry(call, attempts=3):\n    return attempt_each(call, attempts)\n"
    project.commit("Extract", {"client.py": module(BASE, caller), "attempts.py": helper})
    assert verdicts(project, "attempts.py:3")[0][:2] == (origin, "line")
    assert len(project.json("history", "attempts.py:attempt_each")["commits"]) == 1


def test_twins_do_not_share_memories(project):
    twin = "def {}(self):\n    return self.state is None\n".format
    project.commit("Start", {"state.py": twin("is_new")})
    session = project.agent(
        "Add is_closed, because the pool must skip dead sockets.",
        files={"state.py": module(twin("is_new"), twin("is_closed"))},
    )
    project.commit("Add")
    project.loci("init", "--no-hooks")
    assert verdicts(project, "state.py:is_closed") == [(session, "symbol", "current")]
    assert verdicts(project, "state.py:is_new") == [(session, "file", "current")]


def test_a_file_with_no_grammar_is_followed_by_lines(project):
    settings = "[pool]\nsize = 10\n\n[log]\nlevel = info\n"
    project.commit("Start", {"app.conf": settings})
    session = project.agent(
        "Shrink the pool, because the database allows 20 clients.",
        files={"app.conf": settings.replace("10", "4")},
    )
    project.commit("Shrink")
    project.git("mv", "app.conf", "server.conf")
    project.commit("Rename", {"server.conf": "# Settings\n" + settings.replace("10", "4")})
    project.loci("init", "--no-hooks")
    assert project.json("context", "server.conf:3")["symbol"] is None
    assert verdicts(project, "server.conf:3") == [(session, "line", "current")]
    project.commit("Tune", {"server.conf": "# Settings\n" + settings.replace("10", "5")})
    assert verdicts(project, "server.conf:3") == [(session, "line", "changed")]


def test_it_widens_and_says_so(project, origin):
    project.commit("By hand", {"sum.py": CHECKSUM, "far/retry.py": "def deploys():\n    pass\n"})
    for target, match in {
        "client.py:7": "file",
        "sum.py:1": "directory",
        "far/retry.py:1": "semantic",
    }.items():
        assert verdicts(project, target) == [(origin, match, "current")]
        result = project.loci("context", target, "--full")
        assert "nothing is known about" in result.stderr
        assert "No reason is recorded" in result.stdout
        assert "Nearby, and not about this code:" in result.stdout


def test_a_branch_narrows_the_answer(project, origin):
    project.git("checkout", "-qb", "topic")
    later = cap(project)
    assert sessions(project.json("context", "client.py:14", "--branch", "topic")) == [later]
    assert sessions(project.json("context", "--branch", "topic")) == [later]


def test_an_unmerged_branchs_memories_do_not_explain_main(project, origin):
    project.git("checkout", "-qb", "topic")
    cap(project)
    project.loci("index")
    project.git("checkout", "-q", "main")
    assert sessions(project.json("context", "client.py:12")) == [origin]
    assert sessions(project.json("context", "client.py")) == [origin]


def test_it_answers_without_transcripts_cache_or_journal(project, origin, home):
    project.loci("index")
    shutil.rmtree(home / ".claude")
    for lost in (".git/loci/cache", ".git/loci"):
        shutil.rmtree(project.root / lost)
        assert sessions(project.json("context", "client.py:12")) == [origin]
        assert sessions(project.json("search", "deploys")) == [origin]


@pytest.mark.parametrize("options", ["", "--bare", "--depth=1", "--filter=blob:none", "--sparse"])
def test_other_kinds_of_clone(project, origin, tmp_path, options):
    (project.root / "net").mkdir()
    project.git("mv", "client.py", "net")
    project.commit("Move")
    parse = project.agent(WHY_PARSE, files={"net/client.py": module(PARSE, BASE, RETRY)})
    project.commit("Parse")
    project.loci("index")
    project.git("config", "uploadpack.allowFilter", "true")
    clone = project.clone(tmp_path / "clone", *options.split())
    for _ in ("before init", "after init"):
        answer = clone.json("context", "net/client.py:17")
        assert [(m["session"], m["match"]) for m in answer["memories"]] == [(origin, "line")]
        assert any("cut off" in notice for notice in answer["notices"]) == (options == "--depth=1")
        assert sessions(clone.json("context", "net/client.py:2")) == [parse]
        clone.loci("init", "--no-hooks")


def test_a_sha256_repository(tmp_path):
    project = Project.create(tmp_path / "modern", "--object-format=sha256")
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit("Retry")
    project.loci("init", "--no-hooks")
    assert verdicts(project, "retry.py:3") == [(session, "line", "current")]
    assert "one request in ten" in project.git("log", "--notes=loci")


def test_crlf_and_a_bom_in_the_working_tree(project, origin):
    project.write("client.py", b"\xef\xbb\xbf" + module(BASE, RETRY).replace("\n", "\r\n").encode())
    assert verdicts(project, "client.py:12") == [(origin, "line", "current")]


def test_paths_are_relative_to_the_current_directory(project, origin):
    (project.root / "docs").mkdir()
    for target in ("../client.py:12", f"{project.root}/client.py:12:5"):
        assert sessions(project.json("context", target, cwd="docs")) == [origin]


def test_binary_and_empty_files_fall_back(project, origin):
    project.commit("Add", {"logo.png": b"\x89PNG\0" * 50, "empty.py": ""})
    assert verdicts(project, "logo.png:3") == [(origin, "directory", "current")]
    assert verdicts(project, "empty.py") == [(origin, "directory", "current")]


@pytest.mark.parametrize(
    "args, status, message",
    [
        (["nope.py:1"], 1, "no such file: nope.py"),
        (["client.py:99"], 1, "line 99 is past the end of client.py"),
        (["client.py:0"], 2, "lines count from 1"),
        (["client.py:9-3"], 2, "no line or range"),
        (["client.py:rerty"], 1, "did you mean retry?"),
        (["../outside.py"], 2, "outside the repository"),
        (["client.py:1", "--rev", "nope"], 1, "unknown revision: nope"),
        (["--symbol", "nope"], 1, "no file defines nope"),
        ([], 2, "give FILE"),
    ],
)
def test_a_bad_target_gets_a_clear_message(project, origin, args, status, message):
    result = project.loci("context", *args, status=status)
    assert message in result.stderr
    assert result.stdout == ""


def test_an_empty_repository_and_none_at_all(project, tmp_path):
    project.write("a.py", RETRY)
    assert "no commits yet" in project.loci("context", "a.py:1", status=1).stderr
    project.loci("init", "--no-hooks")
    assert (
        "not inside a git repository" in Project(tmp_path).loci("context", "a.py", status=1).stderr
    )


def test_a_rewrapped_line_keeps_its_writer_in_context_and_blame(project, origin):
    later = cap(project)
    wrapped = CAPPED.replace("call(timeout", "call(\n            timeout").replace(
        'request"):', 'request",\n        ):'
    )
    project.commit("Format", {"client.py": module(BASE, wrapped)})
    assert verdicts(project, "client.py:13")[0] == (later, "line", "current")
    runs = project.json("blame", "client.py")["runs"]
    assert {run["answer"]["session"] for run in runs} - {""} == {origin, later}


def test_a_name_with_overloads_gives_the_reasons_of_all(project):
    getter = "class Pool:\n    @property\n    def size(self):\n        return self._size\n"
    setter = "    @size.setter\n    def size(self, value):\n        self._size = max(value, 1)\n"
    project.commit("Start", {"pool.py": getter})
    session = project.agent(WHY_CAP, files={"pool.py": f"{getter}\n{setter}"})
    project.commit("Set")
    project.loci("index")
    assert verdicts(project, "pool.py:Pool.size") == [(session, "symbol", "current")]
    assert "also see pool.py:6" in project.loci("history", "pool.py:size").stderr


def test_work_that_was_thrown_away_is_not_offered(project):
    project.commit("Start", {"client.py": BASE})
    project.agent(WHY_RETRY, files={"client.py": module(BASE, RETRY)})
    project.loci("init", "--no-hooks")
    project.git("checkout", "client.py")
    assert verdicts(project, "client.py:7") == []


def test_a_long_text_is_refused_as_a_target(project):
    project.commit()
    assert "the most is 8,192" in project.loci("context", "a:" * 50_000, status=2).stderr
