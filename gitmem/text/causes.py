"""The turns of phrase that mark a cause, a problem or a wish, in the commonest languages."""

import re
from functools import lru_cache

from gitmem.text.patterns import Phrases, either, lazy_pattern


def searchable(text: str) -> str:
    """Return a sentence in lower case after a space, without what it only quotes."""
    text = re.sub(r'"[^"]*"', "", text).replace("(", " ").replace("—", " ")
    return " " + text.lower().replace("’", "'")


CAUSE = Phrases(
    r"""
    because, root cause, caus(?:es|ed|ing), due to, otherwise, in order to, since, on purpose,
    the reason, (?:issue|problem|bug|goal|point|idea|cause) (?:here )?(?:is|was), leads? to, led to,
    (?:to|which|this|that) (?:avoid|prevent|ensure|allow|stop|keep|let|enable|reduce|eliminate)s?,
    to (?:guarantee|protect|match|catch|make (?:sure|it)|help|improve|simplify|speed|preserve),
    to (?:distinguish|diagnose|debug), (?:prevent|avoid|ensur|allow|eliminat|improv|reduc)ing,
    prevents, avoids, so(?! far| much| many| on\b| i\b| let) \S+ \S+, which mean[st], resulting in,
    (?:useful|needed|necessary|required) (?:for|when|to|by), in favou?r of, in case,
    for (?:\S+ )?(?:debugging|clarity|safety|security|performance|reuse|\w+bility|consistency),
    (?:enabl|mak|break|leav)ing (?:it|them|the|users?), this (?:means|makes|fixes),
    (?:which|that|this)(?:'s| is) why, therefore, hence,
    (?:intentional|deliberate)(?:ly)?, trade-?off,
    weil, damit, denn, deshalb, daher, sonst, wegen, porque, para que, ya que, debido, pois,
    para evitar, parce, afin, puisque, sinon, pour éviter, perché, poiché, altrimenti, omdat,
    zodat, ponieważ, żeby, protože, eftersom, fordi, çünkü, karena, vì,
    потому, так как, чтобы, иначе, поэтому, из-за, поскольку, тому що, щоб, क्योंकि?, لأن
    """,
    """
    因为, 由于, 导致, 原因, 为了, 以免, 避免, 防止, 否则, 所以, 因為, 導致,
    ため, ので, 理由, せいで, ように, 防ぐ, からです, 때문, 위해, 므로, 도록, 방지, 이유, 원인
    """,
)
"""It gives a cause or a purpose."""

PROBLEM = Phrases(
    r"""
    (?:does|did|was|is|are|were|could|ca|wo|would|do)(?:n'?t| not), cannot, never,
    fail(?:s|ed|ing)?, br(?:eaks?|oken?), crash\w*, panics?, leak\w*, race, hangs?, stale,
    wrong\w*, incorrect\w*, silently, missing, los(?:es?|t|ing), duplicat\w+, redundant,
    dead code, confus\w+, misleading, slow\w*, inconsisten\w+, unnecessar\w+, too \w+,
    no (?:way|real|need|tests?), no longer (?:needed|used|exists?), tim(?:es?|ed|ing) out, twice,
    overwr[io]t\w+, orphaned, fragile, brittle, unsafe, hardcoded, flaky, deadlocks?, outdated,
    risks?, risky, lacks?, noisy, expensive, wasteful, vulnerab\w+, hard to, raised, threw,
    (?:so|very) (?:long|slow), annoying, unclear, ambiguous, misnomer, bypass(?:es|ed), untested,
    inflated, scattered, out of (?:date|sync), there(?:'s| is| are| was) no, collid\w+,
    (?:has|have|had)(?:n't| no), (?:is|are|was|were|gets?) (?:ignored|skipped|dropped|swallowed),
    (?:was|were) (?:\w+ly |still |always )?\w+ing, (?:would|could) (?!be |you |we |i )\w+,
    fehlt, falsch\w*, schlägt, stürzt, langsam, falla\w*, falha\w*, lent[oa]?, échou\w+, plante,
    ошибк\w+, падает, не работает, медленн\w+
    """,
    """
    失败, 错误, 无法, 不能, 崩溃, 丢失, 超时, 重复, 泄漏, 太慢,
    失敗, エラー, できな, されな, ていな, しまう, 落ち, 遅い, 重複, 不要, 問題,
    실패, 오류, 느리, 느려
    """,
)
"""It tells of something that is, was or would be wrong."""

