"""What the user turned down: refusals, orders to remove or replace, doubts, choices and rules.

A user's words seldom suffice. "No, remove that" names neither the approach nor the cause, so the
offer is looked for in the reply before, and the cause and the outcome in the reply after.
"""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from gitmem.model import How
from gitmem.text.cues import REFUSAL as TURNS_DOWN
from gitmem.warnings import cues
from gitmem.warnings.talk import CODE_NAME, PICKED, PROMPT, STEERING, Line, Talk, subject_of
from gitmem.warnings.wording import Finding

# A turn of phrase earns points, and so does what came of it. These were set by reading what they
# find in the corpora of docs/benchmarks.md.
ENOUGH = 2.5
_PLAIN, _LIKELY, _POSSIBLE, _DOUBT, _FAINT = 2.5, 2.0, 1.5, 1.25, 0.75
_PASTED, _ASKED = -1.25, -0.75
_CONFIRMED, _CONCEDED, _UNDONE, _TAKEN_OUT, _CONDEMNED = 1.0, 0.75, 0.7, 0.5, 0.5

# A sentence with fewer subject words than this needs its neighbours; with a pronoun, the second.
_THIN, _THIN_WITH_POINTER = 3, 7
_MIN_OFFER_FIT, _MIN_CONFIRMATION_FIT, _MIN_CAUSE_FIT = 2.2, 1.2, 1.3
_MAX_OPTIONS = 4

_ORDERS = (cues.DO_NOT, cues.REFUSAL, cues.REMOVAL, cues.REPLACEMENT)
_LISTS_OPTIONS = re.compile("option|approach|alternative", re.IGNORECASE)
_ALTERNATIVES = re.compile(r", or | or (?=(?:do|should|would|shall|is) )")


class _Turn(NamedTuple):
    """A turn of phrase that may drop something."""

    how: How
    cue: re.Pattern[str]
    points: float


def refusals(talk: Talk) -> Iterator[Finding]:
    for line in talk.user:
        turn = _turn_in(talk, line)
        if turn and not line.has(cues.CHORE) and (finding := _Refusal(talk, line, turn).finding()):
            yield finding


def passed_over(talk: Talk) -> Iterator[Finding]:
    """Yield the options, of a menu or of the reply before, that the user did not pick."""
    for picked in filter(None, map(PICKED.fullmatch, talk.exchange.steering)):
        yield from _other_menu_entries(picked)
    answer = next(iter(talk.prompt), None)
    if answer and talk.source.answered and not (answer.is_question or answer.has(cues.REFUSAL)):
        yield from _other_options(talk, answer)
        yield from _other_alternative(talk, answer)


def cause_of(talk: Talk, line: Line, subject: Set[str], among: Sequence[Line]) -> Line | None:
    """Return the agent's sentence that best says why something was dropped."""

    def fit(other: Line) -> float:
        is_answer, is_causal = talk.answers(other, line), other.has(cues.CAUSE)
        if not (is_causal or (is_answer and talk.has_conceded)):
            return 0
        shared = 0.7 * min(len(other.subject & subject), 3)
        cue = 1.2 * is_causal + 0.4 * other.has(cues.FIRM_CAUSE)
        return shared + cue + (1.2 if is_answer else -0.7) - _length(other) - other.position / 20

    related = (o for o in among if o.subject & subject or talk.answers(o, line))
    whole = (o for o in related if o.text != line.text and o.stands_alone)
    best = max(
        (o for o in whole if not (o.has(cues.CHORE) or o.has(cues.MINOR))), key=fit, default=None
    )
    return best if best and fit(best) >= _MIN_CAUSE_FIT else None


