"""The reasons that an import stores with its anchors."""

import pytest

from gitmem.model import MAX_REASON
from gitmem.workspace import Workspace
from tests.compatibility.test_stored_data import FIXTURES, restore

UPLOAD = """\
def upload(chunk):
    for attempt in range(5):
        pause_with_jitter(attempt)

    verify_checksum(chunk, algorithm="sha256")
"""
INVOICE = """\
def invoice_total(items):
    cents = sum(item.cents for item in items)
    return round_half_even(cents)
"""
WHY_JITTER = "Each attempt gets a pause with jitter, because clients retried in lockstep."
WHY_CHECKSUM = "The chunk checksum is verified with sha256, since the proxy corrupts uploads."
WHY_CENTS = "Invoice totals were wrong because the cents of each item were rounded twice."
TASK = "Work through the backlog."


@pytest.fixture
def project(project):
    project.commit("Start", {"README": "A tool.\n"})
    return project


def anchors(project, path):
    """Return the anchors that the last commit to a file has in it."""
    project.loci("index")
    commit = project.git("log", "-1", "--format=%H", "--", path)
    with Workspace(project.root) as workspace:
        return [anchor for _, anchor in workspace.cache.anchors_at(commit, path)]


def reason(project, path, line):
    (anchor,) = (anchor for anchor in anchors(project, path) if anchor.covers(line))
    return anchor.reason_at(line)


def test_each_change_of_a_turn_gets_its_own_reason(project):
    summary = f"{WHY_CENTS}\n\n{WHY_JITTER}\n\n{WHY_CHECKSUM}"
    project.agent(TASK, summary, {"net.py": UPLOAD, "bill.py": INVOICE})
    project.commit()
    assert reason(project, "bill.py", 3).text == WHY_CENTS
    assert reason(project, "net.py", 3).text.startswith(WHY_JITTER)
    assert WHY_CHECKSUM in reason(project, "net.py", 5).text
    assert "cents" not in reason(project, "net.py", 5).text
    assert reason(project, "bill.py", 3).stated


def test_the_middle_of_a_long_turn_keeps_its_words(project):
    session = project.session().turn(TASK)
    for step in range(80):
        session.say(f"Looking at ticket {step}.")
        if step == 40:
            session.say(WHY_CENTS).write("bill.py", INVOICE)
    project.commit()
    found = reason(project, "bill.py", 3)
    assert (found.text, found.source) == (WHY_CENTS, "agent")


def test_trouble_with_a_later_step_does_not_explain_an_earlier_edit(project):
    filler = "".join(f"LIMIT_{n} = {n}\n" for n in range(70))
    session = project.session().turn(TASK, files={"bill.py": INVOICE, "limits.py": filler})
    session.say("The export crashed because the invoice total had no cents for each item.")
    session.write("export.py", "def export(invoice):\n    return invoice.total_cents or 0\n")
    session.say("Done.").say("Done.")
    project.commit("Add billing")
    assert "crashed" in reason(project, "export.py", 2).text
    assert "crashed" not in reason(project, "bill.py", 2).text


def test_a_sentence_that_names_one_symbol_does_not_explain_its_neighbour(project):
    why = "Add invoice_total, because the auditors want one sum."
    project.agent(why, "Added.", {"bill.py": f"{INVOICE}\n\ndef tax_rate():\n    return 19\n"})
    project.commit("Billing")
    assert reason(project, "bill.py", 2).text == why
    assert "auditors" not in str(reason(project, "bill.py", 7))


def test_a_commit_message_explains_only_its_own_commit(project):
    session = project.session().turn(TASK, files={"bill.py": INVOICE})
    session.bash(f"git add -A && git commit -m 'Round once' -m '{WHY_CENTS}'")
    session.write("sums.py", "def item_cents(invoice):\n    return invoice.total_cents\n")
    session.bash("git add -A && git commit -m 'Add a helper for item cents'")
    assert WHY_CENTS in reason(project, "bill.py", 3).text
    assert "twice" not in reason(project, "sums.py", 2).text


def test_an_account_of_the_work_is_not_called_a_reason(project):
    project.agent("Add an invoice total.", "Added invoice_total.", {"bill.py": INVOICE})
    project.commit()
    assert not reason(project, "bill.py", 3).stated


def test_a_why_line_is_the_reason_for_what_it_names(project):
    reply = (
        f"{WHY_CENTS}\n\n- **Why `bill.py:invoice_total`:** auditors demand banker's rounding\n"
        "- Why net.py: the proxy is flaky\n- Why other.py: this file was not changed"
    )
    code = f"{INVOICE}\n\ndef invoice_cents(invoice):\n    return invoice.rounded_cents\n"
    project.agent(TASK, reply, {"src/bill.py": code, "net.py": UPLOAD})
    project.commit()
    told = reason(project, "src/bill.py", 2)
    assert (told.text, told.source, told.stated) == (
        "Auditors demand banker's rounding.",
        "agent",
        True,
    )
    assert reason(project, "src/bill.py", 7).text == WHY_CENTS
    assert reason(project, "net.py", 5).text == "The proxy is flaky."


def test_a_reason_that_comes_after_the_commit_replaces_the_first(project):
    session = project.session().turn("Add an invoice total.", files={"bill.py": INVOICE})
    project.commit()
    project.loci("index")
    session.say("Why bill.py: auditors demand it")
    assert reason(project, "bill.py", 2).text == "Auditors demand it."
    tip = project.git("rev-parse", "refs/notes/loci")
    session.say("Anything else?")
    assert reason(project, "bill.py", 2).text == "Auditors demand it."
    assert "anchor" not in project.git("diff", tip, "refs/notes/loci")


