"""Finding definitions by their words and their meaning, for `code find`."""

import heapq
import math
import os
import sqlite3
from functools import cache

from gitmem.codemap.map import CodeMap, Definition, role_weight
from gitmem.database import IN_LIST, as_list, column, transaction
from gitmem.embedders.base import Embedder
from gitmem.embedders.models import load_embedder
from gitmem.model import Progress
from gitmem.text.words import STOP_WORDS, own_name, query_terms
from gitmem.workspace import Workspace

# These are judgements, made by reading the results for questions about a Go project. The best
# match of names and comments counts 1.
_BODY_WEIGHT = 0.8
_QUOTE_WEIGHT = 1.5
"""For a body that holds the whole query, as the source of an error message does."""
_MEANING_WEIGHT = 1.5
_MIN_MEANING = 0.35
"""What a definition needs if it has no word of the query. See `_meanings` for the scale."""
# Use and recency only decide among good matches: together they add at most a third.
_USE_BONUS = 0.2
_MANY_USERS = 20
_RECENCY_BONUS = 0.1
_RECENT_COMMITS = 200
_HALF_LIFE_COMMITS = 30

# How many definitions each of names, bodies and meaning puts forward, at least.
_CANDIDATES = 200
_BATCH = 1000


def search(
    workspace: Workspace, code: CodeMap, query: str, limit: int
) -> tuple[list[Definition], bool]:
    """Return the definitions that best fit some words, and whether none has any word."""
    terms = query_terms(query)
    if not terms.words:
        return [], False
    # "from text" would put every `somethingFromText` first.
    terms = terms._replace(pairs=[p for p in terms.pairs if STOP_WORDS.isdisjoint(p.split())])
    quoting = code.quoting(query) if len(terms.words) > 1 else set()
    embedder = load_embedder(workspace.settings)
    names = _shares_of_best(code.scores("words", terms))
    bodies = _shares_of_best(code.scores("bodies", terms))
    meanings = _meanings(code.db, embedder, query, workspace.progress) if embedder else {}
    count = max(limit, _CANDIDATES)
    leaders = (heapq.nlargest(count, each, each.__getitem__) for each in (names, bodies, meanings))
    recency = _recency(workspace, code)
    popularity = cache(lambda name: _popularity(code, name))
    scored = []
    for number, definition in code.numbered(quoting.union(*leaders)):
        meaning = max(meanings.get(number, 0), 0)
        has_word = number in names or number in bodies or number in quoting
        if has_word or meaning >= _MIN_MEANING:
            score = names.get(number, 0) + _BODY_WEIGHT * bodies.get(number, 0)
            score += _MEANING_WEIGHT * meaning + _QUOTE_WEIGHT * (number in quoting)
            score *= role_weight(definition)
            score *= 1 + _USE_BONUS * popularity(own_name(definition.name))
            score *= 1 + _RECENCY_BONUS * recency.get(definition.path, 0)
            scored.append((score, definition, has_word))
    best = sorted(scored, key=lambda row: (-row[0], row[1].path, row[1].start_line))[:limit]
    by_meaning_alone = bool(best) and not any(has_word for _, _, has_word in best)
    return [definition for _, definition, _ in best], by_meaning_alone


def _shares_of_best(scores: dict[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=0) or 1
    return {number: score / best for number, score in scores.items()}


def _popularity(code: CodeMap, name: str) -> float:
    """Return from 0 to 1 how many files use a name. Definitions of one name share its users."""
    users = len(code.users(name)) / max(code.count_namesakes(name), 1)
    return min(math.log1p(users) / math.log1p(_MANY_USERS), 1)


def _recency(workspace: Workspace, code: CodeMap) -> dict[str, float]:
    """Return from 0 to 1 how lately each file changed, counted in commits."""
    options = ("--format=%x01", "--name-only", "--no-renames", "--no-show-signature", "-z")
    log = workspace.repo.attempt("log", f"-{_RECENT_COMMITS}", "--no-merges", *options).stdout
    recency = dict.fromkeys(code.tree.edited, 1.0)
    for age, commit in enumerate(os.fsdecode(log).split("\1")):
        for path in commit.split("\0"):
            recency.setdefault(path.removeprefix("\n"), 0.5 ** (age / _HALF_LIFE_COMMITS))
    return recency


def _meanings(
    db: sqlite3.Connection, embedder: Embedder, query: str, progress: Progress
) -> dict[int, float]:
    """Return how near each symbol is to the query: 0 for the average one, and 1 for a cosine of 1.

    Plain cosines will not do, since each model has a range of its own.
    """
    from gitmem.cache.ann import cosines

    (vector,) = embedder.embed([query])
    if not vector.any():
        return {}
    _update_vectors(db, embedder, progress)
    found: dict[int, float] = {}
    rows = db.execute(
        "SELECT number, vector FROM vectors JOIN definitions USING (number) WHERE length(vector)"
    )
    while batch := rows.fetchmany(_BATCH):
        numbers, blobs = zip(*batch, strict=True)
        found.update(zip(numbers, cosines(blobs, vector), strict=True))
    usual = sum(found.values()) / max(len(found), 1)
    return {number: (cosine - usual) / max(1 - usual, 1e-6) for number, cosine in found.items()}


def _update_vectors(db: sqlite3.Connection, embedder: Embedder, progress: Progress) -> None:
    """Embed the name and comment of each symbol that has no vector from this model."""
    from gitmem.cache.ann import quantised

    done = "SELECT number FROM vectors WHERE model = ?"
    missing = column(
        db, f"SELECT number FROM symbols WHERE number NOT IN ({done})", embedder.identity
    )
    select = (
        f"SELECT rowid, holder || ' ' || name || ' ' || comment FROM words WHERE rowid {IN_LIST}"
    )
    for start in progress(range(0, len(missing), _BATCH), "Embedding code"):
        with transaction(db):
            texts = dict(db.execute(select, (as_list(missing[start : start + _BATCH]),)))
            vectors = quantised(embedder.embed(list(texts.values())))
            db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                (
                    (number, embedder.identity, vector.tobytes() if vector.any() else b"")
                    for number, vector in zip(texts, vectors, strict=True)
                ),
            )
