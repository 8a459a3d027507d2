"""Finding memories by words and by meaning."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem import limits
from gitmem.cache.cache import ANY
from gitmem.cache.filters import Filters
from gitmem.embedders.base import Embedder
from gitmem.embedders.models import configured_models, load_embedder
from gitmem.errors import BusyError, LociError, require_positive
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory
from gitmem.search.confidence import DECIDING_HITS, ENOUGH, confidences
from gitmem.search.fading import weights
from gitmem.search.passages import Found, with_passages
from gitmem.search.ranking import Candidate, meaning_scale, ranked
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.tell.warnings import for_task
from gitmem.text.words import QueryTerms, query_terms
from gitmem.workspace import Workspace

Mode = Literal["both", "text", "vector"]

# How many memories each of words and meaning puts forward for ranking, at least.
_CANDIDATES = 100
_TIMEOUT_SECONDS = 3
# Scores that differ by less than this share count as equal, and recent use decides.
_TIE_TOLERANCE = 0.01


class SearchResult(Struct, frozen=True, kw_only=True):
    memories: tuple[Found, ...]
    """Best first."""
    warnings: tuple[Item, ...] = ()
    """What was dropped before, if the query is about that."""
    abstained: bool = False
    """True if nothing fits the query well. `memories` then holds the nearest, if any is near."""


class Hit(NamedTuple):
    """A memory that a search found, with the scores that ranked it."""

    memory: Memory
    words: tuple[str, ...]
    """Those of `query_terms(query).words` that it holds. `Cache.words` tells their rarity."""
    bm25: float
    cosine: float
    """The query's cosine with its nearest passage; zero if vectors were not used."""
    confidence: float
    """How strongly it bears on the query, from 0 to 1."""


def search(
    workspace: Workspace,
    query: str,
    *,
    limit: int = 10,
    mode: Mode = "both",
    filters: Filters = ANY,
    as_of: float | None = None,
    passages: bool = False,
) -> SearchResult:
    """Return the memories that best match a query, or the newest if it is blank.

    With `passages`, each match has the sentence that matched.
    """
    catch_up(workspace)
    resolver = Resolver(workspace, as_of=as_of)
    searcher = Searcher(resolver, mode)
    require_positive("limit", limit)
    if not query.strip():
        newest = islice(resolver.active(filters), min(limit, 2**62))
        return SearchResult(memories=tuple(Found(**asdict(memory)) for memory in newest))
    hits = searcher.hits(query, max(limit, DECIDING_HITS), filters)
    any_status = replace(filters, statuses=())
    warnings = for_task(resolver, query) if as_of is None else []
    warnings = [item for item in warnings if workspace.cache.passes(item.memory or "", any_status)]
    memories = [
        Found(**asdict(hit.memory), confidence=hit.confidence)
        for hit in _break_ties_by_use(workspace, hits[:limit])
    ]
    workspace.journal.count_uses(memory.id for memory in memories)
    return SearchResult(
        memories=with_passages(resolver, query, memories) if passages else tuple(memories),
        warnings=tuple(warnings),
        abstained=best_confidence(hits) < ENOUGH and not warnings,
    )


def best_confidence(hits: Sequence[Hit]) -> float:
    """Return how well the first hits fit their query. Below `ENOUGH`, nothing is known."""
    return max((hit.confidence for hit in hits[:DECIDING_HITS]), default=0)


def _break_ties_by_use(workspace: Workspace, hits: Sequence[Hit]) -> Iterator[Hit]:
    """Yield the hits with near-ties broken in favour of the more recently used."""
    runs: list[list[Hit]] = []
    for hit in hits:
        if not (runs and _are_near_equals(runs[-1][0], hit)):
            runs.append([])
        runs[-1].append(hit)
    weight = weights(workspace, (hit.memory for hit in hits))
    for run in runs:
        yield from sorted(run, key=lambda hit: -round(weight[hit.memory.id], 2))


def _are_near_equals(one: Hit, other: Hit) -> bool:
    pairs = (one.bm25, other.bm25), (one.cosine, other.cosine)
    return all(math.isclose(*pair, rel_tol=_TIE_TOLERANCE) for pair in pairs)


