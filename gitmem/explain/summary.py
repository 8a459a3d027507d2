"""The summary of a range of commits, for its reviewers.

It quotes only sentences that give a reason which the commit messages lack, and that can be read
without the conversation around them. It would sooner be short than padded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.cache.states import States
from gitmem.codemap.files import Roles
from gitmem.distil.reasons import WHY_LINE_CONFIDENCE
from gitmem.explain.history import commits_in, log
from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import FileDiff, commit_diffs
from gitmem.locate.freshness import FreshnessChecker, wrote_whole_symbol
from gitmem.locate.target import version_at
from gitmem.model import MAX_REASON, ChangeReason, Memory
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.text import cues
from gitmem.text.causes import CAUSE, REASSURANCE, holds_reason, searchable
from gitmem.text.sentences import shorten
from gitmem.text.topic import code_names, sentences
from gitmem.text.words import own_name, share, terms, width
from gitmem.warnings.lookup import of_memories
from gitmem.workspace import Workspace

# These were set by reading the summaries of eleven ranges in two projects. The budgets are in
# characters, and keep the whole to about 350 words. What people wrote by hand is outside them.
_REASONS_BUDGET = 1300
_DROPPED_BUDGET = 450
_EARLIER_BUDGET = 400
_MAX_REASONS_OF_A_PIECE = 3
_HEADING_WIDTH = 60
_MAX_NOTES = 10
_MIN_TERMS = 4
_MAX_SENTENCE = 280
# A sentence is a repeat if this share of its terms is in one commit message or chosen text.
_REPEATED_SHARE = 0.55
# A sentence's score is the confidence of its reason, plus these.
_SOURCE_CODE_BONUS = 0.25
_CAUSE_BONUS = 0.15
_LEADING_BONUS = 0.1
# The score that a piece's first sentence needs, and that its others need.
_FIRST_SCORE, _FURTHER_SCORE = 0.8, 0.95
# An earlier reason is listed if it is this sure, and this share of its lines is taken away.
_EARLIER_CONFIDENCE = 0.8
_REMOVED_SHARE = 0.5
# So few lines may be the same by chance.
_FEW_LINES = 10
# More than any pull request has. Older commits are counted, and not read.
_MAX_COMMITS = 250

# Words between the two who talked, which mean nothing to a third.
_CHAT = re.compile(
    r"(?i)\b(?:i(?!\.e|/o)|you|your|me|my|please|above|below"
    r"|(?:item|option|prompt|issue|comment|rec|lines?) #?\d+)\b"
)


class Point(NamedTuple):
    """One item of a summary."""

    text: str
    memory: Memory
    place: str = ""
    """The symbol or file that it is about, if that is certain."""


class Piece(NamedTuple):
    """Commits that belong together, with the reasons for them."""

    commits: list[Commit]
    """The one that its first reason is about, and then the others, oldest first."""
    reasons: list[Point]


class Summary(NamedTuple):
    pieces: list[Piece]
    dropped: list[Point]
    earlier: list[Point]
    """Decisions from before the range, whose code it changes."""
    commits: int
    """Not counting merges."""
    without_conversation: int


class _Candidate(NamedTuple):
    score: float
    point: Point
    anchor: Anchor | None = None
    commit: str = ""


def summarise(
    workspace: Workspace,
    revisions: str,
    *,
    since: str = "",
    limit: int | None = None,
    as_of: float | None = None,
) -> Summary:
    """Summarise the commits of a range, from the memories that are in the notes."""
    entries = log(workspace, revisions, since=since, as_of=as_of).commits
    memories = {entry.commit: [m for m in entry.memories if not m.local] for entry in entries}
    ids = commits_in(workspace, revisions, since)[:limit]
    commits = [commit for id in reversed(ids) if (commit := workspace.commits.get(id))]
    ordinary = [commit for commit in commits if len(commit.parents) < 2]
    silent = sum(all(m.type != "exchange" for m in memories.get(c.id, ())) for c in ordinary)
    if not commits:
        return Summary([], [], [], 0, 0)
    work = _Range(workspace, commits[-_MAX_COMMITS:], memories, States(workspace.cache, as_of))
    # Warnings choose first, so that a dropped approach is not given as a reason.
    dropped = work.dropped()
    return Summary(work.pieces(), dropped, work.earlier(), len(ordinary), silent)


class _Range:
    """Chooses the parts of a summary. Each choice leaves out what has been said already."""

    def __init__(
        self,
        workspace: Workspace,
        commits: Sequence[Commit],
        memories: dict[str, list[Memory]],
        states: States,
    ) -> None:
        self._workspace, self._commits, self._states = workspace, commits, states
        self._memories = {commit.id: memories.get(commit.id, []) for commit in commits}
        self._own = {memory.id: memory for each in self._memories.values() for memory in each}
        self._at_tip = FreshnessChecker(workspace, commits[-1].id)
        self._said = [terms(commit.message) for commit in commits]

    def pieces(self) -> list[Piece]:
        """Return the pieces of work that have a reason to add, oldest first."""
        pieces = [Piece(commits, []) for commits in self._groups()]
        piece_of = {commit.id: piece for piece in pieces for commit in piece.commits}

        def add(commit: str, point: Point) -> None:
            piece = piece_of[commit]
            if not piece.reasons:
                piece.commits.sort(key=lambda other: other.id != commit)
            piece.reasons.append(self._say(point))

        notes = [(id, m) for id, each in self._memories.items() for m in each if _is_a_note(m)]
        for commit, memory in notes[-_MAX_NOTES:]:
            if self._at_tip.of(memory) != "gone" and self._is_new(memory.exchange_core):
                add(commit, _note(memory))
        ranked, room = self._ranked(self._candidates()), _REASONS_BUDGET
        # Every piece gets its best reason before any gets a second.
        for wanted in range(1, _MAX_REASONS_OF_A_PIECE + 1):
            for score, point, _, commit in ranked:
                has = len(piece_of[commit].reasons)
                size = width(point.place + point.text) + (0 if has else _HEADING_WIDTH)
                is_wanted = has < wanted and score >= (_FURTHER_SCORE if has else _FIRST_SCORE)
                if is_wanted and size <= room and self._is_new(point.text):
                    add(commit, point)
                    room -= size
        return [piece for piece in pieces if piece.reasons]

    def dropped(self) -> list[Point]:
        """Return the approaches that were tried or offered, and given up."""
        chosen, room = [], _DROPPED_BUDGET
        for warning in of_memories(self._workspace, self._own.values()):
            text = _without_repeated_parts(warning.text)
            is_chat = _CHAT.search(text) or cues.as_request(text) or "?" in text
            # Most removals are the branch's own work. One counts if one quote says why.
            is_explained = " … " not in text and holds_reason(text)
            is_telling = is_explained if warning.how == "removed" else warning.how != "rule"
            if is_telling and not is_chat and width(text) <= room and self._is_new(text):
                chosen.append(self._say(Point(text, self._own[warning.memory])))
                room -= width(text)
        return chosen

    def earlier(self) -> list[Point]:
        """Return the notes and reasons from before the range, on code that it changes."""
        notes: dict[str, Point] = {}
        reasons: list[_Candidate] = []
        for path in self._removed:
            for placed in self._workspace.cache.anchors_in(path):
                memory = self._states.get(placed.anchor.id)
                if not memory or memory.status != "active" or not self._is_earlier(memory):
                    continue
                if not _is_a_note(memory):
                    reasons += self._undone_reasons(memory, placed)
                elif placed in self._at_tip.anchors(memory) and self._changes(placed.anchor):
                    notes.setdefault(memory.id, _note(memory, _place([placed.anchor])))
        chosen = [self._say(point) for point in list(notes.values())[:_MAX_NOTES]]
        room = _EARLIER_BUDGET
        for point in (candidate.point for candidate in self._ranked(reasons)):
            is_listed = any(point.memory == other.memory for other in chosen)
            if width(point.text) <= room and not is_listed and self._is_new(point.text):
                chosen.append(self._say(point))
                room -= width(point.text)
        return chosen

    def _is_new(self, text: str) -> bool:
        words = terms(text)
        return all(share(words, said) < _REPEATED_SHARE for said in self._said)

    def _say(self, point: Point) -> Point:
        self._said.append(terms(point.text))
        return point

    def _groups(self) -> list[list[Commit]]:
        """Group the commits that came from one session and changed the same file."""
        groups: list[tuple[list[Commit], set[tuple[str, str]]]] = []
        for commit in self._commits:
            sessions = {memory.session for memory in self._memories[commit.id]} - {""}
            keys = {(s, diff.path) for s in sessions for diff in self._diffs.get(commit.id, ())}
            joined = next((group for group in groups if group[1] & keys), None)
            if joined:
                joined[0].append(commit)
                joined[1].update(keys)
            else:
                groups.append(([commit], keys))
        return [commits for commits, _ in groups]

    def _candidates(self) -> Iterator[_Candidate]:
        """Yield the sentences that explain code which is still there at the end of the range."""
        for commit, memories in self._memories.items():
            for memory in memories:
                if _is_a_note(memory):
                    continue
                anchors = self._workspace.cache.anchors_of(memory.id)
                # After a rebase that this clone has not indexed, anchors name the old commit.
                here = [p for p in anchors if p.anchor.commit == commit]
                here = here or [p for p in anchors if p.anchor.commit not in self._memories]
                if self._is_from_elsewhere(memory, here):
                    continue
                for placed in here:
                    anchor = placed.anchor
                    reasons = [r for r in anchor.reasons if r.stated and r.source != "commit"]
                    if reasons and self._at_tip.of_anchor(placed) != "gone":
                        for reason in reasons:
                            for found in self._sentences(memory, anchor, reason):
                                yield found._replace(commit=commit)
                # Memories from before there were reasons have only their summary.
                is_bare = here and not any(placed.anchor.reasons for placed in anchors)
                if is_bare and self._at_tip.of(memory) != "gone":
                    for text in filter(_explains, sentences(memory.exchange_core)):
                        yield _Candidate(_FIRST_SCORE, Point(text, memory), commit=commit)

    def _is_from_elsewhere(self, memory: Memory, anchors: Sequence[BlobAnchor]) -> bool:
        """Return whether a memory is of another branch's work, and shares only a few lines."""
        branches = Counter(other.branch for other in self._own.values())
        ((usual, count),) = branches.most_common(1)
        lines = sum(len(unpack_hashes(placed.anchor.added)) for placed in anchors)
        return 2 * count > len(self._own) and memory.branch != usual and lines < _FEW_LINES

    def _sentences(
        self, memory: Memory, anchor: Anchor, reason: ChangeReason
    ) -> Iterator[_Candidate]:
        """Yield the sentences of a reason that can stand alone, each with its score."""
        # These were written as the reason, and not picked from a conversation.
        is_whole = reason.source == "model" or reason.confidence >= WHY_LINE_CONFIDENCE
        texts = [reason.text] if is_whole else sentences(reason.text)
        for position, text in enumerate(texts):
            if is_whole or _explains(text):
                bonus = _CAUSE_BONUS if is_whole or CAUSE.occur(searchable(text)) else 0
                bonus += 0 if position else _LEADING_BONUS
                yield _Candidate(reason.confidence + bonus, Point(text, memory), anchor)

    def _ranked(self, candidates: Iterable[_Candidate]) -> list[_Candidate]:
        """Return the candidates best first, merging those that have the same text."""
        copies: dict[str, list[_Candidate]] = defaultdict(list)
        for candidate in candidates:
            copies[candidate.point.text].append(candidate)
        ranked = []
        for text, same in copies.items():
            best = max(same, key=lambda candidate: candidate.score)
            anchors = [candidate.anchor for candidate in same if candidate.anchor]
            on_source = sum(self._is_source(anchor.path) for anchor in anchors) / len(same)
            point = best.point._replace(place=_place(anchors))
            # "This avoids a race" needs a place, to say what "this" is.
            if point.place or not cues.REFERS_BACK.match(text):
                ranked.append(
                    best._replace(score=best.score + _SOURCE_CODE_BONUS * on_source, point=point)
                )
        return sorted(ranked, key=lambda candidate: -candidate.score)

    def _is_source(self, path: str) -> bool:
        return self._roles.of(path, says_generated=False) == "source"

    def _is_earlier(self, memory: Memory) -> bool:
        if memory.local or memory.id in self._own:
            return False
        is_ancestor, tip = self._workspace.commits.is_ancestor, self._commits[-1].id
        return _is_a_note(memory) or any(is_ancestor(commit, tip) for commit in memory.commits)

    def _undone_reasons(self, memory: Memory, placed: BlobAnchor) -> Iterator[_Candidate]:
        """Yield the sentences of an anchor's reasons, if the range removes their lines."""
        blob, anchor = placed
        removed = self._removed[anchor.path]
        if removed.isdisjoint(unpack_hashes(anchor.added)) or not self._is_source(anchor.path):
            return
        lines = (self._workspace.repo.objects.read(blob) or b"").split(b"\n")
        for reason in anchor.reasons:
            spans = reason.lines or anchor.lines
            hashes = line_hashes(line for first, last in spans for line in lines[first - 1 : last])
            is_removed = hashes and len(hashes & removed) >= _REMOVED_SHARE * len(hashes)
            if is_removed and reason.confidence >= _EARLIER_CONFIDENCE and self._changes(anchor):
                yield from self._sentences(memory, anchor, reason)

    def _changes(self, anchor: Anchor) -> bool:
        """Return whether a commit of the range changes the code that an anchor is on."""
        if not anchor.lines:
            return True
        is_hit = not self._removed[anchor.path].isdisjoint(unpack_hashes(anchor.added))
        if not anchor.symbol or not (is_hit or wrote_whole_symbol(anchor)):
            return is_hit
        for commit in self._commits:
            if any(diff.old_path == anchor.path for diff in self._diffs.get(commit.id, ())):
                before = self._fingerprints(commit.parents[0], anchor)
                if before and before != self._fingerprints(commit.id, anchor):
                    return True
        return False

    def _fingerprints(self, commit: str, anchor: Anchor) -> list[str]:
        file = version_at(self._workspace, commit, anchor.path)
        return [s.fingerprint for s in (file.symbols if file else ()) if s.name == anchor.symbol]

    @cached_property
    def _diffs(self) -> dict[str, list[FileDiff]]:
        ids = [commit.id for commit in self._commits if len(commit.parents) < 2]
        return dict(commit_diffs(self._workspace.repo, ids))

    @cached_property
    def _removed(self) -> dict[str, frozenset[int]]:
        """For each changed file, the hashes of the lines that were removed and not moved."""
        diffs = [diff for files in self._diffs.values() for diff in files]
        added = line_hashes(line.text for diff in diffs for line in diff.added)
        removed: dict[str, frozenset[int]] = {}
        for diff in diffs:
            if diff.old_blob and (diff.added or diff.removed):
                gone = line_hashes(line.text for line in diff.removed) - added
                removed[diff.old_path] = removed.get(diff.old_path, frozenset()) | gone
        return removed

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self._workspace, {d.path for files in self._diffs.values() for d in files})


