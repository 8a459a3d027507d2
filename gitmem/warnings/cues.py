"""The phrases with which people and agents refuse, remove and give up.

Every pattern is matched against one sentence in lower case.
"""

import re

from gitmem.text.patterns import either, lazy_pattern


def _anywhere(words: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    return lazy_pattern(rf"(?<![\w./-]){either(words)}(?![\w-])|{either(unspaced)}")


def _opening(words: str) -> re.Pattern[str]:
    return lazy_pattern(rf"^\W*{either(words)}(?![\w-])")


def _order(verbs: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    """Match verbs where an order can start: in a new clause, or after "can you" and the like."""
    return lazy_pattern(rf"{_BEFORE_AN_ORDER}{either(verbs)}(?![\w-])|{either(unspaced)}")


_BEFORE_AN_ORDER = r"(?:^|[,;:.] | [-—] |\b{} )".format(
    either(r"""
    no, and, then, so, but, just, also, now, yes, yeah, ok, okay, maybe, please, let'?s,
    (?:can|could|should) (?:you|we), (?:we|you) (?:can|could), should, (?:like|want|need|better) to,
    completely, simply, actually, probably
    """)
)
_DONT = r"(?:do ?n'?t|do not)"
_DOESNT = r"(?:do(?:es)? ?n'?t|do(?:es)? not|did ?n'?t|did not|won'?t|will not)"
_NO_VERB = "really|quite|even|fully|we|you|they"
_BARE_VERB = r"(?!mind|\w+(?:ed|[^s]s)\b|the |an? |been )[a-z]"
_VERDICT = either(rf"""
    overkill, yagni, premature, pointless, useless, un+ec+es+ary, over-?engineer\w*, a bad idea,
    (?:not|isn't|aren't|no longer) (?:really )?(?:needed|necessary|worth|helping|helpful|useful),
    too (?:complex|complicated|convoluted|risky|hacky|fragile|brittle|noisy|clever|magic\w*),
    too \w+ to justify, makes? no sense, {_DOESNT} (?:really )?make (?:any |much )?sense
""")

# What the user says.

RULE = _anywhere(
    rf"""
    (?:^|(?<=: )|(?<=please )|(?<=^no. )|(?<=^also ))(?:always|never)(?= {_BARE_VERB}),
    {_DONT} ever, from now on, going forward, as a rule,
    we (?:must )?(?:never|always|only)(?= use| do| ship),
    (?:you|we) (?:should|must) (?:always|never),
    (?:learning|rule)s? (?:to|in) (?:the )?@?(?:agents|claude|gemini)\.md(?::| that| -)(?= )
    """,
    "今後は, 二度と, 以后(?:都|不要), 永远不要, 앞으로는",
)
TO_WRITE_DOWN = re.compile(r"(?i)^add .{0,30}(?:agents|claude|gemini)\.md(?::| that| -) (?=.)")
DO_NOT = _order(
    rf"""
    {_DONT}(?= (?!know|see|think|understand|worry|forget|care|have|mind|remember|get|{_NO_VERB})),
    stop(?= with| \w+ing), no more, avoid(?= \w+ing), no (?:uses|quiero), não (?:use|quero),
    n'utilise\w* pas, не используй\w*
    """,
    "使わないで, しないで, やめ[てま], 不要[用使加], 别用, 하지 ?마",
)
REFUSAL = _anywhere(
    rf"""
    let'?s not, (?:i'd|would) (?:rather|prefer) not, no (?:need|reason|point)(?: to| for| in),
    (?:we|i|you) (?:really |also |just )?(?:{_DONT}|no longer) (?:really |even )?(?:need|want|like),
    {_DONT} think (?:we|you|it|that|this) (?:need|want|should)s?, we {_DONT} care about,
    (?:i|we) (?:hate|dislike), not the (?:fix|way|solution),
    (?:doesn'?t|won'?t) work(?= since| because), {_VERDICT}, no hace falta, não precisa,
    nicht (?:verwenden|benutzen|nötig), pas besoin, не (?:надо|нужно)
    """,
    "不要です, 必要は?(?:ない|ありません)(?!か), 不需要",
)
PROHIBITION = _anywhere(
    r"(?<=\w )(?<!why )(?<!but )(?<!and )(?<!that )(?:should ?n'?t|should not|must not|mustn'?t)"
    r"(?! we| it| th| matter| happen| be (?:an?|too) )"
)
REMOVAL = _order(
    r"""
    remove, delete, drop(?! in| it in), disable(?! when| if), strip(?: out)?, rip out, get rid of,
    take out, scrap, ditch, invert, be (?:removed|deleted|dropped), revert, undo, roll ?back,
    back out, elimina, quita, entferne, supprime, удали, убери
    """,
    "削除して, 元に戻, 删除, 删掉, 去掉, 撤销, 삭제해, 되돌려",
)
RESTORATION = _order(r"reintroduce, restore, (?:put|add|bring)(?= (?:\S+ ){0,4}back\b)")
"""Here the approach that is dropped is to do without something."""
REPLACEMENT = _anywhere(
    r"""
    instead of, rather than, replac(?:e|ed|ing)(?= .*\b(?:with|by)\b),
    (?:switch|chang|mov|migrat|convert)(?:e|ed|ing)? (?:\S+ ){0,4}from(?= .*\bto\b),
    en (?:vez|lugar) de, em vez de, anstatt, au lieu de, вместо
    """,
    "ではなく, の代わりに, 而不是, 대신",
)
CORRECTION = re.compile(
    r"(?:,| but| and| always) not (?!sure|yet|that|least|\w+ed\b)"
    r"|\binstead\b|^but (?:i|we) (?:want|meant|asked)"
)
NO = _opening(r"no(?! (?:worries|problem|idea|rush))(?!,? i mean), nope, nah")
ASSENT = _anywhere(
    "fine, go ahead, no (?:worries|problem|idea|rush|objections?), why not, (?<!t )do it"
)
DOUBT = _anywhere(r"""
    why(?= \w), should(?:n'?t| not)(?= \w), (?:can'?t|couldn'?t) (?:we|you|it), or should (?:we|it),
    (?:could|can|should) we (?:just|simply), do we (?:really |still |even |actually )?(?:need|want),
    (?:is|are) (?:\S+ ){1,4}(?:really |still |even )?(?:needed|necessary|worth), i doubt, rethink,
    (?:wouldn'?t|won'?t|isn'?t) (?:th\w+|it), not sure (?:this|that|it|about|we), redundant,
    does it (?:even|still|really) make sense,
    (?:is there|do we have) (?:any|a) (?:good )?(?:reason|need|point)
""")
PROPOSAL = _anywhere(r"""
    (?:could|can|should|shall|shouldn'?t|couldn'?t) (?:we|i), (?:what|how) about, what if, why not,
    why (?:are we not|aren'?t we|don'?t we), would it (?:be|make), (?:does it make|makes) sense,
    i wonder if, we (?:could|should), is it worth
""")
WISH = _anywhere(
    r"""
    should\w*, (?:can|could) (?:we|you), let'?s, (?:i|we)(?:'d| would)? (?:like|want|prefer|need),
    think(?:ing)? (?:we|instead|to), please, we (?:are|can|could|must), only way, better, needs? to,
    how about, (?<!i )(?<!not )just, ^(?:use|make|put|move|keep),
    ^(?:store|call|run|replace|switch|convert|change|rename|return|show|write|instead), usa, usar
    """,
    "ください, 请, 用, 해 ?[줘주]",
)
"""Tells a request from a report of a fault, in which "instead of" names what should happen."""
CHALLENGE = _anywhere("why, or should, reason, make sense, do we")
"""A doubt about something that is there, and not a new idea that is put as a question."""
NAMES_THE_WINNER = _anywhere(r"""
    why (?:not|\w+n'?t|\w+ \w+ not), (?:shouldn|can|couldn|wouldn)'?t (?:\w+ )?(?:we|you|it|th\w+),
    (?:or should|could|can|should) we, instead(?! of), but (?:i|we) (?:want|meant|asked)
""")
"""What follows it is what is wanted, as in "why aren't we using the index?"."""
SUPPOSITION = _opening(r"""
    (?:\w+,? )?(?:if|when|what happens|make sure|how(?! about)|check|review|verify),
    can you (?:check|review|verify),
    create (?:an? )?(?:gh |github )?issue, does this mean
""")
SYMPTOM = _anywhere(r"""
    still, again, (?:n't|nt|not) work\w*, fail(?:s|ed|ing)?, error, broke\w*, crash\w*, hangs?
""")
CHOICE = re.compile(
    r"^\W*(?:(?:go with|let'?s do|案) ?)?([1-4a-d])(?=\W*$|[,.] |で| please)"
    r"|\b(?:option|approach)s? #?([1-4a-d])\b"
)
OPTION = re.compile(r"\b(?:option|approach) #?([1-4a-d])\b")
POINTER = _anywhere("this, that, it, these, those, them, again, (?:option|approach) #?[1-4a-d]")

# What the agent says.

CONCESSION = _opening(r"""
    (?:(?:ah|oh|yes|yeah|yep|ok)\W+)?you(?:'re| are) (?:\w+ly )?(?:right|correct),
    (?:good|great|fair|excellent|valid) (?:point|call|catch|challenge|instinct|thinking|idea),
    no (?:good|real|strong) reason, agreed, (?:fair|fair enough|right|true)(?=\W*[.,—]), yeah,
    i was wrong, my (?:mistake|bad), (?:that )?makes sense, we don't, got it, understood
""")
OBJECTION = _anywhere(rf"""
    (?:that|it|this)(?: would|'d) (?:be (?:\w+ )?(?:risky|worse|wrong|fragile)|break),
    i(?:'d| would) (?:not|recommend against|advise against|avoid|keep|leave|stay|stick),
    i (?:wouldn't|don't recommend), not (?:a good (?:idea|fit)|recommended|possible),
    (?:that|it|this) (?:wouldn't|won't) (?:work|help), ^no(?=[.,] | [—-] ), ^not (?:really|quite),
    ^probably not, ^unfortunately, the (?:main )?reason is, we can't, cannot, {_VERDICT}
""")
FAILURE = _anywhere(rf"""
    {_DOESNT} (?:actually |reliably )?(?:work|support|help|respect|honou?r), isn't a valid,
    (?:is|are)(?:n't| not) supported, made (?:it|things) worse, (?:was|is) the wrong approach
""")
CHANGE_OF_COURSE = _anywhere(r"""
    instead, revert\w*, (?:different|another) approach, switch(?:ed|ing)? (?:back )?to, removed?,
    (?:need|have) to (?:move|use|drop), go back to, fall back to, replaced?, drop(?:ped)?
""")
_GAVE_UP = "(?:removed|dropped|deleted|reverted|abandoned|backed out|rolled back|disabled)"
GAVE_UP = re.compile(rf"(?:^|[.:—-] |\bi(?:'ve| have)? |\b(?:also|been|was|and) ){_GAVE_UP}\b")
"""Reports a removal, where "deleted files are skipped" does not."""
CHANGE = _anywhere(r"""
    now, i'll, let me, let's, (?:fix|solution) (?:is|was), (?:switch|chang|replac|convert|mov)ed,
    ^(?:use|switch|replace|store|move|make|keep|read|pass|call|drop|remove)
""")
"""Tells a change that was made from a fault that was found."""
RESULT = _anywhere("now, changed, updated, switched, moved, converted, renamed")
CONFIRMATION = _anywhere(rf"""
    {_GAVE_UP},
    (?:let me|i'll|i will|i should|let's|now|i'm) (?:\w+ )?(?:remov|revert|drop|delet)\w*,
    ^(?:remov|revert|dropp)ing, {REPLACEMENT.pattern}, no longer, (?:is|are) gone, went back,
    (?:add|put|go|going) (?:\S+ ){{0,3}}back, no (?:good |real |strong )?(?:reason|need),
    {_VERDICT}, (?:is|are|was) (?:redundant|wrong), (?:don't|doesn't) need
""")
OFFER = _anywhere(
    r"""
    want me to, would you like, should (?:i|we), shall (?:i|we), (?:i|we) (?:could|can), i'll,
    i(?:'d| would)? (?:suggest|recommend|propose), let me (?:add|use|create|switch|make|restore),
    the fix is, added, now (?:uses?|stores?|has|runs?), option
""",
    "ましょうか, しますか, 要不要, 需要我",
)

NEXT_STEP = _anywhere(r"""
    first, next, now, later, commit\w*, push, pr, proceed, continue, move on, start, plan, review,
    pick, discuss, explore, investigate, check, look, run, anything, something, more, further
""")
"""Asks what to do next, so that the other half of the question is put off and not turned down."""

WORKFLOW = _anywhere(
    r"plans?, merge as-is, (?:sub)?agent-driven, parallel session, (?:separate|new) pr"
)

# What either may say.

VERDICT = _anywhere(_VERDICT)
"""Follows the thing that it condemns, where other cues come before it."""
_BECAUSE = "because, since, to (?:avoid|prevent), due to, as it, which (?:was|caused|broke|made)"
FIRM_CAUSE = _anywhere(_BECAUSE, "ため, ので, 因为, 때문")
CAUSE = _anywhere(
    rf"""
    {_BECAUSE}, otherwise, so that, the (?:risk|problem|issue|reason|bug), which (?:means|makes),
    would(?! you| be good| like), can't, cannot, {_DOESNT}, breaks?, broke, caus(?:es|ed|ing),
    risky, fragile, stale, slow, leak\w*, unsafe, redundant, confusing, misleading, complexity,
    simpler, unreliable, flaky, race, too, already, {_VERDICT}
    """,
    "ため, ので, 因为, 否则, 때문",
)
CHORE = _anywhere(rf"""
    (?:{_DONT}|need to) (?:commit|push|merge|stage|amend|rebase|run|fix|touch|do any\w+|ask|wait),
    {_DONT} (?:(?:make|write) (?:any )?(?:changes|code)|change anything|edit|implement|start|check),
    (?:remove|delete|drop|revert|undo)\w* (?:\S+ ){{0,2}}(?:branch(?:es)?|commits?|worktrees?),
    (?:remove|delete|drop)\w* (?:\S+ ){{0,3}}(?:comments?|plan|todos?|debug\w*|imports?|lines),
    unused (?:imports?|var\w*|param\w*|func\w*), dead code, duplicat\w+, typos?, (?:no)?lint(?:er)?,
    merge conflicts?, rebase (?:our|the|this|onto), whitespace, sed, yet, right now(?=\W*$),
    never ?mind, pr (?:description|title|body), (?:this|the|that) (?:pr|plan|ticket|review|thread),
    in this branch, temp(?:orary)? files?, (?:git|not) stash, not worry, when (?:finished|done),
    temporarily, then (?:commit|push), to commit, (?:that|the) one you, lines \d+-\d+
""")
"""Housekeeping, and orders that hold only for the moment."""
PROGRESS = _opening(r"""
    (?:now,? |first,? )?(?:let me|let's|i'll|i will|i need to|i'm) (?:\w+ )?(?:check|look|read|see),
    (?:now,? |first,? )?(?:let me|let's|i'll|i will) (?:\w+ )?(?:run|verify|find|explore|search),
    (?:now,? )?(?:let me|i'll) (?:\w+ )?(?:trace|investigate|think|examine|review|confirm|start),
    here(?:'s| is| are), all (?:\S+ ){0,3}pass\w*, (?:\w+ )?(?:tests?|build|lint) pass\w*, summary,
    committed, pushed, want me, would you, do you
""")
HEDGE = _anywhere(
    "if, ^(?:.*: )?when, might, may, maybe, could, why, whether, probably, let me check"
)
MINOR = re.compile(r"^now |redundant|unused|\bdead\b|\btest[a-z_]|_test\b|assert")
"""A step on the way, or tidying, which nobody would propose to undo."""
CLAUSE_END = re.compile(
    r"[,;:?!(]| [-—→] |\.(?: |$)| (?:since|because|but|so|and (?:just|then|use|make)|instead|rather"
    r"|with|in favou?r|which|when)\b"
)

BY_THE_USER = _anywhere("you, the user, declined, rejected, refused, turned down")

# What later work says of itself.

ADOPTION = _anywhere(r"""
    add(?:ed)?, use, now uses?, adopt(?:ed)?, (?:re)?introduced?, restored?, re-?(?:add|enabl)\w*,
    implement(?:ed)?, (?:switch|mov|migrat)(?:e|ed)? (?:back )?to, (?:bring|brought) back
""")
NEGATION = _anywhere(r"""
    not, \w+n't, dont, no, never, without, instead, rather, remov\w+, dropp?\w*, delet\w+,
    replac\w+, stop\w*, why, because, since, to (?:avoid|prevent), tests?,
    (?:doc|comment|note|learning)\w*
""")
"""What follows it is not what is adopted."""
