"""Edits that no edit tool made, or that a commit holds in another form."""

import json

import pytest

BASE = """\
def send(request):
    timeout = 5
    return post(request, timeout)


def close(socket):
    socket.shutdown()
"""
NEW_LINE = "    timeout = min(request.deadline, GATEWAY_LIMIT, 47)"
CHANGED = BASE.replace("    timeout = 5", NEW_LINE)
WHY = "Cap the timeout, because the gateway drops idle sockets."


@pytest.fixture
def code(project):
    project.commit("Start", {"net.py": BASE, "lib/template.py": CHANGED})
    return project


def memories_of(project, target):
    project.loci("index")
    found = project.json("context", target)["memories"]
    return [memory for memory in found if memory["match"] == "line"]


def session_of(project, target):
    return next((memory["session"] for memory in memories_of(project, target)), None)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/timeout = 5/timeout = min(request.deadline, GATEWAY_LIMIT, 47)/' net.py",
        r"cd lib && sed -E -i.bak -e 's|(timeout =) [0-9]+|\1 GATEWAY_LIMIT|' ../net.py",
        "sed -i 's/= 5/= GATEWAY_LIMIT/' *.py",
        "for f in net.py; do sed -i 's/= 5/= GATEWAY_LIMIT/' $f; done",
        "git ls-files | xargs sed -i 's/= 5/= GATEWAY_LIMIT/'",
        "find . -name '*.py' -exec sed -i 's/= 5/= GATEWAY_LIMIT/' {} +",
        "perl -pi -e 's/= 5/= GATEWAY_LIMIT/' net.py",
        "sed -i '1a\\    request.cap(GATEWAY_LIMIT)' net.py",
        f"cat > net.py <<'EOF'\n{CHANGED}EOF",
        f"cat <<'EOF' | tee net.py >/dev/null\n{CHANGED}EOF",
        f"cat >../draft.py <<EOF\n{CHANGED}EOF\nmv ../draft.py net.py",
        "cp lib/template.py net.py",
        "python3 - <<'PY'\nfrom pathlib import Path\np = Path('net.py')\n"
        "p.write_text(p.read_text().replace('= 5', '= GATEWAY_LIMIT'))\nPY",
        "git apply --unidiff-zero <<'EOF'\n--- a/net.py\n+++ b/net.py\n@@ -2 +2 @@\n"
        f"-    timeout = 5\n+{NEW_LINE}\nEOF",
    ],
)
def test_a_shell_edit_that_the_user_commits_is_linked_as_inferred(code, command):
    session = code.session().turn(WHY).bash(command)
    code.git("commit", "-am", "Change")
    assert session_of(code, "net.py:2") == session.id
    assert '"inferred":true' in code.git("notes", "--ref=loci", "show", "HEAD:net.py")


def test_a_command_that_edits_and_commits_is_linked(code):
    session = code.session().turn(WHY)
    session.bash("echo 'GATEWAY_LIMIT = 47' >> net.py && git commit -qam Limit")
    assert session_of(code, "net.py:8") == session.id


def test_a_shell_edit_that_was_thrown_away_is_not_linked(code):
    code.session().turn(WHY).bash("sed -i 's/= 5/= GATEWAY_LIMIT/' net.py")
    code.commit("By hand", {"net.py": BASE.replace("= 5", "= patience(request)")})
    assert session_of(code, "net.py:2") is None


def test_a_substitution_in_unnamed_files_must_find_its_whole_pattern(code):
    code.session().turn(WHY).bash("sed -i 's/retries = 5/retries = GATEWAY_LIMIT/' *.py")
    code.commit("By hand", {"net.py": BASE.replace("= 5", "= GATEWAY_LIMIT")})
    assert session_of(code, "net.py:2") is None


def test_a_copy_does_not_explain_a_later_commit(code):
    code.session().turn(WHY).bash("cp lib/template.py net.py")
    code.commit("Copy")
    code.commit("By hand", {"net.py": CHANGED + "    socket.forget_everything()\n"})
    assert session_of(code, "net.py:8") is None


