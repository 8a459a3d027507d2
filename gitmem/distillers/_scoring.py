"""What a sentence earns by its own words, wherever it stands.

Scores are in points: about 3 makes a good headline or reason, and below 1 a poor one. The weights
were set by reading the memories of real sessions.
"""

from enum import Enum, auto
from typing import NamedTuple

from gitmem.distillers import _speech as speech
from gitmem.distillers._prose import Sentence, capitalise
from gitmem.distillers._reasons import reason_strength, section_role
from gitmem.distillers._words import echo, share, terms, width

_MAX_JOINED_WIDTH = 230


class Origin(Enum):
    PROMPT = auto()
    STEERING = auto()
    PLAN = auto()
    COMMIT = auto()
    REPLY = auto()
    SUMMARY = auto()
    """The last reply of a turn."""
    ANSWER = auto()
    """The first sentence of the last reply, in a turn that changed nothing."""
    EARLIER_PROMPT = auto()
    EARLIER_REPLY = auto()


FROM_USER = (Origin.PROMPT, Origin.STEERING, Origin.EARLIER_PROMPT)
FROM_AGENT = (Origin.REPLY, Origin.SUMMARY, Origin.ANSWER)


class Candidate(NamedTuple):
    text: str
    terms: frozenset[str]
    what: float
    """How well it would name the change or the question."""
    why: float
    """How well it would give the reason or the answer."""
    origin: Origin


class Scorer(NamedTuple):
    asked: frozenset[str]
    """The terms of the prompt."""
    written: frozenset[str]
    """The terms of the edits; empty if there were none."""

    def __call__(
        self, text: str, sentence: Sentence, what: float, why: float, origin: Origin
    ) -> Candidate:
        """Score the trimmed `text` of a sentence, on top of the points for its place."""
        after_change = bool(self.written) and origin in (Origin.COMMIT, Origin.SUMMARY)
        if after_change and speech.BENEFIT.match(text):
            what, why = what - 4, why + 0.3
        elif origin is not Origin.ANSWER and speech.REFERS_BACK.match(text):
            if joined := _with_antecedent(text, sentence):
                text, what = joined, what - 1.5
            else:
                what, why = what - 2.5, why - 1.8
        # An agent's sentence that opens in lower case opens with a name from the code.
        if origin in FROM_USER or not text.startswith(sentence.text[:8]):
            text = capitalise(text)

        words = terms(text)
        subject = words - speech.ROUTINE
        if speech.POINTER.search(text if len(subject) < 7 else " ".join(text.split()[:2])):
            what, why = what - 1.1, why - 0.4
        what += min(len(subject), 6) / 10 - max(0, width(text) - 120) / 70

        is_side, is_reason = section_role(sentence.section)
        is_action = bool(speech.ACTION.match(text))
        why += reason_strength(text, describes_change=is_action or (after_change and not is_reason))
        why += min(len(subject), 8) / 10 - 0.5 - 0.3 * is_action
        why += -1.0 if sentence.kind == "heading" else 0.9 * is_reason
        if origin in FROM_AGENT:
            why += 0.8 * share(self.asked, words)

        # A reason is often told in other words than the code's, so it depends less on them.
        on_topic = 1.4 * echo(subject, self.written) - 0.7 if self.written else 0.0
        flaws = _flaws(text, subject) + (is_side and sentence.kind != "heading")
        return Candidate(text, words, what + on_topic - flaws, why + on_topic / 2 - flaws, origin)


def _flaws(text: str, subject: frozenset[str]) -> float:
    too_thin = 0.9 * max(0, 3 - len(subject))
    too_long = max(0, width(text) - 200) / 80
    return too_thin + too_long + speech.untidiness(text)


def _with_antecedent(text: str, sentence: Sentence) -> str | None:
    before = speech.without_filler(sentence.previous)
    if not before or speech.REFERS_BACK.match(before) or speech.CHATTER.match(before):
        return None
    joined = f"{capitalise(speech.as_report(before))} {capitalise(text)}"
    return joined if width(joined) <= _MAX_JOINED_WIDTH else None
