import click

from gitmem.errors import UsageError


@click.command("help")
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.pass_context
def command(context: click.Context, words: tuple[str, ...]) -> None:
    """Explain git loci, or one of its commands."""
    context = context.find_root()
    for word in words:
        group = context.command
        found = group.get_command(context, word) if isinstance(group, click.Group) else None
        if found is None:
            raise UsageError(f"no such command: {' '.join(words)}", "see `git loci -h`")
        context = click.Context(found, parent=context, info_name=word)
    click.echo(context.get_help())
