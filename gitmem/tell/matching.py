"""How surely a task proposes what a warning is about, by its words and its meaning."""

from collections.abc import Container
from functools import cache, cached_property
from math import log

from gitmem.embedders.base import Embedder
from gitmem.model import Dropped
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import stem, word_set
from gitmem.workspace import Workspace

Stems = dict[str, str]
"""The stems of some words, each with one of the words that has it."""

# A score is the overlap of a task's words with a warning's, plus the cosine of the two. The bar
# keeps about 9 in 10 tasks quiet that propose nothing dropped; see docs/benchmarks.md.
_BAR = 1.15
_PER_DOUBLING = 0.05
"""A prompt gets a chance for each of its sentences, so the bar rises with their number."""
_CAUSE_CREDIT = 0.5
"""For a word that is only in the rest of the text, which also names what was chosen instead."""
_MIN_WEIGHT, _MIN_WEIGHT_OF_A_PART = 1.25, 1.9
"""Of the words that name the approach. "Commit this" proposes nothing, least of all in passing."""
_MIN_OF_APPROACH, _EXTRA_FOR_A_LABEL = 0.5, 0.1
"""With no `asks`, an approach is a bare label. A task needs this share of it, and more score."""
_MIN_OVERLAP = 0.35
"""With less, no cosine makes up for it, so the model need not be loaded."""
_COSINE_PER_OVERLAP = 0.9
"""With no model, the overlap stands in for the cosine at this rate."""

_COMMONEST_WEIGHT = 0.3
"""Of a word that every memory has. One that none has weighs 1."""
_PRIOR_MEMORIES = 30
"""Added to the number of memories, since among a few it says little that a word is common."""
_USUAL_WORDS = 12
"""A longer task is also matched sentence by sentence."""
_MAX_TASK = 2000
_MOST_OF_IT, _DISTINCT_WEIGHT = 0.7, 0.8
_IN_ANY_TASK = word_set("ad add chang code creat file fix implement new set updat use write")
"""Stems that say what to do, and not what with."""


class Task:
    """A task, a prompt or a query, to be compared with warnings."""

    def __init__(self, workspace: Workspace, task: str) -> None:
        self._workspace, self._text = workspace, task[:_MAX_TASK]
        self.words = topic_of(self._text).words
        self._frequency = cache(workspace.cache.words.frequency)

    def margin(self, dropped: Dropped) -> float:
        """Return a score that is above 0 if the warning should be given."""
        naming, best = " ".join([*dropped.approach, *dropped.asks]), 0.0
        named, told = subject_stems(naming), subject_stems(dropped.text)
        for part, stems in self._parts.items():
            weight = self._weight(stems, named)
            if weight < (_MIN_WEIGHT if part == self._text else _MIN_WEIGHT_OF_A_PART):
                continue
            weight += _CAUSE_CREDIT * self._weight(stems, told.keys() - named.keys())
            of_task, of_phrase = weight / self._weight(stems, stems), self._coverage(stems, dropped)
            # A task may go on to give its motive, so having all of a phrase counts too.
            overlap = max(of_task, (of_task + of_phrase) / 2)
            if overlap >= _MIN_OVERLAP and (dropped.asks or of_phrase >= _MIN_OF_APPROACH):
                best = max(best, overlap + self._cosine(part, naming, overlap))
        bar = _BAR if dropped.asks else _BAR + _EXTRA_FOR_A_LABEL
        return best - bar - _PER_DOUBLING * log(len(self._parts) or 1, 2)

    def covers(self, dropped: Dropped) -> bool:
        """Return whether the text has most of a phrase that names an approach distinctly."""
        return any(self._coverage(part, dropped) >= _MOST_OF_IT for part in self._parts.values())

    def _coverage(self, part: Stems, dropped: Dropped) -> float:
        """Return the largest share that `part` has of a phrase for the approach, if distinct."""
        phrases = map(subject_stems, (*dropped.approach, *dropped.asks))
        shared = ((self._weight(phrase, part), self._weight(phrase, phrase)) for phrase in phrases)
        return max((some / whole for some, whole in shared if some > _DISTINCT_WEIGHT), default=0)

    def _cosine(self, part: str, naming: str, overlap: float) -> float:
        if self._embedder is None:
            return _COSINE_PER_OVERLAP * overlap
        one, other = self._embedder.embed([part, naming])
        return float(one @ other)

    def _weight(self, stems: Stems, among: Container[str]) -> float:
        """Return the weight of those of the stems that are among others. Rare ones weigh more."""
        counts = (self._frequency(word) for each, word in stems.items() if each in among)
        return sum(1 - (1 - _COMMONEST_WEIGHT) * log(n + 1) / self._log_memories for n in counts)

    @cached_property
    def _parts(self) -> dict[str, Stems]:
        parts = [self._text, *(sentences(self._text) if len(self.words) > _USUAL_WORDS else ())]
        return {part: stems for part in parts if (stems := subject_stems(part))}

    @cached_property
    def _log_memories(self) -> float:
        return log(self._workspace.cache.count() + _PRIOR_MEMORIES)

    @cached_property
    def _embedder(self) -> Embedder | None:
        from gitmem.embedders.models import load_embedder

        return load_embedder(self._workspace.settings)


def subject_stems(phrase: str) -> Stems:
    """Return the stems of the words that say what a task or a phrase is about."""
    stems = {stem(word.lower()): word for word in topic_of(phrase).words}
    return {each: word for each, word in stems.items() if each not in _IN_ANY_TASK}
