"""Giving anchors their reasons, from what was said in and around their exchange."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from math import fsum

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.distil.passages import Passage, passages
from gitmem.distil.reasons import Explainer
from gitmem.fingerprint import DISTINCTIVE, line_hash, squeeze
from gitmem.git.commits import Commit
from gitmem.git.diffs import commit_diffs
from gitmem.ingest.linking.anchoring import Moved, by_model, lines_of, moved_lines, ranked
from gitmem.model import ChangeReason, Exchange, grouped, line_numbers, runs
from gitmem.store.records import MAX_COUNT, Anchor
from gitmem.talk.conversation import Source
from gitmem.workspace import Workspace

_EARLIER_EXCHANGES, _LATER_EXCHANGES = 3, 2
# These two bound what a memory adds to a clone.
_MAX_STATED, _MAX_UNSTATED = 6, 2
_MAX_PASSAGES = 80
# A passage was moved if the commit removed this share of its distinctive lines somewhere else.
_MOVED_SHARE = 0.8
_MIN_MOVED_CHARACTERS = 40
# Notes only grow, so an anchor is written again only for a reason that is clearly better.
_CLEAR_GAIN = 0.1


def source_of(workspace: Workspace, exchange: Exchange, commits: Sequence[Commit]) -> Source:
    """Return what a distiller may read. Commit messages describe an exchange that did the work."""
    worked = exchange.edits or exchange.commit_calls or exchange.snippets
    messages = dict.fromkeys(commit.message for commit in commits if worked)
    return Source(
        exchange=exchange,
        earlier=workspace.journal.earlier(exchange, _EARLIER_EXCHANGES),
        later=workspace.journal.later(exchange, _LATER_EXCHANGES),
        commit_messages=tuple(map(workspace.redactor.text, messages)),
    )


def moved_in(workspace: Workspace, commits: Iterable[str]) -> dict[str, Moved]:
    """Return the lines that each of some commits both added and removed."""
    present = sorted(filter(workspace.commits.get, commits))
    diffed = commit_diffs(workspace.repo, present, fetch=not workspace.settings.partial_clone)
    return {commit: moved_lines(diffs) for commit, diffs in diffed}


class AnchorExplainer:
    """Gives the anchors of one exchange their reasons."""

    def __init__(
        self,
        workspace: Workspace,
        moved: Mapping[str, Moved],
        source: Source,
        commits: Sequence[Commit],
    ) -> None:
        """`source` is what `source_of` gave for the exchange and these commits."""
        self._workspace = workspace
        self._explainer = Explainer(source)
        self._moved = moved
        self._earlier = [anchor for _, anchor in workspace.cache.anchors_of(source.exchange.id)]
        self._lines = lru_cache(maxsize=1)(self._read_lines)
        # The source has each distinct message once, redacted.
        originals = dict.fromkeys(commit.message for commit in commits)
        redacted = dict(zip(originals, source.commit_messages, strict=False))
        self._messages = {commit.id: redacted.get(commit.message, "") for commit in commits}

    def for_new(self, placed: BlobAnchor) -> BlobAnchor:
        """Return a new anchor with its reasons. After a rewrite, it may bring some along."""
        reasons = self._reasons(placed)
        if from_model := by_model(placed.anchor, self._earlier):
            reasons = ranked(placed.anchor, from_model, reasons)
        brought = filterfalse(self._explainer.is_overruled, placed.anchor.reasons)
        return placed._replace(anchor=replace(placed.anchor, reasons=reasons or tuple(brought)))

    def for_noted(self, placed: BlobAnchor) -> BlobAnchor | None:
        """Return the next version of a noted anchor, if it gained a reason or one was overruled."""
        old, new = placed.anchor, self.for_new(placed).anchor
        gain = _best_confidence(new.reasons) - _best_confidence(old.reasons)
        is_better = not old.reasons or gain >= _CLEAR_GAIN or any(r.declared for r in new.reasons)
        is_wrong = any(map(self._explainer.is_overruled, old.reasons))
        if new.reasons != old.reasons and (is_better or is_wrong):
            return placed._replace(anchor=replace(new, clock=min(old.clock + 1, MAX_COUNT)))
        return None

    def _reasons(self, placed: BlobAnchor) -> tuple[ChangeReason, ...]:
        anchor = placed.anchor
        if anchor.basis != "edit":
            return ()  # Nothing shows that the conversation was about these lines.
        found = []
        for passage in passages_of(anchor, self._lines(placed.blob))[:_MAX_PASSAGES]:
            lines = _new_lines(passage, anchor, self._moved.get(anchor.commit, {}))
            message = self._messages.get(anchor.commit, "")
            if lines and (reason := self._explainer.reason(passage, message)):
                found.append((reason, lines))
        return tuple(_merged(found, anchor))

    def _read_lines(self, blob: str) -> list[str]:
        return [line.decode(errors="replace") for line in self._workspace.repo.objects.lines(blob)]


def passages_of(anchor: Anchor, lines: Sequence[str]) -> list[Passage]:
    """Return an anchor's passages, given its blob. If it only removed code, that is one line."""
    return passages(anchor.path, lines, lines_of(anchor), anchor.symbol, anchor.start_line)


def _new_lines(passage: Passage, anchor: Anchor, moved: Moved) -> list[int]:
    """Return the lines of a passage, without those that only came here from elsewhere."""

    def is_from_elsewhere(line: bytes) -> bool:
        """To reorder the lines within a symbol is a change like any other."""
        return any(
            path != anchor.path or not anchor.start_line - 1 <= number <= anchor.end_line + 1
            for path, number in moved.get(line_hash(line), ())
        )

    code = dict(enumerate((line.encode() for line in passage.code), passage.first))
    sizes = {n: size for n, line in code.items() if (size := len(squeeze(line))) >= DISTINCTIVE}
    new = [n for n in sizes if not is_from_elsewhere(code[n])]
    moved_size = sum(size for n, size in sizes.items() if n not in new)
    is_moved = moved_size >= max(_MOVED_SHARE * sum(sizes.values()), _MIN_MOVED_CHARACTERS)
    return new if is_moved else list(code)


def _merged(found: Sequence[tuple[ChangeReason, list[int]]], anchor: Anchor) -> list[ChangeReason]:
    """Join the passages that have the same reason, and keep the best reasons."""
    groups = grouped(((reason.text, reason.stated), (reason, lines)) for reason, lines in found)
    merged = []
    for group in groups.values():
        spans = runs(number for _, lines in group for number in lines)
        confidence = round(fsum(reason.confidence for reason, _ in group) / len(group), 2)
        is_all = spans == anchor.lines or not anchor.lines
        merged.append(replace(group[0][0], confidence=confidence, lines=() if is_all else spans))
    stated = sorted((r for r in merged if r.stated), key=lambda reason: -reason.confidence)
    unstated = sorted(
        (r for r in merged if not r.stated), key=lambda r: -len(line_numbers(r.lines))
    )
    return stated[:_MAX_STATED] + unstated[: _MAX_UNSTATED if anchor.lines else 0]


def _best_confidence(reasons: Iterable[ChangeReason]) -> float:
    return max((reason.confidence for reason in reasons), default=0)
