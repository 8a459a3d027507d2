"""Fingerprints of code that survive a formatter. docs/format.md specifies them."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable

# Formatters add and drop these freely, along with white space.
_LAYOUT = b" \t\r\n\f\v\"'`,;()"
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_STRING = rb"""(?<!\w\w)(["'`])((?:\\.|[^\\\n])*?)\1"""

DISTINCTIVE = 12
"""A squeezed line that is shorter says little about who wrote it."""


def squeeze(code: bytes) -> bytes:
    """Return the code without anything that a formatter may change."""
    return code.removeprefix(BOM_UTF8).translate(None, _LAYOUT)


def squeeze_lines(code: bytes) -> list[bytes]:
    """Return each line of the code, squeezed."""
    return code.removeprefix(BOM_UTF8).translate(None, _LAYOUT.replace(b"\n", b"")).split(b"\n")


def strings(code: bytes) -> list[bytes]:
    """Return what stands between quotes, without the escapes that depend on which were used."""
    return [re.sub(rb"""\\(?=["'`])""", b"", text) for _, text in re.findall(_STRING, code)]


def punctuated(line: bytes) -> tuple[bytes, ...]:
    """Return a line without its layout, but with the parentheses and strings that `squeeze` drops.

    Fingerprints are stored, and must ignore those. This is for comparing two versions of a line.
    """
    bare = re.sub(_STRING, b'""', line.removeprefix(BOM_UTF8))
    return b"".join(bare.split()).rstrip(b",;"), *strings(line)


def line_hash(line: bytes) -> int:
    """Return the hash by which a line is recognised in another version of its file."""
    return zlib.crc32(squeeze(line))


def has_words(line: bytes) -> bool:
    """Return whether a line holds more than brackets and punctuation."""
    return bool(line.translate(None, _PUNCTUATION))


def line_hashes(lines: Iterable[bytes]) -> frozenset[int]:
    """Return the hashes of the lines that have words."""
    return frozenset(line_hash(line) for line in lines if has_words(line))


def code_hash(code: bytes) -> str:
    """Return the fingerprint of a symbol's code."""
    import hashlib  # Costs 5 ms, and most queries hash nothing.

    return hashlib.sha256(squeeze(code)).hexdigest()[:16]
