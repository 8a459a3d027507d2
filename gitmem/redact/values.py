"""Telling a secret from the placeholders, words and code that stand where one could."""

from gitmem.redact.scan import compiled

_PLACEHOLDER = r"""(?xi)
    \$[{(].* | \$[a-z_]+ | (?-i:\$[A-Z_][A-Z0-9_]*) | \$\d | [<\[{].*[>\]}]
  | %(?:\(\w+\))?[a-z] | %\w+%
  | .*(?: \$\{ | \{\{ | \#\{ | \{\w*\} | %[svq]\b | <[\w -]+> | \*\*\* | redacted ).*
  | [\w-]{0,12}(?:\.\.\.|…) | (?:[a-z]+[_-]){0,3}x{3,} | [\W_]*
  | (?:your|my|the|some|example|dummy|fake|test|mock|sample|placeholder)(?:[_ -]?(?:
        api|access|auth|secret|key|token|password|pass|value|here))*
  | your[_ -][a-z_ -]* | [a-z_ -]*[_ -]here
  | pass(?:wd|word|phrase)? | pwd? | secret | token | true | false | null | nil | none | undefined
  | str(?:ing)? | bytes | int | bool(?:ean)? | any | text | required | optional | empty | yes | no
"""
_PATH = r"(?:~|\.{1,2})/.*|(?:/[a-z_.-]+)+/[\w.-]*|[a-z]+://[^@]*|[\w./-]+\.(?:json|pem|key|txt)"
_WORD = r"(?>[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|Or|Of|To|By|In|On|Is|As|At|If|Id)"
# Words, with perhaps a lone letter at either end or between separators.
_NAME = rf"""(?x)
    [_.@$:*&-]*+ (?:[a-z](?=[A-Z][a-z]{{3}}))?
    (?: {_WORD}[_.:/ -]*+ | [A-Za-z][_.-]++ | [AI](?=[A-Z]) )++ [A-Za-z]?
"""
_NUMBERED_TERMS = r"""(?xi)
    base(?:32|64) | sha(?:1|256|512) | md5 | utf-?8 | u?int\d\d? | oauth2 | e2e | k8s | x509
  | socks5 | [_.-]v\d\b
"""
_LONGEST = 400


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a secret, or tells where one is kept."""
    return len(value) < _LONGEST and bool(
        compiled(_PLACEHOLDER).fullmatch(value) or compiled(_PATH).fullmatch(value)
    )


def is_wording(value: str) -> bool:
    """Whether the value is made of words, as an identifier or a phrase is."""
    value = compiled(_NUMBERED_TERMS).sub("_word", value)
    # Random letters can be cut into "words" too, but into short ones with few vowels.
    humps = len(compiled(r"[a-z][A-Z]").findall(value))
    vowels = len(compiled(r"(?i)[aeiouy]").findall(value))
    is_speakable = len(value) < 16 or (humps <= len(value) / 4.5 and vowels >= len(value) / 5)
    return is_speakable and bool(compiled(_NAME).fullmatch(value))


def is_scrambled(value: str) -> bool:
    """Whether cases, digits and signs alternate as in a generated password, and not in code."""
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[\W_]+").findall(value)
    has_word = any(len(run) > 4 and run.isalpha() for run in runs)
    is_choppy = len(value) >= 10 and len(runs) >= len(value) * 0.4
    return is_choppy and not has_word and not is_wording(value)


def looks_made_up(value: str, shortest: int) -> bool:
    """Whether the value has the look of a key or password, rather than of a name or number."""
    return len(value) >= shortest and not is_wording(value) and not is_placeholder(value)
