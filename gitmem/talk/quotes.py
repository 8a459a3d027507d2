"""Passages that can be quoted: neighbouring sentences of one speaker, in their own order."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from gitmem.model import MAX_REASON, ReasonSource
from gitmem.talk import cues
from gitmem.talk.sentences import ROUTINE, Label, Role, Sentence, read, subject_terms
from gitmem.text.sentences import finish, joined, shorten
from gitmem.text.topic import code_names
from gitmem.text.words import terms, width

_MIN_SUBJECT_TERMS = 2
_MAX_SENTENCES = 4
_SOURCES: dict[Role, ReasonSource] = {Role.USER: "user", Role.COMMIT: "commit"}
# A quote is weighed for each passage that its exchange wrote.
_code_names = lru_cache(maxsize=2048)(code_names)


class Quote(NamedTuple):
    sentences: tuple[Sentence, ...]
    body: str
    terms: frozenset[str]
    """With its numbers, since a value is the same in any language."""
    labels: frozenset[Label]
    role: Role
    position: int = 0
    """How many quotable paragraphs stand before it in its text."""
    title: str = ""
    """The commit's subject or the plan's title that it stands under."""
    name: str = ""
    """The subagent or document that said it."""
    at: float = 0
    age: int = 0
    """How many exchanges back it was said."""

    @property
    def source(self) -> ReasonSource:
        return _SOURCES.get(self.role, "agent")

    @property
    def is_reason(self) -> bool:
        return "reason" in self.labels

    @property
    def names(self) -> list[str]:
        """The identifiers of several words that it mentions."""
        return _code_names(self.body)

    def text(self, limit: int = MAX_REASON) -> str:
        """Return the passage, after its title if that adds something and there is room."""
        body = self.within(limit)
        both = joined(self.title, body)
        is_news = subject_terms(self.title) and not terms(self.title) <= terms(body)
        return both if is_news and width(both) <= limit else body

    def within(self, limit: int) -> str:
        """Return as many of its sentences as fit, keeping its first reason."""
        kept = list(self.sentences)
        while len(kept) > 1 and width(joined(*(s.text for s in kept))) > limit:
            is_last_needed = [s for s in kept if "reason" in s.labels] == kept[-1:]
            kept.pop(0 if is_last_needed and "leans_back" not in kept[1].labels else -1)
        return finish(shorten(joined(*(s.text for s in kept)), limit - 1))


def quote_of(
    sentences: Sequence[Sentence], role: Role, position: int = 0, title: str = ""
) -> Quote:
    body = joined(*(sentence.text for sentence in sentences))
    labels = frozenset[Label]().union(*(sentence.labels for sentence in sentences))
    if "tests" not in sentences[0].labels:
        labels -= {"tests"}
    words = terms(body).union(re.findall(r"\d\d+", body))
    return Quote(tuple(sentences), body, words, labels, role, position, title)


@lru_cache(maxsize=512)
def quotes(text: str, role: Role) -> tuple[Quote, ...]:
    """Return the passages of one prompt, plan, reply or commit message."""
    if role is Role.COMMIT and text.startswith(("Merge ", "fixup! ", "squash! ")):
        return ()
    found, title, said = [], "", read(text, role)
    # The first of the commits that a squash lists is no more about the whole than the others.
    position = int(role is Role.COMMIT and sum("title" in s.labels for s in said) > 2)
    for run in _runs(_without_retracted(said) if cues.has("retraction", text) else said):
        if "title" in run[0].labels:
            title = run[0].text
            if subject_terms(title):
                found.append(quote_of(run, role, position=int(run[0].paragraph > 0)))
            continue
        # At the start of a text, "this" can only mean the matter at hand.
        follows_title = not position and role is not Role.PROGRESS and run[0] in said[:2]
        for window in _windows(run, opens_text=follows_title):
            quote = quote_of(window, role, position, title)
            if sum(not term.isdigit() for term in quote.terms - ROUTINE) >= _MIN_SUBJECT_TERMS:
                # The prose that opens a text stands for its title too.
                is_lead = not position and window[0] is run[0] and run[0].kind == "prose"
                found.append(quote._replace(terms=quote.terms | terms(title)) if is_lead else quote)
        position += 1
    return tuple(found)


def _without_retracted(said: Sequence[Sentence]) -> list[Sentence]:
    """Leave out whatever stood before "I was wrong" in its paragraph."""
    kept: list[Sentence] = []
    for sentence in said:
        if cues.has("retraction", sentence.said):
            kept = [other for other in kept if other.paragraph != sentence.paragraph]
            if "cause" not in sentence.labels:
                continue
        kept.append(sentence)
    return kept


def _runs(said: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    """Yield the stretches that hold no aside, each within one paragraph as a rule."""
    run: list[Sentence] = []
    for sentence in filter(lambda sentence: sentence.text, said):
        if run and ("aside" in sentence.labels or not _continues(run[-1], sentence)):
            yield run
            run = []
        if "aside" not in sentence.labels:
            run.append(sentence)
    if run:
        yield run


def _continues(before: Sentence, sentence: Sentence) -> bool:
    """Return whether a sentence carries on from the one before it."""
    if sentence.paragraph != before.paragraph + 1 or {before.kind, sentence.kind} != {"prose"}:
        return sentence.paragraph == before.paragraph
    return "leans_back" in sentence.labels or sentence.section == "Fix"


def _windows(run: Sequence[Sentence], *, opens_text: bool) -> Iterator[Sequence[Sentence]]:
    """Yield a short run whole, and of a long one the most that fits from each possible start."""
    reached = 0
    for start, first in enumerate(run):
        stands_alone = (opens_text and not start) or "leans_back" not in first.labels
        if not (stands_alone or cues.has("benefit", first.text)):
            continue
        is_short = len(subject_terms(first.text)) <= _MIN_SUBJECT_TERMS and first.text.isascii()
        is_needed = start + 1 == len(run) or "leans_back" in run[start + 1].labels
        if is_short and not (is_needed or {"problem", "change"} & first.labels):
            continue  # As in "The cause is clear."
        widths = accumulate(width(s.text) + 1 for s in run[start : start + _MAX_SENTENCES])
        end = start + max(sum(total <= MAX_REASON for total in widths), 1)
        if end > reached and not shorten(first.text, MAX_REASON - 2).endswith("…"):
            reached = end
            yield run[start:end]
