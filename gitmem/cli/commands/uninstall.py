import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run


@click.command("uninstall")
@json_option
def command(as_json: bool) -> None:
    """Undo `init`. Your own hooks are put back; the notes and the journal stay."""
    from gitmem.admin.setup import uninstall

    run(uninstall, as_json, lambda _: ["Capture is off. The notes and the journal are kept."])
