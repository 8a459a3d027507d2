"""The root command: the list of all commands, finding one, and reporting its failure."""

import os
import sqlite3
import sys
from importlib import import_module
from typing import Any

import click

from gitmem.cli.options import PRUNE_FORGET_GC, SEARCH_RECALL_PACK
from gitmem.cli.output import notice, report_error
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
# A command is in the module of its name in `commands/`, unless it is listed under another here.
_HOUSED_IN = {
    "history": "log",
    "memories": "remember edit link unlink pin unpin confirm restore",
    "rooms": "walk prune diff",
    "export": "import",
    "agents": "pack prime mcp proxy lsp",
    "setup": "init index status model doctor gc uninstall",
    "learn": "demo docs help completion",
}
_MODULES = {name: module for module, names in _HOUSED_IN.items() for name in names.split()}
_NAMES = [name for commands in SECTIONS.values() for name in commands]


class _LazyGroup(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _NAMES:
            module = import_module(f"gitmem.cli.commands.{_MODULES.get(cmd_name, cmd_name)}")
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

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        """Complete a command's name. Click would import each command for its summary."""
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name) for name in _NAMES if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn its failure into one line on stderr and an exit status."""
        on_long_wait.set(notice)
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except BrokenPipeError:  # The reader has left, as `head` does.
            _abandon_output()
            sys.exit(0)
        except LociError as error:
            failure = error
        except click.UsageError as error:
            hint = f"see `{(error.ctx or ctx).command_path} -h`"
            failure = UsageError(error.format_message(), hint)
        except (OSError, sqlite3.Error) as error:
            failure = _blamed(error)
        except MemoryError:
            failure = LociError("there is not enough memory for this")
        except KeyboardInterrupt:
            failure = LociError("interrupted")
        report_error(failure)
        sys.exit(2 if isinstance(failure, UsageError) else 1)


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


def _blamed(error: Exception) -> LociError:
    """Return the error as one of the output if that cannot be flushed, or else of the stores."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        _abandon_output()
        return LociError(f"cannot write the output: {error}")
    return LociError(str(error), "run `git loci doctor`")


def _abandon_output() -> None:
    """Point stdout at /dev/null, so that the flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
