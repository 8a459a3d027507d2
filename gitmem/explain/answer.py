"""Choosing the one answer to "why is this code so?".

Each line is first given a basis: the memory or the commit that accounts for it. Lines that share
a basis form a group, and only the groups that are shown are turned into text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from math import log
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmem.cache.states import States
from gitmem.explain.messages import readable_commit, reason_in_message
from gitmem.explain.rank import uncommitted_writers
from gitmem.fingerprint import has_words, line_hash
from gitmem.git.commits import Commit
from gitmem.locate.authorship import Authorship
from gitmem.locate.freshness import wrote_whole_symbol
from gitmem.locate.target import Target
from gitmem.locate.trail import Trail
from gitmem.model import MAX_REASON, ChangeReason, Memory, iso_time
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.text.words import STOP_WORDS, share
from gitmem.workspace import Workspace

# These were set by reading answers. A text is a repeat if this share of its words was just shown.
_REPEATED_SHARE = 0.6
# Nobody asked about other lines, so their reasons have to be surer than an answer.
_MIN_OTHER_CONFIDENCE = 0.7
_COMMENT_WEIGHT = 0.1
# A subject with fewer words, such as "Fix tests", does not name the work.
_MIN_SUBJECT_WORDS = 3
# Reading a commit's message takes a parse, so only a few are tried as other reasons.
_MAX_MESSAGES_TRIED = 3
# In blaming a whole file, this many symbols that may have moved get a history of their own.
_MAX_SYMBOLS_FOLLOWED = 10
# A convention, not a measurement: the confidence that is left to an answer with a caveat.
_CAVEAT_DISCOUNT = 0.9

Caveat = Literal["inferred", "altered"]
"""The edit is known only from a command's text; or a value was changed before the commit."""


class Answer(Struct, frozen=True, kw_only=True):
    """Why some code is so or, if nobody said, what work it was part of."""

    text: str
    stated: bool
    """True if the text is a reason for this code. False if it only tells of the work."""
    source: Literal["hand", "agent", "user", "model", "commit"]
    """Whose words lead."""
    confidence: float
    memory: str | None
    commit: str | None
    author: str
    """The person whose conversation, note or commit it was."""
    date: str
    line: int
    """The first line that it is about; 0 for a directory."""
    symbol: str = ""
    """The innermost symbol at that line."""
    part_of: str = ""
    """The commit's subject or the exchange's summary, if the text does not say as much."""
    caveats: tuple[Caveat, ...] = ()


class _Basis(NamedTuple):
    """The note, memory or commit behind some lines. Lines with the same basis form a group.

    If `reason` is None, one is looked for when it is needed.
    """

    memory: str
    commit: str
    reason: ChangeReason | None = None
    symbol: str = ""
    """Set where there is no reason, so that each symbol gets its own part of a message."""
    is_by_hand: bool = False
    caveats: tuple[Caveat, ...] = ()
    only_committed: bool = False
    """True if the memory's agent ran `git commit`, and nothing shows that it wrote the lines."""

    @property
    def is_stated(self) -> bool:
        return self.is_by_hand or (self.reason is not None and self.reason.stated)


class _HandNote(NamedTuple):
    memory: Memory
    anchor: Anchor
    hashes: frozenset[int]


