"""What the user's settings, the team's policy file and git's attributes keep from leaving."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from gitmem.errors import LociError
from gitmem.git.objects import blob_id
from gitmem.globs import compile_glob
from gitmem.privacy.branches import code_remote
from gitmem.store.outbox import Cause
from gitmem.text.decoding import decoded
from gitmem.workspace import Workspace

POLICY_FILE = ".gitloci"

_TEAM_SETTINGS = ("loci.excludePath", "loci.excludeSession", "loci.redact")
_SETTINGS = (*_TEAM_SETTINGS, "loci.noteAllSessions")
_MAX_FILE_BYTES = 64 * 1024
# Each `**` doubles the time that a path pattern takes to compile.
_MAX_DOUBLE_STARS = 4
# The names that git-crypt, transcrypt, sops, git-agecrypt, strongbox and their kin give a filter.
_ENCRYPTING_FILTER = "crypt|sops|secret|strongbox|vault|gpg|^age"
_MEND = "mend that file, and commit and push it: its committed versions count too"


class PolicyError(LociError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{POLICY_FILE} {problem}", _MEND)


class Policy:
    """The team's file is read in the working tree, at HEAD and on the remote, and all three count.

    So an older branch, or an edit that is not committed, cannot make us share more.
    """

    def __init__(self, workspace: Workspace, remote_head: str = "") -> None:
        self._workspace, self._remote_head = workspace, remote_head
        self._filter_of = cache(workspace.repo.filter_of)
        self.redact: Callable[[str], str] = lru_cache(maxsize=4096)(self._redact)
        """Return prose without secrets, personal numbers and what the patterns match."""
        self.redact_name: Callable[[str], str] = lru_cache(maxsize=4096)(self._redact_name)
        """Return the name of a file, symbol, branch or author without secrets."""

    @cached_property
    def stamp(self) -> str:
        """A value that changes whenever the policy does."""
        repo = self._workspace.repo
        attributes = repo.objects.info("HEAD:.gitattributes")
        settings = list(map(self._workspace.settings.values, _SETTINGS))
        given = repr((settings, self._files, attributes and attributes.id))
        return blob_id(given.encode(errors="replace"), repo.object_format)

    @cached_property
    def problem(self) -> LociError | None:
        """Why the team's file cannot be followed, if so."""
        try:
            _ = self._excluded_paths, self._team_patterns
        except LociError as error:
            return LociError(f"nothing new is shared, since {error.message}", _MEND)
        return None

    def excludes_session(self, session: str) -> bool:
        prefixes = filter(None, map(str.strip, self._values("loci.excludeSession")))
        return bool(session) and session.startswith(tuple(prefixes))

    def bars(self, paths: Iterable[str]) -> tuple[Cause, str] | None:
        """Return the first of some files that is excluded or encrypted, after that cause."""
        for path in sorted(set(paths)):
            if any(pattern.match(path) for pattern in self._excluded_paths):
                return "excluded", path
            if re.search(_ENCRYPTING_FILTER, self._filter_of(path)):
                return "encrypted", path
        return None

    def _redact_name(self, name: str) -> str:
        return self._without_team_patterns(self._workspace.redactor.secrets(name))

    def _redact(self, text: str) -> str:
        return self._without_team_patterns(self._workspace.redactor.for_notes(text))

    def _without_team_patterns(self, text: str) -> str:
        from gitmem.redact import MARK

        for pattern in self._team_patterns:
            text = pattern.sub(lambda found: MARK if found[0] else "", text)
        return text

    def _values(self, key: str) -> list[str]:
        return self._workspace.settings.values(key) + self._team.get(key, [])

    @cached_property
    def _excluded_paths(self) -> list[re.Pattern[str]]:
        for glob in self._team.get("loci.excludePath", ()):
            if glob.count("**") > _MAX_DOUBLE_STARS:
                raise PolicyError(f"has a path with more than {_MAX_DOUBLE_STARS} `**`: {glob}")
        return [compile_glob(glob, anywhere=True) for glob in self._values("loci.excludePath")]

    @cached_property
    def _team_patterns(self) -> list[Any]:
        return [_linear_pattern(pattern) for pattern in self._team.get("loci.redact", ())]

    @cached_property
    def _team(self) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        known = {name.lower(): name for name in _TEAM_SETTINGS}
        for content in self._files:
            if len(content) > _MAX_FILE_BYTES:
                raise PolicyError(f"is larger than {_MAX_FILE_BYTES} bytes")
            text = decoded(content, POLICY_FILE).encode()
            listing = ("config", "--file", "-", "--no-includes", "--list", "-z")
            done = self._workspace.repo.attempt(*listing, stdin=text)
            if done.returncode:
                line = re.search(r"line \d+|$", done.stderr.decode(errors="replace"))
                raise PolicyError(f"is not in git's config syntax ({line and line[0]})")
            for entry in done.stdout.decode().split("\0")[:-1]:
                key, _, value = entry.partition("\n")
                if key not in known:
                    raise PolicyError(f"sets {key}, but may only exclude and redact")
                values.setdefault(known[key], []).extend([value] if value else [])
        return values

    @cached_property
    def _files(self) -> list[bytes]:
        repo, found = self._workspace.repo, set()
        remote = f"refs/remotes/{code_remote(self._workspace)}"
        default = (f"{remote}/{name}" for name in ("HEAD", "main", "master"))
        for commit in filter(None, ["HEAD", self._remote_head, *default]):
            if (file := repo.objects.info(f"{commit}:{POLICY_FILE}")) and file.type == "blob":
                found.add(repo.objects.read(file.id, _MAX_FILE_BYTES + 1, cut=True) or b"")
        # A link could lead to a device that never ends.
        if repo.root and (path := repo.root / POLICY_FILE).is_file() and not path.is_symlink():
            with path.open("rb") as opened:
                found.add(opened.read(_MAX_FILE_BYTES + 1))
        return sorted(found)


def _linear_pattern(pattern: str) -> Any:
    """Compile a pattern with RE2, whose time is linear in the text whoever wrote the pattern."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        cause = os.fsdecode(error.args[0])
        raise PolicyError(f"has a pattern that RE2 refuses, `{pattern}`: {cause}") from None
