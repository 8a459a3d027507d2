"""Splitting chat text and commit messages into sentences, without markup, code or pasted output."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import width

Kind = Literal["prose", "bullet", "heading"]


class Sentence(NamedTuple):
    text: str
    section: str
    """The heading, label or lead-in that it stands under, in lower case."""
    item: str
    """The number or letter of the list entry that it belongs to."""
    previous: str
    """The sentence before it in its paragraph."""
    kind: Kind


_MAX_LINE = 2_000
_MAX_JOINED_ENTRIES = 4
_WORDY_CELL = 40
_MAX_SHARE_OF_SIGNS = 0.22

# The structure of a text.
_BLOCK = lazy_pattern(r"```.*?(?:```|\Z)|<thinking>.*?</thinking>|<!--.*?-->", re.DOTALL)
_SOFT_BREAK = lazy_pattern(r"(?<=[^\s|])[ \t]*\n[ \t]*(?![-*•] |\d+[.)] |#+ |\|)(?=\S)")
_BROKEN_WORD = lazy_pattern(r"(?<=\w)-\n[ \t]*(?=\w)")
_HEADING_LINE = lazy_pattern(r"^#+ .*", re.MULTILINE)
_QUOTATION = lazy_pattern(r'(?<!\S)"([A-Z][^"]*)(?:"|\Z)')
_BULLET = lazy_pattern(r"(?:[-*•+>]\s+(?:\[[ x]\]\s+)?)+")
_NUMBER = lazy_pattern(
    r"[#* ]*(?:(?i:option|issue|task|bug|fix|step|approach|problem|comment|方案|案)\s*#?)?"
    r"(\d{1,2}|[A-E])(?:[.):]\**\s+|[、：）]|\**\s+[-—–]\s+)"
)
_HEADING = lazy_pattern(r"#{1,6}\s+(.*)|\*\*([^*]+)\*\*\s*(?:\([^)]*\))?:?")
# Only labels that a sentence can lose: without its "Before:", it would say the opposite.
_LABEL = lazy_pattern(
    r"\**(?:the |a )?(root cause|cause|problem|issue|bug|why|reason|rationale|goal|context|impact|"
    r"your task|fix suggestion|fix applied|fix|solution|summary|result|note|change|answer|tl;dr|"
    r"原因|问题|問題|目的|理由|修正内容)\**\s*[:：]\**\s*",
    re.IGNORECASE,
)
_LEADS_INTO_REASONS = lazy_pattern(r" (?:because|since|so that|is that|was that|means|due to):$")

# Lines that are not prose.
_OUTPUT = lazy_pattern(
    r"[$%❯⏺⎿│├└┌╭╰{}]|<.*>$|\[(?:[^\]]*[\d\"]|[A-Z]{4,5}\]|\S*\]$)|@@|@\S+$|"
    r"`?(?=\w*\d)[0-9a-f]{7,40}`? |"
    r"//|/\*|--- |=== |\+\+\+|\d+\s*[+→|]|\d+\s*-\s|\d{3,}\s\s|\d{4}[-/]\d\d|[-+]\t|"
    r"[\w./-]+:\d+:|(?:at|File) \S+[:,(]|npm (?:error|ERR!|warn|notice)|"
    r"(?:ok|FAIL|PASS|INFO|WARN|DEBUG|ERROR|Traceback)\b[ \t]*[\t(:\[]|"
    r"(?:func|def|fn|var|const|import|return|package|commit|diff|if|for) .*[{;:=]\s*$|"
    r"(?:fatal|panic|error|warning|hint|Author|Date|Files?|Function|Location|Lines?):|"
    r"(?i:co-authored-by):|(?:Low|Medium|High) Severity|[\w.-]+@[\w.-]+[ :][~/]"
)
_CODE = lazy_pattern(r" (?::= |   |\w+=\S+ \w+=|\[\d+[] ])|[{}]$|\);$|[\t│─❯]")
_SIGN = lazy_pattern(r"[!#-&(-+/-@\[-^{-~]")

# Markup within a line.
_ATTACHMENT = lazy_pattern(r"\[(?:image|pasted text|pasted content)\b[^\]]*\](?!\()", re.IGNORECASE)
_SPAN = lazy_pattern(r"`([^`]*)`")
_LINK = lazy_pattern(r"!?\[([^\]]*)\]\([^)]*\)")
_EMPHASIS = lazy_pattern(r"\*\*(?![/.])|(?<![\w*/`.])([*_])(?=\w)([^*_`]+)(?<=\S)\1(?![\w*])")
_SOURCE_FILE = r"[\w./-]*[A-Za-z]\w*\.(?!(?:com|org|net|io|dev|local|internal)\b)[a-z]{1,4}"
_MAY_HOLD_PLACE = lazy_pattern(r":\d|\(`|\(lines? ")
_PLACE_IN_BRACKETS = lazy_pattern(
    r"\s*\((?:in |at |see )?"
    rf"(?:`?{_SOURCE_FILE}`?:[\d, -]+`?|`{_SOURCE_FILE}`|lines? ~?[\d, –-]+)\)"
)
_LINE_NUMBER = lazy_pattern(rf"(?<![\w./:-])({_SOURCE_FILE}):\d+(?:-\d+)?(?=[`\s,]|$)")
_DEEP_PATH = lazy_pattern(r"(?<![\w/:.~-])(?:[\w-]+/){2,}([\w-]+\.[a-z]{1,4}\b)")
_PICTURE = lazy_pattern(
    "[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+"
)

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


def sentences(text: str, limit: int | None = None, *, wrapped: bool = False) -> list[Sentence]:
    """Return the sentences of a text, or the first `limit` of them.

    `wrapped` text, such as a commit message, breaks its lines in mid-sentence.
    """
    text = _BLOCK.sub("\n", text)
    if wrapped:
        text = _SOFT_BREAK.sub(" ", _BROKEN_WORD.sub("-", _HEADING_LINE.sub("\\g<0>\n", text)))
    return list(islice(_sentences(text), limit))


def split(text: str) -> list[str]:
    """Cut plain text into its sentences. Joined with nothing between, they give the text again."""
    parts: list[str] = []
    start = 0
    for end in [*(gap.end() for gap in _SENTENCE_END.finditer(text)), len(text)]:
        if end > start and (end == len(text) or not _is_open(text[start:end])):
            parts.append(text[start:end])
            start = end
    return parts


def unquoted(text: str) -> str:
    """Make a paragraph of each long quotation, such as a reviewer's comment."""
    return _QUOTATION.sub(lambda q: f"\n{q[1]}\n" if ". " in q[1][40:] else q[0], text)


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


