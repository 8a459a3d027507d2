import json
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.hooks import agent_settings, agents
from tests.support.project import Project

THEIRS = {
    "model": "größer",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done // now"}]}],
        "PreToolUse": [],
    },
    "limit": 1.0,
}
PRETTY = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"
LAYOUTS = {
    "pretty": PRETTY,
    "tabs": json.dumps(THEIRS, indent="\t"),
    "one line": json.dumps(THEIRS, separators=(",", ":")),
    "windows": "\ufeff" + PRETTY.replace("\n", "\r\n"),
    "no hooks": '{\n    "limit": 1e3,\n    "url": "a\\/b"\n}\n\n',
    "empty hooks": '{\n  "hooks": { }\n}',
    "repeated key": '{"hooks": {"Stop": 1}, "hooks": {}}',
    "empty object": "{\n}\n",
    "blank": " \n",
    "nothing": "",
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude" / "settings.json"


def hook(project, verb, name="claude", **options):
    return project.loci("hook", verb, "--harness", name, **options)


def commands(file, event):
    groups = json.loads(file.read_bytes())["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


def files(home):
    ours = home / ".local"
    return {path for path in home.rglob("*") if not path.is_relative_to(ours)}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_settings_come_back_byte_for_byte(project, settings, text):
    settings.write_bytes(text.encode())
    hook(project, "install")
    hooked = settings.read_bytes()
    assert commands(settings, "Stop")[-1] == agent_settings.command("claude", "stop")
    hook(project, "install")
    assert settings.read_bytes() == hooked
    hook(project, "uninstall")
    assert settings.read_bytes() == text.encode()


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_our_entries_follow_the_files_layout(project, settings, indent, newline):
    def laid_out(value):
        return ("\ufeff" + json.dumps(value, indent=indent).replace("\n", newline)).encode()

    settings.write_bytes(laid_out(THEIRS))
    hook(project, "install")
    assert settings.read_bytes() == laid_out(json.loads(settings.read_bytes()))
    assert commands(settings, "Stop")[0] == "say done // now"


values = st.recursive(
    st.none() | st.integers() | st.text('"\\,:{}[] /*é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a,"), inner, max_size=2),
    max_leaves=5,
)
events = st.dictionaries(st.sampled_from(["AfterAgent", "Other"]), st.lists(values, max_size=2))


@given(
    st.fixed_dictionaries({}, optional={"a": values, "hooks": events, "z": values}),
    st.sampled_from([None, 0, 3, "\t"]),
    st.sampled_from(["\n", "\r\n", "\r", " // a, b\n"]),
)
def test_removing_reverses_adding(value, indent, newline):
    spec = agents.AgentHooks("gemini").spec
    text = json.dumps(value, indent=indent).replace("\n", newline)
    hooked, empties = agent_settings.with_entries(text, spec)
    assert agent_settings.our_entries(hooked, spec) == agent_settings.wanted_entries(spec)
    assert agent_settings.without_entries(hooked, spec, empties) == text


def test_later_changes_survive_removal(project, settings):
    hook(project, "install")
    value = json.loads(settings.read_text()) | {"theme": "dark"}
    value["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    value["hooks"]["PreToolUse"].append({"hooks": [{"command": "lint"}]})
    settings.write_text(json.dumps(value, indent=2))
    hook(project, "uninstall")
    stop, lint = [{"hooks": [{"command": "mine"}]}], [{"hooks": [{"command": "lint"}]}]
    left = {"hooks": {"PreToolUse": lint, "Stop": stop}, "theme": "dark"}
    assert settings.read_text() == json.dumps(left, indent=2)


def test_a_link_and_a_mode_are_kept(project, settings, home):
    real = home / "dotfiles.json"
    real.write_text(PRETTY)
    real.chmod(0o600)
    settings.symlink_to(real)
    hook(project, "install")
    assert settings.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert "agent.sh" in real.read_text() and str(home) not in real.read_text()


def test_a_failed_write_leaves_the_file_whole(project, settings, monkeypatch):
    def full(source, target, replace=os.replace):
        if target == settings:
            raise OSError(28, "No space left on device")
        replace(source, target)

    settings.write_text(PRETTY)
    monkeypatch.setattr(os, "replace", full)
    assert "No space left" in hook(project, "install", status=1).stderr
    assert settings.read_text() == PRETTY and os.listdir(settings.parent) == [settings.name]


@pytest.mark.parametrize(
    "content",
    [
        *(b'{"a": 1,}', b'{"a": 1} // note', b"[]", b'{"a": NaN}', b'{"hooks": []}'),
        *(b'{"hooks": {"Stop": {}}}', "{}".encode("utf-16"), b"[" * 100_000),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_what_does_not_parse_is_refused_before_anything_changes(project, settings, home, content):
    settings.write_bytes(content)
    refused = project.loci("init", "--agent", "codex", "--agent", "claude", status=1)
    assert str(settings) in refused.stderr and "left alone" in refused.stderr
    assert settings.read_bytes() == content and not (home / ".codex").exists()
    assert project.git("config", "loci.enabled", check=False) == ""


@pytest.mark.parametrize("name", agents.hook_specs())
def test_every_agent_is_hooked_and_left_as_it_was(project, home, name):
    before = files(home)
    assert project.json("init", "--no-hooks", "--agent", name)["agent_hooks"] == [name]
    assert project.json("status")["agent_hooks"] == [name]
    added = (path for path in files(home) - before if path.is_file())
    skill, written = sorted(added, key=lambda path: path.name)
    assert skill.name == "SKILL.md"
    assert str(home) not in written.read_text() and "@" not in written.read_text()
    assert project.git("status", "--porcelain", "--ignored") == ""
    project.loci("uninstall")
    assert files(home) == before and agents.installed() == ()


def test_a_plugin_of_the_same_name_is_not_ours_to_touch(project, home):
    plugin = home / ".pi/agent/extensions/git-loci.js"
    plugin.parent.mkdir(parents=True)
    plugin.write_text("// mine")
    hook(project, "install", "pi", status=1)
    hook(project, "uninstall", "pi")
    assert plugin.read_text() == "// mine"


def test_only_agents_have_hooks(project):
    assert "choose from claude, cline, codex" in hook(project, "install", "jsonl", status=2).stderr


def test_hooks_stay_until_their_last_repository_leaves(project, tmp_path):
    other = Project.create(tmp_path / "other")
    project.loci("init", "--agent", "claude")
    other.loci("init")
    assert str(other.root) in project.loci("uninstall").stderr
    assert agents.installed() == ("claude",)
    assert "removed the claude hooks" in other.loci("uninstall").stderr
    assert agents.installed() == ()


@pytest.mark.parametrize("text", [None, "", "# Rules", "\ufeff# Rules\r\n\r\nBe kind.\r\n"])
def test_agents_md_gains_one_section_and_loses_it(project, text):
    file = project.root / "AGENTS.md"
    if text is not None:
        file.write_bytes(text.encode())
    for _ in range(2):
        project.loci("init", "--no-hooks", "--agents-md")
    written = project.read("AGENTS.md")
    assert written.startswith(text or "") and written.count("git loci prime") == 1
    assert written.count("\r\n") in (0, written.count("\n"))
    project.loci("uninstall")
    assert (project.read("AGENTS.md") if file.exists() else None) == text


def test_a_section_that_came_with_the_clone_stays(project, tmp_path):
    project.loci("init", "--no-hooks", "--agents-md")
    project.commit()
    clone = project.clone(tmp_path / "clone", notes=False)
    clone.loci("init", "--no-hooks", "--agents-md")
    clone.loci("uninstall")
    assert clone.git("status", "--porcelain") == ""


def test_agents_md_is_not_written_through_a_link_that_leaves_the_project(project, home):
    (project.root / "AGENTS.md").symlink_to(home / "notes")
    assert "no file of this project" in project.loci("init", "--agents-md", status=1).stderr
    assert not (home / "notes").exists()


@pytest.mark.parametrize(
    ("name", "off", "on"),
    [
        ("claude", {"disableAllHooks": True}, {"disableAllHooks": False}),
        ("gemini", {"hooksConfig": {"enabled": False}}, {"hooksConfig": 0}),
    ],
)
def test_hooks_that_the_agent_will_not_run_are_pointed_out(project, name, off, on):
    path = Path(agents.AgentHooks(name).spec.path)
    path.parent.mkdir(exist_ok=True)
    for value in (off, on):
        path.write_text(json.dumps(value))
        said = project.loci("hook", "install", "--harness", name).stderr
        assert ("runs no hooks" in said) == (value is off)
        assert json.loads(path.read_text()).items() >= value.items()
