import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import product

import pytest

from gitmem import limits
from gitmem.errors import UsageError
from gitmem.git.commits import Commits, parse_date
from gitmem.git.repo import Repo


@pytest.mark.parametrize("step", [1, 2], ids=["all read", "some read"])
def test_ancestry_is_as_git_has_it(project, step):
    project.commit("Start", {"a.txt": "a\n"})
    project.git("branch", "side")
    project.commit("Main", {"b.txt": "b\n"})
    project.git("switch", "-q", "side")
    project.commit("Side", {"c.txt": "c\n"})
    project.git("merge", "--no-edit", "-")
    project.commit("After", {"d.txt": "d\n"})
    ids = project.git("rev-list", "HEAD").split()
    ancestors = {id: project.git("rev-list", id).split() for id in ids}
    with closing(Repo(project.root)) as repo:
        for earlier, later in product(ids, ids):
            commits = Commits(repo)
            assert all(map(commits.get, ids[::step]))
            assert commits.is_ancestor(earlier, later) == (earlier in ancestors[later])


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2025-01", "2025-01-01", "2025-01-31 23:59:59"),
        ("February 2024", "2024-02-01", "2024-02-29 23:59:59"),
        *(
            (day, "2025-01-05", "2025-01-05 23:59:59")
            for day in ("2025-01-05", "2025-1-5", "2025/01/05", "Jan 5, 2025", " 5 january 2025")
        ),
        ("2025-01-05 14:30", "2025-01-05 14:30", "2025-01-05 14:30"),
    ],
)
def test_a_day_or_month_runs_from_its_start_to_its_end(project, text, start, end):
    found = (int(parse_date(Repo(project.root), text, end_of_day=e)) for e in (False, True))
    assert list(map(datetime.fromtimestamp, found)) == [*map(datetime.fromisoformat, (start, end))]


def test_dates_as_git_prints_and_takes_them(project):
    repo, noon = Repo(project.root), datetime(2025, 1, 5, 12, tzinfo=UTC).timestamp()
    printed = ("Sun Jan 5 13:00:00 2025 +0100", "Sun, 5 Jan 2025 12:00:00 +0000", f"@{noon:.0f}")
    for text in (*printed, "2025-01-05 13:00:00 +0100", "2025-01-05T12:00:00Z"):
        assert parse_date(repo, text) == noon, text
    for text, days in (("2 weeks ago", 14), ("2.weeks.ago", 14), ("Last Week", 7), ("now", 0)):
        assert round((time.time() - parse_date(repo, text)) / 86400) == days, text


@pytest.mark.parametrize(
    "text",
    [
        *("3 monts ago", "3 months from now", "1.5 weeks ago", "next week", "2 weeks ago or so"),
        *("2025-13", "2025-02-30", "01/02/2025", "2025", "march", "5", "never", "0001-01-01", ""),
    ],
)
def test_a_date_that_git_would_guess_at_is_refused(project, text):
    with pytest.raises(UsageError, match="not a date"):
        parse_date(Repo(project.root), text)


def test_a_huge_message_is_cut(project):
    first = project.commit("First")
    project.git("commit", "--allow-empty", "-F-", stdin="Paste a log\n\n" + "a line\n" * 200_000)
    with closing(Repo(project.root)) as repo:
        huge = Commits(repo).get(repo.commit_id("HEAD"))
        assert huge.subject == "Paste a log" and len(huge.message) < limits.COMMIT_BYTES
        assert Commits(repo).get(first).subject == "First"
