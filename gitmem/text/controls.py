"""Characters that act on a terminal, an editor or a model instead of being read."""

import re

# Control characters but tab and newline, other line ends, marks that reorder text, lone
# surrogates, and the invisible copy of ASCII that Unicode calls tags.
# Compiling this takes a millisecond, and most text is printable.
_CONTROL = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)


def replace_controls(text: str) -> str:
    """Return the text with U+FFFD in place of each control. Tabs and newlines stay."""
    return text if text.isprintable() else re.sub(_CONTROL, "\ufffd", text)


def escape_controls(encoded: str) -> str:
    """Return the same JSON, with each control written as an escape."""
    if encoded.isprintable():
        return encoded
    import json

    return re.sub(_CONTROL, lambda found: json.dumps(found[0])[1:-1], encoded)
