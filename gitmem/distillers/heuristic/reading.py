"""What an exchange is about, and how the sentences of a user, a plan and an agent are taken."""

import re
from collections.abc import Iterator

from gitmem.distillers.base import Source
from gitmem.distillers.heuristic.reasons import may_hold_reason
from gitmem.distillers.heuristic.scoring import Candidate, Origin, Scorer
from gitmem.model import Exchange
from gitmem.text import cues as speech
from gitmem.text.sentences import Sentence, sentence_case, sentences, unquoted
from gitmem.text.words import name_terms, terms, width

_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_PLAN_PREFIX = re.compile(
    r"^(?:\w+ )?plan\s*[:—-]\s*|^[A-Z]+-\d+:\s*|(?: implementation)? plan$", re.I
)
_PLAN_FILE = re.compile(r"(?:^|/)plans?/.*\.md$")
_SAMPLED_CHARACTERS = 4_000


def user_text(exchange: Exchange) -> str:
    return unquoted(_COMMAND.sub("", exchange.prompt))


class Reading:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.exchange = exchange = source.exchange
        self.prompt = user_text(exchange)
        self.asked = speech.subject_terms(self.prompt[:1500])
        self.written = name_terms(_edited_text(exchange))
        talk = " ".join([*exchange.steering, exchange.plan[:1500], *exchange.replies[-2:]])
        self.said = self.asked | terms(talk[:3000] if exchange.edits else "")
        self.score = Scorer(self.asked, self.written)
        self.known = self.said | self.written
        self.asked_about_tools = bool(speech.TOOLING.search(self.prompt[:600]))
        self.leans_back = not exchange.plan and (
            len(self.asked) < 3
            or (len(self.asked) < 9 and bool(speech.POINTER.search(self.prompt)))
        )

    def from_user(self, said: str, what: float, why: float, origin: Origin) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(said, 12, sieve=may_hold_reason, unsieved=4)):
            if text := speech.without_filler(sentence.text):
                late = min(index, 6) * 0.12
                text, as_what, as_why = _worded(text, late, changed=bool(self.exchange.edits))
                yield self.score(text, sentence, what + as_what - late, why + as_why, origin)

    def from_plan(self, plan: str, weight: float) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(plan, 14, sieve=may_hold_reason, unsieved=8)):
            text = speech.without_filler(sentence.text)
            if sentence.kind != "heading":
                why = 1.9 + weight - index * 0.2
                text = speech.without_colon(text) if index <= 2 else text
                yield self.score(text, sentence, 1.0 + weight, why, Origin.PLAN)
            elif index == 0:
                title = sentence_case(_PLAN_PREFIX.sub("", text), plan.partition("\n")[2])
                yield self.score(title, sentence, 4.7 + weight, -1.0, Origin.PLAN)


def statements(reply: str, limit: int, unsieved: int) -> Iterator[tuple[str, Sentence]]:
    """What an agent says about the code: at first anything, and then only what may be a reason."""
    for sentence in sentences(reply, limit, sieve=may_hold_reason, unsieved=unsieved):
        text = speech.without_filler(sentence.text)
        if width(text) > 14 and not speech.is_question(text) and not speech.CHATTER.match(text):
            text = speech.as_report(text)
            yield speech.as_statement(text) if sentence.kind != "prose" else text, sentence


def written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path))
    return next(("\n".join(edit.added[:40]) for edit in plans if not edit.removed), "")


def _worded(text: str, late: float, *, changed: bool) -> tuple[str, float, float]:
    """A user's sentence as a memory puts it, and the points for its form as what and as why."""
    # If nothing was changed, "can we?" was a real question and stays one.
    if (changed or " we " not in text[:10]) and (request := speech.as_request(text)):
        text, what, why = request, 0.5, -0.6
    elif changed and (complaint := speech.as_complaint(text)):
        text, what, why = complaint, -0.2, 1.0
    elif not speech.is_question(text):
        what, why = 0.5 if speech.ACTION.match(text) else -0.5, -late
    elif speech.COMPLAINT.search(text):
        what, why = 0.5, 0.8 * (changed and text[:4].lower() == "why ") - late
    else:
        what, why = -0.7 if changed else 0.5, -1.2
    if changed and speech.ERRAND.match(text):
        what, why = what - 1.3, why - 1.2
    return text, what, why


def _edited_text(exchange: Exchange) -> str:
    each = _SAMPLED_CHARACTERS // max(1, len(exchange.edits)) + 200
    return "\n".join(
        "\n".join([edit.path, *edit.added[:150], *edit.removed[:50]])[:each]
        for edit in exchange.edits[:60]
    )