def sentence_case(title: str, body: str) -> str:
    """Undo Title Case, except for the words that the body also writes with a capital."""
    if len(re.findall(r" [A-Z][a-z]+\b", title)) < len(re.findall(r" [a-z]{5,}\b", title)):
        return title

    def lower(word: re.Match[str]) -> str:
        is_name = re.search(rf"[a-z] {word[0]} [a-z]", body) and f" {word[0].lower()} " not in body
        return word[0] if is_name else word[0].lower()

    return re.sub(r"(?<=[ -])[A-Z][a-z]+\b(?![.(]\w*[\w)])", lower, title)


def finish(text: str) -> str:
    """Return a sentence with a full stop, unless it has an end mark."""
    text = text.strip().rstrip(",;:：、，-— ")
    if not text or text.endswith((".", "?", "!", "…", "。", "？", "！", '."', '?"')):
        return text
    is_wide = not text.isascii() and _TAKES_WIDE_STOP.search(text[-12:])
    return text + ("。" if is_wide else ".")


def joined(*texts: str) -> str:
    """Join finished sentences. No space follows a Chinese or Japanese end mark."""
    return re.sub("(?<=[。？！]) ", "", " ".join(texts))


def _sentences(text: str) -> Iterator[Sentence]:
    heading = lead_in = item = ""
    item_is_heading = False
    for raw in _lines(text):
        line = raw.strip()
        kind: Kind = "prose"
        if bullet := _BULLET.match(line):
            line, kind = line[bullet.end() :], "bullet"
        elif number := _NUMBER.match(line):
            item_is_heading = line[0] in "#*"
            item, kind = number[1].lower(), "heading" if item_is_heading else "bullet"
            line = line[number.end() :]
        elif line[0] == "#" or not (item_is_heading or raw[0].isspace()):
            item = ""
        if kind == "prose" and (title := _HEADING.fullmatch(line)):
            line, kind = title[1] or title[2], "heading"

        if kind == "heading":
            heading, lead_in = raw.lower().strip("#*: "), ""
        elif kind == "prose":
            lead_in = ""
        section = lead_in or heading
        if label := _LABEL.match(line):
            line, section = line[label.end() :], label[1].lower()
            if section == "fix" and kind == "heading" and line:
                line = f"Fix: {line}"

        previous = ""
        for part in _prose_of(line):
            yield Sentence(part, section, item, previous, kind)
            previous = part
        if kind == "prose" and raw.rstrip("*").endswith((":", "：")):
            lead_in = previous.lower().rstrip(":：") or section


