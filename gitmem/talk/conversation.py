"""The passages that may explain an exchange: what was said, less what was refused or overruled."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmem.model import MAX_REASON, Choice, Exchange, Remark
from gitmem.talk import cues
from gitmem.talk.answers import answer_to, is_option, label_of, last_reply, user_text
from gitmem.talk.quotes import Quote, quote_of, quotes
from gitmem.talk.sentences import Label, Role, Sentence, subject_terms
from gitmem.text.patterns import lazy_pattern
from gitmem.text.sentences import capitalise, finish, shorten
from gitmem.text.why_lines import WhyLine, why_lines
from gitmem.text.words import terms

# How much of a prompt tells what it asks for, and of a remark what it disputes.
_OPENING_CHARACTERS = 300
_MIN_TERMS_OF_A_FINDING = 10
_PLAN_FILE = lazy_pattern(r"(?:^|/)plans?/.*\.md$")


class Conversation(NamedTuple):
    quotes: list[Quote]
    """Those of the exchange itself come first, and then those of the ones before it."""
    declared: list[tuple[WhyLine, Quote]]
    """The agent's `Why` lines about files that it changed."""
    overruled: list[Quote]
    """Causes that somebody later said were wrong."""


class Source(Struct, frozen=True, kw_only=True, dict=True):
    """A redacted exchange, and what helps to understand it."""

    exchange: Exchange
    earlier: tuple[Exchange, ...] = ()
    """The exchanges just before it in its session, oldest first."""
    later: tuple[Exchange, ...] = ()
    """The exchanges just after it, oldest first. They may take back what it said."""
    commit_messages: tuple[str, ...] = ()
    """The messages of the commits that its edits went into, without their trailers."""

    @cached_property
    def talk(self) -> Conversation:
        """What may be quoted about the exchange. Later turns are never quoted."""
        found = list(_of_exchange(self.exchange))
        turns = [self.exchange, *reversed(self.earlier)]
        for age, (following, before) in enumerate(pairwise(turns), 1):
            found += (quote._replace(age=age) for quote in _of_earlier(before, following))
        remarks = (remark for turn in (*turns, *self.later) for remark in turn.remarks())
        corrections = list(filter(_is_correction, remarks))

        lines = list(_why_lines(self.exchange))
        said = (*found, *(quote for _, quote in lines))
        overruled = [q for q in said if any(_overrules(each, q) for each in corrections)]
        declared = [(line, quote) for line, quote in lines if quote not in overruled]
        return Conversation([q for q in found if q not in overruled], declared, overruled)


def _said(text: str, role: Role, at: float, name: str = "") -> list[Quote]:
    return [quote._replace(at=at, name=name) for quote in quotes(text, role)]


def _of_exchange(exchange: Exchange) -> Iterator[Quote]:
    yield from _said(user_text(exchange), Role.USER, exchange.started_at)
    yield from _said(exchange.plan, Role.PLAN, exchange.started_at)
    yield from _of_choices(exchange.choices)
    summary, remarks = last_reply(exchange), exchange.remarks()[bool(exchange.prompt) :]
    edit_times = sorted(edit.at for edit in exchange.edits)
    for remark, following in zip_longest(remarks, remarks[1:]):
        at, name = remark.at, remark.name
        if remark.speaker == "agent" and following and following.speaker == "user":
            # A bare "continue" opens no exchange of its own, but it agrees as "yes" does.
            both = replace(exchange, replies=(remark.text,), prompt=following.text, plan="")
            if (answer := answer_to(both, both)).agrees and answer.offer and not answer.picked:
                yield quote_of([answer.offer], Role.SUMMARY)._replace(at=at)
        if remark.speaker == "user":
            yield from _said(remark.text, Role.USER, at)
        elif remark.speaker == "document":
            yield from _said(remark.text, Role.DOCUMENT, at, name)
        elif remark.speaker == "subagent" and remark is remarks[0] and not exchange.prompt:
            yield from _said(remark.text, Role.PLAN, at, name)  # Another agent set this task.
        elif remark.text == summary:
            said = _said(summary, Role.SUMMARY, at)
            yield from (quote for quote in said if not is_option(quote.sentences[0]))
        elif remark.speaker != "program":
            edits_before_next = bisect_left(edit_times, following.at if following else at)
            leads_to_edit = bisect_left(edit_times, at) < edits_before_next
            yield from _diagnoses(remark, exchange, leads_to_edit=leads_to_edit)


def _of_choices(choices: Sequence[Choice]) -> Iterator[Quote]:
    """Yield what the user typed, and the agent's description of each option that was picked."""
    for choice in choices:
        yield from _said(choice.answer, Role.USER, choice.at)
        for option in choice.options:
            if option.picked:
                label = finish(label_of(option))
                said = _said(option.description, Role.PLAN, choice.at)
                yield from (quote._replace(title=label) for quote in said)


