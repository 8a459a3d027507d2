"""Finding the sentences in chat text, and leaving out its markup, code and pasted output."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gitmem.distillers._words import CJK, width

_MAX_SENTENCES = 60
_MAX_LINE = 2_000

_BLOCK = re.compile(r"```.*?(?:```|\Z)|<thinking>.*?</thinking>", re.DOTALL)
_BULLET = re.compile(r"(?:[-*•+>]\s+(?:\[[ x]\]\s+)?)+")
_NUMBER = re.compile(
    r"[#* ]*(?:(?i:option|issue|task|bug|fix|step|approach|problem|comment|方案|案)\s*#?)?"
    r"(\d{1,2}|[A-E])(?:[.):]\**\s+|[、：）]|\**\s+[-—–]\s+)"
)
_HEADING = re.compile(r"#{1,6}\s+(.*)|\*\*([^*]+)\*\*\s*(?:\([^)]*\))?:?")
_LABEL = re.compile(
    r"\**(?:the |a )?(root cause|cause|problem|issue|bug|why|reason|rationale|goal|context|impact|"
    r"fix|solution|summary|result|note|before|after|old|new|change|recommendation|answer|tl;dr|"
    r"原因|问题|問題|目的|理由)\**\s*[:：]\**\s*",
    re.IGNORECASE,
)
_OUTPUT = re.compile(
    r"[$%❯⏺⎿│├└┌╭╰{}\[<@]|//|/\*|--- |=== |\+\+\+|\d+\s*[-+→|]|\d{3,}\s|\d{4}[-/]\d\d|[-+]\t|"
    r"[\w./-]+:\d+:|(?:at|File) \S+[:,(]|(?:ok|FAIL|PASS|INFO|WARN|DEBUG|ERROR|Traceback)\b[ \t]*[\t(:\[]|"
    r"(?:func|def|fn|var|const|import|return|package|commit|diff|if|for) .*[{;:=]\s*$|"
    r"(?:fatal|panic|error|warning|hint|Author|Date|Files?|Location|Lines?|Co-Authored-By):|"
    r"(?:Low|Medium|High) Severity"
)
_CODE = re.compile(r" := |[{};]$| {4,}\S|\t|[│─]|\w=\S+ \w+=")
_SPAN = re.compile(r"`([^`]*)`")
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")
_PLACE = re.compile(
    r"\s*\((?:in |at |see )?(?:`?[\w./-]+\.\w+`?:[\d, -]+`?|`[\w./-]+\.\w+`|lines? ~?[\d, –-]+)\)"
    r"|(?<=\w):\d+(?:-\d+)?(?=[`\s,]|$)(?<![ :]\d:\d\d)(?<![ :]\d\d:\d\d)(?<!host:\d{4})"
    r"|\s(?:at|on) lines? ~?\d+(?:[-–]\d+)?"
)
_DEEP_PATH = re.compile(r"(?<![\w/:.~-])(?:[\w-]+/){2,}([\w-]+\.[a-z]{1,4}\b)")
_EMPHASIS = re.compile(r"\*\*|(?<![\w*/`.])([*_])(?=\w)([^*_`]+)(?<=\S)\1(?![\w*])")
_PICTURE = re.compile("[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+")
_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.)(?<! [.!?])\s+"
    r"|(?<=[。！？])(?![」）])\s*"
)
_LETTER = re.compile(rf"[^\W\d_]|[ {CJK}]")


class Sentence(NamedTuple):
    text: str
    section: str
    """The heading or label that it stands under, in lower case."""
    item: str
    """The number or letter of the list entry that it belongs to."""
    previous: str
    """The sentence before it in its paragraph."""
    kind: str
    """`prose`, `bullet` or `heading`."""


@lru_cache(maxsize=256)
def sentences(text: str, *, wrapped: bool = False) -> tuple[Sentence, ...]:
    """`wrapped` text, such as a commit message, has line breaks inside its sentences."""
    text = _BLOCK.sub("\n", text)
    if wrapped:
        text = re.sub(r"(?<=\S)[ \t]*\n[ \t]*(?![-*•] |\d+[.)] )(?=\S)", " ", text)
    found: list[Sentence] = []
    section = item = ""
    item_is_heading = False
    for raw in _lines(text):
        line, kind, label = raw.strip(), "prose", section
        if bullet := _BULLET.match(line):
            line, kind = line[bullet.end() :], "bullet"
        elif number := _NUMBER.match(line):
            item_is_heading = line[0] in "#*"
            item, kind = number[1].lower(), "heading" if item_is_heading else "bullet"
            line = line[number.end() :]
        elif line[0] == "#" or not (item_is_heading or raw[0].isspace()):
            item = ""
        if kind == "prose" and (heading := _HEADING.fullmatch(line)):
            line, kind = heading[1] or heading[2], "heading"
        if kind == "heading":
            section = label = line.lower().strip("*: ")
        if labelled := _LABEL.match(line):
            line, label = line[labelled.end() :], labelled[1].lower()
            if labelled[1].lower() == "fix" and kind == "heading" and line:
                line = f"Fix {line}"
        previous = ""
        for part in _split(line):
            found.append(Sentence(part, label, item, previous, kind))
            previous = part
        if len(found) >= _MAX_SENTENCES:
            break
    return tuple(found)


def _lines(text: str) -> Iterator[str]:
    """The lines that hold text. A table gives its wordy cells, and a short list joins its lead."""
    lines = [line[:_MAX_LINE].rstrip() for line in text.split("\n") if line.strip()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.lstrip().startswith("|"):
            yield from (f"- {cell.strip()}" for cell in line.split("|") if cell.count(" ") > 6)
        elif line.endswith(_UNFINISHED) and (bullet := _BULLET.match(following.lstrip())):
            yield f"{line[:-1]} {following.lstrip()[bullet.end() :]}"
        else:
            yield line


_UNFINISHED = (" because:", " since:", " is that:", " was that:", " so that:")


def _split(line: str) -> list[str]:
    if not line or _OUTPUT.match(line):
        return []
    words = _SPAN.sub("code", line) if "`" in line else line
    if _CODE.search(words) or len(_LETTER.findall(words[:80])) < 0.72 * len(words[:80]):
        return []
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "*" in line or " _" in line:
        line = _EMPHASIS.sub(lambda match: match[2] or "", line)
    if ":" in line or "(" in line or " line" in line:
        line = _PLACE.sub("", line)
    if "/" in line:
        line = _DEEP_PATH.sub(r"\1", line)
    if not line.isascii():
        line = _PICTURE.sub("", line)
    parts: list[str] = []
    for part in _END.split(" ".join(line.replace("`", "").split())):
        if parts and (parts[-1].count('"') % 2 or parts[-1].count("(") > parts[-1].count(")")):
            parts[-1] += f" {part}"
        elif part:
            parts.append(part)
    return parts


_ASIDE = re.compile(r" \((?:[^()]|\(\))*\)")
_CLAUSE_END = re.compile(r"[,;:] | [-—–] |—|[，、；]| (?=(?:and|but|which|so|by|while|when) )")


def shorten(text: str, limit: int) -> str:
    """Fit a sentence: drop its asides, then its last clauses, and only then cut it short."""
    if width(text) > limit:
        text = _ASIDE.sub("", text)
    if width(text) <= limit:
        return text
    head = text[: limit * len(text) // width(text) - 1]
    for end in reversed([match.start() for match in _CLAUSE_END.finditer(head)]):
        clause = head[:end].rstrip(",")
        is_closed = clause.count("(") == clause.count(")") and clause.count('"') % 2 == 0
        is_whole = ", " in clause or not clause.startswith(("When ", "If ", "Since ", "After "))
        if end > len(head) * 0.55 and is_closed and is_whole:
            return clause
    return (head.rpartition(" ")[0] if " " in head[-30:] else head).rstrip(",;:") + "…"


def finish(text: str) -> str:
    """With a capital, unless it opens with a name from the code, and a full stop."""
    text = text.strip().rstrip(",;:：、，-— ")
    if re.match(r"[^\W\d_]+(?:['’-]\w+)?[,:]?(?: |$)", text) and text.split()[0].islower():
        text = text[0].upper() + text[1:]
    if not text or text.endswith((".", "?", "!", "…", "。", "？", "！", '."', '?"')):
        return text
    return text + ("。" if re.search(f"[{CJK}]", text[-12:]) else ".")
