"""What the commands that write or change memories share: text, options and output."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import notice
from gitmem.cli.render import memory_lines, paragraphs
from gitmem.errors import LociError, UsageError

if TYPE_CHECKING:
    from gitmem.curate.edit import Curated
    from gitmem.workspace import Workspace

ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)

_MOST_BYTES = 2**20
# Not lines that start with "#", since a runbook has such lines of its own.
_SCISSORS = "# ------------------------ >8 ------------------------"
_GUIDE = f"""

{_SCISSORS}
# Write the memory above this line. Its first paragraph is what queries show; details may follow.
# An empty text changes nothing.
"""


def from_stdin() -> str:
    content = sys.stdin.buffer.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise UsageError("the text on standard input is over a megabyte", "a memory is a few lines")
    return _decoded(content)


def from_editor(workspace: "Workspace", text: str = "") -> str:
    """In the editor that git would use."""
    editor = workspace.repo.attempt("var", "GIT_EDITOR").stdout.decode(errors="replace").strip()
    if not editor:
        raise LociError("no editor is set", "set core.editor, or give the text as an argument")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "LOCI_MEMORY.md")
        file.write_text(text + _GUIDE, encoding="utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$@"', editor, file]).returncode:
            raise LociError(f"the editor {editor} failed, so nothing was changed")
        return _decoded(file.read_bytes()).partition(_SCISSORS)[0]


@contextmanager
def handing_back(typed: str | None) -> Iterator[None]:
    """If what was typed into an editor cannot be stored, print it: there is no other copy."""
    try:
        yield
    except LociError:
        if typed and typed.strip():
            notice(f"your text was not stored:\n{typed.strip()}")
        raise


def curated_lines(result: "Curated") -> Iterator[str]:
    return paragraphs(memory_lines(memory, indent="") for memory in result.memories)


def _decoded(content: bytes) -> str:
    is_utf16 = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8")
    except UnicodeDecodeError as error:
        raise UsageError(
            f"the text is not {error.encoding.upper()}, at byte {error.start}"
        ) from None
