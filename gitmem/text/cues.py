"""How people and agents talk: filler, requests, offers, and talk about the work in progress."""

import re

from gitmem.text.patterns import either, lazy_pattern, opening
from gitmem.text.words import cjk_terms, terms

_INTERJECTION = either(r"""
    ok(?:ay)?, yes, yeah, yep, yup, sure, nope, no(?=[,.!]| wait), h*m+h*, u+m+, uh+, ah+, oo*h,
    ugh, ha, lol, well(?=,), so, and, but, also, then, now(?=,| I | can | let), like(?= can),
    basically, i mean, actually, however, wait(?=[,.!—]| - ), sorry, exactly(?=[,.!—]| - ), agreed,
    alright, thanks(?! to), please, hey, hi, hello, btw, got it, fair enough, found it,
    (?:great|cool|nice|perfect|excellent|done|good|right|fixed|i see)(?=\s*[,.!—]| - |$),
    (?:good|great|fair) (?:catch|point|question|idea|call),
    you['’]?re (?:absolutely )?right(?: that)?, i (?:think|guess|reckon|feel|believe)(?: that)?,
    (?:(?:now )?i (?:can )?(?:see|found|understand)|found)(?: the \w+)?(?: now)?(?=\s*[:.!—]| - ),
    i(?: got| have|['’]ve got) (?:\w+ ){0,3}(?:feedback|comments?|review)[\w ]{0,50}(?=:),
    can you (?:\w+ ){1,4}this(?=:), one (?:more|last|other) \w+(?=[:,]), quick \w+(?=:), q(?=:),
    (?:my point is|(?:the )?question(?: is)?|i (?:also )?(?:wonder|meant))(?=:),
    (?:at|on) line \d+(?=,),
    line \d+(?=:), \d{5,}(?=:), address (?:\w+ ){0,2}(?:review|feedback|comments?)(?=:)
""")
_FILLER = lazy_pattern(
    rf"(?:{_INTERJECTION}(?:[\s,.!:;—–…]+(?:- )?|$)"
    r"|(?:好的|好|是的|对|嗯|はい|ええ|了解)[，、。！,]\s*)+",
    re.IGNORECASE,
)
_ASKING = either(r"""
    (?:can|could|would|shall) (?:you|we), let['’]?s, i(?:['’]d like| would like| want) (?:you )?to,
    i wonder if we c\w+, (?:do you )?want me to, would you like me to, sh(?:ould|all) i
""")
_REQUEST = lazy_pattern(rf"{_ASKING}(?: (?:please|also|maybe|just|now|then|go ahead and))* ", re.I)
_CLOSING_REQUEST = lazy_pattern(r"(?:,| -|,? so) (?:can|could|should) (?:we|you)(?: \S+){1,4}$")
_POLITE_END = lazy_pattern(r"(?:,? (?:please|too|as well|then|maybe)|, (?:right|yeah|yes))[?.!]*$")
_REPORT = lazy_pattern(
    r"I(?:['’]ve| have)?(?: (?:also|successfully|now|just))* (?=\w+ed |made |wr)"
    r"|(?:\w+ on )?[\w/-]+\.[a-z]{1,4}(?: \([^()]*\))?(?::| [-—–]) (?=[A-Z]\w+ )"
)
_PROPOSAL = lazy_pattern(
    r"(?:I(?:'d| would)? (?:suggest|propose|recommend)(?: that)?(?: we| to)?|(?:I|we) (?:can|could)"
    r"|we should|my (?:suggestion|proposal|recommendation) is to) (?!not |also |see )",
    re.IGNORECASE,
)
_SUGGESTION = lazy_pattern(
    either(r"""
    \b(?:i|we|you)(?:['’]d| could| might| may| can also)\b, \bif you(?:['’]d)? (?:want|like|prefer),
    \b(?:one|another|an|other|the other) (?:\w+ )?(?:option|alternative|approach|way)\b,
    \balternatively\b, \brecommend, \bsuggest, \b(?:would|could|might) be\b, \bworth \w+ing\b,
    ^(?:consider|optionally|option \w|ideally)\b, 建议, 提案, 推奨, おすすめ,
    ましょうか, 選択肢, たい場合, 如果你?(?:需要|想), 추천, 제안
    """),
    re.IGNORECASE,
)

