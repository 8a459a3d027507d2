"""Finding the decisions, gotchas and runbooks in an exchange. It selects, and invents nothing."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.model import Exchange
from gitmem.tell.item import Item
from gitmem.text.cues import as_report, is_fragment, is_inventory, without_filler
from gitmem.text.patterns import either, opening
from gitmem.text.sentences import Sentence, capitalise, finish, sentences
from gitmem.text.words import terms


def _anywhere(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){either(alternatives)}(?![\w-])", re.IGNORECASE)


_VERB = either("""
    us, switch, replac, mov, stor, keep, kept, chang, return, read, writ, pass, skip, mak, made,
    comput, deriv, resolv, treat, check, compar, call, run, preserv, load, log, fail, propagat,
    track, match, pars, defer, delet, prefer, fall, set, walk, filter, wrap, updat, captur, cach,
    backfill, clear, reset, validat, requir, limit, cap, warn, map, split, hoist, retr, sort,
    normaliz, allow, block, reject, ignor, disabl, default, exclud, guard, convert, generat
""")
_ACTION = re.compile(
    rf"^(?:[\w./() -]{{1,35}}(?::| [—-]) )?(?:always |never |only |early )?"
    rf"{_VERB}(?:e|[a-z]?ed|y|ied)? "
    r"(?!(?:by|after|when|at|against|from|in|on|is|are|for) |to [A-Z])"
    r"|\b(?:is|are) (?:always|never) \w+ed "
    r"|(?:(?<=\S )now|^we) "
    r"(?!need|ha[sdv]|were|would|should|just|can|do|want|also|work|the )[a-z]+\b",
    re.IGNORECASE,
)
"""Tells how the code works from now on."""
_ADDITION = opening("add, added, introduced?")
"""Often only an entry in a list of changes, so it needs a firm reason."""
_ALTERNATIVE = _anywhere("instead of, rather than, in favou?r of, instead(?=[.,])")
_INTENT = _anywhere(r"""
    intentionally, deliberately, on purpose, by design, (?:is|are) (?:intentional|deliberate),
    we (?:decided|chose|opted)
""")

_THEREFORE = re.compile(r", so (?:we|it now|they now) (?!can|need|ha[sv]|should|do|get)[a-z]+ ")
"""Gives the reason first, and then the choice."""

_PREVENTION = _anywhere(r"""
    avoiding, preventing, to (?:avoid|prevent|guarantee|protect|preserve|stop),
    which (?:avoid|prevent|break)s
""")
_FIRM_REASON = _anywhere(rf"""
    {_PREVENTION.pattern}, because, (?<!ever )since(?! (?:the )?(?:last|then|v?\d)),
    otherwise(?= \w),
    so (?:that )?(?:\S+ ){{1,4}}(?:do(?:es)?n't|can't|won't|never|cannot|no longer)
""")
_REASON = _anywhere(rf"""
    {_FIRM_REASON.pattern}, so that, so (?:we|it|they|the|an?|there|no|all|both|every|each|\S+s),
    so (?:\S+ ){{1,3}}can, so \S+ (?:is|are), to (?:ensure|keep|reduce|allow), ensuring,
    which (?:\w+ly )?(?:ensure|allow|keep|fail|cause)s, which (?:would|could),
    for (?:\S+ )?(?:compatibility|performance|safety|security|correctness)
""")
_PURPOSE = re.compile(r" to (?!the )[a-z]{3,} (?:an?|the|[a-z]+) |\((?:could|would) |, \w+ing ")
"""Too weak a reason alone, but enough beside a named alternative."""
_BENEFIT = opening(r"""
    this (?:\w+ly |also |change |approach )?(?:avoid|prevent|ensure|allow|keep|eliminate|enable)s,
    this (?:way|guarantees|lets|preserves|simplifies|fixes|makes|reduces), otherwise, without this
""")
"""Gives the reason for the sentence before it."""

_RULE = _anywhere("must(?! have| be (?:in|with|the|an?) )(?= [a-z]), should (?:always|never)")
_CONSEQUENCE = re.compile(r" [—-] .*\b(?:risks?|would|will|breaks?)\b|, not |\bor (?:else|it) ")
_LIMIT = _anywhere(r"""
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:support|respect|honou?r|work|allow|follow|preserve|fire),
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:provide|expose|persist|expand|handle|read|accept|inherit),
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:resolve|send|source|recogni[sz]e|include|run|update|have),
    can(?:'t|not) be (?:used|combined|run|called), (?:is|are)(?:n't| not) (?:\w+-safe|supported),
    (?:is|are) incompatible with, only (?:supports|fires|works|accepts|allows|reads), provides no,
    has a (?:known )?(?:bug|limitation|quirk), (?:silently|incorrectly) \w+s, ignores(?! \S+ - ),
    panics, rejects, caches, deletes, strips, treats