def _turn_in(talk: Talk, line: Line) -> _Turn | None:
    if line.kind == "heading" or line.has(cues.SUPPOSITION):
        return None
    is_pasted, is_asked = talk.is_pasted(line), line.is_question
    if not (is_pasted or is_asked) and line.has(cues.RULE):
        return _Turn("rule", cues.RULE, _PLAIN)
    if line.part == PROMPT and not is_pasted and line.has(cues.PROPOSAL) and _objection(talk):
        return _Turn("declined", cues.PROPOSAL, _PLAIN)

    if line[:2] == (PROMPT, 0) and not is_pasted and _is_plain_no(line) and talk.offer:
        return _Turn("declined", cues.NO, _PLAIN)

    is_wish = line.has(cues.WISH)
    is_short = talk.is_main_point(line) or line.part != PROMPT
    turns = (
        _Turn("declined", cues.DO_NOT, _PLAIN),
        _Turn("declined", cues.REFUSAL, _LIKELY if is_asked else _PLAIN),
        _Turn("removed", cues.REMOVAL, _POSSIBLE if is_asked and not talk.removed else _PLAIN),
        _Turn("failed", cues.RESTORATION, _POSSIBLE),
        _Turn("declined", cues.PROHIBITION, _FAINT if is_asked else _LIKELY),
        _Turn("declined", cues.REPLACEMENT, _PLAIN if is_wish else _FAINT),
        _Turn("declined", cues.CORRECTION, _PLAIN if is_wish and is_short else _FAINT),
    )
    if turn := next((turn for turn in turns if line.has(turn.cue)), None):
        return turn._replace(points=turn.points + _PASTED * is_pasted + _ASKED * is_asked)
    if is_short and not is_pasted and line.position == 0 and line.has(cues.NO):
        return _Turn("declined", cues.NO, _POSSIBLE)
    if is_short and not is_pasted and line.has(cues.DOUBT):
        return _Turn("declined", cues.DOUBT, _DOUBT)
    return None


def _is_plain_no(line: Line) -> bool:
    """Return whether a line turns an offer down without naming anything else to drop."""
    names_another = any(subject_of(line.object_of(c)) for c in _ORDERS if line.has(c))
    return bool(TURNS_DOWN.match(line.text)) and not (names_another or line.has(cues.ASSENT))


def _objection(talk: Talk) -> Line | None:
    """Return the sentence with which the agent advised against an idea that it left undone."""
    if talk.has_conceded or talk.exchange.edits:
        return None
    openings = (*talk.opening[:3], *talk.closing[:3])
    return next((o for o in openings if not o.is_question and o.has(cues.OBJECTION)), None)


