"""A warning's text. It opens with the approach, and then quotes why and what was done instead."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from gitmem.model import MAX_WARNING, Dropped, How, ReasonSource
from gitmem.talk import cues
from gitmem.talk.quotes import Quote, quotes
from gitmem.talk.sentences import Role, Sentence, subject_terms
from gitmem.text.sentences import capitalise, finish, joined, shorten
from gitmem.text.topic import code_names
from gitmem.text.words import width

_MAX_APPROACH = 120
_MAX_WORDS_OF_APPROACH = 12


def warning(how: How, approach: str, source: ReasonSource, *quoted: str) -> Dropped:
    """Return a warning with the first of the quoted sentences, and as many more as fit."""
    approach = shorten(approach.rstrip(".:"), _MAX_APPROACH)
    text = f"{capitalise(approach)}: {finish(quoted[0])}"
    for sentence in map(finish, filter(None, quoted[1:])):
        if width(text) + width(sentence) < MAX_WARNING:
            text = joined(text, sentence)
    # A task may ask for "the spool in push" without saying where.
    head = re.split(" (?:in|from|for) ", approach)[0]
    phrases = dict.fromkeys((approach, head) if len(subject_terms(head)) > 1 else (approach,))
    return Dropped(text=shorten(text, MAX_WARNING), how=how, approach=tuple(phrases), source=source)


def first_clause(text: str) -> str:
    """Return "the pool" of "the pool, because it leaks"."""
    text = re.split(r"[,;:.!?](?: |$)| \(| ?[—–] ?| - |[，。、]", text, maxsplit=1)[0]
    end = cues.find("end_of_approach", text)
    return text[: end[0]].strip() if end else text


def removals_in(text: str, role: Role) -> Iterator[Dropped]:
    """Yield what a text says was removed, with its cause. The caller checks each against the code.

    One with no cause must open the text, or it is only an entry in a list of changes.
    """
    said = quotes(text, role)
    for quote in said:
        for sentence in quote.sentences:
            if approach := _removed_in(sentence, role):
                cause = _cause_of(quote, said)
                if cause or (not quote.position and sentence.kind != "entry"):
                    yield _removal(approach, sentence, cause or quote)


def _removed_in(sentence: Sentence, role: Role) -> str:
    """Return what a sentence says was removed or replaced, or "" if it names nothing distinct."""
    if {"aside", "tests"} & sentence.labels or not (cue := cues.find("removal", sentence.text)):
        return ""
    # In "it leaked instead of closing", what follows is what was wanted.
    is_account = "change" in sentence.labels and "problem" not in sentence.labels
    if cue[0] and not (role is Role.COMMIT and is_account):
        return ""
    approach = first_clause(sentence.text[cue[1] :].lstrip())
    if sentence.text[: cue[1]].endswith("from"):
        approach = approach.partition(" to ")[0]
    if re.fullmatch(r"[\w/-]+\.[a-z]{1,4}", approach):
        return ""  # A file is no approach. Its code has mostly gone to another.
    is_distinct = len(subject_terms(approach)) >= 2 or code_names(approach)
    is_name = approach.count(" ") < _MAX_WORDS_OF_APPROACH and not cues.has("leans_back", approach)
    return approach if is_distinct and is_name and not cues.has("tidying", approach) else ""


def _cause_of(quote: Quote, said: Iterable[Quote]) -> Quote | None:
    """Return the passage that gives the cause of a removal: its own, or one under its title."""
    under_it = (q for q in said if q.title == quote.body and q.sentences[0].kind == "prose")
    return next((each for each in (quote, *islice(under_it, 2)) if each.is_reason), None)


def _removal(approach: str, sentence: Sentence, cause: Quote) -> Dropped:
    """Return the warning for a sentence that removes something, in its speaker's own order."""
    said = cause.sentences if sentence in cause.sentences else (sentence, *cause.sentences)
    start = said.index(sentence)
    # The cause may come just before it.
    start -= bool(start and "reason" in said[start - 1].labels)
    return warning("removed", approach, cause.source, *(each.text for each in said[start:]))
