"""One exchange as sentences, with the evidence of its edits. Parts are read only when needed."""

import re
from functools import cached_property
from typing import NamedTuple

from gitmem.distil.base import Source
from gitmem.text.cues import BARE_OFFER
from gitmem.text.sentences import sentences
from gitmem.text.words import name_terms, terms
from gitmem.text.wrappers import without_wrappers
from gitmem.warnings import cues

# The parts of an exchange, in the order in which they were said. Each message of the user's
# steering, each reply and each commit message is a part of its own, counted on from these.
BEFORE, PROMPT, STEERING, PLAN, REPLY, COMMIT = 0, 1, 2, 99, 100, 1000

# How many sentences are read. People and agents come to the point early, and this bounds the cost.
_MAX_PROMPT, _MAX_STEERING, _MAX_PLAN, _MAX_COMMIT = 12, 4, 14, 10
_MAX_OPENING, _MAX_MIDDLE, _MAX_CLOSING, _MAX_BEFORE = 12, 8, 25, 50
_MAX_MESSAGES = 12
_MAX_EDIT_LINES = 400
_MAX_CODE_CHARACTERS = 20_000

_MAX_TYPED_CHARACTERS = 1500
"""A longer prompt is a pasted review, log or specification, and not the user's own reaction."""
_MAX_SHORT_PROMPT = 4
_OPENING_SENTENCES = 4
_CONCESSION_LENGTH = 200
_MIN_DISTINCT_LINE = 12

CODE_NAME = re.compile(
    r"--[a-z][\w-]+|\b\w*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])\w+|\b[\w-]{2,}\.[A-Za-z]{2,}\w*"
)
PICKED = re.compile(r"(?P<question>.*) → (?P<chosen>.*) \(not: (?P<others>.*)\)", re.DOTALL)
"""How a turn stores the option that the user picked from a menu."""
_COMMAND = re.compile(r"\A/[\w:-]+\s+")
_LEADING_QUOTE = re.compile(r'["“](.{30,}?)["”](?=\s|$)|((?:>.*\n)+)', re.DOTALL)
_WORTH_READING = re.compile(r"instead|rather|emov|evert|eplac|because|since|n't|[Dd]rop")
_EMPTY_TERMS = terms("""
    add added ahead approach because change code completely delete doesnt dont drop entirely fine
    fix implement instead issue nice option proceed rather reason remove replace revert sense
    shouldnt sound undo update work wouldnt
""")


class Line(NamedTuple):
    """A sentence, and where it was said. Lines sort in the order in which they were said."""

    part: int
    position: int
    text: str
    lower: str
    subject: frozenset[str]
    item: str
    """The number or letter of the list entry that it belongs to."""
    kind: str
    starts_paragraph: bool

    @property
    def is_question(self) -> bool:
        return self.lower.endswith(("?", "？")) or self.lower.startswith(("why ", "what ", "does "))

    @property
    def is_claim(self) -> bool:
        return self.kind != "heading" and not self.is_question

    @property
    def stands_alone(self) -> bool:
        """True if it says something about the code, and leads on to nothing."""
        is_whole = self.is_claim and len(self.subject) >= 2 and not self.text.endswith(":")
        return is_whole and not cues.PROGRESS.match(self.lower)

    def has(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.lower))

    def object_of(self, cue: re.Pattern[str]) -> str:
        """Return the words that a cue is about: "the cache" of "drop the cache, it is stale"."""
        found = cue.search(self.lower)
        if not found or len(self.lower) != len(self.text):
            return self.text
        before = cues.CLAUSE_END.split(self.text[: found.start()])[-1]
        after = cues.CLAUSE_END.split(self.text[found.end() :])[0]
        if found[0].endswith("from"):
            after = after.partition(" to ")[0]
        sides = (before, after) if cues.VERDICT.fullmatch(found[0]) else (after, before)
        return next((side.strip() for side in sides if subject_of(side)), "")


def subject_of(text: str) -> frozenset[str]:
    """Return the stems that say what a text is about, without those that say what to do with it."""
    return terms(text) - _EMPTY_TERMS


def lines_of(text: str, part: int, limit: int) -> list[Line]:
    lines = []
    for position, sentence in enumerate(sentences(text, limit, wrapped=part >= COMMIT)):
        said = sentence.text.replace("’", "'")
        layout = (sentence.item, sentence.kind, not sentence.previous)
        lines.append(Line(part, position, said, said.lower(), subject_of(said), *layout))
    return lines


