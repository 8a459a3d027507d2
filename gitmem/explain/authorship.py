"""Finding the change that really wrote a line, behind those that only moved or formatted it."""

import re
from bisect import bisect_right
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.explain.target import Target
from gitmem.explain.trail import Trail
from gitmem.fingerprint import DISTINCTIVE, squeeze
from gitmem.history.model import MECHANICAL, Origin, Step
from gitmem.model import ChangeReason, Symbol
from gitmem.store.records import Anchor
from gitmem.workspace import Workspace

# What a clean-up adds to a line or takes from it, without changing why the line is there.
_STYLE = rb"[{}]|\bthis\.|\b(?:final|const|let|var|readonly|export|pub|public|protected|private) "


class Written(NamedTuple):
    """Where a line was written and, if an agent was behind that, its anchor and reason."""

    origin: Origin
    anchor: Anchor | None = None
    reason: ChangeReason | None = None


class Authorship:
    """Corrects `git blame` in both directions.

    Blame stops too early at a rewrapped line and at a small symbol that moved. It goes too far
    for new code that resembles old code, which it takes for a copy.
    """

    def __init__(self, workspace: Workspace, target: Target, trail: Trail) -> None:
        self._workspace = workspace
        self._target = target
        self._trail = trail
        self._steps = trail.history.steps
        self._step_numbers = {step.commit: number for number, step in enumerate(self._steps)}
        self._code = cache(self._read_code)
        self._within_symbol: dict[Symbol, Authorship] = {}
        self.symbols_to_follow = 0
        """A whole file has no history by symbol. This many symbols may be given one."""
        self.of = cache(self._find)

    def _find(self, line: int) -> Written | None:
        origin = self._trail.blamed.get(line)
        if origin is None:
            return None
        text = squeeze(self._target.view.seen.lines[line - 1])
        if not self._trail.is_in_history(origin):
            first, last = self._target.lines or self._target.region
            if not first <= line <= last:
                return None  # Checking it takes another blame, and it was not asked about.
            put_here = self._last_touches.get(line, origin)
            # A line that was reused in new code takes the new reason, unless it had one.
            is_reused = self._reason_at(put_here) and not self._reason_at(origin)
            origin = put_here if is_reused or self._is_copy(text, origin, put_here) else origin
        origin = self._before_moves(origin, text)
        if placed := self._trail.finder.covering(origin):
            written = Written(origin, placed.anchor, placed.anchor.reason_at(origin.line))
            may_have_moved = written.reason is None and placed.anchor.basis == "edit"
            return (self._by_symbol(line) if may_have_moved else None) or written
        if (hit := self._trail.by_content(line)) and hit.change not in MECHANICAL:
            reason = self._reason_by_text(hit.placed, text)
            is_same_commit = hit.commit == origin.commit
            place = origin if is_same_commit else self._place_in(hit.placed, hit.commit, text)
            return Written(place, hit.placed.anchor, reason)
        return Written(origin)

    def _by_symbol(self, line: int) -> Written | None:
        """Follow a line of a whole file as if its symbol had been asked about."""
        view = self._target.view
        symbol = view.seen.symbol_at(line) if self.symbols_to_follow else None
        if symbol is None:
            return None
        if symbol not in self._within_symbol and len(self._within_symbol) < self.symbols_to_follow:
            target = Target(view, symbol)
            trail = Trail(self._workspace, target)
            self._within_symbol[symbol] = Authorship(self._workspace, target, trail)
        return self._within_symbol[symbol].of(line) if symbol in self._within_symbol else None

    @cached_property
    def _last_touches(self) -> dict[int, Origin]:
        """The commit that last put each asked line where it is."""
        view = self._target.view
        first, last = self._target.lines or self._target.region
        lines = {old: n for n in range(first, last + 1) if (old := view.committed_line(n))}
        assert view.committed
        start, end = min(lines), max(lines)
        touches = self._workspace.tracker.last_touch(view.commit, view.committed.path, start, end)
        return {lines[old]: origin for old, origin in enumerate(touches, start) if old in lines}

    def _is_copy(self, text: bytes, source: Origin, put_here: Origin) -> bool:
        """Return whether a commit added a line like an older one, and left that one in place."""
        if source.commit == put_here.commit:
            return False
        paths, commit = {source.path, put_here.path}, put_here.commit
        before = sum(self._code(f"{commit}^:{path}").count(text) for path in paths)
        after = sum(self._code(f"{commit}:{path}").count(text) for path in paths)
        return 0 < before < after

    def _before_moves(self, origin: Origin, text: bytes) -> Origin:
        """Follow a line back from a commit that only moved, formatted or restyled it."""
        start = self._step_numbers.get(origin.commit)
        if start is None or not text:
            return origin
        is_past_first = False
        for number, step in enumerate(self._steps[start + 1 :], start):
            # `number` is the later step, which turned this one's code into the line so far.
            code, line = self._code(step.blob), None
            if is_past_first or self._is_move(number):
                line = code.find(text, step, anywhere=self._steps[number].change in MECHANICAL)
            if line is None and not self._has_own_reason(origin):
                line = code.find_restyled(self._code(self._steps[number].blob), origin.line, step)
                text = code.squeezed[line - 1] if line else text
            if line is None:
                break
            origin, is_past_first = Origin(step.commit, step.path, line), True
        return origin

    def _has_own_reason(self, origin: Origin) -> bool:
        """Return whether a change was explained: by a stated reason, or by its message's body."""
        if reason := self._reason_at(origin):
            return reason.stated
        commit = self._workspace.commits.get(origin.commit)
        return commit is not None and commit.message != commit.subject

    def _reason_at(self, origin: Origin) -> ChangeReason | None:
        placed = self._trail.finder.covering(origin)
        return placed.anchor.reason_at(origin.line) if placed else None

    def _is_move(self, number: int) -> bool:
        step, *earlier = self._steps[number : number + 2]
        place = (step.path, step.name)
        return step.change in MECHANICAL or any((e.path, e.name) != place for e in earlier)

    def _reason_by_text(self, placed: BlobAnchor, text: bytes) -> ChangeReason | None:
        anchor = placed.anchor
        numbers = (n for n in self._code(placed.blob).numbers.get(text, ()) if anchor.covers(n))
        line = next(numbers, None)
        return anchor.reason_at(line) if line else anchor.main_reason()

    def _place_in(self, placed: BlobAnchor, commit: str, text: bytes) -> Origin:
        anchor = placed.anchor
        numbers = self._code(placed.blob).numbers.get(text, ())
        return Origin(commit, anchor.path, next(filter(anchor.covers, numbers), anchor.start_line))

    def _read_code(self, name: str) -> "_Code":
        return _Code(self._workspace.repo.objects.read(name) or b"")


