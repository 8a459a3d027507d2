"""Turning a failure into one line and an exit status."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.cli.output import report_error
from gitmem.errors import LociError, UsageError


@contextmanager
def exit_on_failure() -> Iterator[None]:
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
    """Keep the final flush from complaining."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
