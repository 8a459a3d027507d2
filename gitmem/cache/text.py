"""The text by which a memory is found, and its keyword index in FTS5."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from math import log
from typing import NamedTuple

from gitmem.cache import vectors
from gitmem.cache.filters import Filters
from gitmem.database import IN_LIST, as_list, column, empty_log
from gitmem.errors import LociError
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


def require_fts5() -> None:
    """Raise an error that says what to do if this SQLite has no FTS5."""
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
        except sqlite3.OperationalError:
            raise LociError(
                "this Python's SQLite was built without FTS5, the full-text index",
                "install git-loci with a Python from python.org, uv, Homebrew or your distribution",
            ) from None


def put(
    db: sqlite3.Connection,
    number: int,
    memory: Memory,
    exchange: Exchange | None,
    commit_messages: Sequence[str],
    reasons: Sequence[str] = (),
) -> None:
    """Index a memory, in place of whatever had its number."""
    document = document_of(memory, exchange, commit_messages, reasons)
    db.execute("DELETE FROM words WHERE rowid = ?", (number,))
    db.execute(
        f"INSERT INTO words (rowid, {_COLUMNS}) VALUES (?{', ?' * len(document)})",
        (number, *(indexable(getattr(document, field)) for field in _WEIGHTS)),
    )
    vectors.put(db, number, document.passages())


def drop(db: sqlite3.Connection, number: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (number,))
    vectors.put(db, number, [])


def scrub(db: sqlite3.Connection) -> None:
    """Erase what dropped memories left behind: FTS5 keeps their terms until it merges.

    Their vectors leave the usearch file at the next `vectors.update`.
    """
    # Unlike 'optimize', this also rewrites an index that is in one piece already.
    db.execute("INSERT INTO words (words) VALUES ('rebuild')")
    vectors.retire_graph(db)
    if not db.in_transaction:
        empty_log(db)


def optimize(db: sqlite3.Connection) -> None:
    """Merge the index into one piece, which is smaller and quicker to search."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


def check(db: sqlite3.Connection) -> None:
    """Raise `sqlite3.DatabaseError` if the index is damaged."""
    db.execute("INSERT INTO words (words) VALUES ('integrity-check')")


def scores(db: sqlite3.Connection, terms: QueryTerms, filters: Filters) -> dict[int, float]:
    """Return the BM25 score of each memory that matches and passes the filters, by number."""
    if not terms.words:
        return {}
    among = _candidates(db, terms.words, filters)
    found = _bm25(db, terms.words, among)
    for number, score in _bm25(db, terms.pairs, among).items():
        found[number] = found.get(number, 0) + _PAIR_WEIGHT * score
    return found


def full_score(db: sqlite3.Connection, words: Sequence[str]) -> float:
    """Return the BM25 of a memory of average length that holds each of the words once.

    That is the sum of their inverse document frequencies. Words that no memory has are left out.
    """
    (total,) = db.execute("SELECT count(*) FROM memories").fetchone()
    counts = (frequency(db, word, limit=(total + 1) // 2) for word in words)
    return sum(max(log((total - n + 0.5) / (n + 0.5)), _MIN_RARITY) for n in counts if n)


def holders(
    db: sqlite3.Connection, word: str, among: Collection[int], fields: Sequence[str] = ()
) -> set[int]:
    """Return those of the memories that hold a word, anywhere or in the given fields."""
    match = (f"{{{' '.join(fields)}}}: " if fields else "") + _any_of([word])
    query = f"SELECT rowid FROM words(?) WHERE rowid {IN_LIST}"
    return set(column(db, query, match, as_list(among)))


def with_phrase(db: sqlite3.Connection, words: Sequence[str], limit: int) -> list[int]:
    """Return the memories that hold these words in a row, in their own text or in their code."""
    match = "{core context code}: " + _any_of([" ".join(words)])
    return column(db, "SELECT rowid FROM words(?) LIMIT ?", match, limit)


def frequency(db: sqlite3.Connection, word: str, limit: int = -1) -> int:
    """Return how many memories hold a word, counting no further than `limit`."""
    query = "SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)"
    return int(db.execute(query, (_any_of([word]), limit)).fetchone()[0])


def best_in(db: sqlite3.Connection, phrases: Sequence[str], field: str, limit: int) -> list[int]:
    """Return the memories that match any of the phrases best in one field of a `Document`."""
    query = "SELECT rowid FROM words(?) ORDER BY rank LIMIT ?"
    return column(db, query, f"{field}: ({_any_of(phrases)})", limit) if phrases else []


def holding_all(db: sqlite3.Connection, words: Sequence[str], field: str, limit: int) -> list[int]:
    """Return some of the memories that hold all the words in one field of a `Document`."""
    match = " AND ".join(f"{field}: {_any_of([word])}" for word in words)
    return column(db, "SELECT rowid FROM words(?) LIMIT ?", match, limit) if words else []


def _candidates(db: sqlite3.Connection, words: list[str], filters: Filters) -> set[int]:
    """Return the memories to score: all matches or, if too many, those with the rarest words."""
    condition, values = filters.where()
    join = "CROSS JOIN memories ON number = words.rowid" if values else ""
    query = f"SELECT words.rowid FROM words(?) {join} WHERE {condition} ORDER BY 1 DESC LIMIT ?"

    def newest(expression: str) -> set[int]:
        return set(column(db, query, expression, *values, _MAX_SCORED))

    found = newest(_any_of(words))
    if len(found) < _MAX_SCORED:
        return found
    found = newest(" AND ".join(_any_of([word]) for word in words))
    for word in sorted(words, key=lambda word: frequency(db, word, 5 * _MAX_SCORED)):
        if len(found) >= _MAX_SCORED:
            break
        found |= newest(_any_of([word]))
    return found


def _bm25(db: sqlite3.Connection, phrases: list[str], among: set[int]) -> dict[int, float]:
    if not phrases:
        return {}
    weights = ", ".join(map(str, _WEIGHTS.values()))
    # The plus keeps SQLite from starting the match anew for each row of the list.
    query = f"SELECT rowid, -bm25(words, {weights}) FROM words(?) WHERE +rowid {IN_LIST}"
    return dict(db.execute(query, (_any_of(phrases), as_list(among))))


def _any_of(phrases: Sequence[str]) -> str:
    return " OR ".join(f'"{phrase}"' for phrase in phrases)
