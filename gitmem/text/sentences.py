"""Finding the sentences in chat text, and leaving out its markup, code and pasted output."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.text.words import CJK, width

_MAX_LINE = 2_000

_UNFINISHED = tuple(
    f" {word}:"
    for word in ("because", "since", "that", "to", "when", "verifies", "verify", "covering", "now")
)
_BLOCK = re.compile(r"```.*?(?:```|\Z)|<thinking>.*?</thinking>", re.DOTALL)
_QUOTATION = re.compile(r'(?<!\S)"([A-Z][^"]*)(?:"|\Z)')
_BULLET = re.compile(r"(?:[-*•+>]\s+(?:\[[ x]\]\s+)?)+")
_NUMBER = re.compile(
    r"[#* ]*(?:(?i:option|issue|task|bug|fix|step|approach|problem|comment|方案|案)\s*#?)?"
    r"(\d{1,2}|[A-E])(?:[.):]\**\s+|[、：）]|\**\s+[-—–]\s+)"
)
_HEADING = re.compile(r"#{1,6}\s+(.*)|\*\*([^*]+)\*\*\s*(?:\([^)]*\))?:?")
_LABEL = re.compile(
    r"\**(?:the |a )?(root cause|cause|problem|issue|bug|why|reason|rationale|goal|context|impact|"
    r"your task|fix suggestion|fix|solution|summary|"
    r"result|note|before|after|old|new|change|recommendation|answer|tl;dr|"
    r"原因|问题|問題|目的|理由)\**\s*[:：]\**\s*",
    re.IGNORECASE,
)
_OUTPUT = re.compile(
    r"[$%❯⏺⎿│├└┌╭╰{}\[<]|@@|@\S+$|`?(?=\w*\d)[0-9a-f]{7,40}`? |"
    r"//|/\*|--- |=== |\+\+\+|\d+\s*[-+→|]|\d{3,}\s|\d{4}[-/]\d\d|[-+]\t|"
    r"[\w./-]+:\d+:|(?:at|File) \S+[:,(]|"
    r"(?:ok|FAIL|PASS|INFO|WARN|DEBUG|ERROR|Traceback)\b[ \t]*[\t(:\[]|"
    r"(?:func|def|fn|var|const|import|return|package|commit|diff|if|for) .*[{;:=]\s*$|"
    r"(?:fatal|panic|error|warning|hint|Author|Date|Files?|Function|Location|Lines?|Co-Authored-By):|"
    r"(?:Low|Medium|High) Severity|[\w.-]+@[\w.-]+[ :][~/]"
)
_CODE = re.compile(r" (?::= |   |\w+=\S+ \w+=|\[\d+[] ])|[{}]$|\);$|[\t│─❯]")
_SPAN = re.compile(r"`([^`]*)`")
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")
_MAY_HOLD_PLACE = re.compile(r":\d|\(`|lines? ~?\d")
_PLACE = re.compile(
    r"\s*\((?:in |at |see )?(?:`?[\w./-]+\.\w+`?:[\d, -]+`?|`[\w./-]+\.\w+`|lines? ~?[\d, –-]+)\)"
    r"|(?<=\w):\d+(?:-\d+)?(?=[`\s,]|$)(?<![ :]\d:\d\d)(?<![ :]\d\d:\d\d)(?<!host:\d{4})"
    r"|\s(?:at|on) lines? ~?\d+(?:[-–]\d+)?"
)
_DEEP_PATH = re.compile(r"(?<![\w/:.~-])(?:[\w-]+/){2,}([\w-]+\.[a-z]{1,4}\b)")
_EMPHASIS = re.compile(r"\*\*|(?<![\w*/`.])([*_])(?=\w)([^*_`]+)(?<=\S)\1(?![\w*])")
_PICTURE = re.compile("[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+")
_STOP = re.compile("[.!?] |[。！？]")
_END = re.compile(
    r" (?<=[.!?] )(?<!\be\.g\. )(?<!\bi\.e\. )(?<!\bvs\. )(?<!\betc\. )(?<!\.\. )(?<! [.!?] )"
    r"|(?<=[。！？])(?![」）])\s*"
)
_SIGN = re.compile(r"[!#-&(-+/-@\[-^{-~]")
_WIDE_END = re.compile(f"[{CJK}]")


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


def sentences(
    text: str,
    limit: int,
    *,
    wrapped: bool = False,
    sieve: Callable[[str], bool] | None = None,
    unsieved: int = 0,
) -> list[Sentence]:
    """The first few. `wrapped` text, such as a commit message, breaks lines in mid-sentence.

    After `unsieved` sentences, a line that the sieve refuses is not read, but counts as one.
    """
    if "```" in text or "<thinking>" in text:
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
                line = f"Fix: {line}"
        previous = ""
        if sieve and len(found) >= unsieved and not sieve(line):
            limit -= 1
        else:
            for part in _split(line):
                found.append(Sentence(part, label, item, previous, kind))
                previous = part
        if len(found) >= limit:
            break
    return found[:limit]


def unquoted(text: str) -> str:
    """A long quotation, such as a reviewer's comment, becomes a paragraph of its own."""
    return _QUOTATION.sub(lambda q: f"\n{q[1]}\n" if ". " in q[1][40:] else q[0], text)


