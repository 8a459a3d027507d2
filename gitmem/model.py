"""The plain values that every layer shares."""

import re
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from datetime import datetime
from itertools import chain, islice, repeat
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

DAY = 24 * 3600
LAST_SECOND = 253402300799  # Of the year 9999.

CALL_WINDOW = 900
"""Seconds by which a commit call's result may lag the commit, if more was chained to it."""

Progress = Callable[[Sequence[Any], str], Generator[Any, None, None]]
"""Yields the items of a long job. With its label, a front end can draw a bar meanwhile."""


def no_progress(items: Sequence[Any], label: str) -> Generator[Any, None, None]:
    yield from items


def valid_utf8(text: str) -> str:
    """Replace lone surrogates, which stand for undecodable bytes and which libraries refuse."""
    return text.encode(errors="replace").decode()


def iso_time(seconds: float) -> str:
    """Format an epoch time in UTC. Strings of this form sort in time order."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(min(max(seconds, 0), LAST_SECOND)))


def epoch_time(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


class Edit(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One successful change to a file: only the lines that differ, without line ends."""

    path: str
    """As the harness gave it; relative to the repository once captured."""
    at: float
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    around: tuple[str, ...] = ()
    """Some unchanged lines next to them, which tell where in the file it was."""
    inferred: bool = False
    """True if no diff was recorded, and the lines are only what a command or a tool spelled out."""
    tool: Literal["", "packages", "generator", "subagent"] = ""
    """What did work that left no record. `added` then holds the packages or commits it named."""


class CommitCall(Struct, frozen=True, kw_only=True):
    """A successful `git commit` that the agent ran itself."""

    at: float
    commit: str = ""
    """The id as git printed it, usually abbreviated; empty if it printed none."""
    message: str = ""


Speaker = Literal["user", "agent", "subagent", "program", "document"]
"""A subagent is any other agent. A document is a plan file, issue or review that was read."""


class Remark(Struct, frozen=True, omit_defaults=True):
    """Something that was said during a turn, and when."""

    at: float
    speaker: Speaker
    text: str
    name: str = ""
    """Which subagent or document it was, as in `issue #12` or `docs/plan.md`."""


class Option(Struct, frozen=True, kw_only=True, omit_defaults=True):
    label: str
    description: str = ""
    picked: bool = False


class Choice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A question that the agent put to the user with a tool, and its answer."""

    at: float
    question: str
    options: tuple[Option, ...] = ()
    answer: str = ""
    """What the user typed, beside or instead of picking an option."""


class Todo(Struct, frozen=True, omit_defaults=True):
    """A change to one entry of the agent's own to-do list. With no id, the list starts anew."""

    id: str = ""
    text: str = ""
    status: str = ""
    """In the agent's own words, such as `pending` or `completed`."""


class Exchange(Struct, frozen=True, kw_only=True):
    """One thing the user said, the agent's reply and the edits that it made."""

    id: str
    harness: str
    session: str
    started_at: float
    ended_at: float
    cwd: str = ""
    branch: str = ""
    author: str = ""
    """Whose conversation it was, if it came from a checkpoint. Its memory then stays private."""
    prompt: str = ""
    """The user's own words, without text that the harness added."""
    steering: tuple[str, ...] = ()
    """What the user said during the turn: rejections, answers and queued messages."""
    plan: str = ""
    replies: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """Short excerpts of failing tool output."""
    edits: tuple[Edit, ...] = ()
    commit_calls: tuple[CommitCall, ...] = ()
    snippets: tuple[Edit, ...] = ()
    """Code that it spelled out in a plan, a here-document or a task. These have no path."""
    shell_paths: tuple[str, ...] = ()
    """Files that its shell commands may have written."""
    read_paths: tuple[str, ...] = ()
    """Files that its tools or shell commands may have read. Once captured, both hold only paths
    in the repository, relative to it. Some may be folders or globs."""
    reply_times: tuple[float, ...] = ()
    steering_times: tuple[float, ...] = ()
    """One time for each text, to set it among the edits. Older journals have neither."""
    asides: tuple[Remark, ...] = ()
    """What subagents, programs and documents said. An agent's thinking is never kept."""
    choices: tuple[Choice, ...] = ()
    todos: tuple[Todo, ...] = ()
    continues: bool = False
    """True if it only carries on the exchange before it, to which capture then joins it."""
    rewound_since: float = 0.0
    """If the user then rewound the conversation: the start of the first exchange taken back."""

    def takes_back(self, other: "Exchange") -> bool:
        """Return whether a rewind after this exchange undid `other`, of the same session."""
        return 0 < self.rewound_since <= other.started_at <= self.started_at

    def remarks(self) -> list[Remark]:
        """Return the prompt, if there is one, and then all else that was said, in order of time."""

        def timed(times: Sequence[float], texts: Sequence[str]) -> Iterable[tuple[float, str]]:
            return zip(chain(times, repeat(self.started_at)), texts, strict=False)

        said = [
            *(Remark(at, "user", text) for at, text in timed(self.steering_times, self.steering)),
            *(Remark(at, "agent", text) for at, text in timed(self.reply_times, self.replies)),
            *self.asides,
        ]
        opening = [Remark(self.started_at, "user", self.prompt)] if self.prompt else []
        return opening + sorted(said, key=lambda remark: remark.at)


