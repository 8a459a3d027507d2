"""Credentials that are known by their place in a URL, a header or a command."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.redact.scan import Span, compiled, offsets, trimmed, vocabulary
from gitmem.redact.values import (
    could_be_password,
    is_chosen,
    is_generated,
    is_placeholder,
    is_public_id,
    looks_made_up,
)


def _is_given(value: str) -> bool:
    return not is_placeholder(value)


def _is_token(value: str) -> bool:
    return looks_made_up(value, shortest=8)


def _is_in_header(value: str) -> bool:
    return looks_made_up(value, shortest=4) or (len(value) >= 20 and _is_given(value))


class _Place(NamedTuple):
    cue: bytes
    """A lower-case literal. The pattern is tried wherever it stands, and nowhere else."""
    pattern: str
    """Its last group that matches is the secret."""
    is_secret: Callable[[str], bool] = _is_given


_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s"'`]{0,200}))"""
_SAME_COMMAND = r"(?:[^\n|;]|(?<=\\)\n){0,300}? "
_SCHEME = r"(?:bearer|basic|token|bot|digest|negotiate|api-?key)"
_TOKEN = r"([\w.~+/|:-]*[\w+/]=*)"
_USER_AND_PASSWORD = r"""["']?[^\s:"']{0,80}:([^\s"'`]+)"""
_HEADER = r"""(?i)authorization[\\"'\]]* ?[:=,] ?[\\"'`]*"""
_URL_USER = r"""://[^\s:/@"'`]{0,200}+:(?!\d+[/?]|//)"""
# A password may hold an unescaped `@` or `/`.
_URL_PASSWORD = r"""(?:([^\s"'`/]{1,200})|((?:[^\s"'`:]|:(?!//)){1,200}?))@(?=[\w\[$<{])"""
_SIGNATURE = r"=([\w%+/=-]{16,})"

