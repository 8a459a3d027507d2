"""The text of a memory: what an exchange did or asked, and the best reason for it as a whole."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from gitmem.distil.details import specific_context
from gitmem.distil.passages import code_terms
from gitmem.distil.ranker import Change, Ranker
from gitmem.distil.rooms import rooms
from gitmem.model import Exchange, Room
from gitmem.talk import cues
from gitmem.talk.answers import is_assent, is_option, user_text
from gitmem.talk.conversation import Source
from gitmem.talk.quotes import Quote, quote_of, quotes
from gitmem.talk.sentences import ROUTINE, Role, read, subject_terms, without_filler
from gitmem.text.sentences import capitalise, finish, joined, shorten
from gitmem.text.words import share, width

MAX_CORE = 300

_MAX_QUESTION = 170
_MIN_ASKED_TERMS = 2
# How much of a prompt and of the edits is read to learn what they are about.
_OPENING_SENTENCES, _SAMPLED_CHARACTERS, _SAMPLED_EDITS, _SAMPLED_LINES = 8, 1500, 60, 400
# A passage adds nothing to a headline that has this share of its terms.
_SAID_ALREADY = 0.7
# A commit may hold other work too. Its sentence is about this exchange if the exchange has this
# share of its terms.
_SHARE_OF_SUBJECT, _SHARE_OF_BODY = 0.7, 0.5
# The details get a few characters, and more for a long exchange: a memory must stay the shorter.
_MIN_DETAILS, _CHARACTERS_PER_DETAIL = 32, 150


class Draft(NamedTuple):
    """The text of a memory. The caller adds its id, files, anchors and attribution."""

    exchange_core: str
    specific_context: str = ""
    rooms: tuple[Room, ...] = ()


def distil(source: Source) -> Draft | None:
    """Return the memory of an exchange, or None if it holds nothing worth remembering."""
    exchange = source.exchange
    has_plan = exchange.plan and not cues.has("refusal", "".join(exchange.steering[-1:]))
    if _only_commits_earlier_work(source):
        core = f"Committed: {_bare_facts(exchange)}"
    elif exchange.edits or exchange.commit_calls or has_plan or source.commit_messages:
        core = _work(source) or _terse_request(exchange) or _bare_facts(exchange)
    else:
        core = _discussion(exchange)
    if not core:
        return None
    spoken = sum(map(len, (exchange.prompt, exchange.plan, *exchange.replies)))
    details = specific_context(exchange, core, _MIN_DETAILS + spoken // _CHARACTERS_PER_DETAIL)
    return Draft(core, details, rooms(exchange, f"{core} {details}"))


def _continues_work(source: Source) -> bool:
    """Return whether an earlier exchange left edits uncommitted. Its memory tells of the commit."""
    since_commit = takewhile(lambda other: not other.commit_calls, reversed(source.earlier))
    return any(other.edits for other in since_commit)


def _only_commits_earlier_work(source: Source) -> bool:
    exchange = source.exchange
    has_message = any(call.message for call in exchange.commit_calls[:1])
    is_chore = is_assent(exchange) and not exchange.edits
    return has_message and is_chore and _continues_work(source)


def _work(source: Source) -> str:
    """Return a headline, and then one passage with its reason, as a commit's message would."""
    exchange, talk = source.exchange, source.talk
    code = _edited_terms(exchange)
    said = _quotes_about(source, talk.quotes, code)
    headline = next(_headlines(said, code, source), None)
    if not headline:
        declared = (quote.within(MAX_CORE) for _, quote in talk.declared)
        return next(declared, "") or _from_documents(talk.quotes, code)
    opening = _brief(headline)
    if headline.role is Role.PLAN and not (exchange.edits or exchange.commit_calls):
        opening = f"Planned: {opening}"

    requests = [quote for quote in said if quote.role is Role.USER and quote.age <= 1]
    subject = headline.terms.union(*(quote.terms for quote in requests[:1]))
    ranked = (entry.quote for entry in Ranker(said).rank(Change(subject, subject, code)))
    best = [quote for quote in ranked if quote.is_reason or _is_lead(quote)]
    best.sort(key=lambda q: (not q.is_reason, not _is_lead(q) or q.title != headline.body))
    for quote in (*(declared for _, declared in talk.declared), *best):
        if text := _sequel(quote, headline, MAX_CORE - width(opening) - 1):
            return joined(opening, text)
    return opening


