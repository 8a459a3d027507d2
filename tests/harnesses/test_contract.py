"""What every reader must do, checked on its sample."""

import codecs
import json
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem.harnesses.base import harness_names
from gitmem.harnesses.reading.session import joined
from tests.e2e import scenario
from tests.harnesses.agents import SPECIMENS, specimen
from tests.harnesses.specimens import SAMPLES, encoded, replaced

BROKEN = [b"{not json", b"\xff\xfe\x00", b"[1, 2]"]
LOGS = [name for name, kind in SPECIMENS.items() if kind.is_log]


@pytest.fixture(params=SPECIMENS)
def sample(request, home):
    return specimen(request.param, home)


@pytest.fixture(params=LOGS)
def log(request, home):
    return specimen(request.param, home)


def whole(sample):
    sample.store(sample.records)
    return sample.read()[0]


def latest(*reads):
    """What the journal holds after some reads: the last version of each exchange."""
    return list({exchange.id: exchange for read in reads for exchange in read}.values())


def test_every_reader_has_a_sample():
    assert {kind.harness_name for kind in SPECIMENS.values()} == set(harness_names())


def test_listing_compiles_no_pattern_and_loads_no_library():
    """Every `index` lists the sessions of every harness."""
    script = (
        "import re, sqlite3, sys; import gitmem.workspace; from gitmem.harnesses.base import *;"
        "before = set(sys.modules); re.compile = None;"
        "assert not [s for name in harness_names() for s in load_harness(name).sessions()];"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "gitmem.harnesses.codex" in loaded
    assert {name for name in loaded if not name.startswith("gitmem.")} <= {"heapq", "_heapq"}


def test_the_conversation_is_read(sample):
    first, second = whole(sample)
    assert (first.prompt, first.replies) == (scenario.FIRST_PROMPT, (scenario.FIRST_REPLY,))
    assert (second.prompt, second.replies) == (scenario.SECOND_PROMPT, (scenario.SECOND_REPLY,))
    assert first.session == second.session != ""
    assert first.cwd == second.cwd == sample.root
    assert 1.7e9 < first.started_at <= first.edits[0].at <= first.ended_at <= second.started_at
    assert first.steering == second.steering == ()
    assert sample.read()[2] == 0
    assert sample.folder() and Path(sample.root).is_relative_to(sample.folder())


def test_only_successful_edits_count(sample):
    if not sample.has_results:
        pytest.skip("this format records no failures")
    edits = [(e.path, e.added, e.removed) for exchange in whole(sample) for e in exchange.edits]
    assert edits == [
        ("/project/net.py", scenario.NEW_LINES, ("    return 5",)),
        ("/project/retry.py", tuple(scenario.NEW_FILE.splitlines()), ()),
    ]


def test_only_the_successful_commit_counts(sample):
    if not sample.has_results:
        pytest.skip("this format records no failures")
    (call,) = whole(sample)[1].commit_calls
    assert (len(call.commit), call.message) == (7, scenario.COMMIT_MESSAGE)


def test_our_own_injections_are_not_the_users_words(sample):
    injected = f"<git-loci>\\nWhat matters here\\n</git-loci>\\n{scenario.FIRST_PROMPT}"
    sample.store(replaced(sample.records, scenario.FIRST_PROMPT, injected))
    assert sample.read()[0][0].prompt == scenario.FIRST_PROMPT


def test_a_resumed_read_equals_a_full_read(sample):
    """From every cut at once, and with a read after every single record."""
    cuts, cursor, so_far = [], "", []
    for cut in range(1, len(sample.records) + 1):
        sample.store(sample.records[:cut])
        fresh, fresh_cursor, _ = sample.read()
        more, cursor, skipped = sample.read(cursor)
        so_far = latest(so_far, more)
        assert (so_far, skipped) == (fresh, 0), cut
        cuts.append((fresh, fresh_cursor))
    for cut, (before, cursor) in enumerate(cuts, start=1):
        assert latest(before, sample.read(cursor)[0]) == so_far, cut


def test_a_read_resumes_near_the_end(sample):
    if not sample.can_resume:
        pytest.skip("this format is always read whole")
    first, _ = whole(sample)
    assert first not in sample.read(sample.read()[1])[0]


def test_the_stamp_changes_when_there_is_more_to_read(sample):
    seen = {}
    for cut in range(1, len(sample.records) + 1):
        sample.store(sample.records[:cut])
        (session,) = sample.harness.sessions()
        assert seen.setdefault(session.stamp, sample.read()[0]) == sample.read()[0], cut
    assert list(sample.harness.sessions()) == [session]


def test_a_half_written_last_line_waits(log):
    expected = whole(log)
    lines = [encoded(record) + b"\n" for record in log.records]
    for cut, line in enumerate(lines):
        log.write(b"".join(lines[:cut]) + line[: len(line) // 2])
        before, cursor, skipped = log.read()
        log.write(b"".join(lines))
        after, _, skipped_after = log.read(cursor)
        assert (latest(before, after), skipped, skipped_after) == (expected, 0, 0), cut


@pytest.mark.parametrize("broken", BROKEN)
def test_a_broken_record_is_counted_once(sample, broken):
    expected = whole(sample)
    sample.store([*sample.records[:-1], broken, sample.records[-1]])
    exchanges, cursor, skipped = sample.read()
    assert (exchanges, skipped) == (expected, 1)
    assert sample.read(cursor)[2] == 0


@pytest.mark.parametrize("wrong", [None, 7, "text", [[]], {"a": 1}])
@pytest.mark.parametrize("name", SPECIMENS)
def test_no_misshapen_field_breaks_a_read(name, home, wrong):
    log = specimen(name, home)
    if "table" in log.records[0]:
        pytest.skip("its records are rows, whose columns the database checks")

    def damaged(value):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            inner = damaged(value[key]) if isinstance(value[key], dict | list) else ()
            for item in [wrong, *inner]:
                copy = value.copy()
                copy[key] = item
                yield copy

    log.store([line for record in log.records for line in (record, *damaged(record))])
    exchanges = log.read()[0]
    assert scenario.FIRST_PROMPT in {exchange.prompt for exchange in exchanges}
    assert all(isinstance(text, str) for e in exchanges for text in (e.cwd, e.session, *e.replies))


def test_bom_and_crlf_change_nothing(sample):
    if sample.path.endswith("db"):
        pytest.skip("a database has no line ends")
    expected = whole(sample)
    content = (sample.home / sample.path.format("a")).read_bytes()
    sample.write(codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n"))
    exchanges, _, skipped = sample.read()
    assert (exchanges, skipped) == (expected, 0)


def test_a_cursor_that_makes_no_sense_starts_over(sample):
    expected = whole(sample)
    assert sample.read("1:2:nonsense")[0] == expected


def test_a_fork_makes_no_duplicates(sample):
    def essence(exchanges):
        return {(e.id, e.started_at, e.edits) for e in exchanges}

    expected = whole(sample)
    sample.store(sample.forked(), key="b")
    assert len(list(sample.harness.sessions())) == 2
    assert essence(sample.read_all()) == essence(expected)


def test_a_session_that_was_deleted_is_empty(log):
    whole(log)
    (session,) = log.harness.sessions()
    Path(session.location).unlink()
    assert [e for chunk in log.chunks(session) for e in chunk.exchanges] == []


@pytest.mark.parametrize("name", SPECIMENS)
def test_edits_link_to_commits(name, home, project):
    project.commit("Start", scenario.FILES)
    sample = specimen(name, home, project.root)
    when = f"{int(whole(sample)[-1].ended_at) + 3600} +0000"
    project.write("net.py", "\n".join(["def timeout():", *scenario.NEW_LINES, ""]))
    project.write("retry.py", scenario.NEW_FILE)
    # Neither the id nor the message is the agent's, so only the lines can make the link.
    project.sh(f"git add -A; GIT_COMMITTER_DATE='{when}' git commit --date '{when}' -m Other")

    project.loci("init", "--no-hooks")

    newest = project.json("log")["commits"][0]
    assert newest["commit"] == project.git("rev-parse", "HEAD")
    touched = sorted(memory["files_touched"] for memory in newest["memories"])
    failed = [] if sample.has_results else ["missing.py"]
    assert touched == [[*failed, "net.py"], ["retry.py"]]
    assert "gateway" in json.dumps(newest["memories"])


@pytest.mark.parametrize("name", [name for name, kind in SPECIMENS.items() if kind.hand_over])
def test_a_plans_hand_over_carries_on_the_request(name, home):
    sample, plan = specimen(name, home), "Back off. Never change the client's API."
    request, _ = whole(sample)
    prompt = json.dumps(sample.hand_over.format(plan))[1:-1]
    sample.store(replaced(sample.records, scenario.SECOND_PROMPT, prompt))
    (exchange,) = sample.read_all()
    assert [r.text for r in exchange.remarks() if r.speaker == "user"] == [scenario.FIRST_PROMPT]
    assert [aside.speaker for aside in exchange.asides] == ["program"]
    assert (exchange.id, exchange.edits[-1].path) == (request.id, "/project/retry.py")
    assert (plan in exchange.plan) == ("{}" in sample.hand_over)


def test_continue_carries_on_the_request_however_the_reads_fall(sample):
    if sample.name == "jsonl":
        pytest.skip("each line of a feed stands alone")
    records, cursor, so_far = replaced(sample.records, scenario.SECOND_PROMPT, "Continue."), "", []
    for cut in range(1, len(records) + 1):
        sample.store(records[:cut])
        more, cursor, _ = sample.read(cursor)
        so_far = latest(so_far, joined(more))
    (exchange,) = so_far
    assert (exchange.prompt, exchange.steering) == (scenario.FIRST_PROMPT, ("Continue.",))
    assert exchange.replies == (scenario.FIRST_REPLY, scenario.SECOND_REPLY)


@pytest.mark.parametrize("name", sorted(file.stem for file in SAMPLES.glob("subagents/*.jsonl")))
def test_a_subagents_task_is_not_the_users_words(name, home):
    sample = specimen(name, home)
    sample.store_with_subagent()
    scenario.assert_delegated(sample.read_all(), sample.root)
