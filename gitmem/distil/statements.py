"""The sentences that may be quoted about an exchange: whole, and no offer or process talk."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from gitmem.distil.passages import code_terms
from gitmem.model import MAX_REASON, Exchange, Remark
from gitmem.text import causes, cues
from gitmem.text.patterns import lazy_pattern
from gitmem.text.sentences import (
    Sentence,
    capitalise,
    finish,
    joined,
    sentence_case,
    sentences,
    shorten,
    unquoted,
)
from gitmem.text.why_lines import WhyLine, why_lines
from gitmem.text.words import width
from gitmem.text.wrappers import without_wrappers

# How much of a text is read, and how much of a prompt tells what it asks for.
_MAX_SENTENCES = 120
_OPENING_CHARACTERS = 300
# Counts of the terms that name a subject: in a sentence that is worth quoting, in a prompt that
# only agrees, and in one whose numbers can be taken for a choice among options.
_MIN_SUBJECT_TERMS = 2
_MAX_TERMS_OF_ASSENT = 2
_MAX_TERMS_OF_A_CHOICE = 8

_SLASH_COMMAND = lazy_pattern(r"\A/[\w:-]+(?:\s+|\Z)")
_COMMIT_TAG = lazy_pattern(
    r"^(?:(?i:feat|fix|docs|chore|refactor|test|perf|ci|build|style)(?:\([^)]*\))?!?|[A-Z]+-\d+):\s*"
    r"| \(#\d+\)$"
)
# A server's squash lists each commit's subject as a paragraph with a bullet, and then its body.
_SQUASHED_COMMIT = lazy_pattern(r"\n\n\* (?=.+(?:\n\n|\Z))")
_PLAN_TAG = lazy_pattern(
    r"^(?:\w+ )?plan\s*[:—-]\s*|^[A-Z]+-\d+:\s*|(?: implementation)? plan$", re.I
)
_PLAN_FILE = lazy_pattern(r"(?:^|/)plans?/.*\.md$")
_OPTION = lazy_pattern(r"\b(?:options?|approach(?:es)?|alternatives?|ways)\b|案")
_JOINT = lazy_pattern(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
_FILE_NAME = r"\w\.[a-z]{1,6}\b(?![(.])"
_OWN_LINE = lazy_pattern(r"Dropped:|Why [^\s:]+(?::\S+)?: ")
_GUESS = lazy_pattern(r"\bi (?:think|guess|reckon|feel|believe)\b", re.IGNORECASE)
_REPROACH = lazy_pattern(r"[,;:-] (?:so |and )?(?:why|can|could|should)\b|\bbecause\b")
_ABOUT_TOOLS = lazy_pattern(
    r"lint|build|compil|\bci\b|test.* fail|fail.* test|flaky|type ?check", re.IGNORECASE
)


class Origin(Enum):
    USER = auto()
    PLAN = auto()
    PROGRESS = auto()
    """What an agent says along the way."""
    SUMMARY = auto()
    """The last reply of a turn."""
    COMMIT = auto()


class Statement(NamedTuple):
    """A sentence as it would be quoted, with the one before it if it needs that."""

    text: str
    terms: frozenset[str]
    origin: Origin
    sentence: Sentence
    position: int
    """Of the sentence in its text."""
    is_reason: bool
    """Whether it reads as a reason, and not only as an account of what was done."""
    gives_cause: bool
    tells_problem: bool = False
    is_title: bool = False
    """A commit's subject, a plan's title, or an offer that the user accepted."""
    at: float = 0
    age: int = 0
    """How many exchanges back it was said."""

    @property
    def names(self) -> frozenset[str]:
        """The identifiers of several words that it mentions."""
        return _names_in(self.text)


@lru_cache(maxsize=1024)
def _names_in(text: str) -> frozenset[str]:
    return frozenset(word for word in re.findall(r"\w+", text, re.ASCII) if _JOINT.search(word))


def user_text(exchange: Exchange) -> str:
    """Return the prompt without a slash command. Older journals still hold wrappers too."""
    return _SLASH_COMMAND.sub("", without_wrappers(exchange.prompt))


def is_assent(exchange: Exchange) -> bool:
    """Return whether the prompt names no subject of its own, like "yes, do it"."""
    prompt = user_text(exchange)
    is_bare = len(cues.subject_terms(prompt)) <= _MAX_TERMS_OF_ASSENT
    return is_bare and not exchange.plan and not cues.REFUSAL.match(prompt)


def from_conversation(exchange: Exchange, earlier: Sequence[Exchange]) -> list[Statement]:
    """Return the statements of an exchange, and then those of the ones before it."""
    found = list(_from_exchange(exchange))
    following = exchange
    for age, other in enumerate(reversed(earlier), 1):
        found += (s._replace(age=age) for s in _from_earlier(other, following))
        following = other
    return found


def told_reasons(exchange: Exchange) -> list[tuple[WhyLine, Statement]]:
    """Return the agent's `Why` lines about files that it changed, each as a statement too."""
    said = (remark.text for remark in exchange.remarks() if remark.speaker != "user")
    paths = {edit.path for edit in exchange.edits}
    found = []
    for line in chain.from_iterable(map(why_lines, said)):
        if any(map(line.names_file, paths)):
            text = finish(capitalise(shorten(line.text, MAX_REASON - 1)))
            sentence = Sentence(text, "why", "", "", "prose")
            words = code_terms([text])
            statement = Statement(text, words, Origin.SUMMARY, sentence, 0, True, gives_cause=True)
            found.append((line, statement))
    return found


