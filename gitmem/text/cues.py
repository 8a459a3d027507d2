"""How people and agents talk: filler, requests, progress chatter, and words that point back."""

import re

from gitmem.text.patterns import either, opening
from gitmem.text.words import terms

_INTERJECTION = either(r"""
    ok(?:ay)?, yes, yeah, yep, yup, sure, nope, no(?=[,.!]| wait), h*m+h*, u+m+, uh+, ah+, oo*h,
    ugh, ha, lol, well, so, and, but, also, then, now(?=,| I | can | let), like(?= can), basically,
    i mean, actually, however, wait, sorry, exactly, agreed, alright, thanks, please, hey, btw,
    got it, great, cool, nice, perfect, excellent, fair enough, found it, done,
    (?:good|right|fixed|i see)(?=\s*[,.!—]| - ),
    (?:good|great|fair) (?:catch|point|question|idea|call),
    you['’]?re (?:absolutely )?right(?: that)?, i (?:think|guess|reckon|feel|believe)(?: that)?,
    (?:(?:now )?i (?:see|found|understand)|found)(?: the \w+)?(?: now)?(?=\s*[:.!—]| - ),
    i(?: got| have|['’]ve got) (?:\w+ ){0,3}(?:feedback|comments?|review)[\w ]{0,50}(?=:),
    can you (?:\w+ ){1,4}this(?=:), one (?:more|last|other) \w+(?=[:,]), quick \w+(?=:), q(?=:),
    (?:my point is|(?:the )?question(?: is)?|i (?:also )?(?:wonder|meant))(?=:),
    (?:at|on) line \d+(?=,),
    line \d+(?=:), \d{5,}(?=:), address (?:\w+ ){0,2}(?:review|feedback|comments?)(?=:)
""")
_FILLER = re.compile(
    rf"(?:{_INTERJECTION}(?:[\s,.!:;—–…]+(?:- )?|$)"
    r"|(?:好的|好|是的|对|嗯|はい|ええ|了解)[，、。！,]\s*)+",
    re.IGNORECASE,
)
_ASKING = either(r"""
    (?:can|could|would|shall) (?:you|we), let['’]?s, i(?:['’]d like| would like| want) (?:you )?to,
    i wonder if we c\w+, (?:do you )?want me to, would you like me to, sh(?:ould|all) i
""")
_REQUEST = re.compile(rf"{_ASKING}(?: (?:please|also|maybe|just|now|then|go ahead and))* ", re.I)
_CLOSING_REQUEST = re.compile(r"(?:,| -|,? so) (?:can|could|should) (?:we|you)(?: \S+){1,4}$")
_POLITE_END = re.compile(r"(?:,? (?:please|too|as well|then|maybe)|, (?:right|yeah|yes))[?.!]*$")
_REPORT = re.compile(
    r"I(?:['’]ve| have)?(?: (?:also|successfully|now|just))* (?=\w+ed |made |wr)"
    r"|(?:\w+ on )?[\w/-]+\.[a-z]{1,4}(?: \([^()]*\))?(?::| [-—–]) (?=[A-Z]\w+ )"
)

CHATTER = opening(r"""
    let me, let['’]?s, now (?:let|i|for|update|add|run|the), first(?:,| let| i),
    i(?:['’]ll|['’]m| will| am| need| should| can| have (?:a|all|the|enough)| see| understand),
    here(?:['’]s| is| are), summary, changes made, committed, pushed, ready, running, checking,
    waiting, looking at, task \d+, batch, pr created, next, the file is at,
    need to, we(?:['’]re| are) (?:already |now )?on,
    (?:all|both|everything|the)\b.{0,40} (?:pass(?:es|ed|ing)?|green|done)(?=\W*$|[,:]| and| \(),
    (?:all|everything|the)\b.{0,40} (?:clean|completed?)(?=\W*$|[,:]),
    (?:\w+ ){0,2}(?:tests?|lint\w*|build|ci)\b.{0,25} (?:pass(?:es|ed|ing)?|clean|succeed\w+),
    would you, do you, want me, sh(?:ould|all) i, if you(?:['’]d)? (?:want|like|prefer),
    you(?: can| may| might| could| should|['’]ll),
    .{0,60} (?:a summary|the following|as follows|pre-existing|unrelated to), 完成, 已完成, 让我,
    测试.{0,6}通过, 完了, テスト.{0,8}(?:通|成功)
""")
"""What an agent says about its own progress, and not about the code."""