PAST = Phrases(
    "(?:was|were|would|could|did)(?:n't)?, had, previously, used to, before, bug, instead of",
    "之前, 原来, 以前, ていた, でした, だった",
)
"""It looks back to how things were before a change."""

MOTIVE = Phrases(
    r"""
    previously, currently, used to, right now, at the moment, so far,
    the (?:current|old|previous) (?!branch|directory|session|one|line|time|user|commit|state)\w+,
    (?:i|we) (?:\w+ )?(?:wants?|would (?:like|prefer|expect)|prefer), i'd (?:like|prefer|expect),
    easier, simpler, cleaner, safer, faster, clearer, consisten(?:t|cy), compatibility, readability
    """,
    "之前, 目前, 以前, 現在, たい(?!場合)",
)
"""It tells how things stood, or what someone wanted."""

RETRACTION = Phrases(
    r"""
    (?:i|we) (?:was|were) (?:wrong|mistaken),
    (?:that|this)(?:'s| is| was) (?:wrong|not it)(?=\W*$|[.!]),
    (?:scratch|disregard|ignore) that, my mistake, i (?:misread|misunderstood|misdiagnosed),
    on second thoughts?, the (?:real|actual|true) (?:root )?(?:cause|reason|problem|issue),
    red herring, correction(?=:), ich lag falsch, me equivoqué, я ошиб\w+
    """,
    "間違っていま, 誤りでした, 訂正, 本当の原因, 我错了, 真正的原因",
)
"""It takes back what was said just before."""

REASSURANCE = Phrases(
    r"""
    (?:is|are|\w+'s|be) (?:fine|ok|okay|acceptable|harmless), unchanged, unaffected,
    no (?:\w+ )?changes? (?:\w+ )?(?:needed|required),
    not? (?:a )?(?:problem|issue)s?, not (?:\w+ )?(?:related|affected),
    unrelated, pre-existing, as before, still (?:works?|pass\w*), already (?:fixed|done|handled),
    no (?:\w+ )?(?:concerns|issues|problems), (?:works?|behaves?) (?:correctly|properly|as expected)
    """,
    "(?:変更|修正|対応)は?不要, 問題(?:あり|は|な)[まあし], 無関係, 无需, 没有问题",
)
"""It says that something needs no change, which is no reason for one."""

_REASON_HEADING = lazy_pattern(
    either(r"""
    context, problem, cause, why, reason, rationale, motivation, background, goal, impact,
    ^(?:the )?(?:bug|issue)\b, 背景, 原因, 问题, 問題, 目的, 目标, 理由, 배경, 문제
    """)
)
_SIDE_HEADING = lazy_pattern(
    either(r"""
    ^verif, ^validat\w+$, ^tests? run,
    ^test(?:ing| plan| results), next step, remaining, out of scope, future, follow-up,
    \bnot (?:\w+ )?(?:done|implemented|included|addressed|changed|fixed), skipped, deferred,
    alternative, rejected, ^pros$, ^cons$, ^strengths, ^positive, would you like, want me to,
    \b(?:you|we|i) (?:can|could|may|might)\b, 次のステップ, 検証, 下一步
    """)
)


def holds_reason(text: str) -> bool:
    """Return whether a sentence has the wording of a cause, a problem or a wish."""
    text = searchable(text)
    return PROBLEM.occur(text) or CAUSE.occur(text) or MOTIVE.occur(text)


@lru_cache(maxsize=16)  # Each sentence under a heading asks.
def announces_reasons(heading: str) -> bool:
    """Return whether a heading, in lower case, is one such as "Problem" or "Why"."""
    return heading.count(" ") < 4 and bool(_REASON_HEADING.search(heading))


@lru_cache(maxsize=16)
def announces_side_matters(heading: str) -> bool:
    """Return whether a heading, in lower case, stands over checks or work that was not done."""
    return bool(_SIDE_HEADING.search(heading))
