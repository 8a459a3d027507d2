"""The hand-off of a session, and the to-do lists that it is drawn from."""

import pytest

from gitmem.agent.handoff import handoff
from gitmem.harnesses.reading.tools import add_call
from gitmem.harnesses.reading.turn import Turn
from gitmem.ingest.capture import Capture
from gitmem.model import Edit, Handoff
from gitmem.workspace import Workspace
from tests.support.project import START

PROMPT = "Export invoices as CSV for the auditors. Do not add a dependency."
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def whole(tool, key, field):
    def listed(*statuses):
        steps = zip(("Write rows", "Quote commas", "Old idea"), statuses, strict=False)
        return tool, {key: [{field: text, "status": status} for text, status in steps]}, ""

    return [listed("pending", "pending", "pending"), listed("completed", "in_progress")]


LISTS = [
    whole("TodoWrite", "todos", "content"),
    whole("update_plan", "plan", "step"),
    whole("write_todos", "todos", "description"),
    [
        ("TaskCreate", {"subject": "Write rows", "description": "All"}, "Task #7 created"),
        ("TaskCreate", {"subject": "Quote commas"}, "Task #8 created"),
        ("TaskUpdate", {"taskId": "7", "status": "completed", "description": "Some"}, "Updated"),
    ],
]


def work(project, calls, prompt=PROMPT, at=START + 600, session="s1"):
    turn = Turn(f"{int(at):016x}", "claude", session, at, str(project.root), "main")
    turn.ask(prompt)
    turn.edit(Edit(path=str(project.root / "export.py"), at=at, added=("FORMAT = 'csv'",)))
    for call in calls:
        add_call(turn, *call, at)
    for number in range(7):
        turn.error(f"error: test_{number} failed")
    turn.reply("I started on the export of invoices.")
    with Workspace(project.root) as workspace:
        Capture(workspace).put(turn.exchange())
    project.loci("index")


@pytest.fixture(autouse=True)
def started(project):
    project.commit("Start", {"README": "A project\n"})
    project.loci("init", "--no-hooks")


@pytest.mark.parametrize("calls", LISTS, ids=lambda calls: calls[0][0])
def test_with_no_model_it_is_quoted(project, calls):
    work(project, calls[:1])
    work(project, calls[1:], "Use semicolons between fields.", START + 700)
    (session,) = project.json("recall", "--session", "s1")["sessions"]
    assert session["handoff"] == {
        "goal": PROMPT,
        "constraints": ["Do not add a dependency."],
        "done": ["Write rows"],
        "left": ["Quote commas"],
        "failed": ["error: test_6 failed"],
        "last_request": "Use semicolons between fields.",
        "last_reply": "I started on the export of invoices.",
        "by_model": False,
    }


def test_the_briefing_has_only_the_last_unfinished_work_of_its_branch(project):
    work(project, LISTS[0])
    assert 'Left: "Quote commas"' in project.loci("prime").stdout
    project.git("switch", "-qc", "other")
    assert "Quote commas" not in project.loci("prime").stdout
    project.git("switch", "-q", "main")
    work(project, [], "Finish the export of invoices.", START + 900, "s2")
    assert "Unfinished" not in project.loci("prime").stdout


def test_a_models_is_used_until_the_session_goes_on(project):
    work(project, LISTS[0])
    with Workspace(project.root) as workspace:
        workspace.journal.readings.put_handoff("s1", START + 600, Handoff(goal="A CSV export"))
    text = project.loci("recall", "--session", "s1").stdout
    assert "A CSV export" in text and "a model's words" in text
    work(project, [], "Use semicolons between fields.", START + 700)
    with Workspace(project.root) as workspace:
        assert handoff(workspace, "s1").goal == PROMPT


def test_a_models_is_not_used_once_a_turn_is_corrected(project):
    work(project, LISTS[0])
    work(project, [], "Use semicolons between fields.", START + 700)
    with Workspace(project.root) as workspace:
        workspace.journal.readings.put_handoff("s1", START + 9000, Handoff(goal="For Zebracorp"))
    first = project.json("recall", "--session", "s1")["sessions"][0]["memories"][0]["id"]
    assert "Zebracorp" in project.loci("recall", "--session", "s1").stdout
    project.loci("edit", first, "Invoices are exported.")
    assert "Zebracorp" not in project.loci("recall", "--session", "s1").stdout


def test_a_secret_in_a_to_dos_id_is_not_kept(project):
    work(project, [("TodoWrite", {"todos": [{"id": KEY, "content": "Rotate it"}]}, "")])
    with Workspace(project.root) as workspace:
        (id,) = workspace.journal.exchanges_of("s1")
        todos = str(workspace.journal.exchange(id).todos)
    assert "Rotate it" in todos and KEY not in todos


def test_a_secret_in_a_to_do_is_not_kept(project):
    work(project, [("TaskCreate", {"subject": f"Rotate {KEY}"}, "Task #1 created")])
    text = project.loci("recall", "--session", "s1").stdout
    assert "Rotate" in text and KEY not in text
