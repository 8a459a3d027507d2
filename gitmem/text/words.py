"""Splitting text and names into words, and reducing words to forms that can be compared.

Every command imports this, so no pattern is compiled before its first use. Those with ranges of
characters take milliseconds, and are kept from text that cannot match.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from gitmem.model import valid_utf8
from gitmem.text.patterns import lazy_pattern


def word_set(words: str) -> frozenset[str]:
    """Return the words of a list that is written with spaces between them."""
    return frozenset(words.split())


STOP_WORDS = word_set("""
    a an and are as at be been but by can could did do does don for from had has have how i if in
    instead into is isn it its me my no not of on or our rather s should so t than that the their
    them then there these they this to was we were what when where which who why will with would
    you your
""")
"""English words that say nothing about a text's topic. Search ignores these, and no others."""

_SMALL_TALK = word_set("""
    about after again all also any anything back before being both didn doesn doing done each else
    ever get give going got here just know let like look make many may mean might more much must
    need now okay one only other out over please really said say see some something still such sure
    take thank thanks thing think those too try use used using very want way whether yes
""")
REQUEST_WORDS = _SMALL_TALK | word_set("""
    ago ahead am anyone called choose chose d decide decided earlier go handle hello help hi ll m
    mentioned ok re reason remember remind show tell told up us ve work works
""")
"""Words that phrase a request, such as "remind me", and are not what it is about."""

_COMMON_IN_TALK = (STOP_WORDS - {"instead", "rather"}).union(
    _SMALL_TALK,
    word_set("""
    above actually already another aren best better cannot couldn either even few first gets getting
    good great hasn haven having hmm however keep kind lets looks made makes maybe most needed needs
    next off once ones others perfect right same second seems shouldn since things third though
    through two under uses wasn well while without won wouldn yeah yep yet
"""),
)

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""The ranges of kana, Han and Hangul, for use in a character class."""

# Thai, Lao, kana and Han put no spaces between words, and Hangul none before its suffixes.
_UNSPACED = (
    "[\u0e01-\u0e30\u0e40-\u0e46\u0e81-\u0eb0\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003134f]+"
)
_CJK_CHARACTER = f"[{CJK}]"
_CJK_PARTICLES = "[\u3040-\u309f的了吗吧呢请把这那个们我你是就也都]+"
_LETTER_RUN = lazy_pattern(rf"[{CJK}]+|[^\W\d_{CJK}]+")
_LETTER_RUN_WITHOUT_CJK = lazy_pattern(r"[^\W\d_]+")
_INNER_CAPITAL = lazy_pattern(r"[A-Z](?:(?<=[a-z0-9ß-ÿ].)|(?<=[A-Z].)(?=[a-z]{2}))")
_MIXED_CASE = lazy_pattern(r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+[A-Z][A-Za-z0-9]*")
_SEPARATORS = lazy_pattern(r"[\W_]+")

try:
    from Stemmer import Stemmer

    _ENGLISH = Stemmer("english", 0)  # With no cache of its own, since `terms` has one.
except ImportError:  # On a Python that has no build of it. This is the same stemmer, but slower.
    from snowballstemmer import stemmer

    _ENGLISH = stemmer("english")

# Limits on time and memory, far above what ordinary text needs.
_MAX_CACHED_WORDS = 80_000
_MAX_QUERY_TERMS = 48


# Names in code, and the names of rooms.


def split_camel_case(text: str) -> str:
    """Put spaces between the words of names: `parseHTTPHeader` becomes `parse HTTP Header`."""
    if text[1:].islower():
        return text  # This spares most words the pattern.
    return _INNER_CAPITAL.sub(lambda capital: f" {capital[0]}", text)


def words_of(name: str) -> list[str]:
    """Return the words of a name in any style: `getUser`, `get_user` or `get-user`."""
    return _SEPARATORS.sub(" ", split_camel_case(name)).split()


def spelling(name: str) -> str:
    """Return a key that is the same for `getUser`, `get_user` and "get user"."""
    return _SEPARATORS.sub("", name).casefold() or name


def dotted(name: str) -> str:
    """Return a qualified name with dots: `Cache::get()` and `Cache#get` become `Cache.get`."""
    return re.sub(r"(?<=\w)(?:::|->|#|\\)", ".", name.removesuffix("()"))


def own_name(name: str) -> str:
    """Return the last part of a dotted name: `get` for `Cache.get`."""
    return name.rpartition(".")[2]


def slug(label: str) -> str:
    """Return a room's key: the words of its label in lower case, joined by hyphens.

    Compare keys after `casefold`, since the notes may hold `straße` as `strasse`.
    """
    return _SEPARATORS.sub("-", label.lower()).strip("-")


# Comparing texts by their words.


def stem(word: str) -> str:
    """Return a lower-case English word without its ending: `cached` and `caching` give `cach`."""
    return str(_ENGLISH.stemWord(valid_utf8(word)))


@lru_cache(maxsize=1024)  # A distiller asks about the same sentence or prompt several times.
def terms(text: str) -> frozenset[str]:
    """Return the stems of a text's uncommon words. CJK text gives pairs of characters."""
    return frozenset(chain.from_iterable(map(_terms_of_word, text.split())))


