"""Many processes write, sync and meddle at once, and are killed at random. What was lost?

Run as a module, this is one of those processes: ROLE LOG. It works in the current directory.
"""

import contextlib
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gitmem.curate.remember import remember
from gitmem.errors import LociError
from gitmem.operation import operate
from gitmem.share.sync import sync

TOP = Path(__file__).resolve().parents[2]
_STOCK_NOTES = (
    "add -f -m overwritten HEAD",
    "append -m appended HEAD",
    "merge -q -s cat_sort_uniq refs/notes/other",
    "merge -q -s theirs refs/notes/other",
    "prune",
    "remove --ignore-missing HEAD",
)


class Outcome(NamedTuple):
    acknowledged: int
    lost: list[str]
    leaked: list[str]
    """Private memories that reached the remote."""
    syncs: int
    failures: Counter
    """Operations that said they had failed, by message."""
    crashes: list[str]


class Slot:
    """One role in one clone. Whenever its process is killed, another takes its place."""

    def __init__(self, role, clone, log):
        self.role, self.clone, self.log = role, clone, log
        self.start()

    def start(self):
        with self.log.with_suffix(".stderr").open("ab") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__, self.role, self.log],
                cwd=self.clone.root,
                env=os.environ | {"PYTHONPATH": str(TOP)},
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )

    def kill(self, *, with_children=True):
        """Only once it is at work: a kill during Python's start-up would prove nothing."""
        with self.process as process:
            process.stdout.readline()
            with contextlib.suppress(ProcessLookupError):
                (os.killpg if with_children else os.kill)(process.pid, signal.SIGKILL)

    def events(self, kind):
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{kind} ")]


def run(project, logs, *, writers, kills, pause, least_writes=0, between_kills=lambda: None):
    """`project` is an empty repository. Clones are made beside it."""
    chance = random.Random(kills)
    remote, clones = _set_up(project)
    roles = ["writer"] * writers + ["syncer", "syncer", "meddler", "meddler", "cramped"]
    slots = [Slot(role, clones[n % 2], logs / f"{n}.log") for n, role in enumerate(roles)]
    # Stock git has no way to recover from its own killing, so the meddlers are spared.
    victims = [slot for slot in slots if slot.role != "meddler"]
    try:
        for _ in range(kills):
            time.sleep(chance.uniform(0, 2 * pause))
            between_kills()
            victim = chance.choice(victims)
            victim.kill(with_children=chance.random() < 0.7)
            victim.start()
        deadline = time.monotonic() + 60
        while sum(len(s.events("shared")) for s in slots) < least_writes:
            assert time.monotonic() < deadline, "the writers make no progress"
            time.sleep(0.1)
    finally:
        for slot in slots:
            slot.kill()
    return remote, clones, slots


def audit(remote, clones, slots):
    """Every write must be in its own clone with no repair, and reach a new clone by syncing."""
    lost, shared, private = [], set(), set()
    for clone in clones:
        own = [slot for slot in slots if slot.clone is clone]
        written = [{id for s in own for id in s.events(kind)} for kind in ("shared", "private")]
        shared, private = shared | written[0], private | written[1]
        clone.loci("index")
        lost += sorted((written[0] | written[1]) - _ids(clone))
    # A killed push can leave a lock in the remote, which is its host's to clear.
    (remote / "refs/notes/loci.lock").unlink(missing_ok=True)
    for clone in clones:
        clone.loci("sync")
        clone.git("fsck", "--connectivity-only", "--no-dangling")
    newcomer = _clone(clones[0], remote, "newcomer")
    newcomer.loci("sync")
    errors = [slot.log.with_suffix(".stderr").read_text() for slot in slots]
    return Outcome(
        acknowledged=len(shared | private),
        lost=[*lost, *sorted(shared - _ids(newcomer))],
        leaked=sorted(private & _ids(newcomer)),
        syncs=sum(len(slot.events("synced")) for slot in slots),
        failures=Counter(message for slot in slots for message in slot.events("failed")),
        crashes=[text for text in errors if "Traceback" in text],
    )


def _set_up(project):
    project.commit("Start", {"a.py": "def a():\n    return 1\n"})
    remote = project.root.with_name("remote.git")
    project.git("clone", "-q", "--bare", ".", str(remote))
    clones = [_clone(project, remote, name) for name in ("left", "right")]
    for clone in clones:
        clone.git("notes", "--ref=other", "add", "-m", "Not a record", "HEAD")
    return remote, clones


def _clone(project, remote, name):
    project.git("clone", "-q", "--no-local", str(remote), str(remote.with_name(name)))
    return type(project)(remote.with_name(name))


def _ids(clone):
    return operate(clone.root, lambda workspace: {m.id for m in workspace.cache.newest()})


def _write():
    private = random.random() < 0.25
    text = f"Decision {os.urandom(8).hex()} stands."
    done = operate(Path.cwd(), lambda workspace: remember(workspace, text, private=private))
    return f"{'private' if private else 'shared'} {done.memory.id}"


def _write_cramped():
    """As on a full disk, a write fails part of the way through."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 ** random.randint(6, 20), usual[1]))
    try:
        return _write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def _sync():
    operate(Path.cwd(), sync)
    return "synced once"


def _meddle():
    time.sleep(random.uniform(0, 0.6))
    verb = random.choice(_STOCK_NOTES)
    subprocess.run(["git", "notes", "--ref=loci", *verb.split()], capture_output=True)
    return f"meddled {verb}"


def _serve(role, log):
    act = {"writer": _write, "cramped": _write_cramped, "syncer": _sync, "meddler": _meddle}[role]
    supervisor = os.getppid()
    print("ready", flush=True)  # noqa: T201
    while os.getppid() == supervisor:
        try:
            event = act()
        except (LociError, OSError, sqlite3.Error) as error:
            event = f"failed {role}: {' '.join(str(error).split())}"
            time.sleep(0.1)
        with open(log, "a") as file:
            file.write(f"{event}\n")


if __name__ == "__main__":
    _serve(*sys.argv[1:])
