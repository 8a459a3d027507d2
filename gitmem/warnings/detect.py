"""Finding the roads not taken in one exchange. It quotes, and invents nothing."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from msgspec.structs import replace

from gitmem.distil.base import Source
from gitmem.fingerprint import DISTINCTIVE, line_hash, squeeze
from gitmem.model import MAX_WARNING, Dropped, How
from gitmem.text.sentences import shorten
from gitmem.text.why_lines import dropped_lines
from gitmem.text.words import share, terms
from gitmem.warnings import cues
from gitmem.warnings.refusals import ENOUGH, passed_over, refusals
from gitmem.warnings.reports import failures, removals
from gitmem.warnings.talk import Talk, subject_of
from gitmem.warnings.wording import text_of

_MAX_DECLARED = 5
_MAX_FOUND = 3
_MAX_FROM_THE_AGENT = 2
_SAME_TEXT, _SAME_APPROACH = 0.85, 0.5
"""Shares of words by which a finding repeats an earlier one."""
_MAX_PHRASE = 120
_MAX_LINES = 4


def find_dropped(source: Source) -> tuple[Dropped, ...]:
    """Return the exchange's `Dropped:` lines as they are, and then the strongest other findings."""
    talk = Talk(source)
    kept = list(islice(_declared(talk), _MAX_DECLARED))
    findings = (*refusals(talk), *passed_over(talk), *failures(talk), *removals(talk))
    for finding in sorted(findings, key=lambda finding: -finding.strength):
        limit = _MAX_FOUND if finding.strength >= ENOUGH else _MAX_FROM_THE_AGENT
        if len(kept) < limit:
            dropped = _dropped(talk, finding.how, text_of(finding.lines), finding.approach)
            if dropped.approach and not any(_repeats(dropped, earlier) for earlier in kept):
                kept.append(dropped)
    return tuple(kept)


def with_text(dropped: Dropped, text: str) -> Dropped:
    """Return a warning with another text, and only as much of its approach as that text shows."""
    shown = terms(text)
    cut = (takewhile(lambda w: subject_of(w) <= shown, p.split()) for p in dropped.approach)
    approach = tuple(dict.fromkeys(filter(subject_of, map(" ".join, cut))))
    return replace(dropped, text=shorten(text, MAX_WARNING), approach=approach)


def _declared(talk: Talk) -> Iterator[Dropped]:
    """Yield the agent's `Dropped:` lines, those of its last reply first."""
    replies = reversed(talk.exchange.replies)
    for text in dict.fromkeys(line for reply in replies for line in dropped_lines(reply)):
        approach = cues.CLAUSE_END.split(text)[0] or text
        how: How = "removed" if talk.gone_names(approach) else "failed"
        if cues.BY_THE_USER.search(text.lower()):
            how = "declined"
        yield replace(_dropped(talk, how, text, [approach]), source="agent", declared=True)


def _dropped(talk: Talk, how: How, text: str, phrases: Sequence[str]) -> Dropped:
    approach = tuple(shorten(phrase, _MAX_PHRASE) for phrase in phrases)
    path, lines = _removed_code(talk, approach)
    return with_text(Dropped(text="", how=how, approach=approach, path=path, lines=lines), text)


def _repeats(one: Dropped, other: Dropped) -> bool:
    def overlap(first: str, second: str) -> float:
        smaller, larger = sorted((subject_of(first), subject_of(second)), key=len)
        return share(smaller, larger)

    texts = overlap(one.text, other.text)
    approaches = overlap(" ".join(one.approach), " ".join(other.approach))
    return texts >= _SAME_TEXT or min(texts, approaches) >= _SAME_APPROACH or approaches == 1


def _removed_code(talk: Talk, approach: Sequence[str]) -> tuple[str, tuple[int, ...]]:
    """Return a file and the fingerprints of a few lines that went from it with the approach."""
    names = talk.gone_names(" ".join(approach))
    for edit in talk.exchange.edits if names else ():
        naming = (line.encode() for line in edit.removed if any(name in line for name in names))
        if lines := [line for line in naming if len(squeeze(line)) >= DISTINCTIVE]:
            return edit.path, tuple(sorted(set(map(line_hash, lines[:_MAX_LINES]))))
    return "", ()
