"""Every sentence that could stand in a memory, with the points for where it was said."""

import re
from collections.abc import Iterator

from gitmem.distillers.base import Source
from gitmem.distillers.heuristic.earlier import earlier_candidates
from gitmem.distillers.heuristic.reading import Reading, statements, written_plan
from gitmem.distillers.heuristic.reasons import may_hold_reason, states_problem
from gitmem.distillers.heuristic.scoring import CLEAR_CUE, Candidate, Origin
from gitmem.text import cues as speech
from gitmem.text.sentences import capitalise, sentences
from gitmem.text.words import share, terms

_COMMIT_PREFIX = re.compile(r"^(?:[a-z]+(?:\([^)]*\))?!?|[A-Z]+-\d+):\s*")
_FULL_ANSWER = 400
"""After a last reply this long, the ones before it were only steps on the way."""


def candidates(source: Source) -> list[Candidate]:
    reading = Reading(source)
    own = list(_own(reading))
    if not source.exchange.edits:
        return own
    reasons = (c.why for c in own if c.cue >= CLEAR_CUE or c.origin is Origin.PLAN)
    return [*own, *earlier_candidates(reading, max(reasons, default=0.0))]


def _own(reading: Reading) -> Iterator[Candidate]:
    exchange = reading.exchange
    yield from reading.from_user(reading.prompt, what=2.7, why=1.8, origin=Origin.PROMPT)
    for text in exchange.steering[:6]:
        yield from reading.from_user(text, what=1.2, why=0.8, origin=Origin.STEERING)
    yield from reading.from_plan(exchange.plan, 0.0)
    yield from _commits(reading)
    # After "commit this", the message says it all.
    if exchange.edits or reading.asked or not any(c.message for c in exchange.commit_calls):
        yield from _replies(reading)


def _commits(reading: Reading) -> Iterator[Candidate]:
    """A commit may hold other work too, so a sentence counts as far as it echoes this turn."""
    exchange = reading.exchange
    own = [call.message for call in exchange.commit_calls if call.message]
    by_subject = {text.partition("\n")[0]: text for text in reading.source.commit_messages}
    for text in own:
        by_subject.setdefault(text.partition("\n")[0], text)
    messages = list(by_subject.values())
    for message in messages[:4]:
        if exchange.edits and message.startswith(("Merge ", "fixup! ", "squash! ")):
            continue
        subject, _, body = message.partition("\n")
        head = sentences(capitalise(_COMMIT_PREFIX.sub("", subject)), 1)
        is_about_this = share(speech.subject_terms(subject), reading.known) >= 0.75
        rest = sentences(body, 10, wrapped=True, sieve=may_hold_reason, unsieved=4)
        for index, sentence in enumerate([*head, *rest]):
            origin = Origin.COMMIT
            words = speech.subject_terms(sentence.text)
            shared = (share(words, reading.said) + share(words, reading.known)) / 2
            doubt = 4.0 * max(0.0, 0.75 - shared) if exchange.edits else 0.0
            if index < len(head):
                # The subject of the only commit at least names the wider work.
                what, why, doubt = 3.3, 0.0, min(doubt, 0.8 * len(messages))
                if _continues(reading, words):
                    what, origin = 2.0, Origin.WIDER_WORK
            else:
                what = 1.9 if speech.ACTION.match(sentence.text) else 0.5
                why = (1.9 if sentence.kind == "prose" else 0.9) - index * 0.05
                # The reason for a commit is that of the exchange which its subject describes.
                if sentence.kind == "prose" and is_about_this:
                    doubt = min(doubt, 0.6) - 0.6 * (index == 1)
            text = speech.as_report(speech.without_filler(sentence.text))
            text = speech.without_colon(text) if index == 1 else text
            yield reading.score(text, sentence, what - doubt, why - doubt, origin)


def _continues(reading: Reading, subject: frozenset[str]) -> bool:
    """Whether an earlier exchange, not yet committed, has the better claim to a subject."""
    if not reading.exchange.edits or reading.exchange.plan:
        return False
    for earlier in reversed(reading.source.earlier):
        if earlier.commit_calls:
            break
        if earlier.edits and not written_plan(earlier):
            asked = terms(f"{earlier.prompt[:600]} {earlier.plan[:600]}")
            if share(subject, asked) >= share(subject, reading.asked):
                return True
    return False


def _replies(reading: Reading) -> Iterator[Candidate]:
    replies, is_discussion = reading.exchange.replies, not reading.exchange.edits
    for position, reply in enumerate(replies):
        is_last = position == len(replies) - 1
        # Late in a long turn, the agent's troubles are mostly with its own attempts.
        detour = 0.0 if is_last else min(position, 5) * 0.3
        if is_discussion and not is_last and len(replies[-1]) > _FULL_ANSWER:
            continue
        if not is_last and len(reply) < (400 if position > 5 else 200 if is_discussion else 70):
            continue
        limit = (8 if is_discussion else 18) if is_last else 6
        unsieved = (2 if is_discussion else 4) if is_last else 0
        if len(replies) <= 2 and not is_discussion:
            unsieved = max(unsieved, 2)
        for index, (text, sentence) in enumerate(statements(reply, limit, unsieved)):
            late = min(index, 10) * 0.08 + detour
            what, why, origin = -0.5, 0.8, Origin.SUMMARY if is_last else Origin.REPLY
            if not is_discussion:
                what = (2.2 if speech.ACTION.match(text) else 0.6) - 0.6 * (not is_last)
                if not reading.asked_about_tools and speech.MISHAP.search(text):
                    what, why = what - 1.5, why - 2.3
                elif not is_last and not states_problem(text):
                    why -= 0.8  # On the way, only a diagnosis counts; the rest is tactics.
            elif is_last and index == 0 and sentence.kind != "heading":
                why, origin = 2.6, Origin.ANSWER
            yield reading.score(text, sentence, what - late, why - late, origin)
