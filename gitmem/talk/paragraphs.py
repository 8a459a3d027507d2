"""Cutting chat text and commit messages into plain paragraphs, without markup or pasted output."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from gitmem.text.patterns import lazy_pattern

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal["prose", "entry", "heading"]


class Paragraph(NamedTuple):
    kind: Kind
    text: str
    """Empty for pasted output, which still keeps apart what stands on either side of it."""
    item: str = ""
    """The number or letter that it bears in a list."""


_MAX_TEXT, _MAX_PROSE, _MAX_LINE = 20_000, 8_000, 2_000
_MAX_SHARE_OF_SIGNS = 0.22

_HIDDEN = lazy_pattern(
    r"(?s)<thinking>.*?</thinking>|<!--.*?-->|\x1b\[[\d;]*m"
    r"|(?i:\[(?:image|pasted text|pasted content)\b[^\]]*\](?!\())"
)
_MAY_BE_BLOCK = lazy_pattern(r"\n|^(?:[-*+>#`~]|\d+[.)])")
_LINK_OR_ITALICS = lazy_pattern(r"\]\(|(?<!\*)\*(?!\*)| _\w")
_FENCED = lazy_pattern(r"(?ms)^( *)```.*?(?:^ *```|\Z)")
_HARD_WRAP = lazy_pattern(r"(?<=[a-z,])\n *(?=[a-z]+ [a-z]+)")
_BOLD_LINE = lazy_pattern(r"\*\*[^*]+\*\*\s*(?:\([^)]*\))?:?")
_NUMBER = lazy_pattern(
    r"(?:(?i:option|issue|task|bug|fix|step|approach|problem|comment|方案|案)\s*#?)?"
    r"(\d{1,2}|[A-E])(?:[.):]\s+|[、：）]|\s+[-—–]\s+)"
)
_ENTRY = r"\s*(?:[-*•+]|\d{1,2}[.)])\s+"

_OUTPUT = lazy_pattern(
    r"[$%❯⏺⎿│├└┌╭╰{}|]|<.*>$|\[(?:[^\]]*[\d\"]|[A-Z]{4,5}\]|\S*\]$)|@@|@\S+$|"
    r"`?(?=\w*\d)[0-9a-f]{7,40}`? |"
    r"//|/\*|--- |=== |\+\+\+|\d+\s*[+→|]|\d+\s*-\s|\d{3,}\s\s|\d{4}[-/]\d\d|[-+]\t|"
    r"[\w./-]+:\d+:|(?:at|File) \S+[:,(]|npm (?:error|ERR!|warn|notice)|"
    r"(?:ok|FAIL|PASS|INFO|WARN|DEBUG|ERROR|Traceback)\b[ \t]*[\t(:\[]|"
    r"(?:func|def|fn|var|const|import|return|package|commit|diff|if|for) .*[{;:=]\s*$|"
    r"(?:fatal|panic|error|warning|hint|Author|Date|Files?|Function|Location|Lines?):|"
    r"(?i:co-authored-by):|(?:Low|Medium|High) Severity|[\w.-]+@[\w.-]+[ :][~/]"
)
_CODE = lazy_pattern(r" (?::= |   |\w+=\S+ \w+=|\[\d+[] ])|[{}]$|\);$|[│─❯]|\t.*\t.*\t")
_SIGN = lazy_pattern(r"[!#-&(-+/-@\[-^{-~]")
_SPAN = lazy_pattern(r"`[^`]*`")

_SOURCE_FILE = r"[\w./-]*[A-Za-z]\w*\.(?!(?:com|org|net|io|dev|local|internal)\b)[a-z]{1,4}"
_MAY_HOLD_PLACE = lazy_pattern(r":\d|\(lines? ")
_PLACE_IN_BRACKETS = lazy_pattern(
    rf"\s*\((?:in |at |see )?(?:{_SOURCE_FILE}:[\d, -]+|lines? ~?[\d, –-]+)\)"
)
_LINE_NUMBER = lazy_pattern(rf"(?<![\w./:-])({_SOURCE_FILE}):\d+(?:-\d+)?(?=[\s,]|$)")
_DEEP_PATH = lazy_pattern(r"(?<![\w/:.~-])(?:[\w-]+/){2,}([\w-]+\.[a-z]{1,4}\b)")
_PICTURE = lazy_pattern(
    "[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+"
)


def of_chat(text: str) -> Iterator[Paragraph]:
    """Yield the paragraphs of Markdown. In a chat, a new line mostly starts a new one."""
    # The parser takes time for each character, so it gets neither code nor what will not be read.
    text = _FENCED.sub(r"\1```\n\1```", _HIDDEN.sub("", text[:_MAX_TEXT]))[:_MAX_PROSE].strip()
    if not _MAY_BE_BLOCK.search(text):
        yield _chat_line(text, "prose", "")
        return
    inside: list[str] = []
    item = ""
    for token in _markdown().parse(text):
        if token.nesting > 0:
            inside.append(token.tag)
            item = token.info if token.tag == "li" and inside.count("li") == 1 else item
        elif token.nesting < 0:
            inside.pop()
        elif token.type != "inline" or "blockquote" in inside:
            yield Paragraph("prose", "")  # Code, or what a speaker quotes of somebody else.
        else:
            kind: Kind = "heading" if inside[-1] != "p" else "entry" if "li" in inside else "prose"
            for line in _HARD_WRAP.sub(" ", token.content).split("\n"):
                yield _chat_line(line.strip(), kind, item if "li" in inside else "")


def of_commit(message: str) -> Iterator[Paragraph]:
    """Yield a commit's subject as a heading, and then its body. This loads no Markdown parser.

    A squash lists each of its commits as a bullet that stands alone. Those are headings too.
    """
    subject, _, body = _HIDDEN.sub("", message[:_MAX_TEXT]).partition("\n")
    yield Paragraph("heading", _plain(subject.replace("`", "")))
    body = re.sub(r"(?s)```.*?(?:```|\Z)", "\n\n", re.sub(r"(?<=\w)-\n[ \t]*(?=\w)", "-", body))
    for block in filter(str.strip, re.split(r"\n\s*\n|^#+ .*", body, flags=re.MULTILINE)):
        parts = re.split(rf"\n(?={_ENTRY})", block.strip("\n"))
        for part in parts:
            entry = re.match(_ENTRY, part)
            text = " ".join(map(str.strip, part[entry.end() if entry else 0 :].split("\n")))
            kind: Kind = "entry" if entry else "prose"
            if len(parts) == 1 and part.startswith("* "):
                kind = "heading"
            is_prose = _is_prose(text) and (entry or not part.startswith(("    ", "\t")))
            yield Paragraph(kind, _plain(re.sub(r"`|\*\*(?!/)", "", text)) if is_prose else "")


@cache
def _markdown() -> "MarkdownIt":
    """Return a parser of blocks alone. Indented text is prose, since people paste it so."""
    from markdown_it import MarkdownIt

    rules = ["code", "lheading", "reference", "inline", "text_join"]
    return MarkdownIt("commonmark", {"html": False}).disable(rules)


def _chat_line(line: str, kind: Kind, item: str) -> Paragraph:
    line = line[:_MAX_LINE]
    if kind == "prose" and _BOLD_LINE.fullmatch(line):
        kind = "heading"
    elif line.startswith("• "):
        line, kind = line[2:], "entry"
    if not _is_prose(re.sub(r"\*\*|(?<=\])\([^)]*\)", "", line)):
        return Paragraph(kind, "", item)
    text = _plain(_without_markup(line))
    if number := _NUMBER.match(text):
        text, item = text[number.end() :], number[1].lower()
        kind = "entry" if kind == "prose" else kind
    return Paragraph(kind, text, item)


def _is_prose(line: str) -> bool:
    if _OUTPUT.match(line):
        return False
    words = _SPAN.sub("code", line)
    signs = len(_SIGN.findall(words, 0, 80))
    return signs <= _MAX_SHARE_OF_SIGNS * min(len(words), 80) + 1 and not _CODE.search(words)


def _without_markup(line: str) -> str:
    if line.count("**") % 2 == 0 and not _LINK_OR_ITALICS.search(line):
        return line.replace("`", "").replace("**", "")  # This spares most lines the parser.
    parser = _markdown()
    tokens = parser.inline.parse(line, parser, {}, [])
    # Two underscores are part of a name such as `__init__`, far more often than they mean bold.
    return "".join(token.markup if token.markup == "__" else token.content for token in tokens)


def _plain(line: str) -> str:
    """Remove emoji, and the line numbers and folders that go out of date."""
    # Each test spares most lines a slow pattern.
    if _MAY_HOLD_PLACE.search(line):
        line = _LINE_NUMBER.sub(r"\1", _PLACE_IN_BRACKETS.sub("", line))
    if "/" in line:
        line = _DEEP_PATH.sub(r"\1", line)
    if not line.isascii():
        line = _PICTURE.sub("", line)
    return " ".join(line.split())
