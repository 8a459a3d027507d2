"""The text by which a memory is found."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.model import Exchange, Memory

_LONGEST_FIELD = 50_000
_LONGEST_COMMIT_TEXT = 2000
_MOST_NAMES = 60
_PASSAGE_LENGTH = 300
_MOST_PASSAGES = 60
_PIECE = re.compile(rf"\S.{{0,{_PASSAGE_LENGTH}}}(?!\S)|\S{{1,{_PASSAGE_LENGTH}}}")


class Document(NamedTuple):
    core: str
    context: str
    code: str
    commits: str
    prompt: str
    reply: str

    def passages(self) -> list[str]:
        """Each gets a vector. One vector for a long text would blur all that it says."""
        prose = (f"{self.core}\n{self.context}", self.commits, f"{self.prompt}\n{self.reply}")
        return [passage for text in prose for passage in _cut(text)][:_MOST_PASSAGES]


def document_of(memory: Memory, exchange: Exchange | None, messages: Sequence[str]) -> Document:
    said = (exchange.prompt, *exchange.steering) if exchange else ()
    answered = (exchange.plan, *exchange.replies, *exchange.errors) if exchange else ()
    return Document(
        core=_ends(memory.exchange_core),
        context=_ends(memory.specific_context),
        code=" ".join(memory.files_touched[:_MOST_NAMES] + memory.symbols[:_MOST_NAMES]),
        commits="\n".join(messages)[:_LONGEST_COMMIT_TEXT],
        prompt=_ends("\n".join(said)),
        reply=_ends("\n".join(answered)),
    )


def _ends(text: str) -> str:
    half = _LONGEST_FIELD // 2
    return text if len(text) <= _LONGEST_FIELD else f"{text[:half]}\n{text[-half:]}"


def _cut(text: str) -> Iterator[str]:
    """Whole lines where they are short enough. A scrap at the end joins the passage before it."""
    passage = ""
    for piece in _PIECE.finditer(text):
        if len(passage) >= _PASSAGE_LENGTH and len(text) - piece.start() > _PASSAGE_LENGTH // 3:
            yield passage
            passage = ""
        passage += f"{piece[0]}\n"
    if passage:
        yield passage
