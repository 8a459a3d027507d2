"""The summary of a range of commits, for its reviewers. It would sooner be short than padded."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.explain.history import commits_in, log_of
from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import commit_diffs
from gitmem.locate.freshness import wrote_whole_symbol
from gitmem.locate.target import version_at
from gitmem.model import ChangeReason, Memory
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.talk import cues
from gitmem.talk.quotes import Quote, quotes
from gitmem.talk.sentences import Role, subject_terms
from gitmem.tell.item import Item, holds, item_of, precedence
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import REVIEW, Selector
from gitmem.tell.weigh import SIDE_WORK, files_by_line, is_chat, is_source, weigh
from gitmem.text.sentences import finish, joined, shorten
from gitmem.text.topic import sentences
from gitmem.text.words import share, terms
from gitmem.workspace import Workspace

# These were set by reading summaries. The budgets are in characters, and keep the whole to about
# 350 words. What people wrote by hand is outside them.
_REASONS_BUDGET, _DROPPED_BUDGET, _EARLIER_BUDGET, _MAX_ACCOUNT = 1500, 600, 400, 600
_MAX_NOTES, _MAX_REASONS, _MAX_DROPPED, _MAX_OTHERS = 10, 3, 2, 4
_LARGE_SHARE, _LARGE_SIZE = 0.2, 15
"""A commit is explained if it has this share of the largest's size, and named if so many lines."""
_WEIGHTY = 0.4
"""The main commit has a second reason if that has this share of the greatest weight."""
_SAME_POINT = 0.3
"""A dropped approach only mirrors a reason that has this share of its terms."""
_OTHER_LINE = 0.5
"""What a line of a test or a document counts, beside one of product code."""
_LATER_COMMIT = 0.8
"""Each commit counts this much of the one before it as the main change: fixes follow features."""
# An earlier reason is listed if it is this sure, and this share of its lines is taken away.
_EARLIER_CONFIDENCE, _REMOVED_SHARE = 0.8, 0.5
# So few lines may be the same by chance.
_FEW_LINES = 3
# More than any pull request has. Older commits are counted, and not read.
_MAX_COMMITS = 250


class Summary(NamedTuple):
    title: str = ""
    """That of the merge that ends the range, or else the subject of its main commit."""
    reasons: Sequence[Item] = ()
    others: Sequence[Commit] = ()
    """The other large commits, where no reason names them."""
    dropped: Sequence[Item] = ()
    earlier: Sequence[Item] = ()
    """Decisions from before the range, whose code it changes."""
    commits: int = 0
    """Not counting merges."""
    without_conversation: int = 0


def summarise(
    workspace: Workspace,
    revisions: str,
    *,
    since: str = "",
    limit: int | None = None,
    as_of: float | None = None,
) -> Summary:
    """Summarise the commits of a range, from their messages and the memories in the notes."""
    ids = commits_in(workspace, revisions, since)[:limit]
    commits = workspace.commits.each(reversed(ids))
    ordinary = [commit for commit in commits if len(commit.parents) < 2]
    if not ordinary:
        return Summary()
    resolver = Resolver(workspace, ids[0], as_of=as_of, shared=True)
    memories = dict(log_of(resolver, ids))
    silent = [c for c in ordinary if not any(m.is_captured for m in memories.get(c.id, ()))]
    if any(m.is_captured and m.local for c in silent for m in workspace.cache.on_commit(c.id)):
        workspace.notices.append(
            "this leaves out conversations that are not shared yet; pushing the branch brings them"
        )
    work = _Range(resolver, ordinary[-_MAX_COMMITS:], memories)
    # A forge puts the title of the pull request into the body of its merge.
    merge = commits[-1].message.splitlines() if commits[-1].subject.startswith("Merge pull") else []
    title = "".join(merge[2:3]) or work.main.subject
    reasons = work.reasons()
    parts = work.others(reasons), work.dropped(reasons), work.earlier()
    return Summary(title, reasons, *parts, len(ordinary), len(silent))


