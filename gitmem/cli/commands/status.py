from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.admin.status import HarnessStatus, Status


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """Show what is set up, and how much is known."""
    from gitmem.admin.status import status

    run(status, as_json, _lines)


def _lines(status: "Status") -> Iterator[str]:
    noted = status.memories - status.local_memories
    rows = {
        "Capture": "on" if status.enabled else "off; run `git loci init`",
        "Notes": f"{counted(noted, 'memory', 'memories')} on {counted(status.commits, 'commit')}",
        "Journal": f"{counted(status.exchanges, 'exchange')},"
        f" and {counted(status.local_memories, 'local memory', 'local memories')}",
        "Agents": "; ".join(map(_harness, status.harnesses)) or "no sessions found",
        "Git hooks": ", ".join(status.hooks) or "none",
        "Agent hooks": ", ".join(status.agent_hooks) or "none; see `git loci docs agents`",
        "Model": status.model or "none, so search uses keywords only; see `git loci model`",
    }
    return (join(style(f"{label:<13}", dim=True), value) for label, value in rows.items())


def _harness(harness: "HarnessStatus") -> str:
    parts = [f"{harness.name}: {counted(harness.sessions, 'session')}"]
    if harness.unread:
        parts.append(f"{harness.unread:,} with more to read")
    if harness.skipped_lines:
        parts.append(f"{counted(harness.skipped_lines, 'line')} skipped")
    return ", ".join(parts)
