"""Finding the decisions, gotchas and runbooks in an exchange. It selects, and invents nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.model import MAX_REASON, Exchange
from gitmem.talk import cues
from gitmem.talk.answers import is_option, user_text
from gitmem.talk.sentences import Role, Sentence, read
from gitmem.tell.item import Item
from gitmem.text.sentences import capitalise, joined
from gitmem.text.topic import code_names
from gitmem.text.words import terms

_MIN_TERMS = 6
_MAX_COMMANDS = 5

_FILE_NAME = r"[\w-]{2,}\.[a-z]{2,}"
_HOW_TO = re.compile(
    r"(?:^[#* ]*|(?<=\. ))(?:(?:How t|T)o|You can(?: now)?) ([a-z][^\n`*]{8,110}?)"
    r"(?: with|,? run|,? use)?[*:]*\n+```(?:bash|sh|shell|zsh|console)?\n(.*?)```",
    re.MULTILINE | re.DOTALL,
)
# A path in someone's home folder is of no use to a teammate.
_COMMAND = re.compile(r"(?!.* (?:~|/Users|/home)/)(?:[A-Z_]+=\S+ )*[a-z./][\w./-]*(?: [^{}`]*)?")
SPEAKERS = {
    Role.COMMIT: "Commit message",
    Role.PLAN: "Plan",
    Role.USER: "User",
    Role.SUMMARY: "Agent",
}


class FoundStatement(NamedTuple):
    type: str
    statement: str
    quote: str
    """The words that it was made from, with the sentences around them."""
    speaker: str = "Conversation"


def from_warnings(warnings: Iterable[Item]) -> Iterator[FoundStatement]:
    """Yield the warnings that outlast their session: rules, failures and reasoned refusals."""
    for warning in warnings:
        if warning.source == "model":
            continue  # The reader makes its own proposals.
        is_reasoned = warning.how == "declined" and cues.has("cause", warning.text)
        if warning.how in ("rule", "failed") or is_reasoned:
            type = "gotcha" if warning.how == "failed" else "decision"
            found = FoundStatement(type, capitalise(warning.text), warning.text)
            yield found._replace(speaker=SPEAKERS[Role.USER]) if warning.how == "rule" else found


def findings(exchange: Exchange, commit_messages: Sequence[str] = ()) -> Iterator[FoundStatement]:
    """Yield the decisions, gotchas and runbooks that an exchange states.

    The most carefully worded sources come first, since the first of two duplicates is kept.
    """
    messages = commit_messages or [call.message for call in exchange.commit_calls]
    for role, text in _texts(exchange, messages):
        said = read(text, role)
        for index, sentence in enumerate(said):
            if not _stands_alone(sentence):
                continue
            around = said[max(index - 1, 0) : index + 2]
            near = [other for other in around if other.paragraph == sentence.paragraph]
            parts = [sentence, *filter(_gives_benefit, near[near.index(sentence) + 1 :])]
            if type := _type_of(parts, role, exchange):
                statement = joined(*(capitalise(part.text) for part in parts))
                if len(terms(statement)) >= _MIN_TERMS and len(statement) <= MAX_REASON:
                    quote = " ".join(other.said for other in near)
                    yield FoundStatement(type, statement, quote, SPEAKERS[role])
        yield from _runbooks(text, SPEAKERS[role])


def _texts(exchange: Exchange, messages: Sequence[str]) -> Iterator[tuple[Role, str]]:
    yield from ((Role.COMMIT, message) for message in messages)
    yield Role.PLAN, exchange.plan
    yield from ((Role.USER, text) for text in (user_text(exchange), *exchange.steering))
    yield from ((Role.SUMMARY, text) for text in reversed(exchange.replies))


def _stands_alone(sentence: Sentence) -> bool:
    is_bound = sentence.labels & {"aside", "title", "leans_back", "chat", "tests"}
    return not (is_bound or is_option(sentence) or cues.has("passing", sentence.text))


def _gives_benefit(sentence: Sentence) -> bool:
    return "cause" in sentence.labels and cues.has("benefit", sentence.text)


def _type_of(parts: Sequence[Sentence], role: Role, exchange: Exchange) -> str:
    """Return "gotcha" for a trap with its consequence, "decision" for a reasoned choice, or ""."""
    text = " ".join(part.text for part in parts)
    if not any("cause" in part.labels for part in parts) or cues.has("tidying", text):
        return ""
    limit, cause = cues.find("limitation", text), cues.find("cause", text)
    if limit and cause and limit < cause:
        return "gotcha"
    # In the present tense, a commit's message tells of nothing but what was done.
    is_account = role is Role.COMMIT and not cues.has("past", text.replace("instead of", ""))
    # "Added a lock" only reports a step, where "use a lock" tells how things are from now on.
    is_order = "change" in parts[0].labels and not re.match(r"\w+ed ", text)
    if not (cues.has("choice", text) and (is_account or is_order)):
        return ""
    # A choice counts once it was carried out. One in a chat must name some of the edited code.
    code = "\n".join(line for e in exchange.edits for line in (e.path, *e.added, *e.removed))
    names = (*code_names(text), *re.findall(_FILE_NAME, text))
    is_done = role is Role.COMMIT or any(name in code for name in names)
    return "decision" if is_done else ""


def _runbooks(text: str, speaker: str) -> Iterator[FoundStatement]:
    """Yield each line that says what some commands are for, with the block that holds them."""
    for found in _HOW_TO.finditer(text):
        purpose = found[1]
        lines = (re.sub(r"^\$ |(?:^|\s+)#.*", "", line.strip()) for line in found[2].split("\n"))
        commands = [line for line in lines if line]
        is_script = 0 < len(commands) <= _MAX_COMMANDS and all(map(_COMMAND.fullmatch, commands))
        is_general = not (cues.has("one_off", purpose) or cues.has("passing", purpose))
        statement = f"To {purpose}: {', then '.join(f'`{command}`' for command in commands)}."
        if is_script and is_general and len(terms(purpose)) >= 2 and len(statement) <= MAX_REASON:
            yield FoundStatement("runbook", statement, found[0].strip(), speaker)
