"""What the agent gave up by itself: attempts that failed, and code that it took out for a cause."""

import re
from collections.abc import Iterator

from gitmem.warnings import cues
from gitmem.warnings.refusals import cause_of
from gitmem.warnings.talk import COMMIT, PLAN, REPLY, Line, Talk, lines_of, subject_of
from gitmem.warnings.wording import Finding

# Strengths only order the findings of one exchange. These stay below any that the user stated.
_FAILURE, _REMOVAL, _FOR_EACH_SIGN = 2.4, 1.0, 0.3
_MAX_PARAGRAPH = 8
_LATEST_CUE = 170
"""A sentence that is cut short must still hold its cue."""

_MAY_FAIL = re.compile(
    r"(?:n't|not) (?:\w+ )?(?:work|support|help|respect|hono|a valid)|worse|wrong"
)


def failures(talk: Talk) -> Iterator[Finding]:
    """Yield what the agent found not to work, if it then changed course. The latest comes first."""
    for part, reply in reversed(list(enumerate(talk.exchange.replies, REPLY))):
        for paragraph in filter(_MAY_FAIL.search, reply.split("\n")):
            lines = lines_of(paragraph, part, _MAX_PARAGRAPH)
            for line in filter(_is_failure, lines):
                rest = lines[line.position :]
                turns = [other for other in rest if other.has(cues.CHANGE_OF_COURSE)]
                if turns or talk.gone_names(line.text):
                    following = [other for other in rest[1:2] if other.stands_alone]
                    yield Finding("failed", _FAILURE, [line, *turns[:1], *following], [line.text])


def removals(talk: Talk) -> Iterator[Finding]:
    """Yield what the agent says that it removed or replaced, if the edits agree and it says why."""
    for line in talk.accounts if talk.removed else ():
        if (cue := _removal_cue(line)) and (finding := _removal(talk, line, cue)):
            yield finding


def _is_failure(line: Line) -> bool:
    is_sure = line.is_claim and len(line.subject) >= 3 and line.has(cues.FAILURE)
    return is_sure and not (line.has(cues.HEDGE) or line.has(cues.CHORE))


def _removal_cue(line: Line) -> re.Pattern[str] | None:
    is_imperative = (line.part == PLAN or line.part >= COMMIT) and cues.REMOVAL.match(line.lower)
    if line.has(cues.GAVE_UP):
        cue = cues.GAVE_UP
    elif is_imperative:
        cue = cues.REMOVAL
    elif line.has(cues.REPLACEMENT) and line.has(cues.CHANGE):
        cue = cues.REPLACEMENT
    else:
        return None
    is_declared = line.lower.startswith("dropped:")
    is_ruled_out = (
        is_declared or line.has(cues.CHORE) or line.has(cues.HEDGE) or line.has(cues.MINOR)
    )
    # In "since it was removed", the removal is the cause of something else.
    main_clause = re.sub(r"\b(?:since|because) [^,]*", "", line.lower[:_LATEST_CUE])
    return cue if line.is_claim and cue.search(main_clause) and not is_ruled_out else None


def _removal(talk: Talk, line: Line, cue: re.Pattern[str]) -> Finding | None:
    approach = line.object_of(cue)
    words = subject_of(approach)
    has_cause, is_gone = line.has(cues.FIRM_CAUSE), bool(talk.gone_names(approach))
    # A library or a method that is replaced need not be named in the lines that used it.
    is_shown = is_gone or 2 * len(words & talk.removed_terms) >= len(words)
    if not words or not (is_shown or (has_cause and cue is cues.REPLACEMENT)):
        return None

    is_undone = bool(words & talk.undone_terms)
    has_symptom = is_undone and any(said.has(cues.SYMPTOM) for said in talk.prompt[:1])
    telling = [
        other
        for other in talk.accounts
        if len(other.subject & line.subject) >= 2 and not _removal_cue(other)
    ]
    cause = cause_of(talk, line, line.subject, [o for o in telling if o.subject & words])
    if not cause and (talk.has_conceded or has_symptom):
        cause = next((o for o in talk.opening[:4] if o in telling and o.stands_alone), None)
    if not (cause or has_cause):
        return None
    strength = _REMOVAL + _FOR_EACH_SIGN * (is_gone + is_undone + has_cause + talk.has_conceded)
    has_failed = has_symptom or line.has(cues.FAILURE)
    lines = [line, cause] if cause else [line]
    return Finding("failed" if has_failed else "removed", strength, lines, [approach])
