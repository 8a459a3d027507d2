"""Finding the texts that repeat words which a person is taking out, by `forget` or by `edit`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.model import Dropped, Memory
from gitmem.privacy.branches import Branches
from gitmem.privacy.words import PublicWords, forms_in
from gitmem.workspace import Workspace

# A text repeats another if they share this many words in a row.
_RUN_IN_A_MEMORY, _RUN_IN_A_WARNING = 6, 5


def memories_repeating(workspace: Workspace, memories: Sequence[Memory]) -> Iterator[str]:
    """Yield the ids of the memories, in the same sessions, that repeat these memories' words."""
    for session in {memory.session for memory in memories} - {""}:
        said: list[str] = []
        for memory in (memory for memory in memories if memory.session == session):
            said += _all_texts(workspace, memory)
            if exchange := workspace.journal.exchange(memory.id):
                said += (exchange.prompt, exchange.plan, *exchange.steering, *exchange.replies)
        runs = _word_runs(said, _RUN_IN_A_MEMORY)
        for other in workspace.cache.newest(Filters(session=session, statuses=())):
            if runs & _word_runs(_all_texts(workspace, other), _RUN_IN_A_MEMORY):
                yield other.id


def warnings_after_edit(workspace: Workspace, memory: Memory, text: str) -> Iterator[Dropped]:
    """Yield a memory's warnings, less those that repeat what a new text takes out of it.

    That is a run of words, or one word that is not public, such as a customer's name.
    """
    old = _texts(workspace, memory)
    runs = _word_runs(old, _RUN_IN_A_WARNING) - _word_runs([text], _RUN_IN_A_WARNING)
    forms = forms_in(" ".join(old)) - forms_in(text)
    with closing(PublicWords(workspace, Branches(workspace).pushed)) as public:
        for warning in memory.dropped:
            said = " ".join((warning.text, *warning.asks))
            name = public.first_private(" ".join(w for w in said.split() if forms & forms_in(w)))
            if not name and runs.isdisjoint(_word_runs([said], _RUN_IN_A_WARNING)):
                yield replace(warning, ended_by="")


def _texts(workspace: Workspace, memory: Memory) -> list[str]:
    anchors = workspace.cache.anchors_of(memory.id, with_outdated=True)
    reasons = {reason.text for _, anchor in anchors for reason in anchor.reasons}
    return [memory.exchange_core, memory.specific_context, memory.evidence, *reasons]


def _all_texts(workspace: Workspace, memory: Memory) -> list[str]:
    return _texts(workspace, memory) + [warning.text for warning in memory.dropped]


def _word_runs(texts: Iterable[str], length: int) -> set[tuple[str, ...]]:
    sentences = (re.findall(r"\w+", text.casefold()) for text in texts)
    return {
        tuple(words[start : start + length])
        for words in sentences
        for start in range(len(words) - length + 1)
    }
