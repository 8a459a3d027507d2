"""Building an Exchange from what happens in a turn, in bounded memory."""

import os
import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from gitmem import limits
from gitmem.harnesses.reading import documents
from gitmem.harnesses.reading.edits import absolute, edit_between
from gitmem.model import LAST_SECOND, Choice, CommitCall, Edit, Exchange, Remark, Speaker, Todo
from gitmem.text.wrappers import without_wrappers

# Limits on what one turn keeps, in characters or items, so that no transcript can exhaust memory.
MAX_PROMPT = MAX_PLAN = limits.PROMPT_CHARS
MAX_REPLY = limits.REPLY_CHARS
MAX_STEERING = MAX_COMMIT_MESSAGE = 4_000
MAX_EDITED_CHARACTERS = 8_000_000
MAX_EDITS = 20_000
MAX_ERRORS = MAX_DOCUMENTS = 5
MAX_DOCUMENT = 60_000
MAX_ITEMS = 200
SNIPPET_LENGTHS = range(120, 40_000)
# A long turn keeps its opening, which states the problem, and its end, which concludes.
FIRST_REPLIES = LAST_REPLIES = 30
# Of the replies in between it keeps the beginnings, which explain the edits made there.
MIDDLE_REPLIES, MAX_MIDDLE_REPLY = 500, 1_200

TICK = 0.001
"""The seconds between the steps of a turn that an agent did not date, to keep their order."""

_OWN_OUTPUT = r"(?s)<git-loci>(?:.*?</git-loci>|\r?\n.*)"
_ESCAPE_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)"
_COMMIT_ID = r"(?<![\w-])([0-9a-f]{7})(?:[0-9a-f]{0,5}|[0-9a-f]{33})(?![\w-])"
_MENTION = r"(?<!\S)@([\w./~-]*\w)"
_FENCED = r"(?ms)^[ \t]*```[^\n]*\n(.*?)^[ \t]*```"


def from_iso(timestamp: str | None) -> float:
    """Return an ISO time as epoch seconds, or 0 if it is invalid. UTC is the default zone."""
    try:
        time = datetime.fromisoformat(timestamp or "")
    except ValueError:
        return 0.0
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def from_milliseconds(time: float | None) -> float:
    """Return epoch milliseconds as seconds, or 0 if they are out of range."""
    return time / 1000 if time and 0 < time / 1000 < LAST_SECOND else 0.0


def tidy(text: str, limit: int = MAX_PROMPT) -> str:
    """Return a text without what our own hooks injected, cut to a limit."""
    text = re.sub(_OWN_OUTPUT, "", text).replace("\r\n", "\n").strip()
    if len(text) <= limit:
        return text
    # Cut between words: redaction would not recognise half of a key.
    return re.sub(r"(?<![!-~])[!-~]+\Z", "", text[:limit]).rstrip() + "…"


def plain(text: str, limit: int = MAX_PROMPT) -> str:
    """Return a tidy text without a terminal's colour codes, or tabs in the middle of a line."""
    if "\x1b" in text or "\t" in text:
        text = re.sub(r"(?<=\S) ?\t[ \t]*", " ", re.sub(_ESCAPE_CODE, "", text))
    return tidy(text, limit)


