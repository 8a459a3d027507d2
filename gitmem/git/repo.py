"""Finding a repository and running git in it."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitmem.errors import GitError, LociError, UsageError
from gitmem.git.objects import ObjectReader

# Paths are never patterns, a query takes no lock, and messages can be parsed.
_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_CLASHING = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS")
_LOCATING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    "GIT_NAMESPACE",
)
_EMPTY_SHA1 = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_EMPTY_SHA256 = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
"""The environment in which a partial clone downloads nothing."""
Input = bytes | Iterable[str]
"""What git reads: bytes as they are, or else a line for each text."""


class NotARepositoryError(LociError):
    """The directory is in no git repository."""


def environment(*, isolated: bool = False) -> dict[str, str]:
    """Return the environment for git. An `isolated` one does not point at the user's repository."""
    left_out = (*_CLASHING, *_LOCATING) if isolated else _CLASHING
    return {k: v for k, v in os.environ.items() if k not in left_out} | _ENVIRONMENT


class Repo:
    """A repository, seen from one directory. Commands run at the top of its working tree."""

    def __init__(self, directory: Path, *, isolated: bool = False) -> None:
        self.directory = directory.resolve()
        self.env = environment(isolated=isolated)
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            if name in self.env:
                self.env[name] = os.path.abspath(self.env[name])
        self._cwd = self.directory
        if not self.directory.is_dir():
            raise LociError(f"no such directory: {directory}")
        found = self.attempt(
            *("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"),
            *("--is-shallow-repository", "--show-object-format", "--show-toplevel"),
        )
        # Without a working tree git fails at the last option, having answered the others.
        answers = os.fsdecode(found.stdout).splitlines()
        if len(answers) < 4:
            raise _not_a_repository(found.stderr)
        self.git_dir, self.common_dir = Path(answers[0]), Path(answers[1])
        self.shallow = answers[2] == "true"
        self.object_format = answers[3]
        self.empty_tree = _EMPTY_SHA256 if self.object_format == "sha256" else _EMPTY_SHA1
        """The id of the empty tree, which every repository has."""
        self.root = Path(answers[4]) if len(answers) > 4 else None
        """The top of the working tree; None in a bare repository."""
        self._cwd = self.root or self.directory

    def attempt(
        self, *args: str, stdin: Input = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, and leave its exit status to the caller."""
        with self.spawn(*args, env=env) as process:
            output, errors = process.communicate(_as_bytes(stdin))
        return subprocess.CompletedProcess(args, process.returncode, output, errors)

    def run(self, *args: str, stdin: Input = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            raise failure(args, done.stderr)
        return done.stdout

    def lines(self, *args: str, stdin: Input = b"") -> list[str]:
        return os.fsdecode(self.run(*args, stdin=stdin)).split("\n")[:-1]

    def answer(self, *args: str, stdin: Input = b"") -> str:
        """Return what a command prints, without the space around it. Its failure is no error."""
        return self.attempt(*args, stdin=stdin).stdout.decode(errors="replace").strip()

    def fields(self, *args: str, stdin: Input = b"") -> list[str]:
        """Return the fields that a command prints under `-z`. Its failure is no error."""
        return os.fsdecode(self.attempt(*args, stdin=stdin).stdout).split("\0")[:-1]

    def stream(
        self, *args: str, stdin: Input = b"", env: Mapping[str, str] | None = None
    ) -> Iterator[bytes]:
        """Yield the lines of a long output, with their ends. Stopping early ends git."""
        import tempfile

        # Files, not pipes: git must never wait on us while we wait on its output.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(_as_bytes(stdin))
            source.seek(0)
            process = self.spawn(*args, stdin=source.fileno(), stderr=errors.fileno(), env=env)
            with process:
                assert process.stdout
                yield from process.stdout
            if process.returncode:
                errors.seek(0)
                raise failure(args, errors.read())

    def spawn(
        self,
        *args: str,
        stdin: int = subprocess.PIPE,
        stderr: int = subprocess.PIPE,
        env: Mapping[str, str] | None = None,
        new_session: bool = False,
    ) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", *args],
                cwd=self._cwd,
                env={**self.env, **(env or {})},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=new_session,
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH", "install git 2.31 or newer") from None

    @cached_property
    def objects(self) -> ObjectReader:
        return ObjectReader(lambda mode: self.spawn("cat-file", mode, stderr=subprocess.DEVNULL))

    def find_commit(self, revision: str) -> str | None:
        """Return the full id of the commit that a revision names, or None."""
        found = self.objects.info(f"{revision}^{{commit}}")
        return found.id if found else None

    def commit_id(self, revision: str) -> str:
        """Return the full id of the commit that a revision names, or raise an error."""
        if commit := self.find_commit(revision):
            return commit
        if revision == "HEAD":
            raise LociError("this repository has no commits yet", "commit something first")
        raise LociError(f"unknown revision: {revision}", "see `git log --oneline`")

    def branch(self) -> str:
        """Return the current branch; empty when HEAD is detached."""
        return self.answer("symbolic-ref", "--quiet", "--short", "HEAD")

    def changed_files(self, *commits: str) -> list[str]:
        """Return the files that differ between two commits, or one and the working tree."""
        options = ("--name-only", "--no-renames", "--no-relative", "-z")
        return os.fsdecode(self.run("diff", *options, *commits, "--")).split("\0")[:-1]

    def uncommitted_files(self) -> list[str]:
        entries = self.fields("status", "--porcelain", "--no-renames", "-zuall")
        return [entry[3:] for entry in entries]

    def worktrees(self) -> list[Path]:
        """Return the top folder of the main working tree and of every linked one."""
        is_alone = not (self.common_dir / "worktrees").exists()
        if self.root and self.common_dir == self.root / ".git" and is_alone:
            return [self.root]  # Every `index` asks, and most repositories have only this one.
        rows = self.lines("worktree", "list", "--porcelain")
        tops = [Path(row.removeprefix("worktree ")) for row in rows if row.startswith("worktree ")]
        # For a submodule git lists its git directory, not its working tree.
        return list(dict.fromkeys([self.root, *tops] if self.root else tops))

    def repo_path(self, given: str) -> str:
        """Turn a path relative to the current directory into one relative to the top."""
        if "\0" in given:
            raise UsageError("a path cannot hold a NUL character")
        top = self.root or self.directory
        full = Path(os.path.normpath(self.directory / given))
        for candidate in (full, full.parent.resolve() / full.name, full.resolve()):
            if candidate.is_relative_to(top):
                return candidate.relative_to(top).as_posix()
        raise UsageError(f"{given} is outside the repository")

    def ignored(self, *paths: str) -> set[str]:
        """Return those of the paths that git ignores."""
        env = {"GIT_LITERAL_PATHSPECS": "0"}  # This one command refuses the setting.
        asked = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = self.attempt("check-ignore", "-z", "--stdin", stdin=asked, env=env).stdout
        return {path.removeprefix("./") for path in os.fsdecode(found).split("\0")[:-1]}

    def filter_of(self, path: str) -> str:
        """Return the `filter` attribute of a path; empty if git cannot tell, as for one outside."""
        process, answer = self._attribute_checker, b""
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), os.fsencode(path.replace("\0", "")) + b"\0")
        while answer.count(b"\0") < 3:
            if not (more := os.read(process.stdout.fileno(), 4096)):
                self.__dict__.pop("_attribute_checker").communicate()
                return ""
            answer += more
        return os.fsdecode(answer.split(b"\0")[2])

    @cached_property
    def _attribute_checker(self) -> subprocess.Popen[bytes]:
        asked = ("check-attr", "-z", "--stdin", "filter")
        return self.spawn(*asked, stderr=subprocess.DEVNULL, env={"GIT_FLUSH": "1"})

    def path_filter(self, given: str | None) -> str:
        """Return the repository path for `--file`. It need not exist, but cannot be FILE:LINE."""
        file, colon, _ = (given or "").partition(":")
        if colon and os.path.isfile(self.directory / file):
            raise UsageError("--file takes a file or a folder", f"try `git loci context {given}`")
        return self.repo_path(given) if given else ""

    def close(self) -> None:
        if reader := self.__dict__.pop("objects", None):
            reader.close()
        if checker := self.__dict__.pop("_attribute_checker", None):
            checker.communicate()


def _as_bytes(given: Input) -> bytes:
    if isinstance(given, bytes):
        return given
    return "".join(f"{line}\n" for line in given).encode(errors="surrogateescape")


def failure(args: tuple[str, ...], stderr: bytes) -> GitError:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["no message"]
    cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
    verb = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
    return GitError(f"git {verb} failed: {cause.removeprefix('fatal: ').removeprefix('error: ')}")


def _not_a_repository(stderr: bytes) -> LociError:
    if b"not a git repository" in stderr:
        return NotARepositoryError(
            "not inside a git repository", "change to one, or run `git init`"
        )
    cause = " ".join(stderr.decode(errors="replace").split()).removeprefix("fatal: ")
    return GitError(f"git cannot open this repository: {cause}")
