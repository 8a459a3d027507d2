"""Every sentence that could stand in a memory, with the points for where it was said."""

import re
from collections.abc import Iterator

from gitmem.distillers import _speech as speech
from gitmem.distillers._prose import Sentence, capitalise, sentence_case, sentences, unquoted
from gitmem.distillers._reasons import may_hold_reason, states_problem
from gitmem.distillers._scoring import (
    CLEAR_CUE,
    GOOD_REASON,
    STRONG_REASON,
    Candidate,
    Origin,
    Scorer,
)
from gitmem.distillers._words import echo, name_terms, share, terms, width
from gitmem.distillers.base import Source
from gitmem.model import Exchange

_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_PLAN_PREFIX = re.compile(
    r"^(?:\w+ )?plan\s*[:—-]\s*|^[A-Z]+-\d+:\s*|(?: implementation)? plan$", re.I
)
_COMMIT_PREFIX = re.compile(r"^(?:[a-z]+(?:\([^)]*\))?!?|[A-Z]+-\d+):\s*")
_REFUSAL = re.compile(r"\W*(?:no|nope|nah|don'?t|instead)\b", re.I)
_PLAN_FILE = re.compile(r"(?:^|/)plans?/.*\.md$")
_SAMPLED_CHARACTERS = 4_000
_SHORT_EXCHANGE = 900
_FULL_ANSWER = 400
"""After a last reply this long, the ones before it were only steps on the way."""


def user_text(exchange: Exchange) -> str:
    return unquoted(_COMMAND.sub("", exchange.prompt))


def candidates(source: Source) -> list[Candidate]:
    gatherer = _Gatherer(source)
    own = list(gatherer.own())
    if not source.exchange.edits:
        return own
    reasons = (c.why for c in own if c.cue >= CLEAR_CUE or c.origin is Origin.PLAN)
    return [*own, *gatherer.earlier(max(reasons, default=0.0))]


