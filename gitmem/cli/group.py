"""The group of all commands: finding one, and the overview."""

from importlib import import_module
from typing import Any

import click

from gitmem.cli.catalogue import SECTIONS
from gitmem.cli.failures import exit_on_failure
from gitmem.errors import UsageError

_NAMES = [name for commands in SECTIONS.values() for name in commands]


class _LazyGroup(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _NAMES:
            command: click.Command = import_module(f"gitmem.cli.commands.{cmd_name}").command
            return command
        if ctx.resilient_parsing:
            return None
        from difflib import get_close_matches

        near = " or ".join(get_close_matches(cmd_name, _NAMES))
        hint = f"did you mean {near}?" if near else "see `git loci -h`"
        raise UsageError(f"no such command: {cmd_name}", hint)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        (title, daily), *others = SECTIONS.items()
        with formatter.section(title):
            formatter.write_dl(list(daily.items()))
        with formatter.section("More"):
            formatter.write_dl([(title, ", ".join(commands)) for title, commands in others])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        with exit_on_failure():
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
    epilog="`git loci help COMMAND` explains a command; `--version` gives the version.",
)
@click.version_option(package_name="git-loci", message="git loci %(version)s")
def cli() -> None:
    """Why is this code so? Memory for coding agents, kept in git."""
