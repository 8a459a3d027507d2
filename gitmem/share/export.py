"""Writing the memories out: to keep or move as JSON, or to read as Markdown or a web page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.errors import LociError
from gitmem.explain.answer import is_repeat
from gitmem.explain.results import newest_commits_first
from gitmem.git.notes import MAX_NOTE_BYTES
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, valid_utf8
from gitmem.share.formats import archive, document, page
from gitmem.share.formats.item import CodeReason, Item
from gitmem.warnings.lookup import of_memories
from gitmem.workspace import Workspace

Format = Literal["json", "markdown", "html"]


class Export(Struct, frozen=True, kw_only=True):
    content: str
    memories: int


def export(workspace: Workspace, format: Format, *, private: bool = False) -> Export:
    """Return the memories in a format. `private` adds local ones, but never a conversation."""
    catch_up(workspace)
    workspace.refresh()
    if format == "json":
        count = workspace.cache.count(Filters(local=None if private else False, statuses=()))
        return Export(content=archive.write(_entries(workspace, private)), memories=count)
    items = [_item(workspace, memory) for memory in _readable(workspace, private)]
    title = _title(workspace)
    if format == "markdown":
        return Export(content=document.write(title, items), memories=len(items))
    return Export(content=page.write(title, items, _paths(workspace)), memories=len(items))


def _entries(workspace: Workspace, private: bool) -> Iterator[archive.Entry]:
    notes = workspace.notes.tree()
    for key in notes.keys():  # noqa: SIM118
        yield from (archive.Entry(False, key, line) for line in notes.read(key))
    if notes.oversized:
        raise LociError(
            f"the note of {min(notes.oversized)} is larger than {MAX_NOTE_BYTES} bytes,"
            " so an export would lose it",
            "run `git loci doctor`",
        )
    if private:
        journal = workspace.journal
        for id in journal.changed_since(0):
            yield from (archive.Entry(True, key, line) for key, line in journal.record_lines(id))


def _readable(workspace: Workspace, private: bool) -> list[Memory]:
    accepted = workspace.cache.newest(Filters(statuses=("active", "superseded", "archived")))
    chosen = {memory.id: memory for memory in accepted if private or not memory.local}

    def without_others(memory: Memory) -> Memory:
        """Return a memory without its references to those that are left out."""
        relations = {
            name: tuple(id for id in getattr(memory, name) if id in chosen)
            for name in ("links", "supersedes", "superseded_by", "conflict")
        }
        is_restored = memory.status == "superseded" and not relations["superseded_by"]
        return replace(memory, **relations, status="active" if is_restored else memory.status)

    return list(newest_commits_first(workspace, map(without_others, chosen.values())))


def _item(workspace: Workspace, memory: Memory) -> Item:
    # What a person wrote or corrected is itself the reason, as it is in `context`.
    reasons = () if memory.is_by_hand else tuple(_stated_reasons(workspace, memory))
    return Item(memory, reasons, tuple(of_memories(workspace, [memory])))


def _stated_reasons(workspace: Workspace, memory: Memory) -> Iterator[CodeReason]:
    """Yield a memory's reasons, widest first, except those that add little for their files."""
    places: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for _, anchor in workspace.cache.anchors_of(memory.id):
        for reason in anchor.reasons:
            if reason.stated:
                places[reason.text].add((anchor.path, anchor.symbol))
    said: dict[str, str] = defaultdict(str)
    for text in sorted(places, key=lambda text: (-len(places[text]), min(places[text]), text)):
        paths = {path for path, _ in places[text]}
        if not all(is_repeat(text, said[path]) for path in paths):
            said.update({path: f"{said[path]} {text}" for path in paths})
            yield CodeReason(text, tuple(sorted(places[text])))


def _title(workspace: Workspace) -> str:
    folder = workspace.repo.common_dir
    return valid_utf8(folder.parent.name if folder.name == ".git" else folder.stem)


def _paths(workspace: Workspace) -> list[str]:
    head = workspace.repo.find_commit("HEAD")
    listing = workspace.repo.run("ls-tree", "-r", "-z", "--name-only", head) if head else b""
    return listing.decode(errors="replace").split("\0")[:-1]
