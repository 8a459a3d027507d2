"""The exact names, values and errors of an exchange."""

import re
from collections import Counter

from gitmem.distillers._prose import shorten
from gitmem.distillers._words import terms
from gitmem.model import Exchange

_MAX_ERROR = 90
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SPAN = re.compile(r"`([^`\n]{3,48})`")
_WORD = re.compile(r"[\w./-]{4,48}", re.ASCII)
_NAME = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|^--[a-z]|^[A-Z]{2,}-\d+$")
_VALUE = re.compile(
    r"(?<![\w.-])\d+(?:\.\d+)? ?(?:ms|[KMG]i?B|seconds|minutes|hours|days|秒)(?![a-z])"
)
_ERROR = re.compile(
    r"(?:\b\w+(?:Error|Exception)|\b(?:fatal|panic|[Ee]rror)): [^\n`\"]{8,}|\bfailed to [^\n`\"]*: [^\n`\"]+"
)
_PLACE = re.compile(r":\d+(?:[-:]\d+)?$|\(\)$")
_UNHELPFUL = re.compile(
    r"^[0-9a-f]{7,40}$|^[^A-Za-z]*$|REDACTED|^(?:nil|null|true|false|None)$|://"
)


def specific_context(exchange: Exchange, core: str, limit: int) -> str:
    """What the core leaves out, most telling first."""
    chosen: list[str] = []
    covered = terms(core)
    for detail in [*_errors(exchange), *_names(exchange)]:
        words = terms(detail)
        # A name whose words are all there already would not help anyone find the memory.
        if detail in core or (words and words <= covered and chosen):
            continue
        if len(", ".join([*chosen, detail])) <= limit:
            chosen.append(detail)
            covered |= words
    return ", ".join(chosen)


def _errors(exchange: Exchange) -> list[str]:
    """The error that the user brought, or else one that the agent met and spoke of."""
    if error := _ERROR.search(exchange.prompt[:4000]):
        return [shorten(error[0].strip(), _MAX_ERROR)]
    for error in _ERROR.finditer("\n".join(exchange.errors)):
        if any(error[0].partition(": ")[2][:20] in reply for reply in exchange.replies):
            return [shorten(error[0].strip(), _MAX_ERROR)]
    return []


def _names(exchange: Exchange) -> list[str]:
    scores: Counter[str] = Counter()
    user = " ".join([exchange.prompt[:1500], *exchange.steering[:6]])
    agent = "\n".join([exchange.plan[:3000], *exchange.replies[-12:]])
    for text, weight in ((user, 3), (agent, 2)):
        prose = _FENCE.sub(" ", text)[-6000:]
        words = (word.strip("./") for word in _WORD.findall(_SPAN.sub(" ", prose)))
        found = [*_SPAN.findall(prose), *filter(_NAME.search, words), *_VALUE.findall(prose)]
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
        if len(name) > 2 and name.rpartition("/")[2] not in files and not _UNHELPFUL.search(name)
    }
    return sorted(ranked, key=lambda name: -ranked[name])