PROCESS_TALK = opening(r"""
    let me, let['’]?s, first(?:,| let| i), next(?:,| i| step), here(?:['’]s| is| are),
    now (?:let|i|for|the|to|update|add|run|remove|fix|check|create|clean|verify|write|replace),
    i(?:['’]ll|['’]m| will| am| need| should| can| have (?:a|all|the|enough)| see| understand),
    i (?:ran|verified|checked|confirmed|tested), verified, never ?mind, summary, changes made,
    committed, pushed, ready, running, checking, waiting, looking at, task \d+, batch, pr created,
    working tree, the file is at, need to, we(?:['’]re| are) (?:already |now )?on, we['’]ll,
    (?:all|both|everything|the)\b.{0,40} (?:pass(?:es|ed|ing)?|green|done)(?=\W*$|[,:]| and| \(),
    (?:all|everything|the)\b.{0,40} (?:clean|completed?)(?=\W*$|[,:]),
    (?:\S+ ){0,2}(?:tests?|lint\w*|build|ci)\b.{0,25} (?:pass(?:es|ed|ing)?|clean|succeed\w+),
    would you, do you, want me, sh(?:ould|all) i, you(?: can| should|['’]ll), sorry,
    .{0,60} (?:a summary|the following|as follows), .* (?:let me|i['’]ll|i['’]m \S+ing),
    \d+ pass\w*, (?:p?npm|yarn|bun|npx|go|cargo|make|uv|mise) (?:run|test|vet|build), pytest,
    i(?:['’]ve| have)? \w+ .*\bcommit(?:s|ted|ting)?, 予想通り, .*(?:ですね|ようです)。?$,
    the (?:\w+ ){0,2}(?:wiring|handler|logic|code|implementation) (?:is|lives) in \S+\.\w+,
    test results, 次のステップ, 次に, .*\b\d+/\d+ .{0,30}pass\w*,
    完成, 已完成, 让我, 测试.{0,6}通过, .{0,12}完了, .{0,4}テスト.{0,8}(?:通|成功|パス),
    .*(?:確認|実行|コミット|検証)(?:し|を行い)ま(?:す|した)。?$, .*테스트.{0,8}통과,
    alle tests, todas las pruebas, todos os testes, tous les tests, все тесты
""")
"""What an agent says about its own progress, and not about the code."""

OWN_MISTAKE = lazy_pattern(
    r"\b"
    + either(r"""
    [Mm]y\b, I (?!have|found|noticed|see), [Ll]int(?:er)?\b, nolint, compil,
    (?:unused\b.{0,20}|[Aa]dded) import,
    [Tt]he (?:edit|build)\b,
    [Tt]ests?\b, [Aa]ssertion, [Tt]ype ?(?:check|error), Cannot find (?:module|name)
    """)
    + r"|テスト|\d行目|测试|테스트|Test[A-Z]"
)
"""An agent's trouble with its own attempts, which is no reason for the code."""

_TESTS = r"(?:(?i:tests?|fixtures?)|\S+[._](?:test|spec)\.\w+|Test[A-Z]\w+)(?![\w-])"
# After one of these words, tests may be only the occasion for a change to other code.
_OCCASION = "(?i:and|with|for|by|so|because|when|if|while|after|during) "

ABOUT_TESTS = lazy_pattern(rf"(?:(?!{_OCCASION}|(?i:to|in|that|which) )[^\s,;]+ ){{0,3}}{_TESTS}")
"""A sentence whose first words name tests: "Add unit tests", or "The e2e test was flaky"."""

ONLY_CHANGES_TESTS = lazy_pattern(rf"tests?[:(]|(?!feat)(?:(?!{_OCCASION})[^\s,;+]+ )*{_TESTS}")
"""A commit's subject such as "fix: retry the insert in e2e tests"."""

