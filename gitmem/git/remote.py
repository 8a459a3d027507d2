"""Talking to a remote through the git executable, so that the user's own set-up applies."""

import hashlib
import os
import re
import subprocess
from collections.abc import Collection, Iterable
from typing import Literal

from gitmem import posix
from gitmem.errors import GitError, UsageError
from gitmem.git.refs import TRACKING_REFS, outwait_lock
from gitmem.git.repo import Repo
from gitmem.redact import Redactor

Prompting = Literal["terminal", "askpass", "never"]
"""How git may ask for credentials: in any way, only through a program, or not at all."""


_NO_TERMINAL = {"GIT_TERMINAL_PROMPT": "0"}
_NO_ASKING = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_ENVIRONMENTS = {"terminal": {}, "askpass": _NO_TERMINAL, "never": _NO_TERMINAL | _NO_ASKING}
_PROGRESS = re.compile(r"(remote: )?(Enumerating|Counting|Compressing|Resolving|Total) ")
_FETCH = (
    *("fetch", "--progress", "--refmap=", "--no-tags", "--no-write-fetch-head"),
    *("--no-prune", "--no-recurse-submodules", "--no-auto-gc"),
)


class RemoteError(GitError):
    """A remote could not be reached, or would not do what was asked."""


class Remote:
    """A remote, by name, path or URL. `timeout` is the seconds of silence allowed; 0 for any."""

    def __init__(self, repo: Repo, address: str, prompting: Prompting, timeout: float) -> None:
        if not address or address.startswith("-"):
            raise UsageError(f"not a remote: {address!r}", "see `git remote`")
        self._repo, self._address = repo, address
        self._prompting, self._timeout = prompting, timeout
        self.name = Redactor().secrets(address)
        """Fit to print: a URL may hold a password."""
        is_plain = re.fullmatch(r"[\w-]+", address, re.ASCII)
        label = address if is_plain else hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
        self.tracking_ref = f"{TRACKING_REFS}/{label}"

    def keep_to_one_url(self) -> None:
        """Use one push URL for everything from now on, so that what is asked is what is sent to."""
        fetch, push = (
            os.fsdecode(self._repo.attempt("remote", "get-url", *side, self._address).stdout)
            for side in ([], ["--push", "--all"])
        )
        if push != fetch:
            urls = push.splitlines()
            self._address = fetch.strip() if fetch.strip() in urls else urls[0]

    def list_refs(self, *patterns: str) -> dict[str, str]:
        rows = os.fsdecode(self._run("ls-remote", self._address, *patterns)).splitlines()
        return {name: id for id, _, name in (row.partition("\t") for row in rows)}

    def fetch(self, ref: str) -> None:
        """Copy a ref to `tracking_ref`, and touch no other, whatever refspecs are configured."""
        while outwait_lock(self._repo, self.tracking_ref):
            pass
        self._run(*_FETCH, "--no-filter", self._address, f"+{ref}:{self.tracking_ref}")

    def fetch_objects(self, refs: Collection[str]) -> None:
        """Download the commits of some refs, if that can be done, and move no ref."""
        self._attempt(*_FETCH, self._address, *refs)

    def push(self, commit: str, ref: str, lease: str | None = None) -> str:
        """Fast-forward a ref, or replace it if it is at `lease`. Return any refusal's text."""
        settings = [] if "=" in self._address else ["-c", f"remote.{self._address}.mirror=false"]
        done = self._attempt(
            *(*settings, "push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags"),
            "--recurse-submodules=no",
            *([f"--force-with-lease={ref}:{lease}"] if lease else []),
            *(self._address, f"{commit}:{ref}"),
        )
        if not done.returncode:
            return ""
        rows = [row for row in done.stdout.decode(errors="replace").split("\n") if row[:1] == "!"]
        if not rows:
            raise self._failure(done.stderr)
        theirs = (line for line in _messages(done.stderr) if line.startswith("remote:"))
        said = [line.removeprefix("remote:").strip() for line in theirs]
        return Redactor().secrets(": ".join([rows[0].split("\t")[-1], *filter(None, said[:2])]))

    def _run(self, *args: str) -> bytes:
        done = self._attempt(*args)
        if done.returncode:
            raise self._failure(done.stderr)
        return done.stdout

    def _attempt(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        # Ssh asks on the controlling terminal, which a session of its own lacks.
        is_detached = self._prompting != "terminal"
        process = self._repo.spawn(
            *args,
            stdin=subprocess.DEVNULL,
            env=_ENVIRONMENTS[self._prompting],
            new_session=is_detached,
        )
        with process:
            try:
                output, errors = self._read_output(process)
            except BaseException:
                # On SIGTERM git removes its lock files.
                if is_detached:
                    posix.end_group(process.pid, gently=True)
                else:
                    process.terminate()
                raise
        return subprocess.CompletedProcess(args, process.returncode, output, errors)

    def _read_output(self, process: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
        assert process.stdout and process.stderr
        output, errors = bytearray(), bytearray()
        open_pipes = {process.stdout.fileno(): output, process.stderr.fileno(): errors}
        silence = 0.0
        while open_pipes:
            # A shared ssh connection outlives git, and keeps its pipes open.
            has_ended = process.poll() is not None
            ready = posix.readable(list(open_pipes), 0 if has_ended else 0.1)
            if has_ended and not ready:
                break
            silence = 0 if ready else silence + 0.1
            if 0 < self._timeout <= silence:
                raise RemoteError(
                    f"{self.name} did not answer for {self._timeout:g} s",
                    "try again, or raise loci.syncTimeout",
                )
            for pipe in ready:
                if chunk := os.read(pipe, 2**16):
                    open_pipes[pipe] += chunk
                else:
                    del open_pipes[pipe]
        return bytes(output), bytes(errors)

    def _failure(self, stderr: bytes) -> RemoteError:
        lines = _messages(stderr)
        fatal = next((n for n, s in enumerate(lines) if s.startswith(("fatal:", "error:"))), 0)
        # Ssh gives the cause just before git's own line, and git just after a colon.
        shown = lines[max(fatal - 1, 0) : fatal + 1] or ["no message"]
        shown += lines[fatal + 1 : fatal + 2] if shown[-1].endswith(":") else []
        cause = " ".join(line.removeprefix("fatal: ").removeprefix("error: ") for line in shown)
        return RemoteError(
            f"cannot reach {self.name}: {Redactor().secrets(cause)}",
            f"check that `git ls-remote {self.name}` works",
        )


def present_commits(repo: Repo, ids: Iterable[str]) -> set[str]:
    """Return the commits that these ids name in this clone, without fetching."""
    return set(_rev_list(repo, ids, "--no-walk"))


def reachable(repo: Repo, ids: Collection[str], tips: Collection[str]) -> set[str]:
    """Return those of the ids that are commits in the history of the tips."""
    commits = present_commits(repo, ids).intersection(ids) if ids and tips else set()
    if not commits:
        return commits
    return commits.difference(_rev_list(repo, [*commits, *(f"^{tip}" for tip in tips)]))


def reachable_objects(repo: Repo, tips: Collection[str]) -> set[str]:
    return set(_rev_list(repo, tips, "--objects", "--no-object-names"))


def _rev_list(repo: Repo, revisions: Iterable[str], *options: str) -> list[str]:
    command = ("--no-replace-objects", "rev-list", "--missing=allow-any", "--ignore-missing")
    return repo.lines(*command, *options, "--stdin", stdin=revisions)


def _messages(stderr: bytes) -> list[str]:
    lines = (line.strip() for line in stderr.decode(errors="replace").splitlines())
    return [line for line in lines if line and not _PROGRESS.match(line)]
