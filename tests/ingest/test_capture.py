"""What capture leaves out, and what must not stop it."""

import pytest

from gitmem.git.diffs import commit_diffs
from gitmem.harnesses.reading import records
from gitmem.workspace import Workspace
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY, linked


@pytest.fixture
def project(project):
    project.commit("Start", {"src/client.py": BASE})
    return project


@pytest.mark.parametrize(
    ("command", "is_captured"),
    [
        ("cat > hr/pay.py <<'EOF'\nTOP = 1\nEOF", False),
        ("cat <<EOF >>hr/pay.py\nit's\nEOF", False),
        ("cd hr && echo 1>pay", False),
        ('echo 1 | tee "hr/pay rise"', False),
        ("sed -i.bak 's/1/2/' hr/pay.py", False),
        ("cp src/client.py hr", False),
        ("python3 - <<'EOF'\nopen('hr/pay.py', 'w').write('1')\nEOF", False),
        ("bash -c 'echo 1 > hr/pay.py'", False),
        ("cat hr/pay.py | grep 'a > hr/b' > out.txt; sed -n 1p hr/pay.py", True),
        ("cat > notes.md <<'EOF'\nsee hr/pay.py\nEOF", True),
        ("npm run hr", True),
    ],
)
def test_an_excluded_file_written_through_the_shell(project, command, is_captured):
    project.git("config", "loci.excludePath", "**/hr")
    project.session().turn(WHY_RETRY).tool("Bash", {"command": command}, "").say("Done.")
    assert project.json("index", "--dry-run")["exchanges"] == is_captured


@pytest.mark.parametrize("folder", ["C:\\Users\\pat\\pay", "c:/pay", "\\\\host\\pay", "/a\0b"])
def test_a_folder_of_another_system_is_not_this_repository(project, folder):
    session = project.session()
    session.cwd = folder
    session.turn(WHY_RETRY, "Done.")
    assert project.json("index")["exchanges"] == 0


@pytest.mark.parametrize(
    "path",
    [
        ".claude/projects/other/locked.jsonl",
        ".codex/sessions/locked.jsonl",
        ".gemini/tmp/other/chats/locked.jsonl",
        ".grok/sessions/%2F/locked/updates.jsonl",
        ".pi/agent/sessions/other/locked.jsonl",
        ".omp/agent/sessions/other/locked.jsonl",
        ".local/share/git-loci/sessions/locked.jsonl",
    ],
)
def test_an_unreadable_transcript_is_named_and_stops_nothing(project, home, monkeypatch, path):
    locked = home / path
    locked.parent.mkdir(parents=True)
    locked.write_text("{}\n")

    # File modes do not bind root, whom tests may run as.
    def refusing_open(name, *arguments):
        if name == str(locked):
            raise PermissionError("Permission denied")
        return open(name, *arguments)

    monkeypatch.setattr(records, "open", refusing_open, raising=False)
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    result = project.loci("index")
    assert f"skipped {locked}: Permission denied" in result.stderr
    assert project.json("search", "retry")["memories"]


@pytest.mark.parametrize("date", ["@1 +0000", "2025-06-01T00:00:00Z"])
@pytest.mark.parametrize("is_seen_first", [False, True])
def test_a_back_dated_commit_hides_no_history(project, date, is_seen_first):
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit()
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project.sh(f"GIT_COMMITTER_DATE='{date}' git commit -q --allow-empty -m 'Wrong clock'")
    project.commit("Right clock")
    if is_seen_first:
        late = session.path.rename(session.path.with_suffix(".late"))
        project.loci("index")
        late.rename(session.path)
    project.loci("index")
    assert linked(project)[commit] == {session.id}


def test_a_commit_keeps_its_diff_when_the_next_lacks_a_blob(project, tmp_path):
    project.git("config", "uploadpack.allowFilter", "true")
    whole = project.commit("Whole", {"retry.py": RETRY})
    lacking = project.commit("Lacking", {"parse.py": PARSE})
    project.commit("Replaced", {"parse.py": BASE})
    last = project.commit("Last", {"last.py": "LAST = 1\n"})
    clone = project.clone(tmp_path / "partial", "--filter=blob:none", notes=False)
    with Workspace(clone.root) as workspace:
        diffs = commit_diffs(workspace.repo, [whole, lacking, last], fetch=False)
        paths = [(commit, [file.path for file in files]) for commit, files in diffs]
    assert paths == [(whole, ["retry.py"]), (lacking, []), (last, ["last.py"])]
