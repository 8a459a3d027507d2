"""Finding the change that really wrote a line, behind those that only moved or formatted it."""

import re
from collections import defaultdict
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import DISTINCTIVE, has_words, line_hash, line_hashes, punctuated
from gitmem.history.model import MECHANICAL, LineOrigin, Step
from gitmem.locate.code import Code
from gitmem.locate.freshness import wrote_whole_symbol
from gitmem.locate.target import Target
from gitmem.locate.trail import AnchorHit, Trail
from gitmem.model import ChangeReason
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

# What a clean-up adds to a line or takes from it, without changing why the line is there.
_STYLE = (
    rb"[{}]|<[^()=]*>(?=\()|\bthis\."
    rb"|\b(?:final|const|let|var|readonly|export|pub|public|protected|private) "
)


class LineSource(NamedTuple):
    """Where a line was written and, if an agent was behind that, its anchor and reason."""

    origin: LineOrigin
    placed: BlobAnchor | None = None
    reason: ChangeReason | None = None

    @property
    def anchor(self) -> Anchor | None:
        return self.placed.anchor if self.placed else None


class Authorship:
    """Finds the commit and the anchor that wrote each line, correcting `git blame`.

    Blame stops too early at a rewrapped line and at a small symbol that moved. It goes too far
    for new code that resembles old code, which it takes for a copy.
    """

    def __init__(self, workspace: Workspace, target: Target) -> None:
        self.workspace, self.target = workspace, target
        self.trail = Trail(workspace, target)
        self._steps = self.trail.history.steps
        self._step_numbers = {step.commit: number for number, step in enumerate(self._steps)}
        self._seen = target.view.seen
        self._code = cache(lambda name: Code(workspace.repo.objects.read(name)))
        self._restyled = cache(self._find_restyled)
        self._followed: dict[str, dict[Target, Authorship]] = defaultdict(dict)
        self.parts_to_follow = 0
        """A whole file has no history. This many parts of it may get one, for each purpose."""
        self.of, self._follow = cache(self._find), cache(self._find_by_fingerprint)

    @cached_property
    def writers(self) -> dict[int, AnchorHit]:
        """The anchor that accounts for each line of the region, where there is one."""
        changes = {step.commit: step.change for step in self._steps}
        in_history, is_whole = {hit.placed for hit in self.trail.hits}, self.target.is_whole_file
        asked = self.target.asked if self.target.lines else ()
        writers = {}
        for line, blamed in self.trail.blamed.items():
            # Checking a line's meaning reads the file as it was, which is slow for many lines.
            found = self.of(line) if line in asked else self._follow(line)
            origin, placed, _ = found or self._anchored(blamed)
            if placed is None and line in asked:
                # Its writer left no memory, so it goes to the work that last put it here.
                origin, placed, _ = self._anchored(self.trail.last_touches.get(line, origin))
            # A diff pairs short lines across functions, which is no reason to bring a memory along.
            if placed and (is_whole or placed in in_history or self._is_distinctive(line)):
                change = changes.get(origin.commit, "modified")
                writers[line] = AnchorHit(placed, origin.commit, change)
        return writers

    @cached_property
    def uncommitted(self) -> dict[int, str]:
        """The exchange that wrote each uncommitted line of the region."""
        workspace, view, (first, last) = self.workspace, self.target.view, self.target.region
        fresh = [n for n in range(first, last + 1) if view.committed_line(n) is None]
        if not fresh:
            return {}
        head = workspace.commits.get(view.commit)
        ids = {}
        for id, _, edit in workspace.journal.edits_to(view.seen.path):
            hashes = line_hashes(line.encode() for line in edit.added)
            is_recent = head is not None and edit.at >= head.committed_at
            # An older edit may have waited in the working tree, or in a stash, while others landed.
            if is_recent or (hashes <= view.seen.hashes and not workspace.cache.anchors_of(id)):
                ids.update(dict.fromkeys(hashes, id))
        texts = ((n, view.seen.lines[n - 1]) for n in fresh)
        return {n: ids[line_hash(t)] for n, t in texts if has_words(t) and line_hash(t) in ids}

    def _find(self, line: int) -> LineSource | None:
        """Follow a line back by its fingerprint, but not past a change that this does not show."""
        found = self._follow(line)
        if found is None:
            return None
        origin = found.origin
        then = self._code(f"{origin.commit}:{origin.path}")
        if not self._seen.means_otherwise(line, then, origin.line):
            return found
        if changed := self._repunctuated(self._seen.text(line), origin.commit):
            return self._anchored(changed)
        return self._closer(line, "meaning") or found

    def _repunctuated(self, text: bytes, since: str) -> LineOrigin | None:
        """Return where a line last got another meaning, by its punctuation or indentation alone."""
        for later, earlier in pairwise(self._steps):
            if later.commit == since:
                break
            if later.change not in MECHANICAL:
                new, old = self._code(later.blob), self._code(earlier.blob)
                lines, before = new.places(text, later), old.places(text, earlier)
                for line, was in zip(lines, before, strict=False):
                    if len(lines) == len(before) and new.means_otherwise(line, old, was):
                        return LineOrigin(later.commit, later.path, line)
        return None

    def _anchored(self, origin: LineOrigin) -> LineSource:
        placed = self.trail.finder.by_line(origin.commit, origin.path).get(origin.line)
        return LineSource(origin, placed, placed.anchor.reason_at(origin.line) if placed else None)

    def _find_by_fingerprint(self, line: int) -> LineSource | None:
        origin = self.trail.blamed.get(line)
        if origin is None:
            return None
        text = self._seen.text(line)
        is_asked, symbol = line in self.target.asked, self.target.symbol
        is_only_its_comment = symbol and not self.target.lines and line < symbol.start_line
        if not (self.trail.is_in_history(origin) or is_only_its_comment):
            if not is_asked:
                return None  # Checking it takes another blame, and it was not asked about.
            put_here = self.trail.last_touches.get(line, origin)
            # A line that was reused in new code takes the new reason, unless it had one.
            is_reused = self._anchored(put_here).reason and not self._anchored(origin).reason
            origin = put_here if is_reused or self._is_copy(text, origin, put_here) else origin
        origin = self._before_moves(origin, text, through_style=is_asked)
        written = self._anchored(origin)
        if anchor := written.anchor:
            may_have_moved = written.reason is None and anchor.basis == "edit" and anchor.symbol
            return (self._closer(line, "move") if may_have_moved else None) or written
        hit = self._by_content(line)
        if hit and hit.change not in MECHANICAL and not self._is_later(hit.commit, origin.commit):
            blob, anchor = hit.placed
            number = next(filter(anchor.covers, self._code(blob).places(text)), None)
            reason = anchor.reason_at(number) if number else anchor.main_reason()
            origin = LineOrigin(hit.commit, anchor.path, number or anchor.start_line)
            return LineSource(origin, hit.placed, reason)
        return written

    def _is_later(self, commit: str, other: str) -> bool:
        """Return whether `commit` was committed after `other`. False if either is missing."""
        one, two = map(self.workspace.commits.get, (commit, other))
        return one is not None and two is not None and one.committed_at > two.committed_at

    def _closer(self, line: int, purpose: str) -> LineSource | None:
        """Follow a line of a whole file as if its symbol, or else the line, had been asked for."""
        view, followed = self.target.view, self._followed[purpose]
        symbol = view.seen.symbol_at(line)
        target = Target(view, symbol, None if symbol else (line, line))
        if target not in followed and len(followed) < self.parts_to_follow:
            followed[target] = Authorship(self.workspace, target)
        return followed[target].of(line) if target in followed else None

    def _is_copy(self, text: bytes, source: LineOrigin, put_here: LineOrigin) -> bool:
        """Return whether a commit added a line like an older one, and left that one in place."""
        if source.commit == put_here.commit:
            return False
        paths, commit = {source.path, put_here.path}, put_here.commit
        before = sum(self._code(f"{commit}^:{path}").squeezed.count(text) for path in paths)
        after = sum(self._code(f"{commit}:{path}").squeezed.count(text) for path in paths)
        return 0 < before < after

    def _before_moves(self, origin: LineOrigin, text: bytes, *, through_style: bool) -> LineOrigin:
        """Follow a line back from a commit that only moved, formatted or restyled it."""
        start = self._step_numbers.get(origin.commit)
        if start is None or not text:
            return origin
        for later, earlier in pairwise(self._steps[start:]):
            line = None
            # Where blame stopped at a real change, the same text before it is another line.
            if _is_move(earlier, later) or later is not self._steps[start]:
                line = self._code(earlier.blob).find(text, earlier, later.change in MECHANICAL)
            if line is None and through_style and not self._has_own_reason(origin):
                line = self._restyled(earlier, later).get(origin.line)
            if line is None:
                break
            if later.change not in MECHANICAL:
                text = self._code(earlier.blob).squeezed[line - 1]
            origin = LineOrigin(earlier.commit, earlier.path, line)
        return origin

    def _find_restyled(self, earlier: Step, later: Step) -> dict[int, int]:
        """Map each line that a step changed in style alone to the line that it was before."""
        old, new = self._code(earlier.blob).within(earlier), self._code(later.blob).within(later)
        old_texts, new_texts = set(old.values()), set(new.values())
        gone = {_unstyled(text): number for number, text in old.items() if text not in new_texts}
        added = {number: _unstyled(text) for number, text in new.items() if text not in old_texts}
        return {
            n: gone[text]
            for n, text in added.items()
            if text in gone and len(b"".join(text)) >= DISTINCTIVE
        }

    def _has_own_reason(self, origin: LineOrigin) -> bool:
        """Return whether a change was explained: by a stated reason, or by its message's body."""
        if reason := self._anchored(origin).reason:
            return reason.stated
        commit = self.workspace.commits.get(origin.commit)
        return commit is not None and commit.has_body

    def _by_content(self, line: int) -> AnchorHit | None:
        """Find a line's anchor by its hash, where blame stops at a rewrap or a revert."""
        hits, symbol = self.trail.hits, self._seen.symbol_at(line)
        hit = self._hits_by_hash.get(line_hash(self._seen.line(line)))
        # With no history to go by, only the name says that the line is the same one.
        is_here = hit and (hits or (symbol and symbol.name == hit.placed.anchor.symbol))
        if is_here and self._is_distinctive(line):
            return hit
        return self._sole_writers.get(symbol.fingerprint) if symbol else None

    def _is_distinctive(self, line: int) -> bool:
        return has_words(self._seen.line(line)) and len(self._seen.text(line)) >= DISTINCTIVE

    @cached_property
    def _hits_by_hash(self) -> dict[int, AnchorHit]:
        hits = self.trail.hits[::-1] or self._unchanged
        return {value: hit for hit in hits for value in unpack_hashes(hit.placed.anchor.added)}

    @cached_property
    def _unchanged(self) -> list[AnchorHit]:
        """The anchors on symbols that have not changed since they were anchored."""
        today = {(symbol.name, symbol.fingerprint) for symbol in self._seen.symbols}
        hits = self.trail.hits or [AnchorHit(p, p.anchor.commit) for p in self.trail.file_anchors]
        return [
            AnchorHit(placed, commit)
            for placed, commit, _ in hits
            if placed.anchor.basis == "edit"
            and (placed.anchor.symbol, placed.anchor.fingerprint) in today
        ]

    @cached_property
    def _sole_writers(self) -> dict[str, AnchorHit]:
        """The anchors that wrote a whole symbol as it is today, by its fingerprint."""
        whole = (hit for hit in self._unchanged if wrote_whole_symbol(hit.placed.anchor))
        return {hit.placed.anchor.fingerprint: hit for hit in whole}


def _is_move(earlier: Step, later: Step) -> bool:
    return later.change in MECHANICAL or (earlier.path, earlier.name) != (later.path, later.name)


def _unstyled(line: bytes) -> tuple[bytes, ...]:
    return punctuated(re.sub(_STYLE, b"", line))
