"""Credentials that are known by their place in a URL, a header or a command."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.redact.scan import Span, compiled, offsets
from gitmem.redact.values import is_placeholder, looks_made_up


def _is_given(value: str) -> bool:
    return not is_placeholder(value)


def _is_token(value: str) -> bool:
    return looks_made_up(value, shortest=8)


class _Place(NamedTuple):
    cue: bytes
    """A lower-case literal. The pattern is tried wherever it stands, and nowhere else."""
    pattern: str
    """Its last group that matches is the secret."""
    is_secret: Callable[[str], bool] = _is_given


_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s"'`]{0,200}))"""
_SAME_COMMAND = r"[^\n|;]{0,300}? "
_SCHEME = r"(?:bearer|basic|token|bot|digest|negotiate|api-?key)"
_TOKEN = r"([\w.~+/|:-]*[\w+/]=*)"

_PLACES = (
    _Place(
        b"://",
        r"""://[^\s:/@"'`]{0,200}:(?!\d+[/?])([^\s"'`]{1,200}?)@(?=[\w.\[$<{-]++[^@]|[\w.-]*\Z)""",
    ),
    _Place(b"://", r"://([\w-]{20,200}):?(?:x-oauth-basic)?@", _is_token),
    _Place(b"://", r"://hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    _Place(b"://", r"://(?:\w+\.)?discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
    _Place(
        b"://",
        r"""://[^\s"']{0,600}?[?&](?i:sig|(?:x-\w+-)?signature|key)=([\w%+/=-]{16,})""",
        _is_token,
    ),
    _Place(
        b"authorization",
        rf"""(?i)authorization[\\"'\]]* ?[:=,] ?[\\"'`]*{_SCHEME} {_TOKEN}""",
        lambda value: looks_made_up(value, 4) or (len(value) >= 20 and _is_given(value)),
    ),
    _Place(
        b"authorization",
        rf"""(?i)authorization[\\"'\]]* ?[:=] ?[\\"'`]*{_TOKEN}(?![\w(])""",
        _is_token,
    ),
    _Place(b"bearer ", rf"(?i)bearer {_TOKEN}", _is_token),
    _Place(b"cookie: ", r"""(?i)cookie: ([\w.-]{1,80}=[^\r\n"'`\\]{8,})"""),
    _Place(
        b"curl ",
        rf"""curl(?= ){_SAME_COMMAND}(?:-u ?|--user[ =])["']?[^\s:"']{{0,80}}:([^\s"'`]+)""",
    ),
    _Place(b"mysql", rf"mysql{_SAME_COMMAND}-p{_ARGUMENT}"),
    _Place(b"sshpass ", rf"sshpass -p ?{_ARGUMENT}"),
    _Place(b" login ", rf" login(?= ){_SAME_COMMAND}-p {_ARGUMENT}"),
    _Place(b"redis-cli ", rf"redis-cli(?= ){_SAME_COMMAND}-a {_ARGUMENT}"),
    _Place(b"identified by ", r"(?i)identified by '([^'\n]{1,200})'"),
)


def find(text: str, shadow: bytes) -> Iterator[Span]:
    for place in _PLACES:
        done = 0
        for at in offsets(shadow, place.cue):
            if at >= done and (found := compiled(place.pattern).match(text, at)):
                group, done = found.lastindex or 0, found.end()
                if place.is_secret(found[group]):
                    yield found.span(group)