class _Range:
    """Chooses the parts of a summary. Each choice leaves out what has been said already."""

    def __init__(
        self, resolver: Resolver, commits: Sequence[Commit], memories: dict[str, list[Memory]]
    ) -> None:
        self._resolver, self._workspace, self._commits = resolver, resolver.workspace, commits
        self._own = {memory.id: memory for each in memories.values() for memory in each}
        self._diffs = dict(commit_diffs(self._workspace.repo, [commit.id for commit in commits]))
        paths = {diff.path for diffs in self._diffs.values() for diff in diffs}
        self._code = files_by_line(self._workspace, resolver.tip, paths)
        self._replaced = self._replacements()
        scores = {c: self._weight(c) * _LATER_COMMIT**n for n, c in enumerate(commits)}
        for ender, commit in self._replaced.items():  # It carries on the work that it replaced.
            size = self._weight(ender) + len(self._changed(commit, "added"))
            scores[ender] = size * _LATER_COMMIT ** commits.index(commit)
        self.main = max(commits, key=scores.__getitem__)
        sizes = {commit: self._size(commit) for commit in commits}
        least, side = _LARGE_SHARE * max(sizes.values()), SIDE_WORK - terms(self.main.subject)
        rest = (c for c in commits if c not in (self.main, *self._replaced.values()))
        own = (c for c in rest if "review" not in terms(" ".join(c.message.splitlines()[:3])))
        self._large = [c for c in own if sizes[c] > min(least, _LARGE_SIZE)]
        self._large.sort(key=lambda commit: -sizes[commit])
        self._design = [c for c in self._large if sizes[c] > least and not side & terms(c.subject)]
        # Only the range's own lines count, though a session may have written others too.
        added = frozenset[int]().union(*(self._changed(commit, "added") for commit in commits))
        captured = (memory for memory in self._own.values() if not memory.is_by_hand)
        weighed = weigh(
            resolver, captured, self._code, lambda a: not added.isdisjoint(unpack_hashes(a.added))
        )
        self._weighed = {each.item: each.weight for each in weighed}

    def reasons(self) -> list[Item]:
        """Return the main change's reasons, people's notes, and one for each other large change."""
        fresh = (m for m in self._own.values() if m.is_by_hand and holds(self._resolver.judged(m)))
        notes = list(map(item_of, fresh))[:_MAX_NOTES]
        selector = Selector(REVIEW, _REASONS_BUDGET + sum(len(note.text) + 1 for note in notes))
        told = [*islice(selector.taking(self._accounts(self.main)), 2), *selector.taking(notes)]
        rest = selector.taking(item for c in self._design for item in self._accounts(c)[:1])
        told += islice(rest, _MAX_REASONS + len(notes) - len(told))
        return [*told, *selector.taking(i for i in self._weighed if i.declared and not i.how)]

    def others(self, reasons: Sequence[Item]) -> list[Commit]:
        """Return the large changes that have no reason among these, if their subjects tell."""
        told = {reason.commit for reason in reasons}
        named = (commit for commit in self._large if len(subject_terms(commit.subject)) > 3)
        return [commit for commit in named if commit.id not in told][:_MAX_OTHERS]

    def dropped(self, reasons: Sequence[Item]) -> list[Item]:
        """Return what the range's own commits undid, and what was offered or tried and given up."""
        found = [
            self._said_in(ender, lead=f"{commit.subject}. Given up for: {ender.subject}.")
            for ender, commit in self._replaced.items()
        ]
        weighty = {commit.id for commit in (self.main, *self._design)}
        for item in (i for i in self._weighed if i.how and (i.declared or i.commit in weighty)):
            if all(share(terms(item.text), terms(r.text)) < _SAME_POINT for r in reasons):
                found.append(item)
        return list(islice(Selector(REVIEW, _DROPPED_BUDGET).taking(found), _MAX_DROPPED))

    def earlier(self) -> list[Item]:
        """Return the notes and reasons from before the range, on code that it changes."""
        ranked = sorted((i for i in self._undone() if not is_chat(i)), key=precedence)
        found = list({item.memory: item for item in ranked}.values())
        notes = [item for item in found if item.source == "hand"][:_MAX_NOTES]
        selector = Selector(REVIEW, _EARLIER_BUDGET)
        return [*notes, *selector.taking(item for item in found if item.source != "hand")]

    def _changed(self, commit: Commit, side: str, *, source: bool = False) -> frozenset[int]:
        """Return the hashes of the lines that a commit "added" or "removed"."""
        diffs = (d for d in self._diffs.get(commit.id, ()) if is_source(d.path) or not source)
        return line_hashes(line.text for diff in diffs for line in getattr(diff, side))

    def _size(self, commit: Commit) -> int:
        """Return by how many lasting lines a commit made the product code grow."""
        added, removed = (self._changed(commit, s, source=True) for s in ("added", "removed"))
        return max(len(added & self._code.keys()) - len(removed), 0)

    def _weight(self, commit: Commit) -> float:
        """Return how many of a commit's new lines last, and less for one that rewrites much."""
        added, removed = self._changed(commit, "added"), self._changed(commit, "removed")
        lasting = (self._code[line] for line in added - removed if line in self._code)
        size = sum(1 if is_source(path) else _OTHER_LINE for path in lasting)
        return size * (len(added) / max(len(added) + len(removed), 1)) ** 2

    def _accounts(self, commit: Commit) -> list[Item]:
        """Return what explains a commit, best first: its message, if that opens with a reason."""
        body = [q for q in quotes(commit.message, Role.COMMIT) if "title" not in q.labels]
        stated = [item for item in self._weighed if item.commit == commit.id and not item.how]
        worded = [item for item in stated if item.source == "model" or item.declared]
        why = [quote for quote in body if quote.is_reason]
        if commit == self.main:
            own = [self._said_in(commit, [*body[:2], *why[:1]])] if body else worded[:1]
            least = _WEIGHTY * max(self._weighed.values(), default=0)
            # Talk is often of a fault that the branch then mended, so it is the last resort.
            return [*(own or stated[:1]), *(i for i in worded if self._weighed[i] >= least)]
        if not why or (worded and why[0].position > body[0].position):
            return worded or [item for item in stated if item.source == "user"]
        # An opening that only names the change gives way to the longest paragraph of reasons.
        paragraphs = [[q for q in body if q.position == lead.position] for lead in (body[0], *why)]
        is_what = "change" in body[0].labels and why[0] not in paragraphs[0]
        chosen = max(paragraphs[1:], key=len) if is_what else paragraphs[0]
        return [self._said_in(commit, chosen, commit.subject)]

    def _said_in(self, commit: Commit, passages: Iterable[Quote] = (), lead: str = "") -> Item:
        said = dict.fromkeys(sentence.text for quote in passages for sentence in quote.sentences)
        text = shorten(joined(finish(lead), *said).strip(), _MAX_ACCOUNT)
        reason = ChangeReason(text="", source="commit", confidence=1)
        return replace(self._resolver.reason(reason, None, commit), text=text)

    def _replacements(self) -> dict[Commit, Commit]:
        """Return each commit that says that it takes work out, with the earlier one that did it."""
        found = {}
        for position, ender in enumerate(self._commits):
            gone = {line for line in self._changed(ender, "removed") if line not in self._code}
            wrote = {c: self._changed(c, "added", source=True) for c in self._commits[:position]}
            commit = max(wrote, key=lambda c: len(gone & wrote[c]), default=None)
            least = max(_REMOVED_SHARE * len(wrote[commit]), _FEW_LINES) if commit else 0
            says_so = any(cues.has("removal", line) for line in sentences(ender.message))
            if commit and len(gone & wrote[commit]) >= least and says_so:
                found[ender] = commit
        return found

    def _undone(self) -> Iterator[Item]:
        """Yield what was said before the range about code that it changes or removes."""
        resolver = self._resolver
        anchors = (p for path in self._removed for p in self._workspace.cache.anchors_in(path))
        ids = {anchor.id for _, anchor in anchors} - self._own.keys()
        for memory in filter(holds, filter(None, map(resolver.get, sorted(ids)))):
            is_note = memory.is_by_hand
            for placed in (resolver.freshness if is_note else resolver).anchors(memory):
                for item, spans in resolver.on_anchor(memory, placed.anchor):
                    is_sure = item.confidence >= _EARLIER_CONFIDENCE
                    is_due = is_note or (is_sure and self._removes(placed, spans))
                    if is_due and self._changes(placed.anchor):
                        yield item

    def _removes(self, placed: BlobAnchor, spans: Iterable[tuple[int, int]]) -> bool:
        """Return whether the range takes away most of some lines of source code."""
        blob, anchor = placed
        removed = self._removed.get(anchor.path, frozenset())
        if removed.isdisjoint(unpack_hashes(anchor.added)) or not is_source(anchor.path):
            return False
        if 2 * len(anchor.removed) > len(anchor.added):
            return False  # It was a touch-up of lines that were there, and no decision.
        lines = self._workspace.repo.objects.lines(blob)
        hashes = line_hashes(line for first, last in spans for line in lines[first - 1 : last])
        return len(hashes & removed) >= max(_REMOVED_SHARE * len(hashes), _FEW_LINES)

    def _changes(self, anchor: Anchor) -> bool:
        """Return whether a commit of the range changes the code that an anchor is on."""
        if anchor.path not in self._removed or not anchor.lines:
            return anchor.path in self._removed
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
