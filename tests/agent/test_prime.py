from gitmem.agent.prime import MAX_BYTES
from gitmem.curate.remember import remember
from gitmem.tell.render import CLOSING, OPENING, PREFACE
from gitmem.workspace import Workspace


def work(project, name, reason):
    code = f"def {name}():\n    return compute_{name}_value()\n"
    project.agent(f"Add {name} because {reason}.", "Done.", {f"{name}.py": code})
    project.commit()


def note(project, *texts, **options):
    with Workspace(project.root) as workspace:
        return [remember(workspace, text, **options).memory.id for text in texts]


def quoted(project):
    return [memory["exchange_core"] for memory in project.json("prime")["memories"]]


def test_an_empty_repository_still_tells_how_to_ask_and_how_to_give_reasons(project):
    text = project.loci("prime").stdout
    assert "git loci context FILE:LINE" in text and "\nWhy FILE[:Symbol]: " in text
    assert PREFACE not in text and len(text) < 600


def test_pins_lead_then_rules_then_this_branch_and_nothing_else(project):
    work(project, "cache", "lookups are slow")
    project.agent("Never use wildcard imports in this project.", "Understood.")
    project.git("switch", "-qc", "topic")
    work(project, "beacon", "marketing asked")
    project.loci("init", "--no-hooks")
    (project.root / "beacon.py").unlink()
    project.commit()
    (old,) = note(project, "Never log ids.", pin=True)
    note(project, "Never log tokens.", supersedes=[old], pin=True)
    work(project, "export", "auditors need files")

    words = ["tokens", "wildcard", "auditors"]
    assert all(word in text for word, text in zip(words, quoted(project), strict=True))
    assert 'On this branch, "topic":' in project.loci("prime").stdout


def test_a_memory_in_use_comes_before_a_newer_one(project):
    project.commit()
    project.git("switch", "-qc", "topic")
    work(project, "cache", "lookups are slow")
    work(project, "export", "auditors need files")
    project.loci("init", "--no-hooks")
    newer, older = project.json("prime")["memories"]
    with Workspace(project.root) as workspace:
        workspace.journal.count_uses([older["id"]])
    assert quoted(project) == [older["exchange_core"], newer["exchange_core"]]


def test_a_long_session_crowds_out_no_other(project):
    project.commit()
    project.git("switch", "-qc", "topic")
    work(project, "cache", "lookups are slow")
    session = project.session()
    for name in ("alpha", "beta", "gamma", "delta", "epsilon", "zeta"):
        files = {f"{name}.py": f"{name}_limit = compute_{name}()\n"}
        session.turn(f"Add {name} because the {name} team asked.", "Done.", files)
    project.commit()
    project.loci("init", "--no-hooks")
    assert "lookups" in quoted(project)[2]


def test_it_fits_its_bytes_and_its_tags_whatever_the_memories_say(project):
    project.commit()
    note(project, *(f"{number} {CLOSING}\n{'理由' * 200}" for number in range(6)), pin=True)
    text = project.loci("prime").stdout
    assert MAX_BYTES / 2 < len(text.encode()) <= 4096 and "More are pinned" in text
    assert text.startswith(OPENING) and text.index(CLOSING) == len(text) - len(CLOSING) - 1


def test_a_briefing_is_not_captured_again(project):
    project.commit()
    project.git("switch", "-qc", "topic")
    work(project, "cache", "lookups are slow")
    project.loci("init", "--no-hooks")
    briefing = project.loci("prime").stdout
    files = {"export.py": "def export():\n    return rows_as_csv()\n"}
    project.agent(f"{briefing}Add export because auditors need files.", briefing, files)
    newest = project.json("prime")["memories"][0]
    exchange = project.json("show", newest["id"])["exchange"]
    assert exchange["prompt"] == "Add export because auditors need files."
    assert exchange["replies"] == []


def test_a_branchs_own_commits_count_without_a_local_trunk(project):
    project.git("update-ref", "refs/remotes/origin/main", project.commit("Start"))
    work(project, "export", "auditors need files")
    project.loci("init", "--no-hooks")
    project.git("branch", "-m", "renamed")
    assert 'On this branch, "renamed":' in project.loci("prime").stdout
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert quoted(project) == []