class Answers:
    """The answers for a target's lines. `branch` and `as_of` narrow them as they do `context`."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        trail: Trail | None = None,
        *,
        branch: str = "",
        as_of: float | None = None,
    ) -> None:
        self._workspace = workspace
        self._target = target
        self._file = target.view.seen
        self._trail = trail or Trail(workspace, target)
        self._authorship = Authorship(workspace, target, self._trail)
        self._branch, self._as_of = branch, as_of
        self._states = States(workspace.cache, as_of)
        self._offered = cache(self._find_offered)

    def best(self) -> Answer | None:
        """Return the answer for the whole target; None if neither memory nor history has one."""
        if self._target.is_whole_file:
            return self._for_file()
        if not self._target.lines and (note := self._symbol_note()):
            return note
        if groups := self._asked:
            basis = max(groups, key=lambda basis: self._importance(basis, groups[basis]))
            answer = self._answer(basis, groups[basis])
            return answer if answer.stated else self._symbol_note() or answer
        # Nothing is known of these lines, which are new. The symbol around them may be older.
        groups = self._region
        largest = max(groups, key=lambda basis: len(groups[basis]), default=None)
        return self._symbol_note() or (self._work(largest, groups[largest][0]) if largest else None)

    def others(self, answer: Answer | None, limit: int) -> list[Answer]:
        """Return the stated reasons for the rest of the symbol or file, in order of line."""
        groups = self._region

        def order(basis: _Basis) -> float:
            """Sort by distance from the asked line or, with no line, by confidence and size."""
            if self._target.lines:
                return min(abs(line - self._target.lines[0]) for line in groups[basis])
            confidence = basis.reason.confidence if basis.reason else 1
            # Lines outside any symbol are mostly imports.
            size = sum(bool(self._symbol_name(line)) for line in groups[basis])
            return -confidence * log(2 + size)

        ranked = sorted(groups, key=order)
        stored = [basis for basis in ranked if basis.is_stated and not basis.is_by_hand]
        untold = (basis for basis in ranked if self._has_only_a_message(basis))
        is_answered = self._target.lines and answer and answer.stated and answer.memory
        bases = [*stored, *islice(untold, 0 if is_answered else _MAX_MESSAGES_TRIED)]
        found = (self._answer(basis, groups[basis]) for basis in bases)
        fresh = _without_repeats(filter(self._is_worth_listing, found), answer)
        return sorted(islice(fresh, limit), key=lambda other: other.line)

    def by_line(self) -> dict[int, Answer]:
        """Return the answers for the asked lines, except those of only punctuation."""
        answers: dict[int, Answer] = {}
        if self._target.is_whole_file:
            self._authorship.symbols_to_follow = _MAX_SYMBOLS_FOLLOWED
        for basis, lines in self._asked.items():
            answers.update(dict.fromkeys(lines, self._answer(basis, lines)))
        return answers

    def stated_by_line(self, max_searched: int) -> dict[int, Answer]:
        """Return the stated answers among `by_line`'s, at a bounded cost.

        Searching a commit's message takes a parse of the file as it was. Of the groups that have
        no stored reason, only the largest few are searched, those with a longer message first.
        """
        if self._target.is_whole_file:
            self._authorship.symbols_to_follow = _MAX_SYMBOLS_FOLLOWED
        groups = self._asked
        stored = [basis for basis in groups if basis.is_stated]
        untold = sorted(
            (basis for basis in groups if not (basis.reason or basis.is_by_hand)),
            key=lambda basis: (not self._has_only_a_message(basis), -len(groups[basis])),
        )
        answers = {b: self._answer(b, groups[b]) for b in [*stored, *untold[:max_searched]]}
        return {line: a for basis, a in answers.items() if a.stated for line in groups[basis]}

    @cached_property
    def _asked(self) -> dict[_Basis, list[int]]:
        first, last = self._target.lines or self._target.region
        lines = self._worded(range(first, last + 1))
        if not lines:
            # A brace or an empty line goes with the code above it, or else below.
            start, end = self._target.region
            lines = self._worded(range(start, first))[-1:] or self._worded(range(last, end + 1))[:1]
        return self._grouped(lines or [first][: len(self._file.lines)])

    @cached_property
    def _region(self) -> dict[_Basis, list[int]]:
        first, last = self._target.region
        return self._grouped(self._worded(range(first, last + 1)))

    def _worded(self, lines: Iterable[int]) -> list[int]:
        return [line for line in lines if has_words(self._file.lines[line - 1])]

    def _grouped(self, lines: Iterable[int]) -> dict[_Basis, list[int]]:
        groups = defaultdict(list)
        for line in lines:
            if basis := self._basis(line):
                groups[basis].append(line)
        return groups

    def _basis(self, line: int) -> _Basis | None:
        """Return what accounts for a line: a person's note, its writer's memory, or its commit."""
        if note := self._note_on(line):
            return _Basis(note.memory.id, "", is_by_hand=True)
        written, symbol = self._authorship.of(line), self._symbol_name(line)
        anchor, reason = (written.anchor, written.reason) if written else (None, None)
        id = anchor.id if anchor else self._uncommitted.get(line, "")
        commit, memory = written.origin.commit if written else "", self._offered(id)
        if memory and memory.id != id:
            return _Basis(memory.id, "", is_by_hand=memory.is_by_hand)  # It superseded the writer.
        if memory and memory.is_by_hand:
            return _Basis(id, commit, is_by_hand=True)
        if memory and (reason or not anchor or anchor.basis == "edit"):
            caveats = _caveats(anchor) if anchor else ()
            return _Basis(id, commit, reason, "" if reason else symbol, caveats=caveats)
        if not self._commit(commit) or (self._branch and not memory):
            return None
        return _Basis(id if memory else "", commit, symbol=symbol, only_committed=bool(memory))

    def _importance(self, basis: _Basis, lines: list[int]) -> tuple[bool, bool, bool, float]:
        """Return a group's sort key. A symbol's first commit outranks its later changes."""
        steps = self._trail.history.steps
        is_origin = not self._target.lines and bool(steps) and basis.commit == steps[-1].commit
        confidence = basis.reason.confidence if basis.reason else 0
        return is_origin, basis.is_by_hand, basis.is_stated, len(lines) * (1 + confidence)

    def _for_file(self) -> Answer | None:
        """Return a note on the file, a reason for most of it, or the work that wrote the most."""
        if note := next((note for note in self._notes if not note.anchor.lines), None):
            return self._from_note(note)
        groups = self._region
        if not groups:
            return None
        largest = max(groups, key=lambda basis: len(groups[basis]))
        if 2 * len(groups[largest]) > sum(map(len, groups.values())):
            return self._answer(largest, groups[largest])
        sizes: dict[tuple[str, str], float] = defaultdict(float)
        for basis, lines in groups.items():
            sizes[basis[:2]] += 0 if basis.is_by_hand else sum(map(self._weight, lines))
        main = max(groups, key=lambda basis: sizes[basis[:2]])
        return self._work(main, groups[main][0])

    def _weight(self, line: int) -> float:
        """Return a line's weight in finding who wrote a file: less outside a symbol's code."""
        symbol = self._file.symbol_at(line)
        return 1 if symbol and line >= symbol.start_line else _COMMENT_WEIGHT

    def _answer(self, basis: _Basis, lines: list[int]) -> Answer:
        memory = self._offered(basis.memory)
        if memory and basis.is_by_hand:
            return answer_from_memory(memory, lines[0], self._symbol_name(lines[0]), basis.commit)
        reason = basis.reason or self._find_reason(basis, lines[(len(lines) - 1) // 2])
        is_written = memory and not basis.only_committed
        # A stray sentence of a commit's message tells less than the summary of the conversation.
        if reason is None or (is_written and basis.commit and not (basis.reason or reason.stated)):
            return self._work(basis, lines[0])
        if basis.caveats:
            reason = replace(reason, confidence=round(reason.confidence * _CAVEAT_DISCOUNT, 2))
        commit, symbol = self._commit(basis.commit), self._symbol_name(lines[0])
        answer = answer_from_reason(
            reason, memory if is_written else None, commit, lines[0], symbol
        )
        memory_id, commit_id = basis.memory or None, basis.commit or None
        return replace(answer, memory=memory_id, commit=commit_id, caveats=basis.caveats)

    def _work(self, basis: _Basis, line: int) -> Answer:
        """Return an answer that only names the work: the exchange's summary, or the subject."""
        memory, commit = self._offered(basis.memory), self._commit(basis.commit)
        if memory and not basis.only_committed:
            answer = answer_from_memory(memory, line, self._symbol_name(line), basis.commit)
            return replace(answer, stated=False, confidence=0, caveats=basis.caveats)
        assert commit
        subject = ChangeReason(text=commit.subject, source="commit", confidence=0)
        answer = answer_from_reason(subject, None, commit, line, self._symbol_name(line))
        return replace(answer, memory=basis.memory or None)

    def _find_reason(self, basis: _Basis, line: int) -> ChangeReason | None:
        """Return the reason in a line's commit message or, before its commit, in the journal."""
        if written := basis.commit and self._authorship.of(line):
            return reason_in_message(self._workspace, written.origin)
        exchange = self._workspace.journal.exchange(basis.memory)
        if not exchange:
            return None
        from gitmem.distil import Explainer, passage_at
        from gitmem.ingest.linking.drafting import source_of

        passage = passage_at(self._file.path, self._file.text_lines, line, self._file.symbols)
        return Explainer(source_of(self._workspace, exchange, ())).reason(passage)

    def _is_worth_listing(self, other: Answer) -> bool:
        """Return whether an answer is a sure reason, and more than its commit's subject."""
        commit = self._commit(other.commit or "") if other.source == "commit" else None
        return other.confidence >= _MIN_OTHER_CONFIDENCE and not (
            commit and other.text.rstrip(".") in commit.subject
        )

    def _has_only_a_message(self, basis: _Basis) -> bool:
        commit = None if basis.reason or basis.is_by_hand else self._commit(basis.commit)
        return commit is not None and commit.message != commit.subject

    @cached_property
    def _uncommitted(self) -> dict[int, str]:
        return uncommitted_writers(
            self._workspace, self._target._replace(lines=self._target.region)
        )

    @cached_property
    def _notes(self) -> list[_HandNote]:
        """What people wrote about this code or its container, narrowest and newest first."""
        anchors = sorted(
            (anchor for _, anchor in self._trail.written_by_hand()), key=attrgetter("at")
        )[::-1]
        notes = [
            _HandNote(memory, anchor, unpack_hashes(anchor.added))
            for anchor in anchors
            if (memory := self._offered(anchor.id)) and memory.is_by_hand
        ]
        return sorted(notes, key=lambda note: (not note.anchor.lines, len(note.hashes)))

    def _note_on(self, line: int) -> _HandNote | None:
        """Return the note that was written about this very line, or about its own symbol."""
        value = line_hash(self._file.lines[line - 1]) if self._notes else 0
        return next((n for n in self._notes if value in n.hashes and self._is_at(n, line)), None)

    def _is_at(self, note: _HandNote, line: int) -> bool:
        name, symbol = note.anchor.symbol, self._symbol_name(line)
        if self._target.symbol and symbol == self._target.symbol.name and name:
            return name == symbol or any(step.name == name for step in self._trail.history.steps)
        return not name or name == symbol

    def _symbol_note(self) -> Answer | None:
        """Return a note on the target's own symbol, which also holds for lines written since."""
        symbol = self._target.symbol
        for note in self._notes:
            is_on_a_symbol = wrote_whole_symbol(note.anchor)
            if symbol and is_on_a_symbol and self._is_at(note, symbol.start_line):
                return self._from_note(note)
        return None

    def _from_note(self, note: _HandNote) -> Answer:
        line = (self._target.lines or self._target.region)[0]
        return answer_from_memory(note.memory, line, self._symbol_name(line))

    def _find_offered(self, id: str) -> Memory | None:
        """Return a memory or its newest successor, if it is active and on the asked branch."""
        memories = self._states.standing_for(id) if id else []
        return next((memory for memory in memories if self._branch in ("", memory.branch)), None)

    def _commit(self, id: str) -> Commit | None:
        commit = readable_commit(self._workspace, id)
        is_later = commit and self._as_of is not None and commit.authored_at > self._as_of
        return None if is_later else commit

    def _symbol_name(self, line: int) -> str:
        symbol = self._file.symbol_at(line)
        return symbol.name if symbol else ""


