import json
import os
import pty
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from gitmem.cli.group import SECTIONS
from tests.support.code import RETRY, WHY_RETRY

HEAVY = {"pygit2", "numpy", "usearch", "model2vec", "tree_sitter", "tokenizers", "mcp", "aiohttp"}


@pytest.fixture
def explained(project):
    project.agent(f"{WHY_RETRY[:-1]} \x1b]0;owned\x07 of ours.", files={"retry.py": RETRY})
    project.commit()
    project.loci("init", "--no-hooks")
    return project


def imported(project, *args):
    command = [sys.executable, "-X", "importtime", "-m", "gitmem", *args]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def on_a_terminal(project, *args, **env):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"} | env
    subprocess.run(["git", "loci", *args], cwd=project.root, stdout=theirs, env=env)
    output = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return output


def test_help_fits_a_screen_and_loads_no_command(project):
    lines = project.git("loci", "-h").splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    modules = imported(project, "-h")
    assert "gitmem.cli.main" in modules
    assert not modules & {*HEAVY, "gitmem.workspace", "gitmem.cli.commands"}


def test_every_command_is_listed_and_has_help(project):
    listed = [name for commands in SECTIONS.values() for name in commands]
    modules = (Path(__file__).parents[2] / "gitmem/cli/commands").glob("[!_]*.py")
    loaded = [import_module(f"gitmem.cli.commands.{module.stem}") for module in modules]
    defined = {c for m in loaded for c in vars(m).values() if isinstance(c, click.Command)}
    below = {c for group in defined for c in getattr(group, "commands", {}).values()}
    assert sorted(listed) == sorted(command.name for command in defined - below)
    for name in listed:
        assert project.loci("help", name).stdout.startswith(f"Usage: git loci {name}")


def test_a_repeated_query_and_an_idle_index_load_nothing_heavy(explained):
    explained.loci("context", "retry.py:3")
    assert not imported(explained, "context", "retry.py:3") & HEAVY
    idle = imported(explained, "index")
    assert not idle & {
        *HEAVY,
        "gitmem.ingest.linking.linker",
        "gitmem.redact",
        "gitmem.hooks.agents",
    }


def test_misuse_is_one_line_with_a_hint(project):
    assert project.loci("contxt", status=2).stderr == (
        "error: no such command: contxt\nhint: did you mean context?\n"
    )
    assert project.loci("show", status=2).stderr.endswith("hint: see `git loci show -h`\n")


def test_colour_only_on_a_terminal_and_never_from_a_memory(explained):
    coloured = on_a_terminal(explained, "context", "retry.py:3")
    assert "\x1b[" in coloured
    assert "\x1b]" not in coloured
    assert "\x1b" not in on_a_terminal(explained, "context", "retry.py:3", NO_COLOR="1")
    assert "\x1b" not in on_a_terminal(explained, "context", "retry.py:3", TERM="dumb")
    assert "\x1b" not in explained.git("loci", "context", "retry.py:3")
    explained.git("config", "color.ui", "never")
    assert "\x1b" not in on_a_terminal(explained, "context", "retry.py:3")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("call", ["context retry.py:3", "index --json", "completion bash"])
def test_output_that_cannot_be_written_is_one_error(explained, call):
    told = explained.sh(f"unset PYTHONUNBUFFERED; git loci {call} 2>&1 >/dev/full || echo $?")
    assert told == "error: cannot write the output: [Errno 28] No space left on device\n1"


def test_the_margin_keeps_its_shape_in_ascii(explained):
    wide = explained.git("loci", "blame", "retry.py")
    narrow = explained.sh("PYTHONIOENCODING=ascii git loci blame retry.py")
    assert "\n1 | def retry" in narrow
    assert list(map(len, narrow.splitlines())) == list(map(len, wide.splitlines()))


def test_a_reader_that_leaves_early_causes_no_complaint(explained):
    explained.commit("Long", {"long.txt": "line\n" * 20_000})
    assert explained.sh("{ git loci blame long.txt | head -n 1 >/dev/null; } 2>&1") == ""


COMPLETIONS = {
    "bash": 'eval "$(git loci completion bash)"; words=(git loci context --li); cword=3;'
    ' _git_loci; echo "${COMPREPLY[@]}"',
    "zsh": 'eval "$(git loci completion zsh)"; words=(loci context --li); CURRENT=3;'
    " compadd() { print -r -- ${(P)2} }; _git-loci",
    "fish": "git loci completion fish | source; complete -C 'git loci context --li'",
}


@pytest.mark.parametrize("shell", COMPLETIONS)
def test_shell_completion(project, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    assert project.run(shell, "-c", COMPLETIONS[shell]).split()[0] == "--limit"


def test_completing_a_command_loads_none(project):
    asked = {"_GIT_LOCI_COMPLETE": "bash_complete", "COMP_WORDS": "loci pr", "COMP_CWORD": "1"}
    _, replies, imports = outcome(project, "-v", "-m", "gitmem", **asked)
    assert replies.split() == [b"plain,prune", b"plain,prime", b"plain,proxy"]
    assert b"gitmem.cli.group" in imports and b"gitmem.cli.commands" not in imports


def test_the_demo_runs_the_pipeline_and_leaves_nothing(project, home):
    output = project.loci("demo").stdout
    assert "with_retries  backoff.py" in output
    assert "all 200 workers" in output.partition("git loci context")[2].partition("Reasons for")[0]
    assert "lists a new charge" in output.partition("been tried?")[2].partition("\n# ")[0]
    assert "Decisions" in output.partition("git loci context .")[2]
    assert [path.name for path in home.iterdir()] == [".gitconfig"]
    assert not (project.root / ".git/loci").exists()


def test_the_readmes_picture_shows_what_the_demo_prints(project):
    picture = ElementTree.parse(Path(__file__).parents[2] / "docs/context.svg").getroot()
    command, _, shown = "".join(picture.itertext()).strip().partition("\n")
    printed = project.sh("TZ=UTC git loci demo").partition(command)[2].partition("\n# ")[0]
    assert shown.split() == printed.split()


def test_a_file_filter_refuses_a_symbol(explained):
    for verb in ("search", "recall"):
        result = explained.loci(verb, "--file", "retry.py:retry", "uploads", status=2)
        assert "git loci context retry.py:retry" in result.stderr


def outcome(project, *command, **env):
    done = subprocess.run(
        [sys.executable, *command], cwd=project.root, capture_output=True, env=os.environ | env
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_narrow_encoding_stops_no_answer_and_json_stays_utf8(project, encoding):
    project.agent(f"{WHY_RETRY[:-1]} in 東京.", files={"retry.py": RETRY})
    project.commit()
    project.loci("init", "--no-hooks")
    call = ("-m", "gitmem", "context", "retry.py:3")
    status, text, _ = outcome(project, *call, PYTHONIOENCODING=encoding)
    assert status == 0
    assert b"said by Test User" in text
    as_json = outcome(project, *call, "--json", PYTHONIOENCODING=encoding)
    assert as_json == outcome(project, *call, "--json")
    assert not as_json[1].isascii()


def test_json_holds_the_notices_of_a_result_that_has_no_such_field(explained):
    explained.git("config", "loci.model", "no/such-model")
    result = explained.loci("search", "uploads", "--json")
    (notice,) = json.loads(result.stdout)["notices"]
    assert "keywords only" in notice and notice in result.stderr