class Searcher:
    """Answers any number of queries with one load of the model."""

    def __init__(self, resolver: Resolver, mode: Mode = "both") -> None:
        self._resolver, self._cache = resolver, resolver.workspace.cache
        self._uses_words = mode != "vector"
        self._embedder = None if mode == "text" else _ready_embedder(resolver.workspace, mode)

    def hits(self, query: str, limit: int, filters: Filters = ANY) -> list[Hit]:
        """Return the best matches. A superseded one gives its place to its successor."""
        query = query[: limits.QUERY_CHARS]
        terms = query_terms(query)
        candidates = self._ranked(query, terms, max(limit, _CANDIDATES), filters)
        best = list(islice(self._current_versions(candidates, filters), min(limit, 2**62)))
        numbers = [candidate.number for candidate, _ in best]
        holders = {word: self._cache.words.holders(word, numbers) for word in terms.words}
        scores = confidences(self._cache, query, [(memory, c.meaning) for c, memory in best])
        hits = []
        for (candidate, memory), score in zip(best, scores, strict=True):
            words = tuple(word for word in holders if candidate.number in holders[word])
            hits.append(Hit(memory, words, candidate.bm25, candidate.cosine, score))
        return hits

    def _current_versions(
        self, candidates: Iterable[Candidate], filters: Filters
    ) -> Iterator[tuple[Candidate, Memory]]:
        """Replace each superseded match with its successors, and drop repeats."""
        seen = set()
        # A successor takes over the place of its forerunner, but has its own author and date.
        own = replace(filters, file="", room="", statuses=())
        for candidate in candidates:
            matched = self._cache.by_number(candidate.number)
            for memory in self._resolver.standing_for(matched.id) if matched else ():
                if memory.id not in seen and self._cache.passes(memory.id, own):
                    seen.add(memory.id)
                    yield candidate, memory

    def _ranked(
        self, query: str, terms: QueryTerms, count: int, filters: Filters
    ) -> list[Candidate]:
        words, vectors = self._cache.words, self._cache.vectors
        filters = filters.with_former(self._resolver.as_of)
        bm25 = words.scores(terms, filters) if self._uses_words else {}
        numbers = set(heapq.nlargest(count, bm25, key=bm25.__getitem__))
        cosines, summaries, scale = {}, {}, None
        if self._embedder and (vector := self._embedder.embed([query])[0]).any():
            near = vectors.nearest(vector, count, filters)
            cosines = near | vectors.cosines(vector, numbers | near.keys())
            summaries = vectors.first_cosines(vector, cosines)
            scale = meaning_scale(vectors, self._embedder, vector)
        candidates = []
        for n, session, opens in self._cache.places_in_sessions({*numbers, *cosines}):
            cosine = cosines.get(n, 0)
            scores = bm25.get(n, 0), cosine, summaries.get(n, 0), scale(cosine) if scale else None
            candidates.append(Candidate(n, session, opens, *scores))
        return ranked(candidates, words.full_score(terms.words) if bm25 and scale else 0)


def _ready_embedder(workspace: Workspace, mode: Mode) -> Embedder | None:
    """Return the model, with the vectors up to date; or None, with a notice that says why."""
    cache, embedder = workspace.cache, load_embedder(workspace.settings)
    if embedder is None:
        if configured_models(workspace.settings):
            cause, hint = "no model is available", "run `git loci model fetch`"
        else:
            cause, hint = "loci.model is none", "see `git loci model`"
    elif workspace.is_read_only:
        if cache.vectors.state.identity == embedder.identity:
            return embedder
        cause, hint = "its vectors are out of date", "run `git loci index` there"
    else:
        try:
            cache.vectors.update(embedder, workspace.progress, wait=_TIMEOUT_SECONDS)
            return embedder
        except BusyError:
            cause, hint = "another process is making the vectors", "try again shortly"
    if mode == "vector":
        raise LociError(f"cannot search by meaning: {cause}", hint)
    workspace.notices.append(f"searching by keywords only, since {cause}: {hint}")
    return None
