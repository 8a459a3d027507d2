"""The entry point."""

import gc
import os
import sys


def main() -> None:
    # Start-up is most of a query. Collecting garbage during imports would be a fifth of it, and
    # no command has the work for numpy's pool of threads.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from gitmem.cli.group import cli
        from gitmem.cli.output import allow_any_encoding

        allow_any_encoding()
        cli(prog_name="git loci", complete_var="_GIT_LOCI_COMPLETE")
    except KeyboardInterrupt:
        sys.exit("error: interrupted")
    except SystemExit as ending:
        if ending.code:
            raise
        # All is flushed and closed, and taking the interpreter apart would add a twentieth.
        os._exit(0)
