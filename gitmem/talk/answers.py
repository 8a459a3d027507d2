"""What a prompt makes of the reply before it: agreeing, refusing, or picking from a list."""

import re
from itertools import takewhile
from typing import NamedTuple

from gitmem.model import Exchange, Option
from gitmem.talk import cues
from gitmem.talk.sentences import (
    Label,
    Role,
    Sentence,
    as_request,
    read,
    subject_terms,
    without_filler,
)
from gitmem.text.patterns import lazy_pattern
from gitmem.text.sentences import capitalise, finish
from gitmem.text.wrappers import without_wrappers

# Counts of the terms that name a subject: in a prompt that only agrees, and in one whose numbers
# can be taken for a choice among options.
_MAX_TERMS_OF_ASSENT = 2
_MAX_TERMS_OF_A_CHOICE = 8

_SLASH_COMMAND = lazy_pattern(r"\A/[\w:-]+(?:\s+|\Z)")
_NUMBER = lazy_pattern(r"(?<![\w./-])(?:(\d)\s*-\s*(\d)|(\d{1,2}|[B-E]|A(?! [a-z])))(?![\w/]|\.\d)")
_EXCLUSION = lazy_pattern(r"(?i)\b(?:skip|ignore|except|not|leave)\b(?:[ ,#]|\d|and\b)*")
_INTENTION = lazy_pattern(r"\AI(?: will|['’]ll) (.+)")
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


class Answer(NamedTuple):
    """How the user answered a reply."""

    reply: tuple[Sentence, ...]
    agrees: bool
    refuses: bool
    picked: frozenset[str]
    """The numbers or letters of the reply's list entries that the user named."""
    offer: Sentence | None
    """The one thing that the reply ended by offering, worded as an order."""


def user_text(exchange: Exchange) -> str:
    """Return the prompt without a slash command. Older journals still hold wrappers too."""
    return _SLASH_COMMAND.sub("", without_wrappers(exchange.prompt))


def last_reply(exchange: Exchange) -> str:
    """Return the reply that sums a turn up. The very last may be only "Pushed."."""
    return max(reversed(exchange.replies[-2:]), key=len, default="")


def is_assent(exchange: Exchange) -> bool:
    """Return whether the prompt names no subject of its own, like "yes, do it"."""
    prompt = user_text(exchange)
    is_bare = len(subject_terms(prompt)) <= _MAX_TERMS_OF_ASSENT
    is_no = cues.has("refusal", prompt) or cues.has("shrug", prompt)
    return bool(exchange.prompt) and is_bare and not (exchange.plan or is_no)


def is_option(sentence: Sentence) -> bool:
    """Return whether a sentence is one of several ways that the user may choose from."""
    is_listed = sentence.item or sentence.kind == "entry" or sentence.section.startswith("Option")
    return bool(is_listed) and cues.has("options", sentence.section)


def label_of(option: Option) -> str:
    """Return "On disk" for "Option B — On disk (Recommended)"."""
    return re.sub(r"^Option \w+ ?[-—:] *(?=.)| \(Recommended\)$", "", option.label)


def answer_to(before: Exchange, exchange: Exchange) -> Answer:
    prompt, reply = user_text(exchange), read(last_reply(before), Role.SUMMARY)
    is_short = len(subject_terms(prompt)) <= _MAX_TERMS_OF_A_CHOICE
    picked = _numbers(prompt) & {sentence.item for sentence in reply} if is_short else frozenset()
    refuses = cues.has("refusal", prompt)
    return Answer(reply, is_assent(exchange), refuses, frozenset(picked), _sole_offer(reply))


def _numbers(prompt: str) -> set[str]:
    """Return the list entries that a short answer names, as in "fix 1 and 3" or "option B"."""
    prompt = _EXCLUSION.sub(" ", re.sub(r"[^ -~]", " ", prompt[:120]))
    picked = {number for word, number in _ORDINALS.items() if f"the {word}" in prompt.lower()}
    picked.update(re.findall(r"\boption ([a-e])\b", prompt.lower()))
    for first, last, single in _NUMBER.findall(prompt):
        picked |= {single.lower()} if single else set(map(str, range(int(first), int(last) + 1)))
    return picked


def _sole_offer(reply: tuple[Sentence, ...]) -> Sentence | None:
    offers = []
    for sentence in takewhile(lambda s: s.paragraph == reply[-1].paragraph, reversed(reply)):
        text = without_filler(sentence.said)
        offer = as_request(text) if "question" in sentence.labels else cues.after("proposing", text)
        if (step := _INTENTION.match(text)) and cues.has("cause", text):
            offer = step[1]  # Without a cause, it is mostly talk of the process.
        if offer and subject_terms(offer):
            why: list[Label] = ["reason", "cause"] if cues.has("cause", offer) else []
            labels = frozenset[Label](("title", "change", *why))
            offers.append(sentence._replace(text=finish(capitalise(offer)), labels=labels))
    return offers[0] if len(offers) == 1 and " or " not in offers[0].text else None