def _lines(text: str) -> Iterator[str]:
    """The lines that hold text. A table gives its wordy cells, and a short list joins its lead."""
    lines = [kept for line in text.split("\n") if (kept := line[:_MAX_LINE].rstrip())]
    for index, line in enumerate(lines):
        if line.lstrip().startswith("|"):
            yield from (f"- {cell.strip()}" for cell in line.split("|") if cell.count(" ") > 6)
        elif line.endswith(_UNFINISHED) and (entries := _entries(lines[index + 1 : index + 4])):
            yield f"{line[:-1]} {'; '.join(entries)}"
        else:
            yield line


def _entries(lines: list[str]) -> list[str]:
    """The list entries with which some lines begin, worded to continue a sentence."""
    entries = []
    for line in map(str.strip, lines):
        if not (marker := _BULLET.match(line) or _NUMBER.match(line)):
            break
        entry = line[marker.end() :].replace("**", "").rstrip(".")
        entries.append(entry[0].lower() + entry[1:] if re.match("[A-Z][a-z]* ", entry) else entry)
    return entries


def _split(line: str) -> list[str]:
    if not line or _OUTPUT.match(line.replace("**", "")):
        return []
    words = _SPAN.sub("code", line) if "`" in line else line
    words = words.replace("**", "")
    if _CODE.search(words) or len(_SIGN.findall(words, 0, 80)) > 0.22 * min(len(words), 80) + 1:
        return []
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "*" in line or " _" in line:
        line = _EMPHASIS.sub(lambda match: match[2] or "", line)
    if (":" in line or "(`" in line or "line" in line) and _MAY_HOLD_PLACE.search(line):
        line = _PLACE.sub("", line)
    if "/" in line:
        line = _DEEP_PATH.sub(r"\1", line)
    if not line.isascii():
        line = _PICTURE.sub("", line)
    line = " ".join(line.replace("`", "").split())
    if not _STOP.search(line, 0, len(line) - 1):
        return [line] if line else []
    parts: list[str] = []
    for part in _END.split(line):
        if parts and (parts[-1].count('"') % 2 or parts[-1].count("(") > parts[-1].count(")")):
            parts[-1] += f" {part}"
        elif part:
            parts.append(part)
    return parts


_OPENING_WORD = re.compile(r"[^\W\d_]+(?:['’-]\w+)?[,:]?(?: |$)")
_ASIDE = re.compile(r" \((?:[^()]|\(\))*\)")
_PAIR = re.compile(r"\b(?:between|both)(?: \S+){1,3}$")
_CLAUSE_END = re.compile(
    r"[,;:] | [-—–] |—|[，、；]| (?=(?:and|but|which|so|by|while|when|instead|rather) )"
)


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
        splits_a_pair = head.startswith(" and ", end) and _PAIR.search(clause)
        if end > len(head) * 0.5 and is_closed and is_whole and not splits_a_pair:
            return clause
    return (head.rpartition(" ")[0] if " " in head[-30:] else head).rstrip(",;:") + "…"


def capitalise(text: str) -> str:
    """Unless it opens with what looks like a name from the code."""
    is_plain = (word := _OPENING_WORD.match(text)) and word[0].islower()
    return text[0].upper() + text[1:] if is_plain else text


def sentence_case(title: str, body: str) -> str:
    """Undo Title Case, but for the words that the body also writes with a capital."""
    if len(re.findall(r" [A-Z][a-z]+\b", title)) < len(re.findall(r" [a-z]{5,}\b", title)):
        return title

    def lower(word: re.Match[str]) -> str:
        is_name = re.search(rf"[a-z] {word[0]} [a-z]", body) and f" {word[0].lower()} " not in body
        return word[0] if is_name else word[0].lower()

    return re.sub(r"(?<=[ -])[A-Z][a-z]+\b(?![.(]\w*[\w)])", lower, title)


def finish(text: str) -> str:
    """With a full stop."""
    text = text.strip().rstrip(",;:：、，-— ")
    if not text or text.endswith((".", "?", "!", "…", "。", "？", "！", '."', '?"')):
        return text
    return text + ("。" if _WIDE_END.search(text[-12:]) else ".")
