"""Progress bars."""

import io
import sys

import pytest

from gitmem.cli.output import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_shows_only_on_a_terminal_and_is_erased_when_done(monkeypatch, is_terminal):
    screen = io.TextIOWrapper(io.BytesIO(), line_buffering=True)
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    assert list(progress(range(30), "Counting")) == list(range(30))
    shown = screen.buffer.getvalue().decode()
    assert ("30/30" in shown and shown.endswith("\n\x1b[A\x1b[K")) if is_terminal else not shown
