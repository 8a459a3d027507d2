"""Telling a secret from the placeholders, words and code that stand where one could."""

from gitmem.redact.scan import compiled

_PLACEHOLDER = r"""(?xi)
    \$[{(].* | \$[a-z_]+ | (?-i:\$[A-Z_][A-Z0-9_]*) | \$\d | %\(?\w*\)?[a-z%] | [<\[{].*[>\]}]
  | .*(?: \$\{ | \{\{ | \#\{ | \{\w*\} | %[svq]\b | <[\w -]+> | \*\*\* | redacted ).*
  | [\w-]{0,12}(?:\.\.\.|…) | (?:[a-z]+[_-]){0,3}x{3,} | [\W_]*
  | (?:your|my|the|some|example|dummy|fake|test|mock|sample|placeholder)(?:[_ -]?(?:
        api|access|auth|secret|key|token|password|pass|value|here))*
  | your[_ -][a-z_ -]* | [a-z_ -]*[_ -]here
  | pass(?:wd|word|phrase)? | pwd? | secret | token | true | false | null | nil | none | undefined
  | str(?:ing)? | bytes | int | bool(?:ean)? | any | text | required | optional | empty | yes | no
"""
_PATH = r"(?:~|\.{1,2})/.*|(?:/[a-z_.-]+)+/[\w.-]*|[a-z]+://[^@]*|[\w./-]+\.(?:json|pem|key|txt)"
_WORD = r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}(?![a-z]))"
_NAME = rf"[_.@$:*&-]*+(?:(?>{_WORD})[_.:/ -]*+|[A-Za-z][_.-]++|[AI](?=[A-Z]))++[A-Za-z]?"
_NUMBERED_TERMS = r"(?i)base(?:32|64)|sha(?:1|256|512)|md5|utf-?8|u?int\d\d?|oauth2|[_.-]v\d\b"
_LONGEST = 400


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a secret, or tells where one is kept."""
    return len(value) < _LONGEST and bool(
        compiled(_PLACEHOLDER).fullmatch(value) or compiled(_PATH).fullmatch(value)
    )


def is_wording(value: str) -> bool:
    """Whether the value is made of words, as an identifier or a phrase is."""
    return bool(compiled(_NAME).fullmatch(compiled(_NUMBERED_TERMS).sub("_word", value)))


def looks_made_up(value: str, shortest: int) -> bool:
    """Whether the value has the look of a key or password, rather than of a name or number."""
    return len(value) >= shortest and not is_wording(value) and not is_placeholder(value)
