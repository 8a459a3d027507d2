"""`history`, `blame`, `log` and `show`."""

import pytest

from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY, module, sessions


@pytest.fixture
def authors(project):
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    project.git("checkout", "-qb", "topic")
    retry = project.agent(WHY_RETRY, "Added `retry`.", {"client.py": module(BASE, RETRY)})
    project.commit("Retry")
    parse = project.agent(WHY_PARSE, files={"client.py": module(BASE, RETRY, PARSE)})
    project.commit("Parse <b>headers</b> *now*")
    return retry, parse


def test_history_names_each_change_and_its_memories(project, authors):
    renamed = RETRY.replace("def retry", "def persist")
    project.commit("Rename", {"client.py": module(BASE, renamed, PARSE)})
    project.commit("Indent", {"client.py": module(BASE, renamed.replace("    ", "  "), PARSE)})
    project.git("mv", "client.py", "http.py")
    project.commit("Move")
    commits = project.json("history", "http.py:persist")["commits"]
    assert [(c["change"], c["path"], c["name"], sessions(c)) for c in commits] == [
        ("moved", "http.py", "persist", []),
        ("renamed", "client.py", "persist", []),
        ("added", "client.py", "retry", [authors[0]]),
    ]
    assert "then client.py:retry" in project.loci("history", "http.py:12").stdout


def test_history_needs_no_memories_no_init_and_no_working_tree(project, authors, tmp_path):
    bare = project.clone(tmp_path / "bare", "--bare", notes=False)
    (entry,) = bare.json("history", "client.py:12", "--rev", "topic~")["commits"]
    assert (entry["commit"], entry["memories"]) == (project.git("rev-parse", "topic~"), [])


def test_history_says_where_it_is_cut_off(project, authors, tmp_path):
    shallow = project.clone(tmp_path / "shallow", "--depth=1", notes=False)
    assert "cut off" in shallow.loci("history", "client.py:12").stderr
    assert "--unshallow" in shallow.loci("context", "client.py:12").stderr


@pytest.mark.parametrize("command", ["history", "context", "blame"])
def test_an_offline_partial_clone_is_not_told_to_unshallow(project, authors, tmp_path, command):
    project.git("config", "uploadpack.allowFilter", "true")
    clone = project.clone(tmp_path / "partial", "--filter=blob:none", notes=False)
    project.root.rename(tmp_path / "away")
    notice = clone.loci(command, "client.py:12").stderr
    assert "when the remote can be reached" in notice
    assert "--unshallow" not in notice


def test_blame_puts_a_reason_beside_each_run(project, authors, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    answer = project.json("blame", "client.py")
    runs = [(run["start_line"], run["answer"]["session"] or None) for run in answer["runs"]]
    assert runs == [(1, None), (10, authors[0]), (17, authors[1])]
    lines = project.loci("blame", "client.py").stdout.splitlines()
    assert [line.partition(" │ ")[2] for line in lines] == project.read("client.py").splitlines()
    assert "Add retries" in lines[9]


def test_log_takes_a_range_a_date_and_a_limit(project, authors):
    def behind(*args):
        return [
            session
            for entry in project.json("log", *args)["commits"]
            for session in sessions(entry)
        ]

    assert behind() == behind("main..topic") == behind("--since", "2026-01-01") == [*authors[::-1]]
    assert behind("--limit", "1") == behind("topic~..") == [authors[1]]
    assert behind("main") == behind("--since", "1 second ago") == []
    assert "not a date" in project.loci("log", "--since", "gibberish", status=2).stderr
    assert "unknown revision" in project.loci("log", "main..nope", status=1).stderr


def test_log_as_markdown_gives_the_reasons_and_keeps_text_as_text(project, authors):
    page = project.loci("log", "main..topic", "--format", "markdown").stdout
    assert page.index("one request in ten") < page.index("the proxy changes")
    page = project.loci("log", "topic~..topic", "--format", "markdown").stdout
    assert r"## Parse \<b\>headers\</b\> \*now\*" in page


def test_show_gives_the_exchange_only_where_it_was_captured(project, authors, tmp_path):
    (memory,) = project.json("context", "client.py:retry")["memories"]
    shown = project.json("show", memory["id"][:6])
    assert (shown["exchange"]["prompt"], shown["exchange"]["replies"]) == (
        WHY_RETRY,
        ["Added `retry`."],
    )
    assert project.clone(tmp_path / "clone").json("show", memory["id"])["exchange"] is None
    assert "no memory has the id" in project.loci("show", "zzzzzz", status=1).stderr


def test_log_marks_what_the_branch_undid_again(project, authors):
    project.git("revert", "--no-edit", "HEAD")
    undone, kept = project.loci("log", "main..topic").stdout.split("\n\n")
    assert "reverted" in undone and "reverted" not in kept and "gone" not in kept
    page = project.loci("log", "main..topic", "--format", "markdown").stdout
    assert "one request in ten" in page and "the proxy changes" not in page


@pytest.mark.parametrize(
    "lines",
    [
        ":retry",
        "^:retry",
        ":def.ret",
        "11,12",
        "11,+2",
        "12,-2",
        "/def retry/,+1",
        "^/def retry/,/return/",
    ],
)
def test_log_takes_lines_as_git_does(project, authors, lines):
    project.write("client.py", "\n" * 9 + project.read("client.py"))  # Git counts lines at HEAD.
    (entry,) = project.json("log", "-L", f"{lines}:client.py")["commits"][-1:]
    assert sessions(entry) == [authors[0]]
    assert "one request in ten" in project.git("log", "-s", "--notes=loci", f"-L{lines}:client.py")


def test_log_of_lines_keeps_to_its_range_and_names_what_is_wrong(project, authors):
    def subjects(*args, **options):
        return [entry["subject"] for entry in project.json("log", *args, **options)["commits"]]

    assert subjects("-L1,:client.py")[1:] == ["Retry", "Start"]
    assert subjects("-L1,:client.py", "main..topic")[1:] == ["Retry"]
    assert subjects("-L,3:client.py", "main") == ["Start"]
    assert subjects("-L:retry:client.py", "topic~..") == []
    project.write("sub/file", "")
    assert subjects("-L11,12:../client.py", cwd="sub") == ["Retry"]
    assert "no match" in project.loci("log", "-L:nope:client.py", status=1).stderr
    assert "has only" in project.loci("log", "-L900,901:client.py", status=1).stderr
    assert "no such file" in project.loci("log", "-L1,2:nope.py", status=1).stderr
    assert "-L 10,20:FILE" in project.loci("log", "-Lclient.py", status=2).stderr
