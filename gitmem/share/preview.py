"""The words in the lines that a sync would send, arranged for a person to check."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.privacy.wording import Voice, author_of, voice_of
from gitmem.share.scanning import unread_strings
from gitmem.share.sync import NoteLine
from gitmem.store.records import Anchor, MemoryRecord, Record, Revise, Unreadable, decode, readable
from gitmem.store.redaction import with_texts
from gitmem.workspace import Workspace

# Digests and ids hold no words. Every other text is shown, so a new field cannot be missed.
_WORDLESS = ("fingerprint", "ended_by")


class Words(NamedTuple):
    """One text that a sync would send."""

    kind: str
    """The kind of the record that holds it."""
    field: str
    text: str


class CommitPreview(NamedTuple):
    commit: Commit | None
    """None for what belongs to no commit here, such as tombstones."""
    memories: dict[str, list[Words]]
    """By id. Lines that this version cannot read are under an empty one."""


def voices(lines: Iterable[NoteLine]) -> Counter[Voice]:
    """Count the distinct summaries, reasons and warnings in some lines, by whose words they are."""
    found: dict[str, Voice] = {}
    for record in readable(line.text.encode() for line in lines):
        if isinstance(record, Anchor):
            found |= {reason.text: voice_of(reason) for reason in record.reasons}
        elif isinstance(record, MemoryRecord | Revise):
            found |= {warning.text: voice_of(warning) for warning in record.dropped or ()}
            if record.exchange_core:
                found.setdefault(record.exchange_core, author_of(record))
    return Counter(found.values())


def preview(workspace: Workspace, lines: Iterable[NoteLine]) -> list[CommitPreview]:
    """Group the words by commit, newest first. Each memory comes once, with its oldest commit."""
    words: dict[str, dict[Words, None]] = {}
    commits: dict[str, list[Commit]] = {}
    decoded = [(line, decode(line.text.encode())) for line in lines]
    for line, record in sorted(decoded, key=lambda pair: not isinstance(pair[1], MemoryRecord)):
        id = "" if isinstance(record, Unreadable) else record.id
        words.setdefault(id, {}).update(dict.fromkeys(_words_in(line.text, record)))
        commit = workspace.commits.get(record.commit if isinstance(record, Anchor) else line.key)
        commits.setdefault(id, []).extend([commit] if commit and id else [])
    groups: dict[Commit | None, dict[str, list[Words]]] = {}
    for id, found in words.items():
        oldest = min(commits[id], key=lambda commit: commit.committed_at, default=None)
        groups.setdefault(oldest, {})[id] = list(found)
    newest_first = sorted(groups, key=lambda commit: -commit.committed_at if commit else 1)
    return [CommitPreview(commit, groups[commit]) for commit in newest_first]


def _words_in(line: str, record: Record | Unreadable) -> Iterator[Words]:
    if isinstance(record, Unreadable):
        yield Words("unreadable", "line", line)
        return
    kind, found = str(record.__struct_config__.tag), []

    def collect(text: str, field: str) -> str:
        found.append(Words(kind, field, text))
        return text

    with_texts(record, collect)
    yield Words(kind, "", "")
    yield from (words for words in found if words.field not in _WORDLESS)
    yield from (
        Words(kind, "unknown", text) for text in sorted(unread_strings(line.encode(), record))
    )
