"""Whether later work took up an approach that was dropped, which ends its warning.

This is judged when a warning is about to be given, and never stored, so each branch gets its own
answer about the code, and a warning returns if the later work is forgotten.
"""

import sqlite3

from gitmem.cache import text
from gitmem.fingerprint import line_hashes
from gitmem.model import Dropped, Memory
from gitmem.text.topic import sentences, topic_of
from gitmem.warnings.matching import subject_stems
from gitmem.workspace import Workspace

_MAX_LATER = 200
_MAX_PHRASE_WORDS = 8
_MAX_ADJECTIVES = 1


def is_adopted(workspace: Workspace, memory: Memory, dropped: Dropped) -> bool:
    """Return whether a warning has ended. Work that breaks a rule does not repeal it."""
    if dropped.how == "rule":
        return False
    return _is_back(workspace, memory, dropped) or any(
        _was_taken_up(workspace, memory, phrase) for phrase in dropped.approach[:1]
    )


def _is_back(workspace: Workspace, memory: Memory, dropped: Dropped) -> bool:
    """Return whether the lines that went with the approach are in their file again."""
    root = workspace.repo.root
    if not (root and dropped.lines and dropped.path in memory.files_touched):
        return False
    file = root / dropped.path
    try:
        content = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    except OSError:
        return False
    return line_hashes(content.splitlines()).issuperset(dropped.lines)


def _was_taken_up(workspace: Workspace, memory: Memory, phrase: str) -> bool:
    """Return whether later work, or a later decision, says that it adds or uses the approach."""
    db = workspace.cache.db
    stems = subject_stems(db, phrase)
    if not 1 <= len(stems) <= _MAX_PHRASE_WORDS:
        return False
    words = [word for word in topic_of(phrase).words if subject_stems(db, word)]
    naming = map(workspace.cache.by_number, text.holding_all(db, words, "core", _MAX_LATER))
    later = (m for m in naming if m and m.status == "active" and m.created_at > memory.created_at)
    done = (m for m in later if m.type == "decision" or (m.type == "exchange" and m.files_touched))
    return any(
        _adopts(db, sentence, stems)
        for other in done
        # `@app/cli` is not taken up by "add an app CLI".
        if " " in phrase or phrase.lower() in other.exchange_core.lower()
        if not any(stems <= text.stems(db, " ".join(again.approach)) for again in other.dropped)
        for sentence in sentences(other.exchange_core)
    )


def _adopts(db: sqlite3.Connection, sentence: str, stems: frozenset[str]) -> bool:
    """Return whether the approach is the object of a verb such as "use", and is not denied."""
    from gitmem.warnings import cues  # Most queries never come here.

    for verb in () if sentence.endswith("?") else cues.ADOPTION.finditer(sentence.lower()):
        if not cues.NEGATION.search(sentence[: verb.start()].lower()):
            clause = cues.CLAUSE_END.split(sentence[verb.end() :])[0]
            # One word must be the whole object: "add suffixes", and not "add suffix tests".
            words = topic_of(clause).words[: len(stems) + _MAX_ADJECTIVES]
            found = subject_stems(db, " ".join(words))
            is_object = stems <= found if len(stems) > 1 else stems == found
            if is_object and not cues.NEGATION.search(" ".join(words)):
                return True
    return False
