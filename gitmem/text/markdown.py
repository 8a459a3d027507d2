"""Putting users' text into Markdown, where it has to stay text."""

import re

from gitmem.text.controls import replace_controls

# One underscore between letters or digits means nothing, and reads better without the escape.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[#+=-]))")
# What GitHub or GitLab would turn into a mention, a link, or a reference that closes an issue.
_REFERENCE = re.compile(r"@\w|[#!]\d|\bGH-\d|://|\bwww\.", re.IGNORECASE)


def escape(text: str) -> str:
    """Return the text as one line, with no markup, mention or reference left in it."""
    line = " ".join(_escape_word(replace_controls(word)) for word in text.split())
    return _BLOCK_START.sub(r"\1\\", line)


def _escape_word(word: str) -> str:
    """Escape one word. A reference goes in a code span, since forges see through backslashes."""
    if not _REFERENCE.search(word):
        return _MARKUP.sub(r"\\\g<0>", word)
    word = word.replace("`", "")
    opening = word[: len(word) - len(word.lstrip("(\"'"))]
    code = word[len(opening) :].rstrip(".,;:!?)\"'")
    return f"{opening}`{code}`{word[len(opening) + len(code) :]}"