def _diagnoses(remark: Remark, exchange: Exchange, *, leads_to_edit: bool) -> list[Quote]:
    """Return the reasons in something said midway. The rest is tactics, or the agent's slips.

    A finding that the agent acts on at once is the reason for that edit, however it is worded.
    """
    # This spares most remarks from being parsed.
    if not (leads_to_edit or cues.has("cause", remark.text) or cues.has("problem", remark.text)):
        return []
    found = []
    for quote in _said(remark.text, Role.PROGRESS, remark.at, remark.name):
        is_finding = "change" not in quote.labels and len(quote.terms) >= _MIN_TERMS_OF_A_FINDING
        if leads_to_edit and is_finding:
            # What it then says that it will do has the words of the code.
            labels = frozenset[Label]({*quote.labels, "reason"}) - {"tests"}
            found.append(quote._replace(labels=labels, terms=quote.terms | terms(remark.text)))
        elif quote.is_reason:
            found.append(quote)
    is_before_work = not exchange.edits or remark.at <= exchange.edits[0].at
    if is_before_work and cues.has("failing_check", exchange.prompt[:_OPENING_CHARACTERS]):
        return found
    return [quote for quote in found if not cues.has("own_mistake", quote.body)]


def _of_earlier(exchange: Exchange, following: Exchange) -> Iterator[Quote]:
    """Yield what the user said in an earlier exchange, and what they did not turn down."""
    answer = answer_to(exchange, following)
    yield from _said(user_text(exchange), Role.USER, exchange.started_at)
    yield from _of_choices(exchange.choices)
    if answer.refuses or cues.has("shrug", user_text(following)):
        return
    yield from _said(exchange.plan or _written_plan(exchange), Role.PLAN, exchange.started_at)

    removed = "\n".join(line for edit in following.edits for line in edit.removed)
    for quote in _said(last_reply(exchange), Role.SUMMARY, exchange.ended_at):
        first = quote.sentences[0]
        # A defence of some code is overruled when the user has that code changed.
        is_defence = "cause" in quote.labels and "problem" not in quote.labels
        is_undone = is_defence and not answer.agrees and any(n in removed for n in quote.names)
        is_passed_over = (first.item and answer.picked) or is_option(first)
        is_other_work = exchange.edits and "change" in first.labels
        if first.item in answer.picked or not (is_passed_over or is_undone or is_other_work):
            yield quote
    if answer.agrees and answer.offer and not answer.picked:
        yield quote_of([answer.offer], Role.SUMMARY)._replace(at=exchange.ended_at)


def _written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path) and not edit.removed)
    return next(("\n".join(edit.added) for edit in plans), "")


def _why_lines(exchange: Exchange) -> Iterator[tuple[WhyLine, Quote]]:
    paths = {edit.path for edit in exchange.edits}
    for remark in exchange.remarks() if paths else ():
        for line in why_lines(remark.text) if remark.speaker in ("agent", "subagent") else ():
            if any(map(line.names_file, paths)):
                text = finish(capitalise(shorten(line.text, MAX_REASON - 2)))
                sentence = Sentence(text, text, frozenset(("reason", "cause")), 0, "prose", "", "")
                yield line, quote_of([sentence], Role.SUMMARY)._replace(at=remark.at)


@lru_cache(maxsize=2048)  # A remark is weighed for each of the exchanges around it.
def _is_correction(remark: Remark) -> bool:
    """Return whether a remark says that something before it was wrong."""
    return remark.speaker in ("user", "agent") and (
        _retracts(remark) or cues.has("dispute", remark.text[:_OPENING_CHARACTERS])
    )


def _retracts(remark: Remark) -> bool:
    return cues.has("retraction", remark.text[:_OPENING_CHARACTERS].replace("\n", " "))


def _overrules(correction: Remark, quote: Quote) -> bool:
    """Return whether a correction came after a cause, and is about what that cause blames.

    An agent cannot take back the user's reason.
    """
    if quote.at >= correction.at or "cause" not in quote.labels:
        return False
    is_explicit, by_user = _retracts(correction), correction.speaker == "user"
    if quote.role in (Role.USER, Role.DOCUMENT) and not (by_user and is_explicit):
        return False
    causes = (sentence.text for sentence in quote.sentences if "cause" in sentence.labels)
    blamed = terms(" ".join(cues.after("cause", text) or text for text in causes))
    disputed = subject_terms(correction.text[:_OPENING_CHARACTERS])
    return len(blamed & disputed) >= (1 if is_explicit else 2)
