"""Cutting a session into turns, and building an Exchange from each in bounded memory."""

import os
import re
from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from gitmem.harnesses.base import exchange_id
from gitmem.harnesses.reading.edits import absolute, edit_between
from gitmem.model import LAST_SECOND, Choice, CommitCall, Edit, Exchange, Option, Remark, Speaker
from gitmem.text.wrappers import without_wrappers

# Limits on what one turn keeps, in characters or items, so that no transcript can exhaust memory.
MAX_PROMPT = MAX_PLAN = 20_000
MAX_REPLY = 12_000
MAX_STEERING = 4_000
MAX_EDITED_CHARACTERS = 8_000_000
MAX_EDITS = 20_000
MAX_ERRORS = 5
MAX_ITEMS = 200
SNIPPET_LENGTHS = range(120, 40_000)
# A long turn keeps its opening, which states the problem, and its end, which concludes.
FIRST_REPLIES = LAST_REPLIES = 30
# Of the replies in between it keeps the beginnings, which explain the edits made there.
MIDDLE_REPLIES, MAX_MIDDLE_REPLY = 500, 1_200

TICK = 0.001
"""The seconds between the steps of a turn that an agent did not date, to keep their order."""

_OWN_OUTPUT = r"(?s)<git-loci>(?:.*?</git-loci>|\r?\n.*)"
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


class Turn:
    """Collects what happens between one prompt and the next."""

    def __init__(
        self,
        *,
        id: str,
        harness: str,
        session: str,
        at: float,
        prompt: str = "",
        cwd: str = "",
        branch: str = "",
    ) -> None:
        self.id, self.harness, self.session = id, harness, session
        self.cwd, self.branch = cwd, branch
        self.started_at = self.ended_at = at
        self.prompt = tidy(prompt)
        self._plan = ""
        self._rewound_since = 0.0
        self._steering: dict[str, float] = {}
        self._first_replies: list[Remark] = []
        self._middle_replies: deque[Remark] = deque(maxlen=MIDDLE_REPLIES)
        self._last_replies: deque[Remark] = deque()
        self._asides: deque[Remark] = deque(maxlen=MAX_ITEMS)
        self._errors: list[str] = []
        self._edits: list[Edit] = []
        self._edited_characters = 0
        self._commit_calls: list[CommitCall] = []
        self._snippets: list[str] = []
        self._shell_paths: set[str] = set()
        self._read_paths: set[str] = set()
        self._choices: list[Choice] = []

    @property
    def answered(self) -> bool:
        """Whether the agent has said or done anything."""
        return bool(self._first_replies or self._edits or self._commit_calls or self._plan)

    def touch(self, at: float) -> None:
        """Extend the turn to this time."""
        self.ended_at = max(self.ended_at, at)

    def reply(self, text: str) -> None:
        """Add something that the agent said."""
        if text := tidy(text, MAX_REPLY):
            is_early = len(self._first_replies) < FIRST_REPLIES
            replies = self._first_replies if is_early else self._last_replies
            replies.append(Remark(self.ended_at, "agent", text))
            if len(self._last_replies) > LAST_REPLIES:
                older = self._last_replies.popleft()
                self._middle_replies.append(replace(older, text=tidy(older.text, MAX_MIDDLE_REPLY)))

    def aside(self, speaker: Speaker, text: str, at: float, name: str = "") -> None:
        """Add something that a subagent, a program or a document said."""
        if text := tidy(text, MAX_REPLY):
            self._asides.append(Remark(at, speaker, text, name))

    def steer(self, text: str) -> None:
        """Add something that the user said while the agent worked."""
        if (text := tidy(without_wrappers(text), MAX_STEERING)) and len(self._steering) < MAX_ITEMS:
            self._steering.setdefault(text, self.ended_at)

    def answer(self, question: str, chosen: str, options: Sequence[Option] = ()) -> None:
        """Add the user's answer to a question, and the options that were offered."""
        labels = [option.label for option in options]
        offered = tuple(replace(option, picked=option.label == chosen) for option in options)
        typed = "" if chosen in labels else chosen
        self._choices.append(
            Choice(at=self.ended_at, question=question, options=offered, answer=typed)
        )
        others = [label for label in labels if label != chosen] if chosen in labels else []
        self.steer(f"{question} → {chosen}" + (f" (not: {'; '.join(others)})" if others else ""))

    def rewind(self, since: float) -> None:
        """Record that the user rewound the session, undoing the turns from `since` to this one."""
        self._rewound_since = min(filter(None, (since, self._rewound_since)), default=0.0)

    def plan(self, text: str) -> None:
        """Set the turn's plan, replacing an earlier one."""
        self._plan = tidy(text, MAX_PLAN) or self._plan
        self.dictate(text)

    def dictate(self, text: str) -> None:
        """Store the fenced code of a plan or task as snippets, in case no edit records it."""
        for code in re.findall(_FENCED, text):
            self._snippet(code)

    def edit(self, *edits: Edit) -> None:
        """Add successful edits. Past the size limit, only their files and times are kept."""
        for edit in edits:
            lines = edit.added + edit.removed
            if not ((edit.path and lines) or edit.inferred) or len(self._edits) >= MAX_EDITS:
                continue
            size = sum(map(len, lines)) + len(lines)
            if self._edited_characters + size > MAX_EDITED_CHARACTERS:
                edit = Edit(path=edit.path, at=edit.at)
            else:
                self._edited_characters += size
            self._edits.append(edit)
            self.touch(edit.at)

    def commit(self, call: CommitCall) -> None:
        if len(self._commit_calls) < MAX_ITEMS:
            self._commit_calls.append(call)
            self.touch(call.at)

    def shell(
        self,
        command: str,
        output: str,
        at: float,
        *,
        failed: bool = False,
        cwd: str = "",
        recorded: Sequence[Edit] = (),
    ) -> None:
        """Add what a finished shell command tells: its edits, commits and error.

        `recorded` holds the diffs that the harness took of it. Without any, edits are inferred.
        `cwd` is where it ran, if that is not the turn's folder.
        """
        from gitmem.harnesses.reading import bash, inferred, shell  # An idle run does without them.

        commands = bash.parse(command)
        for read, written in map(shell.paths, commands):
            self._read_paths.update(os.path.join(cwd, path) for path in read)
            self._shell_paths.update(os.path.join(cwd, path) for path in written)
        calls = shell.commit_calls(commands, output, at, failed=failed)
        # An edit must be older than its commit, which the same command may have made.
        written_at = max([self.started_at, *(e.at for e in self._edits)]) if calls else at
        if recorded and not any(map(shell.takes_from_history, commands)):
            self.edit(*(replace(edit, at=written_at) for edit in recorded))
        else:
            folder = absolute(self.cwd, cwd or ".")
            # A command often writes a file, and then fails in the tests that are chained to it.
            self.edit(*inferred.from_commands(commands, folder, written_at, self._edits))
        for call in calls:
            self.commit(call)
        if failed and not any(map(shell.runs_loci, commands)):
            excerpt = shell.error_excerpt(re.sub(_OWN_OUTPUT, "", output))
            _add_new(self._errors, excerpt, MAX_ERRORS)
        elif not failed:
            for each in commands:
                self._snippet(each.document)

    def other_tool(self, name: str, arguments: Any, at: float) -> None:
        """Add the files that a successful call of any other tool read, and its edits."""
        from gitmem.harnesses.reading import inferred

        self._read_paths.update(inferred.paths_read(name, arguments))
        self.edit(*inferred.from_tool(name, arguments, self.cwd, at))

    def exchange(self) -> Exchange:
        edits = sorted(self._edits, key=lambda edit: edit.at)
        replies = (*self._first_replies, *self._middle_replies, *self._last_replies)
        return Exchange(
            id=self.id,
            harness=self.harness,
            session=self.session,
            started_at=self.started_at,
            ended_at=self.ended_at,
            cwd=self.cwd,
            branch=self.branch,
            prompt=without_wrappers(self.prompt),
            steering=tuple(self._steering),
            plan=self._plan,
            replies=tuple(reply.text for reply in replies),
            reply_times=tuple(reply.at for reply in replies),
            steering_times=tuple(self._steering.values()),
            asides=tuple(sorted(self._asides, key=lambda aside: aside.at)),
            errors=tuple(self._errors),
            edits=tuple(edit for edit in edits if edit.path),
            commit_calls=tuple(sorted(self._commit_calls, key=lambda call: call.at)),
            # Dated with the turn, since one command may write a file and commit it.
            snippets=(
                *(edit_between("", "", code, self.started_at) for code in self._snippets),
                *(edit for edit in edits if not edit.path),
            ),
            rewound_since=self._rewound_since,
            shell_paths=tuple(sorted(self._shell_paths)),
            read_paths=tuple(sorted(self._read_paths)),
            choices=tuple(self._choices),
        )

    def _snippet(self, code: str) -> None:
        if len(code) in SNIPPET_LENGTHS:
            _add_new(self._snippets, code, MAX_ITEMS)


