"""Writes the reference pages from the commands' help and the harnesses' docstrings.

`make docs` runs it.
"""

import inspect
from pathlib import Path

import click

from gitmem.cli.group import SECTIONS, cli
from gitmem.harnesses.base import harness_names, load_harness

DOCS = Path(__file__).parents[2] / "docs"

INTRODUCTION = """\
Every command that reports takes `--json`, and then prints one JSON object on stdout. Notices and
progress go to stderr. The exit status is 0 on success, which includes finding nothing, 1 on a
failure and 2 on misuse. Paths are relative to the current directory. An id may be cut to its first
four characters. Dates take git's spellings, such as `2026-01-31` and `2 weeks ago`."""

AGENTS_INTRODUCTION = """\
Look up your agent here to see where its transcripts are read from, where its hooks go, and how that
was tested. Each heading is a name that `index --harness` takes. So do `init --agent` and
`hook install --harness`, except `jsonl` and `vscode`, which have no hooks of their own.
`git loci index` reads all of these agents, and never changes their transcripts.

"`make e2e` drives" means that the real program runs on Linux against a scripted model:

- **Reading.** The agent fails one edit, makes two, and commits. `context` must then give the reason
  for each.
- **Hooks.** The end of a turn must get its exchange indexed. The next session must be given the
  briefing, and the reason once when it edits the same function. None of that text may be captured
  again.

A subagent at work is recorded from each of these programs but pi, which has none. Cursor's is made
up, and VS Code's has no test.

No agent is run interactively. So the tests of plan hand-overs, buttons, answers to questions and
words typed in mid-turn are made up. They follow the makers' packages or source, except for Cursor,
the Codex app and Conductor, where they follow what others have published.
"""


def helps(parent, name):
    """The path and help of a command, and of those below it."""
    command = parent.command.get_command(parent, name)
    if not command.hidden:
        context = click.Context(command, parent=parent, info_name=name)
        yield context.command_path, context.get_help()
        if isinstance(command, click.Group):
            for child in command.list_commands(context):
                yield from helps(context, child)


def sections():
    root = click.Context(cli, info_name="git loci", terminal_width=96, help_option_names=[])
    for title, names in SECTIONS.items():
        yield title, [entry for name in names for entry in helps(root, name)]


def markdown():
    parts = ["# Commands", "<!-- Written by `make docs`. -->", INTRODUCTION]
    for title, commands in sections():
        parts.append(f"## {title}")
        parts += [f"### {path}\n\n```text\n{text}\n```" for path, text in commands]
    return "\n\n".join(parts) + "\n"


def man_page():
    def escaped(text):
        lines = text.replace("\\", r"\e").replace("-", r"\-").split("\n")
        return "\n".join(rf"\&{line}" if line.startswith((".", "'")) else line for line in lines)

    parts = [
        '.TH GIT-LOCI 1 "" "git loci" "Git Manual"',
        ".SH NAME\ngit-loci \\- why is this code so?",
        ".SH SYNOPSIS\n.B git loci\n.I command\n[options]",
        f".SH DESCRIPTION\n{escaped(inspect.cleandoc(cli.help))}",
        f".PP\n{escaped(INTRODUCTION)}\n.PP\n`git loci docs` prints the rest of the manual.",
    ]
    for title, commands in sections():
        parts.append(f".SH {title.upper()}")
        parts += [f".SS {path}\n.nf\n{escaped(text)}\n.fi" for path, text in commands]
    return "\n".join(parts) + "\n"


def supported_agents():
    parts = ["# Supported agents", "<!-- Written by `make docs`. -->", AGENTS_INTRODUCTION]
    parts += [f"## {name}\n\n{load_harness(name).__doc__.strip()}" for name in harness_names()]
    return "\n\n".join(parts) + "\n"


GENERATED = {
    "commands.md": markdown,
    "supported-agents.md": supported_agents,
    "git-loci.1": man_page,
}

if __name__ == "__main__":
    for name, write in GENERATED.items():
        (DOCS / name).write_text(write())
