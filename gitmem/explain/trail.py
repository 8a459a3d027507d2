"""All that history says about a target: its steps, their anchors, and who wrote each line."""

from collections.abc import Iterator
from functools import cache, cached_property, partial

from gitmem.cache.cache import BlobAnchor
from gitmem.explain.finder import AnchorFinder, Hit
from gitmem.explain.freshness import wrote_whole_symbol
from gitmem.explain.target import Target
from gitmem.fingerprint import DISTINCTIVE, has_words, line_hash, squeeze
from gitmem.history.model import History, Origin
from gitmem.model import symbol_at
from gitmem.store.records import unpack_hashes
from gitmem.workspace import Workspace

_LONGEST_BLAME = 50_000


def history_of(workspace: Workspace, target: Target) -> History:
    view = target.view
    if view.committed and target.symbol:
        if symbol := view.committed_symbol(target.symbol):
            return workspace.tracker.symbol_history(view.commit, view.committed.path, symbol)
    elif view.committed and view.committed.lines and (span := view.committed_range(*target.region)):
        return workspace.tracker.line_history(view.commit, view.committed.path, *span)
    return History(steps=(), truncated=False)


class Trail:
    """Line numbers are those of the file that the user sees."""

    def __init__(self, workspace: Workspace, target: Target) -> None:
        self._workspace = workspace
        self._target = target
        empty = History(steps=(), truncated=workspace.repo.shallow)
        self.history = empty if target.is_whole_file else history_of(workspace, target)
        self.origins = self._blame()
        self.origins |= dict(self._better_origins())
        self.finder = AnchorFinder(workspace, target.view.commit)
        self._places = [(step.commit, step.path) for step in self.history.steps]
        self._places += [(origin.commit, origin.path) for origin in self.origins.values()]
        self.finder.recover(self._places)
        self.hits = self.finder.along(self.history.steps)

    @cached_property
    def writers(self) -> dict[int, Hit]:
        """The anchor that accounts for each line, where there is one."""
        changes = {step.commit: step.change for step in self.history.steps}
        writers = {}
        for line, origin in self.origins.items():
            covering = [
                p
                for p in self.finder.at(origin.commit, origin.path)
                if p.anchor.covers(origin.line)
            ]
            if covering:
                best = max(covering, key=lambda p: (p.anchor.basis == "edit", p.anchor.at))
                writers[line] = Hit(best, origin.commit, changes.get(origin.commit, "modified"))
            elif hit := self._by_content(line):
                writers[line] = hit
        if self._target.is_whole_file:
            return writers
        # A diff pairs short lines across functions, which is no reason to bring a memory along.
        belong = {hit.placed for hit in self.hits}
        belong.update(hit.placed for line, hit in writers.items() if self._is_distinctive(line))
        return {line: hit for line, hit in writers.items() if hit.placed in belong}

    @cached_property
    def paths(self) -> list[str]:
        """The names that the file had, and for a symbol those of the files that it was in."""
        view, objects = self._target.view, self._workspace.repo.objects
        named = [view.seen.path, *([view.committed.path] if view.committed else [])]
        named += [step.path for step in self.history.steps]
        others = dict.fromkeys(path for _, path in self._places if path not in named)
        return [
            *dict.fromkeys(named),
            *(p for p in others if not objects.info(f"{view.commit}:{p}")),
        ]

    def written_by_hand(self) -> list[BlobAnchor]:
        """The anchors that `remember --at` put on this code, or on something that holds it."""
        anchors = (p for path in self.paths for p in self._workspace.cache.hand_anchors_in(path))
        return [placed for placed in anchors if self._applies(placed)]

    def _applies(self, placed: BlobAnchor) -> bool:
        target, anchor = self._target, placed.anchor
        if target.is_whole_file or not anchor.lines:
            return True
        steps = [step for step in self.history.steps if step.path == anchor.path and step.name]
        if not (anchor.symbol and steps):
            first, last = target.region
            here = map(line_hash, target.view.seen.lines[first - 1 : last])
            return not unpack_hashes(anchor.added).isdisjoint(here) or self._was_here(placed)
        if any(_is_nested(step.name, anchor.symbol) for step in steps):
            return True
        namesakes = [step for step in steps if step.name == anchor.symbol]
        if namesakes and sum(s.name == anchor.symbol for s in target.view.seen.symbols) == 1:
            return True
        # The fingerprint tells overloads apart, unless a rewrite dropped that version.
        return any(step.fingerprint == anchor.fingerprint for step in namesakes) or (
            bool(namesakes)
            and not self._workspace.commits.is_ancestor(anchor.commit, target.view.commit)
        )

    def _was_here(self, placed: BlobAnchor) -> bool:
        """Whether the anchored lines, since edited, are the ones that the history follows."""
        blob, anchor = placed
        return any(
            step.blob == blob and anchor.covers(line)
            for step in self.history.steps
            for line in (step.start_line, step.end_line)
        )

    def _blame(self) -> dict[int, Origin]:
        view = self._target.view
        first, last = self._target.region
        if view.committed is None or view.committed.is_binary or last - first > _LONGEST_BLAME:
            return {}
        old = {n: line for n in range(first, last + 1) if (line := view.committed_line(n))}
        if not old:
            return {}
        start, end = min(old.values()), max(old.values())
        blame = partial(self._workspace.tracker.blame, view.commit, view.committed.path, start, end)
        origins = blame()
        # Blame looks through white space, but not through lines that were split or joined.
        if reformats := self._reformats({(origin.commit, origin.path) for origin in origins}):
            pairs = zip(origins, blame(reformats), strict=False)
            origins = [guess if self._is_on_trail(guess) else sure for sure, guess in pairs]
        return {n: origins[line - start] for n, line in old.items() if line - start < len(origins)}

    def _better_origins(self) -> Iterator[tuple[int, Origin]]:
        """For an asked line whose first writing says little, the commit that put it here."""
        view, anchors_at = self._target.view, cache(self._workspace.cache.anchors_at)
        first, last = self._target.lines or (1, 0)
        weak = {
            old: line
            for line in range(first, last + 1)
            if (origin := self.origins.get(line))
            and (old := view.committed_line(line))
            and not (self._is_distinctive(line) and anchors_at(origin.commit, origin.path))
        }
        if weak and view.committed:
            span = (min(weak), max(weak))
            touched = self._workspace.tracker.last_touch(view.commit, view.committed.path, *span)
            for old, origin in enumerate(touched, span[0]):
                if old in weak and anchors_at(origin.commit, origin.path):
                    yield weak[old], origin

    def _is_on_trail(self, origin: Origin) -> bool:
        """Past an ignored commit git pairs lines by likeness, and may stray into other code."""
        return self._target.is_whole_file or any(
            step.commit == origin.commit and step.lead_line <= origin.line <= step.end_line
            for step in self.history.steps
        )

    def _reformats(self, places: set[tuple[str, str]]) -> set[str]:
        """Those of the commits that changed only the layout of this code."""
        if not self._target.is_whole_file:
            relaid = {step.commit for step in self.history.steps if step.change == "formatted"}
            return relaid & {commit for commit, _ in places}

        def code(name: str) -> bytes:
            return squeeze(self._workspace.repo.objects.read(name) or b"")

        unexplained = (place for place in places if not self._workspace.cache.anchors_at(*place))
        return {id for id, path in unexplained if code(f"{id}:{path}") == code(f"{id}^:{path}")}

    def _by_content(self, line: int) -> Hit | None:
        """Blame stops at a commit that rewrapped a line or put it back; prints see past it."""
        seen = self._target.view.seen
        hit = self._hits_by_print.get(line_hash(seen.lines[line - 1]))
        symbol = symbol_at(seen.symbols, line)
        # With no history to go by, only the name says that the line is the same one.
        is_here = hit and (hit in self.hits or (symbol and symbol.name == hit.placed.anchor.symbol))
        if is_here and self._is_distinctive(line):
            return hit
        if symbol and (placed := self._sole_writers.get(symbol.fingerprint)):
            commit = next((h.commit for h in self.hits if h.placed == placed), placed.anchor.commit)
            return Hit(placed, commit)
        return None

    def _is_distinctive(self, line: int) -> bool:
        text = self._target.view.seen.lines[line - 1]
        return has_words(text) and len(squeeze(text)) >= DISTINCTIVE

    @cached_property
    def _hits_by_print(self) -> dict[int, Hit]:
        hits = self.hits[::-1] or [Hit(placed, placed.anchor.commit) for placed in self._unchanged]
        return {value: hit for hit in hits for value in unpack_hashes(hit.placed.anchor.added)}

    @cached_property
    def _unchanged(self) -> list[BlobAnchor]:
        """The anchors of symbols that are today just as they were left."""
        if self._target.is_whole_file:
            anchors = [p for path in self.paths for p in self._workspace.cache.anchors_in(path)]
        else:
            anchors = [hit.placed for hit in self.hits]
        today = {(symbol.name, symbol.fingerprint) for symbol in self._target.view.seen.symbols}
        return [
            placed
            for placed in anchors
            if placed.anchor.basis == "edit"
            and (placed.anchor.symbol, placed.anchor.fingerprint) in today
        ]

    @cached_property
    def _sole_writers(self) -> dict[str, BlobAnchor]:
        return {p.anchor.fingerprint: p for p in self._unchanged if wrote_whole_symbol(p.anchor)}


def _is_nested(name: str, other: str) -> bool:
    return name.startswith(f"{other}.") or other.startswith(f"{name}.")