def _without_repeated_parts(text: str) -> str:
    """Return a warning without those of its quotations that another one contains."""
    parts = text.split(" … ")
    bare = [part.strip("“”") for part in parts]
    kept = (
        part
        for part, own in zip(parts, bare, strict=True)
        if not any(own in other != own for other in bare)
    )
    return " … ".join(dict.fromkeys(kept))


def _is_a_note(memory: Memory) -> bool:
    """Return whether a person wrote, corrected or approved a memory's text."""
    return memory.is_by_hand or memory.type != "exchange"


def _note(memory: Memory, place: str = "") -> Point:
    return Point(shorten(" ".join(memory.exchange_core.split()), MAX_REASON), memory, place)


def _place(anchors: Sequence[Anchor]) -> str:
    """Return the name of the one symbol or file that anchors are on, or else nothing."""
    if len({anchor.path for anchor in anchors}) != 1:
        return ""
    file, (symbol, *others) = anchors[0].path.rpartition("/")[2], {a.symbol for a in anchors}
    # A heading, or a plain word such as `main`, would not read as the name of some code.
    return (
        own_name(symbol)
        if not others and " " not in symbol and code_names(own_name(symbol))
        else file
    )


def _explains(text: str) -> bool:
    """Return whether a sentence gives a reason, and can be read without those around it."""
    leans_on_another = cues.REFERS_BACK.match(text) and not cues.BENEFIT.match(text)
    return (
        len(terms(text)) >= _MIN_TERMS
        and width(text) <= _MAX_SENTENCE
        and holds_reason(text)
        and not (leans_on_another or text.endswith(("…", ";", ":")) or _CHAT.search(text))
        and not (cues.is_question(text) or cues.is_suggestion(text) or cues.is_inventory(text))
        and not (cues.PROCESS_TALK.match(text) or REASSURANCE.occur(searchable(text)))
    )