class _Gatherer:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._exchange = exchange = source.exchange
        self._prompt = user_text(exchange)
        self._asked = speech.subject_terms(self._prompt[:1500])
        self._written = name_terms(_edited_text(exchange))
        talk = " ".join([*exchange.steering, exchange.plan[:1500], *exchange.replies[-2:]])
        self._said = self._asked | terms(talk[:3000] if exchange.edits else "")
        self._score = Scorer(self._asked, self._written)
        self._known = self._said | self._written
        self._asked_about_tools = bool(speech.TOOLING.search(self._prompt[:600]))
        self._leans_back = not exchange.plan and (
            len(self._asked) < 3
            or (len(self._asked) < 9 and bool(speech.POINTER.search(self._prompt)))
        )

    def own(self) -> Iterator[Candidate]:
        exchange = self._exchange
        yield from self._user(self._prompt, what=2.7, why=1.8, origin=Origin.PROMPT)
        for text in exchange.steering[:6]:
            yield from self._user(text, what=1.2, why=0.8, origin=Origin.STEERING)
        yield from self._plan(exchange.plan, 0.0)
        yield from self._commits()
        # After "commit this", the message says it all.
        if exchange.edits or self._asked or not any(c.message for c in exchange.commit_calls):
            yield from self._replies()

    def earlier(self, best_reason: float) -> Iterator[Candidate]:
        """Only as far as the exchange does not explain itself."""
        if best_reason >= STRONG_REASON + self._leans_back:
            return
        if self._leans_back or (len(self._asked) <= 9 and not self._exchange.plan):
            yield from self._agreed()
        if self._leans_back and self._source.earlier:
            yield from self._short_agreement(self._source.earlier[-1])
        if best_reason < GOOD_REASON:
            yield from self._motives()

    def _user(self, said: str, what: float, why: float, origin: Origin) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(said, 12, sieve=may_hold_reason, unsieved=4)):
            if text := speech.without_filler(sentence.text):
                late = min(index, 6) * 0.12
                text, as_what, as_why = _worded(text, late, changed=bool(self._exchange.edits))
                yield self._score(text, sentence, what + as_what - late, why + as_why, origin)

    def _plan(self, plan: str, weight: float) -> Iterator[Candidate]:
        for index, sentence in enumerate(sentences(plan, 14, sieve=may_hold_reason, unsieved=8)):
            text = speech.without_filler(sentence.text)
            if sentence.kind != "heading":
                why = 1.9 + weight - index * 0.2
                text = speech.without_colon(text) if index <= 2 else text
                yield self._score(text, sentence, 1.0 + weight, why, Origin.PLAN)
            elif index == 0:
                title = sentence_case(_PLAN_PREFIX.sub("", text), plan.partition("\n")[2])
                yield self._score(title, sentence, 4.7 + weight, -1.0, Origin.PLAN)

    def _commits(self) -> Iterator[Candidate]:
        """A commit may hold other work too, so a sentence counts as far as it echoes this turn."""
        exchange = self._exchange
        own = [call.message for call in exchange.commit_calls if call.message]
        by_subject = {text.partition("\n")[0]: text for text in self._source.commit_messages}
        for text in own:
            by_subject.setdefault(text.partition("\n")[0], text)
        messages = list(by_subject.values())
        for message in messages[:4]:
            if exchange.edits and message.startswith(("Merge ", "fixup! ", "squash! ")):
                continue
            subject, _, body = message.partition("\n")
            head = sentences(capitalise(_COMMIT_PREFIX.sub("", subject)), 1)
            is_about_this = share(speech.subject_terms(subject), self._known) >= 0.75
            rest = sentences(body, 10, wrapped=True, sieve=may_hold_reason, unsieved=4)
            for index, sentence in enumerate([*head, *rest]):
                origin = Origin.COMMIT
                words = speech.subject_terms(sentence.text)
                shared = (share(words, self._said) + share(words, self._known)) / 2
                doubt = 4.0 * max(0.0, 0.75 - shared) if exchange.edits else 0.0
                if index < len(head):
                    # The subject of the only commit at least names the wider work.
                    what, why, doubt = 3.3, 0.0, min(doubt, 0.8 * len(messages))
                    if self._continues(words):
                        what, origin = 2.0, Origin.WIDER_WORK
                else:
                    what = 1.9 if speech.ACTION.match(sentence.text) else 0.5
                    why = (1.9 if sentence.kind == "prose" else 0.9) - index * 0.05
                    # The reason for a commit is that of the exchange which its subject describes.
                    if sentence.kind == "prose" and is_about_this:
                        doubt = min(doubt, 0.6) - 0.6 * (index == 1)
                text = speech.as_report(speech.without_filler(sentence.text))
                text = speech.without_colon(text) if index == 1 else text
                yield self._score(text, sentence, what - doubt, why - doubt, origin)

    def _continues(self, subject: frozenset[str]) -> bool:
        """Whether an earlier exchange, not yet committed, has the better claim to a subject."""
        if not self._exchange.edits or self._exchange.plan:
            return False
        for earlier in reversed(self._source.earlier):
            if earlier.commit_calls:
                break
            if earlier.edits and not _written_plan(earlier):
                asked = terms(f"{earlier.prompt[:600]} {earlier.plan[:600]}")
                if share(subject, asked) >= share(subject, self._asked):
                    return True
        return False

    def _replies(self) -> Iterator[Candidate]:
        replies, is_discussion = self._exchange.replies, not self._exchange.edits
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
            for index, (text, sentence) in enumerate(_statements(reply, limit, unsieved)):
                late = min(index, 10) * 0.08 + detour
                what, why, origin = -0.5, 0.8, Origin.SUMMARY if is_last else Origin.REPLY
                if not is_discussion:
                    what = (2.2 if speech.ACTION.match(text) else 0.6) - 0.6 * (not is_last)
                    if not self._asked_about_tools and speech.MISHAP.search(text):
                        what, why = what - 1.5, why - 2.3
                    elif not is_last and not states_problem(text):
                        why -= 0.8  # On the way, only a diagnosis counts; the rest is tactics.
                elif is_last and index == 0 and sentence.kind != "heading":
                    why, origin = 2.6, Origin.ANSWER
                yield self._score(text, sentence, what - late, why - late, origin)

    def _motives(self) -> Iterator[Candidate]:
        """What the user complained of or wished for earlier, or planned, in this work's words."""
        for age, earlier in enumerate(reversed(self._source.earlier)):
            plan = earlier.plan or _written_plan(earlier)
            for said, origin in ((user_text(earlier), Origin.EARLIER_PROMPT), (plan, Origin.PLAN)):
                for sentence in sentences(said, 8, sieve=may_hold_reason):
                    text = speech.without_filler(sentence.text)
                    text = speech.as_complaint(text) or speech.as_request(text) or text
                    if len(words := speech.subject_terms(text)) >= 3:
                        doubt = (4.0 + age) * max(0.0, 0.7 - echo(words, self._known)) + 0.15 * age
                        why = 1.3 - doubt - 0.5 * speech.is_question(text)
                        yield self._score(text, sentence, -2.0, why, origin)

    def _agreed(self) -> Iterator[Candidate]:
        """The proposal that the user agreed to, and the problem that led to it."""
        picked = speech.choices(self._prompt) if len(self._asked) < 9 else set()
        weight = 0.0 if self._leans_back else -1.5
        for earlier in reversed(self._source.earlier):
            # Work that is already done has a memory of its own, with its own reason.
            is_done = bool(earlier.edits)
            is_offered = not is_done or earlier is self._source.earlier[-1]
            found = [
                *self._user(
                    user_text(earlier), 1.9 + weight - is_done, 1.8 + weight, Origin.EARLIER_PROMPT
                ),
                *self._plan(earlier.plan or _written_plan(earlier), weight - 0.9),
                *(self._proposal(earlier, picked, weight) if is_offered else ()),
            ]
            for candidate in found:
                doubt = 2.4 * max(0.0, 0.6 - echo(candidate.terms, self._known))
                yield candidate._replace(
                    what=candidate.what - doubt, why=candidate.why - doubt - 0.3 * is_done
                )
            if not self._leans_back or (weight < -0.9 and len(user_text(earlier)) > 80):
                return
            weight, picked = weight - (0.5 if earlier.replies else 0.0), set()

    def _short_agreement(self, earlier: Exchange) -> Iterator[Candidate]:
        """A yes to a short answer is about all of it, whatever words the code then uses."""
        reply = earlier.replies[-1] if earlier.replies else ""
        if earlier.edits or len(earlier.prompt + reply) > _SHORT_EXCHANGE:
            return
        statements = list(_statements(reply, 8, unsieved=8))
        picked = speech.choices(self._prompt)
        proposals = [entry for entry in statements if entry[1].item in picked]
        proposals = proposals or [e for e in _offers(reply) if speech.subject_terms(e[0])]
        if len(proposals) != 1 or len(self._asked) > 1 or _REFUSAL.match(self._prompt):
            return
        yield self._score(*proposals[0], 0, 0, Origin.PROPOSAL)
        for candidate in self._user(user_text(earlier), 0, 0, Origin.EARLIER_PROMPT):
            if len(candidate.terms - speech.ROUTINE) >= 2:
                yield candidate._replace(origin=Origin.SYMPTOM)
        for index, (text, sentence) in enumerate(statements):
            if sentence.kind == "prose" and not speech.as_proposal(text):
                yield self._score(text, sentence, 0, -0.7 * index, Origin.DIAGNOSIS)

    def _proposal(self, earlier: Exchange, picked: set[str], weight: float) -> Iterator[Candidate]:
        reply = max(earlier.replies[-2:], key=len, default="")
        for offer, sentence in () if picked else _offers(reply):
            yield self._score(offer, sentence, 2.6 + weight, weight, Origin.EARLIER_REPLY)
        limit = 60 if picked else 8 if earlier.edits else 20
        unsieved = limit if picked else 6 if weight == 0 and not earlier.edits else 0
        statements = list(_statements(reply, limit, unsieved))
        picked = picked & {sentence.item for _, sentence in statements}
        for text, sentence in statements:
            if picked and sentence.item and sentence.item not in picked:
                continue
            fit = float(sentence.item in picked)
            what = (1.6 if speech.ACTION.match(text) else 0.7) + fit - bool(earlier.edits)
            why = 0.8 + fit - 0.6 * bool(earlier.edits)
            yield self._score(text, sentence, what + weight, why + weight, Origin.EARLIER_REPLY)


