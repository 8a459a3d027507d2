"""Every sentence that could stand in a memory, scored for saying what was done and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.distillers import _cues as cues
from gitmem.distillers._prose import Sentence, sentences
from gitmem.distillers._words import share, terms, width
from gitmem.distillers.base import Source
from gitmem.model import Exchange

_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_PLAN_PREFIX = re.compile(
    r"^(?:\w+ )?plan\s*[:—-]\s*|^[A-Z]+-\d+:\s*|(?: implementation)? plan$", re.I
)
_COMMIT_PREFIX = re.compile(r"^(?:[a-z]+(?:\([^)]*\))?!?|[A-Z]+-\d+):\s*")
_PLAN_FILE = re.compile(r"(?:^|/)plans?/.*\.md$")
_SAMPLED_CHARACTERS = 6_000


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
        self._asked = cues.subject_terms(self._prompt[:1500])
        self._written = terms(_edited_text(exchange))
        self._said = self._asked | terms(
            " ".join([*exchange.steering, exchange.plan[:1500], *exchange.replies[-2:]])[:4000]
        )
        self._leans_back = not exchange.plan and (
            len(self._asked) < 3
            or (len(self._asked) < 9 and bool(cues.POINTER.search(self._prompt)))
        )

    def all(self) -> Iterator[Candidate]:
        exchange = self._exchange
        yield from self._user(self._prompt, what=2.6, why=1.3, origin="user")
        for text in exchange.steering[:6]:
            yield from self._user(text, what=1.2, why=0.8, origin="steering")
        yield from self._plan(exchange.plan, 0.0)
        yield from self._commits()
        yield from self._replies()
        if exchange.edits:
            yield from self._earlier()

    def _candidate(
        self, text: str, sentence: Sentence, what: float, why: float, origin: str
    ) -> Candidate:
        """Add to the weight of a sentence's place what its own words earn."""
        if cues.BENEFIT.match(text) and origin != "user":
            what, why = what - 4, why + (0.3 if origin in ("commit", "reply") else -0.8)
        elif cues.REFERS_BACK.match(text):
            before = cues.without_filler(sentence.previous)
            stands = before and not (cues.REFERS_BACK.match(before) or cues.CHATTER.match(before))
            if stands and width(before + text) < 230:
                text, what = f"{cues.as_report(before)} {text}", what - 1.5
            else:
                what, why = what - 2.5, why - 1.8
        words = terms(text)
        subject = [word for word in words if not cues.is_routine(word)]
        size = width(text)
        quality = -1.1 * max(0, 3 - len(subject)) - max(0, size - 200) / 80
        quality -= 0.9 * text.endswith((":", "：")) + 1.0 * ("http" in text)
        if self._written:
            quality += 1.6 * share(frozenset(subject), self._written) - 0.8
        if len(subject) < 7 and cues.POINTER.search(text):
            what, why = what - 1.0, why - 0.4
        if cues.SIDE_SECTION.search(sentence.section) and sentence.kind != "heading":
            quality -= 1.0
        why += cues.reason_strength(text) + min(len(subject), 8) / 10 - 0.5
        if sentence.kind == "heading":
            why -= 1.0
        elif cues.REASON_SECTION.search(sentence.section):
            why += 0.9
        what += min(len(subject), 6) / 10 - max(0, size - 120) / 70
        return Candidate(text, words, what + quality, why + quality, origin)

    def _user(self, speech: str, what: float, why: float, origin: str) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(speech)[:14]):
            text, late = cues.without_filler(sentence.text), min(index, 6) * 0.12
            if not text:
                continue
            if request := cues.as_request(text):
                yield self._candidate(request, sentence, what + 0.3 - late, why - 0.6, origin)
            elif cues.is_question(text):
                fit = -0.7 if self._exchange.edits else 0.4
                yield self._candidate(text, sentence, what + fit - late, why - 0.9, origin)
            else:
                fit = 0.3 if cues.ACTION.match(text) else -0.6
                yield self._candidate(text, sentence, what + fit - late, why - late, origin)

    def _plan(self, plan: str, weight: float) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(plan)[:14]):
            text = cues.without_filler(sentence.text)
            if sentence.kind != "heading":
                why = 1.5 + weight - index * 0.15
                yield self._candidate(text, sentence, 1.0 + weight, why, "plan")
            elif index == 0:
                title = _PLAN_PREFIX.sub("", text)
                yield self._candidate(title, sentence, 4.2 + weight, -1.0, "plan")

    def _commits(self) -> Iterator[Candidate]:
        """A commit may hold other work too, so its sentences count as far as they echo this turn."""
        exchange = self._exchange
        own = [call.message for call in exchange.commit_calls if call.message]
        known = self._said | self._written
        for message in list(dict.fromkeys([*self._source.commit_messages, *own]))[:4]:
            subject, _, body = message.partition("\n")
            head = sentences(_COMMIT_PREFIX.sub("", subject))[:1]
            for index, sentence in enumerate([*head, *sentences(body, wrapped=True)[:12]]):
                words = cues.subject_terms(sentence.text)
                echo = (share(words, self._said) + share(words, known)) / 2 if exchange.edits else 1
                doubt = 4.0 * max(0.0, 0.75 - echo)
                if index < len(head):
                    what, why = 3.2, 0.0
                else:
                    what = 1.9 if cues.ACTION.match(sentence.text) else 0.5
                    why = (1.6 if sentence.kind == "prose" else 0.9) - index * 0.05
                text = cues.without_filler(sentence.text)
                yield self._candidate(text, sentence, what - doubt, why - doubt, "commit")

    def _replies(self) -> Iterator[Candidate]:
        replies = self._exchange.replies
        for position, reply in enumerate(replies):
            is_last = position == len(replies) - 1
            # Late in a long turn, the agent's troubles are mostly with its own attempts.
            detour = 0.0 if is_last else min(position, 5) * 0.3
            if not is_last and position > 5 and len(reply) < 400:
                continue
            for index, (text, sentence) in enumerate(_statements(reply, 24 if is_last else 10)):
                late = min(index, 10) * 0.08 + detour
                what = (2.5 if cues.ACTION.match(text) else 0.6) - late - 0.6 * (not is_last)
                why = 0.8 - late + share(self._asked, terms(text)) * 0.8
                if not self._exchange.edits:
                    what, why = what - 1.5, why + (1.5 if is_last and index == 0 else 0.0)
                yield self._candidate(text, sentence, what, why, "reply")

    def _earlier(self) -> Iterator[Candidate]:
        """The proposal that the user agreed to, and the problem that led to it."""
        picked = cues.choices(self._prompt) if len(self._asked) < 9 else set()
        weight = 0.0 if self._leans_back else -1.2
        if self._exchange.plan or (not self._leans_back and len(self._asked) > 12):
            return
        for earlier in reversed(self._source.earlier[-3:]):
            # Work that is already done has a memory of its own, with its own reason.
            is_done = bool(earlier.edits)
            found = [
                *self._user(user_text(earlier), 1.9 + weight - is_done, 1.2 + weight, "earlier"),
                *self._plan(earlier.plan or _written_plan(earlier), weight - 0.7),
                *self._proposal(earlier, picked, weight),
            ]
            for candidate in found:
                doubt = 3.0 * max(0.0, 0.6 - share(candidate.terms, self._said | self._written))
                yield candidate._replace(
                    what=candidate.what - doubt, why=candidate.why - doubt - 0.3 * is_done
                )
            if not self._leans_back:
                return
            weight, picked = weight - (0.5 if earlier.replies else 0.0), set()

    def _proposal(self, earlier: Exchange, picked: set[str], weight: float) -> Iterator[Candidate]:
        reply = max(earlier.replies[-2:], key=len, default="")
        for sentence in sentences(reply)[-3:]:
            offer = cues.as_request(cues.without_filler(sentence.text))
            if offer and cues.is_question(sentence.text) and " or " not in offer and not picked:
                yield self._candidate(offer, sentence, 2.6 + weight, weight, "earlier")
        statements = list(_statements(reply, 60))
        picked = picked & {sentence.item for _, sentence in statements}
        for text, sentence in statements:
            fit = 0.0
            if picked and sentence.item:
                fit = 1.0 if sentence.item in picked else -3.0
            what = (1.6 if cues.ACTION.match(text) else 0.7) + fit - bool(earlier.edits)
            yield self._candidate(text, sentence, what + weight, 0.8 + fit + weight, "earlier")


def _statements(reply: str, limit: int) -> Iterator[tuple[str, Sentence]]:
    """What an agent says about the code."""
    for sentence in sentences(reply)[:limit]:
        text = cues.without_filler(sentence.text)
        if width(text) > 14 and not cues.is_question(text) and not cues.CHATTER.match(text):
            yield cues.as_report(text), sentence


def _edited_text(exchange: Exchange) -> str:
    each = _SAMPLED_CHARACTERS // max(1, len(exchange.edits)) + 200
    return "\n".join(
        "\n".join([edit.path, *edit.added[:150], *edit.removed[:50]])[:each]
        for edit in exchange.edits[:60]
    )


def _written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path))
    return next(("\n".join(edit.added[:40]) for edit in plans if not edit.removed), "")
