"""Parsing the JSON that an agent gives a hook, however that agent spells the fields."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.harnesses.base import hook_specs
from gitmem.harnesses.reading import bash, shell
from gitmem.harnesses.reading.edits import (
    RequestedChange,
    patch_sections,
    requested_changes,
    requested_patch,
)
from gitmem.harnesses.reading.turn import tidy
from gitmem.harnesses.reading.values import decode, items, keyed_texts, text_field, text_of
from gitmem.hooks.commands import Reading, programs, readings

_MAX_SCRIPT = 20_000
_MAX_OUTPUT = 20_000
"""Of a command's output, this many characters at the end are searched for a known error."""
_SOUNDS_FAILED = r"\bE[A-Z]{4,}\b|(?i:no such|refused|unable|timed out|could not|invalid|locked)"
_EXIT_CODE = r"(?i)\bexit(?:ed with)? code:? (-?\d+)"


class Payload:
    """A hook's input. What is missing or misshapen, or does not apply at its moment, is empty."""

    changes: Sequence[RequestedChange] = ()
    """`old`, `new` and `content` are all empty if the tool names only the file."""
    readings: Sequence[Reading] = ()
    programs: tuple[str, ...] = ()
    """What a shell command runs, such as `make deploy`."""
    error = ""
    """The output of a shell command that seems to have failed."""

    def __init__(self, data: bytes, moment: str) -> None:
        fields = self.fields = decode(dict, data) or {}
        self.session = text_field(fields, "(session|conversation)id")
        self.subagent = text_field(fields, "agentid")
        """A subagent shares its parent's session, but not what its parent was told."""
        self.after_compaction = fields.get("source") == "compact"
        self.prompt = tidy(text_field(fields, "prompt"))
        self.transcript = text_field(fields, "transcriptpath")
        self.last_reply = text_field(fields, "lastassistantmessage|promptresponse")
        self.is_continuation = bool(fields.get("stop_hook_active"))
        """True if the turn went on only because a hook asked for more."""
        self.paths: list[str] = []
        """The files of a tool call, and the folder of a shell command."""
        self._add_call(fields.get("tool_input") or fields.get("toolInput"), moment)

    def _add_call(self, arguments: Any, moment: str) -> None:
        changes = list(_changes(arguments))
        has_text = any(change.old or change.new or change.content for change in changes)
        if moment in ("edit", "edited", "guard") or has_text or requested_patch(arguments):
            self.changes = changes
        elif script := _command(arguments):
            commands = bash.parse(script[:_MAX_SCRIPT])
            start = text_field(arguments, "workdir|dirpath|directory|cwd")
            self.readings, self.programs = readings(commands, start), programs(commands)
            self.error = _error(self.fields) if self.programs else ""
            self.paths.append(os.path.join(start, commands[-1].folder) if commands else start)
        else:
            self.readings = list(_readings(arguments))
        self.paths += [file.path for file in self.changes or self.readings]


def is_misfire(payload: Payload, harness: str, moment: str) -> bool:
    """Return whether a hook was fired by another agent than its own, or for another tool.

    Some agents run Claude Code's hooks as well as their own, and some ignore a hook's matcher.
    """
    specs = hook_specs()
    if harness == "claude" and _is_from_another_agent(payload.fields):
        return True
    if harness not in specs or not specs[harness].ignores_matchers:
        return False
    tool = text_field(payload.fields, "toolname")
    matchers = [event.matcher for event in specs[harness].events if event.moment == moment]
    return not any(re.fullmatch(matcher or ".*", tool) for matcher in matchers)


def _is_from_another_agent(fields: dict[str, Any]) -> bool:
    # Only Copilot dates its input, and Claude Code's transcripts are in `projects`.
    is_copilot = "timestamp" in fields and "/projects/" not in text_field(fields, "transcriptpath")
    is_cursor = "cursor_version" in fields or "generation_id" in fields
    return is_copilot or is_cursor or "GROK_HOOK_EVENT" in os.environ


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
    return len(os.path.commonprefix([lines, others]))  # noqa: RUF071


def _command(arguments: Any) -> str:
    """Return a shell tool's script. A file tool may also have a `command`, such as "view"."""
    if commands := items(arguments, "commands"):
        return text_of(commands)
    return "" if text_field(arguments, "(file)?path") else text_field(arguments, "command|cmd")


def _readings(arguments: Any) -> Iterator[Reading]:
    """Yield the lines that a tool for reading files asks for."""
    if not isinstance(arguments, dict):
        return
    for file in items(arguments, "files"):
        yield from _readings(file) if isinstance(file, dict) and "files" not in file else ()
    if path := text_field(arguments, "(file|absolute)?path|targetfile"):
        numbers = {
            name.replace("_", "").lower(): value
            for name, value in arguments.items()
            if isinstance(value, int) and value > 0
        }
        match arguments.get("view_range"):
            case [int(start), int(end)] if start > 0:
                numbers = {"startline": start, "endline": max(end, 0)}
        first = numbers.get("startline") or numbers.get("offset", 1)
        last = first - 1 + numbers["limit"] if "limit" in numbers else numbers.get("endline")
        yield Reading(path, slice(first - 1, last or None))


def _error(fields: dict[str, Any]) -> str:
    """Return a command's output if it failed. If the agent does not say, go by the wording."""
    if error := text_field(fields, "error(message)?"):
        return error[-_MAX_OUTPUT:]
    results = (fields.get(key) for key in ("tool_response", "tool_result", "tool_output"))
    texts = keyed_texts("", next(filter(None, results), ""))
    output = "\n".join(text for _, text in texts)[-_MAX_OUTPUT:]
    if codes := re.findall(_EXIT_CODE, output):
        return output if codes[-1] != "0" else ""
    return output if re.search(_SOUNDS_FAILED, output) or shell.error_excerpt(output) else ""


def _changes(arguments: Any) -> Iterator[RequestedChange]:
    """Yield the changes that a tool call asks for. Each hunk of a patch is one."""
    sections = patch_sections(requested_patch(arguments))
    if not sections:
        yield from requested_changes(arguments)
    for section in sections:
        body = "\n".join(section.lines) if section.action == "Update File" else ""
        for hunk in list(filter(None, re.split(r"(?m)^@@.*\n", body))) or [""]:
            yield RequestedChange(section.path, _side(hunk, "-"), _side(hunk, "+"))


def _side(hunk: str, sign: str) -> str:
    """Return a hunk's text before the change for the sign `-`, and after it for `+`."""
    kept = (line[1:] for line in hunk.split("\n") if line[:1] in ("", " ", sign))
    return "\n".join(kept).strip("\n")
