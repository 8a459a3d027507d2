"""Timing whole processes."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    """With that of the children that it waited for."""
    megabytes: float

    def __str__(self):
        return f"{self.wall:.3f} s, {self.cpu:.3f} s CPU, {self.megabytes:.0f} MB"


def cost(command, directory, env=None, stdin=b""):
    start = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=directory,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    process.stdin.write(stdin)
    process.stdin.close()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    wall = time.perf_counter() - start
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
