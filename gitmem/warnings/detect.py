"""Finding the roads not taken in one exchange. Each needs evidence besides a turn of phrase."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from msgspec.structs import replace

from gitmem.fingerprint import DISTINCTIVE, line_hash, squeeze
from gitmem.model import MAX_WARNING, Choice, Dropped, Exchange, How, Option
from gitmem.talk import cues
from gitmem.talk.answers import answer_to, is_option, label_of, user_text
from gitmem.talk.conversation import Source
from gitmem.talk.sentences import Role, Sentence, read, subject_terms
from gitmem.text.sentences import capitalise, finish, shorten
from gitmem.text.topic import code_names
from gitmem.text.why_lines import dropped_lines
from gitmem.text.words import name_terms, share, terms
from gitmem.warnings.wording import first_clause, removals_in, warning

_MAX_DECLARED, _MAX_FOUND = 5, 3
_MAX_TYPED_CHARACTERS = 1500
"""A longer prompt is a pasted review, log or specification, and not the user's own word."""
_SAME_APPROACH = 0.6
"""The share of its terms by which an approach repeats an earlier one."""
_MOST_WORDS = 0.5
"""The share of a phrase's terms that code must have, to be what the phrase speaks of."""
_MAX_QUESTION, _MAX_CHOSEN = 140, 110
"""With these widths, what was chosen still fits after the approach and the question."""
_LEAD_IN_SENTENCES, _MIN_TERMS_OF_QUESTION = 2, 3
"""A sentence with fewer terms, such as "Two options:", does not say what they are for."""
_MAX_LINES = 4
_SAMPLED_LINES = 400


def find_dropped(source: Source) -> tuple[Dropped, ...]:
    """Return the exchange's `Dropped:` lines as they are, and then the surest other findings."""
    code = _Code(source.exchange)
    kept = list(islice(_declared(source.exchange, code), _MAX_DECLARED))
    found = chain(
        _rules(source.exchange),
        *(_not_picked(choice, source) for choice in source.exchange.choices),
        _turned_down(source),
        _removed(source, code),
    )
    for dropped in found:
        if len(kept) < _MAX_FOUND and not any(_repeats(dropped, earlier) for earlier in kept):
            kept.append(dropped)
    return tuple(map(code.with_lines, kept))


class _Code:
    """What an exchange's edits took out of the code."""

    def __init__(self, exchange: Exchange) -> None:
        self._edits = exchange.edits

    def lost(self, approach: str) -> bool:
        """Return whether the edits removed what a phrase names, and did not put it back."""
        removed, added = self._sides
        if any(name in removed and name not in added for name in code_names(approach)):
            return True
        words = subject_terms(approach)
        before, after = self._terms
        return share(words, before) >= _MOST_WORDS and bool(words & before - after)

    def with_lines(self, dropped: Dropped) -> Dropped:
        """Add a file and the fingerprints of a few lines that went from it with the approach."""
        names = [name for name in code_names(" ".join(dropped.approach)) if self.lost(name)]
        for edit in self._edits if names else ():
            naming = (line.encode() for line in edit.removed if any(name in line for name in names))
            if lines := [line for line in naming if len(squeeze(line)) >= DISTINCTIVE]:
                hashes = tuple(sorted(set(map(line_hash, lines[:_MAX_LINES]))))
                return replace(dropped, path=edit.path, lines=hashes)
        return dropped

    @cached_property
    def _terms(self) -> list[frozenset[str]]:
        return list(map(name_terms, self._sides))

    @cached_property
    def _sides(self) -> tuple[str, str]:
        removed = (line for edit in self._edits for line in edit.removed[:_SAMPLED_LINES])
        added = (line for edit in self._edits for line in edit.added[:_SAMPLED_LINES])
        return "\n".join(removed), "\n".join(added)


def _declared(exchange: Exchange, code: _Code) -> Iterator[Dropped]:
    """Yield the agent's `Dropped:` lines, those of its last reply first."""
    lines = (line for reply in reversed(exchange.replies) for line in dropped_lines(reply))
    for line in dict.fromkeys(lines):
        text = shorten(line, MAX_WARNING)
        approach = first_clause(text) or text
        how: How = "removed" if code_names(approach) and code.lost(approach) else "failed"
        if re.search(r"(?i)\b(?:the user|you)\b", text):
            how = "declined"
        yield Dropped(text=text, how=how, approach=(approach,), source="agent", declared=True)


def _rules(exchange: Exchange) -> Iterator[Dropped]:
    for text in _typed(exchange):
        for sentence in read(text, Role.USER):
            to_write_down = cues.after("rule_to_write_down", sentence.text)
            rule = to_write_down or sentence.text
            is_rule = to_write_down or (cues.has("rule", rule) and sentence.kind == "prose")
            if is_rule and "question" not in sentence.labels and subject_terms(rule):
                rule = shorten(capitalise(rule), MAX_WARNING)
                yield Dropped(text=rule, how="rule", approach=(cues.after("rule", rule) or rule,))


