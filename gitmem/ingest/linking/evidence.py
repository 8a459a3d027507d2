"""The two things that the linker compares: what memories wrote, and what a commit changed."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from gitmem.fingerprint import DISTINCTIVE, has_words, line_hash, line_hashes, squeeze
from gitmem.git.diffs import FileDiff, Line
from gitmem.model import DAY, Edit, epoch_time, grouped
from gitmem.store.records import Anchor, Basis, unpack_hashes
from gitmem.workspace import Workspace

RECENT_WORK = 30 * DAY
"""How long an edit is looked for in other files, other layouts and other branches."""
MAX_WAIT = 180 * DAY
"""The longest time from an edit, or a branch's commit, to the commit that takes it in."""

# A longer line is no better evidence than one of this length.
_FULL_WEIGHT = 40
_NO_EDIT = Edit(path="", at=0)


def line_weight(line: bytes) -> int:
    """Return the amount of code in a line, in squeezed characters."""
    return min(len(squeeze(line)), _FULL_WEIGHT)


def matchable(placed: Iterable[tuple[str, Anchor]]) -> list[Anchor]:
    """Return some anchors without their blobs, but not those that a person placed."""
    return [anchor for _, anchor in placed if anchor.basis != "hand"]


@dataclass(frozen=True, eq=False)
class AuthoredLines:
    """Lines that one memory put into a file, or took out of it."""

    memory: str
    session: str
    path: str
    """Empty for a snippet: code that an exchange spelled out, but made no edit of."""
    at: float
    added: frozenset[int]
    removed: frozenset[int]
    basis: Basis = "edit"
    edit: Edit = _NO_EDIT
    """Empty if the lines are known only from anchors in the notes."""
    anchors: tuple[Anchor, ...] = ()
    """Those anchors, which are all of one commit."""

    @property
    def origin(self) -> str:
        """The commit that the lines were anchored to; empty for an edit in the journal."""
        return self.anchors[0].commit if self.anchors else ""

    @property
    def is_snippet(self) -> bool:
        return not self.path and not self.edit.tool

    @property
    def is_inferred(self) -> bool:
        """Whether no diff was recorded of these lines. A snippet has none either."""
        if not self.anchors:
            return self.edit.inferred or not self.path
        return all(anchor.inferred for anchor in self.anchors)

    @cached_property
    def copies(self) -> Counter[int]:
        """How often each line was written. From anchors, only in how many symbols."""
        if not self.anchors:
            return Counter(line_hash(line.encode()) for line in self.edit.added)
        return Counter(value for anchor in self.anchors for value in unpack_hashes(anchor.added))

    @cached_property
    def around(self) -> frozenset[int]:
        """The hashes of the unchanged lines next to the edit."""
        return line_hashes(line.encode() for line in self.edit.around)

    @cached_property
    def squeezed(self) -> bytes:
        """The added code as one string, in which rewrapped lines can still be found."""
        return b"".join(squeeze(line.encode()) for line in self.edit.added)


class Evidence:
    """Loads what memories wrote to each file from a given time on, once for each file."""

    def __init__(self, workspace: Workspace, since: float) -> None:
        self._repo, self._journal, self._cache = workspace.repo, workspace.journal, workspace.cache
        self._since = since
        self.edits = cache(self._load_edits)
        self.noted = cache(self._load_noted)
        self._anchors_by_path = cache(self._load_anchors)

    def anchors(self, memory: str, *paths: str) -> list[Anchor]:
        """Return a memory's anchors in these files or, given none, in all."""
        by_path = self._anchors_by_path(memory)
        wanted = dict.fromkeys(paths or by_path)
        return [anchor for path in wanted for anchor in by_path.get(path, ())]

    def size(self, commit: str) -> int:
        """Return how many distinct lines a commit's anchors hold."""
        anchors = matchable(self._cache.anchors_at(commit))
        return len(unpack_hashes("".join(anchor.added or anchor.removed for anchor in anchors)))

    @cached_property
    def edits_to_missing_files(self) -> "LineIndex":
        """The journal's snippets, and its edits whose file is not in HEAD."""
        paths = sorted(self._journal.paths_edited(self._since - RECENT_WORK))
        missing = (path for path in paths if not (path and self._repo.objects.info(f"HEAD:{path}")))
        return LineIndex([a for path in missing for a in self.edits(path) if not a.edit.tool])

    @cached_property
    def lost(self) -> "LineIndex":
        """The anchored lines of the memories that have no commit in the history of HEAD."""
        # A shallow clone's first commit stands for all of history.
        since = 1 if self._repo.shallow else max(int(self._since) - MAX_WAIT, 1)
        listed = self._repo.answer("rev-list", f"--max-age={since}", "HEAD", "--")
        history, commits = set(listed.split()), self._cache.commits_anchored(since)
        ids = {id for id, _ in commits} - {id for id, commit in commits if commit in history}
        return LineIndex([self._from_group([a]) for id in sorted(ids) for a in self.anchors(id)])

    def learn(self, anchors: Iterable[Anchor]) -> None:
        """Add new anchors, which the cache does not have yet."""
        for anchor in anchors:
            self._anchors_by_path(anchor.id)[anchor.path].append(anchor)

    def _load_edits(self, path: str) -> list[AuthoredLines]:
        """Return the journal's edits of a file, oldest first."""
        return [_from_edit(*row) for row in self._journal.edits_to(path, self._since - MAX_WAIT)]

    def _load_noted(self, path: str) -> list[AuthoredLines]:
        """Return what the notes say was written to a file, oldest first."""
        anchors = matchable(self._cache.anchors_since(path, self._since - RECENT_WORK))
        groups = grouped(((anchor.id, anchor.commit, anchor.basis), anchor) for anchor in anchors)
        return sorted(map(self._from_group, groups.values()), key=lambda authored: authored.at)

    def _load_anchors(self, memory: str) -> dict[str, list[Anchor]]:
        anchors = matchable(self._cache.anchors_of(memory, with_outdated=True))
        return grouped((anchor.path, anchor) for anchor in anchors)

    def _from_group(self, anchors: list[Anchor]) -> AuthoredLines:
        first = anchors[0]
        return AuthoredLines(
            memory=first.id,
            session=self._cache.session_of(first.id) or first.id,
            path=first.path,
            at=max(epoch_time(anchor.at) for anchor in anchors),
            added=unpack_hashes("".join(anchor.added for anchor in anchors)),
            removed=unpack_hashes("".join(anchor.removed for anchor in anchors)),
            basis=first.basis,
            anchors=tuple(anchors),
        )