class Turn:
    """Collects what happens between one prompt and the next."""

    def __init__(
        self, id: str, harness: str, session: str, at: float, cwd: str = "", branch: str = ""
    ) -> None:
        self.id, self.harness, self.session = id, harness, session
        self.cwd, self.branch = cwd, branch
        self.started_at = self.ended_at = at
        self.prompt = self._plan = ""
        self.continues = False
        self.rewound_since = 0.0
        self.edits: list[Edit] = []
        self.read_paths: set[str] = set()
        self.shell_paths: set[str] = set()
        self.todos: deque[Todo] = deque(maxlen=MAX_ITEMS)
        self._steering: dict[str, float] = {}
        self._first_replies: list[Remark] = []
        self._middle_replies: deque[Remark] = deque(maxlen=MIDDLE_REPLIES)
        self._last_replies: deque[Remark] = deque()
        self._asides: deque[Remark] = deque(maxlen=MAX_ITEMS)
        self._choices: deque[Choice] = deque(maxlen=MAX_ITEMS)
        self._documents: dict[str, Remark] = {}
        self._errors: list[str] = []
        self._edited_characters = 0
        self._commit_calls: list[CommitCall] = []
        self._snippets: list[str] = []

    @property
    def has_worked(self) -> bool:
        return bool(self.edits or self._commit_calls)

    @property
    def answered(self) -> bool:
        """Whether the agent has said or done anything."""
        return bool(self._first_replies or self.has_worked or self._plan or self._choices)

    @property
    def is_delegated(self) -> bool:
        """Whether another agent's task opened it."""
        return not self.prompt and bool(self._asides) and self._asides[0].speaker == "subagent"

    @property
    def begins_work(self) -> bool:
        """False if it carries on another turn, or is a command that the harness handles itself."""
        return not self.continues and (self.answered or self.prompt[:1] not in ("", "/"))

    def ask(self, text: str) -> None:
        """Set the user's request."""
        self.prompt = plain(without_wrappers(text))
        self.read_paths.update(re.findall(_MENTION, self.prompt))

    def touch(self, at: float) -> None:
        """Extend the turn to this time."""
        self.ended_at = max(self.ended_at, at)

    def reply(self, text: str) -> None:
        """Add something that the agent said."""
        if text := plain(text, MAX_REPLY):
            is_early = len(self._first_replies) < FIRST_REPLIES
            replies = self._first_replies if is_early else self._last_replies
            replies.append(Remark(self.ended_at, "agent", text))
            if len(self._last_replies) > LAST_REPLIES:
                older = self._last_replies.popleft()
                self._middle_replies.append(replace(older, text=tidy(older.text, MAX_MIDDLE_REPLY)))

    def aside(self, speaker: Speaker, text: str, at: float = 0, name: str = "") -> None:
        """Add something that another agent or a program said."""
        text = plain(text, MAX_REPLY)
        # Some logs hold a message twice.
        if text and all(aside.text != text for aside in self._asides):
            self._asides.append(Remark(at or self.ended_at, speaker, text, name))

    def report(self, text: str, at: float) -> None:
        """Add a subagent's report if it tells of commits, in case its transcript is missing."""
        if "commit" in text.lower() and (ids := re.findall(_COMMIT_ID, text[:MAX_REPLY])):
            self.aside("subagent", text, at)
            named = tuple(dict.fromkeys(ids))
            self.edit(
                Edit(path="", at=self.started_at, added=named, inferred=True, tool="subagent")
            )

    def steer(self, text: str) -> None:
        """Add something that the user said while the agent worked."""
        text = plain(without_wrappers(text), MAX_STEERING)
        if text and len(self._steering) < MAX_ITEMS:
            self._steering.setdefault(text, self.ended_at)

    def choose(self, *choices: Choice) -> None:
        self._choices += choices

    def read_file(self, path: str, content: str, at: float) -> None:
        """Add a file that the agent read, if it is a plan or the request names it."""
        if documents.is_prose_file(path):
            path = absolute(self.cwd, path)
            is_named = os.path.basename(path) in self.prompt + self._plan
            if is_named or documents.is_plan_file(path.removeprefix(self.cwd)):
                self.read_document(path, content, at)

    def read_document(self, name: str, output: str, at: float) -> None:
        """Add what a tool showed of a document. It may be read in several parts."""
        if name in self._documents or len(self._documents) < MAX_DOCUMENTS:
            known = self._documents.get(name, Remark(at, "document", "", name))
            text = plain(documents.prose(tidy(output, MAX_DOCUMENT)), MAX_DOCUMENT)
            if text not in known.text and len(known.text) < MAX_DOCUMENT:
                self._documents[name] = replace(known, text=f"{known.text}\n\n{text}")

    def rewind(self, since: float) -> None:
        """Record that the user rewound the session, undoing the turns from `since` to this one."""
        self.rewound_since = min(filter(None, (since, self.rewound_since)), default=0.0)

    def plan(self, text: str) -> None:
        """Set the turn's plan, replacing an earlier one."""
        self._plan = plain(text, MAX_PLAN) or self._plan
        self.dictate(text)

    def dictate(self, text: str) -> None:
        """Store the fenced code of a plan or task as snippets, in case no edit records it."""
        for code in re.findall(_FENCED, text) if "```" in text else ():
            self.snippet(code)

    def snippet(self, code: str) -> None:
        has_room = len(self._snippets) < MAX_ITEMS
        if has_room and len(code) in SNIPPET_LENGTHS and code not in self._snippets:
            self._snippets.append(code)

    def error(self, excerpt: str) -> None:
        """Keep the first errors, which state the problem, and the latest."""
        if excerpt:
            self._errors = [*[e for e in self._errors if e != excerpt][: MAX_ERRORS - 1], excerpt]

    def edit(self, *edits: Edit) -> None:
        """Add successful edits. Past the size limit, only their files and times are kept."""
        for edit in edits:
            lines = edit.added + edit.removed
            if not ((edit.path and lines) or edit.inferred) or len(self.edits) >= MAX_EDITS:
                continue
            size = sum(map(len, lines)) + len(lines)
            if self._edited_characters + size > MAX_EDITED_CHARACTERS:
                edit = Edit(path=edit.path, at=edit.at)
            else:
                self._edited_characters += size
            self.edits.append(edit)
            if not (self._plan or edit.removed) and documents.is_plan_mode_file(edit.path):
                self._plan = plain("\n".join(edit.added), MAX_PLAN)
            self.touch(edit.at)

    def commit(self, *calls: CommitCall) -> None:
        for call in calls[: MAX_ITEMS - len(self._commit_calls)]:
            self._commit_calls.append(replace(call, message=tidy(call.message, MAX_COMMIT_MESSAGE)))
            self.touch(call.at)

    def exchange(self) -> Exchange:
        edits = sorted(self.edits, key=lambda edit: edit.at)
        replies = (*self._first_replies, *self._middle_replies, *self._last_replies)
        return Exchange(
            id=self.id,
            harness=self.harness,
            session=self.session,
            started_at=self.started_at,
            ended_at=self.ended_at,
            cwd=self.cwd,
            branch=self.branch,
            continues=self.continues,
            prompt=self.prompt,
            steering=tuple(self._steering),
            plan=self._plan,
            replies=tuple(reply.text for reply in replies),
            reply_times=tuple(reply.at for reply in replies),
            steering_times=tuple(self._steering.values()),
            asides=tuple(sorted([*self._asides, *self._excerpts()], key=lambda aside: aside.at)),
            errors=tuple(self._errors),
            edits=tuple(edit for edit in edits if edit.path),
            commit_calls=tuple(sorted(self._commit_calls, key=lambda call: call.at)),
            # Dated with the turn, since one command may write a file and commit it.
            snippets=(
                *(edit_between("", "", code, self.started_at) for code in self._snippets),
                *(edit for edit in edits if not edit.path),
            ),
            rewound_since=self.rewound_since,
            shell_paths=tuple(sorted(self.shell_paths)),
            read_paths=tuple(sorted(self.read_paths)),
            choices=tuple(self._choices),
            todos=tuple(self.todos),
        )

    def _excerpts(self) -> Iterator[Remark]:
        """Yield the documents, cut short. A file that was named only to be edited is none."""
        edited = {edit.path for edit in self.edits}
        for name, document in self._documents.items():
            is_source = name not in edited or documents.is_plan_file(name.removeprefix(self.cwd))
            if is_source and (text := documents.excerpt(document.text, self.edits)):
                yield replace(document, text=text)
