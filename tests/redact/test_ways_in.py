"""However text comes to the notes, it meets the stricter rules."""

import json
from typing import Literal

from msgspec import Struct

from gitmem.store.records import Id, MemoryRecord, Record, Revise, encode
from gitmem.store.redaction import redacted_record
from gitmem.workspace import Workspace
from tests.support.team import Team, add_lines, history, remember

PASSWORD = "OtterPond73x"
EMAIL = "ines@shop.test"
TIME = "2026-01-05T09:00:00Z"


def assert_clean(project):
    written = history(project).lower()
    assert "[redacted]" in written
    assert PASSWORD.lower() not in written and "ines" not in written.replace("lines", "")


def old_memory(text, **fields):
    return MemoryRecord(id="1" * 16, type="note", exchange_core=text, created_at=TIME, **fields)


def test_a_distilled_value_goes_although_its_sentence_is_gone(project):
    project.commit("Start", {"a.py": "A = 1\n"})
    session = project.session().turn(f"For the billing export, log in as ops with {PASSWORD}.")
    session.turn(
        f"Retry the billing export three times because {EMAIL} lost an invoice.",
        f"The export now retries because the first call times out. I tried it with `{PASSWORD}`.",
        {"export.py": "def export_billing(client):\n    return retry(client.export, times=3)\n"},
    )
    project.commit("Retry the billing export")
    project.loci("init", "--no-hooks")
    written = history(project).lower().replace("lines", "")
    assert "export.py" in written and PASSWORD.lower() not in written and "ines" not in written


def test_remember_and_edit(project):
    project.commit("Start", {"a.py": "A = 1\n"})
    text = f"Log in as ops with {PASSWORD}.\n\nIt is {PASSWORD} on staging too."
    said = project.loci("remember", text, "--tag", EMAIL, "--room", f"Mail from {EMAIL}")
    assert "left out of the notes" in said.stderr
    project.loci("edit", remember(project, "Refunds are manual."), f"Ask {EMAIL} for refunds.")
    assert_clean(project)


def test_a_private_memory_keeps_personal_data(project):
    project.commit("Start", {"a.py": "A = 1\n"})
    memory = project.json("remember", f"Ask {EMAIL}.", "--private")["memory"]
    assert memory["exchange_core"] == f"Ask {EMAIL}."


def test_import(project, tmp_path):
    head = project.commit("Start", {"a.py": "A = 1\n"})
    old = project.clone(tmp_path / "old", notes=False)
    add_lines(old, {head: [encode(old_memory(f"Log in as ops with {PASSWORD}."))]})
    export = json.dumps(old.json("export"))
    assert PASSWORD in export
    project.loci("import", "-", stdin=export)
    assert_clean(project)
    assert json.loads(project.loci("import", "-", "--json", stdin=export).stdout)["records"] == 0


def test_sync_redacts_what_an_older_version_wrote(tmp_path):
    team = Team(tmp_path)
    memory = old_memory(f"Connect with pw {PASSWORD}.", specific_context=f"{PASSWORD}, retries")
    revision = Revise(id=memory.id, at=TIME, facts=(("refunds", "uses", EMAIL),))
    add_lines(team.alice, {team.first: [encode(memory), encode(revision)]})
    team.alice.loci("sync")
    assert_clean(team.remote)


def test_a_new_nested_field_is_prose_unless_its_type_has_no_room_for_any(project):
    class Aside(Struct, frozen=True):
        text: str
        about: Id
        speaker: Literal["user"] = "user"

    class Future(Record, tag="future", frozen=True, kw_only=True):
        asides: tuple[Aside, ...] | None

    project.git("config", "loci.redact", "1111|user")
    record = Future(id="1" * 16, asides=(Aside(f"Ask {EMAIL}.", "1" * 16),))
    with Workspace(project.root) as workspace:
        redacted = redacted_record(workspace.redactor, record)
    assert redacted == Future(id="1" * 16, asides=(Aside("Ask [REDACTED].", "1" * 16),))