MISHAP = re.compile(
    r"\b"
    + either(r"""
    [Mm]y\b, I (?!have\b), [Ll]int(?:er)?\b, nolint, compil, (?:unused\b.{0,20}|[Aa]dded) import,
    [Tt]he (?:edit|build)\b,
    [Tt]ests? (?:is |are |was |were )?(?:still )?(?:fail|expect)
    """)
)
"""An agent's trouble with its own attempts, which is no reason for the code."""
TOOLING = re.compile(r"lint|fail|build|compil|\bci\b", re.IGNORECASE)

ERRAND = opening("""
    look, take a look, check, read, review, run, explain, see, double, don't fix, just validate,
    try, tell, go through, validate first, investigate, figure out, find out
""")
"""Asks the agent to find something out, so it does not name a change."""
COMPLAINT = re.compile(r"(?:[,;]| -| so| and) (?:can|could|should) (?:we|you)\b|^why\b", re.I)
"""A question with this in it also states what is wrong."""

_VERB_STEM = either("""
    add, allow, avoid, bump, cach, chang, clarif, clean, consolidat, convert, creat, delet, detect,
    disabl, document, drop, enabl, ensur, extract, filter, fix, handl, implement, improv, includ,
    introduc, log, mak, merg, migrat, mov, prevent, print, refactor, remov, renam, replac, restor,
    retr, revert, rewrit, set, show, simplif, skip, split, stop, stor, support, switch, updat, us,
    validat, wrap, writ
""")
ACTION = opening(rf"""
    {_VERB_STEM}(?:e|[a-z]?ed|y|ied)? \S+, (?:[^\s:—-]\S* ){{1,5}}(?:now|no longer) \w+,
    (?=[^ -~]).*(?:改为|改成|添加|修复|删除|追加|修正|変更|削除).*
""")
"""Names a change."""

REFERS_BACK = opening(
    "this, that, it, they, these, those, which, otherwise, instead, such, both, the (?:same|latter)"
)
_HELPS = either("""
    way, enables, allows, ensures, prevents, avoids, makes, fixes, keeps, lets, eliminates, reduces,
    removes, improves, gives, provides, matches, simplifies, replaces, helps, is useful
""")
BENEFIT = opening(rf"this (?:\w+ly |also |change |approach )?{_HELPS}")
"""Here "this" is the change, so the sentence reads well after one that names the change."""
FOLLOWS_ON = re.compile(
    r"^(?:Th(?:is|at|ese)|It|They|Now|Also|Instead|The (?:fix|new|solution))\b"
    r"|(?<!right )\b(?:now|no longer) \w|\b(?:ensur|prevent|avoid|allow)(?:e?s|ing)\b"
)
"""It tells what a change does or achieves, so it cannot come before the change."""
POINTER = re.compile(
    r"\b(?:th(?:is|at|ese|ose)|it|them|here|the same|above|below|both)\b(?! \w+ (?:is|are|has))"
    r"|#\d\b|\b[Oo]ption \w\b"
)

ROUTINE = terms("""
    add added address agree ahead amend apply approve approach base branch change check clear close
    code comment commit compact conflict continue cool create description draft execute exit
    feedback file fine finish fix follow github image implement issue item lgtm lint local main
    master merge message minor new nice open option origin parent plan proceed pull push ready
    rebase recommendation remote reply request rerun resolve respond review reviewer run sense sound
    stage start status step suggestion summary tackle task test update work write
    继续 提交 推送 谢谢 可以 同意 修复 方案 コミット プッシュ 修正 了解
""")

REVIEW_TALK = terms("copilot bugbot bot severity nit nitpick")
"""A sentence with these tells who remarked on the code, more than what is wrong with it."""

_VAGUE = terms("refactor improve help")