@pytest.mark.parametrize(("command", "is_linked"), [("make net", True), ("git stash pop", False)])
def test_a_recorded_diff_counts_unless_git_made_it(code, command, is_linked):
    code.write("net.py", CHANGED)
    hunk = {"lines": ["-    timeout = 5", f"+{NEW_LINE}"]}
    diff = {"files": [{"filePath": str(code.root / "net.py"), "hunks": [hunk]}]}
    session = code.session().turn(WHY)
    session.tool("Bash", {"command": command}, "", {"bashEditDiff": diff})
    code.commit()
    assert session_of(code, "net.py:2") == (session.id if is_linked else None)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__files__write_file", {"path": "net.py", "content": CHANGED}),
        (
            "mcp__files__edit_file",
            {"path": "net.py", "edits": [{"oldText": "5", "newText": NEW_LINE}]},
        ),
        ("mcp__ide__replace_body", {"relative_path": "net.py", "body": NEW_LINE}),
    ],
)
def test_an_mcp_tools_edit_is_linked(code, tool, arguments):
    code.write("net.py", CHANGED)
    session = code.session().turn(WHY).tool(tool, arguments, "ok")
    code.commit()
    assert session_of(code, "net.py:2") == session.id


@pytest.mark.parametrize("as_list", [True, False])
def test_a_notebook_cell_is_linked(project, as_list):
    source = 'frame = load("gateway.csv")\nframe = frame[frame.idle < 47]'
    session = project.session().turn(WHY)
    session.tool("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": source}, "ok")
    cell = {"source": source.splitlines(keepends=True) if as_list else source}
    text = json.dumps({"cells": [cell]}, indent=1)
    project.commit("Study", {"a.ipynb": text})
    line = text[: text.index("frame.idle")].count("\n") + 1
    assert session_of(project, f"a.ipynb:{line}") == session.id


def test_only_the_lines_that_resolve_a_merge_are_linked_to_it(code):
    code.git("checkout", "-qb", "topic")
    code.commit("Theirs", {"net.py": BASE.replace("5", "6") + "    socket.release_buffers()\n"})
    code.git("checkout", "-q", "main")
    code.commit("Ours", {"net.py": BASE.replace("5", "7")})
    code.git("merge", "topic", check=False)
    session = code.session().turn(WHY, files={"net.py": CHANGED + "    socket.release_buffers()\n"})
    code.commit("Merge")
    assert session_of(code, "net.py:2") == session.id
    assert session_of(code, "net.py:8") is None


@pytest.mark.parametrize(
    ("old", "new", "freshness"), [("47", "45", "changed"), ("GATEWAY_LIMIT", "LIMIT", "current")]
)
def test_touched_up_code_keeps_its_memory(code, old, new, freshness):
    code.agent(WHY, files={"net.py": CHANGED})
    code.commit("Cap", {"net.py": CHANGED.replace(old, new)})
    assert [memory["freshness"] for memory in memories_of(code, "net.py:2")] == [freshness]


def test_a_later_change_of_a_value_is_no_touch_up(code):
    code.agent(WHY, files={"net.py": CHANGED})
    code.commit("Cap")
    later = code.commit("Lower", {"net.py": CHANGED.replace("47", "45")})
    code.loci("index")
    assert code.git("notes", "--ref=loci", "show", later, check=False) == ""


def manifest(*lines):
    return "\n".join(["{", '  "dependencies": {', *lines, '    "zebra": "1.0.0"', "  }", "}\n"])


def run(project, command):
    return project.session().turn(WHY).tool("Bash", {"command": command}, "ok").id


def sessions_of_head(project):
    project.loci("index")
    head = project.git("rev-parse", "HEAD")
    commits = [commit for commit in project.json("log")["commits"] if commit["commit"] == head]
    return [memory["session"] for commit in commits for memory in commit["memories"]]