def answer_for(workspace: Workspace, target: Target) -> Answer | None:
    """Return the one answer for a target. Nothing is imported first, and no use is counted."""
    return Answers(workspace, target).best()


def _caveats(anchor: Anchor) -> tuple[Caveat, ...]:
    flags: dict[Caveat, bool] = {"inferred": anchor.inferred, "altered": anchor.altered}
    return tuple(caveat for caveat, applies in flags.items() if applies)


def answer_from_reason(
    reason: ChangeReason, memory: Memory | None, commit: Commit | None, line: int, symbol: str
) -> Answer:
    """Return a reason with who gave it. It comes from a memory, a commit or both."""
    if commit and (memory is None or reason.source == "commit"):
        author, date = commit.author, iso_time(commit.authored_at)
    else:
        assert memory
        author, date = memory.author, memory.created_at
    # An exchange may have done many things, so a commit's subject names the work better.
    summary = commit.subject if commit else ""
    if memory and summary.isascii() and len(_words(summary)) < _MIN_SUBJECT_WORDS:
        summary = _beyond(memory.exchange_core, reason.text)
    return Answer(
        text=_within_limit(reason.text),
        stated=reason.stated,
        source=reason.source,
        confidence=reason.confidence,
        memory=memory.id if memory else None,
        commit=commit.id if commit else None,
        author=author,
        date=date,
        line=line,
        symbol=symbol,
        part_of="" if is_repeat(summary, reason.text) else _within_limit(summary),
    )