""")
"""Says, in the present tense, how something lets one down."""
_PLATFORM = _anywhere(r"""
    git(?= [a-z]), github, gitlab, macos, linux, windows, posix, nfs, docker, kubernetes, bash, zsh,
    npm, pip, cargo, gradle, node, python, ruby, java, rust, (?-i:Go), sqlite, postgres\w*, mysql,
    redis, safari, chrome, firefox, claude code, gemini cli, codex, (?:go|py|node)-\w+, the \w+ api,
    the \w+ (?:library|sdk|driver), \w+ v\d[\d.]*, (?-i:(?:os|t|fs|io|http|json|exec)\.[A-Za-z]+)
""")
"""Something outside the project, whose faults will outlast the change in hand."""
_WARNING = opening("(?:gotcha|pitfall|beware|watch out)(?=[:,] )")

_PAST = _anywhere(
    "(?:was|were|had|did)(?:n't)?, previously, caused, failed, used to, would, missed"
)
_PASSING = _anywhere(r"""
    i(?!\.e), i'\w+, me, my, you, your, you'\w+, let'?s, maybe, might, perhaps, probably, likely,
    seems?, appears?, presumably, consider, could (?:also|just|use), we (?:could|need),
    (?<!n't )(?<!not )needs? to, option \w, options, alternatively, either, suggest\w*,
    recommend\w*, propos\w+, would be, anyway, above, below, here, earlier, for now, currently,
    still, yet, todo, no longer needed, manually,
    (?:this|the|that|these|both|same) (?:pr|plan|reviewer|comment|thread|suggestion)s?,
    (?:step|phase|task|bug|issue|comment|thread|item|fix|test|case|pr|line) #?\d+, existing pattern,
    (?:no)?lint\w*, compil\w+, unused, typo, merge conflicts?, satisf\w+, dead code, redundant,
    already (?:fixed|done|addressed), duplicate (?:calls?|code), we'\w+, right now, with the new,
    shadow(?:ing|s the), renam\w+, duplication, testable, debug, feedback, verif\w+, test fix\w*,
    incoming(?:'s)?, (?:kept|parent's) (?:head|\w+ functions), won't correctly, will now,
    force-push\w*, the rebase, diverges, no longer (?:has|used|exists), expects,
    (?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}
""")
"""Hedges, asides to the listener, chores, and what means nothing once the session is over."""
_ABOUT_TESTS = re.compile(
    r"\b[Tt]ests?\b|\bTest[A-Z_]|_test\b|\btest_|[Aa]ssert|\bcomments?\b|\b[Dd]oc|README"
)
_LEANS_BACK = opening(r"""
    this, that, it, its, they, these, those, which, otherwise, instead(?! of), such, both, also,
    same, then, or, but, and, so, because, plus, now, just, not, no, yes, one, there, however,
    the (?:same|latter|former|other|first|second|only|real|key|main|rest|old|new|original|current),
    the (?:code|function|method|logic|check|change|approach|simplest|cleanest|issue|problem|bug),
    the (?:package|loop|script|field|helper|handler|struct|fix),
    \w+ (?:it|them|the code|with|into|our|each), the \w+ (?:is|are), per, new test, revert,
    (?-i:[A-Z][a-z]+(?<!s)s(?= (?:the|an?|it|to|all|\S*[A-Z_.(]\S*) ))
""")
"""An opening that needs what came before, such as a pronoun or a verb without its subject."""
_DANGLING = _anywhere("this, these, those, (?:uses?|within|in|of|for) that, the same (?:way|fix)")

_UNSETTLED = re.compile(
    either(r"""
    option, alternativ, possib, question, \bcons\b, \bpros\b, suggest, recommend, verif, test,
    next, remaining, future, consider, risk, could, hypothes, \?, scenario, example, \bbefore\b,
    \bold\b, current, strength, positive, good, minor, \bnits?\b
    """)
)
"""A heading under which nothing has been decided."""
_FAULT = re.compile(
    either(r"problem, ^(?:the )?(?:bug|issue)s?\b, cause, impact, context, finding")
)
"""A heading under which "instead of" tells what went wrong, and not what was chosen."""


_MAX_SENTENCES = 200
_MAX_STATEMENT = 400
_MIN_TERMS = {"gotcha": 6, "decision": 7}
_MAX_COMMANDS = 5

_LABEL = re.compile(
    r"(?i:the )?(?:\w+ )?(?i:fix|solution|decision|insight|note|important)(?::| is to| is that) "
    r"|(?:Unfortunately|Note that|Importantly),? "
    r"|(?:feat|fix|perf|refactor|build|chore)(?:\([\w./-]+\))?!?: "
)
_IDENTIFIER = re.compile(r"--[\w-]+|\b\w*(?:[a-z][A-Z]|\w[_.][a-zA-Z])\w+")
_REPORT = re.compile(r"\w+ed |.*\(1\)")
_NAME = re.compile(r"[a-z][A-Z]|\w[_./]\w|--\w|\w\(\)| [A-Z]\w|\w-\w")
_HOW_TO = re.compile(
    r"(?:^[#* ]*|(?<=\. ))(?:(?:How t|T)o|You can(?: now)?) ([a-z][^\n`]{8,110}?)"
    r"(?: with|,? run|,? use)?[*:]*\n+```(?:bash|sh|shell|zsh|console)?\n(.*?)```",
    re.MULTILINE | re.DOTALL,
)
_ONE_OFF = opening(r"""
    fix, verify, see, check, confirm, proceed, continue, complete, finish, resolve, try, re-run,
    .*\bit
""")
# A path in someone's home folder is of no use to a teammate.
_COMMAND = re.compile(r"(?!.* (?:~|/Users|/home)/)(?:[A-Z_]+=\S+ )*[a-z./][\w./-]*(?: [^{}`]*)?")


class FoundStatement(NamedTuple):
    type: str
    statement: str
    speaker: str
    """`user`, `plan`, `agent`, `commit`, or `talk` for the words of both sides."""
    quote: str
    """The words that it was made from, with the sentences around them."""


def from_warnings(warnings: Iterable[Item]) -> Iterator[FoundStatement]:
    """Yield the warnings that outlast their session: rules, failures and reasoned refusals."""
    for warning in warnings:
        is_reasoned = warning.how == "declined" and _FIRM_REASON.search(warning.text)
        if warning.how in ("rule", "failed") or is_reasoned:
            type = "gotcha" if warning.how == "failed" else "decision"
            speaker = "user" if warning.how == "rule" else "talk"
            yield FoundStatement(type, capitalise(warning.text), speaker, warning.text)


def findings(exchange: Exchange) -> Iterator[FoundStatement]:
    """Yield the decisions, gotchas and runbooks that an exchange states.

    The most carefully worded sources come first, since the first of two duplicates is kept.
    """
    # A choice counts once it was carried out; until then it is only a suggestion.
    worked = bool(exchange.edits or exchange.commit_calls)
    for speaker, text in _texts(exchange):
        said = sentences(text, _MAX_SENTENCES, wrapped=speaker == "commit")
        for position, sentence in enumerate(said):
            after = said[position + 1 : position + 2]
            following = next((s.text for s in after if s.previous == sentence.text), "")
            found = _judge(sentence, following, speaker, worked)
            if found and _is_grounded(*found, speaker, exchange):
                quote = " ".join(filter(None, (sentence.previous, sentence.text, following)))
                yield FoundStatement(*found, speaker, quote)
        yield from _runbooks(text, speaker)


def _texts(exchange: Exchange) -> Iterator[tuple[str, str]]:
    yield from (("commit", call.message) for call in exchange.commit_calls)
    yield "plan", exchange.plan
    yield from (("user", text) for text in (exchange.prompt, *exchange.steering))
    yield from (("agent", text) for text in reversed(exchange.replies))


def _judge(
    sentence: Sentence, following: str, speaker: str, worked: bool
) -> tuple[str, str] | None:
    """Return the type and the statement, if the sentence makes one."""
    if sentence.kind == "heading" or _UNSETTLED.search(sentence.section):
        return None
    text = as_report(without_filler(sentence.text.replace("’", "'")))
    text = text[label.end() :] if (label := _LABEL.match(text)) else text
    if not _stands_alone(text):
        return None
    benefit = following if _BENEFIT.match(following) and _is_lasting(following) else ""
    is_settled = worked and not _FAULT.search(sentence.section)
    if _is_gotcha(text):
        type, parts = "gotcha", [text, benefit]
    elif _is_decision(text, bool(benefit), is_settled, speaker):
        type, parts = "decision", [text, benefit]
    elif speaker == "commit" and _is_cause_and_cure(text, following):
        type, parts = "decision", [text, following]
    else:
        return None
    statement = " ".join(finish(capitalise(part)) for part in parts if part)
    is_full = len(terms(statement)) >= _MIN_TERMS[type] and _NAME.search(statement)
    return (type, statement) if is_full and len(statement) <= _MAX_STATEMENT else None


def _is_grounded(type: str, statement: str, speaker: str, exchange: Exchange) -> bool:
    """Return False for a decision in chat that names none of the edited code.

    Such a sentence may be about something other than the project.
    """
    if type != "decision" or speaker in ("commit", "plan"):
        return True
    code = "\n".join(line for e in exchange.edits for line in (e.path, *e.added, *e.removed))
    return any(name in code for name in _IDENTIFIER.findall(statement))


def _is_decision(text: str, has_benefit: bool, is_settled: bool, speaker: str) -> bool:
    """Return whether a sentence gives a choice, and the reason for it."""
    if _ABOUT_TESTS.search(text):
        return False
    reason = _REASON.search(text)
    if _INTENT.search(text):
        return bool(reason or has_benefit)
    choice = text[: reason.start()] if reason else text
    if not is_settled or _PAST.search(choice):
        return False
    is_addition = _ADDITION.match(text)
    alternative = _ALTERNATIVE.search(text)
    if alternative and (is_addition or _ACTION.search(text)):
        return bool(reason or has_benefit or _PURPOSE.search(text, alternative.end()))
    if is_addition:
        return bool(has_benefit or _FIRM_REASON.search(text))
    # In the present tense, a commit message tells of nothing but what was done.
    is_account = speaker == "commit" and not _PAST.search(text)
    if is_account and (_PREVENTION.search(text) or (reason and alternative)):
        return True
    if not (_ACTION.search(choice) or _THEREFORE.search(text)):
        return False
    # Unless it follows an order, "so it..." as often tells a mere consequence as a purpose.
    is_order = speaker != "agent" and _ACTION.match(text)
    is_loose = not (is_order or _FIRM_REASON.search(text))
    return has_benefit or bool(reason and not is_loose)


def _is_cause_and_cure(text: str, following: str) -> bool:
    is_cure = _ACTION.search(following) or _ADDITION.match(following)
    is_cause = _PAST.search(text) and _REASON.search(text)
    return bool(is_cause and is_cure and _is_lasting(following))


def _is_gotcha(text: str) -> bool:
    """Return whether a sentence tells of a trap in a dependency, or of a rule and its stakes."""
    if _WARNING.match(text):
        return True
    if limit := _LIMIT.search(text):
        subject = " ".join(re.split(r"[,;:(] | [-—] ", text[: limit.start()])[-1].split()[-4:])
        if _PLATFORM.search(f"{subject} {limit[0]}"):
            return True
    is_explained = _REASON.search(text) or _CONSEQUENCE.search(text)
    return bool(_RULE.search(text) and is_explained and not _REPORT.match(text))


def _stands_alone(text: str) -> bool:
    leans = _LEANS_BACK.match(text) or _DANGLING.search(text)
    return not leans and _is_lasting(text)


def _is_lasting(text: str) -> bool:
    is_run_on = text.count(";") > 1  # A list that was joined to its lead.
    is_untidy = text.endswith(":") or "http" in text or is_fragment(text) or is_inventory(text)
    return not (is_run_on or is_untidy or "?" in text or _PASSING.search(text))


def _runbooks(text: str, speaker: str) -> Iterator[FoundStatement]:
    """Yield each line that says what some commands are for, with the block that holds them."""
    for found in _HOW_TO.finditer(text):
        purpose = found[1]
        lines = (re.sub(r"^\$ |(?:^|\s+)#.*", "", line.strip()) for line in found[2].split("\n"))
        commands = [line for line in lines if line]
        is_script = 0 < len(commands) <= _MAX_COMMANDS and all(map(_COMMAND.fullmatch, commands))
        is_general = not (_ONE_OFF.match(purpose) or _DANGLING.search(purpose))
        is_clear = len(terms(purpose)) >= 2 and not _PASSING.search(purpose)
        statement = f"To {purpose}: {', then '.join(f'`{command}`' for command in commands)}."
        if is_script and is_general and is_clear and len(statement) <= _MAX_STATEMENT:
            yield FoundStatement("runbook", statement, speaker, found[0].strip())
