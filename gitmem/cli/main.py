"""The entry point."""

import atexit
import gc
import os
import sys


def main() -> None:
    # Start-up is most of a query. Collecting garbage during imports and at exit is a fifth of it,
    # and no command has the work for numpy's pool of threads.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _dispatch()
    except KeyboardInterrupt:
        sys.exit("error: interrupted")


def _dispatch() -> None:
    from gitmem.cli import output, shortcuts

    output.allow_any_encoding()
    if shortcuts.answer(sys.argv[1:]):
        # All is flushed and closed, and taking the interpreter apart would add a twentieth.
        os._exit(0)

    from gitmem.cli.group import cli

    cli(prog_name="git loci", complete_var="_GIT_LOCI_COMPLETE")