def _lines(text: str) -> Iterator[str]:
    """Yield the lines that hold text. A table's row is a list entry, if it has a wordy cell."""
    text = _ATTACHMENT.sub("", text)
    lines = [kept for line in text.split("\n") if (kept := line.rstrip()[:_MAX_LINE].rstrip())]
    for index, line in enumerate(lines):
        if line.lstrip().startswith("|"):
            cells = [cell.strip() for cell in line.split("|") if cell.strip(" -:#0123456789")]
            if any(width(cell) > _WORDY_CELL for cell in cells):
                yield f"- {' — '.join(cells)}"
        elif line.endswith(":") and _LEADS_INTO_REASONS.search(line):
            entries = _entries(lines[index + 1 : index + 1 + _MAX_JOINED_ENTRIES])
            yield f"{line[:-1]} {'; '.join(entries)}" if entries else line
        else:
            yield line


def _entries(lines: list[str]) -> list[str]:
    """Return the list entries with which some lines begin, worded to continue a sentence."""
    entries = []
    for line in map(str.strip, lines):
        if not (marker := _BULLET.match(line) or _NUMBER.match(line)):
            break
        entry = line[marker.end() :].replace("**", "").rstrip(".")
        entries.append(entry[0].lower() + entry[1:] if re.match("[A-Z][a-z]* ", entry) else entry)
    return entries


@lru_cache(maxsize=2048)  # Reasons and warnings are both looked for in the same text.
def _prose_of(line: str) -> tuple[str, ...]:
    """Return the sentences of one line; none if it is code or output."""
    return tuple(map(str.strip, split(_without_markup(line)))) if _is_prose(line) else ()


def _is_prose(line: str) -> bool:
    line = line.replace("**", "")
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if not line or _OUTPUT.match(line):
        return False
    words = _SPAN.sub("code", line)
    signs = len(_SIGN.findall(words, 0, 80))
    return signs <= _MAX_SHARE_OF_SIGNS * min(len(words), 80) + 1 and not _CODE.search(words)


def _without_markup(line: str) -> str:
    """Remove Markdown, emoji, and the line numbers and folders that go out of date."""
    # Each test spares most lines a slow pattern.
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "*" in line or " _" in line:
        line = _EMPHASIS.sub(lambda match: match[2] or "", line)
    if _MAY_HOLD_PLACE.search(line):
        line = _LINE_NUMBER.sub(r"\1", _PLACE_IN_BRACKETS.sub("", line))
    if "/" in line:
        line = _DEEP_PATH.sub(r"\1", line)
    if not line.isascii():
        line = _PICTURE.sub("", line)
    return " ".join(line.replace("`", "").split())


def _is_open(text: str) -> bool:
    """Return whether text ends inside a quotation or brackets."""
    return text.count('"') % 2 == 1 or text.count("(") > text.count(")")
