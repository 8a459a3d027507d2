import pytest

from tests.support.code import (
    BASE,
    CHECKSUM,
    PARSE,
    RETRY,
    RETRY_FORMATTED,
    WHY_PARSE,
    WHY_RETRY,
    linked,
    module,
    sessions,
)


@pytest.fixture
def project(project):
    project.commit("Start", {"client.py": BASE})
    return project


def links(project):
    project.loci("index")
    return linked(project)


def test_two_live_sessions_each_get_their_own_commit(project):
    first, second = project.session(), project.session()
    first.turn(WHY_RETRY, files={"retry.py": RETRY})
    second.turn(WHY_PARSE, files={"parse.py": PARSE})
    project.sh("git add retry.py && git commit -qm Retry")
    retry = project.git("rev-parse", "HEAD")
    parse = project.commit("Parse")
    assert links(project) == {retry: {first.id}, parse: {second.id}}


def test_three_commits_in_one_turn_are_all_linked(project):
    session = project.session().turn(WHY_RETRY)
    commits = []
    for name, code in {"a.py": RETRY, "b.py": PARSE, "c.py": CHECKSUM}.items():
        session.write(name, code)
        commits.append(project.commit(name))
    assert links(project) == {commit: {session.id} for commit in commits}


def test_an_open_session_gets_no_credit_for_a_persons_commit(project):
    project.agent(WHY_RETRY, files={"client.py": module(BASE, RETRY)})
    project.git("checkout", "client.py")
    project.commit("By hand", {"client.py": module(BASE, PARSE)})
    assert links(project) == {}
    assert project.json("status")["local_memories"] == 1


def test_an_edit_after_the_commit_is_not_its_cause(project):
    project.commit("By hand", {"retry.py": RETRY})
    project.commit("Remove", {"retry.py": ""})
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    assert links(project) == {}


def test_an_abandoned_edit_of_the_same_line_is_not_linked(project):
    project.agent(
        "Use port 8443, as the load balancer wants.",
        files={"client.py": BASE.replace("443", "8443")},
    )
    project.commit("By hand", {"client.py": BASE.replace("443", "80")})
    assert links(project) == {}


def test_a_one_word_change_is_linked(project):
    session = project.agent(
        "Bump the version for the release.", files={"client.py": BASE.replace("1.0", "1.1")}
    )
    assert links(project) == {}
    assert {project.commit("Release"): {session}} == links(project)


@pytest.mark.parametrize("left", [BASE, None], ids=["lines", "file"])
def test_a_deletion_is_linked(project, left):
    project.commit("By hand", {"client.py": module(BASE, CHECKSUM)})
    session = project.agent(
        "Drop the checksum, since TLS covers it.", files={"client.py": left or ""}
    )
    if left is None:
        project.git("rm", "-qf", "client.py")
    commit = project.commit("Drop")
    assert links(project) == {commit: {session}}


def test_moving_code_later_does_not_link_its_author_again(project):
    session = project.agent(WHY_RETRY, files={"client.py": module(BASE, RETRY, PARSE)})
    written = project.commit("Add")
    project.commit("Reorder", {"client.py": module(PARSE, RETRY, BASE)})
    assert links(project) == {written: {session}}


def test_a_file_renamed_before_its_first_commit_is_linked(project):
    session = project.agent(WHY_RETRY, files={"draft.py": RETRY})
    project.sh("mkdir net && mv draft.py net/retry.py")
    commit = project.commit("Add")
    assert links(project) == {commit: {session}}


@pytest.mark.parametrize(
    "written, committed",
    [(RETRY, RETRY_FORMATTED), (RETRY_FORMATTED, RETRY)],
    ids=["split", "joined"],
)
def test_a_formatter_between_the_edit_and_the_commit(project, written, committed):
    session = project.agent(WHY_RETRY, files={"retry.py": written})
    commit = project.commit("Add", {"retry.py": committed})
    assert links(project) == {commit: {session}}
    (reason,) = project.json("context", "retry.py:3")["memories"]
    assert (reason["match"], reason["freshness"]) == ("line", "current")


def test_the_agents_own_commit_covers_an_edit_made_through_the_shell(project):
    session = project.session().turn("Move to port 8443, because the load balancer listens there.")
    session.bash("sed -i.bak s/443/8443/ client.py && rm client.py.bak")
    session.bash("git commit -am 'Use port 8443'")
    assert links(project) == {project.git("rev-parse", "HEAD"): {session.id}}
    assert sessions(project.json("context", "client.py:7")) == [session.id]


def test_a_commit_call_does_not_claim_its_parent_of_the_same_subject(project):
    project.commit("wip", {"parse.py": PARSE})
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    session.bash("git add -A && git commit -m wip")
    assert links(project) == {project.git("rev-parse", "HEAD"): {session.id}}


def test_talk_is_quoted_by_the_work_that_it_led_to_and_otherwise_stays_home(project):
    session = project.session()
    session.turn(
        "Why do uploads fail during deploys?",
        "The upstream drops requests because its pods restart.",
    )
    session.turn(WHY_RETRY, files={"retry.py": RETRY})
    project.commit("Retry")
    session.turn(
        "Should we move to gRPC next year?", "No, because the proxy cannot stream trailers."
    )
    project.loci("index")
    (entry,) = project.json("log")["commits"]
    (work,) = entry["memories"]
    assert "pods restart" in work["exchange_core"]
    assert "gRPC" not in project.git("log", "-p", "refs/notes/loci")
    assert "gRPC" in project.loci("search", "gRPC").stdout


