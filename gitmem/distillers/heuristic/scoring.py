"""What a sentence earns by its own words, wherever it stands.

Scores are in points: about 3 makes a good headline or reason, and below 1 a poor one. The weights
were set by reading the memories of real sessions.
"""

from enum import Enum, auto
from typing import NamedTuple

from gitmem.distillers.heuristic.reasons import reason_strength, section_role
from gitmem.text import cues as speech
from gitmem.text.sentences import Sentence, capitalise
from gitmem.text.words import echo, share, terms, width

CLEAR_CUE = 0.8
GOOD_REASON = 2.6
STRONG_REASON = 3.2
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
    SYMPTOM = auto()
    DIAGNOSIS = auto()
    PROPOSAL = auto()
    """These three are the parts of a short exchange that the user has just said yes to."""
    WIDER_WORK = auto()
    """The subject of a commit that an earlier exchange began."""


FROM_USER = (Origin.PROMPT, Origin.STEERING, Origin.EARLIER_PROMPT)
FROM_AGENT = (Origin.REPLY, Origin.SUMMARY, Origin.ANSWER)
_AGENTS_ACCOUNT = (Origin.REPLY, Origin.SUMMARY)


class Candidate(NamedTuple):
    text: str
    terms: frozenset[str]
    what: float
    """How well it would name the change or the question."""
    why: float
    """How well it would give the reason or the answer."""
    origin: Origin
    cue: float
    """The part of `why` that its wording earns."""
    is_background: bool
    """It stands under a heading such as "Problem" or "Context"."""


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
        is_listed = sentence.kind == "bullet"
        is_action = bool(speech.ACTION.match(text))
        # A commit's body tells of the old state in the present tense; a summary, of the new.
        is_account = after_change and not is_reason and (origin is Origin.SUMMARY or is_listed)
        cue = reason_strength(text, describes_change=is_action or is_account)
        why += cue
        if self.written and cue < CLEAR_CUE and (is_listed or origin in _AGENTS_ACCOUNT):
            why -= 0.8  # One more item of the work is no reason for it.
        why += min(len(subject), 8) / 10 - 0.5 - 0.3 * is_action
        why += -1.0 if sentence.kind == "heading" else 0.9 * is_reason
        if origin in FROM_AGENT and self.asked:
            why += 0.8 * share(self.asked, words)

        # A reason is often told in other words than the code's, so it depends less on them.
        on_topic = 1.4 * echo(subject, self.written) - 0.7 if self.written else 0.0
        flaws = _flaws(text, subject) + (is_side and sentence.kind != "heading")
        is_background = is_reason and not is_listed and "goal" not in sentence.section
        what, why = what + on_topic - flaws, why + on_topic / 2 - flaws
        return Candidate(text, words, what, why, origin, cue, is_background)


def _flaws(text: str, subject: frozenset[str]) -> float:
    too_thin = 0.9 * max(0, 3 - len(subject))
    too_long = max(0, width(text) - 200) / 80
    is_about_review = not subject.isdisjoint(speech.REVIEW_TALK)
    return too_thin + too_long + 1.3 * is_about_review + speech.untidiness(text)


def _with_antecedent(text: str, sentence: Sentence) -> str | None:
    before = speech.without_filler(sentence.previous)
    if not before or speech.REFERS_BACK.match(before) or speech.CHATTER.match(before):
        return None
    joined = f"{capitalise(speech.as_report(before))} {capitalise(text)}"
    return joined if width(joined) <= _MAX_JOINED_WIDTH else None
