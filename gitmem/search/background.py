"""Measuring a query's usual cosine with unrelated text, against which matches are judged.

One model puts unrelated texts at 0.1, and another at 0.8, so no fixed cosine means "related". The
store's own passages give the scale, since nearly all of them are unrelated to any one query.
"""

import sqlite3
from typing import NamedTuple

from gitmem.cache.vectors import sample_cosines
from gitmem.embedders.base import Embedder, Vectors

_SAMPLE = 256
_MIN_SAMPLE = 40
_MIN_DEVIATION = 1e-3
_MEDIAN_TO_STANDARD_DEVIATION = 1.4826

# In a small store, a query may well be related to half of the passages. These make up the sample.
_ORDINARY = (
    "Rename the helper and update the places that call it.",
    "The build failed on the second step, so I pinned the compiler's version.",
    "Split the long function into three shorter ones to make it easier to read.",
    "Add a column to the table and fill it in for the rows that exist.",
    "The button was too small on narrow screens, so it now wraps to a new line.",
    "Explain in the guide how to install the package and run the examples.",
    "Two threads wrote to the same list, which lost an item now and then.",
    "Return an error when the input is empty, and say which field is missing.",
    "Upgrade the library, since the old release is no longer maintained.",
    "The loop read the whole file each time, which made large reports slow.",
    "Move the settings into one module that every command can import.",
    "Write a test for dates around the end of the year.",
    "The parser skipped the last line when it had no line break.",
    "Sort the results by name, and then by the time of the last change.",
    "Delete the old branch after the review is merged.",
    "Translate the menu labels and check that they still fit.",
    "Log how long each job took, so that we can see which ones grow.",
    "Let the user choose a folder, and remember it for the next run.",
    "The container ran out of memory while it unpacked the archive.",
    "Give the script a flag that prints what it would do.",
)


class Background(NamedTuple):
    median: float
    deviation: float

    def deviations(self, cosine: float) -> float:
        """Return how far a cosine stands out, in standard deviations."""
        return (cosine - self.median) / self.deviation

    def cosine_at(self, deviations: float) -> float:
        return self.median + deviations * self.deviation


def background(db: sqlite3.Connection, embedder: Embedder, query: Vectors) -> Background:
    cosines = sample_cosines(db, query, _SAMPLE)
    if len(cosines) < _MIN_SAMPLE:
        cosines += (embedder.embed(_ORDINARY) * query).sum(axis=1).tolist()
    # Medians, so that the few passages that are related move neither figure.
    middle = _median(cosines)
    deviation = _MEDIAN_TO_STANDARD_DEVIATION * _median([abs(c - middle) for c in cosines])
    return Background(middle, max(deviation, _MIN_DEVIATION))


def _median(values: list[float]) -> float:
    return sorted(values)[len(values) // 2]
