"""Other memories that carry the words of those being forgotten."""

import re
from collections.abc import Iterable, Sequence

from gitmem.cache.filters import Filters
from gitmem.model import Memory
from gitmem.workspace import Workspace

_RUN_OF_WORDS = 6


def drawn_from(workspace: Workspace, ids: set[str]) -> list[Memory]:
    """Proposals that quote these memories' exchanges, approved or not."""
    proposals = workspace.cache.with_source()
    return [memory for memory in proposals if memory.source in ids and memory.id not in ids]


def repeaters(workspace: Workspace, memories: Sequence[Memory]) -> list[Memory]:
    """A memory of "yes, do it" is made of what its session said before."""
    ids = {memory.id for memory in memories}
    others = [
        other
        for session in sorted({memory.session for memory in memories} - {""})
        for other in workspace.cache.newest(Filters(session=session, statuses=()))
        if other.id not in ids
    ]
    if not others:
        return []
    said = _runs(text for memory in memories for text in _said(workspace, memory))
    return [other for other in others if not said.isdisjoint(_runs(_texts(other)))]


def _texts(memory: Memory) -> tuple[str, ...]:
    return memory.exchange_core, memory.specific_context, memory.evidence


def _said(workspace: Workspace, memory: Memory) -> tuple[str, ...]:
    talk = workspace.journal.exchange(memory.id)
    verbatim = (talk.prompt, talk.plan, *talk.steering, *talk.replies) if talk else ()
    return *_texts(memory), *verbatim


def _runs(texts: Iterable[str]) -> set[tuple[str, ...]]:
    sentences = (re.findall(r"\w+", text.casefold()) for text in texts)
    return {
        tuple(words[start : start + _RUN_OF_WORDS])
        for words in sentences
        for start in range(len(words) - _RUN_OF_WORDS + 1)
    }
