"""The text by which a memory is found, and its keyword index in FTS5."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from math import log
from typing import Literal, NamedTuple

from gitmem.cache.filters import Filters
from gitmem.database import IN_LIST, as_list, column
from gitmem.model import Exchange, Memory
from gitmem.text.words import QueryTerms, indexable

# Weights for BM25, and the size of a passage in characters. They are judgements: measure a change
# with the search benchmark in docs/benchmarks.md.
_WEIGHTS = {"core": 2, "context": 1, "code": 1, "commits": 1, "prompt": 2, "reply": 1, "dropped": 1}
_PAIR_WEIGHT = 0.5
_PASSAGE_LENGTH = 300

# Limits that keep one huge memory, or one common word, from slowing everything down.
_MAX_FIELD_LENGTH = 50_000
_MAX_COMMIT_TEXT = 2000
_MAX_NAMES = 60
_MAX_PASSAGES = 60
_MAX_SCORED = 4000

# FTS5's own weight for a word that half of the memories or more hold.
_MIN_RARITY = 1e-6

_PIECE = re.compile(rf"\S.{{0,{_PASSAGE_LENGTH}}}(?!\S)|\S{{1,{_PASSAGE_LENGTH}}}")
_WORD = re.compile(r"\w+")
_TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
_COLUMNS = ", ".join(_WEIGHTS)

# Raise the revision when the same memory should give other terms, passages or vectors.
SCHEMA = f"""-- revision 4
CREATE VIRTUAL TABLE words USING fts5({_COLUMNS}, {_TOKENIZER})"""


class Document(NamedTuple):
    """A memory's searchable text, with one field for each column of the index."""

    core: str
    context: str
    code: str
    commits: str
    prompt: str
    reply: str
    dropped: str

    def passages(self) -> list[str]:
        """Return the text in passages to embed, since one vector would blur a long text.

        The distilled text comes first.
        """
        # Warnings quote the conversation, so they stand in for it where only the notes are.
        talk = f"{self.prompt}\n{self.reply}".strip() or self.dropped
        prose = (f"{self.core}\n{self.context}", self.commits, talk)
        return [passage for text in prose for passage in _passages_of(text)][:_MAX_PASSAGES]


def document_of(
    memory: Memory, exchange: Exchange | None, messages: Sequence[str], reasons: Sequence[str] = ()
) -> Document:
    """Gather the text of a memory, of its exchange and of its commits' messages.

    Reasons stand with the replies, unless the rest has all their words and would count twice.
    """
    said = (exchange.prompt, *exchange.steering) if exchange else ()
    answered = (exchange.plan, *exchange.replies, *exchange.errors) if exchange else ()
    known = set(_WORD.findall("\n".join([*said, *answered, *messages]).lower() if exchange else ""))
    reasons = [text for text in reasons if not known.issuperset(_WORD.findall(text.lower()))]
    return Document(
        core=_shortened(memory.exchange_core),
        context=_shortened(memory.specific_context),
        code=" ".join(memory.files_touched[:_MAX_NAMES] + memory.symbols[:_MAX_NAMES]),
        commits="\n".join(messages)[:_MAX_COMMIT_TEXT],
        prompt=_shortened("\n".join(said)),
        reply=_shortened("\n".join([*reasons, *answered])),
        dropped=_shortened("\n".join(t for d in memory.dropped for t in (d.text, *d.asks))),
    )


def _shortened(text: str) -> str:
    """Return the text, without its middle if it is too long."""
    half = _MAX_FIELD_LENGTH // 2
    return text if len(text) <= _MAX_FIELD_LENGTH else f"{text[:half]}\n{text[-half:]}"


def _passages_of(text: str) -> Iterator[str]:
    """Cut text into passages, at line ends if possible. A short rest joins the last one."""
    passage = ""
    for piece in _PIECE.finditer(text):
        if len(passage) >= _PASSAGE_LENGTH and len(text) - piece.start() > _PASSAGE_LENGTH // 3:
            yield passage
            passage = ""
        passage += f"{piece[0]}\n"
    if passage:
        yield passage


