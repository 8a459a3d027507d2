"""Choosing the one answer to "why is this code so?".

Each line is first given a basis: the note, memory or commit that accounts for it. Lines that share
a basis form a group, and only the groups that are shown are turned into items.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import islice
from math import log
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.fingerprint import has_words, line_hash
from gitmem.locate.authorship import Authorship
from gitmem.locate.freshness import wrote_whole_symbol
from gitmem.locate.target import Target
from gitmem.model import ChangeReason, Memory, grouped
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.tell.fallback import Fallback
from gitmem.tell.item import Item, holds, item_of
from gitmem.tell.resolve import Resolver, within_limit
from gitmem.tell.select import Selector

# These were set by reading answers.
# Nobody asked about other lines, so their reasons have to be surer than an answer.
_MIN_OTHER_CONFIDENCE = 0.7
_COMMENT_WEIGHT = 0.1
_MAX_FILES_OF_A_REASON = 25
# Reading a commit's message takes a parse, so only a few are tried as other reasons.
_MAX_MESSAGES_TRIED = 3
# In blaming a whole file, this many symbols that may have moved get a history of their own.
_MAX_SYMBOLS_FOLLOWED = 10


class _Basis(NamedTuple):
    """The note, memory or commit behind some lines."""

    memory: str
    commit: str = ""
    reason: ChangeReason | None = None
    """The one that was stored, if it is stated. Otherwise one is looked for when it is needed."""
    symbol: str = ""
    """Set where there is no reason, so that each symbol gets its own part of a message."""
    is_by_hand: bool = False

    @property
    def is_stated(self) -> bool:
        return self.is_by_hand or self.reason is not None


class _HandNote(NamedTuple):
    basis: _Basis
    anchor: Anchor
    hashes: frozenset[int]


_Groups = dict[_Basis, list[int]]


class Answers:
    """The answers for a target's lines. With `branch`, only what was said on that branch."""

    def __init__(self, resolver: Resolver, target: Target, *, branch: str = "") -> None:
        self._resolver, self._target, self._branch = resolver, target, branch
        self._file = target.view.seen
        self.authorship = Authorship(resolver.workspace, target)
        self._trail = self.authorship.trail
        self._fallback = Fallback(resolver)
        self._offered, self._is_sweep = cache(self._find_offered), cache(self._spans_many_files)

    def best(self) -> Item | None:
        """Return the answer for the whole target; None if neither memory nor history has one."""
        if self._target.is_whole_file:
            return self._for_file()
        if not self._target.lines and (note := self._symbol_note()):
            return note
        if groups := self._asked:
            basis = max(groups, key=lambda basis: self._importance(basis, groups[basis]))
            answer = self._answer(basis, groups[basis])
            if answer.stated:
                return answer
            is_bare = self._target.lines and not (basis.memory or self._has_a_body(basis))
            moved = self._why_moved(groups[basis][0], basis.commit) if is_bare else None
            return self._symbol_note() or moved or answer
        # Nothing is known of these lines, which are new. The symbol around them may be older.
        groups = self._region
        largest = max(groups, key=lambda basis: len(groups[basis]), default=None)
        return self._symbol_note() or (self._work(largest, groups[largest][0]) if largest else None)

    def others(self, answer: Item | None, limit: int) -> list[Item]:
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
        is_answered = self._target.lines and answer and answer.stated and answer.memory
        untold = islice(filter(self._has_a_body, ranked), 0 if is_answered else _MAX_MESSAGES_TRIED)
        bases = [*(basis for basis in ranked if basis.reason), *untold]
        found = (self._answer(basis, groups[basis]) for basis in bases)
        selector = Selector(said=[answer.text, answer.part_of] if answer else ())
        fresh = selector.taking(filter(self._is_worth_listing, found))
        return sorted(islice(fresh, limit), key=attrgetter("line"))

    def by_line(self, max_searched: int | None = None) -> dict[int, Item]:
        """Return the answers for the asked lines, except those of only punctuation.

        Looking for a reason that was not stored takes a parse of the file as it was. With
        `max_searched`, only so many such groups are answered: first those with a longer message.
        """
        if self._target.is_whole_file:
            self.authorship.parts_to_follow = _MAX_SYMBOLS_FOLLOWED
        groups = self._asked
        untold = [basis for basis in groups if not basis.is_stated]
        untold.sort(key=lambda basis: (not self._has_a_body(basis), -len(groups[basis])))
        bases = [*(basis for basis in groups if basis.is_stated), *untold[:max_searched]]
        answers = {basis: self._answer(basis, groups[basis]) for basis in bases}
        return {line: answer for basis, answer in answers.items() for line in groups[basis]}

    @cached_property
    def _asked(self) -> _Groups:
        asked, (start, end) = self._target.asked, self._target.region
        # A brace or an empty line goes with the code above it, or else below.
        lines = self._worded(asked) or self._worded(range(start, asked.start))[-1:]
        return self._grouped(lines or self._worded(range(asked.stop, end + 1))[:1] or asked[:1])

    @cached_property
    def _region(self) -> _Groups:
        first, last = self._target.region
        return self._grouped(self._worded(range(first, last + 1)))

    def _worded(self, lines: Iterable[int]) -> list[int]:
        return [line for line in lines if has_words(self._file.lines[line - 1])]

    def _grouped(self, lines: Iterable[int]) -> _Groups:
        return grouped((basis, line) for line in lines if (basis := self._basis(line)))

    def _basis(self, line: int) -> _Basis | None:
        """Return what accounts for a line: a person's note, its writer's memory, or its commit."""
        value = line_hash(self._file.lines[line - 1]) if self._notes else 0
        for note in self._notes:
            if value in note.hashes and self._is_at(note, line):
                return note.basis
        written, uncommitted = self.authorship.of(line), self.authorship.uncommitted
        id = written.anchor.id if written and written.anchor else uncommitted.get(line, "")
        commit = written.origin.commit if written else ""
        memory = self._offered(id, commit)
        if memory and (memory.is_by_hand or memory.id != id):
            return _Basis(memory.id, commit if memory.id == id else "", None, "", memory.is_by_hand)
        if memory and written and written.anchor and written.reason and written.reason.stated:
            is_new = wrote_whole_symbol(written.anchor)
            if is_new or not self._is_sweep(id, written.reason.text):
                return _Basis(id, commit, written.reason)
        if memory or (self._resolver.commit(commit) and not self._branch):
            return _Basis(id if memory else "", commit, symbol=self._symbol_name(line))
        return None

    def _spans_many_files(self, id: str, text: str) -> bool:
        """Return whether a reason is for a sweep, which does not say why the code is there."""
        anchors = self._resolver.workspace.cache.anchors_of(id)
        files = {a.path for _, a in anchors for reason in a.reasons if reason.text == text}
        return len(files) > _MAX_FILES_OF_A_REASON

    def _importance(self, basis: _Basis, lines: list[int]) -> tuple[bool, bool, bool, float]:
        """Return a group's sort key. A symbol's first commit outranks its later changes."""
        steps = self._trail.history.steps
        is_origin = not self._target.lines and bool(steps) and basis.commit == steps[-1].commit
        confidence = basis.reason.confidence if basis.reason else 0
        return is_origin, basis.is_by_hand, basis.is_stated, len(lines) * (1 + confidence)

    def _for_file(self) -> Item | None:
        """Return a note on the file, a reason for most of it, or the work that wrote the most."""
        if note := next((note for note in self._notes if not note.anchor.lines), None):
            return self._work(note.basis, 1)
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

    def _answer(self, basis: _Basis, lines: list[int]) -> Item:
        memory, commit = self._offered(*basis[:2]), self._resolver.commit(basis.commit)
        middle = lines[(len(lines) - 1) // 2]
        written, reason = self.authorship.of(middle) if basis.commit else None, basis.reason
        stored = written.reason if written and memory and not basis.is_stated else None
        if stored and (stored.is_account or stored.stated):
            reason = replace(stored, confidence=0)
        elif written and not basis.is_stated:
            reason = self._fallback.for_committed(written.origin, memory, written.anchor)
        elif memory and not basis.is_stated:
            reason = self._fallback.in_conversation(memory, self._file, middle)
        if reason is None:
            return self._work(basis, lines[0])
        item = self._resolver.reason(reason, memory, commit, written.anchor if written else None)
        return self._placed(item, lines[0])

    def _why_moved(self, line: int, written_by: str) -> Item | None:
        """Return what `git blame` would tell of a line, if its first commit has less to say."""
        placed = self._trail.last_touches.get(line)
        commit = self._resolver.commit(placed.commit) if placed else None
        if not (placed and commit and commit.has_body) or commit.id == written_by:
            return None
        reason = self._fallback.for_committed(placed, None, None)
        if reason is None:
            return None
        item = self._resolver.reason(replace(reason, confidence=0), None, commit)
        return self._placed(item, line)

    def _work(self, basis: _Basis, line: int) -> Item:
        """Return a person's text, or else what names the work: its commit's subject or summary."""
        memory, commit = self._offered(*basis[:2]), self._resolver.commit(basis.commit)
        if commit and not basis.is_by_hand:
            subject = ChangeReason(text=commit.subject, source="commit", confidence=0)
            return self._placed(self._resolver.reason(subject, memory, commit), line)
        assert memory
        # The note was just found on this code, so whatever became of its other code, it holds.
        if memory.type != "exchange" and self._resolver.freshness.of(memory) != "current":
            memory = self._resolver.judged(memory, "changed")
        return self._placed(item_of(memory), line)

    def _placed(self, item: Item, line: int) -> Item:
        text = within_limit(item.text)
        return replace(item, text=text, line=line, symbol=self._symbol_name(line))

    def _is_worth_listing(self, other: Item) -> bool:
        """Return whether an answer is a sure reason, and more than its commit's subject."""
        commit = self._resolver.commit(other.commit or "") if other.source == "commit" else None
        is_subject = commit and other.text.rstrip(".") in commit.subject
        return other.confidence >= _MIN_OTHER_CONFIDENCE and holds(other) and not is_subject

    def _has_a_body(self, basis: _Basis) -> bool:
        """Return whether lines have no stated reason, but their commit says more than a subject."""
        commit = None if basis.is_stated else self._resolver.commit(basis.commit)
        return commit is not None and commit.has_body

    @cached_property
    def _notes(self) -> list[_HandNote]:
        """What people wrote about this code or its container, narrowest and newest first."""
        anchors = sorted((a for _, a in self._trail.hand_anchors), key=attrgetter("at"))
        notes = [
            _HandNote(_Basis(memory.id, is_by_hand=True), anchor, unpack_hashes(anchor.added))
            for anchor in reversed(anchors)
            if (memory := self._offered(anchor.id, "")) and memory.is_by_hand and holds(memory)
        ]
        return sorted(notes, key=lambda note: (not note.anchor.lines, len(note.hashes)))

    def _is_at(self, note: _HandNote, line: int) -> bool:
        """Return whether a note was written about the symbol that a line is in, or about none."""
        name, symbol = note.anchor.symbol, self._symbol_name(line)
        if self._target.symbol and symbol == self._target.symbol.name and name:
            return name == symbol or any(step.name == name for step in self._trail.history.steps)
        return not name or name == symbol

    def _symbol_note(self) -> Item | None:
        """Return a note on the target's own symbol, which also holds for lines written since."""
        if symbol := self._target.symbol:
            for note in self._notes:
                if wrote_whole_symbol(note.anchor) and self._is_at(note, symbol.start_line):
                    return self._work(note.basis, self._target.asked.start)
        return None

    def _find_offered(self, id: str, commit: str) -> Memory | None:
        """Return a memory or its newest successor, if it is active and on the asked branch."""
        memories = self._resolver.standing_for(id, commit) if id else []
        return next((memory for memory in memories if self._branch in ("", memory.branch)), None)

    def _symbol_name(self, line: int) -> str:
        symbol = self._file.symbol_at(line)
        return symbol.name if symbol else ""
