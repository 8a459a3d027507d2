"""Finding the sentence by which a memory matched a query."""

import re
from collections.abc import Iterator
from math import log

from msgspec.structs import replace

from gitmem.model import Memory
from gitmem.tell.resolve import Resolver
from gitmem.text.topic import sentences
from gitmem.text.words import query_terms, stem

_MAX_PASSAGE = 300
_MAX_LINES = 8


class Found(Memory, frozen=True, kw_only=True):
    """A memory that a search gave."""

    confidence: float = 0
    """How strongly it bears on the query, from 0 to 1."""
    passage: str = ""
    """The sentence that has the most of the query's rare words, if any has one."""
    passage_source: str = ""
    """`memory`, `commit`, `plan`, `error`, or who said it in the conversation."""
    marks: tuple[tuple[int, int], ...] = ()
    """Where each matching word starts and ends in the passage, in characters."""


def with_passages(resolver: Resolver, query: str, memories: list[Found]) -> tuple[Found, ...]:
    cache = resolver.workspace.cache
    total = cache.count() + 1
    rarity = {
        _pattern(word): log(1 + total / (1 + cache.words.frequency(word)))
        for word in query_terms(query).words
        if len(word) > 2 or word in query.lower().split() or not word.isascii()
    }

    def score(said: tuple[str, str]) -> float:
        return sum(weight for word, weight in rarity.items() if word.search(said[1]))

    def found(memory: Found) -> Found:
        lines = ((by, line) for by, said in _texts(resolver, memory) for line in said.splitlines())
        best = sorted(lines, key=score, reverse=True)[:_MAX_LINES]
        cut = [(by, piece) for by, line in best for s in sentences(line) for piece in _pieces(s)]
        source, passage = max(cut, key=score, default=("", ""))
        if not score((source, passage)):
            return memory
        word = f"(?:{'|'.join(each.pattern for each in rarity)})"  # A name's parts get one mark.
        marks = tuple(m.span() for m in re.finditer(f"(?i){word}(?:[_-]?{word})*", passage))
        return replace(memory, passage=passage, passage_source=source, marks=marks)

    return tuple(map(found, memories))


def _pattern(word: str) -> re.Pattern[str]:
    """Return a pattern for the forms of a word, also as a part of a name in camel case."""
    if not (word.isascii() and word.isalpha()):
        return re.compile(rf"(?<!\d){re.escape(word)}(?!\d)", re.IGNORECASE)
    start = r"(?-i:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    root = re.sub("(?<=..)i$", "[iy]", stem(word))  # The stem of "retry" is "retri".
    ending = "(?-i:[a-z]{0,4})" if len(word) > 3 else "s?"
    return re.compile(rf"{start}(?:{word}|{root}{ending})(?-i:(?![a-z]))", re.IGNORECASE)


def _pieces(sentence: str) -> list[str]:
    return re.findall(rf"\S.{{0,{_MAX_PASSAGE}}}(?!\S)|\S{{1,{_MAX_PASSAGE}}}", sentence)


def _texts(resolver: Resolver, memory: Memory) -> Iterator[tuple[str, str]]:
    """Yield what the index has of a memory, with the source of each. The first wins a tie."""
    workspace = resolver.workspace
    told = (item.text for item in resolver.reasons(memory))
    own = (memory.exchange_core, memory.specific_context, *told, *(d.text for d in memory.dropped))
    yield from (("memory", each) for each in own)
    yield from (("commit", c.message) for c in workspace.commits.each(memory.commits))
    if not memory.is_by_hand and (exchange := workspace.journal.exchange(memory.id)):
        yield from ((remark.speaker, remark.text) for remark in exchange.remarks())
        yield from (("plan", exchange.plan), *(("error", error) for error in exchange.errors))