class KeywordIndex:
    """The words of each memory's `Document`, under its number."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def put(self, number: int, document: Document | None) -> None:
        """Index a document, or none, in place of whatever had its number."""
        self._db.execute("DELETE FROM words WHERE rowid = ?", (number,))
        if document:
            self._db.execute(
                f"INSERT INTO words (rowid, {_COLUMNS}) VALUES (?{', ?' * len(document)})",
                (number, *(indexable(getattr(document, field)) for field in _WEIGHTS)),
            )

    def maintain(self, command: Literal["optimize", "rebuild", "integrity-check"]) -> None:
        """Run one of FTS5's own commands.

        `optimize` merges the index into one piece, which is smaller and quicker to search.
        `rebuild` also rewrites one that is in one piece already. `integrity-check` raises
        `sqlite3.DatabaseError` if it is damaged.
        """
        self._db.execute("INSERT INTO words (words) VALUES (?)", (command,))

    def scores(self, terms: QueryTerms, filters: Filters) -> dict[int, float]:
        """Return the BM25 score of each memory that matches and passes the filters, by number."""
        if not terms.words:
            return {}
        among = self._candidates(terms.words, filters)
        found = self._bm25(terms.words, among)
        for number, score in self._bm25(terms.pairs, among).items():
            found[number] = found.get(number, 0) + _PAIR_WEIGHT * score
        return found

    def full_score(self, words: Sequence[str]) -> float:
        """Return the BM25 of a memory of average length that holds each of the words once.

        That is the sum of their inverse document frequencies. Words that no memory has add nothing.
        """
        (total,) = column(self._db, "SELECT count(*) FROM memories")
        counts = (self.frequency(word, limit=(total + 1) // 2) for word in words)
        return sum(max(log((total - n + 0.5) / (n + 0.5)), _MIN_RARITY) for n in counts if n)

    def holders(self, word: str, among: Collection[int], *fields: str) -> set[int]:
        """Return those of the memories that hold a word, anywhere or in the given fields."""
        query = f"SELECT rowid FROM words(?) WHERE rowid {IN_LIST}"
        return set(column(self._db, query, _within(fields, _any_of([word])), as_list(among)))

    def holding_all(self, phrases: Sequence[str], *fields: str, limit: int) -> list[int]:
        """Return some of the memories that hold all the phrases, in these fields."""
        query = "SELECT rowid FROM words(?) LIMIT ?"
        return column(self._db, query, _within(fields, _all_of(phrases)), limit) if phrases else []

    def best_in(self, phrases: Sequence[str], *fields: str, limit: int) -> list[int]:
        """Return the memories that match any of the phrases best, in these fields."""
        query = "SELECT rowid FROM words(?) ORDER BY rank LIMIT ?"
        return column(self._db, query, _within(fields, _any_of(phrases)), limit) if phrases else []

    def frequency(self, word: str, limit: int = -1) -> int:
        """Return how many memories hold a word, counting no further than `limit`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)"
        return int(column(self._db, query, _any_of([word]), limit)[0])

    def _candidates(self, words: list[str], filters: Filters) -> set[int]:
        """Return the memories to score: all matches or, if too many, those with rare words."""
        condition, values = filters.where()
        join = "CROSS JOIN memories ON number = words.rowid" if values else ""
        query = f"SELECT words.rowid FROM words(?) {join} WHERE {condition} ORDER BY 1 DESC LIMIT ?"

        def newest(expression: str) -> set[int]:
            return set(column(self._db, query, expression, *values, _MAX_SCORED))

        found = newest(_any_of(words))
        if len(found) < _MAX_SCORED:
            return found
        found = newest(_all_of(words))
        for word in sorted(words, key=lambda word: self.frequency(word, 5 * _MAX_SCORED)):
            if len(found) >= _MAX_SCORED:
                break
            found |= newest(_any_of([word]))
        return found

    def _bm25(self, phrases: list[str], among: set[int]) -> dict[int, float]:
        weights = ", ".join(map(str, _WEIGHTS.values()))
        # The plus keeps SQLite from starting the match anew for each row of the list.
        query = f"SELECT rowid, -bm25(words, {weights}) FROM words(?) WHERE +rowid {IN_LIST}"
        return dict(self._db.execute(query, (_any_of(phrases), as_list(among)))) if phrases else {}


def _within(fields: Sequence[str], expression: str) -> str:
    return f"{{{' '.join(fields)}}}: ({expression})" if fields else expression


def _all_of(phrases: Sequence[str]) -> str:
    return " AND ".join(f'"{phrase}"' for phrase in phrases)


def _any_of(phrases: Sequence[str]) -> str:
    return " OR ".join(f'"{phrase}"' for phrase in phrases)