def _not_picked(choice: Choice, source: Source) -> Iterator[Dropped]:
    """Yield the options of a menu that lost to another, if that one was then carried out."""
    picked = [option for option in choice.options if option.picked]
    chosen = picked[0] if len(picked) == 1 else None
    if not (chosen and _was_built(f"{label_of(chosen)}: {chosen.description}", source)):
        return
    outcome = f'not chosen for "{choice.question}"' if choice.question else "not chosen"
    instead = f"Chosen instead: {shorten(label_of(chosen), _MAX_CHOSEN)}"
    for option in (option for option in choice.options if not option.picked):
        label = label_of(option)
        if (words := subject_terms(label)) and not (len(words) == 1 and cues.has("refusal", label)):
            # With no question, only its own description tells what an option was about.
            about = "" if choice.question else shorten(option.description, _MAX_QUESTION)
            found = warning("declined", label, "agent", outcome, about, instead, chosen.description)
            # One word, such as "Redis", is an approach only as the answer to its question.
            asks = () if len(words) > 1 else (shorten(f"{label}: {choice.question}", MAX_WARNING),)
            yield replace(found, asks=asks)


def _was_built(option: str, source: Source) -> bool:
    """Return whether an option became code or a plan, and so was about the code."""
    edits = (edit for turn in (source.exchange, *source.later) for edit in turn.edits)
    lines = (line for e in edits for line in (e.path, *e.added[:_SAMPLED_LINES], *e.removed))
    code = name_terms("\n".join((source.exchange.plan, *lines)))
    # The words of its reason need not be in the code.
    held = max(share(subject_terms(text), code) for text in (option, first_clause(option)))
    return held >= _MOST_WORDS and not cues.has("chore", option)


def _turned_down(source: Source) -> Iterator[Dropped]:
    """Yield the offer that the prompt refuses, or the listed options that it does not pick."""
    if not source.earlier:
        return
    answer = answer_to(source.earlier[-1], source.exchange)
    said = read(user_text(source.exchange), Role.USER)
    is_plain_no = answer.refuses and not any("question" in s.labels for s in said[:1])
    if is_plain_no and answer.offer and len(subject_terms(answer.offer.text)) >= 2:
        words = (capitalise(sentence.said) for sentence in said[:2])
        yield warning("declined", answer.offer.text, "user", "turned down", *words)
    listed = [sentence for sentence in answer.reply if sentence.item and is_option(sentence)]
    entries = {sentence.item: sentence for sentence in reversed(listed)}
    if len(answer.picked) != 1 or not answer.picked < entries.keys() or answer.refuses:
        return
    options = [Option(label=entries.pop(min(answer.picked)).text.rstrip("."), picked=True)]
    for _, entry in sorted(entries.items()):
        is_approach = not (cues.has("chore", entry.text) or "question" in entry.labels)
        if is_approach and len(subject_terms(entry.text)) >= 2:
            named = first_clause(entry.text) if "cause" in entry.labels else entry.text
            label = (named or entry.text).rstrip(".")
            rest = (s.text for s in listed if s.item == entry.item and s is not entry)
            options.append(Option(label=label, description=next(rest, "")))
    question = _question_of(answer.reply[: answer.reply.index(listed[0])], source.earlier[-1])
    yield from _not_picked(Choice(at=0, question=question, options=tuple(options)), source)


def _question_of(lead_in: Sequence[Sentence], exchange: Exchange) -> str:
    """Return what a list of options is about, from just before it or else from what was asked."""
    asked = read(user_text(exchange), Role.USER) if "?" in exchange.prompt else ()
    said = (sentence.said for sentence in (*lead_in[::-1][:_LEAD_IN_SENTENCES], *asked))
    question = next((text for text in said if len(terms(text)) >= _MIN_TERMS_OF_QUESTION), "")
    return finish(capitalise(shorten(question, _MAX_QUESTION)))


def _removed(source: Source, code: _Code) -> Iterator[Dropped]:
    """Yield what the edits took out, if the commit's message says so or the user ordered it.

    An agent's own reports are not read. They tell of every step, and seldom of a decision.
    """
    exchange = source.exchange
    if not any(edit.removed for edit in exchange.edits):
        return
    texts = [(message, Role.COMMIT) for message in source.commit_messages]
    for text, role in (*texts, *((text, Role.USER) for text in _typed(exchange))):
        yield from (found for found in removals_in(text, role) if code.lost(found.approach[0]))


def _typed(exchange: Exchange) -> list[str]:
    texts = (user_text(exchange), *exchange.steering)
    return [text for text in texts if len(text) <= _MAX_TYPED_CHARACTERS]


def _repeats(one: Dropped, other: Dropped) -> bool:
    smaller, larger = sorted((subject_terms(" ".join(d.approach)) for d in (one, other)), key=len)
    return share(smaller, larger) >= _SAME_APPROACH