MAX_REASON = 400
"""The most characters in a reason."""

STATED = 0.55
"""The confidence from which a text counts as the reason. docs/benchmarks.md has the trade-off."""

ReasonSource = Literal["agent", "user", "commit", "model"]


class ChangeReason(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Why some lines were changed, or else the nearest thing to it that was said."""

    text: str
    source: ReasonSource
    """Whose words lead."""
    confidence: Annotated[float, Meta(ge=0, le=1)]
    lines: tuple[tuple[int, int], ...] = ()
    """The runs of lines that it is about. Empty for all the lines of its anchor."""
    declared: bool = False
    """True for an agent's `Why` line, which was written to be published."""
    name: str = ""
    """The subagent or document that it quotes, if it is one of those."""

    @property
    def stated(self) -> bool:
        """Whether it gives the reason, and does not only tell what work the lines were part of."""
        return self.confidence >= STATED

    @property
    def is_account(self) -> bool:
        """Whether it only tells what the lines do. A reason that is neither is a guess."""
        return self.confidence == 0


class Room(Struct, frozen=True):
    """A topic tag."""

    room_type: str
    room_key: str
    room_label: str


Status = Literal["active", "proposed", "rejected", "superseded", "archived"]
UNAPPROVED: tuple[Status, ...] = ("proposed", "rejected")
"""Only active memories are offered as answers."""

HAND_TYPES = ("decision", "gotcha", "runbook", "note")
"""The types that a person may give a memory. A captured one is an "exchange"."""

SHORT_ID, SHORT_COMMIT = 8, 7
"""How many characters are shown of a memory's id, and of a commit's."""

BY_HAND = "hand"
"""The `distiller` of text that a person wrote or corrected."""

ENTITY_KINDS = ("person", "project", "technology", "event")

GLOBAL = "global"
"""The `repository` of a memory that a user keeps for all of them."""


How = Literal["declined", "deferred", "failed", "removed", "rule"]
"""Declined or put off, failed when tried, removed later, or ruled out for good by the user."""

MAX_WARNING = 400


class Dropped(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An approach that was refused, failed or was removed, or a rule, as a memory stores it."""

    text: str
    how: str
    """A `How`. It is not checked here, so that a later version may add another."""
    approach: tuple[str, ...] = ()
    """The phrases of the text that name what was dropped."""
    path: str = ""
    lines: tuple[int, ...] = ()
    """The hashes of some lines that went from `path` with the approach."""
    source: ReasonSource = "user"
    """Whose words they are."""
    declared: bool = False
    """True for an agent's `Dropped` line, which was written to be published."""
    asks: tuple[str, ...] = ()
    """How someone might ask for the approach again, in a model's words."""
    ended_by: str = ""
    """The later memory in which a model saw it taken up or repealed. Replay fills this in."""

    @property
    def digest(self) -> str:
        """Eight hex digits by which another record names this warning."""
        return f"{zlib.crc32(self.text.encode()):08x}"


class Handoff(Struct, frozen=True, kw_only=True):
    """Where a session stands, for whoever takes it over. A model writes it, for the journal."""

    goal: str = ""
    constraints: tuple[str, ...] = ()
    done: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


class Memory(Struct, frozen=True, kw_only=True):
    """What is known today about one memory: the replay of its records."""

    id: str
    type: str
    exchange_core: str
    specific_context: str
    rooms: tuple[Room, ...]
    files_touched: tuple[str, ...]
    symbols: tuple[str, ...]
    commits: tuple[str, ...]
    session: str
    harness: str
    branch: str
    author: str
    created_at: str
    distiller: str
    local: bool
    """True while the memory is in this clone's journal only, and not in the notes."""
    status: Status = "active"
    pinned: bool = False
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()
    conflict: tuple[str, ...] = ()
    """Other active memories that supersede the same memory as this one."""
    corrected_by: str = ""
    """Who last rewrote its text, if that was someone other than its author."""
    confirmed_at: str = ""
    """When someone last checked it against the code."""
    source: str = ""
    """For a proposal, the id of the exchange's memory that it was drawn from."""
    evidence: str = ""
    """For a proposal, its quote from that exchange."""
    facts: tuple[tuple[str, str, str], ...] = ()
    """What a model drew from the exchange. Each is a subject, a relation and an object."""
    entities: tuple[tuple[str, str], ...] = ()
    """What a model found named in the exchange. Each is a name and one of `ENTITY_KINDS`."""
    dropped: tuple[Dropped, ...] = ()
    """The roads not taken in its exchange, including those that were taken later."""
    confidential: bool = False
    """True if a model found its exchange private, so that none of its words may leave."""
    repository: str = ""
    """`GLOBAL` for a global memory. With `--all-repos`, the path of any other's repository."""
    caveats: tuple[str, ...] = ()
    """What qualifies it on a checkout. They are never stored: `tell.resolve` adds them."""

    @property
    def is_by_hand(self) -> bool:
        """Whether a person wrote, corrected or approved its text. A new type is none of these."""
        is_distilled = self.type == "exchange" or (self.distiller and not self.source)
        return self.distiller == BY_HAND or not is_distilled

    @property
    def is_captured(self) -> bool:
        """Whether it is an exchange's own memory, even if it was given another type."""
        return self.type == "exchange" or not self.is_by_hand


class Symbol(Struct, frozen=True, kw_only=True):
    """A definition in one version of a file. Lines count from 1 and ranges are inclusive."""

    name: str
    """Qualified by its containers, as in `Cache.get`."""
    kind: str
    start_line: int
    end_line: int
    lead_line: int
    """Where the comments that lead up to it begin; `start_line` if there are none."""
    signature: str
    fingerprint: str
    """A hash of its code from `start_line` to `end_line` that ignores layout."""


def symbol_at(symbols: Iterable[Symbol], first: int, last: int | None = None) -> Symbol | None:
    """Return the innermost symbol that holds the lines, counting its leading comments."""
    holders = (s for s in symbols if s.lead_line <= first and (last or first) <= s.end_line)
    return min(holders, key=lambda s: s.end_line - s.lead_line, default=None)


def line_numbers(spans: Iterable[tuple[int, int]]) -> list[int]:
    """Return the numbers in (first, last) pairs, up to a limit: a record may claim billions."""
    numbers = (number for first, last in spans for number in range(first, last + 1))
    return list(islice(numbers, 100_000))


def grouped(pairs: Iterable[tuple[_Key, _Value]]) -> defaultdict[_Key, list[_Value]]:
    """Return the values of each key, in their order."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def runs(numbers: Iterable[int], gap: int = 1) -> tuple[tuple[int, int], ...]:
    """Return numbers as (first, last) pairs. Those at most `gap` apart are in one pair."""
    found: list[tuple[int, int]] = []
    for number in sorted(numbers):
        if found and number - found[-1][1] <= gap:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return tuple(found)


def line_range(place: str) -> tuple[int, int] | None:
    """Parse the part of a TARGET after `FILE:` as `10`, `10-20` or `10,20`; None for a symbol.

    A column may follow a line, as compilers and grep print it.
    """
    numbers = re.fullmatch(r"(\d{1,18})(?:[-,](\d{1,18})|:\d*:?)?", place)
    return (int(numbers[1]), int(numbers[2] or numbers[1])) if numbers else None