def _from_documents(said: Sequence[Quote], code: frozenset[str]) -> str:
    """Return as many as fit of the reasons that a document, such as a plan, gives for the code."""
    reasons = (quote for quote in said if quote.role is Role.DOCUMENT and quote.is_reason)
    texts = (quote.within(MAX_CORE) for quote in reasons if len(quote.terms & code) > 1)
    return max((t for t in accumulate(texts, joined) if width(t) <= MAX_CORE), key=len, default="")


def _is_lead(quote: Quote) -> bool:
    """Return whether a passage is the opening prose of its text, which tells of all the work."""
    return not quote.position and quote.sentences[0].kind == "prose"


def _brief(headline: Quote) -> str:
    """Drop a long headline's last clauses, to leave room for the reason."""
    text = finish(shorten(headline.body, MAX_CORE // 2))
    is_kept_whole = headline.is_reason or text.endswith("…")
    return headline.within(MAX_CORE - len("Planned: ")) if is_kept_whole else text


def _sequel(quote: Quote, headline: Quote, room: int) -> str:
    """Return as much of a passage as can follow a headline; "" if it would add nothing."""
    rest = list(quote.sentences)
    if headline.sentences[0] in rest:
        place = rest.index(headline.sentences[0])
        rest = [s for s in rest[:place] if "reason" in s.labels] or rest[place + 1 :]
    if not any(subject_terms(sentence.text) for sentence in rest):
        return ""
    if "title" in quote.labels or (quote.age and not quote.is_reason):
        return ""
    has_label = quote.role is Role.PLAN and quote.title != headline.body  # As a picked option has.
    quote = quote_of(rest, quote.role, title=quote.title if has_label else "")
    is_news = share(quote.terms, headline.terms) < _SAID_ALREADY
    text = quote.text(room) if is_news and room > 1 else ""
    return "" if text.endswith("…") else text


def _quotes_about(source: Source, said: Sequence[Quote], code: frozenset[str]) -> list[Quote]:
    """Return an exchange's passages, and those of earlier ones and commits that are about it."""
    exchange = source.exchange
    own = (quote.terms for quote in said if not quote.age and quote.role is not Role.DOCUMENT)
    known = code.union(*own)
    # After a "yes", the user's request is that of the exchange before.
    oldest = 1 if is_assent(exchange) else 0
    # A diagnosis comes before the work. Later troubles are mostly with the agent's own attempts.
    begun = min((edit.at for edit in exchange.edits), default=math.inf)

    def is_about(quote: Quote) -> bool:
        if quote.role is Role.COMMIT:
            needed = _SHARE_OF_SUBJECT if "title" in quote.labels else _SHARE_OF_BODY
            return not exchange.edits or share(quote.terms - ROUTINE, known) >= needed
        if (quote.age and not exchange.edits) or (quote.role is Role.PROGRESS and quote.at > begun):
            return False
        is_near = quote.age <= oldest and quote.role is not Role.DOCUMENT
        return is_near or share(quote.terms, known) >= _SHARE_OF_BODY

    messages = (*source.commit_messages, *(call.message for call in exchange.commit_calls))
    committed = (quote for message in messages for quote in quotes(message, Role.COMMIT))
    return list(filter(is_about, (*said, *committed)))


def _headlines(said: Sequence[Quote], code: frozenset[str], source: Source) -> Iterator[Quote]:
    """Yield the sentences that could name the work, the most direct first."""

    def sentences(*roles: Role) -> Iterator[Quote]:
        own = (quote for quote in said if not quote.age and quote.role in roles)
        whole = (quote_of([s], q.role) for q in own for s in q.sentences)
        return (q for q in whole if "leans_back" not in q.labels and len(q.terms - ROUTINE) > 1)

    titles = [quote for quote in said if "title" in quote.labels]
    orders = [quote for quote in sentences(Role.USER) if "change" in quote.labels]
    yield from (quote for quote in titles if quote.role is Role.PLAN and not quote.age)
    clean = [quote for quote in orders if "chat" not in quote.labels]
    yield from (quote for quote in clean if quote.is_reason)
    yield from (
        q for q in sentences(Role.USER) if q.is_reason and any(t.terms < q.terms for t in titles)
    )
    if is_assent(source.exchange):
        yield from (quote for quote in titles if quote.age == 1)
    if not _continues_work(source):
        yield from (quote for quote in titles if not quote.age)
    yield from clean
    yield from orders
    # A request in other words, or in another language, still shares some with the code.
    asked = (q for q in sentences(Role.USER) if not cues.has("suggestion", q.body))
    requests = [quote for quote in asked if quote.terms & code and not quote.is_reason]
    yield from (quote for quote in requests if "chat" not in quote.labels)
    yield from (quote for quote in sentences(Role.SUMMARY) if "change" in quote.labels)
    yield from requests
    rest = sentences(Role.USER, Role.PLAN, Role.SUMMARY, Role.COMMIT)
    yield from (quote for quote in rest if quote.sentences[0].kind != "entry")
    yield from (quote_of(q.sentences[:1], q.role) for q in said if q.is_reason and q.age <= 1)


def _discussion(exchange: Exchange) -> str:
    """Return the question with its answer, or "" for a chore."""
    prompt = _first_lines("\n".join([user_text(exchange), *exchange.steering]).strip())
    asked = subject_terms(prompt)
    said = quotes(_first_lines("".join(exchange.replies[-1:])), Role.SUMMARY)
    answers = [quote for quote in said if not is_option(quote.sentences[0])]
    ranked = [e.quote for e in Ranker(answers).rank(Change(asked, asked, asked))]
    reasons = [quote for quote in ranked if quote.is_reason]
    if len(asked) < _MIN_ASKED_TERMS:
        return reasons[0].within(MAX_CORE) if reasons else ""
    if not exchange.replies and not any(quote.is_reason for quote in quotes(prompt, Role.USER)):
        return ""
    question = _question(prompt)
    opening = [quote for quote in answers[:1] if quote.sentences[0].paragraph <= 1]
    fitted = (q.within(MAX_CORE - width(question) - 1) for q in (*opening, *reasons, *ranked))
    return joined(question, next((text for text in fitted if not text.endswith("…")), "")).strip()


def _first_lines(text: str) -> str:
    """Return the whole lines with which a text opens. People and agents come to the point early."""
    end = text.find("\n", _SAMPLED_CHARACTERS)
    return text if end < 0 else text[:end]


def _question(prompt: str) -> str:
    """Return what was asked, as it was put: "can we?" must not read as something that was done."""
    said = (without_filler(s.said) for s in read(prompt, Role.USER)[:_OPENING_SENTENCES])
    texts = [text for text in said if len(subject_terms(text)) >= _MIN_ASKED_TERMS]
    fitted = [finish(shorten(text, _MAX_QUESTION - 1)) for text in texts]
    fitted.sort(key=lambda text: (text.endswith("…"), not text.endswith(("?", "？"))))
    return capitalise(fitted[0]) if fitted else ""


def _edited_terms(exchange: Exchange) -> frozenset[str]:
    edits = exchange.edits[:_SAMPLED_EDITS]
    each = _SAMPLED_LINES // max(len(edits), 1)
    return code_terms(line for e in edits for line in (e.path, *e.added[:each], *e.removed[:each]))


def _terse_request(exchange: Exchange) -> str:
    """Return a prompt such as "Add thumbnails" if the edits mention its subject, or else ""."""
    said = read(user_text(exchange), Role.USER)
    is_order = len(said) == 1 and "change" in said[0].labels
    if is_order and subject_terms(said[0].text) & _edited_terms(exchange):
        return finish(shorten(said[0].text, MAX_CORE - 1))
    return ""


def _bare_facts(exchange: Exchange) -> str:
    """Return what can be told of work about which nothing was said."""
    if files := ", ".join(dict.fromkeys(edit.path for edit in exchange.edits)):
        return finish(shorten(f"Changed {files}", MAX_CORE // 2))
    for call in exchange.commit_calls:
        subject = call.message.partition("\n")[0] or f"Committed {call.commit}"
        return finish(shorten(subject, MAX_CORE - 1))
    return ""
