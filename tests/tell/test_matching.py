"""Which tasks get a model's warning, and what ends one."""

import json

import pytest

from gitmem.model import Dropped
from tests.support.curating import captured

SPOOL = {
    "text": "Spooling uploads to a temporary file. It needed too much disk, so they stream.",
    "how": "removed",
    "approach": ["Spooling uploads to a temporary file"],
    "asks": ["Buffer the upload on disk before sending it", "Commit the upload from a spool file"],
    "source": "model",
}
EARLIER, LATER = "a" * 16, "b" * 16


def note(project, **record):
    project.git("notes", "--ref=loci", "append", "-m", json.dumps({"v": 1} | record))


def exchange(project, id, **fields):
    fields |= {"exchange_core": "Talk.", "created_at": "2026-01-05T09:00:00Z"}
    note(project, kind="memory", id=id, type="exchange", **fields)


def warned(project, task):
    return [warning["source"] for warning in project.json("pack", task)["warnings"]]


@pytest.mark.parametrize("model", [False, True])
def test_a_task_is_warned_if_it_asks_for_the_approach(project, model, request):
    if model:
        request.getfixturevalue("with_model")
    captured(project)
    exchange(project, EARLIER, dropped=[SPOOL])
    for task in (
        "Spool each upload to a temporary file",
        "Buffer the upload on disk before sending, so that a retry can read it again",
    ):
        assert warned(project, task) == ["model"], task
    for task in ("commit this", "Stream the uploads", "Show a progress bar during an upload"):
        assert warned(project, task) == [], task


def test_a_warning_ends_only_where_the_work_that_took_it_up_holds(project):
    task = "Spool each upload to a temporary file"
    project.commit("Start")
    exchange(project, EARLIER, dropped=[SPOOL])
    ends = [[Dropped(text=SPOOL["text"], how="removed").digest, LATER]]
    note(project, kind="revise", id=EARLIER, at="2026-01-06T09:00:00Z", ends=ends)
    project.git("switch", "-qc", "spool")
    project.commit("Spool")
    exchange(project, LATER)
    assert warned(project, task) == []
    assert project.json("show", EARLIER)["warnings"][0]["caveats"] == ["ended"]
    project.git("switch", "-q", "main")
    assert warned(project, task) == ["model"]
