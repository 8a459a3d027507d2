"""Every sentence that could stand in a memory, scored for saying what was done and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.distillers import _speech as speech
from gitmem.distillers._prose import Sentence, capitalise, sentence_case, sentences
from gitmem.distillers._reasons import reason_strength, section_role
from gitmem.distillers._words import echo, name_terms, share, terms, width
from gitmem.distillers.base import Source
from gitmem.model import Exchange

_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_PLAN_PREFIX = re.compile(
    r"^(?:\w+ )?plan\s*[:—-]\s*|^[A-Z]+-\d+:\s*|(?: implementation)? plan$", re.I
)
_COMMIT_PREFIX = re.compile(r"^(?:[a-z]+(?:\([^)]*\))?!?|[A-Z]+-\d+):\s*")
_PLAN_FILE = re.compile(r"(?:^|/)plans?/.*\.md$")
_SAMPLED_CHARACTERS = 4_000
_SPOKEN = ("user", "steering", "earlier user")


class Candidate(NamedTuple):
    text: str
    terms: frozenset[str]
    what: float
    """How well it would name the change or the question."""
    why: float
    """How well it would give the reason or the answer."""
    origin: str


def user_text(exchange: Exchange) -> str:
    return _COMMAND.sub("", exchange.prompt)


def candidates(source: Source) -> list[Candidate]:
    return list(_Gatherer(source).all())


class _Gatherer:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._exchange = exchange = source.exchange
        self._prompt = user_text(exchange)
        self._asked = speech.subject_terms(self._prompt[:1500])
        self._written = name_terms(_edited_text(exchange))
        talk = " ".join([*exchange.steering, exchange.plan[:1500], *exchange.replies[-2:]])
        self._said = self._asked | terms(talk[:3000] if exchange.edits else "")
        self._known = self._said | self._written
        self._asked_about_tools = bool(speech.TOOLING.search(self._prompt[:600]))
        self._leans_back = not exchange.plan and (
            len(self._asked) < 3
            or (len(self._asked) < 9 and bool(speech.POINTER.search(self._prompt)))
        )

    def all(self) -> Iterator[Candidate]:
        exchange = self._exchange
        yield from self._user(self._prompt, what=2.7, why=1.8, origin="user")
        for text in exchange.steering[:6]:
            yield from self._user(text, what=1.2, why=0.8, origin="steering")
        yield from self._plan(exchange.plan, 0.0)
        yield from self._commits()
        # After "commit this", the message says it all.
        if exchange.edits or self._asked or not any(c.message for c in exchange.commit_calls):
            yield from self._replies()
        if exchange.edits:
            yield from self._earlier()

    def _candidate(
        self, text: str, sentence: Sentence, what: float, why: float, origin: str
    ) -> Candidate:
        """Add to the weight of a sentence's place what its own words earn."""
        after_change = origin in ("commit", "summary") and bool(self._exchange.edits)
        # "It" in the first words of an answer means what was asked about.
        answers = origin == "answer"
        if after_change and speech.BENEFIT.match(text):
            what, why = what - 4, why + 0.3
        elif speech.REFERS_BACK.match(text) and not answers:
            before = speech.without_filler(sentence.previous)
            stands = before and not (
                speech.REFERS_BACK.match(before) or speech.CHATTER.match(before)
            )
            if stands and width(before + text) < 230:
                text, what = (
                    f"{capitalise(speech.as_report(before))} {capitalise(text)}",
                    what - 1.5,
                )
            else:
                what, why = what - 2.5, why - 1.8
        # An agent's sentence that opens in lower case opens with a name from the code.
        if origin in _SPOKEN or not text.startswith(sentence.text[:8]):
            text = capitalise(text)
        words = terms(text)
        subject = words - speech.ROUTINE
        size = width(text)
        quality = -0.9 * max(0, 3 - len(subject)) - max(0, size - 200) / 80
        quality -= speech.untidiness(text)
        if origin in ("reply", "summary", "answer"):
            why += 0.8 * share(self._asked, words)
        if self._written:
            quality += 1.4 * echo(subject, self._written) - 0.7
        if speech.POINTER.search(text if len(subject) < 7 else " ".join(text.split()[:2])):
            what, why = what - 0.8, why - 0.4
        is_side, is_reason = section_role(sentence.section)
        is_action = bool(speech.ACTION.match(text))
        describes_change = is_action or (after_change and not is_reason)
        why += reason_strength(text, describes_change=describes_change)
        why += min(len(subject), 8) / 10 - 0.5 - 0.3 * is_action
        if sentence.kind == "heading":
            why -= 1.0
        else:
            why, quality = why + 0.9 * is_reason, quality - is_side
        what += min(len(subject), 6) / 10 - max(0, size - 120) / 70
        return Candidate(text, words, what + quality, why + quality, origin)

    def _user(self, said: str, what: float, why: float, origin: str) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(said, 12)):
            text, late = speech.without_filler(sentence.text), min(index, 6) * 0.12
            if not text:
                continue
            # If nothing was changed, "can we?" was a real question and stays one.
            may_be_request = self._exchange.edits or " we " not in text[:10]
            if may_be_request and (request := speech.as_request(text)):
                text, fit, doubt = request, 0.5, 0.6
            elif self._exchange.edits and (complaint := speech.as_complaint(text)):
                text, fit, doubt = complaint, -0.2, -1.0
            elif speech.is_question(text) and not speech.COMPLAINT.search(text):
                fit, doubt = -0.7 if self._exchange.edits else 0.5, 1.2
            else:
                fit, doubt = (
                    0.5 if speech.ACTION.match(text) or speech.is_question(text) else -0.5,
                    late,
                )
            if self._exchange.edits and text[:4].lower() == "why ":
                doubt -= 0.8
            if self._exchange.edits and speech.ERRAND.match(text):
                fit, doubt = fit - 1.3, doubt + 0.8
            yield self._candidate(text, sentence, what + fit - late, why - doubt, origin)

    def _plan(self, plan: str, weight: float) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(plan, 14)):
            text = speech.without_filler(sentence.text)
            if sentence.kind != "heading":
                why = 1.9 + weight - index * 0.2
                yield self._candidate(text, sentence, 1.0 + weight, why, "plan")
            elif index == 0:
                title = sentence_case(_PLAN_PREFIX.sub("", text), plan.partition("\n")[2])
                yield self._candidate(title, sentence, 4.2 + weight, -1.0, "plan")

    def _commits(self) -> Iterator[Candidate]:
        """A commit may hold other work too, so a sentence counts as far as it echoes this turn."""
        exchange = self._exchange
        own = [call.message for call in exchange.commit_calls if call.message]
        for message in list(dict.fromkeys([*self._source.commit_messages, *own]))[:4]:
            if exchange.edits and message.startswith(("Merge ", "fixup! ", "squash! ")):
                continue
            subject, _, body = message.partition("\n")
            head = sentences(capitalise(_COMMIT_PREFIX.sub("", subject)), 1)
            for index, sentence in enumerate([*head, *sentences(body, 10, wrapped=True)]):
                words = speech.subject_terms(sentence.text)
                shared = (share(words, self._said) + share(words, self._known)) / 2
                doubt = 4.0 * max(0.0, 0.75 - shared) if exchange.edits else 0.0
                if index < len(head):
                    what, why, doubt = 3.3, 0.0, min(doubt, 0.8)
                else:
                    what = 1.9 if speech.ACTION.match(sentence.text) else 0.5
                    why = (1.6 if sentence.kind == "prose" else 0.9) - index * 0.05
                text = speech.without_filler(sentence.text)
                yield self._candidate(text, sentence, what - doubt, why - doubt, "commit")

    def _replies(self) -> Iterator[Candidate]:
        replies, is_discussion = self._exchange.replies, not self._exchange.edits
        for position, reply in enumerate(replies):
            is_last = position == len(replies) - 1
            # Late in a long turn, the agent's troubles are mostly with its own attempts.
            detour = 0.0 if is_last else min(position, 5) * 0.3
            if not is_last and len(reply) < (400 if position > 5 else 200 if is_discussion else 70):
                continue
            limit = (10 if is_discussion else 18) if is_last else 8
            for index, (text, sentence) in enumerate(_statements(reply, limit)):
                late = min(index, 10) * 0.08 + detour
                why = 0.8 - late
                if not (is_discussion or self._asked_about_tools) and speech.MISHAP.search(text):
                    why -= 2.3
                origin = "summary" if is_last else "reply"
                if is_discussion:
                    what = -0.5 - late
                    if is_last and index == 0 and sentence.kind != "heading":
                        origin, why = "answer", why + 1.8
                else:
                    what = (2.5 if speech.ACTION.match(text) else 0.6) - late - 0.6 * (not is_last)
                yield self._candidate(text, sentence, what, why, origin)

    def _earlier(self) -> Iterator[Candidate]:
        """The proposal that the user agreed to, and the problem that led to it."""
        picked = speech.choices(self._prompt) if len(self._asked) < 9 else set()
        weight = 0.0 if self._leans_back else -1.2
        if self._exchange.plan or (not self._leans_back and len(self._asked) > 9):
            return
        for earlier in reversed(self._source.earlier):
            # Work that is already done has a memory of its own, with its own reason.
            is_done = bool(earlier.edits)
            found = [
                *self._user(
                    user_text(earlier), 1.9 + weight - is_done, 1.8 + weight, "earlier user"
                ),
                *self._plan(earlier.plan or _written_plan(earlier), weight - 0.7),
                *self._proposal(earlier, picked, weight),
            ]
            for candidate in found:
                doubt = 3.0 * max(0.0, 0.6 - echo(candidate.terms, self._known))
                yield candidate._replace(
                    what=candidate.what - doubt, why=candidate.why - doubt - 0.3 * is_done
                )
            if not self._leans_back or (weight < -0.9 and len(user_text(earlier)) > 80):
                return
            weight, picked = weight - (0.5 if earlier.replies else 0.0), set()

    def _proposal(self, earlier: Exchange, picked: set[str], weight: float) -> Iterator[Candidate]:
        reply = max(earlier.replies[-2:], key=len, default="")
        for sentence in sentences(reply.rpartition("\n")[2], 4):
            offer = speech.as_request(speech.without_filler(sentence.text))
            if offer and speech.is_question(sentence.text) and " or " not in offer and not picked:
                yield self._candidate(offer, sentence, 2.6 + weight, weight, "earlier")
        statements = list(_statements(reply, 60 if picked else 8 if earlier.edits else 20))
        picked = picked & {sentence.item for _, sentence in statements}
        for text, sentence in statements:
            fit = 0.0
            if picked and sentence.item:
                fit = 1.0 if sentence.item in picked else -3.0
            what = (1.6 if speech.ACTION.match(text) else 0.7) + fit - bool(earlier.edits)
            why = 0.8 + fit - 0.6 * bool(earlier.edits)
            yield self._candidate(text, sentence, what + weight, why + weight, "earlier")


def _statements(reply: str, limit: int) -> Iterator[tuple[str, Sentence]]:
    """What an agent says about the code."""
    for sentence in sentences(reply, limit):
        text = speech.without_filler(sentence.text)
        if width(text) > 14 and not speech.is_question(text) and not speech.CHATTER.match(text):
            yield speech.as_report(text), sentence


def _edited_text(exchange: Exchange) -> str:
    each = _SAMPLED_CHARACTERS // max(1, len(exchange.edits)) + 200
    return "\n".join(
        "\n".join([edit.path, *edit.added[:150], *edit.removed[:50]])[:each]
        for edit in exchange.edits[:60]
    )


def _written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path))
    return next(("\n".join(edit.added[:40]) for edit in plans if not edit.removed), "")
