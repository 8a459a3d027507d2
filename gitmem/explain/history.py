"""Lists of commits with their memories: `history` for some code, and `log` for a range."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.errors import LociError, UsageError
from gitmem.fingerprint import has_words, line_hash, line_hashes
from gitmem.git.commits import Commit, parse_date
from gitmem.history.model import LineOrigin, Step
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import SymbolPlace, named, resolve_target
from gitmem.locate.trail import AnchorFinder, cut_off_notices, history_of, link_in_memory
from gitmem.model import Memory, iso_time
from gitmem.store.records import Anchor
from gitmem.tell.fallback import Fallback
from gitmem.tell.item import Item, precedence
from gitmem.tell.resolve import Resolver, within_limit
from gitmem.workspace import Workspace

_MAX_RECOVERED = 100
# The argument of `git log -L`: `:NAME:FILE`, or `START,END:FILE` with numbers or /patterns/.
_LINE_SPEC = r"(\^?:((?:[^:\\]|\\.)+)|(?:[-+\d,^]|/(?:[^/\\]|\\.)*/)+):(.+)"


class LogEntry(Struct, frozen=True):
    commit: str
    date: str
    author: str
    subject: str
    memories: tuple[Memory, ...]


class HistoryEntry(LogEntry, frozen=True, kw_only=True):
    path: str
    name: str
    change: str
    answer: Item | None
    """The reason for this change to the code, if one was stated."""


class SymbolHistory(Struct, frozen=True, kw_only=True):
    path: str
    symbol: SymbolPlace | None
    commits: tuple[HistoryEntry, ...]
    """Newest first."""


def history(workspace: Workspace, target: str, *, revision: str | None = None) -> SymbolHistory:
    asked = resolve_target(workspace, target, revision)
    catch_up(workspace)
    found = history_of(workspace, asked)
    places = ((step.commit, step.path) for step in found.steps)
    hits = AnchorFinder(workspace, asked.view.commit, places).along(found.steps)
    resolver = Resolver(workspace, revision)
    entries = []
    for step, before in zip_longest(found.steps, found.steps[1:]):
        commit = workspace.commits.get(step.commit)
        anchors = [hit.placed.anchor for hit in hits if hit.commit == step.commit]
        # Layout and doc comments are no change to the code, unless someone said why.
        if commit is None or (step.change in ("formatted", "documented") and not anchors):
            continue
        entry = asdict(_entry(commit, resolver.behind(commit.id, (a.id for a in anchors))))
        answer = _answer_for_step(resolver, step, before, anchors)
        entries.append(
            HistoryEntry(**entry, path=step.path, name=step.name, change=step.change, answer=answer)
        )
    workspace.notices += cut_off_notices(workspace, found)
    return SymbolHistory(path=asked.path, symbol=asked.symbol_place, commits=tuple(entries))


class Log(Struct, frozen=True, kw_only=True):
    commits: tuple[LogEntry, ...]
    """Those that have memories, newest first."""


def log(
    workspace: Workspace,
    revisions: str = "HEAD",
    *,
    since: str = "",
    limit: int | None = None,
    as_of: float | None = None,
    mark_gone: bool = False,
) -> Log:
    """Return the commits of a range that have memories, as those stand at its end.

    `mark_gone` also looks for the code of each, which is slow for many.
    """
    ids = commits_in(workspace, revisions, since)
    resolver = Resolver(workspace, next(iter(ids), None), as_of=as_of)
    entries: list[LogEntry] = []
    for id, memories in log_of(resolver, ids):
        if len(entries) == limit:
            workspace.notices.append("there are more; raise --limit")
            break
        if commit := workspace.commits.get(id):
            is_gone = {m.id for m in memories if mark_gone and resolver.freshness.of(m) == "gone"}
            marked = (resolver.judged(m) if m.id in is_gone else m for m in memories)
            entries.append(_entry(commit, marked))
    return Log(commits=tuple(entries))


def _entry(commit: Commit, memories: Iterable[Memory]) -> LogEntry:
    date = iso_time(commit.authored_at)
    return LogEntry(commit.id, date, commit.author, commit.subject, tuple(memories))


def log_of(resolver: Resolver, ids: list[str]) -> Iterator[tuple[str, list[Memory]]]:
    """Yield each of the commits that has memories, with those."""
    recovered = _recovered(resolver.workspace, ids)
    for id in ids:
        if memories := resolver.behind(id, recovered.get(id)):
            yield id, memories


def commits_in(workspace: Workspace, revisions: str, since: str = "") -> list[str]:
    """Return the ids of the commits in a range, newest first."""
    repo = workspace.repo
    if revisions == "HEAD":
        repo.commit_id(revisions)
    bounds = [f"--max-age={int(parse_date(repo, since))}"] if since else []
    listed = repo.attempt("rev-list", *bounds, "--end-of-options", revisions, "--")
    if listed.returncode:
        raise LociError(f"unknown revision or range: {revisions}", "give one such as main..topic")
    # Another branch may have moved without HEAD moving.
    catch_up(workspace, even_without_commits=revisions != "HEAD")
    return listed.stdout.decode().split()


def line_log(
    workspace: Workspace, spec: str, revisions: str, *, since: str = "", limit: int | None = None
) -> SymbolHistory:
    """Return the history, within a range, of the code that `git log -L spec` would follow."""
    ids = commits_in(workspace, revisions, since)
    tip = next(iter(ids), None) or revisions.rpartition("..")[2] or "HEAD"
    found = history(workspace, _target_of(workspace, spec, tip), revision=tip)
    within = set(ids)
    return replace(found, commits=tuple(c for c in found.commits if c.commit in within)[:limit])


def _target_of(workspace: Workspace, spec: str, revision: str) -> str:
    """Turn the argument of `-L` into a TARGET. Git itself works out patterns and offsets."""
    parts = re.fullmatch(_LINE_SPEC, spec)
    if not parts:
        raise UsageError(f"not a range of lines: {spec}", "give -L 10,20:FILE or -L :NAME:FILE")
    lines, name, file = parts.groups()
    whole = resolve_target(workspace, file, revision)
    # Git takes a name as a pattern, and by default finds no method by it.
    if name and named(whole.view.seen.symbols, name):
        return f"{file}:{name}"
    options = ("--incremental", "--ignore-revs-file=", f"-L{lines}", f"{whole.view.commit}^!")
    blamed = workspace.repo.attempt("blame", *options, "--", whole.path)
    runs = re.findall(rb"(?m)^[0-9a-f]{40,64} \d+ (\d+) (\d+)$", blamed.stdout)
    if not runs:
        said = blamed.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        raise LociError(
            f"cannot find {lines} in {file}: {'not a range' if said.startswith('usage') else said}"
        )
    first = min(int(start) for start, _ in runs)
    return f"{file}:{first}-{first + sum(int(count) for _, count in runs) - 1}"


def _recovered(workspace: Workspace, ids: list[str]) -> dict[str, Iterable[str]]:
    """Return the links that `index` would write for the newest commits, if it has not run."""
    cache = workspace.cache
    is_linked = not ids or workspace.settings.flag("loci.enabled") or cache.is_linked(ids[0])
    if cache.first_anchored() is None or is_linked:
        return {}
    if ids[_MAX_RECOVERED:]:
        workspace.notices.append(
            "`git loci index` would also link older commits that were rewritten"
        )
    bare = (id for id in reversed(ids[:_MAX_RECOVERED]) if not cache.on_commit(id))
    return {links.commit.id: links.memories for links in link_in_memory(workspace, bare)}


def _answer_for_step(
    resolver: Resolver, step: Step, before: Step | None, anchors: Sequence[Anchor]
) -> Item | None:
    """Return the stated reason for what one commit did to some code, given its anchors there."""
    standing = [(m, a) for a in anchors for m in resolver.standing_for(a.id, step.commit)[:1]]
    found = [
        item
        for memory, anchor in standing
        for item, spans in resolver.on_anchor(memory, anchor)
        if memory.is_by_hand or not spans or step.overlaps(spans)
    ]
    commit, line = resolver.commit(step.commit), step.start_line
    if not found and commit and (standing or commit.has_body):
        memory, anchor = standing[0] if standing else (None, None)
        line = _changed_line(resolver.workspace, step, before)
        origin = LineOrigin(step.commit, step.path, line)
        told = Fallback(resolver).for_committed(origin, memory, anchor)
        found = [resolver.reason(told, memory, commit, anchor)] if told and told.stated else []
    best = max(found, key=precedence, default=None)
    return best and replace(best, text=within_limit(best.text), line=line, symbol=step.name)


def _changed_line(workspace: Workspace, step: Step, before: Step | None) -> int:
    """Return the first line that a step changed."""

    def code(step: Step) -> list[bytes]:
        return workspace.repo.objects.lines(step.blob)[step.start_line - 1 : step.end_line]

    old = line_hashes(code(before)) if before else frozenset()
    lines = enumerate(code(step), step.start_line)
    changed = (n for n, line in lines if has_words(line) and line_hash(line) not in old)
    return next(changed, step.start_line)
