"""The exact names, values and errors of an exchange."""

import re
from collections import Counter

from gitmem.model import Exchange
from gitmem.text.patterns import lazy_pattern
from gitmem.text.sentences import shorten
from gitmem.text.words import terms

MAX_CONTEXT = 200
_MAX_ERROR = 90
_FENCE = lazy_pattern(r"```.*?(?:```|\Z)", re.DOTALL)
_SPAN = lazy_pattern(r"`([^`\n]+)`")
_WORD = lazy_pattern(r"[\w./-]{4,}", re.ASCII)
_NAME = lazy_pattern(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|^--[a-z]|^[A-Z]{2,}-\d+$")
_VALUE = lazy_pattern(
    r"\d(?<![\da-zA-Z_.-]\d)\d*(?:\.\d+)? ?(?:ms|[KMG]i?B|seconds|minutes|hours|days|秒)(?![a-z])"
)
_ERROR = lazy_pattern(
    r"(?:\b\w+(?:Error|Exception)|\b(?:fatal|panic|[Ee]rror)): [^\n`\"]{8,}"
    r"|\bfailed to [^\n`\"]*: [^\n`\"]+"
)
_PLACE = lazy_pattern(r":\d+(?:[-:]\d+)?$|\(\)$")
_PLAIN = lazy_pattern(r'"?[A-Za-z][a-z]*"?|\[\][a-z]+|[a-z]\.\w+')
_UNHELPFUL = lazy_pattern(
    r"^[0-9a-f]{7,40}$|^[^A-Za-z]*$|REDACTED|^(?:nil|null|true|false|None)$|://"
)


def specific_context(exchange: Exchange, core: str, limit: int) -> str:
    """What the core leaves out, most telling first. An error comes on top of the limit."""
    chosen = [error for error in _errors(exchange) if error not in core]
    limit = min(MAX_CONTEXT, limit + len("".join(chosen)))
    covered = terms(" ".join([core, *chosen]))
    for detail in _names(exchange):
        words = terms(detail)
        # A name whose words are all there already would not help anyone find the memory.
        if detail in " ".join([core, *chosen]) or (words and words <= covered and chosen):
            continue
        if len(", ".join([*chosen, detail])) <= limit:
            chosen.append(detail)
            covered |= words
    return ", ".join(chosen)


def _errors(exchange: Exchange) -> list[str]:
    """The error that the user brought, or else one that the agent met and spoke of."""
    met = _ERROR.finditer("\n".join(exchange.errors))
    told = (e for e in met if any(e[0].partition(": ")[2][:20] in r for r in exchange.replies))
    error = _ERROR.search(exchange.prompt[:4000]) or next(told, None)
    return [shorten(error[0].strip(), _MAX_ERROR)] if error else []


def _opening(text: str, size: int) -> str:
    return text if len(text) <= size else text[:size].rpartition(" ")[0]


def _names(exchange: Exchange) -> list[str]:
    scores: Counter[str] = Counter()
    user = " ".join([_opening(exchange.prompt, 1500), *exchange.steering[:6]])
    agent = "\n".join([_opening(exchange.plan, 3000), *exchange.replies[-12:]])
    for text, weight in ((user, 3), (agent, 2)):
        pieces = _SPAN.split(_opening(_FENCE.sub(" ", text), 4000))
        prose, spans = " ".join(pieces[::2]), pieces[1::2]
        odd = " ".join(
            word
            for word in prose.split()
            if not word[1:].islower() or "_" in word or word[0] == "-"
        )
        words = (word.strip("./") for word in _WORD.findall(odd))
        found = [*spans, *filter(_NAME.search, words), *_VALUE.findall(prose)]
        for name in found:
            name = _PLACE.sub("", name.strip())
            if name.count("/") > 1 and " " not in name:
                name = name.rstrip("/").rpartition("/")[2]
            scores[name] += weight if name not in scores else 1
    files = {edit.path.rpartition("/")[2] for edit in exchange.edits}
    written = "\n".join(line for edit in exchange.edits[:60] for line in edit.added[:200])
    ranked = {
        name: min(score, 6) + 3 * (name in written) - len(name) / 16 - name.count(" ")
        for name, score in scores.most_common(30)
        # A memory lists its files anyway.
        if 2 < len(name) <= 48
        and name.rpartition("/")[2] not in files
        and not (_UNHELPFUL.search(name) or _PLAIN.fullmatch(name))
    }
    return sorted(ranked, key=lambda name: -ranked[name])