def answer_from_memory(memory: Memory, line: int = 0, symbol: str = "", commit: str = "") -> Answer:
    """Return a memory's own text as an answer. Only a person's counts as a stated reason."""
    is_by_hand = memory.is_by_hand
    is_by_model = memory.distiller.startswith("model:")
    return Answer(
        text=_within_limit(memory.exchange_core),
        stated=is_by_hand,
        source="hand" if is_by_hand else "model" if is_by_model else "agent",
        confidence=float(is_by_hand),
        memory=memory.id,
        commit=commit or next(iter(memory.commits), None),
        author=memory.author,
        date=memory.created_at,
        line=line,
        symbol=symbol,
    )


def _without_repeats(answers: Iterable[Answer], shown: Answer | None = None) -> Iterator[Answer]:
    said = f"{shown.text} {shown.part_of}" if shown else ""
    for answer in answers:
        opening = answer.text.partition(". ")[0]
        if not (is_repeat(answer.text, said) or opening in said):
            said += f" {answer.text}"
            yield answer


def _beyond(text: str, said: str) -> str:
    """Return the sentences of a text that do not repeat `said`."""
    return " ".join(part for part in re.split(r"(?<=[.。]) ", text) if not is_repeat(part, said))


def is_repeat(text: str, said: str) -> bool:
    """Return whether a text adds little to what was already said."""
    return text in said or share(_words(text), _words(said)) >= _REPEATED_SHARE


def _words(text: str) -> frozenset[str]:
    """Return a text's words. Stemming would cost a query milliseconds to set up."""
    return frozenset(word.strip(".,:;()") for word in text.lower().split()) - STOP_WORDS


def _within_limit(text: str) -> str:
    if len(text) <= MAX_REASON:
        return text
    from gitmem.text.sentences import shorten

    return shorten(text, MAX_REASON)
