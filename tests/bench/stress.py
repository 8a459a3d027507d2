"""The long stress run: python -m tests.bench.stress [--small-disk FOLDER]

With a folder on a file system of its own, such as a tmpfs, that one is filled again and again.
"""

import argparse
import contextlib
import os
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support import stress
from tests.support.project import Project

CONFIG = "[user]\nname = Test User\nemail = test@example.invalid\n[loci]\nmodel = none\n"
LARGEST_SMALL_DISK = 2**29


class Ballast:
    """A file that now and then takes all the space there is."""

    def __init__(self, path):
        self.path, self.times = path, 0

    def shift(self):
        if self.path.exists():
            self.path.unlink()
        elif random.random() < 0.1:
            self.times += 1
            with contextlib.suppress(OSError), self.path.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=16)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--pause", type=float, default=0.4, help="mean seconds between kills")
    parser.add_argument("--small-disk", type=Path)
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_SMALL_DISK:
        parser.error("--small-disk will be filled, so it must hold no more than 512 MiB")

    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory(dir=options.small_disk) as work,
    ):
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, GIT_CONFIG_NOSYSTEM="1")
        Path(home, ".gitconfig").write_text(CONFIG)
        ballast = Ballast(Path(work, "ballast"))
        scene = stress.run(
            Project.create(Path(work, "project")),
            Path(home),
            writers=options.writers,
            kills=options.kills,
            pause=options.pause,
            between_kills=ballast.shift if options.small_disk else lambda: None,
        )
        ballast.path.unlink(missing_ok=True)
        outcome = stress.audit(*scene)

    print(f"{options.writers} writers, {options.kills} kills, disk filled {ballast.times} times")
    print(f"{outcome.acknowledged} writes acknowledged, {outcome.syncs} syncs")
    print(f"lost {len(outcome.lost)}, leaked {len(outcome.leaked)}, crashes {len(outcome.crashes)}")
    kinds = Counter(re.sub(r"/\S+|[0-9a-f]{16,}", "...", m) for m in outcome.failures.elements())
    for message, count in kinds.most_common():
        print(f"{count:6} {message[:160]}")
    print(*outcome.crashes, f"{time.monotonic() - started:.0f} s", sep="\n")
    return bool(outcome.lost or outcome.leaked or outcome.crashes or not outcome.acknowledged)


if __name__ == "__main__":
    sys.exit(main())