@pytest.mark.parametrize(
    ("command", "path", "line"),
    [
        ("npm install --save-exact @net/pool@6.19.2", "package.json", '"@net/pool": "6.19.2",'),
        ("pnpm --filter web add -D zod@3", "apps/web/package.json", '"zod": "^3",'),
        ("uv add 'Wire_Pool[tls]>=6' && pytest", "pyproject.toml", '"wire-pool[tls]>=6",'),
        ("go get example.invalid/dialer@v6.1.2", "go.mod", "example.invalid/dialer v6.1.2"),
        ("cargo add serde --features derive", "Cargo.toml", 'serde = { version = "1" }'),
        ("dotnet add package Polly -v 8.1", "A.csproj", '<PackageReference Include="Polly" />'),
    ],
)
def test_a_package_managers_pin_is_linked_and_no_other_line(project, command, path, line):
    project.commit("Start", {path: manifest()})
    session = run(project, command)
    project.commit("Pin", {path: manifest(line, '"zod-by-hand": "2.0.0",'), "yarn.lock": line})
    assert [session_of(project, f"{path}:{number}") for number in (3, 4)] == [session, None]
    assert project.git("notes", "--ref=loci", "show", "HEAD:yarn.lock", check=False) == ""


@pytest.mark.parametrize(
    "command", ["npm view zod", "npm i -g zod", "npm run add zod", "npm i ajv"]
)
def test_another_command_does_not_explain_a_pin(project, command):
    project.commit("Start", {"package.json": manifest()})
    run(project, command)
    project.commit("Pin", {"package.json": manifest('"zod": "^3.25.1",')})
    assert sessions_of_head(project) == []


@pytest.mark.parametrize(
    ("command", "path", "is_linked"),
    [
        ("make proto", "api_pb2.py", True),
        ("go generate ./...", "marked.go", True),
        ("npm run codegen", "client.ts", True),
        ("npm update", "package-lock.json", True),
        ("make test", "api_pb2.py", False),
        ("grep generate Makefile", "api_pb2.py", False),
        ("make proto", "by_hand.py", False),
    ],
)
def test_a_generators_output_is_linked_without_anchors(project, command, path, is_linked):
    project.commit("Start", {".gitattributes": "client.ts linguist-generated\n"})
    session = run(project, command)
    header = "// Code generated by stringer. DO NOT EDIT.\n" if path == "marked.go" else ""
    project.commit("Refresh", {path: header + CHANGED})
    assert sessions_of_head(project) == [session] * is_linked
    assert project.git("notes", "--ref=loci", "show", f"HEAD:{path}", check=False) == ""
    project.commit("Again, by hand", {path: header + BASE})
    assert sessions_of_head(project) == []


def test_a_file_that_git_is_told_not_to_diff_is_linked(code):
    code.commit("Quiet", {".gitattributes": "net.py -diff\n"})
    session = code.agent(WHY, files={"net.py": CHANGED})
    code.commit()
    assert session_of(code, "net.py:2") == session


@pytest.mark.parametrize("way", ["mailmap", "mailmap, reversed", "environment", "neither"])
def test_a_small_fix_under_another_of_your_addresses_is_linked(code, monkeypatch, way):
    own, other = code.git("config", "user.email"), "me@work.invalid"
    if "mailmap" in way:
        proper, alias = (other, own) if "reversed" in way else (own, other)
        code.commit("Map", {".mailmap": f"Me <{proper}> <{alias}>\n"})
    elif way == "environment":
        monkeypatch.setenv("GIT_AUTHOR_EMAIL", other)
    session = code.agent(WHY, files={"net.py": CHANGED})
    code.git("commit", "-am", "Cap", "--author", f"Me <{other}>")
    assert session_of(code, "net.py:2") == (None if way == "neither" else session)


@pytest.mark.parametrize("is_made_in_the_turn", [True, False])
def test_a_commit_that_a_subagent_reports_is_linked_without_its_transcript(
    code, is_made_in_the_turn
):
    session = code.session().turn(WHY)
    report = f"Commits: `{code.commit('Cap', {'net.py': CHANGED})[:7]}` caps the timeout."
    if not is_made_in_the_turn:
        session.turn("Review the last commit.")
    session.turn(f"<task-notification><result>{report}</result></task-notification>", "Done.")
    assert session_of(code, "net.py:2") == (session.id if is_made_in_the_turn else None)
