"""How surely a task proposes what a warning is about.

Only words count. An embedding added nothing when it was tried, and this way the answer is the same
with any model or none, and a hook loads neither a model nor numpy.
"""

import functools
import sqlite3
from collections.abc import Collection
from math import log

from gitmem.cache import text
from gitmem.cache.cache import Cache
from gitmem.cache.filters import Filters
from gitmem.model import Dropped, Memory
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import query_terms, word_set

Stems = frozenset[str]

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
_USUAL_WORDS = 12
"""A longer task shares more words by chance. So it is matched sentence by sentence, and with twice
as many words it must share twice as many."""
_MAX_TASK = 2000
_MOST_OF_IT, _DISTINCT_RARITY = 0.7, 0.5
_IN_ANY_TASK = word_set("ad add chang code creat file fix implement new set updat write")
"""Stems that say what to do, and not what with."""


class Task:
    def __init__(self, cache: Cache, task: str, skip: Collection[str] = ()) -> None:
        """`skip` holds the ids of memories that do not count, such as the asking session's."""
        self._skip = skip
        self._cache, self._db, self._text = cache, cache.db, task[:_MAX_TASK]
        self.words = topic_of(self._text).words
        self._stem_frequency = functools.cache(functools.partial(text.stem_frequency, cache.db))
        self._session_shares = functools.cache(self._score_sessions)

    def margin(self, memory: Memory, dropped: Dropped) -> float:
        """Return a score that is above 0 if the warning should be given."""
        phrases = [subject_stems(self._db, phrase) for phrase in dropped.approach]
        likeness, part = max(
            (
                (self._likeness(stems, dropped, phrases), part)
                for part, stems in self._parts.items()
            ),
            default=(0, ""),
        )
        margin = likeness - _WORDS_WEIGHT * log(max(len(self.words) / _USUAL_WORDS, 1)) - _BAR
        # The keyword search costs most, so it waits until it could make a difference.
        if margin + _SESSION_WEIGHT <= 0:
            return margin
        return margin + _SESSION_WEIGHT * self._session_shares(part).get(memory.session, 0)

    def covers(self, dropped: Dropped) -> bool:
        """Return whether the text has most of a phrase that names an approach distinctly."""
        phrases = (subject_stems(self._db, phrase) for phrase in dropped.approach)
        return any(
            self._rarity(phrase & part) >= max(_MOST_OF_IT * self._rarity(phrase), _DISTINCT_RARITY)
            for phrase in phrases
            for part in self._parts.values()
        )

    def _likeness(self, part: Stems, dropped: Dropped, phrases: list[Stems]) -> float:
        """Return the share of the score that the warning's own words give."""
        shares = [
            self._rarity(phrase & part) / (self._rarity(phrase) + _PRIOR_RARITY)
            for phrase in phrases
            if phrase & part
        ]
        # A task with no word of the approach may well propose what was chosen instead.
        if not shares:
            return 0
        shared = part & text.stems(self._db, dropped.text)
        return _APPROACH_WEIGHT * max(shares) + _WORDS_WEIGHT * log(len(shared) or 1)

    def _rarity(self, stems: Stems) -> float:
        """Return nearly 1 for each word of one memory, and nearly 0 for each word of all."""
        return sum(1 - log(self._stem_frequency(stem) + 1) / self._log_memories for stem in stems)

    @functools.cached_property
    def _parts(self) -> dict[str, Stems]:
        parts = sentences(self._text) if len(self.words) > _USUAL_WORDS else [self._text]
        return {part: subject_stems(self._db, part) for part in parts}

    @functools.cached_property
    def _log_memories(self) -> float:
        return log(self._cache.count() + _PRIOR_MEMORIES)

    def _score_sessions(self, part: str) -> dict[str, float]:
        """Return each session's best keyword score, as a share of the best of all."""
        scores = text.scores(self._db, query_terms(part), Filters())
        for number in self._cache.numbers(self._skip).values():
            scores.pop(number, None)
        best: dict[str, float] = {}
        for number, session in self._cache.sessions_of(scores).items():
            best[session] = max(best.get(session, 0), scores[number])
        top = max(best.values(), default=0) or 1
        return {session: score / top for session, score in best.items()}


def subject_stems(db: sqlite3.Connection, phrase: str) -> Stems:
    """Return the stems of the words that say what a task or a phrase is about."""
    return text.stems(db, " ".join(topic_of(phrase).words)) - _IN_ANY_TASK
