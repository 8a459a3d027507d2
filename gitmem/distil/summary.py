"""The text of a memory: what an exchange did or asked, and the best reason for it as a whole."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from gitmem.distil import statements
from gitmem.distil.base import Draft, Source
from gitmem.distil.compose import adds_to, in_reading_order
from gitmem.distil.details import specific_context
from gitmem.distil.passages import code_terms
from gitmem.distil.ranker import Change, Ranked, Ranker, fitted_weights
from gitmem.distil.rooms import rooms
from gitmem.distil.statements import Origin, Statement, user_text
from gitmem.model import Exchange
from gitmem.text import causes, cues
from gitmem.text.sentences import capitalise, finish, joined, sentences, shorten
from gitmem.text.words import share

MAX_CORE = 300

_MAX_QUESTION = 170
_MIN_ASKED_TERMS = 2
# In points of the ranker's score: how far a reason may lie below the best, and still be taken.
_MAX_SCORE_GAP = 2.0
# How much of a prompt, the edits and an answer is read to learn what they are about.
_OPENING_SENTENCES, _REQUEST_SENTENCES, _SAMPLED_CHARACTERS = 8, 3, 1500
_SAMPLED_EDITS, _SAMPLED_LINES, _ANSWER_SENTENCES = 60, 400, 12
# A commit may hold other work too. Its sentence is about this exchange if the exchange has this
# share of its terms.
_SHARE_OF_SUBJECT, _SHARE_OF_BODY = 0.7, 0.5
# The details get a few characters, and more for a long exchange: a memory must stay the shorter.
_MIN_DETAILS, _CHARACTERS_PER_DETAIL = 32, 150


def distil(source: Source) -> Draft | None:
    """Return the memory of an exchange, or None if it holds nothing worth remembering."""
    exchange = source.exchange
    has_plan = exchange.plan and not any(map(cues.REFUSAL.match, exchange.steering[-1:]))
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
    return Draft(
        exchange_core=core, specific_context=details, rooms=rooms(exchange, f"{core} {details}")
    )


def _continues_work(source: Source) -> bool:
    """Return whether an earlier exchange left edits uncommitted. Its memory tells of the commit."""
    since_commit = takewhile(lambda other: not other.commit_calls, reversed(source.earlier))
    return any(other.edits for other in since_commit)


def _only_commits_earlier_work(source: Source) -> bool:
    exchange = source.exchange
    has_message = any(call.message for call in exchange.commit_calls[:1])
    is_chore = statements.is_assent(exchange) and not exchange.edits
    return has_message and is_chore and _continues_work(source)


def _work(source: Source) -> str:
    """Return a headline with its reason."""
    exchange = source.exchange
    code = _edited_terms(exchange)
    said = _statements_about(source, code)
    # After a "yes", the user's request is that of the exchange before.
    oldest = 1 if statements.is_assent(exchange) else 0
    request = [s for s in said if s.origin is Origin.USER and s.age <= oldest]

    chosen = [_brief(headline) for headline in islice(_headlines(said, code, source), 1)]
    if chosen and chosen[0].origin is Origin.PLAN and not (exchange.edits or exchange.commit_calls):
        chosen = [chosen[0]._replace(text=f"Planned: {chosen[0].text}")]
    subject = frozenset[str]().union(*(s.terms for s in [*chosen, *request[:_REQUEST_SENTENCES]]))
    ranked = list(Ranker(said, fitted_weights()).rank(Change(subject, subject, code)))

    def add_one(candidates: Iterable[Statement]) -> None:
        chosen.extend([s for s in candidates if adds_to(s, chosen, MAX_CORE - 1)][:1])

    add_one([*(told for _, told in statements.told_reasons(exchange)), *_reasons(ranked)])
    # A user tells the symptom, and it is the agent who finds the cause.
    if not any(s.gives_cause or (s.is_reason and s.origin is not Origin.USER) for s in chosen):
        add_one(_reasons([entry for entry in ranked if entry.statement.origin is not Origin.USER]))
    if not any(statement.origin in (Origin.USER, Origin.PLAN) for statement in chosen):
        add_one(sorted(request, key=lambda statement: not statement.is_reason))
    # A reason may have none of the cue words, or be in a language that has none here.
    if len(chosen) < 2 and not any(statement.is_reason for statement in chosen):
        add_one(s for _, s, _ in ranked if not s.age and s.origin is not Origin.COMMIT)
    texts = (statement.text for statement in in_reading_order(chosen))
    return finish(shorten(joined(*texts), MAX_CORE - 1))


def _brief(headline: Statement) -> Statement:
    """Drop a long headline's last clauses, to leave room for the reason."""
    text = finish(shorten(headline.text, MAX_CORE // 2))
    is_kept_whole = headline.is_reason or text.endswith("…")
    return headline if is_kept_whole else headline._replace(text=text, terms=code_terms([text]))


def _reasons(ranked: Sequence[Ranked]) -> list[Statement]:
    """Return the good reasons. One that tells how things stood beats one more item of the work."""
    reasons = [e for e in ranked if e.statement.is_reason and not e.statement.is_title]
    good = [e.statement for e in reasons if e.score >= reasons[0].score - _MAX_SCORE_GAP]
    return sorted(good, key=lambda statement: bool(cues.ACTION.match(statement.text)))


def _statements_about(source: Source, code: frozenset[str]) -> list[Statement]:
    """Return an exchange's statements, and those of earlier ones and commits that are about it."""
    exchange = source.exchange
    said = statements.from_conversation(exchange, source.earlier if exchange.edits else ())
    known = code.union(*(statement.terms for statement in said if not statement.age))
    oldest = 1 if statements.is_assent(exchange) else 0
    # A diagnosis comes before the work. Later troubles are mostly with the agent's own attempts.
    begun = min((edit.at for edit in exchange.edits), default=math.inf)
    said = [s for s in said if s.origin is not Origin.PROGRESS or s.at <= begun]
    said = [s for s in said if s.age <= oldest or share(s.terms, known) >= _SHARE_OF_BODY]
    for message in (*source.commit_messages, *(call.message for call in exchange.commit_calls)):
        for statement in statements.from_commit(message):
            needed = _SHARE_OF_SUBJECT if statement.is_title else _SHARE_OF_BODY
            if not exchange.edits or share(statement.terms - cues.ROUTINE, known) >= needed:
                said.append(statement)
    return said


def _headlines(
    said: Sequence[Statement], code: frozenset[str], source: Source
) -> Iterator[Statement]:
    """Yield the statements that could name the work, the most direct first."""
    own = [statement for statement in said if not statement.age]
    from_user = [s for s in own if s.origin is Origin.USER and not cues.is_question(s.text)]
    yield from (s for s in own if s.is_title and s.origin is Origin.PLAN)
    yield from (s for s in from_user if cues.ACTION.match(s.text))
    if statements.is_assent(source.exchange):
        yield from (s for s in said if s.is_title and s.age == 1)
    if not _continues_work(source):
        yield from (s for s in own if s.is_title)
    # A request in other words, or in another language, still shares some with the code.
    yield from (s for s in from_user if s.terms & code and not s.is_reason)
    yield from (s for s in own if s.origin is Origin.SUMMARY and cues.ACTION.match(s.text))
    yield from (s for s in own if s.sentence.kind != "bullet" and s.origin is not Origin.PROGRESS)


def _discussion(exchange: Exchange) -> str:
    """Return the question with its answer, or "" for a chore."""
    prompt = "\n".join([user_text(exchange), *exchange.steering])
    asked = cues.subject_terms(prompt[:_SAMPLED_CHARACTERS])
    reply = exchange.replies[-1] if exchange.replies else ""
    said = statements.from_text(reply, Origin.SUMMARY, _ANSWER_SENTENCES)
    answers = [statement for statement in said if statement.sentence.kind != "heading"]
    ranked = list(Ranker(answers, fitted_weights()).rank(Change(asked, asked, asked)))
    reasons = [entry.statement for entry in ranked if entry.statement.is_reason]
    if len(asked) < _MIN_ASKED_TERMS:
        return finish(shorten(reasons[0].text, MAX_CORE - 1)) if reasons else ""

    question = _question(prompt)
    if not reply and not causes.holds_reason(question):
        return ""
    room = MAX_CORE - len(question) - 2
    opening = [s for s in answers[:1] if s.position <= 1]
    candidates = [*opening, *reasons, *(entry.statement for entry in ranked)]
    return joined(question, _first_whole((s.text for s in candidates), room)).strip()


def _question(prompt: str) -> str:
    """Return what was asked, as it was put: "can we?" must not read as something that was done."""
    said = (
        cues.without_filler(sentence.text) for sentence in sentences(prompt, _OPENING_SENTENCES)
    )
    texts = [text for text in said if len(cues.subject_terms(text)) >= _MIN_ASKED_TERMS]
    texts.sort(key=lambda text: not cues.is_question(text))
    cut = finish(shorten(texts[0], _MAX_QUESTION)) if texts else ""
    return capitalise(_first_whole(texts, _MAX_QUESTION) or cut)


def _first_whole(texts: Iterable[str], limit: int) -> str:
    """Return the first sentence that fits without being cut in mid-clause, or else ""."""
    fitted = (finish(shorten(text, limit - 1)) for text in texts if not cues.is_fragment(text))
    return next((text for text in fitted if not text.endswith("…")), "")


def _edited_terms(exchange: Exchange) -> frozenset[str]:
    edits = exchange.edits[:_SAMPLED_EDITS]
    each = _SAMPLED_LINES // max(len(edits), 1)
    return code_terms(line for e in edits for line in (e.path, *e.added[:each], *e.removed[:each]))


def _terse_request(exchange: Exchange) -> str:
    """Return a prompt such as "Add thumbnails" if the edits mention its subject, or else ""."""
    said = [cues.without_filler(sentence.text) for sentence in sentences(user_text(exchange), 2)]
    if len(said) != 1:
        return ""
    request = cues.as_request(said[0]) or said[0]
    is_order = cues.ACTION.match(request) and not cues.is_question(request)
    if is_order and cues.subject_terms(request) & _edited_terms(exchange):
        return finish(shorten(capitalise(request), MAX_CORE - 1))
    return ""


def _bare_facts(exchange: Exchange) -> str:
    """Return what can be told of work about which nothing was said."""
    if files := ", ".join(dict.fromkeys(edit.path for edit in exchange.edits)):
        return finish(shorten(f"Changed {files}", MAX_CORE // 2))
    for call in exchange.commit_calls:
        subject = call.message.partition("\n")[0] or f"Committed {call.commit}"
        return finish(shorten(subject, MAX_CORE - 1))
    return ""