SMALL_TALK = opening(r"""
    i hope, hope you, good (?:morning|afternoon|evening), how are you, thank, never ?mind,
    hallo, guten, danke, hola, buen[oa]s, gracias, olá, obrigad[oa], bonjour, salut, merci, ciao,
    привет, здравствуй\w*, спасибо, 안녕\w*, 감사\w*, こんにちは, お疲れ, ありがとう, 你好, 谢谢
""")

ERRAND = opening(r"""
    look, take a look, check, read, review, run, explain, see, double, don't fix, just validate,
    tell, go through, validate first, investigate, figure out, find out, commit, push, continue,
    (?:create|open|make) a (?:pr|pull request), give it a try
""")
"""A request to find something out or to do a chore, which names no change."""

REFUSAL = opening(r"""
    \W*(?:no|nope|nah|nein|non|не|нет|don['’]?t|do not|instead|never ?mind|not (?:now|yet|needed)),
    \W*(?:let['’]?s |just )?(?:skip|leave|drop|forget|keep) (?:it|that|this),
    \W*(?:th(?:is|at)(?: is|['’]s)|it['’]s) fine, \W*let['’]?s not, いいえ, いや, 不用, 不要, 아니
""")
"""An answer that turns down what was just offered."""

BARE_OFFER = opening(r"(?:(?:shall|should) i|want me to)(?: do (?:it|that))?(?=\?)")
"""A question such as "Shall I?", which offers what the sentence before it says."""

_VERB_STEM = either("""
    add, allow, avoid, bump, cach, chang, clarif, clean, consolidat, convert, creat, delet, detect,
    disabl, document, drop, enabl, ensur, extract, filter, fix, handl, implement, improv, includ,
    introduc, log, mak, merg, migrat, mov, prevent, print, refactor, remov, renam, replac, restor,
    retr, revert, rewrit, set, show, simplif, skip, split, stop, stor, support, switch, updat, us,
    validat, wrap, writ
""")
ACTION = opening(rf"""
    {_VERB_STEM}(?:es?|s|[a-z]?ed|y|ied)? \S+, (?:[^\s:—-]\S* ){{0,5}}(?:now|no longer) \w+,
    [a-z]+ed (?:the|a|an|all),
    (?![ -~]*$).*(?:改为|改成|添加|修复|删除|追加|修正|変更|削除|新設|추가|수정|변경).*,
    (?![ -~]*$).*(?:変換|扱う|実装|移行|化)。?$
""")
"""A sentence that names a change."""

REFERS_BACK = opening("""
    this, that, it, they, these, those, which, otherwise, instead, such, both, the (?:same|latter),
    in that case, as a result, therefore, without (?:it|this|that),
    das (?:ist|war), es ist, esto, eso, hace falta, isso, cela, c['’]est, это, иначе,
    なので\\w*, ただし, これ\\w*, その\\w*, 这\\w*
""")
"""A sentence that needs the one before it."""

_HELPS = either("""
    way, enables, allows, ensures, prevents, avoids, makes, fixes, keeps, lets, eliminates, reduces,
    removes, improves, gives, provides, matches, simplifies, replaces, helps, is useful
""")
BENEFIT = opening(rf"this (?:\w+ly |also |change |approach )?{_HELPS}, this (?:commit|change|pr)")
"""Here "this" is the whole change, so the sentence reads well after one that names it."""

ROUTINE = terms("""
    add added address agree ahead amend apply approve approach base branch change check clear close
    code comment commit compact conflict continue cool create description draft execute exit
    feedback file fine finish fix follow github image implement issue item lgtm lint local main
    master merge message minor new nice open option origin parent plan proceed pull push ready
    rebase recommendation remote reply request rerun resolve respond review reviewer run sense sound
    stage start status step suggestion summary tackle task test update work write
""") | cjk_terms("""
    继续 提交 推送 谢谢 可以 同意 修复 方案 コミット プッシュ 修正 了解 確認 内容 レビュー 指摘
    コメント 完了 コードレビュー コメントレビュー 推奨方法 実装
""")
"""The terms of assent, and of the routine of committing and reviewing."""

