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
_TRACKER_PATH = r"\bissues/(\d+)|\b(?:pulls|merge_requests)/(\d+)/(?:comments|reviews|notes)(?!/)"
_TRACKER_TOOL = (
    r"(?i)(?:get|read|fetch|view)_?(?:jira|linear)?_?issue(?!s)|issue_(?:read|fetch)"
    r"|pull_request_(?:review|comment)s$"
)
_JSON = r'[^`#]{0,80}?{\s*"\w+" *:'
_PROSE_FIELD = r'"\w*(?:title|summary|body|description)" *: *("(?:[^"\\\n]|\\.)*+")'
_LINE_NUMBER = r"(?m)^ *\d+(?:→|\t|: | ?\| ?)"
_NOT_PROSE = (
    r"(?ms)```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(details|system-reminder|path|type)>.*?(?:</\1>|\Z)|^</?(?:content|file)>"
    r"|\Atitle:\t[^\n]*\nstate:.*?^--$"  # What `gh` prints above an issue.
)
_SENTENCE = r"\b(?:[^\W\d]+,? ){4}|[^\W\d_a-zA-Z]{8}"
_CODE_NAME = r"\b[A-Za-z][a-z]++(?:[_A-Z]\w+|\.[a-z]{1,4}\b)"


def is_prose_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def is_plan_file(path: str) -> bool:
    """Return whether a file's name, or a folder's, says that it describes work to be done."""
    return bool(re.search(_PLAN, path)) and not re.search(_INSTRUCTIONS, path)


def is_plan_mode_file(path: str) -> bool:
    """Return whether a file is one in which an agent's plan mode keeps its plan."""
    return path.endswith(".md") and bool(
        re.search(r"/\.\w+/(?:.*/)?(?:plans/[^/]+|plan\.md)$", path)
    )


def fetched_by(command: Command) -> str:
    """Return the name of the issue or review that a command prints; empty if it prints none."""
    if command.program not in ("gh", "glab") or command.outputs:
        return ""
    match command.operands:
        case ["issue" | "pr" | "mr" as kind, "view", *rest]:
            number = "".join(re.findall(r"(?:^|[#/])(\d+)$", "".join(rest[:1])))
            if kind == "issue" or re.search("comments|reviews", " ".join(command.arguments)):
                return _name(kind == "issue", number)
        case ["api", path, *_] if not any(
            re.match("-[XfF]|--method", a) for a in command.arguments
        ):
            return at_address(path)
    return ""


def fetched_by_tool(tool: str, number: str) -> str:
    """Return the name of the issue or review that a tracker's tool fetches; empty for others."""
    return _name("issue" in tool.lower(), number) if re.search(_TRACKER_TOOL, tool) else ""


def at_address(address: str) -> str:
    """Return the name of the issue or review at a URL or a path of an API; empty for others."""
    found = re.search(_TRACKER_PATH, address)
    return _name(bool(found[1]), found[1] or found[2]) if found else ""


def _name(is_issue: bool, number: str) -> str:
    number = f"#{number}" if number.isdigit() else number
    return f"issue {number}".strip() if is_issue else f"review of {number or 'this branch'}"


def prose(output: str) -> str:
    """Return the sentences in a tool's output, without JSON, line numbers, code or comments."""
    if re.match(_JSON, output):
        try:
            output = "\n\n".join(map(json.decode, re.findall(_PROSE_FIELD, output)))
        except DecodeError:
            return ""
    if 2 * len(re.findall(_LINE_NUMBER, output)) > output.count("\n"):
        output = re.sub(_LINE_NUMBER, "", output)
    text = re.sub(_NOT_PROSE, "", output)
    return text if re.search(_SENTENCE, text) else ""


def excerpt(text: str, edits: Sequence[Edit]) -> str:
    """Return a document's opening, and the paragraphs that name the most of what was edited."""
    if len(text) <= _MAX_EXCERPT:
        return text.strip()
    paragraphs = [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]
    # A long list is taken item by item.
    paragraphs = [
        piece
        for part in paragraphs
        for piece in (part.split("\n") if len(part) > _MAX_PARAGRAPH else [part])
    ]
    code = " ".join(f"{os.path.basename(edit.path)} {' '.join(edit.added)}" for edit in edits)
    named = [set(re.findall(_CODE_NAME, part)) if edits else set() for part in paragraphs]
    edited = {name for name in set[str]().union(*named) if name in code}
    shared = [names & edited for names in named]

    def rank(place: int) -> tuple[bool, int]:
        # A paragraph is also about what the heading or lead-in before it names.
        return place >= _OPENING, -sum(map(len, shared[max(place - 1, 0) : place + 1]))

    kept, room = [], _MAX_EXCERPT
    for place in sorted(range(len(paragraphs)), key=rank):
        if len(paragraphs[place]) <= room:
            kept.append(place)
            room -= len(paragraphs[place]) + 2
    return "\n\n".join(paragraphs[place] for place in sorted(kept))
