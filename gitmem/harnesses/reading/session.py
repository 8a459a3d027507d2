"""Cutting a session into turns, and telling who wrote each message that stands as the user's.

One rule serves all agents. The user's request opens a turn. A program's prompt, a bare "continue"
and another agent's report carry on the turn before them, so its reason stays with the work.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.harnesses.base import exchange_id
from gitmem.harnesses.reading.turn import Turn, tidy
from gitmem.model import Exchange, Speaker
from gitmem.text.wrappers import without_wrappers

_NEVER = "(?!)"
_MAX_CONTINUATIONS = 50
"""So that a program that prompts in a loop does not make one endless exchange."""
_CONTINUE = (
    r"(?i)(?:ok(?:ay)?,? )?(?:please )?"
    r"(?:continue|go on|carry on|keep going|resume|retry|try again"
    r"|contin[uú]ar?|weiter|продолжай|继续|続けて|계속)"
    r"(?: from where you left off)?(?:,? please)?[.!。]*"
)
# The buttons of Conductor, which runs several agents.
_FRONT_END_TASKS = (
    r"(?:Create a (?:draft )?PR|Commit and push all changes)\Z"
    r"|Fix the failing CI actions\. I've attached"
    r"|Resolve any existing merge conflicts with the remote branch \("
)


class Markers(NamedTuple):
    """Patterns for what an agent's program writes in the user's place.

    The last four are matched at the start of a message.
    """

    typed: str = _NEVER
    """Its group holds all that the user typed in a message."""
    added: str = _NEVER
    """Text that is left out, such as an attached file."""
    nudge: str = _NEVER
    """A prompt to carry on. Its group `plan` is a plan that it hands over, and `user` a comment."""
    task: str = _NEVER
    """A prompt that starts new work, as a schedule's does."""
    agent: str = _NEVER
    """Another agent's message, in the groups `text` and `name`."""


class SessionReader:
    """Cuts one session into turns, and holds their exchanges until they are handed over.

    For a subagent's transcript, `session` is its parent's, and its prompts are another agent's.
    """

    harness: str
    markers = Markers()

    def __init__(
        self, location: str, session: str, cwd: str, branch: str = "", *, is_subagent: bool = False
    ) -> None:
        self.location, self.session, self.cwd, self.branch = location, session, cwd, branch
        self.is_subagent = is_subagent
        self.turn: Turn | None = None
        self._closed: list[Exchange] = []
        self._request: Turn | None = None
        """The last closed turn that began some work. The next may carry it on."""
        self._continuations = 0

    def words(self, message: str) -> str:
        """Return a message without what the program put around it."""
        typed = re.search(self.markers.typed, message)
        return tidy(re.sub(self.markers.added, "", typed[1] if typed else message))

    def hear(self, message: str, at: float, *identity: str, speaker: Speaker = "user") -> None:
        """Open a turn with a message, unless that is empty. `speaker` is as the transcript says."""
        if text := self.words(message):
            self.attribute(self.open(at, *(identity or (repr(at), text))), text, speaker)

    def interject(self, message: str, at: float) -> None:
        """Add a message that came while the agent was at work."""
        if text := self.words(message):
            self.attribute(self.current(at), text, in_mid_turn=True)

    def attribute(
        self, turn: Turn, text: str, speaker: Speaker = "user", *, in_mid_turn: bool = False
    ) -> None:
        """Store a message under its true speaker, and decide whether it carries on a request."""
        text, markers, request = without_wrappers(text), self.markers, self._request
        carries_on = False
        if re.match(markers.agent, text):
            for message in re.finditer(markers.agent, text):
                turn.aside("subagent", message["text"], name=message["name"] or "")
            # In the user's session it is a report, and in an agent's own a task.
            carries_on = bool(request and not request.is_delegated)
        elif self.is_subagent:
            turn.aside("subagent", text)
            turn.dictate(text)
        elif re.match(markers.task, text) or re.match(_FRONT_END_TASKS, text):
            turn.aside("program", text.partition("\n")[0])
        elif (nudge := re.match(markers.nudge, text)) or speaker == "program":
            parts = nudge.groupdict("") if nudge else {}
            turn.aside("program", text.partition("\n")[0])
            turn.plan(parts.get("plan", ""))
            turn.steer(parts.get("user", ""))
            carries_on = True
        elif in_mid_turn:
            turn.steer(text)
        else:
            turn.ask(text)
            carries_on = bool(re.fullmatch(_CONTINUE, text))
        if carries_on and request and not in_mid_turn:
            turn.continues = self._continuations < _MAX_CONTINUATIONS

    def open(self, at: float, *identity: str) -> Turn:
        """Begin a turn. Its identity must be the same in every copy of the session."""
        self.close()
        id = exchange_id(self.harness, *identity)
        self.turn = Turn(id, self.harness, self.session, at, self.cwd, self.branch)
        return self.turn

    def current(self, at: float) -> Turn:
        """Return the open turn, and extend it to this time. If none is open, open one."""
        turn = self.turn or self.open(at, self.cwd, repr(at))
        turn.touch(at)
        return turn

    def close(self) -> None:
        """End the open turn, and keep its exchange unless nothing happened in it."""
        turn, self.turn = self.turn, None
        # Some logs do not hold a subagent's task, so `joined` could not tell that it was idle.
        if turn is None or (self.is_subagent and not (turn.is_delegated or turn.has_worked)):
            return
        if turn.begins_work:
            self._request, self._continuations = turn, 0
        is_carried_on = turn.continues and bool(turn.answered or turn.prompt or turn.is_delegated)
        self._continuations += is_carried_on
        if is_carried_on or turn.begins_work or turn.rewound_since:
            self._closed.append(turn.exchange())

    def drain(self) -> list[Exchange]:
        """Return the exchanges that were closed since the last call."""
        closed, self._closed = self._closed, []
        return closed


def joined(
    exchanges: Iterable[Exchange], is_known: Callable[[str], bool] = lambda id: False
) -> list[Exchange]:
    """Join each exchange that carries on another to that one, and drop idle subagents' exchanges.

    One whose id `is_known` stays as it is, since a correction or a `forget` may name it.
    """
    kept: list[Exchange] = []
    for exchange in exchanges:
        if exchange.continues and kept and not kept[-1].rewound_since and not is_known(exchange.id):
            kept[-1] = _carried_on(kept[-1], exchange)
        else:
            kept.append(exchange)
    # What a subagent only found out reaches the user through its parent's reply.
    return [e for e in kept if not _is_idle_task(e) or is_known(e.id)]


def _is_idle_task(exchange: Exchange) -> bool:
    is_task = [aside.speaker for aside in exchange.asides[:1]] == ["subagent"]
    has_worked = exchange.edits or exchange.commit_calls or any(s.tool for s in exchange.snippets)
    return is_task and not (has_worked or exchange.prompt or exchange.steering)


def _carried_on(first: Exchange, then: Exchange) -> Exchange:
    if then.prompt:
        steering, times = (then.prompt, *then.steering), (then.started_at, *then.steering_times)
        then = replace(then, steering=steering, steering_times=times)
    lists = (name for name in first.__struct_fields__ if isinstance(getattr(first, name), tuple))
    return replace(
        first,
        ended_at=max(first.ended_at, then.ended_at),
        plan=then.plan or first.plan,
        rewound_since=then.rewound_since,
        **{name: getattr(first, name) + getattr(then, name) for name in lists},
    )
