"""Settings, which all live in `git config`. docs/configuration.md lists them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache, cached_property

from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.globs import compile_glob

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "")


class Settings:
    """The values of `git config`, read once when first needed. Keys are whole: `loci.autoSync`."""

    def __init__(self, repo: Repo, trial: Mapping[str, str] = {}) -> None:
        """`trial` has values that count as if they had been saved."""
        self._repo, self._trial = repo, trial
        self.is_own_email = cache(self._is_own_email)

    @cached_property
    def _entries(self) -> list[tuple[str, str, str]]:
        listed = self._repo.run("config", "--list", "-z").decode(errors="replace")
        return [entry.partition("\n") for entry in listed.split("\0")[:-1]]

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for key, has_value, value in self._entries:
            values.setdefault(key.lower(), []).append(value if has_value else "true")
        return values | {key.lower(): [value] for key, value in self._trial.items()}

    def values(self, key: str) -> list[str]:
        """Return every value of a key that may be given many times, in order."""
        return list(self._values.get(key.lower(), ()))

    def text(self, key: str, default: str = "") -> str:
        values = self.values(key)
        return values[-1] if values else default

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.text(key, str(default)).lower()
        if value not in _TRUE + _FALSE:
            raise _bad_value(key, value, "true or false")
        return value in _TRUE

    def number(self, key: str, default: float) -> float:
        value = self.text(key, str(default))
        if not value.replace(".", "", 1).isdecimal():
            raise _bad_value(key, value, "a number, zero or more")
        return float(value)

    def _is_own_email(self, email: str) -> bool:
        """Return whether an author's email is the user's, by `loci.author` and the mailmap."""
        addresses = {email.lower(), *self._mapped(email)}
        return any(fnmatchcase(address, glob) for address in addresses for glob in self._own_emails)

    @cached_property
    def _own_emails(self) -> list[str]:
        if globs := self.values("loci.author"):
            return [glob.strip().lower() for glob in globs]
        identity = self._repo.answer("var", "GIT_AUTHOR_IDENT")
        emails = {self.text("author.email"), self.text("user.email"), *_addresses(identity)} - {""}
        emails.update(*map(self._mapped, list(emails)))
        return [email.lower().replace("[", "[[]") for email in emails]

    def _mapped(self, email: str) -> list[str]:
        """Return the address that the mailmap gives for an email; none if there is no mailmap."""
        root, named = self._repo.root, self.text("mailmap.file") or self.text("mailmap.blob")
        if not named and not (root and (root / ".mailmap").exists()):
            return []
        return _addresses(self._repo.answer("check-mailmap", "--stdin", stdin=[f"<{email}>"]))

    def is_excluded(self, path: str) -> bool:
        """Return whether `loci.excludePath` names a file of the repository."""
        return any(pattern.match(path) for pattern in self._excluded_paths)

    @cached_property
    def _excluded_paths(self) -> list[re.Pattern[str]]:
        return [compile_glob(glob, anywhere=True) for glob in self.values("loci.excludePath")]

    @property
    def remotes(self) -> list[str]:
        """The names of the remotes."""
        found = (re.fullmatch(r"remote\.(.+)\.url", key) for key, _, _ in self._entries)
        return list(dict.fromkeys(match[1] for match in found if match))

    @property
    def has_remote(self) -> bool:
        return bool(self.remotes or self.text("loci.remote"))

    @property
    def partial_clone(self) -> bool:
        return any(key.endswith((".promisor", ".partialclone")) for key in self._values)


def _bad_value(key: str, value: str, expected: str) -> LociError:
    return LociError(f"{key} is {value!r}, but must be {expected}", f"run `git config {key} VALUE`")


def _addresses(identity: str) -> list[str]:
    return re.findall("<(.*?)>", identity.lower())