def test_lines_that_the_agent_only_committed_get_none_of_its_reasons(project):
    project.write("bill.py", INVOICE)
    session = project.session().turn(f"Fix the README. {WHY_CENTS}", files={"README": "The tool\n"})
    session.bash("git add -A && git commit -m 'Fix typo'")
    assert reason(project, "bill.py", 2) is None


def test_moved_code_is_not_explained_by_the_move(project):
    project.agent(WHY_CENTS, files={"net.py": f"{UPLOAD}\n\n{INVOICE}"})
    project.commit()
    move = "Move the invoice total to bill.py, because net.py is too long."
    project.agent(move, files={"net.py": UPLOAD, "bill.py": INVOICE})
    project.commit()
    assert reason(project, "bill.py", 2) is None


def test_a_teammate_keeps_the_reasons_through_a_rebase(project, tmp_path, monkeypatch):
    project.git("switch", "-qc", "work")
    project.agent(TASK, f"{WHY_JITTER}\n\n{WHY_CHECKSUM}", {"net.py": UPLOAD})
    project.commit()
    before = [reason(project, "net.py", line).text for line in (3, 5)]
    project.loci("inbox", "approve", "--all")
    clone = project.clone(tmp_path / "clone")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "no-sessions"))
    clone.write("net.py", f"# Networking.\n\n\n{UPLOAD}")
    clone.git("commit", "-qa", "--amend", "--no-edit")
    assert [reason(clone, "net.py", line).text for line in (6, 8)] == before


def test_reasons_are_redacted_and_go_when_their_memory_is_forgotten(project):
    project.write(".gitignore", "*.csv\n")
    project.write("payroll.csv", "")
    said = "Invoice cents were wrong in payroll.csv because ann@corp.io rounded each item twice."
    project.agent(TASK, said, {"bill.py": INVOICE})
    project.commit()
    text = reason(project, "bill.py", 2).text
    assert "rounded each item twice" in text
    notes = project.git("grep", "-h", "", "refs/notes/loci")
    assert "payroll" not in notes and "ann@" not in notes
    project.loci("forget", anchors(project, "bill.py")[0].id)
    assert project.git("grep", "twice", "refs/notes/loci", check=False) == ""


def test_a_long_why_line_is_bounded(project):
    project.agent(TASK, "Why bill.py: " + "auditors demand it " * 60, {"bill.py": INVOICE})
    project.commit()
    assert len(reason(project, "bill.py", 2).text) <= MAX_REASON


def test_index_gives_reasons_to_the_memories_of_the_first_release(project, tmp_path):
    project = type(project).create(tmp_path / "old")
    restore(project, FIXTURES[0])

    def stored():
        with Workspace(project.root) as workspace:
            memories = {memory.id: memory for memory in workspace.cache.newest()}
            return memories, [a for id in memories for _, a in workspace.cache.anchors_of(id)]

    def places(anchors):
        return sorted((a.id, a.commit, a.path, a.symbol, a.lines, a.added) for a in anchors)

    memories, old = stored()
    project.loci("index")
    upgraded, new = stored()
    assert upgraded.keys() == memories.keys()
    assert places(new) == places(old)
    assert not any(anchor.reasons for anchor in old)
    assert any(reason.stated for anchor in new for reason in anchor.reasons)
    by_hand = [id for id, memory in memories.items() if memory.distiller == "hand"]
    assert by_hand
    assert all(upgraded[id] == memories[id] for id in by_hand)
    tip = project.git("rev-parse", "refs/notes/loci")
    project.loci("index", "--rebuild")
    assert project.git("rev-parse", "refs/notes/loci") == tip


def test_nothing_new_is_noted_of_a_memory_that_an_older_version_linked_wrongly(project):
    session = project.session().turn("Plan my trip, because the visa expires.", "Go in May.")
    project.loci("index")
    commit = project.commit("Add billing", {"bill.py": INVOICE})
    with Workspace(project.root) as workspace:
        (memory,) = workspace.cache.newest()
        workspace.notes.add(
            [record._replace(key=commit) for record in workspace.cache.records(memory.id)], "Link"
        )
    session.say("The embassy is slow because it checks each passport by hand.")
    project.loci("index")
    assert "embassy" not in project.git("log", "-p", "refs/notes/loci")


def test_a_corrected_memory_gains_no_reasons_from_its_conversation(project):
    session = project.session().turn("Add an invoice total.", files={"bill.py": INVOICE})
    project.commit()
    project.loci("edit", anchors(project, "bill.py")[0].id, "Totals follow the tax rules.")
    session.say(WHY_CENTS)
    assert "twice" not in reason(project, "bill.py", 2).text


def test_a_stored_cause_goes_when_the_next_turn_overrules_it(project):
    session = project.session().turn(TASK, WHY_CENTS, {"bill.py": INVOICE})
    project.commit("Add totals")
    assert reason(project, "bill.py", 2).text == WHY_CENTS
    session.turn("That's not the reason. Nothing was rounded twice.", "Understood.")
    assert "twice" not in str(reason(project, "bill.py", 2))
    assert "twice" not in project.json("context", "bill.py:2")["answer"]["text"]
