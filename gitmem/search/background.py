"""Measuring a query's usual cosine with unrelated text, against which matches are judged.

One model puts unrelated texts at 0.1, and another at 0.8, so no fixed cosine means "related". The
store's own passages give the scale, since nearly all of them are unrelated to any one query.
"""

from collections.abc import Callable
from pathlib import Path

from gitmem.cache.vectors import VectorIndex
from gitmem.embedders.base import Embedder, Vectors

_SAMPLE = 256
_MIN_SAMPLE = 40
_MIN_DEVIATION = 1e-3
_MEDIAN_TO_STANDARD_DEVIATION = 1.4826

# In a small store, a query may well be related to half of the passages. These make up the sample.
_UNRELATED = Path(__file__).with_name("unrelated.txt")


def meaning_scale(
    vectors: VectorIndex, embedder: Embedder, query: Vectors
) -> Callable[[float], float]:
    """Return a function that gives how far a cosine stands out, in standard deviations."""
    cosines = vectors.sample_cosines(query, _SAMPLE)
    if len(cosines) < _MIN_SAMPLE:
        unrelated = embedder.embed(_UNRELATED.read_text().splitlines())
        cosines += (unrelated * query).sum(axis=1).tolist()
    # Medians, so that the few passages that are related move neither figure.
    middle = _median(cosines)
    deviation = _MEDIAN_TO_STANDARD_DEVIATION * _median([abs(c - middle) for c in cosines])
    return lambda cosine: (cosine - middle) / max(deviation, _MIN_DEVIATION)


def _median(values: list[float]) -> float:
    return sorted(values)[len(values) // 2]
