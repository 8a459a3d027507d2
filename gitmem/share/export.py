"""Writing the memories out: to keep as JSON or YAML, or to read as Markdown or a web page."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.errors import LociError
from gitmem.git.notes import MAX_NOTE_BYTES
from gitmem.ingest.catch_up import catch_up
from gitmem.model import valid_utf8
from gitmem.privacy.publish import publish
from gitmem.share.formats import archive, document, page
from gitmem.store.merge import is_void, tombstones
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import Selector
from gitmem.workspace import Workspace

Format = Literal["json", "yaml", "markdown", "html"]


class Export(Struct, frozen=True, kw_only=True):
    content: str
    memories: int


def export(workspace: Workspace, format: Format, *, private: bool = False) -> Export:
    """Return the memories in a format. `private` adds local ones, but never a conversation."""
    catch_up(workspace)
    workspace.refresh()
    publish(workspace)
    if format in ("json", "yaml"):
        count = workspace.cache.count(Filters(local=None if private else False, statuses=()))
        text = archive.write(_entries(workspace, private))
        return Export(content=text if format == "json" else archive.as_yaml(text), memories=count)
    resolver = Resolver(workspace, shared=not private)
    cards = list(_cards(resolver))
    folder = workspace.repo.common_dir
    title = valid_utf8(folder.parent.name if folder.name == ".git" else folder.stem)
    if format == "markdown":
        return Export(content=document.write(title, cards), memories=len(cards))
    return Export(content=page.write(title, cards, resolver), memories=len(cards))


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
        journal, forgotten = workspace.journal, tombstones(workspace.cache.tombstone_lines())
        for key, line in chain.from_iterable(map(journal.record_lines, journal.changed_since(0))):
            if not (is_void(line, forgotten) or (key and line in notes.read(key))):
                yield archive.Entry(True, key, line)


def _cards(resolver: Resolver) -> Iterator[document.Card]:
    """Yield each accepted memory, newest first. What does not hold here is marked as history."""
    accepted = Filters(statuses=("active", "superseded", "archived"))
    for memory in resolver.each(resolver.workspace.cache.newest(accepted)):
        widest = sorted(resolver.reasons(memory), key=lambda reason: -len(reason.places))
        # A reason that repeats another is still worth giving for a file that lacks the other.
        selectors: dict[str, Selector] = defaultdict(Selector)
        reasons = [r for r in widest if sum(selectors[path].take(r) for path, _ in r.places)]
        yield document.Card(memory, tuple(reasons), tuple(resolver.warnings(memory)))
