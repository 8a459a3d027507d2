"""Values given to a name that says they are secret: in settings, code, flags and prose."""

import re
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled, offsets
from gitmem.redact.values import is_placeholder, is_wording, looks_made_up

_CUES = (b"pass", b"pwd", b"secret", b"token", b"key", b"credential", b"auth")

_AFTER_CUE = r"""(?x)
    (?P<rest> [\w-]{0,40}+ )
    (?: (?P<sign> \\{0,3}["'`]?\]?\*{0,2} [ \t]{0,40}+
                  (?: :\ ?[\w&]{1,12}\ =\  | \ ?string\ =\  | (?<=["']),\ (?=["'])
                    | (?::=|=>|[?]?=|:(?:\*\*(?=\ ))?)(?![=:]) ) [ \t]{0,40}+ )
      | (?P<prose> (?:\ (?:for|of|to|on)(?:\ [\w.@-]{1,40}){1,3}?)?
                   \ (?:is|was|is\ now|to|should\ be):?\  )
      | (?P<tag> >(?=[^<\s]{1,400}</) )
      | \ )
    (?: [bfru]? (?P<quote> \\{0,3}["'`] ) (?P<quoted> (?:[^\\\n]|\\.){1,4000}? ) (?P=quote)
      | \\{0,3}["']? (?P<bare> [^\s"'`<\\]++ ) )
"""
_NAME_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_PASSWORD_NAME = r"(?:password|passwd|passphrase|\bpass|\bpwd)$"
_KEY_NAME = r"""(?x)
    (?: secret | token | credentials? | \bauth | secret\ key\ base
      | (?: api | access | secret | private | signing | encryption | master | license | account
          | auth | client\ key\ | app | service | role | session | subscription | admin | deploy )
        \ ?key
      | client\ key\ data )$
"""
_QUALIFIERS = r"(?: (?:value|prod|production|dev|staging|test|live|old|new|hex|b|base))+$"
# Tokens of parsers and of paging, which open nothing.
_HARMLESS_NAME = r"\b(?:next|page|continuation|cancel|eos|bos|pad|unk|max|min|num) token$"
_CODE = r"[\w.:$@&*!?>-]*[(\[{].*|[\w.]+[!?]?[)\]}].*|[-+]?[\d.,_]{1,7}[kKmM%]?|\w+(?:\??\.\w+)+"


def find(text: str, shadow: bytes) -> Iterator[Span]:
    after_cue = compiled(_AFTER_CUE)
    for cue in _CUES:
        done = 0
        for at in offsets(shadow, cue):
            if at < done or not (found := after_cue.match(text, at + len(cue))):
                continue
            name = _name_before(text, found.end("rest"))
            if kind := _kind_of(name):
                start, end = _value_span(found, name)
                if _is_secret(found, name, kind, text[start:end]):
                    yield start, end
                    done = end


def _name_before(text: str, end: int) -> str:
    """The name that ends here. In `API key`, the word before belongs to it."""
    backwards = text[max(0, end - 80) : end][::-1]
    found = compiled(r"(?i)yek [a-z]+|[\w-]*").match(backwards)
    return found[0][::-1] if found else ""


def _kind_of(name: str) -> str:
    """`password` if a person chooses the value, `key` if a machine does, or else nothing."""
    words = " ".join(compiled(_NAME_WORDS).findall(name)).lower()
    words = compiled(_QUALIFIERS).sub("", words)
    if compiled(_PASSWORD_NAME).search(words):
        # Alone, these are a test's result and a directory.
        return "key" if words in ("pass", "pwd") else "password"
    if compiled(_KEY_NAME).search(words) and not compiled(_HARMLESS_NAME).search(words):
        return "key"
    return "key" if name.isupper() and name.endswith("_KEY") else ""


def _value_span(found: re.Match[str], name: str) -> Span:
    if found["quoted"]:
        return found.span("quoted")
    start = found.start("bare")
    # The next field of a query or a connection string is no part of the value.
    value = compiled(r"[&;,][\w ]{1,40}=").split(found["bare"], maxsplit=1)[0]
    return start, start + len(value.rstrip(".,;:)]}"))


def _is_secret(found: re.Match[str], name: str, kind: str, value: str) -> bool:
    is_quoted, sign = bool(found["quoted"]), found["sign"] or ""
    if is_placeholder(value) or (
        not is_quoted
        and compiled(_CODE).fullmatch(found["bare"].rstrip(",;."))
        and not _is_dotted_key(value)
    ):
        return False
    is_flag = name.startswith("--")
    is_setting = sign == "=" and (name.isupper() or is_flag)
    if kind == "password" and len(value) >= 4:
        if is_setting or found["tag"]:
            return True
        if is_quoted and (sign or is_flag or found["prose"]) and found["quote"] != "`":
            return " " not in value or "phrase" in name.lower() or not _is_sentence(value)
    if " " in value or not value.isascii():
        return False
    if is_setting and len(value) >= 16 and value.isalpha():
        return True
    if sign or is_flag or found["tag"]:
        return looks_made_up(value, shortest=5 if kind == "password" else 8)
    shortest = 6 if kind == "password" else 12 if found["prose"] else 20
    return looks_made_up(value, shortest) and any(map(str.isdigit, value))


def _is_dotted_key(value: str) -> bool:
    """Whether what reads as `a.b` or `a(b` has a part that no programmer would write."""
    first = compiled(r"[(\[{]").split(value)[0]
    return any(len(part) >= 16 and not is_wording(part) for part in first.split("."))


def _is_sentence(value: str) -> bool:
    return bool(compiled(r"[A-Z]|.*(?i:pass)|\W").match(value))
