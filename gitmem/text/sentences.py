"""Cutting plain text into sentences, and fitting them into a width."""

import re

from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import width

_SENTENCE_END = lazy_pattern(
    r" (?<=[.!?] )(?<!\be\.g\. )(?<!\bi\.e\. )(?<!\bvs\. )(?<!\betc\. )"
    r"(?<!\.\w\. )(?<!\b[a-zа-я]\. )(?<!\b[a-z]\. \w\. )(?<!\b(?:ca|cf|ej|ex|Dr|Mr|Ms|Nr)\. )"
    r"(?<!\b(?:bzw|ggf|usw|vgl|aka)\. )(?<!\b(?:evtl|incl|inkl|resp|напр)\. )"
    r"(?<!\bapprox\. )"
    r"(?<!\.\. )(?<! [.!?] )(?!→)|(?<=[。！？])(?![」）]| →)\s*"
)
# Chinese and Japanese have a full stop of their own. Korean does not.
_TAKES_WIDE_STOP = lazy_pattern("[\u3040-\u30ff\u3400-\u9fff]")
_PLAIN_WORD = lazy_pattern(r"[^\W\d_]+(?:['’]\w+)?[,:]?(?: |$)")
_ASIDE = lazy_pattern(r" \((?![^()]*\b(?:not|only|except|unless|but)\b)(?:[^()]|\(\))*\)")
# What follows one of these adds to a sentence. What follows "but" or "when" could reverse it.
_ADDED_CLAUSE = lazy_pattern(
    r"(?:[;:] | [-—–] |—|；|, (?=(?:and|which|so|\w+ing) ))(?!\s*(?:but|unless|except|only|not)\b)"
)


def split(text: str) -> list[str]:
    """Cut plain text into its sentences. Joined with nothing between, they give the text again."""
    parts: list[str] = []
    start = 0
    for end in [*(gap.end() for gap in _SENTENCE_END.finditer(text)), len(text)]:
        if end > start and (end == len(text) or not _is_open(text[start:end])):
            parts.append(text[start:end])
            start = end
    return parts


def shorten(text: str, limit: int) -> str:
    """Fit a sentence into a width: drop its asides, then its last clauses, and only then cut it."""
    if width(text) > limit:
        text = _ASIDE.sub("", text)
    if width(text) <= limit:
        return text
    head = text[: limit * len(text) // width(text) - 1]
    for end in reversed([match.start() for match in _ADDED_CLAUSE.finditer(text)]):
        if len(head) / 3 < end <= len(head) and not _is_open(text[:end]):
            return text[:end]
    return (head.rpartition(" ")[0] if " " in head[-30:] else head).rstrip(",;:") + "…"


def capitalise(text: str) -> str:
    """Return text with a capital first letter, unless it opens with a name from the code."""
    word = _PLAIN_WORD.match(text)
    return text[0].upper() + text[1:] if word and word[0].islower() else text


def finish(text: str) -> str:
    """Return a sentence with a full stop, unless it has an end mark."""
    text = text.strip().rstrip(",;:：、，-— ")
    if not text or text.endswith((".", "?", "!", "…", "。", "？", "！", '."', '?"')):
        return text
    is_wide = not text.isascii() and _TAKES_WIDE_STOP.search(text[-12:])
    return text + ("。" if is_wide else ".")


def joined(*texts: str) -> str:
    """Join finished sentences. No space follows a Chinese or Japanese end mark."""
    text = " ".join(texts)
    return text if text.isascii() else re.sub("(?<=[。？！]) ", "", text)


def _is_open(text: str) -> bool:
    """Return whether text ends inside a quotation or brackets."""
    return text.count('"') % 2 == 1 or text.count("(") > text.count(")")
