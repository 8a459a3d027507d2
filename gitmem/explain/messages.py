"""Reading a reason from a commit's message, for code that has no conversation behind it."""

import re

from msgspec.structs import replace

from gitmem.git.commits import Commit
from gitmem.history.model import LineOrigin
from gitmem.locate.target import version_at
from gitmem.model import MAX_REASON, STATED, ChangeReason
from gitmem.workspace import Workspace

# The ranker gives at most this confidence if no sentence that it chose reads as a reason.
_NO_REASON_CHOSEN = round(STATED / 2, 2)
# In lines added. Set by reading answers.
_SMALL_COMMIT = 30
# Raise this when `reason_from_commit` changes, since its results are cached.
_RANKER_VERSION = 7


def reason_in_message(workspace: Workspace, origin: LineOrigin) -> ChangeReason | None:
    """Return what a commit's message says about a line of it. A short message is given whole."""

    def choose() -> list[ChangeReason]:
        from gitmem.distil import reason_from_commit

        commit = readable_commit(workspace, origin.commit)
        file = version_at(workspace, origin.commit, origin.path)
        if commit is None or file is None:
            return []
        # With only a subject there is nothing to choose among, so the file need not be parsed.
        lines, symbols = file.text_lines, file.symbols if commit.message != commit.subject else ()
        place = (file.path, lines, origin.line, symbols)
        reason = reason_from_commit(commit.message, *place)
        # In a small commit, a reason needs no word in common with the line to be about it.
        is_doubtful = reason and _NO_REASON_CHOSEN < reason.confidence < STATED
        if is_doubtful and (size := _lines_added(workspace, commit)) <= _SMALL_COMMIT:
            reason = reason_from_commit(commit.message, *place, size=size)
        whole = _as_one_paragraph(commit.message)
        if reason and whole:
            reason = replace(reason, text=whole)
        elif reason and reason.confidence <= _NO_REASON_CHOSEN:
            return []  # The subject names the work better than a stray sentence does.
        return [reason] if reason else []

    key = f"message {_RANKER_VERSION} {origin.commit} {origin.line} {origin.path}"
    return next(iter(workspace.tracker.cached(key, list[ChangeReason], choose)), None)


def _lines_added(workspace: Workspace, commit: Commit) -> int:
    """Return how many lines a commit added; too many to be small, if this clone cannot tell."""
    from gitmem.git.diffs import commit_diffs

    ((_, diffs),) = commit_diffs(workspace.repo, [commit.id], fetch=False)
    return sum(len(diff.added) for diff in diffs) or _SMALL_COMMIT + 1


def _as_one_paragraph(message: str) -> str:
    """Return a message of plain prose on one line; empty if it is too long, or holds a list."""
    subject, _, body = message.partition("\n")
    if not body:
        return subject if len(subject) <= MAX_REASON else ""
    if re.search(r"(?m)^(?:[-*+#>|`]|\d+[.)] |[ \t]{2})", body):
        return ""
    text = " ".join([subject + "." * (subject[-1:] not in ".!?:…。"), *body.split()])
    return text if len(text) <= MAX_REASON else ""


def readable_commit(workspace: Workspace, id: str) -> Commit | None:
    """Return a commit if its message can explain its lines, and else None.

    The oldest commit of a shallow clone cannot, since it seems to add every line.
    """
    commit = workspace.commits.get(id) if id else None
    if commit is None or not commit.subject:
        return None
    is_cut_off = workspace.repo.shallow and not all(map(workspace.commits.get, commit.parents))
    return None if is_cut_off else commit
