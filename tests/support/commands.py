"""A call of every command, for tests that must leave none out."""

import click

from gitmem.cli.group import cli

FIRST, SECOND, PROPOSAL = "a" * 16, "b" * 16, "c" * 16
"""The ids that the calls name. The file is client.py, with `send`, and the room is `net`."""

READING = [
    *("context client.py", "context client.py:2 --full", "context client.py:send --as-of now"),
    *("search retry", "search retry --as-of now", f"show {FIRST}", f"show {PROPOSAL}"),
    *("blame client.py", "history client.py:send", "log", "log --format markdown", "inbox"),
    *("inbox --rejected", "rooms", "rooms net", "walk", "walk net", "diff --since 2026-01-01"),
    *("prune", "pack retry --at client.py:send", "prime", "recall", "recall retry"),
    *("recall --session s1", "code find send", "code overview", "code usages send"),
    *(f"graph {FIRST}", "graph client.py --mermaid", "status", "model", "distill --dry-run"),
    *("doctor", "eval questions.jsonl", "sync --dry-run", f"forget {FIRST} --dry-run", "docs"),
    *("export --format markdown", "export --format html", "export -o all.json"),
]
WRITING = [
    *("index", "import all.json", f"remember Retry. --at client.py:2 --link {FIRST} --room net"),
    *(f"pin {FIRST}", f"unpin {FIRST}", f"edit {FIRST} Twice.", f"link {FIRST} {SECOND}"),
    *(f"unlink {FIRST} {SECOND}", f"confirm {FIRST} --at client.py:send", "rooms net --rename web"),
    *(f"inbox reject {PROPOSAL} --reason No.", f"inbox approve {PROPOSAL}", "inbox leave --all"),
    *(f"prune {SECOND} --apply", f"restore {SECOND}", "sync", f"forget {FIRST}"),
    *(f"restore {FIRST}", "gc", "hook install", "hook uninstall", "init --no-hooks", "uninstall"),
]


def all_commands(command=cli, path=""):
    """Yield the name and the click object of each command and subcommand, hidden ones too."""
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), f"{path} {name}".strip())


def name_of(call):
    """Return the command or subcommand that a call runs."""
    return max((name for name, _ in all_commands() if f"{call} ".startswith(f"{name} ")), key=len)
