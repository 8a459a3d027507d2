"""Finding the changed lines in a pair of texts, a diff, an `apply_patch` script or a tool call."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gitmem.harnesses.reading.values import items, text_field
from gitmem.model import Edit

MAX_CONTEXT_LINES = 24
"""An edit's unchanged lines are dropped above this, since they no longer point to one place."""

_HUNK_HEADER = r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@"
_PATCH_HEADER = r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)"
_NUMBERED_LINE = r"(?m)^([+-]) *\d+(?:: ?|[ |])([^\r\n]*)"


class RequestedChange(NamedTuple):
    """What a tool call asks to change in one file."""

    path: str
    old: str = ""
    new: str = ""
    content: str = ""
    """The file's whole new text, if the call writes it and does not replace `old` by `new`."""


class PatchSection(NamedTuple):
    """The part of an `apply_patch` script that concerns one file."""

    action: str
    path: str
    new_path: str
    lines: list[str]


def absolute(cwd: str, path: str) -> str:
    """Return the absolute form of a path that an agent gave a tool. Empty if it is a URI."""
    path = path.removeprefix("file://")
    if not path or "://" in path:
        return ""
    expanded = os.path.expanduser(path) if path.startswith("~/") else path
    return os.path.normpath(os.path.join(cwd, expanded))


def split_lines(text: str) -> list[str]:
    """Split as git does: `str.splitlines` would also split at form feeds and U+2028."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def edit_between(path: str, before: str, after: str, at: float) -> Edit:
    """Return the edit that turns one text into another, without the lines that they share."""
    old, new = split_lines(before), split_lines(after)
    added, removed = _without(new, old), _without(old, new)
    around = _without(new, added) if len(new) - len(added) <= MAX_CONTEXT_LINES else ()
    return Edit(path=path, at=at, added=added, removed=removed, around=around)


def marked_edit(path: str, lines: Iterable[str], at: float) -> Edit:
    """Return the edit in lines that start with `+`, `-` or a space."""
    marked = list(lines)
    added, removed, around = (
        tuple(line[1:] for line in marked if line.startswith(mark)) for mark in "+- "
    )
    around = around if len(around) <= MAX_CONTEXT_LINES else ()
    return Edit(path=path, at=at, added=added, removed=removed, around=around)


def diff_edit(path: str, diff: str, at: float) -> Edit:
    """Return the edit in a unified diff of one file."""
    return marked_edit(path, _hunk_lines(diff), at)


def unnumbered_lines(diff: str) -> list[str]:
    """Return the changed lines of a diff that numbers them, as in `+12|code`, without numbers."""
    return [mark + line for mark, line in re.findall(_NUMBERED_LINE, diff)]


def patch_sections(script: str) -> list[PatchSection]:
    """Parse an `apply_patch` script, which may stand inside a shell command."""
    patch = script.split("*** Begin Patch", 1)[-1].partition("\n*** End Patch")[0]
    sections: list[PatchSection] = []
    for line in split_lines(patch):
        header = re.fullmatch(_PATCH_HEADER, line)
        if header and header[1] != "Move to":
            sections.append(PatchSection(header[1], header[2].strip(), header[2].strip(), []))
        elif header and sections:
            sections[-1] = sections[-1]._replace(new_path=header[2].strip())
        elif sections:
            sections[-1].lines.append(line)
    return sections


def patch_edits(cwd: str, script: str, at: float) -> list[Edit]:
    """Return the edits in an `apply_patch` script. A moved file goes by its new name."""
    sections = (section for section in patch_sections(script) if section.lines)
    return [marked_edit(absolute(cwd, s.new_path), s.lines, at) for s in sections]


def requested_patch(arguments: Any) -> str:
    """Return the `apply_patch` script in a tool's arguments. Empty if there is none."""
    is_bare = isinstance(arguments, str)
    script = arguments if is_bare else text_field(arguments, "patch(text)?|input|command")
    return script if re.search(_PATCH_HEADER, script) else ""


def requested_changes(arguments: Any) -> list[RequestedChange]:
    """Return the replacements in an edit tool's arguments, however the agent spells their names."""
    listed = items(arguments, "edits") or items(arguments, "replacements") or [arguments]
    return [
        RequestedChange(
            path,
            old=text_field(item, "old(string|str|text)"),
            new=text_field(item, "new(string|str|text)"),
            content=text_field(item, "contents?|filetext|code|newsource"),
        )
        for item in listed
        if (
            path := text_field(item, "(file|notebook)?path") or text_field(arguments, "(file)?path")
        )
    ]


def requested_edits(cwd: str, arguments: Any, at: float) -> list[Edit]:
    """Return the edits that a tool call asked for.

    Use a diff from the tool's result where there is one: a request may hold only parts of lines.
    """
    if script := requested_patch(arguments):
        return patch_edits(cwd, script, at)
    return [
        edit_between(absolute(cwd, change.path), change.old, change.new or change.content, at)
        for change in requested_changes(arguments)
    ]


def _without(lines: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    unmatched = Counter(others)
    kept = []
    for line in lines:
        if unmatched[line] > 0:
            unmatched[line] -= 1
        else:
            kept.append(line)
    return tuple(kept)


def _hunk_lines(diff: str) -> Iterator[str]:
    # Only a hunk's counts tell a file header from a removed line that starts with "-- ".
    old = new = 0
    for line in split_lines(diff):
        if line.startswith("@@") and (hunk := re.match(_HUNK_HEADER, line)):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif old > 0 or new > 0:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))
            yield line
        elif not line.startswith(("--- ", "+++ ")):
            yield line