_INVENTORY_ENTRY = re.compile(
    r"[\w./-]+(?: ?\([^)]*\))? [-—–] |\w+[_.A-Z]\w+(?:\(\))?: |[a-z]+[./][a-z-]+: "
)
_FRAGMENT_OPENINGS = ("With ", "Or ", "Like ", "Where ", "Whether ", "Isn't ", "Plus ")
_TITLED = re.compile(r"((?:\S+ ){1,6}?[^\s)]+(?:\(\))?) [-—–] (?=[A-Z]\S* \S+ \S)")
_CODE_SIGN = re.compile(r"[(\[=→*{]")
_BROKEN_OFF = re.compile(
    r" (?:because|since|so|that|from|to|with|of|for|by|in|is|are|was|has|uses?|shows?|like|be):$"
)
_CHOICE = re.compile(r"(?<![\w./-])(?:(\d)\s*-\s*(\d)|(\d{1,2}|[B-E]|A(?! [a-z])))(?![\w/]|\.\d)")
_EXCLUSION = re.compile(r"\b(?:skip|ignore|except|not|leave)\b(?:[ ,#]|\d|and\b)*", re.IGNORECASE)
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_PROPOSAL = re.compile(
    r"(?:I(?:'d| would)? (?:suggest|propose|recommend)(?: that)?(?: we| to)?|(?:I|we) (?:can|could)"
    r"|we should|my (?:suggestion|proposal|recommendation) is to) (?!not |also |see )",
    re.I,
)


def subject_terms(text: str) -> frozenset[str]:
    """What a text is about, beyond assent and the routine of committing and reviewing."""
    return terms(text) - ROUTINE


def untidiness(text: str) -> float:
    """How badly a sentence reads once it is taken out of its place."""
    leads_on = (0.9 + 1.5 * bool(_BROKEN_OFF.search(text))) if text.endswith((":", "：")) else 0.0
    is_entry = bool(_INVENTORY_ENTRY.match(text))
    is_dense = len(_CODE_SIGN.findall(text)) * 3 > text.count(" ")
    unbalanced = text.count("(") != text.count(")")
    leads_on += 2.0 * text.endswith((" and", " or", " but", " the"))
    leads_on += 0.8 * (" this pattern" in text or " like this" in text)
    is_name = text.isascii() and " " not in text
    is_fragment = text.startswith(_FRAGMENT_OPENINGS) and "," not in text and text[-1] != "?"
    brokenness = 1.5 * (unbalanced + (is_entry or is_fragment)) + 0.9 * (is_dense and not is_entry)
    return leads_on + ("http" in text) + brokenness + is_name + 0.5 * ("→" in text)


def without_colon(lead: str) -> str:
    """The line before a list as a sentence, if it is whole without the list."""
    is_whole = not (_BROKEN_OFF.search(lead) or re.search(r"\b(?:these|following)\b", lead))
    return lead.removesuffix(":") if is_whole and lead.count(" ") > 4 else lead


def without_filler(text: str) -> str:
    filler = _FILLER.match(text)
    return text[filler.end() :] if filler else text


def as_request(text: str) -> str | None:
    """Turn "can we add a flag, please?" into "add a flag". None if it is not put as a request."""
    request = _REQUEST.match(text)
    return _POLITE_END.sub("", text[request.end() :]).rstrip("?. ") if request else None


def as_complaint(text: str) -> str | None:
    """Turn "it is slow, can we fix that?" into "it is slow"."""
    request = _CLOSING_REQUEST.search(text)
    return text[: request.start()] if request and not subject_terms(request[0]) - _VAGUE else None


def as_proposal(text: str) -> str | None:
    """Turn "I suggest adding a flag" into "adding a flag"."""
    proposal = _PROPOSAL.match(text)
    return text[proposal.end() :] if proposal else None


def as_report(text: str) -> str:
    """Turn "I've added a flag" into "added a flag"."""
    report = _REPORT.match(text)
    return text[report.end() :] if report else text


def as_statement(entry: str) -> str:
    """Turn the list entry "Stale cache - It is never cleared" into one sentence, or its gist."""
    titled = _TITLED.match(entry)
    if not titled:
        return entry
    title, rest = titled[1], entry[titled.end() :]
    if terms(title) <= terms(rest):
        return rest
    is_word = re.match(r"(?:[A-Z][a-z]+|A) ", rest)
    return f"{title}: {rest[0].lower() + rest[1:] if is_word else rest}"


def is_question(text: str) -> bool:
    return text.endswith(("?", "？"))


def choices(prompt: str) -> set[str]:
    """The list entries that a short answer picks, as in "fix 1 and 3" or "option B"."""
    prompt = _EXCLUSION.sub(" ", re.sub(r"[^ -~]", " ", prompt[:120]))
    picked = {number for word, number in _ORDINALS.items() if f"the {word}" in prompt.lower()}
    for first, last, single in _CHOICE.findall(prompt):
        picked |= {single.lower()} if single else set(map(str, range(int(first), int(last) + 1)))
    return picked
