"""The words that carry a text's subject, in a form that can be compared."""

import re
from itertools import chain

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_MOST_WORDS = 80_000
_TOKEN = re.compile(rf"[{CJK}]+|[^\W\d_{CJK}]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z]+")
_NAME_PART = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])")
_WIDE = re.compile(f"[{CJK}]")
_ENDING = re.compile(
    r"(?<=...)(?:ations?|ates?|ated|ating|ions?|ing|ies|ied|ed|es|ly|(?<!s)s|e|y)$"
)
_PARTICLES = re.compile("[\u3040-\u309f的了吗吧呢请把这那个们我你是就也都]+")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COMMON = word_set("""
    about above actually after again all already also and another any anything are aren back been
    before being best better both but can cannot could couldn did didn does doesn doing don done
    each either else even ever few first for from get gets getting give going good got great had has
    hasn have haven having here hmm how however into isn its just keep kind know let lets like look
    looks made make makes many may maybe mean might more most much must need needed needs next not
    now off okay once one ones only other others our out over perfect please really right said same
    say second see seems should shouldn since some something still such sure take than thank thanks
    that the their them then there these they thing things think third this those though through too
    try two under use used uses using very want was wasn way well were what when where whether which
    while who why will with without won would wouldn yeah yep yes yet you your
""")


def _token_terms(token: str) -> list[str]:
    if _WIDE.match(token):
        return [run[i : i + 2] for run in _PARTICLES.split(token) for i in range(len(run) - 1)]
    parts = (part.lower() for part in _PART.findall(token))
    return [_ENDING.sub("", part) for part in parts if len(part) > 2 and part not in _COMMON]


class _Vocabulary(dict[str, tuple[str, ...]]):
    """The terms of each word met so far. A plain look-up is much quicker than `lru_cache`."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        if len(self) > _MOST_WORDS:
            self.clear()
        tokens = _TOKEN.findall(word)
        if tokens == [word]:
            found = tuple(_token_terms(word))
        else:
            found = tuple(chain.from_iterable(map(self.__getitem__, tokens)))
        self[word] = found
        return found


_word_terms = _Vocabulary().__getitem__


def terms(text: str) -> frozenset[str]:
    """Stems of the uncommon words. Names are split at their humps, and CJK text into pairs."""
    return frozenset(chain.from_iterable(map(_word_terms, text.split())))


def name_terms(code: str) -> frozenset[str]:
    """As `terms`, for ASCII names only, and much faster on code."""
    return frozenset(chain.from_iterable(map(_word_terms, set(_NAME_PART.findall(code)))))


def width(text: str) -> int:
    """Length, with CJK characters counted double: they say more, and take two columns."""
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def echo(words: frozenset[str], code: frozenset[str]) -> float:
    """The share of the words that the code has too. Words in other scripts count half."""
    if not words:
        return 0.0
    foreign = 0 if "".join(words).isascii() else sum(not word.isascii() for word in words - code)
    return (len(words & code) + foreign / 2) / len(words)


def slug(label: str) -> str:
    """A room's key, the same from every distiller."""
    return re.sub(r"[\W_]+", "-", label.lower()).strip("-")