def test_note_all_sessions_puts_idle_talk_on_head(project):
    project.git("config", "loci.noteAllSessions", "true")
    session = project.agent(
        "Should we move to gRPC?", "No, because the proxy cannot stream trailers."
    )
    assert links(project) == {project.git("rev-parse", "HEAD"): {session}}


def test_a_transcript_that_arrives_after_its_commit_is_linked(project):
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit("Parse")
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    hidden = session.path.rename(session.path.with_suffix(".hidden"))
    commit = project.commit("Retry")
    assert commit not in links(project)
    hidden.rename(session.path)
    assert links(project)[commit] == {session.id}


def test_importing_again_changes_nothing(project):
    project.agent(WHY_RETRY, files={"client.py": module(BASE, RETRY)})
    project.session().turn(WHY_PARSE, files={"parse.py": PARSE}).bash(
        "git add -A && git commit -m Both"
    )
    project.loci("index")
    tip = project.git("rev-parse", "refs/notes/loci")
    project.loci("index", "--rebuild")
    project.sh("rm -r .git/loci")
    project.loci("index")
    assert project.git("rev-parse", "refs/notes/loci") == tip


@pytest.mark.parametrize(
    "name", ["données é/再試行.py", 'a "quoted"\tname.py', "-dash.py", "a:b.py"]
)
def test_unusual_paths(project, name):
    session = project.agent(WHY_RETRY, files={name: RETRY})
    commit = project.commit("Add")
    assert links(project) == {commit: {session}}
    assert sessions(project.json("context", "--", f"{name}:3")) == [session]


def test_the_users_diff_settings_change_nothing(project):
    for setting in ("diff.noprefix", "diff.mnemonicPrefix", "log.showSignature", "log.follow"):
        project.git("config", setting, "true")
    project.git("config", "color.ui", "always")
    project.git("config", "diff.external", "false")
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit("Add")
    assert links(project) == {commit: {session}}


def test_a_file_written_through_a_here_document_is_linked(project):
    session = project.session().turn(WHY_RETRY).bash(f"cat > retry.py <<'EOF'\n{RETRY}EOF")
    commit = project.commit("Add")
    assert links(project) == {commit: {session.id}}
    assert sessions(project.json("context", "retry.py:3")) == [session.id]


def test_code_dictated_to_an_unrecorded_subagent_is_linked_but_quoted_code_is_not(project):
    def dictate(prompt, code):
        task = {"prompt": f"{prompt}\n```python\n{code}```"}
        return project.session().turn(prompt).tool("Task", task, "Done").id

    author = dictate(WHY_RETRY, RETRY)
    written = project.commit("Add", {"client.py": module(BASE, RETRY)})
    dictate("Review this, because it may hide errors.", RETRY)
    project.commit("Move", {"client.py": BASE, "retry.py": RETRY})
    assert links(project) == {written: {author}}


def edit_part(session, path, old, new):
    """An Edit call with nothing but its two strings."""
    project = session.project
    project.write(path, project.read(path).replace(old, new, 1))
    arguments = {"file_path": str(project.root / path), "old_string": old, "new_string": new}
    return session.tool("Edit", arguments, "Updated").id


def test_an_edit_of_part_of_a_line_is_linked(project):
    session = project.session().turn("Use port 8443, because the load balancer listens there.")
    edit_part(session, "client.py", "443", "8443")
    assert {project.commit("Port"): {session.id}} == links(project)


@pytest.mark.parametrize("squashed", [False, True])
def test_a_small_guard_beside_a_larger_change_is_linked(project, squashed):
    guarded = BASE.replace("    return open", "    if not host:\n        return 0\n    return open")
    guard = project.agent("Skip empty hosts, because DNS hangs.", files={"client.py": guarded})
    if squashed:
        project.commit("Guard")
    retry = project.agent(WHY_RETRY, files={"client.py": module(guarded, RETRY)})
    commit = project.commit("Retry")
    if squashed:
        project.loci("index")
        project.sh("rm -r .git/loci ~/.claude && git reset -q --soft HEAD~2")
        commit = project.commit("Squashed")
    assert links(project) == {commit: {guard, retry}}


def test_the_same_line_in_two_functions_goes_to_whoever_wrote_each(project):
    function = "def {0}():\n    rows = load()\n    return count_{0}(rows)\n".format
    project.commit("By hand", {"report.py": module(function("daily"), function("weekly"))})
    authors = {}
    for name in ("daily", "weekly"):
        session = project.session().turn(f"Cache the {name} rows, because loading is slow.")
        cached = function(name).replace("load()", "load_cached()")
        authors[name] = edit_part(session, "report.py", function(name), cached)
    project.commit("Cache")
    project.loci("index")
    for name, session in authors.items():
        assert sessions(project.json("context", f"report.py:{name}")) == [session]


def test_a_branch_squashed_months_later_is_found(project, tmp_path):
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit("Retry")
    project.loci("index")
    later = "2026-05-01T12:00:00Z"
    project.sh(f"GIT_COMMITTER_DATE={later} git commit -q --amend --date={later} -m Squashed")
    clone = project.clone(tmp_path / "clone")
    assert linked(clone) == links(clone) == {clone.git("rev-parse", "HEAD"): {session}}
