"""The root command: the list of all commands, finding one, and reporting its failure."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from gitmem.cli.output import notice, report_error
from gitmem.cli.run import PRUNE_FORGET_GC, SEARCH_RECALL_PACK
from gitmem.errors import LociError, UsageError
from gitmem.locks import on_long_wait

# Only these have summaries, so that the help fits on a screen.
_DAILY = {
    "context": "why is this file, line or symbol so?",
    "search": "find memories by words and meaning",
    "show": "one memory, with the conversation behind it",
    "blame": "a file with reasons in the margin",
    "history": "the commits that changed a symbol",
    "log": "the memories behind commits",
    "remember": "write a decision, gotcha, runbook or note",
    "sync": "share memories through a remote",
}
_MORE = {
    "Curate": "inbox edit link unlink pin unpin confirm rooms walk diff prune restore forget export"
    " import",
    "For agents": "pack prime recall code graph mcp proxy",
    "Set up": "init status index hook model distill doctor gc eval lsp completion uninstall",
    "Learn": "demo docs help",
}
SECTIONS = {"Every day": list(_DAILY)} | {title: names.split() for title, names in _MORE.items()}
# The module in `commands/` that holds each command. Only the one that is needed is imported.
MODULES = {
    "context": "context",
    "search": "search",
    "history": "blame history log",
    "show": "show",
    "memories": "remember edit link unlink pin unpin confirm restore",
    "rooms": "rooms walk prune diff",
    "inbox": "inbox",
    "forget": "forget",
    "sharing": "sync export import",
    "agents": "pack prime recall mcp proxy",
    "lsp": "lsp",
    "code": "code",
    "graph": "graph",
    "setup": "init index status model doctor gc uninstall",
    "hook": "hook",
    "distill": "distill",
    "eval": "eval",
    "learn": "demo docs help completion",
}
_NAMES = [name for commands in SECTIONS.values() for name in commands]


class _LazyGroup(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _NAMES:
            home = next(module for module, names in MODULES.items() if cmd_name in names.split())
            module = import_module(f"gitmem.cli.commands.{home}")
            command: click.Command = getattr(module, f"{cmd_name}_command")
            return command
        if ctx.resilient_parsing:
            return None
        from difflib import get_close_matches

        near = " or ".join(
            ["context"] if cmd_name == "why" else get_close_matches(cmd_name, _NAMES)
        )
        hint = f"did you mean {near}?" if near else "see `git loci -h`"
        raise UsageError(f"no such command: {cmd_name}", hint)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Every day"):
            formatter.write_dl(list(_DAILY.items()))
        with formatter.section("More"):
            formatter.write_dl([(title, ", ".join(SECTIONS[title])) for title in _MORE])

    def invoke(self, ctx: click.Context) -> Any:
        on_long_wait.set(notice)
        with _exit_on_failure():
            try:
                return super().invoke(ctx)
            except click.exceptions.NoArgsIsHelpError:
                raise
            except click.UsageError as error:
                hint = f"see `{(error.ctx or ctx).command_path} -h`"
                raise UsageError(error.format_message(), hint) from None


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=f"\b\n{SEARCH_RECALL_PACK}\n{PRUNE_FORGET_GC}",
    options_metavar="[--version]",
    subcommand_metavar="COMMAND [-h] [ARGS]...",
)
@click.version_option(package_name="git-loci", message="git loci %(version)s")
def cli() -> None:
    """Why is this code so? Memory for coding agents, kept in git."""


@contextmanager
def _exit_on_failure() -> Iterator[None]:
    """Turn a failure into one line on stderr and an exit status."""
    try:
        yield
    except BrokenPipeError:  # The reader has left, as `head` does.
        _abandon_output()
        sys.exit(0)
    except LociError as error:
        report_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (OSError, sqlite3.Error) as error:
        if _output_is_stuck():
            _abandon_output()
            report_error(LociError(f"cannot write the output: {error}"))
        else:
            report_error(LociError(str(error), "run `git loci doctor`"))
        sys.exit(1)
    except MemoryError:
        report_error(LociError("there is not enough memory for this"))
        sys.exit(1)
    except KeyboardInterrupt:
        report_error(LociError("interrupted"))
        sys.exit(1)


def _output_is_stuck() -> bool:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        return True
    return False


def _abandon_output() -> None:
    """Point stdout at /dev/null, so that the flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
