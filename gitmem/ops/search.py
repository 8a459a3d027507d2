"""Finding memories by words and by meaning."""

import heapq
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from gitmem.embedders.base import Embedder
from gitmem.embedders.models import configured_models, load_embedder
from gitmem.errors import BusyError, LociError, UsageError
from gitmem.index import text, vectors
from gitmem.index.cache import ANY
from gitmem.index.filters import Filters
from gitmem.index.lists import IN_LIST, as_list
from gitmem.index.words import terms_of
from gitmem.model import Memory
from gitmem.ops.catch_up import catch_up
from gitmem.ranking import Candidate, ranked
from gitmem.workspace import Workspace

Mode = Literal["both", "text", "vector"]

_CANDIDATES = 100
_LONGEST_QUERY = 20_000
_PATIENCE_SECONDS = 3
_CANDIDATE_ROWS = f"""
    SELECT number, session, session != '' AND NOT EXISTS (
        SELECT 1 FROM memories AS other
        WHERE other.session = memories.session AND +other.created_at < memories.created_at
    )
    FROM memories WHERE number {IN_LIST} ORDER BY created_at DESC, id
"""


class SearchResult(Struct, frozen=True, kw_only=True):
    memories: tuple[Memory, ...]
    """Best first."""


class Hit(NamedTuple):
    """A memory with the raw evidence for it."""

    memory: Memory
    words: tuple[str, ...]
    """Those of `terms_of(query).words` that it holds. `text.frequency` says how rare each is."""
    bm25: float
    cosine: float
    """Of its nearest passage; zero if vectors were not used."""


def search(
    workspace: Workspace,
    query: str,
    *,
    limit: int = 10,
    mode: Mode = "both",
    filters: Filters = ANY,
) -> SearchResult:
    """A blank query gives the newest memories that pass the filters."""
    searcher = Searcher(workspace, mode)
    if limit < 1:
        raise UsageError(f"the limit is {limit}, but must be 1 or more")
    if not query.strip():
        return SearchResult(memories=tuple(workspace.cache.newest(filters, min(limit, 2**62))))
    return SearchResult(memories=tuple(hit.memory for hit in searcher.hits(query, limit, filters)))


class Searcher:
    """Answers any number of queries with one load of the model."""

    def __init__(self, workspace: Workspace, mode: Mode = "both") -> None:
        if mode not in get_args(Mode):
            raise UsageError(f"no such mode: {mode}", f"choose from {', '.join(get_args(Mode))}")
        catch_up(workspace)
        self._cache = workspace.cache
        self._uses_words = mode != "vector"
        self._embedder = None if mode == "text" else _ready_embedder(workspace, mode)

    def hits(self, query: str, limit: int, filters: Filters = ANY) -> list[Hit]:
        db, query, count = self._cache.db, query[:_LONGEST_QUERY], max(limit, _CANDIDATES)
        terms = terms_of(query)
        bm25 = text.scores(db, terms, filters) if self._uses_words else {}
        numbers = set(heapq.nlargest(count, bm25, key=bm25.__getitem__))
        cosines = self._cosines(query, count, filters, numbers)
        candidates = [
            Candidate(number, session, opens, bm25.get(number, 0), cosines.get(number, 0))
            for number, session, opens in db.execute(
                _CANDIDATE_ROWS, (as_list(numbers | cosines.keys()),)
            )
        ]
        best = ranked(candidates)[:limit]
        holders = {word: text.holders(db, word, [c.number for c in best]) for word in terms.words}
        return [
            Hit(memory, tuple(w for w in holders if c.number in holders[w]), c.bm25, c.cosine)
            for c in best
            if (memory := self._cache.by_number(c.number))
        ]

    def _cosines(
        self, query: str, count: int, filters: Filters, also: set[int]
    ) -> dict[int, float]:
        if self._embedder is None:
            return {}
        from gitmem.index.nearest import cosines, nearest

        (vector,) = self._embedder.embed([query])
        if not vector.any():
            return {}
        near = nearest(self._cache.db, self._cache.folder, vector, count, filters)
        return near | cosines(self._cache.db, vector, also | near.keys())


def _ready_embedder(workspace: Workspace, mode: Mode) -> Embedder | None:
    """The model, with the cache's vectors brought up to date; or None, after saying why."""
    cache, embedder = workspace.cache, load_embedder(workspace.settings)
    if embedder is None:
        if configured_models(workspace.settings):
            cause, hint = "no model is available", "run `git loci model fetch`"
        else:
            cause, hint = "loci.model is none", "see `git loci model`"
    else:
        try:
            vectors.update(
                cache.db,
                cache.folder,
                embedder,
                wait=_PATIENCE_SECONDS,
                progress=workspace.progress,
            )
            return embedder
        except BusyError:
            cause, hint = "another process is making the vectors", "try again shortly"
    if mode == "vector":
        raise LociError(f"cannot search by meaning: {cause}", hint)
    workspace.notices.append(f"searching by keywords only, since {cause}: {hint}")
    return None
