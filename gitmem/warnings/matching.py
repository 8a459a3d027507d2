"""How surely a task proposes what a warning is about.

Only words count. An embedding added nothing when it was tried, and this way the answer is the same
with any model or none, and a hook loads neither a model nor numpy.
"""

import functools
import sqlite3
from math import log

from gitmem.cache import text
from gitmem.cache.cache import Cache
from gitmem.cache.filters import Filters
from gitmem.model import Dropped, Memory
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import query_terms, word_set

# Fitted by logistic regression and rounded; docs/benchmarks.md has the method. At this bar, about
# one task in ten that proposes nothing dropped gets a warning.
_APPROACH_WEIGHT = 4.5
"""For the share of a phrase naming the approach that the task has, rare words weighing more."""
_WORDS_WEIGHT = 2.1
"""For the logarithm of how many of the task's words the warning has."""
_SESSION_WEIGHT = 7.5
"""For the keyword score of the warning's session, as a share of the best session's."""
_BAR = 10.6

_PRIOR_MEMORIES = 30
"""Added to the number of memories, since among a few it says little that a word is common."""
_PRIOR_RARITY = 0.1
"""Added to a phrase's weight, so that a phrase of one common word proves little."""
_MAX_WORDS_AT_ONCE = 20
"""A longer task is matched sentence by sentence, or it would hold any few words by chance."""
_MAX_TASK = 2000
_MOST_OF_IT, _DISTINCT_RARITY = 0.7, 0.5
_IN_ANY_TASK = word_set("ad add chang code creat file fix implement new set updat write")
"""Stems that say what to do, and not what with."""


class Task:
    def __init__(self, cache: Cache, task: str) -> None:
        self._cache, self._db, self._text = cache, cache.db, task[:_MAX_TASK]
        self.words = topic_of(self._text).words
        self._stem_frequency = functools.cache(functools.partial(text.stem_frequency, cache.db))

    def margin(self, memory: Memory, dropped: Dropped) -> float:
        """Return a score that is above 0 if the warning should be given."""
        margin = self._likeness(dropped) - _BAR
        # The keyword search costs most, so it waits until it could make a difference.
        if margin + _SESSION_WEIGHT <= 0:
            return margin
        return margin + _SESSION_WEIGHT * self._session_shares.get(memory.session, 0)

    def covers(self, dropped: Dropped) -> bool:
        """Return whether the text has most of a phrase that names an approach distinctly."""
        phrases = (subject_stems(self._db, phrase) for phrase in dropped.approach)
        return any(
            self._rarity(phrase & part) >= max(_MOST_OF_IT * self._rarity(phrase), _DISTINCT_RARITY)
            for phrase in phrases
            for part in self._parts
        )

    def _likeness(self, dropped: Dropped) -> float:
        """Return the part of the score that the warning's own words give."""
        phrases = [subject_stems(self._db, phrase) for phrase in dropped.approach]
        scores = (
            _APPROACH_WEIGHT * self._rarity(phrase & part) / (self._rarity(phrase) + _PRIOR_RARITY)
            + _WORDS_WEIGHT * log(len(part & text.stems(self._db, dropped.text)) or 1)
            for part in self._parts
            for phrase in phrases
            # A task with no word of the approach may well propose what was chosen instead.
            if phrase & part
        )
        return max(scores, default=0)

    def _rarity(self, stems: frozenset[str]) -> float:
        """Return nearly 1 for each word of one memory, and nearly 0 for each word of all."""
        return sum(1 - log(self._stem_frequency(stem) + 1) / self._log_memories for stem in stems)

    @functools.cached_property
    def _parts(self) -> list[frozenset[str]]:
        is_long = len(self.words) > _MAX_WORDS_AT_ONCE
        return [
            subject_stems(self._db, p) for p in (sentences(self._text) if is_long else [self._text])
        ]

    @functools.cached_property
    def _log_memories(self) -> float:
        return log(self._cache.count() + _PRIOR_MEMORIES)

    @functools.cached_property
    def _session_shares(self) -> dict[str, float]:
        scores = text.scores(self._db, query_terms(self._text), Filters())
        best: dict[str, float] = {}
        for number, session in self._cache.sessions_of(scores).items():
            best[session] = max(best.get(session, 0), scores[number])
        top = max(best.values(), default=0) or 1
        return {session: score / top for session, score in best.items()}


def subject_stems(db: sqlite3.Connection, phrase: str) -> frozenset[str]:
    """Return the stems of the words that say what a task or a phrase is about."""
    return text.stems(db, " ".join(topic_of(phrase).words)) - _IN_ANY_TASK
