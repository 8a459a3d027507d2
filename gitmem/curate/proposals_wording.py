"""The turns of phrase that mark a decision or a gotcha, and those that rule a sentence out."""

import re

from gitmem.text.patterns import either, opening


def _anywhere(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){either(alternatives)}(?![\w-])", re.IGNORECASE)


_VERB = either("""
    us, switch, replac, mov, stor, keep, kept, chang, return, read, writ, pass, skip, mak, made,
    comput, deriv, resolv, treat, check, compar, call, run, preserv, load, log, fail, propagat,
    track, match, pars, defer, delet, prefer, fall, set, walk, filter, wrap, updat, captur, cach,
    backfill, clear, reset, validat, requir, limit, cap, warn, map, split, hoist, retr, sort,
    normaliz, allow, block, reject, ignor, disabl, default, exclud, guard, convert, generat
""")
ACTION = re.compile(
    rf"^(?:[\w./() -]{{1,35}}(?::| [—-]) )?(?:always |never |only |early )?"
    rf"{_VERB}(?:e|[a-z]?ed|y|ied)? "
    r"(?!(?:by|after|when|at|against|from|in|on|is|are|for) |to [A-Z])"
    r"|\b(?:is|are) (?:always|never) \w+ed "
    r"|(?:(?<=\S )now|^we) "
    r"(?!need|ha[sdv]|were|would|should|just|can|do|want|also|work|the )[a-z]+\b",
    re.IGNORECASE,
)
"""Tells how the code works from now on."""
ADDITION = opening("add, added, introduced?")
"""Often only an entry in a list of changes, so it needs a firm reason."""
ALTERNATIVE = _anywhere("instead of, rather than, in favou?r of, instead(?=[.,])")
INTENT = _anywhere(r"""
    intentionally, deliberately, on purpose, by design, (?:is|are) (?:intentional|deliberate),
    we (?:decided|chose|opted)
""")

THEREFORE = re.compile(r", so (?:we|it now|they now) (?!can|need|ha[sv]|should|do|get)[a-z]+ ")
"""Gives the reason first, and then the choice."""

PREVENTION = _anywhere(r"""
    avoiding, preventing, to (?:avoid|prevent|guarantee|protect|preserve|stop),
    which (?:avoid|prevent|break)s
""")
FIRM_REASON = _anywhere(rf"""
    {PREVENTION.pattern}, because, (?<!ever )since(?! (?:the )?(?:last|then|v?\d)),
    otherwise(?= \w),
    so (?:that )?(?:\S+ ){{1,4}}(?:do(?:es)?n't|can't|won't|never|cannot|no longer)
""")
REASON = _anywhere(rf"""
    {FIRM_REASON.pattern}, so that, so (?:we|it|they|the|an?|there|no|all|both|every|each|\S+s),
    so (?:\S+ ){{1,3}}can, so \S+ (?:is|are), to (?:ensure|keep|reduce|allow), ensuring,
    which (?:\w+ly )?(?:ensure|allow|keep|fail|cause)s, which (?:would|could),
    for (?:\S+ )?(?:compatibility|performance|safety|security|correctness)
""")
PURPOSE = re.compile(r" to (?!the )[a-z]{3,} (?:an?|the|[a-z]+) |\((?:could|would) |, \w+ing ")
"""Too weak a reason alone, but enough beside a named alternative."""
BENEFIT = opening(r"""
    this (?:\w+ly |also |change |approach )?(?:avoid|prevent|ensure|allow|keep|eliminate|enable)s,
    this (?:way|guarantees|lets|preserves|simplifies|fixes|makes|reduces), otherwise, without this
""")
"""Gives the reason for the sentence before it."""

RULE = _anywhere("must(?! have| be (?:in|with|the|an?) )(?= [a-z]), should (?:always|never)")
CONSEQUENCE = re.compile(r" [—-] .*\b(?:risks?|would|will|breaks?)\b|, not |\bor (?:else|it) ")
LIMIT = _anywhere(r"""
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:support|respect|honou?r|work|allow|follow|preserve|fire),
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:provide|expose|persist|expand|handle|read|accept|inherit),
    do(?:es)?(?:n't| not) (?:\w+ly )?(?:resolve|send|source|recogni[sz]e|include|run|update|have),
    can(?:'t|not) be (?:used|combined|run|called), (?:is|are)(?:n't| not) (?:\w+-safe|supported),
    (?:is|are) incompatible with, only (?:supports|fires|works|accepts|allows|reads), provides no,
    has a (?:known )?(?:bug|limitation|quirk), (?:silently|incorrectly) \w+s, ignores(?! \S+ - ),
    panics, rejects, caches, deletes, strips, treats
""")
"""Says, in the present tense, how something lets one down."""
PLATFORM = _anywhere(r"""
    git(?= [a-z]), github, gitlab, macos, linux, windows, posix, nfs, docker, kubernetes, bash, zsh,
    npm, pip, cargo, gradle, node, python, ruby, java, rust, (?-i:Go), sqlite, postgres\w*, mysql,
    redis, safari, chrome, firefox, claude code, gemini cli, codex, (?:go|py|node)-\w+, the \w+ api,
    the \w+ (?:library|sdk|driver), \w+ v\d[\d.]*, (?-i:(?:os|t|fs|io|http|json|exec)\.[A-Za-z]+)
""")
"""Something outside the project, whose faults will outlast the change in hand."""
WARNING = opening("(?:gotcha|pitfall|beware|watch out)(?=[:,] )")

PAST = _anywhere("(?:was|were|had|did)(?:n't)?, previously, caused, failed, used to, would, missed")
PASSING = _anywhere(r"""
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
ABOUT_TESTS = re.compile(
    r"\b[Tt]ests?\b|\bTest[A-Z_]|_test\b|\btest_|[Aa]ssert|\bcomments?\b|\b[Dd]oc|README"
)
LEANS_BACK = opening(r"""
    this, that, it, its, they, these, those, which, otherwise, instead(?! of), such, both, also,
    same, then, or, but, and, so, because, plus, now, just, not, no, yes, one, there, however,
    the (?:same|latter|former|other|first|second|only|real|key|main|rest|old|new|original|current),
    the (?:code|function|method|logic|check|change|approach|simplest|cleanest|issue|problem|bug),
    the (?:package|loop|script|field|helper|handler|struct|fix),
    \w+ (?:it|them|the code|with|into|our|each), the \w+ (?:is|are), per, new test, revert,
    (?-i:[A-Z][a-z]+(?<!s)s(?= (?:the|an?|it|to|all|\S*[A-Z_.(]\S*) ))
""")
"""An opening that needs what came before, such as a pronoun or a verb without its subject."""
DANGLING = _anywhere("this, these, those, (?:uses?|within|in|of|for) that, the same (?:way|fix)")

UNSETTLED = re.compile(
    either(r"""
    option, alternativ, possib, question, \bcons\b, \bpros\b, suggest, recommend, verif, test,
    next, remaining, future, consider, risk, could, hypothes, \?, scenario, example, \bbefore\b,
    \bold\b, current, strength, positive, good, minor, \bnits?\b
    """)
)
"""A heading under which nothing has been decided."""
FAULT = re.compile(either(r"problem, ^(?:the )?(?:bug|issue)s?\b, cause, impact, context, finding"))
"""A heading under which "instead of" tells what went wrong, and not what was chosen."""
