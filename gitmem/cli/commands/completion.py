import click

from gitmem.shipped import shipped_folder


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes `git loci` in a shell.

    \b
    bash:  eval "$(git loci completion bash)"
    zsh:   eval "$(git loci completion zsh)"
    fish:  git loci completion fish | source
    """
    click.echo((shipped_folder("hooks") / "completion" / f"git-loci.{shell}").read_text(), nl=False)