class SessionReader:
    """Cuts one session into turns, and holds their exchanges until they are handed over.

    For a subagent's transcript, `session` is its parent's, and its prompts are kept as plans, since
    they are not the user's words.
    """

    def __init__(
        self, harness: str, session: str, cwd: str, branch: str = "", *, is_subagent: bool = False
    ) -> None:
        self.harness, self.session, self.cwd, self.branch = harness, session, cwd, branch
        self.is_subagent = is_subagent
        self.turn: Turn | None = None
        self._closed: list[Exchange] = []

    def open(self, at: float, *identity: str, prompt: str = "") -> Turn:
        """Begin a turn. Its identity must be the same in every copy of the session."""
        self.close()
        self.turn = Turn(
            id=exchange_id(self.harness, *identity),
            harness=self.harness,
            session=self.session,
            at=at,
            prompt=prompt,
            cwd=self.cwd,
            branch=self.branch,
        )
        return self.turn

    def current(self, at: float) -> Turn:
        """Return the open turn, and extend it to this time. If none is open, open one."""
        turn = self.turn or self.open(at, self.cwd, repr(at))
        turn.touch(at)
        return turn

    def close(self) -> None:
        """End the open turn, and keep its exchange unless nothing happened in it."""
        turn, self.turn = self.turn, None
        if turn is None:
            return
        if self.is_subagent:
            turn.plan(turn.prompt)
            turn.prompt = ""
        exchange = turn.exchange()
        if self.is_subagent:
            # What a subagent only found out reaches the user through its parent's reply.
            matters = bool(exchange.edits or exchange.commit_calls)
        else:
            # A command that the harness handles itself, such as /clear, is no conversation.
            matters = turn.answered or bool(turn.prompt and not turn.prompt.startswith("/"))
        if matters or exchange.rewound_since:
            self._closed.append(exchange)

    def drain(self) -> list[Exchange]:
        """Return the exchanges that were closed since the last call."""
        closed, self._closed = self._closed, []
        return closed


def _add_new(texts: list[str], text: str, limit: int) -> None:
    if text and text not in texts and len(texts) < limit:
        texts.append(text)
