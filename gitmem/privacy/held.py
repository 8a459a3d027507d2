"""What stays in the journal for now, for a person to look over."""

from collections import Counter

from msgspec import Struct

from gitmem.git.objects import blob_id
from gitmem.store.outbox import Cause
from gitmem.workspace import Workspace

_SHOWN_WORDS = 8


class HeldSentence(Struct, frozen=True, kw_only=True):
    id: str
    memory: str
    text: str
    cause: Cause
    word: str
    """The word that held it, if one did."""


class Held(Struct, frozen=True, kw_only=True):
    memories: dict[Cause, int]
    """How many memories are held whole or in part, by cause."""
    sentences: int
    words: tuple[str, ...]
    """Those that hold the most sentences."""


def held_sentences(workspace: Workspace) -> list[HeldSentence]:
    """Return the held sentences, even those that a person left here, once for each memory."""
    return [
        HeldSentence(
            id=blob_id(hold.sentence.encode(), "sha1")[:16],
            memory=hold.id,
            text=hold.sentence,
            cause=hold.cause,
            word=hold.subject,
        )
        for hold in workspace.journal.outbox.holds()
        if hold.sentence
    ]


def what_is_held(workspace: Workspace) -> Held:
    holds = workspace.journal.outbox.holds()
    whole = {(hold.id, hold.cause) for hold in holds if not hold.sentence}
    sentences = {hold.sentence: hold for hold in holds if hold.sentence and hold.cause != "left"}
    words = Counter(hold.subject for hold in sentences.values() if hold.cause == "word")
    return Held(
        memories=dict(Counter(cause for _, cause in whole).most_common()),
        sentences=len(sentences),
        words=tuple(word for word, _ in words.most_common(_SHOWN_WORDS)),
    )
