"""How text becomes search terms, beyond what SQLite's tokenizer does."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from gitmem.model import valid_utf8
from gitmem.text.scripts import STOPWORDS, split_humps

_MOST_WORDS = 48
_MIXED_CASE = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+[A-Z][A-Za-z0-9]*")
# Left uncompiled until needed, since these ranges take milliseconds. Thai, Lao, kana and Han put
# no spaces between words, and Hangul none before its suffixes.
_UNSPACED = (
    "[\u0e01-\u0e30\u0e40-\u0e46\u0e81-\u0eb0\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f]+"
)


class Terms(NamedTuple):
    """A query as FTS5 phrases, without their quotes."""

    words: list[str]
    pairs: list[str]
    """Words that stand side by side. They also join up `auth.py` and unspaced text again."""


def indexable(text: str) -> str:
    """The text, with the parts of its mixed-case names added and its unspaced runs cut up."""
    text = valid_utf8(text).replace("\0", " ")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        # SQLite takes characters newer than its tables, such as most emoji, for letters.
        text = re.sub(r"[^\w\0-\x7f]", lambda found: _in_word(found[0]), text)
        text = re.sub(_UNSPACED, lambda run: f" {' '.join(run[0])} ", text)
    return _MIXED_CASE.sub(_with_parts, text)


def terms_of(query: str) -> Terms:
    """Any text will do: only letters, digits and their marks reach FTS5."""
    kept = map(_in_word, indexable(query))
    tokens = [token.lower() if token.isascii() else token for token in "".join(kept).split()]
    words = [token for token in tokens if token not in STOPWORDS] or tokens
    pairs = [" ".join(pair) for pair in pairwise(tokens) if not STOPWORDS.issuperset(pair)]
    return Terms(list(dict.fromkeys(words))[:_MOST_WORDS], list(dict.fromkeys(pairs))[:_MOST_WORDS])


def _in_word(character: str) -> str:
    return character if unicodedata.category(character)[0] in "LNM" else " "


def _with_parts(name: re.Match[str]) -> str:
    parts = split_humps(name[0])
    return parts if parts == name[0] else f"{name[0]} {parts}"
