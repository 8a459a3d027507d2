"""Building an Exchange from the events of one turn, in bounded memory."""

import re
from collections import deque
from datetime import UTC, datetime

from gitmem.harnesses._shell import commit_calls, error_excerpt, heredocs, runs_loci
from gitmem.harnesses._shell_paths import written_paths
from gitmem.harnesses.base import edit_between
from gitmem.model import CommitCall, Edit, Exchange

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

_OWN_OUTPUT = re.compile(r"<git-loci>(?:.*?</git-loci>|\r?\n.*)", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)


def seconds(timestamp: str | None) -> float:
    """An ISO time as epoch seconds, taking UTC if it names no zone. 0 if it is no time."""
    try:
        time = datetime.fromisoformat(timestamp or "")
    except ValueError:
        return 0.0
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def tidy(text: str, limit: int) -> str:
    """Text without what we injected ourselves, cut to a limit."""
    text = _OWN_OUTPUT.sub("", text).replace("\r\n", "\n").strip()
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
        self.prompt = tidy(prompt, MAX_PROMPT)
        self._plan = ""
        self._steering: list[str] = []
        self._first_replies: list[str] = []
        self._last_replies: deque[str] = deque(maxlen=LAST_REPLIES)
        self._errors: list[str] = []
        self._edits: list[Edit] = []
        self._edited_characters = 0
        self._commit_calls: list[CommitCall] = []
        self._snippets: list[str] = []
        self._shell_paths: set[str] = set()

    @property
    def answered(self) -> bool:
        """Whether the agent has said or done anything."""
        return bool(self._first_replies or self._edits or self._commit_calls or self._plan)

    def touch(self, at: float) -> None:
        """Note that the turn was still going on at this time."""
        self.ended_at = max(self.ended_at, at)

    def reply(self, text: str) -> None:
        if text := tidy(text, MAX_REPLY):
            is_early = len(self._first_replies) < FIRST_REPLIES
            (self._first_replies if is_early else self._last_replies).append(text)

    def steer(self, text: str) -> None:
        _add_new(self._steering, tidy(text, MAX_STEERING), MAX_ITEMS)

    def plan(self, text: str) -> None:
        """The latest plan replaces the ones before it."""
        self._plan = tidy(text, MAX_PLAN) or self._plan
        self.dictate(text)

    def dictate(self, text: str) -> None:
        """Keep the fenced code in instructions, which someone unrecorded may carry out."""
        for code in _FENCED.findall(text):
            self._snippet(code)

    def error(self, output: str) -> None:
        _add_new(self._errors, error_excerpt(_OWN_OUTPUT.sub("", output)), MAX_ERRORS)

    def edit(self, edit: Edit) -> None:
        """Add a successful edit. Past the cap, only its file and time are kept."""
        if not edit.path or not (edit.added or edit.removed) or len(self._edits) >= MAX_EDITS:
            return
        size = sum(map(len, edit.added + edit.removed)) + len(edit.added) + len(edit.removed)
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

    def shell(self, command: str, output: str, at: float, *, failed: bool = False) -> None:
        """Add what a finished shell command tells: its commits, files and error."""
        self._shell_paths.update(written_paths(command))
        for call in commit_calls(command, output, at, failed=failed):
            self.commit(call)
        if failed and not runs_loci(command):
            self.error(output)
        elif not failed:
            for code in heredocs(command):
                self._snippet(code)

    def exchange(self) -> Exchange:
        return Exchange(
            id=self.id,
            harness=self.harness,
            session=self.session,
            started_at=self.started_at,
            ended_at=self.ended_at,
            cwd=self.cwd,
            branch=self.branch,
            prompt=self.prompt,
            steering=tuple(self._steering),
            plan=self._plan,
            replies=(*self._first_replies, *self._last_replies),
            errors=tuple(self._errors),
            edits=tuple(sorted(self._edits, key=lambda edit: edit.at)),
            commit_calls=tuple(sorted(self._commit_calls, key=lambda call: call.at)),
            # Dated with the turn, since one command may write a file and commit it.
            snippets=tuple(edit_between("", "", code, self.started_at) for code in self._snippets),
            shell_paths=tuple(sorted(self._shell_paths)),
        )

    def _snippet(self, code: str) -> None:
        if len(code) in SNIPPET_LENGTHS:
            _add_new(self._snippets, code, MAX_ITEMS)


def _add_new(texts: list[str], text: str, limit: int) -> None:
    if text and text not in texts and len(texts) < limit:
        texts.append(text)