def _from_edit(memory: str, session: str, edit: Edit) -> AuthoredLines:
    added, removed = (line_hashes(map(str.encode, side)) for side in (edit.added, edit.removed))
    # A line that was only re-indented is on both sides, and does not count.
    return AuthoredLines(
        memory, session, edit.path, edit.at, added - removed, removed - added, edit=edit
    )


class DiffSide:
    """The added or the removed lines of a diff, and which of them are still unclaimed."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.hashes = [line_hash(line.text) if has_words(line.text) else None for line in lines]
        self.counts = Counter(self.hashes)
        self._unclaimed_copies = self.counts.copy()
        self.text = {
            value: squeeze(line.text)
            for value, line in zip(self.hashes, lines, strict=True)
            if value is not None
        }
        self.all = frozenset(self.text)
        self.unclaimed = set(self.all)

    def weight(self, hashes: Iterable[int]) -> int:
        """Return the amount of code in these lines, in squeezed characters."""
        return sum(min(len(self.text[value]), _FULL_WEIGHT) for value in hashes)

    def among(self, hashes: Container[int]) -> Iterator[tuple[int, bytes]]:
        """Yield the hash and the text of each line that is one of these."""
        for value, line in zip(self.hashes, self.lines, strict=True):
            if value is not None and value in hashes:
                yield value, line.text

    def claim(self, hashes: Iterable[int], copies: Mapping[int, int]) -> None:
        """Mark lines as taken. A distinctive line stays on offer until all its copies are taken."""
        for value in hashes:
            self._unclaimed_copies[value] -= copies.get(value, self.counts[value])
            if self._unclaimed_copies[value] <= 0 or len(self.text[value]) < DISTINCTIVE:
                self.unclaimed.discard(value)


class LineIndex:
    """Finds authored lines by their file, or by a line that they share with a diff."""

    def __init__(self, all_authored: Sequence[AuthoredLines]) -> None:
        self.by_path = grouped((authored.path, authored) for authored in all_authored)
        self._by_hash = grouped((value, a) for a in all_authored for value in a.added)

    def holding(self, side: DiffSide) -> list[AuthoredLines]:
        """Return those that added any of the lines of a diff's side."""
        values = side.text if self._by_hash else ()
        return list({w: None for value in values for w in self._by_hash.get(value, ())})


class ChangedFile:
    """One file's diff, with its lines hashed for matching."""

    def __init__(self, diff: FileDiff, settled: Sequence[Anchor]) -> None:
        """`settled` are the anchors that it has already. Their edits' lines count as claimed."""
        self.diff = diff
        self.paths = dict.fromkeys([diff.path, diff.old_path])
        self.added, self.removed = DiffSide(diff.added), DiffSide(diff.removed)
        self.linked = {anchor.id for anchor in settled}
        for anchor in settled:
            if anchor.basis == "edit":
                self.added.unclaimed -= unpack_hashes(anchor.added)
                self.removed.unclaimed -= unpack_hashes(anchor.removed)

    @cached_property
    def weight(self) -> int:
        """The amount of code added or, if there is none, removed."""
        side = self.added if self.added.text else self.removed
        return side.weight(side.text)
