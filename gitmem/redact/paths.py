"""Absolute paths: relative inside the repository, and cut to their last name outside it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

from gitmem.redact.scan import compiled

_ELIDED = "..."
_SLUG_MARK = "<project>"

_NAME = r"""[^\s/\\"'`<>|:;,*?()\[\]{}=]"""
# A name may hold spaces when capitals and a further separator show that the path goes on.
_PART = rf"(?:{_NAME}++(?:\\? [A-Z]{_NAME}*+){{1,2}}(?=[/\\](?![nt]\b))|{_NAME}++)"
# Follows a path's first slash: what stands before must not make it part of a URL or a word.
_STARTS = r"""(?ax:
    (?<![\w.~/\\}\])*%$<@+-].)
  | (?<=\\[nt].) | (?<=\[\dm.) | (?<=[\[;]\d\dm.)   # an escape
  | (?<=\s-[A-Za-z].) | (?<=\s@.) | (?<=^[-+@].)    # a flag, a mention, a line of a diff
  | (?<=file://.) | (?<=://file.) | (?<=[\s(]/.) | (?<=\*\*.)
)"""
_POSIX_PATH = rf"(?m)/{_STARTS}{_PART}(?:/{_PART})*+"
_DRIVE = r"(?<![\w%\\])[A-Za-z]:(?:\\{1,4}(?![nrt]\b)|/(?=(?i:users)/|[A-Z]\w))"
_SHARE = r"(?<![\w\\])\\\\(?=[\w.$-]{2,40}\\\w\w)"
_WINDOWS_PATH = rf"(?a:{_DRIVE}|{_SHARE}){_PART}(?:(?:\\{{1,4}}|/){_PART})*+"
_TILDE_HOME = r"~(?<![\w~].)[a-z_][\w.-]{1,31}(?=/)"
# Agents name a project's folder by its path, with dashes for slashes.
_SLUG = r"""(?x) (?<![\w-])
    (?: (?:[A-Za-z]-|-)?-Users- | -?-home-\w+-+ | (?<=/)-?-(?:home|root|private|tmp|var|mnt)- )
    \w[\w-]*
"""

_HOME = r"(?i)(?:(?:.*?/)??(?:home|users|documents and settings)/[^/]+|root|var/root)(?:/|$)"
_FILE_NAME = r".+\.(?!html?$|php$|aspx?$)[A-Za-z]\w{0,6}"


class PathReducer:
    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = [root.rstrip("/") for root in roots if root.strip("/")]
        folders = (*self._roots, os.path.expanduser("~"))
        self._own_tops = {folder.lstrip("/").partition("/")[0] for folder in folders}

    def reduce(self, text: str) -> str:
        """Return the text with each absolute path made relative or cut short."""
        if self._roots and "/" in text:
            text = self._under_root.sub(lambda found: "" if found["inside"] else ".", text)
        if any(cue in text for cue in (":\\", "\\\\", ":/")):
            text = compiled(_WINDOWS_PATH).sub(self._windows_path, text)
        if "/" in text:
            text = compiled(_POSIX_PATH).sub(self._posix_path, text)
            text = compiled(_TILDE_HOME).sub("~", text)
        if any(cue in text for cue in ("-Users-", "-home-", "/-")):
            text = compiled(_SLUG).sub(_SLUG_MARK, text)
        for slug in self._root_slugs:
            text = text.replace(slug, _SLUG_MARK)
        return text

    @cached_property
    def _spellings(self) -> list[str]:
        """Return the roots, longest first, as they are given and with links followed."""
        real = {*self._roots, *map(os.path.realpath, self._roots)}
        # macOS reaches /private/tmp and /private/var by their shorter names too.
        short = {root.removeprefix("/private") for root in real if root.startswith("/private/")}
        return sorted(real | short, key=lambda root: (-len(root), root))

    @cached_property
    def _under_root(self) -> re.Pattern[str]:
        roots = "|".join(re.escape(root[1:]) for root in self._spellings)
        end = rf"(?:(?P<inside>/+)(?={_NAME}|\*)|/|(?=\.*(?!{_NAME})))"
        return re.compile(rf"(?m)/{_STARTS}(?:{roots}){end}")

    @cached_property
    def _root_slugs(self) -> list[str]:
        # A slug of one or two words could as well be a flag, or the end of a longer name.
        deep = (root for root in self._spellings if root.count("/") > 2)
        return [re.sub(r"[^A-Za-z0-9]", "-", root) for root in deep]

    def _posix_path(self, found: re.Match[str]) -> str:
        path = found[0].rstrip(".!")
        parts = path.split("/")[1:]
        if not self._is_on_disk(parts):
            return found[0]
        return _shortened(parts) + found[0][len(path) :]

    def _windows_path(self, found: re.Match[str]) -> str:
        path = found[0].rstrip(".!")
        return _shortened(re.split(r"[\\/]+", path)[1:]) + found[0][len(path) :]

    def _is_on_disk(self, parts: list[str]) -> bool:
        """Return whether a path is this machine's, unlike a route or `/dev/null`."""
        top = parts[0]
        if len(parts) < 2 or compiled("<ON_EVERY_MACHINE>").fullmatch("/".join(parts)):
            return False
        if compiled("<FILE_SYSTEM_TOP>").fullmatch(top) or top in self._own_tops:
            return True
        if compiled("<ROUTE_TOP>").fullmatch(top) or len(parts) < 3:
            return False
        # `/src/app/main.py` may be written from the top of the repository.
        if any(os.path.isdir(f"{root}/{top}") for root in self._roots):
            return False
        has_home = parts[1] in ("home", "Users") or (top == "media" and len(parts) > 3)
        return has_home or bool(compiled(_FILE_NAME).fullmatch(parts[-1]))


def _shortened(parts: list[str]) -> str:
    path = "/".join(parts)
    home = compiled(_HOME).match(path)
    if not home:
        # Without a suffix, the name just below a top folder is often a person's.
        may_be_person = len(parts) < 3 and not compiled(_FILE_NAME).fullmatch(parts[-1])
        return _ELIDED if may_be_person else f"{_ELIDED}/{parts[-1]}"
    inside = path[home.end() :]
    if not inside:
        return "~"
    # Programs name the dot-folders, so these say nothing about their owner.
    if inside.startswith(".") or "/" not in inside:
        return f"~/{inside}"
    return f"~/{_ELIDED}/{parts[-1]}"
