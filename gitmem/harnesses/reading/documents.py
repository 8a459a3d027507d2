"""Knowing a plan file, an issue or a review when an agent reads one, and cutting it short."""

import os
import re
from collections.abc import Sequence

from msgspec import DecodeError, json

from gitmem.harnesses.reading.bash import Command
from gitmem.model import Edit

_MAX_EXCERPT = 3_000
_MAX_PARAGRAPH = 600
_OPENING = 6
"""The number of paragraphs, with headings, in which a document says what it is for."""

_PLAN = (
    r"(?i)(?<![a-z])(?:plan|spec|design|rfc|adr|proposal|prd|requirement|roadmap|task|todo|issue"
    r"|ticket)s?(?![a-z])"
)
_INSTRUCTIONS = r"(?:^|/)(?:skills|commands|agents|templates|node_modules)/"
_TRACKER_PATH = r"\b(issue|pull|merge_request)s?/(\d+)(?:/(comments|reviews|notes))?(?![\w/])"
_TRACKER_TOOL = (
    r"(?i)(?:get|read|fetch|view)_?(?:jira|linear)?_?issue(?!s)|issue_(?:read|fetch)"
    r"|pull_request_(?:review|comment)s$"
)
_PROSE_FIELD = r'"\w*(?:title|summary|body|description)" *: *("(?:[^"\\\n]|\\.)*+")'
_LINE_NUMBER = r"(?m)^ *\d+(?:→|\t|: | ?\| ?)"
_NOT_PROSE = (
    r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(details|system-reminder|path|type)>.*?(?:</\1>|\Z)|^</?(?:content|file)>"
    r"|\Atitle:\t[^\n]*\nstate:.*?^--$"  # What `gh` prints above an issue.
)
_CODE_NAME = r"\w*(?:[a-z]_|[a-z][A-Z])\w+|[\w-]+\.\w{1,4}\b"


def is_prose_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def is_plan_file(path: str) -> bool:
    """Return whether a file's name, or a folder's, says that it describes work to be done."""
    return bool(re.search(_PLAN, path)) and not re.search(_INSTRUCTIONS, path)


def fetched_by(command: Command) -> str:
    """Return the name of the issue or review that a command prints; empty if it prints none."""
    if command.program not in ("gh", "glab") or command.outputs:
        return ""
    match command.operands:
        case ["issue" | "pr" | "mr" as kind, "view", *rest]:
            return _name(kind, "".join(re.findall(r"(?:^|[#/])(\d+)$", "".join(rest[:1]))))
        case ["api", path, *_] if not any(
            re.match("-[XfF]|--method", a) for a in command.arguments
        ):
            return _name_in_address(path)
    return ""


def fetched_by_tool(tool: str, address: str, number: str) -> str:
    """Return the name of the issue or review that a tool fetches, by its address or its number."""
    if re.search(_TRACKER_TOOL, tool):
        return _name("issue" if "issue" in tool.lower() else "review", number)
    return _name_in_address(address) if "fetch" in tool.lower() else ""


def _name_in_address(address: str) -> str:
    if not (found := re.search(_TRACKER_PATH, address)):
        return ""
    return _name("review" if found[3] and found[1] != "issue" else found[1], found[2])


def _name(kind: str, number: str) -> str:
    noun = {"issue": "issue", "review": "review of"}.get(kind, "pull request")
    return f"{noun} {'#' * number.isdigit()}{number}".strip().removesuffix(" of")


def prose(output: str) -> str:
    """Return the sentences in a tool's output, without JSON, line numbers, code or comments."""
    if re.search(r'(?m)^\[?\s*{\s*"', output):
        try:
            output = "\n\n".join(map(json.decode, re.findall(_PROSE_FIELD, output)))
        except DecodeError:
            return ""
    if 2 * len(re.findall(_LINE_NUMBER, output)) > output.count("\n"):
        output = re.sub(_LINE_NUMBER, "", output)
    return re.sub(_NOT_PROSE, "", output)


def excerpt(text: str, edits: Sequence[Edit]) -> str:
    """Return a document's opening, and the paragraphs that name the most of what was edited."""
    paragraphs = [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]
    # A long list is taken item by item.
    paragraphs = [
        piece
        for part in paragraphs
        for piece in (part.split("\n") if len(part) > _MAX_PARAGRAPH else [part])
    ]
    code = "\n".join(f"{os.path.basename(e.path)} {' '.join(e.added)}" for e in edits)

    def rank(place: int) -> tuple[bool, int]:
        # A paragraph is also about what the heading or lead-in before it names.
        names = set(re.findall(_CODE_NAME, " ".join(paragraphs[max(place - 1, 0) : place + 1])))
        return place >= _OPENING, -sum(name in code for name in names)

    kept, room = [], _MAX_EXCERPT
    for place in sorted(range(len(paragraphs)), key=rank):
        if len(paragraphs[place]) <= room:
            kept.append(place)
            room -= len(paragraphs[place]) + 2
    return "\n\n".join(paragraphs[place] for place in sorted(kept))
