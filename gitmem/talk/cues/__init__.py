"""The turns of phrase that label a sentence. They are data, in the TOML files of this folder.

Each table is one cue. `opens` holds the phrases that must begin the text, `words` those that may
begin at any word, and `unspaced` those of scripts that put no space before a word. All are regular
expressions in lower case. `yes` and `no` are examples that the cue must and must not match.
"""

import re
from functools import cache
from pathlib import Path

from msgspec import Struct, toml


class Cue(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    opens: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    unspaced: tuple[str, ...] = ()
    yes: tuple[str, ...]
    no: tuple[str, ...]


@cache
def all_cues() -> dict[str, Cue]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    tables = (toml.decode(file.read_bytes(), type=dict[str, Cue]) for file in files)
    return {name: cue for table in tables for name, cue in table.items()}


def has(name: str, text: str) -> bool:
    """Return whether a text has a phrase of the cue."""
    return find(name, text) is not None


def find(name: str, text: str) -> tuple[int, int] | None:
    """Return where a phrase of the cue starts and ends in a text, or None."""
    opens, words, unspaced = _patterns(name)
    # The dotted capital I is the one letter whose lower case is longer, which would move the rest.
    lower = text.replace("İ", "I").lower().replace("’", "'")
    if opens and (found := opens.match(lower)):
        return found.span()
    if words and (found := words.search(" " + lower.replace("(", " ").replace("—", " "))):
        return found.start(), found.end() - 1
    if unspaced and not text.isascii() and (found := unspaced.search(lower)):
        return found.span()
    return None


def after(name: str, text: str) -> str | None:
    """Return what follows a phrase of the cue, or None if the text has none."""
    found = find(name, text)
    return text[found[1] :].lstrip() if found else None


@cache
def _patterns(name: str) -> list[re.Pattern[str] | None]:
    """Compile a cue at its first use. A pattern that opens with a space is searched for fastest."""
    cue = all_cues()[name]
    forms = (("(?:{})(?![a-z])", cue.opens), (r" (?:{})(?!\w)", cue.words), ("{}", cue.unspaced))
    return [re.compile(form.format("|".join(each))) if each else None for form, each in forms]
