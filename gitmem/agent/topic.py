"""What a task is about: its words, without those that only phrase a request."""

import re
from typing import NamedTuple

from gitmem.text.words import REQUEST_WORDS, indexable, query_terms, word_start

_SENTENCE_END = re.compile(r"(?<=[.?!;])\s+|[\n。？！]+")
_NAME = re.compile(r"(?<!\w)(?:\w*[a-z0-9][A-Z]\w*|\w*[^\W_]_\w+|\w+(?=\(\)))|(?<=`)[\w.]+(?=`)")
_LONGEST_TASK = 4000
_MOST_PARTS = 6
_FEWEST_WORDS_OF_A_PART = 3


class Topic(NamedTuple):
    words: tuple[str, ...]

    def count_in(self, text: str) -> int:
        """Roughly how many of the words a text holds, in any of their forms."""
        text = indexable(text).lower()
        return sum(stem in text for stem in set(map(word_start, self.words)))


def topic_of(text: str) -> Topic:
    terms = query_terms(
        f"{text[:_LONGEST_TASK]} please"
    )  # With only stop words it would keep those.
    return Topic(tuple(word for word in terms.words if word not in REQUEST_WORDS))


def topics_of(task: str) -> list[Topic]:
    """The whole, then its sentences: a memory may bear on just one part of a long task."""
    # What follows a colon is often pasted: a log, a stack trace, an id.
    parts = map(topic_of, sentences(task[:_LONGEST_TASK].replace(": ", "\n")))
    telling = [part for part in parts if len(part.words) >= _FEWEST_WORDS_OF_A_PART]
    return list(dict.fromkeys([topic_of(task), *telling[:_MOST_PARTS]]))


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def word_set(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def code_names(task: str) -> list[str]:
    """Words that can only be meant as code: camelCase, snake_case, calls() and `quoted` ones."""
    return list(dict.fromkeys(_NAME.findall(task[:_LONGEST_TASK])))