_VAGUE = terms("refactor improve help")
_INVENTORY_ENTRY = lazy_pattern(
    r"[\w./-]+(?: ?\([^)]*\))? [-—–] |\w+[_.A-Z]\w+(?:\(\))?: |[a-z]+[./][a-z-]+: "
)
_FRAGMENT_OPENINGS = ("With ", "Or ", "Like ", "Where ", "Whether ", "Isn't ", "Plus ")
_TITLED = lazy_pattern(r"((?:\S+ ){1,6}?[^\s)]+(?:\(\))?) [-—–] (?=[A-Z]\S* \S+ \S)")
_CODE_SIGN = lazy_pattern(r"[(\[=→*{]")
_LAST_WORD_LEADS_ON = either("""
    because, since, so, that, from, to, with, of, for, by, in, is, are, was, were, has, have, be,
    uses?, shows?, like, means, now, when, add, includes?, including, these, this, here, should
""")
_BROKEN_OFF = lazy_pattern(
    rf"(?: {_LAST_WORD_LEADS_ON}|\b(?:these|following|two|three|four|\d)\b.*):$"
    r"| (?:and|or|but|the)$"
)
_MIN_WORDS_BEFORE_COLON = 6
_CHOICE = lazy_pattern(r"(?<![\w./-])(?:(\d)\s*-\s*(\d)|(\d{1,2}|[B-E]|A(?! [a-z])))(?![\w/]|\.\d)")
_EXCLUSION = lazy_pattern(r"\b(?:skip|ignore|except|not|leave)\b(?:[ ,#]|\d|and\b)*", re.IGNORECASE)
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


def subject_terms(text: str) -> frozenset[str]:
    """Return the terms that tell what a text is about."""
    return terms(text) - ROUTINE


def is_question(text: str) -> bool:
    return text.endswith(("?", "？"))


def is_suggestion(text: str) -> bool:
    """Return whether a sentence tells what might be done, rather than what is so."""
    return bool(_PROPOSAL.match(text) or _SUGGESTION.search(text))


def is_fragment(text: str) -> bool:
    """Return whether a sentence is incomplete without the list or the code that followed it."""
    if text.endswith((":", "：")) and len(terms(text)) < _MIN_WORDS_BEFORE_COLON:
        return True
    if text.startswith(_FRAGMENT_OPENINGS) and "," not in text and not is_question(text):
        return True
    return bool(_BROKEN_OFF.search(text)) or text.count("(") != text.count(")")


def is_inventory(text: str) -> bool:
    """Return whether a sentence only lists a name with its purpose, or is mostly code."""
    is_dense = len(_CODE_SIGN.findall(text)) * 3 > text.count(" ") and text.isascii()
    return is_dense or bool(_INVENTORY_ENTRY.match(text))


def without_filler(text: str) -> str:
    """Turn "ok, so it fails" into "it fails"."""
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
    """Turn the list entry "Stale cache - It is never cleared" into one sentence."""
    titled = _TITLED.match(entry)
    if not titled:
        return entry
    title, rest = titled[1], entry[titled.end() :]
    if terms(title) <= terms(rest):
        return rest
    is_word = re.match(r"(?:[A-Z][a-z]+|A) ", rest)
    return f"{title}: {rest[0].lower() + rest[1:] if is_word else rest}"


def choices(prompt: str) -> set[str]:
    """Return the list entries that a short answer picks, as in "fix 1 and 3" or "option B"."""
    prompt = _EXCLUSION.sub(" ", re.sub(r"[^ -~]", " ", prompt[:120]))
    picked = {number for word, number in _ORDINALS.items() if f"the {word}" in prompt.lower()}
    for first, last, single in _CHOICE.findall(prompt):
        picked |= {single.lower()} if single else set(map(str, range(int(first), int(last) + 1)))
    return picked
