"""Parsing the JSON that an agent gives a hook, however that agent spells the fields."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gitmem.harnesses.base import hook_specs
from gitmem.harnesses.reading.edits import (
    Change,
    patch_sections,
    requested_changes,
    requested_patch,
    text_field,
)
from gitmem.harnesses.reading.records import decode


class Payload(NamedTuple):
    """A hook's input."""

    session: str
    subagent: str
    """A subagent shares its parent's session, but not what its parent was told."""
    after_compaction: bool
    changes: tuple[Change, ...]
    """`old` and `new` are empty if the whole file is written, or the tool does not say."""
    fields: dict[str, Any]


def parse(data: bytes) -> Payload:
    """Parse a hook's input. Whatever is missing or misshapen counts as empty."""
    fields = decode(dict, data) or {}
    return Payload(
        session=text_field(fields, "(session|conversation)id"),
        subagent=text_field(fields, "agentid"),
        after_compaction=fields.get("source") == "compact",
        changes=tuple(_changes(fields.get("tool_input") or fields.get("toolInput"))),
        fields=fields,
    )


def is_misfire(payload: Payload, harness: str, moment: str) -> bool:
    """Return whether a hook was fired by another agent than its own, or for another tool.

    Some agents run Claude Code's hooks as well as their own, and some ignore a hook's matcher.
    """
    specs = hook_specs()
    for owner, is_sender in (spec.borrows for spec in specs.values() if spec.borrows):
        if owner == harness and is_sender(payload.fields):
            return True
    if harness not in specs or not specs[harness].ignores_matchers:
        return False
    tool = text_field(payload.fields, "toolname")
    matchers = [event.matcher for event in specs[harness].events if event.moment == moment]
    return not any(re.fullmatch(matcher or ".*", tool) for matcher in matchers)


def changed_lines(text: str, here: str, other: str) -> tuple[int, int] | None:
    """Return the first and last line of `here` in a text, or None if it is not there.

    Lines at its ends that `other` has too are only context, and are left out.
    """
    here, other = here.replace("\r\n", "\n"), other.replace("\r\n", "\n")
    if not here.strip() or (offset := text.find(here)) < 0:
        return None
    lines, others = here.removesuffix("\n").split("\n"), other.removesuffix("\n").split("\n")
    # An insertion changes no line, so one beside it stands in.
    head = min(_common_start(lines, others), len(lines) - 1)
    tail = min(_common_start(lines[::-1], others[::-1]), len(lines) - 1 - head)
    first = text.count("\n", 0, offset) + 1
    return first + head, first + len(lines) - 1 - tail


def _common_start(lines: list[str], others: list[str]) -> int:
    pairs = zip(lines, others, strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(lines), len(others)))


def _changes(arguments: Any) -> Iterator[Change]:
    """Yield the changes that a tool call asks for. Each hunk of a patch is one."""
    sections = patch_sections(requested_patch(arguments))
    if not sections:
        yield from requested_changes(arguments)
    for section in sections:
        body = "\n".join(section.lines) if section.action == "Update File" else ""
        for hunk in list(filter(None, re.split(r"(?m)^@@.*\n", body))) or [""]:
            yield Change(section.path, _side(hunk, "-"), _side(hunk, "+"))


def _side(hunk: str, sign: str) -> str:
    """Return a hunk's text before the change for the sign `-`, and after it for `+`."""
    kept = (line[1:] for line in hunk.split("\n") if line[:1] in ("", " ", sign))
    return "\n".join(kept).strip("\n")