def cjk_terms(words: str) -> frozenset[str]:
    """Return the `terms` of words that are all in CJK, without compiling a slow pattern."""
    return frozenset(chain.from_iterable(map(_cjk_pairs, words.split())))


def name_terms(code: str) -> frozenset[str]:
    """Return the `terms` of the ASCII names in code, much faster than `terms` would."""
    names = set(re.findall("[A-Za-z]{3,}", code))
    return frozenset(chain.from_iterable(map(_terms_of_word, names)))


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    """Return the fraction of `part` that is also in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def width(text: str) -> int:
    """Return a text's length, counting CJK characters twice: they take two columns."""
    return len(text) + (len(re.findall(_CJK_CHARACTER, text)) if _may_hold_cjk(text) else 0)


def _may_hold_cjk(text: str) -> bool:
    """Return False for text, such as English with a dash, that needs no pattern for CJK."""
    return not text.isascii() and max(text) >= CJK[0]


def _cjk_pairs(word: str) -> list[str]:
    return [a + b for run in re.split(_CJK_PARTICLES, word) for a, b in pairwise(run)]


@lru_cache(maxsize=_MAX_CACHED_WORDS)
def _terms_of_word(word: str) -> tuple[str, ...]:
    may_be_cjk = _may_hold_cjk(word)
    runs = (_LETTER_RUN if may_be_cjk else _LETTER_RUN_WITHOUT_CJK).findall(word)
    if runs != [word]:
        return tuple(chain.from_iterable(map(_terms_of_word, runs)))
    if may_be_cjk and re.match(_CJK_CHARACTER, word):
        return tuple(_cjk_pairs(word))
    parts = split_camel_case(word).lower().split()
    return tuple(stem(part) for part in parts if len(part) > 2 and part not in _COMMON_IN_TALK)


# Text for SQLite's full-text index, which does its own stemming.


class QueryTerms(NamedTuple):
    """A query as FTS5 phrases, without their quotes."""

    words: list[str]
    pairs: list[str]
    """Words that stand side by side. They also join up `auth.py` and unspaced text again."""


def indexable(text: str) -> str:
    """Return the text with the words of its camelCase names added, and unspaced scripts cut up."""
    text = valid_utf8(text).replace("\0", " ")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        # SQLite takes characters newer than its tables, such as most emoji, for letters.
        text = re.sub(r"[^\w\0-\x7f]", lambda found: _letter_or_space(found[0]), text)
        text = re.sub(_UNSPACED, lambda run: f" {' '.join(run[0])} ", text)
    return _MIXED_CASE.sub(_name_and_its_words, text)


def query_terms(query: str) -> QueryTerms:
    """Return the phrases to search for. Only letters, digits and accents reach FTS5."""
    kept = "".join(map(_letter_or_space, indexable(query)))
    tokens = [token.lower() if token.isascii() else token for token in kept.split()]
    words = [token for token in tokens if token not in STOP_WORDS] or tokens
    pairs = [" ".join(pair) for pair in pairwise(tokens) if not STOP_WORDS.issuperset(pair)]
    return QueryTerms(*(list(dict.fromkeys(each))[:_MAX_QUERY_TERMS] for each in (words, pairs)))


def _letter_or_space(character: str) -> str:
    return character if unicodedata.category(character)[0] in "LNM" else " "


def _name_and_its_words(name: re.Match[str]) -> str:
    words = split_camel_case(name[0])
    return words if words == name[0] else f"{name[0]} {words}"
