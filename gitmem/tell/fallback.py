"""Finding a reason where none was stored: in the conversation, or in the commit's message."""

import posixpath
from functools import cache, partial
from typing import TYPE_CHECKING

from gitmem.git.commits import Commit
from gitmem.history.model import LineOrigin
from gitmem.locate.target import FileVersion, version_at
from gitmem.model import ChangeReason, Memory
from gitmem.store.records import Anchor
from gitmem.tell.resolve import Resolver
from gitmem.text.words import own_name, terms
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.distil.reasons import Explainer

# Raise this when `reason_from_commit` changes, since its results are cached.
_RANKER_VERSION = 10


class Fallback:
    """Looks for the reasons of one query's lines."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._workspace = resolver, resolver.workspace
        self._explainer = cache(self._read)
        self._file = cache(partial(version_at, self._workspace))

    def for_committed(
        self, origin: LineOrigin, memory: Memory | None, anchor: Anchor | None
    ) -> ChangeReason | None:
        """Return the best that can be found for a line, given where it was written."""
        workspace, commit = self._workspace, self._resolver.commit(origin.commit)
        if commit is None:
            return None
        key = f"{_RANKER_VERSION} {origin.commit} {origin.line} {origin.path}"
        silent = f"silent {memory and memory.id} {key}"
        # Only a fruitless search is cached, since `forget` must leave none of the talk behind.
        if memory and anchor and not workspace.tracker.results.get(silent, bool):
            file = self._file(origin.commit, origin.path)
            reason = file and self.in_conversation(memory, file, origin.line, commit)
            if reason and (anchor.basis == "edit" or _names(reason, anchor)):
                return reason
            workspace.tracker.results.put(silent, True)
        in_message = partial(self._in_message, commit, origin)
        found = workspace.tracker.results.cached(f"message {key}", list[ChangeReason], in_message)
        return next(iter(found), None)

    def in_conversation(
        self, memory: Memory, file: FileVersion, line: int, commit: Commit | None = None
    ) -> ChangeReason | None:
        """Return the reason that a memory's conversation states for a line, if that is at hand."""
        explainer = self._explainer(memory.id, commit)
        if explainer is None:
            return None
        from gitmem.distil.passages import passage_at

        passage = passage_at(file.path, file.text_lines, line, file.symbols)
        reason = explainer.reason(passage, commit.message if commit else "")
        return reason if reason and reason.stated else None

    def _in_message(self, commit: Commit, origin: LineOrigin) -> list[ChangeReason]:
        """Return what a commit's message says about a line, if anything."""
        from gitmem.distil.passages import passage_at
        from gitmem.distil.reasons import reason_from_commit

        workspace, file = self._workspace, self._file(origin.commit, origin.path)
        if file is None:
            return []
        # With only a subject there is nothing to choose among, so the file need not be parsed.
        symbols = file.symbols if commit.has_body else ()
        count = partial(_lines_added, workspace, commit)
        size = workspace.tracker.results.cached(f"size {commit.id}", int, count)
        passage = passage_at(file.path, file.text_lines, origin.line, symbols)
        told = reason_from_commit(commit.message, passage, size)
        is_bare_subject = told and not told.stated and terms(told.text) <= terms(commit.subject)
        return [told] if told and not is_bare_subject else []

    def _read(self, id: str, commit: Commit | None) -> "Explainer | None":
        exchange = self._workspace.journal.exchange(id)
        if exchange is None:
            return None
        from gitmem.distil.reasons import Explainer
        from gitmem.ingest.reasons import source_of

        return Explainer(source_of(self._workspace, exchange, [commit] if commit else []))


def _names(reason: ChangeReason, anchor: Anchor) -> bool:
    """Return whether a reason names some code. An agent that only committed it may not know it."""
    stem = posixpath.splitext(posixpath.basename(anchor.path))[0]
    return not terms(reason.text).isdisjoint(terms(f"{stem} {own_name(anchor.symbol)}"))


def _lines_added(workspace: Workspace, commit: Commit) -> int:
    from gitmem.git.diffs import commit_diffs

    ((_, diffs),) = commit_diffs(workspace.repo, [commit.id], fetch=False)
    return sum(len(diff.added) for diff in diffs)