class Talk:
    def __init__(self, source: Source) -> None:
        self.source, self.exchange = source, source.exchange
        prompt = _COMMAND.sub("", without_wrappers(self.exchange.prompt))
        quote = _LEADING_QUOTE.match(prompt)
        self.quoted = (quote[1] or quote[2]) if quote else ""
        """The agent's words, if the user began by quoting what they answer."""
        prompt = prompt[quote.end() :] if quote else prompt
        self._is_pasted = len(prompt) > _MAX_TYPED_CHARACTERS
        self.prompt = lines_of(prompt, PROMPT, _MAX_PROMPT)
        self.user = list(self.prompt)
        for part, said in enumerate(self.exchange.steering[:_MAX_MESSAGES], STEERING):
            if not PICKED.fullmatch(said):  # The words of an option are the agent's.
                self.user += lines_of(said.rpartition(" → ")[2], part, _MAX_STEERING)

    def is_pasted(self, line: Line) -> bool:
        return line.part == PROMPT and self._is_pasted

    def is_main_point(self, line: Line) -> bool:
        """Return whether a line is in a prompt so short that the reply's opening must answer it."""
        return line.part == PROMPT and len(self.prompt) <= _MAX_SHORT_PROMPT

    def answers(self, reply: Line, line: Line) -> bool:
        is_opening = reply.part == REPLY and reply.position < _OPENING_SENTENCES
        return is_opening and self.is_main_point(line)

    def neighbours(self, line: Line) -> list[Line]:
        """Return the user's sentences on either side of one, within its list entry."""
        return [
            other
            for other in self.user
            if (other.part, other.item) == (line.part, line.item)
            and abs(other.position - line.position) == 1
            and not ((later := max(other, line)).kind == "bullet" and later.starts_paragraph)
        ]

    def after(self, reply: Line) -> Line | None:
        """Return the agent's next sentence in the same paragraph, if it is a whole one."""
        following = (o for o in self.replies if o[:2] == (reply.part, reply.position + 1))
        return next((o for o in following if o.stands_alone and not o.starts_paragraph), None)

    @cached_property
    def opening(self) -> list[Line]:
        return lines_of("".join(self.exchange.replies[:1]), REPLY, _MAX_OPENING)

    @cached_property
    def closing(self) -> list[Line]:
        """The last reply, if there are several."""
        later = self.exchange.replies[1:]
        return lines_of("".join(later[-1:]), REPLY + len(later), _MAX_CLOSING)

    @cached_property
    def replies(self) -> list[Line]:
        middle = (
            line
            for part, reply in enumerate(self.exchange.replies[1:-1], REPLY + 1)
            if part == REPLY + 1 or _WORTH_READING.search(reply)
            for line in lines_of(reply, part, _MAX_MIDDLE)
        )
        return [*self.opening, *middle, *self.closing]

    @cached_property
    def accounts(self) -> list[Line]:
        """All that tells of the work: the plan, the replies and the commit messages."""
        messages = enumerate(self.source.commit_messages[:2], COMMIT)
        committed = (line for part, text in messages for line in lines_of(text, part, _MAX_COMMIT))
        return [*lines_of(self.exchange.plan, PLAN, _MAX_PLAN), *self.replies, *committed]

    @cached_property
    def has_conceded(self) -> bool:
        """True if a reply opens by giving in, at once or after a look at the code."""
        replies = self.exchange.replies
        starts = [reply[:_CONCESSION_LENGTH].lower().replace("’", "'") for reply in replies]
        is_prompt = any(map(cues.CONCESSION.match, starts[:2]))
        return is_prompt or any("you're right" in start for start in starts[:3] + starts[-1:])

    @cached_property
    def before(self) -> list[Line]:
        return lines_of(self.quoted or self.source.answered, BEFORE, _MAX_BEFORE)

    @cached_property
    def offer(self) -> Line | None:
        """The one thing that the previous reply offered to build, if it ended with a question."""
        if not self.source.answered.endswith(("?", "？")) or self.quoted:
            return None
        ending = lines_of(self.source.answered.rpartition("\n")[2], BEFORE, _MAX_BEFORE)[-2:]
        ending = [line for line in ending if not BARE_OFFER.match(line.text)][-1:]
        offers = (line for line in ending if line.has(cues.OFFER) and len(line.subject) >= 2)
        return next((o for o in offers if not (o.has(cues.NEXT_STEP) or " or " in o.lower)), None)

    @cached_property
    def removed(self) -> str:
        edits = self.exchange.edits
        return "\n".join(line for edit in edits for line in edit.removed[:_MAX_EDIT_LINES])

    @cached_property
    def added(self) -> str:
        edits = self.exchange.edits
        return "\n".join(line for edit in edits for line in edit.added[:_MAX_EDIT_LINES])

    @cached_property
    def removed_terms(self) -> frozenset[str]:
        return name_terms(self.removed[:_MAX_CODE_CHARACTERS])

    @cached_property
    def undone_terms(self) -> frozenset[str]:
        """The words of the lines that the exchanges just before wrote, and this one took out."""
        if not self.removed:
            return frozenset()
        gone = _distinct_lines(self.removed) - _distinct_lines(self.added)
        edits = (edit for earlier in self.source.earlier for edit in earlier.edits)
        undone = (line for edit in edits for line in edit.added if line.strip() in gone)
        return name_terms("\n".join(undone)[:_MAX_CODE_CHARACTERS])

    def gone_names(self, text: str) -> list[str]:
        """Return the names in a text that the edits took out of the code, and did not put back."""
        names = CODE_NAME.findall(text)
        return [name for name in names if name in self.removed and name not in self.added]


def _distinct_lines(code: str) -> set[str]:
    return {line for line in map(str.strip, code.split("\n")) if len(line) > _MIN_DISTINCT_LINE}