class _Refusal:
    """Gathers the sentences around one of the user's, and weighs what came of it."""

    def __init__(self, talk: Talk, line: Line, turn: _Turn) -> None:
        self._talk, self._line, self._turn = talk, line, turn
        self._object = line.object_of(turn.cue)
        self._subject = set(line.subject)
        self._approach = [self._object]
        if turn.cue is cues.RESTORATION:
            self._approach = [f"remove {self._object}"]
        elif turn.cue in (cues.DOUBT, cues.CORRECTION) and line.has(cues.NAMES_THE_WINNER):
            self._approach = []
        elif turn.cue is cues.REPLACEMENT and not line.has(cues.WISH):
            self._approach = []  # A complaint: "it does A instead of B" asks for B.

    def finding(self) -> Finding | None:
        talk, line, (how, cue, points) = self._talk, self._line, self._turn
        naming = self._naming()
        after = [o for o in talk.neighbours(line) if o > line and self._continues(o)]
        if how == "rule":
            # "Add to AGENTS.md:" was an order for that day, and only what follows is the rule.
            rule = line._replace(text=cues.TO_WRITE_DOWN.sub("", line.text))
            return Finding(how, ENOUGH + 1, [rule, *naming, *after], [self._object or line.text])

        outcome = _objection(talk) if cue is cues.PROPOSAL else self._confirmation()
        if outcome and cue is not cues.PROPOSAL:
            self._approach.append(outcome.object_of(cues.CONFIRMATION))
            self._subject |= outcome.subject if len(self._subject) < 2 else set()
        points += self._evidence(outcome)
        is_named = len(self._subject) >= 2 or CODE_NAME.search(line.text)
        is_idea = cue is cues.DOUBT and not (outcome or line.has(cues.CHALLENGE))
        if points < ENOUGH or is_idea or not is_named:
            return None
        cause = cause_of(talk, line, self._subject, [o for o in talk.replies if o != outcome])
        if outcome and cue is cues.PROPOSAL:
            cause = talk.after(outcome) or cause

        # Words that do not say by themselves that something was dropped need the outcome most.
        is_plain = self._turn.points >= _LIKELY and cue is not cues.PROPOSAL
        reasons = [o for o in after if o.has(cues.CAUSE)]
        rest = [*naming, *reasons, cause, outcome] if is_plain else [outcome, *naming, cause]
        rest += after if outcome else [*after, self._result()]
        return Finding(how, points, [line, *filter(None, rest)], self._approach)

    def _naming(self) -> list[Line]:
        """Return earlier sentences that name the approach, if the line itself hardly does."""
        talk, line = self._talk, self._line
        if self._turn.cue is cues.NO and self._turn.points == _PLAIN and talk.offer:
            self._subject |= talk.offer.subject
            self._approach = [talk.offer.object_of(cues.OFFER)]
            return [talk.offer]
        points_back = cues.POINTER.search(self._object.lower())
        if points_back:  # "We block it on main, so remove this restriction."
            self._approach.append(self._turn.cue.split(line.lower)[0])
        if self._object and len(line.subject) >= (_THIN_WITH_POINTER if points_back else _THIN):
            return []
        found = [o for o in talk.neighbours(line) if o < line and len(o.subject) >= 2]
        for previous in found:
            self._subject |= previous.subject
            if not self._object or line.lower.startswith("but "):
                self._approach.append(previous.text)
        is_reply = line.part == PROMPT and self._turn.cue is not cues.PROPOSAL
        if is_reply and len(self._subject) < _THIN_WITH_POINTER and (offer := self._offer()):
            self._subject |= offer.subject
            self._approach.append(offer.text)
            found.insert(0, offer)
        return found

    def _offer(self) -> Line | None:
        """Return the sentence of the reply before that the line answers."""
        talk, subject = self._talk, self._subject
        if option := cues.OPTION.search(self._line.lower):
            return next((o for o in talk.before if o.item == option[1] and o.subject), None)
        # The agent's answer often spells out what the user only pointed at.
        echoed = subject.union(*(o.subject for o in talk.opening[:3]))

        def fit(offer: Line) -> float:
            shared = 1.5 * len(offer.subject & subject) + 0.7 * min(len(offer.subject & echoed), 4)
            undone = 0.3 * min(len(offer.subject & talk.undone_terms), 4)
            return shared + undone + offer.has(cues.OFFER) + 3 * bool(talk.quoted) - _length(offer)

        best = max((o for o in talk.before if len(o.subject) >= 2), key=fit, default=None)
        return best if best and fit(best) >= _MIN_OFFER_FIT else None

    def _confirmation(self) -> Line | None:
        """Return the sentence in which the agent says that it drops the thing, or has."""
        talk, line, subject = self._talk, self._line, self._subject
        echoed = {term for o in talk.opening[:3] if talk.answers(o, line) for term in o.subject}

        def fit(other: Line) -> float:
            shared = min(len(other.subject & subject), 3)
            shared_with_answer = 0.4 * min(len(other.subject & echoed - subject), 3)
            is_done = 0.8 * other.has(cues.GAVE_UP) - 0.7 * other.lower.startswith("now ")
            telling = 0.5 * (bool(talk.gone_names(other.text)) + other.has(cues.CAUSE))
            is_answer = talk.answers(other, line)
            return shared + shared_with_answer + is_done + telling + is_answer - _length(other)

        related = (o for o in talk.replies if o.subject & (subject | echoed) and o.is_claim)
        confirming = (o for o in related if o.has(cues.CONFIRMATION) and not o.has(cues.CHORE))
        best = max(confirming, key=fit, default=None)
        return best if best and fit(best) >= _MIN_CONFIRMATION_FIT else None

    def _result(self) -> Line | None:
        """Return the sentence of the last reply that tells what was done instead."""
        talk = self._talk
        told = (o for o in talk.closing or talk.opening if o.stands_alone and o.has(cues.RESULT))
        best = max(told, key=lambda other: len(other.subject & self._subject), default=None)
        return (
            best if best and talk.exchange.edits and len(best.subject & self._subject) > 1 else None
        )

    def _evidence(self, outcome: Line | None) -> float:
        talk, subject = self._talk, self._subject
        points = _CONFIRMED * bool(outcome)
        points += _CONCEDED * (self._line.part == PROMPT and talk.has_conceded)
        points += _CONDEMNED * bool(outcome and outcome.has(cues.VERDICT))
        if subject & talk.undone_terms:
            return points + _UNDONE
        return points + _TAKEN_OUT * (
            len(subject & talk.removed_terms) >= min(2, len(subject) or 1)
        )

    @staticmethod
    def _continues(line: Line) -> bool:
        is_same_thought = not (line.starts_paragraph or line.is_question)
        return bool(line.subject) and (is_same_thought or line.has(cues.CAUSE))


