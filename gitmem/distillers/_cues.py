"""The turns of phrase that tell a reason from a request, and both from chatter."""

import re

from gitmem.distillers._words import terms


def _opening(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?![a-z])", re.IGNORECASE)


def _phrases(english: str, others: str) -> re.Pattern[str]:
    """To be searched for in lower-case text."""
    return re.compile(rf"(?:^|[ (])(?:{english})\b|{others}")


_CAUSE = _phrases(
    r"because|root cause|caus(?:es|ed|ing)|due to|otherwise|so that|in order to|since|the reason"
    r"|(?:issue|problem|bug|goal|point|idea) (?:here )?(?:is|was)|leads? to|led to|which mean[st]"
    r"|(?:to|which|this|that) (?:avoid|prevent|ensure|allow|stop|keep|let|enable|reduce|eliminate"
    r"|guarantee|protect|support|match|catch)s?|(?:prevent|avoid|ensur|allow|eliminat)ing"
    r"|so (?:we|it|they|the|you|a|there|users?|i|no|all|both|\w+s) |resulting in|on purpose",
    "因为|由于|导致|原因|为了|以免|避免|防止|否则|所以|ため|ので|理由|せいで|ように|防ぐ",
)
_TROUBLE = _phrases(
    r"(?:does|did|was|is|are|were|could|ca|wo|would|do)(?:n['’]?t| not)|cannot|never|fail(?:s|ed|ing)?"
    r"|br(?:eaks?|oken?)|crash\w*|panics?|leak\w*|race|hangs?|stale|wrong\w*|incorrect\w*|silently"
    r"|missing|los[est]+|losing|duplicat\w+|redundant|unused|dead code|confus\w+|misleading|slow\w*"
    r"|inconsisten\w+|unnecessar\w+|too \w+|no (?:way|longer|real|need|tests?)|times? out|twice"
    r"|overwrit\w+|orphaned|fragile|unsafe|hardcoded|flaky|deadlocks?|outdated|risk\w*|lacks?",
    "失败|错误|无法|不能|崩溃|丢失|超时|重复|泄漏|太慢|失敗|エラー|できな|落ち|遅い|重複|しまう",
)
_CONTRAST = _phrases(
    r"instead|rather than|previously|currently|used to|but|even (?:when|if|though)|without|only"
    r"|needs? to|must|should|wants?|would like|['’]d like",
    "而不是|之前|目前|需要|代わり|以前|必要",
)
REASON_SECTION = re.compile(
    r"context|problem|cause|why|reason|rationale|motivation|background|goal|overview|impact"
    r"|^(?:the )?(?:bug|issue)\b|背景|原因|问题|問題|目的|目标|理由"
)
SIDE_SECTION = re.compile(
    r"verif|test(?:ing| plan| results)|next step|files? (?:to |changed|modified)|remaining"
    r"|out of scope|usage|not |strength|positive|good"
)

_FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|yes|yeah|yep|yup|sure|no(?=[,.!])|nope|h+m+|mh+|u+m+|uh+|ah+|oo*h|ugh|well|so|and|but|also"
    r"|then|now(?=,| I | can | let)|great|cool|nice|perfect|excellent|good(?=\s*[,.!—-])|done|fixed(?=\s*[.!—-] )|right(?=\s*[,.!—-])"
    r"|actually|however|wait|sorry|exactly|agreed|alright|thanks|please|hey|btw|got it|found it|i see(?=\s*[,.!—-])"
    r"|(?:good|great|fair) (?:catch|point|question|idea|call|find)|you['’]?re (?:absolutely )?right(?: that)?"
    r"|one (?:more|last|other) \w+(?=[:,])|quick \w+(?=:)|q(?=:)|i (?:think|guess|reckon|feel|believe)(?: that)?"
    r"|i see the \w+(?: now)?(?=\s*[:.!—-])|(?:i )?found the \w+(?=\s*[:.!—-])|now i (?:see|understand)(?=\s*[:.!—-])"
    r")(?:[\s,.!:;—–…]+(?:- )?|$)|(?:好的|好|是的|对|嗯|はい|ええ|了解)[，、。！,]\s*)+",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"(?:(?:can|could|would|shall) (?:you|we)|let['’]?s|i(?:['’]d like| would like| want) (?:you )?to"
    r"|(?:do you )?want me to|would you like me to|sh(?:ould|all) i)"
    r"(?: (?:please|also|maybe|just|now|then|go ahead and))* ",
    re.IGNORECASE,
)
_TAIL = re.compile(r"(?:,? (?:please|too|as well|then|again|maybe)|, (?:right|yeah|yes))+([?.!]*)$")
_REPORT = re.compile(r"I(?:['’]ve| have)?(?: (?:also|successfully|now|just))* (?=\w+ed |made |wr)")

