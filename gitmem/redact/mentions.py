"""Values that the words around them call a credential. Only text for the notes is checked so.

The less a value looks like a word, the further from the name it may stand. A generated value
goes if a credential is named anywhere near it. One that a person chose, such as `Summer2026!`,
goes if a password or a login is named in its sentence. A plain word goes only if the sentence
gives it as the password.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled, lower_case, trimmed
from gitmem.redact.values import (
    could_be_password,
    is_chosen,
    is_generated,
    is_placeholder,
    is_public_id,
)

# How many characters from its name a value may stand. These are judgements, checked against the
# false redactions in the corpora of docs/benchmarks.md.
_REACH_OF_GENERATED = 120
_REACH_OF_CHOSEN = 80
_REACH_FROM_ACCOUNT = 50
_SHORTEST_KEY = 10
_SHORTEST_PASSWORD = 8
_LONGEST_VALUE = 400

# German and Dutch join a name to the word before it, and so does `APIキー`. The first test only
# saves time.
_NAME = r"""(?x)
    (?=\w) (?: (?<![a-z]) | (?=passw|kennw|schl|wachtw|[^\x00-\u024f]) )
    (?: (?P<password><PASSWORD>) | (?P<login><LOGIN>) | (?P<key><KEY>)
      | (?P<pin><PIN>) | (?P<account><ACCOUNT>) )
    (?: (?![a-z]) | (?<![a-z]) )
