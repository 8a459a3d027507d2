"""Fingerprints of code that survive a formatter. docs/format.md specifies them."""

import zlib

# Formatters add and drop these freely, along with white space.
_LAYOUT = b" \t\r\n\f\v\"'`,;()"
_BOM = b"\xef\xbb\xbf"


def squeeze(code: bytes) -> bytes:
    """The code without anything that a formatter may change."""
    return code.removeprefix(_BOM).translate(None, _LAYOUT)


def line_print(line: bytes) -> int:
    return zlib.crc32(squeeze(line))


def code_print(code: bytes) -> str:
    import hashlib  # Costs 5 ms, and most queries hash nothing.

    return hashlib.sha256(squeeze(code)).hexdigest()[:16]
