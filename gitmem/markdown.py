"""Putting users' text into Markdown, where it has to stay text."""

import re

# An underscore inside a word means nothing, and identifiers read better without the escape.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[#+=-]")


def escape(text: str) -> str:
    """One line, with no markup left in it."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)