def _other_menu_entries(picked: re.Match[str]) -> Iterator[Finding]:
    text = re.sub(r" \(Recommended\)", "", picked[0])
    others = re.sub(r" \(Recommended\)", "", picked["others"]).split("; ")
    is_about_code = not cues.NEXT_STEP.search(picked["question"].lower())
    is_yes_or_no = any(re.match(r"(?:Yes|No)\b", label) for label in (picked["chosen"], *others))
    if is_about_code and not is_yes_or_no:
        line = Line(STEERING, 0, text, text.lower(), subject_of(text), "", "prose", True)
        yield Finding("declined", ENOUGH, [line], others)


def _other_options(talk: Talk, answer: Line) -> Iterator[Finding]:
    """Yield the entries of a numbered list of options, but for the one that the answer picks."""
    # "2. It is cheaper." was read as a list of one entry.
    numbers = [(line.item,) for line in talk.prompt if line.item]
    picks = cues.CHOICE.findall(answer.lower) or sorted(set(numbers))
    if len(picks) != 1 or not talk.is_main_point(answer):
        return
    picked = max(picks[0])
    options: dict[str, list[Line]] = {}
    for line in talk.before if _LISTS_OPTIONS.search(talk.source.answered) else ():
        if line.item and line.item.isdigit() == picked.isdigit():
            if line.item in ("1", "a") and len(options) > 1:
                options = {}  # The last list is the one that is answered.
            options.setdefault(line.item, []).append(line)
    if picked not in options or len(options) > _MAX_OPTIONS:
        return
    chosen = options.pop(picked)[0]
    answer = answer._replace(text=f"{answer.text.rstrip('.')}: {chosen.text}")
    for item, (title, *details) in options.items():
        if len(title.subject) >= 2 and not (title.is_question or title.has(cues.WORKFLOW)):
            numbered = title._replace(text=f"{item.upper()}. {title.text}")
            drawbacks = [line for line in details if line.has(cues.CAUSE)]
            yield Finding("declined", ENOUGH, [answer, numbered, *drawbacks[:1]], [title.text])


def _other_alternative(talk: Talk, answer: Line) -> Iterator[Finding]:
    """Yield the half of a closing "this, or that?" whose words the answer does not take up."""
    ending = talk.source.answered.rpartition("\n")[2]
    if not (ending.endswith("?") and _ALTERNATIVES.search(ending) and talk.before):
        return
    question = talk.before[-1]
    halves = _ALTERNATIVES.split(question.text)
    opening = subject_of(cues.CLAUSE_END.split(answer.text)[0])
    taken = [half for half in halves if subject_of(half) & opening]
    is_about_code = not (question.has(cues.NEXT_STEP) or answer.has(cues.NO))
    if len(halves) == 2 and len(taken) == 1 and question.is_question and is_about_code:
        (other,) = set(halves) - set(taken)
        if len(subject_of(other)) >= 2:
            yield Finding("declined", ENOUGH, [answer, question], [other])


def _length(line: Line) -> float:
    """Return a small penalty, so that of two sentences that fit alike the shorter is taken."""
    return len(line.text) / 250
