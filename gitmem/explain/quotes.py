"""Finding the passages of a conversation, or of a commit's message, that an answer came from."""

import re
from collections.abc import Iterator

from msgspec import Struct

from gitmem.tell.item import Item
from gitmem.text.topic import sentences
from gitmem.text.words import share, terms
from gitmem.workspace import Workspace

# A distiller reads this far back in a session.
_EARLIER_EXCHANGES = 3
_MAX_CHARACTERS = 900
# A sentence is in a passage that has this share of its terms. It may have been shortened.
_MIN_SHARE = 0.75


class Quote(Struct, frozen=True):
    speaker: str
    """A `Speaker`, "plan" or "commit"."""
    text: str


def quotes_behind(workspace: Workspace, answer: Item) -> tuple[Quote, ...]:
    """Return the passage around each sentence of an answer, as far as this clone has it."""
    if answer.source == "hand":
        return ()
    read = workspace.journal.readings.quotes_of(answer.memory or "").get(answer.text)
    passages = {
        quote: terms(quote.text) for quote in _passages(workspace, answer, read and read.exchange)
    }
    found: list[Quote] = []
    for sentence in [read.quote] if read else sentences(answer.text):
        wanted = terms(sentence)
        best = max([*found, *passages], key=lambda q: share(wanted, passages[q]), default=None)
        if best and best not in found and share(wanted, passages[best]) >= _MIN_SHARE:
            found.append(best)
    return tuple(quote for quote in found if " ".join(quote.text.split()) not in answer.text)


def _passages(workspace: Workspace, answer: Item, turn: str | None) -> Iterator[Quote]:
    """Yield all that the answer may have come from, with its own source first.

    `turn` is the exchange that a model's text rests on, which need not be its memory's.
    """
    commit = workspace.commits.get(answer.commit or "")
    texts = [("commit", commit.message)] if commit else []
    if answer.memory and (exchange := workspace.journal.exchange(turn or answer.memory)):
        for each in (exchange, *workspace.journal.earlier(exchange, _EARLIER_EXCHANGES)):
            texts += [(remark.speaker, remark.text) for remark in each.remarks()]
            texts.append(("plan", each.plan))
    for speaker, text in sorted(texts, key=lambda pair: pair[0] != answer.source):
        yield from (Quote(speaker, passage) for passage in _cut(text.strip()))


def _cut(text: str) -> Iterator[str]:
    """Yield a short text whole, and a long one by paragraphs, or else by lines or sentences."""
    for boundary in (r"\n\s*\n", r"\n", r"(?<=[.!?])\s+|(?<=。)(?=.)"):
        if len(text) > _MAX_CHARACTERS and len(parts := re.split(boundary, text)) > 1:
            yield from (passage for part in parts for passage in _cut(part.strip()))
            return
    if text:
        yield text[:_MAX_CHARACTERS]
