"""What history says about a target: its commits, its blame, and the anchors along them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hash, squeeze
from gitmem.history.model import History, LineOrigin, Step
from gitmem.locate.target import Target
from gitmem.model import line_numbers
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.linking.linker import Links

_MAX_BLAMED_LINES = 50_000


class AnchorHit(NamedTuple):
    """An anchor that was found along a history."""

    placed: BlobAnchor
    commit: str
    """The commit in this history, which after a rewrite is not the anchor's own."""
    change: str = "modified"


class AnchorFinder:
    """Finds the anchors along a history: by commit, by blob and by fingerprint."""

    def __init__(self, workspace: Workspace, tip: str, places: Iterable[tuple[str, str]]) -> None:
        """`places` are the commits and paths that will be asked about."""
        self._workspace = workspace
        self._cache = workspace.cache
        self.at = cache(self._find_at)
        self.by_line = cache(self._find_by_line)
        self._recovered: dict[tuple[str, str], list[BlobAnchor]] = defaultdict(list)
        is_incomplete = workspace.repo.shallow or workspace.settings.partial_clone
        is_linked = self._cache.is_linked(tip) and not is_incomplete
        if self._cache.first_anchored() is not None and not is_linked:
            self._recover(list(dict.fromkeys(places)))

    def _recover(self, places: Sequence[tuple[str, str]]) -> None:
        """Link these commits and paths in memory, where `index` has not or could not.

        This is how a clone that only fetched the notes sees through a squash.
        """
        workspace, has_anchors = self._workspace, self._cache.anchors_at
        # A shallow clone's first commit seems to add all the code, whatever its own anchors say.
        bare = (id for id, path in places if workspace.repo.shallow or not has_anchors(id, path))
        ids = dict.fromkeys(bare)
        for links in link_in_memory(workspace, reversed(ids), {path for _, path in places}):
            for placed in links.anchors:
                self._recovered[links.commit.id, placed.anchor.path].append(placed)

    def _find_at(self, commit: str, path: str) -> list[BlobAnchor]:
        """Return the anchors of what a commit changed in a file."""
        found = self._cache.anchors_at(commit, path) + self._recovered[commit, path]
        return [placed for placed in found if _is_written(placed.anchor)]

    def _find_by_line(self, commit: str, path: str) -> dict[int, BlobAnchor]:
        """Return the anchor on each line of a commit, preferring one whose basis is `edit`."""
        ranked = sorted(
            self.at(commit, path), key=lambda p: (p.anchor.basis == "edit", p.anchor.at)
        )
        return {n: p for p in ranked for n in line_numbers(p.anchor.lines)}

    def along(self, steps: Sequence[Step]) -> list[AnchorHit]:
        """Return the anchors that touch the code at each step, newest first."""
        hits = []
        by_name, is_ancestor = cache(self._cache.anchors_in), self._workspace.commits.is_ancestor
        # A fingerprint or a blob can recur, as after a revert: it belongs to its first step.
        seen: set[BlobAnchor] = set()
        for step in reversed(steps):
            found = [p for p in self.at(step.commit, step.path) if _touches(p.anchor, step)]
            in_blob = (p for p in self._cache.anchors_on(step.blob) if p.anchor.path == step.path)
            others = [placed for placed in in_blob if step.overlaps(placed.anchor.lines)]
            if step.name:
                named = by_name(step.path, step.name)
                others += [p for p in named if p.anchor.fingerprint == step.fingerprint]
            known = {placed.anchor.id for placed in found}
            others = [p for p in others if p.anchor.id not in known and _is_written(p.anchor)]
            # The anchor of a later commit fits too, if that only reformatted the code.
            found += [p for p in others if not is_ancestor(step.commit, p.anchor.commit)]
            hits += [AnchorHit(p, step.commit, step.change) for p in found if p not in seen]
            seen.update(found)
        return hits[::-1]


def _is_written(anchor: Anchor) -> bool:
    return anchor.basis in ("edit", "commit")


def _touches(anchor: Anchor, step: Step) -> bool:
    if anchor.lines:
        return step.overlaps(anchor.lines)
    # It only removed lines.
    is_inside = step.lead_line <= anchor.start_line and anchor.end_line <= step.end_line
    return is_inside and bool(anchor.symbol or not step.name)


def link_in_memory(
    workspace: Workspace, ids: Iterable[str], paths: Iterable[str] = ()
) -> Iterator["Links"]:
    """Yield the links that the linker finds for some commits, and write nothing."""
    commits = sorted(workspace.commits.each(ids), key=lambda c: c.committed_at)
    if commits:
        from gitmem.ingest.linking.linker import link

        yield from link(workspace, commits, paths=paths)


def history_of(workspace: Workspace, target: Target) -> History:
    """Return the commits that changed a target's symbol or lines."""
    view, symbol = target.view, target.symbol
    code = view.committed_symbol(symbol) if symbol else view.committed_range(*target.region)
    if code and view.committed and view.committed.lines:
        return workspace.tracker.history(view.commit, view.committed.path, code)
    return History(steps=(), truncated=False)


