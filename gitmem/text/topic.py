"""What a task is about: its words, without those that only phrase a request."""

import re
from typing import NamedTuple

from gitmem.text.sentences import split
from gitmem.text.words import REQUEST_WORDS, indexable, query_terms

_NAME = r"(?<!\w)(?:\w*[a-z0-9][A-Z]\w*|\w*[^\W_]_\w+|\w+(?=\(\)))|(?<=`)[\w.]+(?=`)"
# In any language, most forms of a word share so many of its first letters.
_PREFIX_LENGTH = 5
_MAX_TASK = 4000
_MAX_PARTS = 6
_MIN_WORDS_IN_A_PART = 3


class Topic(NamedTuple):
    words: tuple[str, ...]

    def count_in(self, text: str) -> int:
        """Return roughly how many of the words a text holds, in any of their forms."""
        text = indexable(text).lower()
        return sum(stem in text for stem in {word[:_PREFIX_LENGTH] for word in self.words})


def topic_of(text: str) -> Topic:
    """Return what a task is about. "Yes, please do it" is about nothing."""
    # A query of only stop words would keep them, so one more word is added and taken out again.
    words = query_terms(f"{text[:_MAX_TASK]} please").words
    return Topic(tuple(word for word in words if word not in REQUEST_WORDS))


def topics_of(task: str) -> list[Topic]:
    """Return the topic of a whole task, then of its sentences: a memory may bear on just one."""
    # What follows a colon is often pasted: a log, a stack trace, an id.
    parts = map(topic_of, sentences(task[:_MAX_TASK].replace(": ", "\n")))
    full = [part for part in parts if len(part.words) >= _MIN_WORDS_IN_A_PART]
    return list(dict.fromkeys([topic_of(task), *full[:_MAX_PARTS]]))


def sentences(text: str) -> list[str]:
    """Return the sentences of each line, without the space around them."""
    parts = (part.strip() for line in text.split("\n") for part in split(line))
    return list(filter(None, parts))


def distinct_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def code_names(task: str) -> list[str]:
    """Return the words that must be code: camelCase, snake_case, calls() and `quoted` ones."""
    return list(dict.fromkeys(re.findall(_NAME, task[:_MAX_TASK])))