@lru_cache(maxsize=256)
def from_commit(message: str) -> tuple[Statement, ...]:
    """Return the statements of a commit message."""
    if message.startswith(("Merge ", "fixup! ", "squash! ")):
        return ()
    subject, _, body = message.partition("\n")
    return from_text(f"{subject}\n\n{body}", Origin.COMMIT)


@lru_cache(maxsize=16)
def without_test_commits(message: str) -> str:
    """Return a squash's message without those of its commits that only changed tests."""
    subject, *commits = _SQUASHED_COMMIT.split(message)
    if not commits or cues.ONLY_CHANGES_TESTS.match(subject.partition("\n")[0]):
        return message
    kept = (c for c in commits if not cues.ONLY_CHANGES_TESTS.match(c.partition("\n")[0]))
    return "\n\n* ".join([subject, *kept])


@lru_cache(maxsize=256)
def from_text(text: str, origin: Origin, limit: int = _MAX_SENTENCES) -> tuple[Statement, ...]:
    """Return the statements of one prompt, plan, reply or message, from its first sentences."""
    found = sentences(text, limit, wrapped=origin is Origin.COMMIT)
    statements = []
    # Whatever stood before "I was wrong" in its paragraph no longer holds.
    retracted = _retracted(found) if _retracts(text) else set()
    for position, sentence in enumerate(found):
        if position in retracted:
            continue
        is_title = position == 0 and (
            origin is Origin.COMMIT or (origin is Origin.PLAN and sentence.kind == "heading")
        )
        if is_title and origin is Origin.PLAN:
            title = sentence_case(_PLAN_TAG.sub("", sentence.text), text.partition("\n")[2])
            sentence = sentence._replace(text=title)
        elif not is_title and causes.announces_side_matters(sentence.section):
            continue
        words = _quotable(sentence, origin)
        if words and cues.REFERS_BACK.match(words) and not is_title:
            words = _with_antecedent(words, sentence, origin, position)
        if statement := _statement(words, sentence, origin, position, is_title=is_title):
            statements.append(statement)
    return tuple(statements)


def _retracts(text: str) -> bool:
    return causes.RETRACTION.occur(causes.searchable(text).replace("\n", " "))


def _retracted(found: Sequence[Sentence]) -> set[int]:
    """Return the positions of the sentences that a later one in their paragraph takes back."""
    positions: set[int] = set()
    start = 0
    for position, sentence in enumerate(found):
        start = start if sentence.previous else position
        if _retracts(sentence.text):
            gives_new_cause = causes.CAUSE.occur(causes.searchable(sentence.text))
            positions.update(range(start, position + (not gives_new_cause)))
    return positions


