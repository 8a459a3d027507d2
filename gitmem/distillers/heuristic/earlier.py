"""Sentences from earlier in the session, for an exchange that does not explain itself."""

import re
from collections.abc import Iterator

from gitmem.distillers.heuristic.reading import Reading, statements, user_text, written_plan
from gitmem.distillers.heuristic.reasons import may_hold_reason
from gitmem.distillers.heuristic.scoring import GOOD_REASON, STRONG_REASON, Candidate, Origin
from gitmem.model import Exchange
from gitmem.text import cues as speech
from gitmem.text.sentences import Sentence, sentences
from gitmem.text.words import echo

_REFUSAL = re.compile(r"\W*(?:no|nope|nah|don'?t|instead)\b", re.I)
_SHORT_EXCHANGE = 900


def earlier_candidates(reading: Reading, best_reason: float) -> Iterator[Candidate]:
    """Only as far as the exchange does not explain itself."""
    if best_reason >= STRONG_REASON + reading.leans_back:
        return
    if reading.leans_back or (len(reading.asked) <= 9 and not reading.exchange.plan):
        yield from _agreed(reading)
    if reading.leans_back and reading.source.earlier:
        yield from _short_agreement(reading, reading.source.earlier[-1])
    if best_reason < GOOD_REASON:
        yield from _motives(reading)


def _motives(reading: Reading) -> Iterator[Candidate]:
    """What the user complained of or wished for earlier, or planned, in this work's words."""
    for age, earlier in enumerate(reversed(reading.source.earlier)):
        plan = earlier.plan or written_plan(earlier)
        for said, origin in ((user_text(earlier), Origin.EARLIER_PROMPT), (plan, Origin.PLAN)):
            for sentence in sentences(said, 8, sieve=may_hold_reason):
                text = speech.without_filler(sentence.text)
                text = speech.as_complaint(text) or speech.as_request(text) or text
                if len(words := speech.subject_terms(text)) >= 3:
                    doubt = (4.0 + age) * max(0.0, 0.7 - echo(words, reading.known)) + 0.15 * age
                    why = 1.3 - doubt - 0.5 * speech.is_question(text)
                    yield reading.score(text, sentence, -2.0, why, origin)


def _agreed(reading: Reading) -> Iterator[Candidate]:
    """The proposal that the user agreed to, and the problem that led to it."""
    picked = speech.choices(reading.prompt) if len(reading.asked) < 9 else set()
    weight = 0.0 if reading.leans_back else -1.5
    for earlier in reversed(reading.source.earlier):
        # Work that is already done has a memory of its own, with its own reason.
        is_done = bool(earlier.edits)
        is_offered = not is_done or earlier is reading.source.earlier[-1]
        found = [
            *reading.from_user(
                user_text(earlier), 1.9 + weight - is_done, 1.8 + weight, Origin.EARLIER_PROMPT
            ),
            *reading.from_plan(earlier.plan or written_plan(earlier), weight - 0.9),
            *(_proposal(reading, earlier, picked, weight) if is_offered else ()),
        ]
        for candidate in found:
            doubt = 2.4 * max(0.0, 0.6 - echo(candidate.terms, reading.known))
            yield candidate._replace(
                what=candidate.what - doubt, why=candidate.why - doubt - 0.3 * is_done
            )
        if not reading.leans_back or (weight < -0.9 and len(user_text(earlier)) > 80):
            return
        weight, picked = weight - (0.5 if earlier.replies else 0.0), set()


def _short_agreement(reading: Reading, earlier: Exchange) -> Iterator[Candidate]:
    """A yes to a short answer is about all of it, whatever words the code then uses."""
    reply = earlier.replies[-1] if earlier.replies else ""
    if earlier.edits or len(earlier.prompt + reply) > _SHORT_EXCHANGE:
        return
    stated = list(statements(reply, 8, unsieved=8))
    picked = speech.choices(reading.prompt)
    proposals = [entry for entry in stated if entry[1].item in picked]
    proposals = proposals or [e for e in _offers(reply) if speech.subject_terms(e[0])]
    if len(proposals) != 1 or len(reading.asked) > 1 or _REFUSAL.match(reading.prompt):
        return
    yield reading.score(*proposals[0], 0, 0, Origin.PROPOSAL)
    for candidate in reading.from_user(user_text(earlier), 0, 0, Origin.EARLIER_PROMPT):
        if len(candidate.terms - speech.ROUTINE) >= 2:
            yield candidate._replace(origin=Origin.SYMPTOM)
    for index, (text, sentence) in enumerate(stated):
        if sentence.kind == "prose" and not speech.as_proposal(text):
            yield reading.score(text, sentence, 0, -0.7 * index, Origin.DIAGNOSIS)


def _proposal(
    reading: Reading, earlier: Exchange, picked: set[str], weight: float
) -> Iterator[Candidate]:
    reply = max(earlier.replies[-2:], key=len, default="")
    for offer, sentence in () if picked else _offers(reply):
        yield reading.score(offer, sentence, 2.6 + weight, weight, Origin.EARLIER_REPLY)
    limit = 60 if picked else 8 if earlier.edits else 20
    unsieved = limit if picked else 6 if weight == 0 and not earlier.edits else 0
    stated = list(statements(reply, limit, unsieved))
    picked = picked & {sentence.item for _, sentence in stated}
    for text, sentence in stated:
        if picked and sentence.item and sentence.item not in picked:
            continue
        fit = float(sentence.item in picked)
        what = (1.6 if speech.ACTION.match(text) else 0.7) + fit - bool(earlier.edits)
        why = 0.8 + fit - 0.6 * bool(earlier.edits)
        yield reading.score(text, sentence, what + weight, why + weight, Origin.EARLIER_REPLY)


def _offers(reply: str) -> Iterator[tuple[str, Sentence]]:
    """What an agent's last paragraph offers to do."""
    for sentence in sentences(reply.rpartition("\n")[2], 4):
        text = speech.without_filler(sentence.text)
        is_asked = speech.is_question(text) and " or " not in text
        if offer := speech.as_request(text) if is_asked else speech.as_proposal(text):
            yield offer, sentence
