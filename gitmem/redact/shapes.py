"""Secrets that are known by their shape alone, whatever their entropy."""

import re
import string
from collections.abc import Iterator
from functools import cache

from gitmem.redact.scan import Span, compiled, offsets, vocabulary

# A key may follow an escape, such as \n, %3D or a colour code, but not a word.
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\d\[]m))"

# Every key is a run of at least 20 of these characters; few other things are.
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-.:+/=").encode()
_RUNS = bytes(ord("x" if byte in _KEY_CHARACTERS else " ") for byte in range(256))
_SHORTEST = b"x" * 20

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = rf"-{{4,5}} ?BEGIN {_LABEL}"
_END = rf"-{{4,5}} ?END {_LABEL}"
# What may lie between two lines of a key: line ends, real or escaped, quotes, and margins.
_GAP = r"""(?:\\{1,4}[nrt]|\d{1,6}[\t→]|[\s"'`,+#>*\\-]|//\s){0,200}?"""
_BODY_LINE = (
    r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}"
    r"|[A-Za-z0-9+/=]{16,}+"
    r"""|[A-Za-z0-9+/=]{1,15}+(?=\.\.\.|…|\Z|[\r\n"'\\]| -----)"""
)


def vendor_keys(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the place of each key that has the prefix and the length of a known vendor's."""
    runs = lowered.translate(_RUNS) + b" "
    start = runs.find(_SHORTEST)
    while start >= 0:
        end = runs.find(b" ", start)
        yield from (key.span() for key in _vendor_key().finditer(text, start, end))
        start = runs.find(_SHORTEST, end)


@cache
def _vendor_key() -> re.Pattern[str]:
    return re.compile(f"(?a){_EDGE}(?:{'|'.join(vocabulary()['vendor_keys'].values())})")


def private_keys(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the lines between a private key's BEGIN and END lines, even if one is missing."""
    done = 0
    for at in offsets(lowered, b"private key"):
        near = max(at - 45, done), at + 25
        if begin := compiled(_BEGIN).search(text, *near):
            lines = list(_body_after(text, begin.end()))
            if any(end - start >= 8 for start, end in lines):
                yield from lines
            done = lines[-1][1] if lines else begin.end()
        elif armour := compiled(_END).search(text, *near):
            yield from _body_before(text, done, armour.start())
            done = armour.end()


def _body_after(text: str, at: int) -> Iterator[Span]:
    while line := compiled(f"{_GAP}({_BODY_LINE})").match(text, at):
        yield line.span(1)
        at = line.end()


def _body_before(text: str, first: int, last: int) -> Iterator[Span]:
    words = compiled(r"(?!(?<=\\)[nr])[A-Za-z0-9+/=]+").finditer(text, first, last)
    for count, word in enumerate(reversed(list(words))):
        # Only a key's last line is short.
        if not compiled(_GAP).fullmatch(text, word.end(), last) or (count and len(word[0]) < 16):
            return
        if len(word[0]) >= 16 or word[0].endswith("="):
            yield word.span()
        last = word.start()
