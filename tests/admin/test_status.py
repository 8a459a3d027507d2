from tests.support.feed import feed


def sessions(project):
    return {found["name"]: found["sessions"] for found in project.json("status")["harnesses"]}


def test_a_session_from_elsewhere_counts_only_once_it_has_worked_here(project, home, tmp_path):
    elsewhere = {"cwd": str(tmp_path / "other"), "prompt": "Fix the parser."}
    feed(home, elsewhere)
    above = project.session(tmp_path).turn("What is in this folder?", "Two projects.")
    assert project.json("init", "--no-hooks")["agents"] == [] and sessions(project) == {}

    feed(home, elsewhere, {"cwd": str(project.root), "session": "t", "prompt": "Fix the lexer."})
    above.turn("Add a timeout.", "Done.", {"net.py": "TIMEOUT = 30\n"})
    project.agent("What does it do?", "It waits.")
    assert "git loci init --agent claude\n" in project.loci("init", "--no-hooks").stdout
    assert sessions(project) == {"claude": 2, "jsonl": 1}


def test_sessions_that_all_give_nothing_are_a_warning(project):
    project.session().record("some-new-type", "Hello")
    assert "format may have changed" in project.loci("init", "--no-hooks").stderr


def test_a_feed_without_line_feeds_is_reported(project, home):
    line = {"cwd": str(project.root), "prompt": "Fix the parser."}
    feed(home, line, line, end="\r")
    assert "feed.jsonl: its lines end in a carriage return" in project.loci("index").stderr


def test_an_unreadable_opencode_database_is_reported(project, home):
    database = home / ".local/share/opencode/opencode.db"
    database.parent.mkdir(parents=True)
    database.write_text("Not a database. " * 100)
    for _ in range(2):
        assert f"skipped {database}: file is not a database" in project.loci("index").stderr
    assert sessions(project) == {}
