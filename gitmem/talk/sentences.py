"""The sentences of one prompt, plan, reply or commit message, each with its labels."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from gitmem.talk import cues, paragraphs
from gitmem.talk.paragraphs import Kind, Paragraph
from gitmem.text.patterns import lazy_pattern
from gitmem.text.sentences import capitalise, finish, split
from gitmem.text.words import cjk_terms, terms, word_set


class Role(Enum):
    """Who said a text, and at which point of the work."""

    USER = auto()
    PLAN = auto()
    """A plan, an option that the user picked, or a task from another agent."""
    DOCUMENT = auto()
    PROGRESS = auto()
    """What an agent says along the way."""
    SUMMARY = auto()
    """The last reply of a turn."""
    COMMIT = auto()


Label = Literal[
    "aside",  # Not to be quoted: talk of the process, a suggestion, a fragment or a list.
    "question",
    "title",  # A commit's subject, or a plan's title.
    "leans_back",  # It needs the sentence before it.
    "change",  # It names a change.
    "reason",  # It gives a cause, a problem or a wish.
    "cause",
    "problem",
    "tests",  # It is about tests.
    "chat",  # It was typed in haste, or it speaks of "I" and "you".
]


class Sentence(NamedTuple):
    text: str
    """As it would be quoted: without filler, and with a full stop."""
    said: str
    """As it was said, but for its markup."""
    labels: frozenset[Label]
    paragraph: int
    kind: Kind
    section: str
    """The heading, label or lead-in that it stands under."""
    item: str
    """The number or letter of the list entry that it belongs to."""


ROUTINE = terms("""
    add address agree ahead amend apply approve approach base branch change check clear close code
    comment commit compact conflict continue cool create description draft execute exit feedback
    file fine finish fix follow github image implement issue item lgtm lint local main master merge
    message minor new nice open option origin parent plan proceed pull push ready rebase
    recommendation remote reply request rerun resolve respond review run sense sound stage start
    status step suggestion summary tackle task test update work write
""") | cjk_terms("""
    继续 提交 推送 谢谢 可以 同意 修复 方案 コミット プッシュ 修正 了解 確認 内容 レビュー 指摘
    コメント 完了 実装
""")
"""The terms of assent, and of the routine of committing and reviewing."""

_MAX_SENTENCES = 120
_MIN_TERMS_BEFORE_COLON = 6
# A sentence is a list if it has so many parts, of no more than so many words on average.
_LIST_PARTS, _LABELLED_LIST_PARTS, _LIST_PART_WORDS = 5, 2, 6
_LEADS_ON = word_set("""
    because since so that from to with of for by in is are was were has have be use uses like means
    now when add include includes including this here should and or but the shows