def _from_exchange(exchange: Exchange) -> Iterator[Statement]:
    yield from from_text(unquoted(user_text(exchange)), Origin.USER)
    yield from from_text(exchange.plan, Origin.PLAN)
    # The very last reply may be only "Pushed.", or `Why` lines.
    summary = next((r for r in reversed(exchange.replies[-2:]) if from_text(r, Origin.SUMMARY)), "")
    groups: list[list[Statement]] = []
    for remark in exchange.remarks()[bool(exchange.prompt) :]:
        if remark.speaker == "user":
            found: Sequence[Statement] = from_text(remark.text, Origin.USER)
        elif remark.text == summary:
            found = [s for s in from_text(summary, Origin.SUMMARY) if not _is_option(s)]
        else:
            found = _diagnoses(remark, exchange)
        if groups and groups[-1][0].origin is Origin.PROGRESS and _retracts(remark.text):
            groups.pop()
        if found:
            groups.append([statement._replace(at=remark.at) for statement in found])
    yield from chain.from_iterable(groups)


def _is_option(statement: Statement) -> bool:
    """Return whether a statement is one of several ways that the user may choose from."""
    sentence = statement.sentence
    is_entry = sentence.item or sentence.kind == "bullet"
    return bool(is_entry and _OPTION.search(sentence.section))


def _diagnoses(remark: Remark, exchange: Exchange) -> list[Statement]:
    """Return the reasons in something said midway. The rest is tactics, or the agent's slips."""
    if not causes.holds_reason(remark.text.replace("\n", " ")):
        return []
    found = [s for s in from_text(remark.text, Origin.PROGRESS) if s.is_reason]
    is_before_work = not exchange.edits or remark.at <= exchange.edits[0].at
    if is_before_work and _ABOUT_TOOLS.search(user_text(exchange)[:_OPENING_CHARACTERS]):
        return found  # The failing test or build is what the user asked about.
    return [statement for statement in found if not cues.OWN_MISTAKE.search(statement.text)]


def _from_earlier(exchange: Exchange, following: Exchange) -> Iterator[Statement]:
    """Yield what the user said in an earlier exchange, and what they did not turn down."""
    for statement in from_text(unquoted(user_text(exchange)), Origin.USER):
        # "Can we do that?" was only a question, unless it was done or agreed on.
        is_open = cues.is_question(statement.sentence.text) and not statement.is_reason
        if exchange.edits or is_assent(following) or not is_open:
            yield statement
    answer = user_text(following)
    if cues.REFUSAL.match(answer) or any(map(_retracts, (answer, *following.replies[:1]))):
        return
    yield from from_text(exchange.plan or _written_plan(exchange), Origin.PLAN)

    reply = max(exchange.replies[-2:], key=len, default="")
    statements = from_text(reply, Origin.SUMMARY)
    is_short = len(cues.subject_terms(answer)) <= _MAX_TERMS_OF_A_CHOICE
    picked = cues.choices(answer) & {s.sentence.item for s in statements} if is_short else set()
    removed = "\n".join(line for edit in following.edits for line in edit.removed)
    is_taken_up = is_assent(following) or bool(picked)
    for statement in statements:
        item = statement.sentence.item
        # A defence of some code is overruled when the user has that code changed.
        is_defence = statement.gives_cause and not (statement.tells_problem or is_taken_up)
        is_overruled = is_defence and any(name in removed for name in statement.names)
        if item in picked or not ((item and picked) or _is_option(statement) or is_overruled):
            yield statement
    if is_assent(following) and not picked:
        yield from _sole_offer(reply)


def _sole_offer(reply: str) -> list[Statement]:
    """Return what a reply's last paragraph offers to do, unless it offers several things."""
    offers = []
    for sentence in sentences(reply.rpartition("\n")[2]):
        text = cues.without_filler(sentence.text)
        offer = cues.as_request(text) if cues.is_question(text) else cues.as_proposal(text)
        if offer and (statement := _statement(offer, sentence, Origin.SUMMARY, 0, is_title=True)):
            offers.append(statement)
    return offers if len(offers) == 1 and " or " not in offers[0].text else []


