"""Credentials that are known by their place in a URL, a header or a command."""

from collections.abc import Callable, Iterator

from gitmem.redact.scan import Span, compiled, offsets, trimmed, vocabulary
from gitmem.redact.values import (
    could_be_password,
    is_chosen,
    is_generated,
    is_placeholder,
    is_public_id,
    looks_made_up,
)

_IS_SECRET: dict[str, Callable[[str], bool]] = {
    "any": lambda value: not is_placeholder(value),
    "token": lambda value: looks_made_up(value, 8),
    "header": lambda value: (
        not is_placeholder(value) if len(value) >= 20 else looks_made_up(value, 4)
    ),
}
"""The tests of a value, by the names that the vocabulary's places give them."""


def find(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the place of each credential in a URL, a header or a well-known command."""
    for cue, pattern, kind in vocabulary()["places"]:
        done = 0
        for at in offsets(lowered, cue.encode()):
            if at >= done and (found := compiled(pattern).match(text, at)):
                group, done = found.lastindex or 0, found.end()
                if _IS_SECRET[kind](found[group]):
                    yield found.span(group)


# The stricter rules, for text that goes into the notes.

_SHORTEST_PASSWORD = 4
_SHORTEST_GENERATED = 8
_SHORTEST_IN_URL = 20

_FLAG = r"""(?x)
    (?P<flag> - (?<![^\s`(]-) [pPwWaAckNst] ) (?: [ =] | (?<=[pP])(?![a-z]+=) ) (?!-)
    (?: "(?P<quoted>[^"\n]{1,200})" | '(?P<single>[^'\n]{1,200})' | (?P<word>[^\s"'`]+) )
"""
_ADDRESS_LOGIN = r""":(?<=\w:)([^\s/:"'`]{6,80})@[A-Za-z\d]"""
_URL = r"""(?:https?|wss?)://[^\s/"'`<>]++([^\s"'`<>)\]]++)"""
_TAKES_KEY = r"(?i)hook|ping|/auth/|token|key|secret|invite|reset|share"
_UUID_START = r"(?i)[\da-f]{8}-[\da-f]{4}-"


def find_for_notes(text: str) -> Iterator[Span]:
    """Yield the place of each further credential in a command or an address."""
    for literal, place in vocabulary()["password_places"]:
        for found in compiled(place).finditer(text) if literal in text else ():
            start, end = trimmed(found, 1)
            value, is_quoted = text[start:end], text[start - 1] in "'\""
            is_given = not is_placeholder(value) if is_quoted else could_be_password(value)
            if is_given and len(value) >= _SHORTEST_PASSWORD:
                yield start, end
    for found in compiled(_ADDRESS_LOGIN).finditer(text):
        if _is_made_up(found[1]):
            yield found.span(1)
    yield from _after_flags(text)
    yield from _in_urls(text)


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
