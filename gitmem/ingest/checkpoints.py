"""Reading the transcripts that Entire (github.com/entireio/cli) keeps in a repository's refs.

A checkpoint has a folder for each session, with the agent's own transcript from the session's
start. So the longest copy of each session is read, by that agent's reader. Which commit names a
checkpoint plays no part: the linker matches the edits by content, as it does any others.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.git.objects import ObjectInfo
from gitmem.git.repo import Repo
from gitmem.harnesses.base import Chunk, harness_names, load_harness
from gitmem.harnesses.opencode import read_export
from gitmem.harnesses.reading.values import decode, text_of
from gitmem.ingest.scope import is_within, with_absolute_paths
from gitmem.ingest.transcripts import UnreadableTranscript, reading
from gitmem.ingest.work import RepositoryContent
from gitmem.model import Exchange

_FETCH = (
    "git fetch origin 'refs/entire/checkpoints/*:refs/entire/checkpoints/*'"
    " 'refs/heads/entire/checkpoints/*:refs/remotes/origin/entire/checkpoints/*'"
)
_TRANSCRIPT = "full.jsonl"
# Early checkpoints do not name their agent, or name the wrong one.
_FIRST_AGENTS = ("claude", "gemini")
# Seconds by which a checkpoint may follow the commit that it is for.
_LEAD = 600
_UNKNOWN_AUTHOR = "unknown"
# Stands for the folder of a session that records none.
_SOME_CHECKOUT = "/checkout"


class Checkpoint(NamedTuple):
    """One copy of a session's transcript."""

    session: str
    agent: str
    author: str
    at: int
    """When the session's first checkpoint was made."""
    parts: tuple[ObjectInfo, ...]
    """A large transcript is split over several blobs."""

    @property
    def stamp(self) -> str:
        return " ".join(part.id for part in self.parts)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def checkpoint_refs(repo: Repo) -> list[str]:
    """Return the branches, remote-tracking branches and refs that hold checkpoints."""
    patterns = [f"refs/{place}entire/checkpoints/**" for place in ("heads/", "remotes/**/", "")]
    return repo.lines("for-each-ref", "--format=%(refname)", *patterns)


def longest_copies(repo: Repo, notices: list[str]) -> list[Checkpoint]:
    """Return the longest copy of each session, oldest first."""
    if not (refs := checkpoint_refs(repo)):
        notices.append(f"this clone has no Entire checkpoints; to get a remote's, run `{_FETCH}`")
        return []
    longest: dict[str, Checkpoint] = {}
    missing = 0
    for (ref, path), (author, at) in _writers(repo, refs).items():
        parts: list[ObjectInfo] = []
        while part := repo.objects.info(f"{ref}:{path}" + (f".{len(parts):03}" if parts else "")):
            parts.append(part)
        described = repo.objects.read(f"{ref}:{path.removesuffix(_TRANSCRIPT)}metadata.json")
        if not parts:
            missing += described is not None  # With neither, the checkpoint was deleted.
            continue
        metadata = decode(dict, described or b"")
        # Early checkpoints put a date before the agent's own id.
        session = re.sub(r"^\d{4}-\d\d-\d\d-", "", text_of(metadata, "session_id")) or parts[0].id
        copy = Checkpoint(session, text_of(metadata, "agent"), author, at, tuple(parts))
        if session not in longest:
            longest[session] = copy
        elif copy.size > longest[session].size:
            # Whoever rebases or migrates a checkpoint later is not its author.
            longest[session] = longest[session]._replace(agent=copy.agent, parts=copy.parts)
    if missing:
        notices.append(f"checkpoints whose transcript this clone lacks: {missing}")
    return list(longest.values())


def read_checkpoint(repo: Repo, checkpoint: Checkpoint, scratch: str) -> Chunk:
    """Return a session's exchanges, each with its author."""
    content = b"\n".join(repo.objects.read(part.id) or b"" for part in checkpoint.parts)
    is_one_document = re.match(rb"\s*{\s*\n", content) or b"\n" not in content.strip()
    path = os.path.join(scratch, "transcript.json" if is_one_document else "transcript.jsonl")
    Path(path).write_bytes(content)
    # Cursor's reader dates turns by the file, and an edit must precede its commit to link.
    os.utime(path, (checkpoint.at - _LEAD, checkpoint.at - _LEAD))
    named = checkpoint.agent.partition(" ")[0].lower()
    names = dict.fromkeys([named, *_FIRST_AGENTS])
    for name in (name for name in names if name in harness_names()):
        with reading(f"Entire's session {checkpoint.session}"):
            if name == "opencode":  # It keeps a database, so Entire stores an export.
                chunks = [read_export(path)]
            else:
                chunks = list(load_harness(name).Reader(path).read(""))
        if exchanges := [exchange for chunk in chunks for exchange in chunk.exchanges]:
            signed = (
                replace(e, session=checkpoint.session, author=checkpoint.author) for e in exchanges
            )
            own = [with_absolute_paths(replace(e, cwd=e.cwd or _SOME_CHECKOUT)) for e in signed]
            return Chunk(own, "", sum(chunk.skipped for chunk in chunks))
    if named and named not in ("agent", *harness_names()):
        cause = f"there is no reader for {checkpoint.agent}"
        raise UnreadableTranscript(f"skipped Entire's session {checkpoint.session}: {cause}")
    return Chunk([], "")


def checkouts(content: RepositoryContent, exchanges: Sequence[Exchange]) -> set[str]:
    """Return the folders in which a session's author had this repository checked out.

    Each is the folder that makes the most of the edited files ours, and else the session's own.
    """
    edits = [edit for exchange in exchanges for edit in exchange.edits]
    folders = Counter(exchange.cwd for exchange in exchanges)
    roots, found, placed = content.roots(edits), set[str](), set[str]()
    for root in sorted(roots, key=lambda root: (-len(roots[root]), len(root))):
        # A file of another project may share a name with ours, but the session was not in it.
        is_visited = any(is_within(f, root) or is_within(root, f) for f in folders)
        if placed.isdisjoint(roots[root]) and (is_visited or _SOME_CHECKOUT in folders):
            if not any(is_within(root, other) for other in found):
                found.add(root)
            placed |= roots[root]
    return found | {_SOME_CHECKOUT} if found else {min(folders, key=len, default=_SOME_CHECKOUT)}


def _writers(repo: Repo, refs: Sequence[str]) -> dict[tuple[str, str], tuple[str, int]]:
    """Return who first wrote each transcript, and when, by ref and path."""
    log = repo.run(
        *("log", "--stdin", "--root", "--reverse", "--name-only", "--no-renames", "--source"),
        *("--no-show-signature", "--format=%x00%S%x00%at%x00%P%x00%aN"),
        stdin=refs,
    )
    writers: dict[tuple[str, str], tuple[str, int]] = {}
    ref = author = at = ""
    for row in log.decode(errors="replace").split("\n"):
        if row.startswith("\0"):
            _, ref, at, parents, author = row.split("\0", 4)
            # Where a shallow clone is cut off, one commit seems to add everybody's checkpoints.
            author = author if author and (parents or not repo.shallow) else _UNKNOWN_AUTHOR
        elif os.path.basename(row) == _TRANSCRIPT:
            writers.setdefault((ref, row), (author, int(at or 0)))
    return writers
