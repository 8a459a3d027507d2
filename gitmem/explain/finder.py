"""Finding the anchors along a history, by commit, by blob and by fingerprint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.history.model import Step
from gitmem.store.records import Anchor
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.linking.linker import Links


class Hit(NamedTuple):
    placed: BlobAnchor
    commit: str
    """The commit in this history, which after a rewrite is not the anchor's own."""
    change: str = "modified"


class AnchorFinder:
    def __init__(self, workspace: Workspace, tip: str) -> None:
        self._workspace = workspace
        self._cache = workspace.cache
        self._tip = tip
        self._at: dict[tuple[str, str], list[BlobAnchor]] = {}
        self._recovered: dict[tuple[str, str], list[BlobAnchor]] = defaultdict(list)

    def recover(self, places: Iterable[tuple[str, str]]) -> None:
        """Link these commits and paths in memory, where `index` has not or could not.

        This is how a clone that only fetched the notes sees through a squash.
        """
        workspace = self._workspace
        if self._cache.first_anchored() is None or (
            self._cache.is_linked(self._tip)
            and not (workspace.repo.shallow or workspace.settings.partial_clone)
        ):
            return
        open_places = list(dict.fromkeys(places))
        # A shallow clone's first commit seems to add all the code, whatever its own anchors say.
        ids = dict.fromkeys(
            id
            for id, path in open_places
            if workspace.repo.shallow or not self._cache.anchors_at(id, path)
        )
        for links in link_in_memory(workspace, reversed(ids), {path for _, path in open_places}):
            for placed in links.anchors:
                self._recovered[links.commit.id, placed.anchor.path].append(placed)

    def at(self, commit: str, path: str) -> list[BlobAnchor]:
        """The anchors of what a commit changed in a file."""
        key = (commit, path)
        if key not in self._at:
            found = self._cache.anchors_at(commit, path) + self._recovered[key]
            self._at[key] = [placed for placed in found if _is_written(placed.anchor)]
        return self._at[key]

    def along(self, steps: Sequence[Step]) -> list[Hit]:
        """Newest first."""
        hits = []
        by_name: dict[tuple[str, str], list[BlobAnchor]] = {}
        # A fingerprint or a blob can recur, as after a revert: it belongs to its first step.
        seen: set[BlobAnchor] = set()
        for step in reversed(steps):
            found = [p for p in self.at(step.commit, step.path) if _touches(p.anchor, step)]
            others = [
                placed
                for placed in self._cache.anchors_on(step.blob)
                if placed.anchor.path == step.path
                and placed.anchor.lines
                and _touches(placed.anchor, step)
            ]
            if step.name:
                name = (step.path, step.name)
                if name not in by_name:
                    by_name[name] = self._cache.anchors_in(*name)
                others += [p for p in by_name[name] if p.anchor.fingerprint == step.fingerprint]
            known = {placed.anchor.id for placed in found}
            found += [p for p in others if p.anchor.id not in known and _is_written(p.anchor)]
            hits += [Hit(p, step.commit, step.change) for p in found if p not in seen]
            seen.update(found)
        return hits[::-1]


def _is_written(anchor: Anchor) -> bool:
    return anchor.basis in ("edit", "commit")


def _touches(anchor: Anchor, step: Step) -> bool:
    if anchor.lines:
        return any(
            first <= step.end_line and step.lead_line <= last for first, last in anchor.lines
        )
    # It only removed lines.
    if anchor.symbol or not step.name:
        return step.lead_line <= anchor.start_line and anchor.end_line <= step.end_line
    return False


def link_in_memory(
    workspace: Workspace, ids: Iterable[str], paths: Iterable[str] = ()
) -> Iterator["Links"]:
    """What the linker makes of some commits. Nothing is written."""
    commits = sorted(filter(None, map(workspace.commits.get, ids)), key=lambda c: c.committed_at)
    if commits:
        from gitmem.ingest.linking.linker import Linker

        linker = Linker(workspace, commits[0].committed_at)
        yield from linker.link([commit.id for commit in commits], paths=paths)
