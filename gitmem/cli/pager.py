"""Showing long output in the pager that git would use."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

# As git sets them: keep colours, and leave the text on the screen.
_DEFAULTS = {"LESS": "FRX", "LV": "-c"}
_CANNOT_RUN = (126, 127)


def show(text: str) -> None:
    """Write text to the terminal, through the pager if it has more lines than the screen."""
    is_long = text.count("\n") >= shutil.get_terminal_size().lines
    command = _git_pager() if is_long else ""
    if command in ("", "cat") or _run(command, text) in _CANNOT_RUN:
        sys.stdout.write(text)
        sys.stdout.flush()


def _git_pager() -> str:
    """Return the pager's command. Git weighs `--no-pager`, GIT_PAGER, `core.pager` and PAGER."""
    with suppress(OSError):
        asked = subprocess.run(["git", "var", "GIT_PAGER"], capture_output=True)
        command = os.fsdecode(asked.stdout).strip()
        # Git names `less` even where it is not installed.
        return "" if command in ("less", "pager") and not shutil.which(command) else command
    return ""


def _run(command: str, text: str) -> int:
    """Run the pager until the user leaves it, and return its exit status."""
    content = text.encode(sys.stdout.encoding, sys.stdout.errors or "replace")
    # Ctrl-C is for the pager. If we left first, it would fight the shell for the terminal.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(
            command, shell=True, input=content, env=_DEFAULTS | os.environ
        ).returncode
    finally:
        signal.signal(signal.SIGINT, before)
