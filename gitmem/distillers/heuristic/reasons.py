"""The turns of phrase that mark a cause, a fault or a purpose."""

import re
from functools import lru_cache

from gitmem.text.patterns import Phrases, either

_CAUSE = Phrases(
    r"""
    because, root cause, caus(?:es|ed|ing), due to, otherwise, so that, in order to, since,
    the reason, (?:issue|problem|bug|goal|point|idea) (?:here )?(?:is|was), leads? to, led to,
    (?:to|which|this|that) (?:avoid|prevent|ensure|allow|stop|keep|let|enable|reduce|eliminate)s?,
    to (?:guarantee|protect|support|match|catch), (?:prevent|avoid|ensur|allow|eliminat)ing,
    so (?:we|it|they|the|you|an?|there|i|no|all|both|every|\w+s), which mean[st], resulting in,
    so (?:\S+ ){1,4}(?:can|could|actually|won't|don't|doesn't|isn't|aren't|gets?|stays?|is|are),
    (?:useful|needed|necessary|required) (?:for|when|to|by), in favou?r of, despite, in case,
    for (?:\S+ )?(?:speedup|debugging|clarity|safety|performance|reuse|maintainability|visibility),
    to (?:make (?:sure|it)|help|improve|simplify|speed|preserve|distinguish|diagnose|debug),
    (?:enabl|mak|break|leav)ing (?:it|them|the|users?), this (?:replaces|means|makes|fixes),
    on purpose, weil, damit, porque, para que, parce, afin
    """,
    """
    因为, 由于, 导致, 原因, 为了, 以免, 避免, 防止, 否则, 所以, 因為, 導致,
    ため, ので, 理由, せいで, ように, 防ぐ
    """,
)
_TROUBLE = Phrases(
    r"""
    (?:does|did|was|is|are|were|could|ca|wo|would|do)(?:n'?t| not), cannot, never,
    fail(?:s|ed|ing)?, br(?:eaks?|oken?), crash\w*, panics?, leak\w*, race, hangs?, stale,
    wrong\w*, incorrect\w*, silently, missing, los(?:es?|t|ing), duplicat\w+, redundant, unused,
    dead code, confus\w+, misleading, slow\w*, inconsisten\w+, unnecessar\w+, too \w+,
    no (?:way|longer|real|need|tests?), tim(?:es?|ed|ing) out, twice, overwrit\w+, orphaned,
    fragile, brittle, unsafe, hardcoded, flaky, deadlocks?, outdated, risk\w*, lacks?,
    noisy, expensive, wasteful, vulnerab\w+, hard to,
    raised, threw, (?:so|very) (?:long|slow), annoying, unclear, verbose, ambiguous, misnomer,
    bypass(?:es|ed), untested, uncovered, inflated, scattered, out of (?:date|sync),
    there(?:'s| is| are| was) no,
    (?:has|have|had)(?:n't| no), (?:is|are|was|were|gets?) (?:ignored|skipped|dropped|swallowed)
    """,
    """
    失败, 错误, 无法, 不能, 崩溃, 丢失, 超时, 重复, 泄漏, 太慢,
    失敗, エラー, できな, 落ち, 遅い, 重複
    """,
)
_MOTIVE = Phrases(
    r"""
    previously, currently, used to, right now, at the moment, so far,
    the (?:current|old|previous) (?!branch|directory|session|one|line|time|user|commit|state)\w+,
    (?:i|we) (?:\w+ )?(?:wants?|would (?:like|prefer|expect)|prefer), i'd (?:like|prefer|expect),
    easier, simpler, cleaner, safer, faster, clearer, consisten(?:t|cy), compatibility, readability
    """,
    "之前, 目前, 以前, 現在, たい",
)
_CONTRAST = Phrases(
    "instead, rather than, but, even (?:when|if|though), without, only, needs? to, must, should",
    "而不是, 需要, 代わり, 必要",
)
_PAST = Phrases(
    """
    (?:was|were|would|could|did)(?:n't)?, had, previously, used to, before, bug, issue, problem,
    old, failed, broke, caused
    """,
    "之前, 原来, 导致, 以前, ていた, でした, だった",
)
_CAVEAT = Phrases(
    r"""
    (?:is|are|\w+'s|be) (?:fine|ok|okay|acceptable|expected|correct|harmless), unchanged,
    unaffected, no (?:\w+ )?changes?, not? (?:a )?(?:problem|issue)s?,
    not (?:\w+ )?(?:related|affected), pre-existing, you can, you'll, let me, i'll,
    (?:will|is|are) still, as before, sorry, still (?:works?|pass\w*),
    my (?:changes?|edit|mistake|bad), worried, not sure, i don't know, no idea,
    already (?:fixed|done|handled), does(?:n't| not) (?:need|have this),
    if you(?:'d)? (?:want|prefer|need|like), to be (?:verified|checked), honestly, overkill,
    no (?:\w+ )?(?:concerns|issues|problems), i (?:was|can't|didn't|missed|forgot),
    (?:works?|behaves?) (?:correctly|properly|as expected)
    """
)
_CHECK = Phrases(
    r"verif(?:y|ies|ying), cover(?:s|ing), tests? (?:that|for), reproduc\w+, regression"
)
_ASIDE = re.compile(r'"[^"]*"| \([^()]*\)')

_REASON_SECTION = re.compile(
    either(r"""
    context, problem, cause, why, reason, rationale, motivation, background, goal, overview, impact,
    ^(?:the )?(?:bug|issue)\b, 背景, 原因, 问题, 問題, 目的, 目标, 理由
    """)
)
_SIDE_SECTION = re.compile(
    either(r"""
    verif, test(?:ing| plan| results), next step, files? (?:to |changed|modified), remaining,
    usage, out of scope, \bnot\b, strength, positive, good, edge case, risk, consideration,
    \bcons\b, trade, note
    """)
)


def may_hold_reason(text: str) -> bool:
    """A quick test of a whole line, which spares most lines the parsing and scoring."""
    lower = f" {text}".lower().replace("’", "'")
    return _TROUBLE.occur(lower) or _CAUSE.occur(lower) or _MOTIVE.occur(lower)


def states_problem(text: str) -> bool:
    """Whether it tells how things stood, or what someone wanted."""
    lower = _searchable(text)
    return _TROUBLE.occur(lower) or _MOTIVE.occur(lower)


def reason_strength(text: str, *, describes_change: bool) -> float:
    """From 0 for a plain statement to about 3; below 0 for a hedge or a reassurance."""
    lower = _searchable(text)
    strength = 2.0 * _CAUSE.occur(lower) + 0.9 * _MOTIVE.occur(lower) + 0.5 * _CONTRAST.occur(lower)
    if _TROUBLE.occur(lower):
        # In an account of a change, a "doesn't" in the present tense only describes the new code.
        strength += 1.6 if not describes_change or _PAST.occur(lower) else 0.5
    elif _CHECK.occur(lower):
        strength += 0.8
    return min(3.3, strength) - 1.5 * _CAVEAT.occur(lower)


def _searchable(text: str) -> str:
    if '"' in text or "(" in text:
        text = _ASIDE.sub("", text)
    return " " + text.lower().replace("’", "'")


@lru_cache(maxsize=64)
def section_role(heading: str) -> tuple[bool, bool]:
    """Whether a heading announces side matters, and whether it announces reasons."""
    return bool(_SIDE_SECTION.search(heading)), bool(_REASON_SECTION.search(heading))