""")

# Only labels that a sentence can lose: without its "Before:", it would say the opposite.
_LABEL = lazy_pattern(
    r"(?i:(?:the |a )?(root cause|cause|problem|issue|bug|why|reason|rationale|goal|context|impact|"
    r"fix|solution|summary|result|note|change|answer|tl;dr|原因|问题|問題|目的|理由))\s*[:：]\s*"
)
_TITLE_TAG = lazy_pattern(
    r"^(?i:(?:feat|fix|docs|chore|refactor|test|perf|ci|build|style)(?:\([^)]*\))?!?|(?:\w+ )?plan"
    r"|[A-Z]+-\d+):\s*| \(#\d+\)$"
)
_QUOTATION = lazy_pattern(r'(?<!\S)"([A-Z][^"]{40,}\. [^"]*)(?:"|\Z)')
_POLITE_END = lazy_pattern(r"(?:,? (?:please|too|as well|then|maybe)|, right)?[?.! ]*$")
_CLOSING_REQUEST = lazy_pattern(r"(?:,| -|,? so) (?:can|could|should) (?:we|you)(?: \S+){1,3}$")
_REPORT = lazy_pattern(
    r"I(?:['’]ve| have)?(?: (?:also|now|just))* (?=\w+ed |made |wr)"
    r"|[\w/-]+\.[a-z]{1,4}(?: \([^()]*\))?(?::| [-—–]) (?=[A-Z]\w+ )"
)
_DECLARED = lazy_pattern(r"Dropped:|Why [^\s:]+(?::\S+)?: ")
_INVENTORY = lazy_pattern(r"[\w./-]+(?: ?\([^)]*\))? [-—–] |\w+[_.A-Z/]\w+(?:\(\))?: ")
_CODE_SIGN = lazy_pattern(r"[(\[=→*{]")
_PERSONAL = lazy_pattern(r"\b(?:[Ii](?![./])|[Mm][ey]|[Yy]our?)\b|\?|!$")


def subject_terms(text: str) -> frozenset[str]:
    """Return the terms that tell what a text is about."""
    return terms(text) - ROUTINE


def without_filler(text: str) -> str:
    """Turn "ok, so it fails" into "it fails"."""
    while (rest := cues.after("filler", text)) is not None:
        text = re.sub(r"^(?:[\s,.!:;—–…，、。！]|- )+", "", rest)
    return text


def as_request(text: str) -> str | None:
    """Turn "can we add a flag, please?" into "add a flag". None if it is not put as a request."""
    request = cues.after("asking", text)
    return request and _POLITE_END.sub("", request, count=1)


@lru_cache(maxsize=512)  # An exchange is read for its own memory, and again for the next few.
def read(text: str, role: Role) -> tuple[Sentence, ...]:
    """Return the first sentences of a text."""
    if role is Role.COMMIT:
        found = paragraphs.of_commit(text)
    else:
        # A long quotation in a prompt is a reviewer's comment, which the user adopts.
        found = paragraphs.of_chat(_QUOTATION.sub(r"\n\1\n", text) if role is Role.USER else text)
    return tuple(islice(_sentences(found, role), _MAX_SENTENCES))


def _sentences(found: Iterable[Paragraph], role: Role) -> Iterator[Sentence]:
    heading = lead_in = heading_item = ""
    under_test_commit = False
    for number, (kind, text, item) in enumerate(found):
        if not text:
            continue
        if kind == "heading":
            heading, heading_item = (f"Option {item}: {text}" if item.isalpha() else text), item
            # Only the commits of a squash count. A lone one about tests may still mend other code.
            under_test_commit = role is Role.COMMIT and number > 0 and cues.has("test_commit", text)
        if kind != "entry":
            lead_in = ""
        is_title = kind == "heading" and (role is Role.COMMIT or (role is Role.PLAN and not number))
        section = lead_in or ("" if role is Role.COMMIT else heading)
        if is_title:
            text = _TITLE_TAG.sub("", text)
        elif label := _LABEL.match(text):
            text, section = text[label.end() :], label[1]
        for said in [text] if is_title else map(str.strip, split(text)):
            quoted = _worded(said, role)
            labels = _labels(quoted, said, section, kind, role, is_title=is_title)
            if under_test_commit:
                labels.add("tests")
            place = (number, kind, section, item or heading_item)
            yield Sentence(finish(quoted), said, frozenset(labels), *place)
        if kind == "prose" and text.endswith((":", "：")):
            lead_in = split(text)[-1]


def _worded(said: str, role: Role) -> str:
    """Return a sentence without the words that only make it part of a chat."""
    if role is Role.COMMIT:
        return said if re.match(r"\S+: ", said) else capitalise(said)
    text = without_filler(said)
    if role is Role.USER:
        text = as_request(text) or _CLOSING_REQUEST.sub("", text)
    elif report := _REPORT.match(text):
        text = text[report.end() :]
    # An agent's sentence that opens in lower case opens with a name from the code.
    return capitalise(text) if role is Role.USER or not text.startswith(said[:8]) else text


def _labels(
    text: str, said: str, section: str, kind: Kind, role: Role, *, is_title: bool
) -> set[Label]:
    if text.endswith(("?", "？")):
        return {"aside", "question"}
    if not text or not (is_title or _is_statement(text, said, section, kind, role)):
        return {"aside"}
    labels: set[Label] = {"title"} if is_title else set()
    # What a sentence only quotes, such as an error's text, is not its own claim.
    own = re.sub(r'"[^"]*"', "", text)
    names_change = cues.has("change", text)
    # In "log a warning when the read fails", the failure only describes the new code.
    may_complain = not names_change or cues.has("past", own)
    if cues.has("cause", own) and not _INVENTORY.match(text):
        labels.add("cause")
    if may_complain and cues.has("problem", own):
        labels.add("problem")
    is_over_reasons = section.count(" ") < 4 and cues.has("reason_heading", section)
    if labels - {"title"} or is_over_reasons or (may_complain and cues.has("motive", own)):
        labels.add("reason")
        if cues.has("reassurance", own):
            labels -= {"reason", "cause", "problem"}
    tests: dict[Label, object] = {
        "change": names_change,
        "leans_back": not is_title and cues.has("leans_back", text),
        "tests": cues.has("tests", text),
        "chat": _PERSONAL.search(own) or (role is Role.USER and capitalise(said) != said),
    }
    return labels.union(label for label, holds in tests.items() if holds)


def _is_statement(text: str, said: str, section: str, kind: Kind, role: Role) -> bool:
    """Return whether a sentence is whole, and says what is so of the work itself."""
    is_whole = kind != "heading" and not _is_fragment(text)
    if not is_whole or _is_list(text) or cues.has("side_heading", section):
        return False
    if role is Role.USER:
        return not cues.has("errand", text) or cues.has("cause", text)
    if role is Role.COMMIT:
        return True
    # Such an entry only completes the line that led to its list.
    completes_lead = kind == "entry" and said.startswith(("the ", "a ", "an "))
    is_chat = cues.has("progress", text) or cues.has("suggestion", text)
    return not (is_chat or completes_lead or _DECLARED.match(said))


def _is_fragment(text: str) -> bool:
    """Return whether a sentence is incomplete without the list or the code that followed it."""
    if text.endswith((":", "：")):
        announces = re.search(r"(?i)\b(?:these|following|two|three|four|\d)\b", text)
        leads_on = text[:-1].rpartition(" ")[2] in _LEADS_ON
        return bool(announces) or leads_on or len(terms(text)) < _MIN_TERMS_BEFORE_COLON
    return text.count("(") != text.count(")")


def _is_list(text: str) -> bool:
    """Return whether a sentence only lists things, or is mostly code."""
    words = text.count(" ") + 1
    parts = len(re.findall("[,;] ", re.sub(r"\([^()]*\)", "", text))) + 1
    is_dense = len(_CODE_SIGN.findall(text)) * 3 > words and text.isascii()
    needed = _LABELLED_LIST_PARTS if re.match(r"\S+: ", text) else _LIST_PARTS
    return is_dense or (parts >= needed and words <= parts * _LIST_PART_WORDS)