def cut_off_notices(workspace: Workspace, history: History) -> list[str]:
    """Return a notice if a history ends early, with the remedy for this kind of clone."""
    if not history.truncated:
        return []
    notice = "history is cut off in this clone, so older reasons may be missing"
    if workspace.repo.shallow:
        return [f"{notice}; try `git fetch --unshallow`"]
    if workspace.settings.partial_clone:
        return [f"{notice}; try again when the remote can be reached"]
    return [f"{notice}; `git fsck` lists the missing objects"]


class Trail:
    """A target's history, blame and anchors. Line numbers are those of the file as seen."""

    def __init__(self, workspace: Workspace, target: Target) -> None:
        self.workspace = workspace
        self.target = target
        first, last = target.region
        committed = target.view.committed
        can_blame = committed and not committed.is_binary and last - first <= _MAX_BLAMED_LINES
        self.blamed = target.view.origins(first, last, self._blame) if can_blame else {}
        """Where git says that each line was first written."""
        self._places = [(step.commit, step.path) for step in self.history.steps]
        self._places += [(origin.commit, origin.path) for origin in self.blamed.values()]
        self.finder = AnchorFinder(workspace, target.view.commit, self._places)
        self.hits = self.finder.along(self.history.steps)

    @cached_property
    def history(self) -> History:
        """The commits that changed the target; none for a whole file."""
        if self.target.is_whole_file:
            return History(steps=(), truncated=self.workspace.repo.shallow)
        return history_of(self.workspace, self.target)

    @cached_property
    def last_touches(self) -> dict[int, LineOrigin]:
        """What plain `git blame` gives for each asked line, which may only have moved it."""
        first, last = self.target.lines or self.target.region
        return self.target.view.origins(first, last, self.workspace.tracker.last_touch)

    @cached_property
    def _paths(self) -> list[str]:
        """The names that the file had, and for a symbol those of the files that it was in."""
        view, objects = self.target.view, self.workspace.repo.objects
        named = [view.seen.path, *([view.committed.path] if view.committed else [])]
        named += [step.path for step in self.history.steps]
        others = dict.fromkeys(path for _, path in self._places if path not in named)
        named += [path for path in others if not objects.info(f"{view.commit}:{path}")]
        return list(dict.fromkeys(named))

    @cached_property
    def file_anchors(self) -> list[BlobAnchor]:
        """For a whole file, the anchors in all its versions. Other targets have `hits` instead."""
        paths = self._paths if self.target.is_whole_file else []
        return [placed for path in paths for placed in self.workspace.cache.anchors_in(path)]

    @cached_property
    def hand_anchors(self) -> list[BlobAnchor]:
        """The anchors that `remember --at` put on this code, or on its container."""
        anchors = (p for path in self._paths for p in self.workspace.cache.hand_anchors_in(path))
        return [placed for placed in anchors if self._applies(placed)]

    def _applies(self, placed: BlobAnchor) -> bool:
        """Return whether a hand-written anchor is about the target."""
        target, anchor = self.target, placed.anchor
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
        # The fingerprint tells overloads apart, unless a rewrite dropped that version.
        return bool(namesakes) and (
            sum(symbol.name == anchor.symbol for symbol in target.view.seen.symbols) == 1
            or any(step.fingerprint == anchor.fingerprint for step in namesakes)
            or not self.workspace.commits.is_ancestor(anchor.commit, target.view.commit)
        )

    def _was_here(self, placed: BlobAnchor) -> bool:
        """Return whether the anchored lines, since edited, are in the target's history."""
        blob, anchor = placed
        return any(
            step.blob == blob and anchor.covers(line)
            for step in self.history.steps
            for line in (step.start_line, step.end_line)
        )

    def _blame(self, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
        blame = self.workspace.tracker.blame
        origins = blame(commit, path, first, last, meanwhile=lambda: self.history)
        # Blame looks through white space, but not through lines that were split or joined.
        if reformats := self._reformats({(origin.commit, origin.path) for origin in origins}):
            pairs = zip(origins, blame(commit, path, first, last, reformats), strict=False)
            return [guess if self.is_in_history(guess) else sure for sure, guess in pairs]
        return origins

    def is_in_history(self, origin: LineOrigin) -> bool:
        """Return whether an origin lies in the target's own history.

        Past an ignored commit git pairs lines by similarity, and may stray into other code.
        """
        return self.target.is_whole_file or any(
            (step.commit, step.path) == (origin.commit, origin.path)
            and step.lead_line <= origin.line <= step.end_line
            for step in self.history.steps
        )

    def _reformats(self, places: set[tuple[str, str]]) -> set[str]:
        """Return those of the commits that changed only the layout of this code."""
        if not self.target.is_whole_file:
            formatted = {step.commit for step in self.history.steps if step.change == "formatted"}
            return formatted & {commit for commit, _ in places}

        def code(name: str) -> bytes:
            return squeeze(self.workspace.repo.objects.read(name) or b"")

        unexplained = (place for place in places if not self.workspace.cache.anchors_at(*place))
        return {id for id, path in unexplained if code(f"{id}:{path}") == code(f"{id}^:{path}")}


def _is_nested(name: str, other: str) -> bool:
    return name.startswith(f"{other}.") or other.startswith(f"{name}.")
