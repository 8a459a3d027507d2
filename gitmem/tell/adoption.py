"""Whether later work took up an approach that was dropped, which ends its warning.

This is judged when a warning is about to be given, and never stored, so each branch gets its own
answer about the code, and a warning returns if the later work is forgotten.
"""

import re
from typing import TYPE_CHECKING

from gitmem.locate.target import working_version
from gitmem.model import Dropped, Memory
from gitmem.tell.item import holds
from gitmem.tell.matching import subject_stems
from gitmem.text.topic import sentences, topic_of

if TYPE_CHECKING:
    from gitmem.tell.resolve import Resolver

_MAX_LATER = 200
_MAX_ADJECTIVES = 1
# A sentence that opens by taking something up. The group is what it takes up.
_ADOPTION = (
    r"(?i)(?:\w+: |we |i )?(?:now )?"
    r"(?:add|use|adopt|(?:re)?introduce|restore|implement|(?:switch|move|migrate)e?d? to)e?[ds]? "
    r"(?!no\b|tests?\b)([^,;:?(]+)"
)


def is_adopted(resolver: "Resolver", memory: Memory, dropped: Dropped) -> bool:
    """Return whether the code or later work ends a warning. Breaking a rule does not repeal it."""
    if dropped.how == "rule":
        return False
    if dropped.lines and dropped.path in memory.files_touched:
        file = working_version(resolver.workspace, dropped.path)
        if file and file.hashes.issuperset(dropped.lines):
            return True
    return any(_was_taken_up(resolver, memory, phrase) for phrase in dropped.approach[:1])


def _was_taken_up(resolver: "Resolver", memory: Memory, phrase: str) -> bool:
    """Return whether later work, or a later decision, says that it adds or uses the approach."""
    cache = resolver.workspace.cache
    words = subject_stems(phrase)
    stems = words.keys()

    def adopts(sentence: str) -> bool:
        taken = re.match(_ADOPTION, sentence)
        first = topic_of(taken[1]).words[: len(stems) + _MAX_ADJECTIVES] if taken else ()
        found = subject_stems(" ".join(first)).keys()
        # One word must be the whole object: "add suffixes", and not "add suffix tests".
        return stems <= found if len(stems) > 1 else stems == found

    numbers = cache.words.holding_all(list(words.values()), "core", limit=_MAX_LATER)
    naming = map(cache.by_number, numbers)
    return any(
        holds(other) and any(map(adopts, sentences(other.exchange_core)))
        for other in resolver.each(m for m in naming if m and m.created_at > memory.created_at)
        if other.type == "decision" or (other.type == "exchange" and other.files_touched)
        # `@app/cli` is not taken up by "add an app CLI".
        if " " in phrase or phrase.lower() in other.exchange_core.lower()
        if not any(stems <= subject_stems(" ".join(d.approach)).keys() for d in other.dropped)
    )
