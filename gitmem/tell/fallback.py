"""Finding a reason where none was stored: in the conversation, or in the commit's message."""

import posixpath

from gitmem.git.commits import Commit
from gitmem.history.model import LineOrigin
from gitmem.locate.target import FileVersion, version_at
from gitmem.model import ChangeReason, Memory
from gitmem.store.records import Anchor
from gitmem.tell.resolve import Resolver
from gitmem.text.words import own_name, terms
from gitmem.workspace import Workspace

# Raise this when `reason_from_commit` changes, since its results are cached.
_RANKER_VERSION = 8


def for_committed(
    resolver: Resolver, origin: LineOrigin, memory: Memory | None, anchor: Anchor | None
) -> ChangeReason | None:
    """Return the best that can be found for a line, given where it was written."""
    workspace, commit = resolver.workspace, resolver.commit(origin.commit)
    if commit is None:
        return None
    key = f"{_RANKER_VERSION} {origin.commit} {origin.line} {origin.path}"
    # Only a fruitless search is cached, since `forget` must leave none of the talk behind.
    silent = f"silent {memory.id} {workspace.journal.version()} {key}" if memory else ""
    if memory and not workspace.tracker.results.get(silent, bool):
        file = version_at(workspace, origin.commit, origin.path)
        reason = file and in_conversation(workspace, memory, file, origin.line, commit)
        if reason and anchor and (anchor.basis == "edit" or _names(reason, anchor)):
            return reason
        workspace.tracker.results.put(silent, True)
    found = workspace.tracker.cached(
        f"message {key}", list[ChangeReason], lambda: _in_message(workspace, commit, origin)
    )
    return next(iter(found), None)


def in_conversation(
    workspace: Workspace, memory: Memory, file: FileVersion, line: int, commit: Commit | None = None
) -> ChangeReason | None:
    """Return the reason that a memory's conversation states for a line, if this clone has it."""
    exchange = workspace.journal.exchange(memory.id)
    if exchange is None:
        return None
    from gitmem.distil import Explainer, passage_at
    from gitmem.ingest.linking.drafting import source_of

    passage = passage_at(file.path, file.text_lines, line, file.symbols)
    explainer = Explainer(source_of(workspace, exchange, [commit] if commit else []))
    reason = explainer.reason(passage, commit.message if commit else "")
    return reason if reason and reason.stated else None


def _names(reason: ChangeReason, anchor: Anchor) -> bool:
    """Return whether a reason names some code. An agent that only committed it may not know it."""
    stem = posixpath.splitext(posixpath.basename(anchor.path))[0]
    return not terms(reason.text).isdisjoint(terms(f"{stem} {own_name(anchor.symbol)}"))


def _in_message(workspace: Workspace, commit: Commit, origin: LineOrigin) -> list[ChangeReason]:
    """Return what a commit's message says about a line, if anything."""
    from gitmem.distil import reason_from_commit
    from gitmem.git.diffs import commit_diffs

    file = version_at(workspace, origin.commit, origin.path)
    if file is None:
        return []
    # With only a subject there is nothing to choose among, so the file need not be parsed.
    symbols = file.symbols if commit.message != commit.subject else ()
    ((_, diffs),) = commit_diffs(workspace.repo, [commit.id], fetch=False)
    size = sum(len(diff.added) for diff in diffs)
    reason = reason_from_commit(
        commit.message, file.path, file.text_lines, origin.line, symbols, size
    )
    is_bare_subject = reason and not reason.stated and terms(reason.text) <= terms(commit.subject)
    return [reason] if reason and not is_bare_subject else []