_PLACES = (
    _Place(b"://", _URL_USER + _URL_PASSWORD),
    _Place(b"://", r"(?<!ssh)://([\w-]{20,200}):?(?:x-oauth-basic)?@", _is_token),
    _Place(b"hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    _Place(b"/api/webhooks/", r"/api/webhooks/\d+/([\w-]{20,})", _is_token),
    _Place(b"sig", rf"(?i)(?<=[?&-])sig(?:nature)?{_SIGNATURE}", _is_token),
    _Place(b"key=", rf"(?<=[?&])key{_SIGNATURE}", _is_token),
    _Place(b"authorization", rf"{_HEADER}{_SCHEME} {_TOKEN}", _is_in_header),
    _Place(b"authorization", rf"{_HEADER}{_TOKEN}(?![\w(])", _is_token),
    _Place(b"bearer ", rf"(?i)bearer {_TOKEN}", _is_token),
    _Place(b"cookie: ", r"""(?i)cookie: ([\w.-]{1,80}=[^\r\n"'`\\]{8,})"""),
    _Place(b"curl ", rf"curl{_SAME_COMMAND}(?:-u ?|--user[ =]){_USER_AND_PASSWORD}"),
    _Place(b"mysql", rf"mysql{_SAME_COMMAND}-p{_ARGUMENT}"),
    _Place(b"sshpass ", rf"sshpass -p ?{_ARGUMENT}"),
    _Place(b" login ", rf" login{_SAME_COMMAND}-p {_ARGUMENT}"),
    _Place(b"redis-cli ", rf"redis-cli{_SAME_COMMAND}-a {_ARGUMENT}"),
    _Place(b"identified by ", r"(?i)identified by '([^'\n]{1,200})'"),
)


def find(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the place of each credential in a URL, a header or a well-known command."""
    for place in _PLACES:
        done = 0
        for at in offsets(lowered, place.cue):
            if at >= done and (found := compiled(place.pattern).match(text, at)):
                group, done = found.lastindex or 0, found.end()
                if place.is_secret(found[group]):
                    yield found.span(group)


# The stricter rules, for text that goes into the notes.

_SHORTEST_PASSWORD = 4
_SHORTEST_GENERATED = 8
_SHORTEST_IN_URL = 20

_FLAG = r"""(?x)
    (?P<flag> - (?<![^\s`(]-) [pPwWaAckNst] ) (?: [ =] | (?<=[pP])(?![a-z]+=) ) (?!-)
    (?: "(?P<quoted>[^"\n]{1,200})" | '(?P<single>[^'\n]{1,200})' | (?P<word>[^\s"'`]+) )
"""
_VALUE = r"""([^\s"'`]+)"""
_TWO_STRINGS = r"""["'][^"'\n]{1,80}["'], ?["']([^"'\n]{1,200})["']"""
_ECHOED = r"""echo (?:-n )?["']?(?:\w+:)?([^\s"'|]{1,200})["']? ?\| ?"""
# Places where only a password stands, each with a literal without which it is not looked for.
_PASSWORD_PLACES = (
    ("-", rf"-(?<![\w]-)(?:[a-z]+-){{0,3}}(?:pwd?|[a-z]*pass(?:word|wd|phrase)?)[ =](?!-){_VALUE}"),
    ("pass:", rf"""-pass(?:in|out|word)? ["']?pass:{_VALUE}"""),
    ("-", rf"""-(?<![^\s-]-)(?:[uUa]|user|auth)[ =]["']?[\w.@\\-]+[:%,](?!\d+\b){_VALUE}"""),
    ("/p", rf"/(?<=\s/)p(?:ass(?:word)?)?:{_VALUE}"),
    ("/user:", rf"/user:\S{{1,100}} (?!/){_VALUE}"),
    ("@", r""":(?<=\w:)([^\s/:"'`]{3,80})@(?:tcp|unix)?\("""),
    ("/", r"""(?:(?:sqlplus|expdp|impdp) |oracle:thin:)(?:-\w+ )*\w+/([^\s@"'`]+)"""),
    ("htpasswd", rf"htpasswd -\w*b\w* \S+ \S+ {_VALUE}"),
    ("rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S+ {_VALUE}"),
    ("requirepass", rf"requirepass {_VALUE}"),
    ("echo ", rf"{_ECHOED}(?:sudo -S|(?:sudo )?chpasswd|kinit|[^\n|]{{0,100}}--password-stdin)"),
    ("(", rf"(?:[lL]ogin|[aA]uth|[aA]uthenticate|[cC]redentials?) ?=? ?\({_TWO_STRINGS}"),
    ("SecureString", r"""ConvertTo-SecureString (?:-String )?["']([^"'\n]+)"""),
    ("IDENTIFIED", r"""IDENTIFIED (?:WITH \w+ )?BY ["']?([^\s"';]+)"""),
)
_ADDRESS_LOGIN = r""":(?<=\w:)([^\s/:"'`]{6,80})@[A-Za-z\d]"""
_URL = r"""(?:https?|wss?)://[^\s/"'`<>]++([^\s"'`<>)\]]++)"""
_TAKES_KEY = r"(?i)hook|ping|/auth/|token|key|secret|invite|reset|share"
_UUID_START = r"(?i)[\da-f]{8}-[\da-f]{4}-"


def find_for_notes(text: str) -> Iterator[Span]:
    """Yield the place of each further credential in a command or an address."""
    yield from _in_password_places(text)
    yield from _after_flags(text)
    yield from _in_urls(text)


def _in_password_places(text: str) -> Iterator[Span]:
    for literal, place in _PASSWORD_PLACES:
        for found in compiled(place).finditer(text) if literal in text else ():
            start, end = trimmed(found, 1)
            value, is_quoted = text[start:end], text[start - 1] in "'\""
            is_given = not is_placeholder(value) if is_quoted else could_be_password(value)
            if is_given and len(value) >= _SHORTEST_PASSWORD:
                yield start, end
    for found in compiled(_ADDRESS_LOGIN).finditer(text):
        if _is_made_up(found[1]):
            yield found.span(1)


def _after_flags(text: str) -> Iterator[Span]:
    for found in compiled(_FLAG).finditer(text):
        start, end = trimmed(found, found.lastgroup or 0)
        value, commands = text[start:end], vocabulary()["password_flags"][found["flag"]]
        same_command = compiled(rf"\b(?:{commands}) (?:[^|;&`\n]|(?<=\\)\n)*\Z")
        if commands and same_command.search(text, max(0, found.start() - 200), found.start()):
            if could_be_password(value):
                yield start, end
        elif found["flag"] not in ("-c", "-s") and " " not in value and _is_made_up(value):
            yield start, end


def _in_urls(text: str) -> Iterator[Span]:
    """Yield the generated parts of URLs, since many services take their key in the path."""
    for url in compiled(_URL).finditer(text) if "://" in text else ():
        takes_key = compiled(_TAKES_KEY).search(url[0])
        for part in compiled(r"(?a)[\w-]+").finditer(text, *url.span(1)):
            start = part.start()
            # A UUID, or what follows a plural as in `/zones/8fd3…`, names a resource.
            is_resource = compiled(_UUID_START).match(part[0]) or text.endswith("s/", 0, start)
            if is_public_id(text, start) or (is_resource and not takes_key):
                continue
            if is_generated(part[0], _SHORTEST_IN_URL):
                yield part.span()


def _is_made_up(value: str) -> bool:
    return is_generated(value, _SHORTEST_GENERATED) or is_chosen(value)