def _written_plan(exchange: Exchange) -> str:
    plans = (edit for edit in exchange.edits if _PLAN_FILE.search(edit.path) and not edit.removed)
    return next(("\n".join(edit.added) for edit in plans), "")


def _quotable(sentence: Sentence, origin: Origin) -> str:
    """Return a sentence without its filler, or "" if it says nothing about the code."""
    text = cues.without_filler(sentence.text)
    # Without its "I think", a guess would read as a fact.
    if guess := _GUESS.search(sentence.text, 0, len(sentence.text) - len(text)):
        text = sentence.text[guess.start() :]
    if origin is Origin.USER:
        text = cues.as_complaint(text) or cues.as_request(text) or text
        if (
            cues.SMALL_TALK.match(text)
            or (cues.is_question(text) and not _REPROACH.search(text))
            or (cues.ERRAND.match(text) and not causes.CAUSE.occur(causes.searchable(text)))
        ):
            return ""
    elif origin is Origin.COMMIT:
        text = _COMMIT_TAG.sub("", text)
    elif (
        cues.is_question(text)
        or cues.PROCESS_TALK.match(text)
        or cues.is_suggestion(text)
        or _OWN_LINE.match(text)
        # Such an entry only completes the line that led to its list.
        or (sentence.kind == "bullet" and sentence.text.startswith(("the ", "a ", "an ")))
        or (origin is Origin.PROGRESS and text.startswith("Now "))
    ):
        return ""
    else:
        text = cues.as_report(text)
    if cues.is_fragment(text):
        return ""
    return text if sentence.kind == "prose" else cues.as_statement(text)


def _with_antecedent(text: str, sentence: Sentence, origin: Origin, position: int) -> str:
    """Put the sentence before in front of one that refers to it. Return "" if that cannot be."""
    before = _quotable(sentence._replace(text=sentence.previous), origin)
    if before and not cues.REFERS_BACK.match(before):
        both = joined(finish(capitalise(before)), capitalise(text))
        if width(both) < MAX_REASON:
            return both
    if cues.without_filler(sentence.previous):
        return ""
    # At the start of a text, "this" can only mean the matter at hand.
    opens = position <= 1 and origin is not Origin.PROGRESS
    return text if opens or cues.BENEFIT.match(text) else ""


def _statement(
    text: str, sentence: Sentence, origin: Origin, position: int, *, is_title: bool
) -> Statement | None:
    # An agent's sentence that opens in lower case opens with a name from the code.
    if origin in (Origin.USER, Origin.COMMIT) or not text.startswith(sentence.text[:8]):
        text = capitalise(text)
    text = finish(shorten(text, MAX_REASON - 2))
    needed = 1 if is_title and origin is Origin.COMMIT else _MIN_SUBJECT_TERMS
    words = code_terms([text])
    if sum(not word.isdigit() for word in words - cues.ROUTINE) < needed or text.endswith("…"):
        return None
    lower = causes.searchable(text)
    cause = causes.CAUSE.occur(lower) and not cues.is_inventory(text)
    problem, is_motive = causes.PROBLEM.occur(lower), causes.MOTIVE.occur(lower)
    # In "log a warning when the read fails", the failure only describes the new code.
    if (problem or is_motive) and cues.ACTION.match(text) and not causes.PAST.occur(lower):
        problem = is_motive = False
    is_announced = causes.announces_reasons(sentence.section) and sentence.kind != "heading"
    is_reason = cause or problem or is_announced or is_motive
    is_file_list = cues.is_inventory(text) and len(re.findall(_FILE_NAME, text)) > 1
    if is_reason and (is_file_list or causes.REASSURANCE.occur(lower)):
        is_reason = cause = problem = False
    return Statement(text, words, origin, sentence, position, is_reason, cause, problem, is_title)
