"""Whether matching lines prove that an exchange went into a commit, and are no coincidence."""

import re
from collections.abc import Sequence
from typing import Literal

from gitmem.fingerprint import has_words, line_hash
from gitmem.git.commits import Commit
from gitmem.ingest.linking.evidence import line_weight, matchable
from gitmem.ingest.linking.linker import Links
from gitmem.ingest.linking.match import MUCH_CODE, RECENT
from gitmem.model import Exchange
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.text.words import name_terms
from gitmem.workspace import Workspace

Lines = list[tuple[str, str]]
"""Lines of code, each after the path of its file."""

Side = Literal["added", "removed"]

_FEW_STOCK_LINES = 2
_STOCK_LINE = re.compile(
    r"""(?x) \s* (?: (?:import|from|use|using|require|\#include)\b.*
    | [\w."'-]+ \s*[=:]\s* (?i:true|false|none|null|0|1) [,;]? \s* )"""
)
# A line that is made of these words alone is in any program.
_STOCK_WORDS = name_terms("""
    main argparse ArgumentParser parser args parse argv sys exit name logging logger log getLogger
    basicConfig level info debug def func function fn public static void string return err error
    nil none null self init package module exports default strict async await try catch except
    exception raise throw new const let var usr bin env python bash set euo pipefail
""")


def proven(workspace: Workspace, session: str, links: Links) -> Links:
    """Return a session's links to a commit, less those of exchanges that may not have gone into it.

    In someone else's commit, it takes one strong match to show that the session is behind it.
    """
    commit, cache, journal = links.commit, workspace.cache, workspace.journal
    matched = links.memories.union(memory.id for memory in cache.on_commit(commit.id))
    found = (journal.exchange(id) for id in matched if journal.session_of(id) == session)
    exchanges = list(filter(None, found))
    anchors = matchable((*cache.anchors_at(commit.id), *links.anchors))
    # A checkpoint's session stays private, so it is enough that its author made the commit.
    is_author = any(exchange.author == commit.author for exchange in exchanges)
    is_proven = is_author or workspace.settings.is_own_email(commit.email)
    work, refused = set(), set()
    for exchange in exchanges:
        own = [anchor for anchor in anchors if anchor.id == exchange.id]
        if not (own or exchange.commit_calls):
            continue  # With no lines to match, it has followed its commit through a rewrite.
        added, removed = _matched(exchange, own, "added"), _matched(exchange, own, "removed")
        if _is_coincidence(workspace, exchange, commit, added + removed):
            refused.add(exchange.id)
        else:
            work.add(exchange.id)
            is_proven = is_proven or _is_strong(workspace, exchange, commit, added)
    doubtful = refused if is_proven else refused | work
    return links.only(links.ids - (doubtful & links.memories))


def _is_strong(workspace: Workspace, exchange: Exchange, commit: Commit, added: Lines) -> bool:
    """Return whether an exchange is behind a commit, whoever its author is."""
    particular = (line.encode() for path, line in added if is_particular(path, line))
    return (
        sum(map(line_weight, particular)) >= MUCH_CODE
        or any(c.commit and commit.id.startswith(c.commit) for c in exchange.commit_calls)
        or _is_rewrite_of_own(workspace, exchange, commit)
    )


def _is_coincidence(
    workspace: Workspace, exchange: Exchange, commit: Commit, matched: Lines
) -> bool:
    """Return whether only a stock line or two match, of work that is old or mostly absent."""
    if exchange.commit_calls or not 0 < len(matched) <= _FEW_STOCK_LINES:
        return False
    if not all(_is_stock(path, line) for path, line in matched):
        return False
    # An edit of an ignored file is in no commit, whether it was dropped or not.
    written = [path for path, _ in _lines(exchange, "added").values()]
    ignored = {path for path in set(written) if path and workspace.repo.ignored(path)}
    written = [path for path in written if path not in ignored]
    is_recent = commit.authored_at - exchange.ended_at <= RECENT
    return not is_recent or 2 * len(matched) < len(written)


def _is_rewrite_of_own(workspace: Workspace, exchange: Exchange, commit: Commit) -> bool:
    """A server's squash may have another author, but it keeps the subject of the original."""
    memory = workspace.cache.get(exchange.id)
    originals = workspace.commits.each(memory.commits if memory else ())
    return any(
        original.subject and original.subject in commit.message
        for original in originals
        if original.id != commit.id and workspace.settings.is_own_email(original.email)
    )


def _lines(exchange: Exchange, side: Side) -> dict[int, tuple[str, str]]:
    return {
        line_hash(line.encode()): (edit.path, line)
        for edit in (*exchange.edits, *exchange.snippets)
        for line in getattr(edit, side)
        if has_words(line.encode())
    }


def _matched(exchange: Exchange, anchors: Sequence[Anchor], side: Side) -> Lines:
    """Return the lines that an exchange added or removed, and that its anchors hold."""
    prints = unpack_hashes("".join(getattr(anchor, side) for anchor in anchors))
    lines = _lines(exchange, side) if prints else {}
    return [lines[value] for value in prints if value in lines]


def _is_stock(path: str, line: str) -> bool:
    """Return whether anybody might write this line: an import, a switch or an ignore rule."""
    return path.endswith("ignore") or bool(_STOCK_LINE.fullmatch(line))


def is_particular(path: str, line: str) -> bool:
    """Return whether a line says something of its own, unlike boilerplate."""
    return not _is_stock(path, line) and not name_terms(line) <= _STOCK_WORDS
