"""How surely a task proposes what a warning is about, by its words and its meaning."""

from collections.abc import Container
from functools import cache, cached_property, partial
from math import log
from typing import TYPE_CHECKING

from gitmem.cache import text
from gitmem.model import Dropped
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import stem, word_set
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.embedders.base import Embedder

Stems = dict[str, str]
"""The stems of some words, each with one of the words that has it."""

# A score is the share of the task's words that a warning holds, plus the cosine of the two.
_BAR = 1.15
_CAUSE_CREDIT = 0.5
"""For a word that is only in the rest of the text, which also names what was chosen instead."""
_MIN_WORDS = 0.35
"""With a smaller share, no cosine makes up for it, so the model need not be loaded."""
_COSINE_PER_WORDS = 0.9
"""With no model, the share of words stands in for the cosine at this rate."""
_MIN_OF_APPROACH = 0.5
"""A warning that has no `asks` needs this share of a phrase that names its approach."""
_PER_DOUBLING = 0.05
"""A prompt gets a chance for each of its sentences, so the bar rises with their number."""
_MIN_RARITY_OF_A_PART = 1.2
"""A sentence such as "Run the tests" means little without the rest of its prompt."""

_PRIOR_MEMORIES = 30
"""Added to the number of memories, since among a few it says little that a word is common."""
_USUAL_WORDS = 12
"""A longer task is also matched sentence by sentence."""
_MAX_TASK = 2000
_MOST_OF_IT, _DISTINCT_RARITY = 0.7, 0.5
_IN_ANY_TASK = word_set("ad add chang code creat file fix implement new set updat use write")
"""Stems that say what to do, and not what with."""


class Task:
    """A task, a prompt or a query, to be compared with warnings."""

    def __init__(self, workspace: Workspace, task: str) -> None:
        self._workspace, self._db, self._text = workspace, workspace.cache.db, task[:_MAX_TASK]
        self.words = topic_of(self._text).words
        self._frequency = cache(partial(text.frequency, self._db))

    def margin(self, dropped: Dropped) -> float:
        """Return a score that is above 0 if the warning should be given."""
        naming = " ".join([*dropped.approach, *dropped.asks])
        named, told = subject_stems(naming), subject_stems(dropped.text)
        best = 0.0
        for part, stems in self._parts.items():
            cause = _CAUSE_CREDIT * self._rarity(stems, told.keys() - named.keys())
            held = self._rarity(stems, named) + cause
            words = held / self._rarity(stems, stems)
            if not dropped.asks:
                # A bare name has few of a task's words, so it counts too how much of it is there.
                coverage = self._coverage(stems, dropped)
                words = (words + coverage) / 2 if coverage >= _MIN_OF_APPROACH else 0
            if words >= _MIN_WORDS and (part == self._text or held >= _MIN_RARITY_OF_A_PART):
                best = max(best, words + self._cosine(part, naming, words))
        return best - _BAR - _PER_DOUBLING * log(len(self._parts) or 1, 2)

    def covers(self, dropped: Dropped) -> bool:
        """Return whether the text has most of a phrase that names an approach distinctly."""
        parts = self._parts.values()
        return any(self._coverage(part, dropped, _DISTINCT_RARITY) >= _MOST_OF_IT for part in parts)

    def _coverage(self, part: Stems, dropped: Dropped, least: float = 0) -> float:
        """Return the largest share of an approach's phrase in `part`, if that is rare enough."""
        phrases = map(subject_stems, dropped.approach)
        shared = ((self._rarity(phrase, part), self._rarity(phrase, phrase)) for phrase in phrases)
        return max((some / whole for some, whole in shared if some > least), default=0)

    def _cosine(self, part: str, naming: str, words: float) -> float:
        if self._embedder is None:
            return _COSINE_PER_WORDS * words
        one, other = self._embedder.embed([part, naming])
        return float(one @ other)

    def _rarity(self, stems: Stems, among: Container[str]) -> float:
        """Weigh the stems that are among others: near 1 if one memory has it, and 0 if all do."""
        counts = (self._frequency(word) for each, word in stems.items() if each in among)
        return sum(1 - log(count + 1) / self._log_memories for count in counts)

    @cached_property
    def _parts(self) -> dict[str, Stems]:
        parts = [self._text, *(sentences(self._text) if len(self.words) > _USUAL_WORDS else ())]
        return {part: stems for part in parts if (stems := subject_stems(part))}

    @cached_property
    def _log_memories(self) -> float:
        return log(self._workspace.cache.count() + _PRIOR_MEMORIES)

    @cached_property
    def _embedder(self) -> "Embedder | None":
        from gitmem.embedders.models import load_embedder

        return load_embedder(self._workspace.settings)


def subject_stems(phrase: str) -> Stems:
    """Return the stems of the words that say what a task or a phrase is about."""
    stems = {stem(word.lower()): word for word in topic_of(phrase).words}
    return {each: word for each, word in stems.items() if each not in _IN_ANY_TASK}
