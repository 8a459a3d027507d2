"""What an agent tells a hook. Agents name the same things differently, but mean the same."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_SESSION = ("session_id", "sessionId")
_INPUT = ("tool_input", "toolInput")
_PATH = ("file_path", "filePath", "path")
_OLD = ("old_string", "oldString", "oldText")
_NEW = ("new_string", "newString", "newText")
_PATCH = ("command", "patchText", "patch", "input")

_PATCH_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@.*\n", re.MULTILINE)


class Change(NamedTuple):
    """Both texts are empty if the whole file is written, or the tool does not say."""

    path: str
    old: str = ""
    new: str = ""


class Payload(NamedTuple):
    session: str
    subagent: str
    """A subagent shares its parent's session, but not what its parent was told."""
    after_compaction: bool
    changes: tuple[Change, ...]


def parse(data: bytes) -> Payload:
    """Whatever is missing or misshapen counts as empty."""
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    fields = fields if isinstance(fields, dict) else {}
    arguments: dict[str, Any] = next(
        (fields[key] for key in _INPUT if isinstance(fields.get(key), dict)), {}
    )
    return Payload(
        session=_text(fields, _SESSION),
        subagent=_text(fields, ("agent_id",)),
        after_compaction=fields.get("source") == "compact",
        changes=tuple(_changes(arguments)),
    )


def changed_lines(text: str, here: str, other: str) -> tuple[int, int] | None:
    """Where `here` stands in a text, less the lines at its ends that `other` has too."""
    if not here.strip() or (offset := text.find(here)) < 0:
        return None
    lines, others = here.removesuffix("\n").split("\n"), other.removesuffix("\n").split("\n")
    # An insertion changes no line, so one beside it stands in.
    head = min(_shared(lines, others), len(lines) - 1)
    tail = min(_shared(lines[::-1], others[::-1]), len(lines) - 1 - head)
    first = text.count("\n", 0, offset) + 1
    return first + head, first + len(lines) - 1 - tail


def _shared(lines: list[str], others: list[str]) -> int:
    pairs = zip(lines, others, strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(lines), len(others)))


def _changes(arguments: dict[str, Any]) -> Iterator[Change]:
    if path := _text(arguments, _PATH):
        edits = arguments.get("edits")
        for edit in edits if isinstance(edits, list) else [arguments]:
            if isinstance(edit, dict):
                yield Change(path, _text(edit, _OLD), _text(edit, _NEW))
        return
    _, *sections = _PATCH_SECTION.split(_text(arguments, _PATCH))
    for verb, name, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        hunks = filter(None, _HUNK_HEADER.split(body)) if verb == "Update" else [""]
        yield from (Change(name.strip(), _side(hunk, "-"), _side(hunk, "+")) for hunk in hunks)


def _side(hunk: str, sign: str) -> str:
    lines = hunk.removesuffix("\n").split("\n")
    return "\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign)).strip("\n")


def _text(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    text = next((fields[key] for key in keys if isinstance(fields.get(key), str)), "")
    return text.replace("\r\n", "\n")