def _offers(reply: str) -> Iterator[tuple[str, Sentence]]:
    """What an agent's last paragraph offers to do."""
    for sentence in sentences(reply.rpartition("\n")[2], 4):
        text = speech.without_filler(sentence.text)
        is_asked = speech.is_question(text) and " or " not in text
        if offer := speech.as_request(text) if is_asked else speech.as_proposal(text):
            yield offer, sentence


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


def _statements(reply: str, limit: int, unsieved: int) -> Iterator[tuple[str, Sentence]]:
    """What an agent says about the code: at first anything, and then only what may be a reason."""
    for sentence in sentences(reply, limit, sieve=may_hold_reason, unsieved=unsieved):
        text = speech.without_filler(sentence.text)
        if width(text) > 14 and not speech.is_question(text) and not speech.CHATTER.match(text):
            text = speech.as_report(text)
            yield speech.as_statement(text) if sentence.kind != "prose" else text, sentence


def _edited_text(exchange: Exchange) -> str:
    each = _SAMPLED_CHARACTERS // max(1, len(exchange.edits)) + 200
    return "\n".join(
        "\n".join([edit.path, *edit.added[:150], *edit.removed[:50]])[:each]
        for edit in exchange.edits[:60]
    )


def _written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path))
    return next(("\n".join(edit.added[:40]) for edit in plans if not edit.removed), "")