class _Code:
    """A file without its layout, in which to look for a line."""

    def __init__(self, content: bytes) -> None:
        self._lines = content.split(b"\n")
        self.squeezed = list(map(squeeze, self._lines))
        self.numbers: dict[bytes, list[int]] = {}
        for number, text in enumerate(self.squeezed, 1):
            self.numbers.setdefault(text, []).append(number)

    def count(self, text: bytes) -> int:
        return len(self.numbers.get(text, ()))

    def find(self, text: bytes, step: Step, *, anywhere: bool) -> int | None:
        """Return the line of a step's code that is this text or, with `anywhere`, begins it."""
        for number in self.numbers.get(text, ()):
            if step.lead_line <= number <= step.end_line:
                return number
        lines = self.squeezed[step.lead_line - 1 : step.end_line]
        offset = b"".join(lines).find(text) if anywhere else -1
        if offset < 0:
            return None
        return step.lead_line + bisect_right(list(accumulate(map(len, lines))), offset)

    def find_restyled(self, later: "_Code", line: int, step: Step) -> int | None:
        """Return the line of a step's code that became a later one by a change of style alone."""
        if line > len(later.squeezed) or len(wanted := later._unstyled(line)) < DISTINCTIVE:
            return None
        numbers = range(step.lead_line, min(step.end_line, len(self._lines)) + 1)
        # A line that is still there as it was has not been restyled: the later one is new.
        gone = (number for number in numbers if not later.count(self.squeezed[number - 1]))
        return next((number for number in gone if self._unstyled(number) == wanted), None)

    def _unstyled(self, line: int) -> bytes:
        return squeeze(re.sub(_STYLE, b"", self._lines[line - 1]))
