"""Fingerprints of code that survive a formatter. docs/format.md specifies them."""

import zlib
from collections.abc import Iterable

# Formatters add and drop these freely, along with white space.
_LAYOUT = b" \t\r\n\f\v\"'`,;()"
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_BOM = b"\xef\xbb\xbf"

DISTINCTIVE = 12
"""A squeezed line that is shorter says little about who wrote it."""


def squeeze(code: bytes) -> bytes:
    """The code without anything that a formatter may change."""
    return code.removeprefix(_BOM).translate(None, _LAYOUT)


def line_hash(line: bytes) -> int:
    return zlib.crc32(squeeze(line))


def is_telling(line: bytes) -> bool:
    """False for a line of only brackets and punctuation, which could be anybody's."""
    return bool(line.translate(None, _PUNCTUATION))


def telling_prints(lines: Iterable[bytes]) -> frozenset[int]:
    return frozenset(line_hash(line) for line in lines if is_telling(line))


def code_print(code: bytes) -> str:
    import hashlib  # Costs 5 ms, and most queries hash nothing.

    return hashlib.sha256(squeeze(code)).hexdigest()[:16]