CHATTER = _opening(
    r"let me|now (?:let|i|for|update|add|run|the)|let['’]?s|i(?:['’]ll|['’]m| will| am| need| should|"
    r" can| have (?:a|all|the|enough)| see| understand)|first,? (?:let|i)|here(?:['’]s| is| are)|"
    r"(?:all|both|everything|the)\b.{0,40}\b(?:pass(?:es|ed|ing)?|clean|green|done|complete[d]?)(?=\W*$|[,:(]| and| with| now| \()|"
    r"(?:\w+ )?(?:tests?|lint\w*|build|ci)\b.{0,25}\b(?:pass\w*|clean|succe\w+)|summary|changes made|"
    r"(?:committed|pushed|ready|running|checking|looking at|task \d+|batch|pr created|next)|"
    r"would you|do you|want me|sh(?:ould|all) i|if you(?:['’]d)? (?:want|like|prefer)|"
    r"you (?:can|may|might|could|should|['’]ll)|.{0,60}\b(?:a summary|the following|as follows|pre-existing|"
    r"unrelated to)|完成|已完成|让我|测试.{0,6}通过|完了|テスト.{0,8}(?:通|成功)"
)
"""What an agent says about its own progress, and not about the code."""

REFERS_BACK = _opening(
    r"this|that|it|they|these|those|which|otherwise|instead|such|both|the (?:same|latter|former)"
)
BENEFIT = _opening(
    r"this (?:\w+ly |also |change |approach )?(?:way|enables|allows|ensures|prevents|avoids|makes|"
    r"fixes|keeps|lets|eliminates|reduces|removes|improves|gives|provides|matches|simplifies)"
)
"""Here "this" is the change, so the sentence reads well after one that names the change."""
POINTER = re.compile(
    r"\b(?:th(?:is|at|ese|ose)|it|them|here|the same|above|below|both)\b(?! \w+ (?:is|are|has))"
    r"|#\d\b|\b[Oo]ption \w\b"
)
ACTION = _opening(
    r"(?:add|allow|avoid|bump|cach|chang|clarif|clean|consolidat|convert|creat|delet|deduplicat|"
    r"detect|disabl|document|drop|enabl|ensur|extract|filter|fix|handl|implement|improv|includ|"
    r"introduc|log|mak|merg|migrat|mov|prevent|print|refactor|remov|renam|replac|restor|retr|return|"
    r"revert|rewrit|set|show|simplif|skip|split|stop|stor|support|switch|updat|us|validat|wrap|writ)"
    r"(?:e|es|s|[a-z]?ed|y|ied)? (?=\S)\S*|(?:\S+ ){1,5}(?:now|no longer) \w+|.*(?:改为|改成|添加|修复|删除|追加|修正|変更|削除).*"
)

_ROUTINE = terms("""
    add address agree ahead amend apply approve approach base branch change check clear close code
    comment commit compact continue cool create description draft execute exit feedback file fine
    finish fix fixes follow github go image implement issue item lgtm lint local main master merge message
    minor new nice open option origin parent plan proceed pull push ready rebase recommendation remote
    reply request rerun resolve respond review reviewer run sense sound stage start status step
    suggestion summary tackle task test update work write added updated conflict
    继续 提交 推送 谢谢 可以 同意 好的 修复 方案 コミット プッシュ 続 修正 了解 お願い
""")
_CHOICE = re.compile(r"(?<![\w./-])(?:(\d)\s*-\s*(\d)|(\d{1,2}|[B-E]|A(?! [a-z])))(?![\w/]|\.\d)")
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


def subject_terms(text: str) -> frozenset[str]:
    """What a text is about, beyond assent and the routine of committing and reviewing."""
    return terms(text) - _ROUTINE


def is_routine(term: str) -> bool:
    return term in _ROUTINE


def reason_strength(text: str) -> float:
    lower = text.lower()
    cause = 2.0 if _CAUSE.search(lower) else 0.0
    trouble = 1.4 if _TROUBLE.search(lower) else 0.0
    return min(3.0, cause + trouble + (0.6 if _CONTRAST.search(lower) else 0.0))


def without_filler(text: str) -> str:
    filler = _FILLER.match(text)
    return text[filler.end() :] if filler else text


def as_request(text: str) -> str | None:
    """ "Can we add a flag, please?" as "add a flag". None if it is not put as a request."""
    request = _REQUEST.match(text)
    return _TAIL.sub("", text[request.end() :]).rstrip("?. ") if request else None


def as_report(text: str) -> str:
    """ "I've added a flag" as "added a flag"."""
    report = _REPORT.match(text)
    return text[report.end() :] if report else text


def is_question(text: str) -> bool:
    return text.endswith(("?", "？"))


def choices(prompt: str) -> set[str]:
    """The list entries that a short answer picks, as in "fix 1 and 3" or "option B"."""
    picked = {n for word, n in _ORDINALS.items() if f"the {word}" in prompt.lower()}
    for first, last, single in _CHOICE.findall(re.sub(r"[^\x00-\x7f]", " ", prompt[:120])):
        picked |= {single.lower()} if single else set(map(str, range(int(first), int(last) + 1)))
    return picked
