"""Credentials that are known by their place in a URL, a header or a command."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.redact.scan import Span, compiled, offsets
from gitmem.redact.values import is_placeholder, looks_made_up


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