"""
_CHARACTER = r"""[^\s"'`<>()\[\]{},;:=|\\\x80-\U0010ffff]"""
_VALUE = rf"""(?ax)
    (?<!{_CHARACTER}) (?! [A-Za-z][a-z]{{0,15}}+ \.? (?!{_CHARACTER}) )
    {_CHARACTER}{{6,}}+ (?: ==? (?![\w{{$"'.]) )?
"""
_SENTENCE_END = r"[.!?]\s+[A-Z]|[。！？]|\n\s*\n"
_COMMIT_OR_UUID = r"(?i)[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_USER_THEN_PASSWORD = r"""(?x)
    (?:\ is)? (?:[ :=]+[\w.@-]+)? (?: (?P<pair>\ ?/\ ?|:) | ["']?[ ,:]+["']? )
"""
_PIN_DIGITS = r"""(?x)
    (?: \W{1,3} | .{0,40}? (?: \b(?:is|to|ist|est|es)\  | [:=是は]\ ? ) )
    ( \d{4,8} | \d{3}\ \d{3} ) (?![\w-]|\.\d)
"""

_QUOTED = r"""(?P<quote>["'`“‘«„「])(?P<quoted>[^\n"'`”“’»」]{3,120})["'`”“’»」]"""
_WORD = r"""(?P<word>[^\s"'`<>()\[\]{},;:\u2e80-\ud7af\uff00-\uffef]{4,64}+)"""
_GIVEN_AFTER = rf"""(?xi)
    (?: \ \([^()\n]{{1,80}}\) )?
    (?: (?: \ <OF> (?:\ [\w.@'-]+){{1,7}}? )?
        (?: (?P<verb> \ <IS> | 's | \ (?:(?:is|was|has\ been)\ )?(?:set|changed|reset)\ to )
            (?: \ (?:now|still|just|simply|literally|currently|actually|jetzt) )? :?\ +
          | (?P<sign> \**\ ?(?:[:=：—–→]|->|-\ |<CHANGED_TO>)\** ) \s{{0,3}}
          | (?P<to> \ (?:to|auf)\  ) )
      | \  )
    (?: {_QUOTED} | {_WORD} )
"""
# Looser links, after which the value must end its clause: `the password I use is x`,
# `my password, x, fails`, `at the password prompt, type x`, `hasło do bazy to x`.
_GIVEN_LATER = rf"""(?xi)
    (?: (?:\ (?!(?:and|but|or|because|if|when|so)\b)[\w'-]+){{1,6}}? \ <IS> (?:\ now)?
      | [^.\n]{{0,30}}? \b<TYPE> | (?:\.\ it|,\ which)(?:'s|\ is)
      | ,(?=\ \S+,\ (?!and|or)\w+\ )
      | (?<=has[łl]o)(?:\ \w+){{0,4}}?\ to )
    \ (?: {_QUOTED} | {_WORD} )
"""
_GIVEN_BEFORE = rf"""(?xi)
    (?P<typed> \b<TYPE>\  )? (?<!\S) (?: {_QUOTED} | {_WORD} )
    \ (?: (?:<IS>|as|(?(typed)for|(?!)))\ <THE> | als | comme | como )
    (?:\ [\w-]+){{0,2}} \ $
"""
_CHANGES = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|änder|setz)"
_INTRODUCES = r"""(?xi)
    (?: \b(?:with|use|using|try|mit|avec|con) | \b(?:login|user(?:name)?|as):?\ \S+(?:\ and)? )
    \ (?:(?:the|le|la|el|dem)\ )?$
"""
_IN_COMMAND = r"(?:\s-u ?\S+|\bconnect \S+|\b(?:login|username) \S+) $"
_PHRASE_WORD = r"(?!(?:<FUNCTION_WORD>|because|since)\b)[a-z]{3,}\b"
_PHRASE = rf"(?::| is:?)\s{{1,3}}((?:{_PHRASE_WORD} ){{2,23}}{_PHRASE_WORD})"
_USER_BEFORE = r"(?i)\b(?:user(?:name)?|login|e?mail)\b"
_LOGIN_PAIR = r"""(?x)
    (?P<link> (?:\ (?:to|for|on)(?:\ \w+){1,3}?)?
              (?:\ (?:as|with|are|is|using|mit|als|avec|con)|:) )?
    \ +`? (?P<user>[\w.@\[\]-]{2,60}+) (?P<sign>\ /\ |[:/]) (?P<word>[^\s"'`/,;]{4,64}+) (?!/)
"""
_TABLE = r"[ *`]*\|[^\n]*\n[ |:-]+\r?\n(?P<rows>(?:[^\n]*\|[^\n]*\n?){1,100})"
_YES_OR_NO = r"(?i)(?<!\w )\b(?:shall|should|do you|would you|want me|can i|may i)\b"


def find(text: str) -> Iterator[Span]:
    """Yield the place of each value that is given as a credential."""
    lowered = lower_case(text)
    names = list(compiled(_NAME).finditer(lowered))
    values = list(_values_in(text)) if names else []
    for name in names:
        kind, (start, end) = name.lastgroup, name.span()
        if kind == "pin":
            if pin := compiled(_PIN_DIGITS).match(text, end):
                yield pin.span(1)
        elif kind == "account":
            yield from _after_account(text, values, end)
        elif kind == "key":
            if not compiled("<HARMLESS_KEY>").search(lowered, max(0, start - 14), start):
                yield from _values_around(text, values, name)
                yield from _given_key(text, name)
        else:
            yield from _values_around(text, values, name)
            has_user = compiled(_USER_BEFORE).search(text, max(0, start - 50), start)
            if kind == "password" or (name[0] == "pass" and has_user):
                yield from _given_password(text, name)
                yield from _password_column(text, name)
            else:
                yield from _login_pair(text, end)


def _values_in(text: str) -> Iterator[Span]:
    """Yield each run of characters that is no plain word, and also what follows `user/` in one."""
    for found in compiled(_VALUE).finditer(text):
        start, end = trimmed(found, 0)
        yield start, end
        if found[0].count("/") == 1:
            yield text.index("/", start) + 1, end


def _within(values: list[Span], first: int, last: int) -> list[Span]:
    """Return the values that overlap a range."""
    low = bisect_left(values, first, key=lambda value: value[1])
    return values[low : bisect_left(values, last, key=lambda value: value[0])]


def _values_around(text: str, values: list[Span], name: re.Match[str]) -> Iterator[Span]:
    """Yield the values near a name that look enough like a credential of its kind."""
    is_key = name.lastgroup == "key"
    reach = name.start() - _REACH_OF_GENERATED, name.end() + _REACH_OF_GENERATED
    for start, end in _within(values, *reach):
        if start == name.start():
            continue  # It is a name, such as `password2`.
        value, between = text[start:end], text[min(end, name.end()) : max(start, name.start())]
        if is_generated(value, _SHORTEST_KEY if is_key else _SHORTEST_PASSWORD):
            may_be_id = compiled(_COMMIT_OR_UUID).fullmatch(value) and not _is_close(between)
            if not (may_be_id or is_public_id(text, start)):
                yield start, end
        elif not is_key and len(between) <= _REACH_OF_CHOSEN and is_chosen(value):
            is_near = _is_close(between) or _is_in_same_passage(between, name)
            if is_near:
                yield start, end


def _is_close(between: str) -> bool:
    """Return whether a name and a value share a sentence and a line, or a colon joins them."""
    is_apart = "\n" in between or compiled(_SENTENCE_END).search(between)
    return not is_apart or between.rstrip("`\r\n ").endswith(":")


def _is_in_same_passage(between: str, name: re.Match[str]) -> bool:
    """Return whether a value is in the next sentence or line, or in a password's table."""
    if name.lastgroup == "login":
        return between.count("\n") <= 1 and not compiled(_SENTENCE_END).search(between)
    return "\n\n" not in between and len(compiled(_SENTENCE_END).findall(between)) <= 1


def _after_account(text: str, values: list[Span], name_end: int) -> Iterator[Span]:
    """Yield a password that follows a user's name, as in `add_user bob Carr0tCake`."""
    for start, end in _within(values, name_end, name_end + _REACH_FROM_ACCOUNT):
        value = text[start:end]
        link = compiled(_USER_THEN_PASSWORD).fullmatch(text, name_end, start)
        if link and is_chosen(value) and (link["pair"] or _has_both_cases(value)):
            yield start, end


def _has_both_cases(value: str) -> bool:
    return not (value.islower() or value.isupper())


def _given_key(text: str, name: re.Match[str]) -> Iterator[Span]:
    """Yield a key that a person chose, if the sentence gives it as one."""
    found = compiled(_GIVEN_AFTER).match(text, name.end(), name.end() + _LONGEST_VALUE)
    if not found:
        return
    start, end = trimmed(found, "quoted" if found["quoted"] else "word")
    value = text[start:end]
    is_plain_secret = name[0] == "secret" and found["verb"] and " " not in value
    is_linked = found["verb"] or found["to"] or found["sign"] or _has_both_cases(value)
    is_password = is_plain_secret and _is_password(text, start, end, must_end=True)
    if is_password or (is_linked and is_chosen(value)):
        yield start, end


def _given_password(text: str, name: re.Match[str]) -> Iterator[Span]:
    """Yield what the sentence gives as the password that it names, even a plain word."""
    start, end = name.span()
    if found := compiled(_GIVEN_AFTER).match(text, end, end + _LONGEST_VALUE):
        yield from _password_after(found, before=text[max(0, start - 50) : start])
    if found := compiled(_GIVEN_LATER).match(text, end, end + _LONGEST_VALUE):
        span = trimmed(found, "quoted" if found["quoted"] else "word")
        if _is_password(text, *span, must_end=not found["quoted"]):
            yield span
    if found := compiled(_GIVEN_BEFORE).search(text, max(0, start - 100), start):
        group = "quoted" if found["quoted"] else "word"
        if could_be_password(found[group]):
            yield found.span(group)
    if compiled("phrase|words|mnemonic").search(name[0].removesuffix("passwords")):
        phrase = compiled(_PHRASE).match(text, end)
        if phrase and sum(not could_be_password(word) for word in phrase[1].split()) < 2:
            yield phrase.span(1)


def _password_after(found: re.Match[str], before: str) -> Iterator[Span]:
    lead_in = compiled(_CHANGES if found["to"] else _IN_COMMAND)
    is_stated = bool(found["verb"] or found["sign"] == "=" or lead_in.search(before))
    is_introduced = not found["to"] and bool(compiled(_INTRODUCES).search(before))
    is_given = is_stated or is_introduced or bool(found["sign"])
    if quoted := found["quoted"]:
        is_message = " " in quoted and compiled(r"[A-Z\W]|.*(?i:pass)|.*[(=]").match(quoted)
        if (is_given or found["quote"] != "`") and could_be_password(quoted) and not is_message:
            yield found.span("quoted")
        return
    start, end = trimmed(found, "word")
    is_number = found.string[start:end].isdigit()
    if is_number or (is_given and _is_password(found.string, start, end, must_end=not is_stated)):
        yield start, end


def _is_password(text: str, start: int, end: int, *, must_end: bool) -> bool:
    """Return whether a word is the password itself, and not the start of a remark about it."""
    word = text[start:end]
    if must_end or compiled("<MODIFIER>").fullmatch(word):
        return could_be_password(word) and bool(compiled("<CLAUSE_END>").match(text, end))
    return could_be_password(word)


def _login_pair(text: str, name_end: int) -> Iterator[Span]:
    """Yield the second half of `log in as admin / letmein`."""
    pair = compiled(_LOGIN_PAIR).match(text, name_end)
    # `sign in with Google/GitHub` offers a choice.
    if pair and (pair["sign"] == ":" or (pair["link"] and not pair["user"][0].isupper())):
        start, end = trimmed(pair, "word")
        word = text[start:end]
        is_stated = pair["sign"] == ":" and pair["link"] and not is_placeholder(word)
        if could_be_password(word) or (is_stated and any(map(str.isdigit, word))):
            yield start, end


def _password_column(text: str, name: re.Match[str]) -> Iterator[Span]:
    """Yield the cells of a Markdown table's column, if the name is its heading."""
    line_start = text.rfind("\n", 0, name.start()) + 1
    table = compiled(_TABLE).match(text, name.end())
    if not table or not text[line_start : name.start()].rstrip(" *`").endswith("|"):
        return
    column = text.count("|", line_start, name.start())
    row = compiled(rf"(?m)^(?:[^|\n]*\|){{{column}}}[ `]*([^\s|`]{{4,64}})[ `]*(?:\||$)")
    for cell in row.finditer(text, *table.span("rows")):
        if could_be_password(cell[1]):
            yield cell.span(1)


def answered(question: str, answer: str) -> str | None:
    """Return the answer, if it is one word and the question ends by asking for a credential."""
    word = answer.strip().strip("`\"'")
    if not compiled(r"\S{4,200}").fullmatch(word) or not could_be_password(word):
        return None
    last = compiled(r"[.!?]\s+|\n").split(question.strip()[-_LONGEST_VALUE:])[-1]
    kinds = {name.lastgroup for name in compiled(_NAME).finditer(lower_case(last))}
    is_asked = "password" in kinds and not compiled(_YES_OR_NO).search(last)
    is_no_word = is_chosen(word) or is_generated(word, _SHORTEST_KEY)
    return word if is_asked or (kinds and is_no_word) else None
