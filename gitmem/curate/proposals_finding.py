"""Finding the decisions, gotchas and runbooks in an exchange. It selects, and invents nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.curate import proposals_wording as wording
from gitmem.model import Exchange
from gitmem.text.cues import as_report, untidiness, without_filler
from gitmem.text.patterns import opening
from gitmem.text.sentences import Sentence, capitalise, finish, sentences
from gitmem.text.words import terms

_MOST_SENTENCES = 200
_LONGEST = 400
_FEWEST_TERMS = {"gotcha": 6, "decision": 7}
_MOST_COMMANDS = 5

_LABEL = re.compile(
    r"(?i:the )?(?:\w+ )?(?i:fix|solution|decision|insight|note|important)(?::| is to| is that) "
    r"|(?:Unfortunately|Note that|Importantly),? "
    r"|(?:feat|fix|perf|refactor|build|chore)(?:\([\w./-]+\))?!?: "
)
_IDENTIFIER = re.compile(r"--[\w-]+|\b\w*(?:[a-z][A-Z]|\w[_.][a-zA-Z])\w+")
_REPORT = re.compile(r"\w+ed |.*\(1\)")
_NAME = re.compile(r"[a-z][A-Z]|\w[_./]\w|--\w|\w\(\)| [A-Z]\w|\w-\w")
_HOW_TO = re.compile(
    r"(?:^[#* ]*|(?<=\. ))(?:(?:How t|T)o|You can(?: now)?) ([a-z][^\n`]{8,110}?)"
    r"(?: with|,? run|,? use)?[*:]*\n+```(?:bash|sh|shell|zsh|console)?\n(.*?)```",
    re.MULTILINE | re.DOTALL,
)
_ONE_OFF = opening(r"""
    fix, verify, see, check, confirm, proceed, continue, complete, finish, resolve, try, re-run,
    .*\bit
""")
# A path in someone's home folder is of no use to a teammate.
_COMMAND = re.compile(r"(?!.* (?:~|/Users|/home)/)(?:[A-Z_]+=\S+ )*[a-z./][\w./-]*(?: [^{}`]*)?")


class Finding(NamedTuple):
    type: str
    statement: str
    speaker: str
    """`user`, `plan`, `agent` or `commit`."""
    quote: str
    """The words that it was made from, with the sentences around them."""


def findings(exchange: Exchange) -> Iterator[Finding]:
    """The most considered wording comes first, since the first of near-duplicates is kept."""
    # A choice counts once it was carried out; until then it is only a suggestion.
    worked = bool(exchange.edits or exchange.commit_calls)
    for speaker, text in _texts(exchange):
        said = sentences(text, _MOST_SENTENCES, wrapped=speaker == "commit")
        for position, sentence in enumerate(said):
            after = said[position + 1 : position + 2]
            following = next((s.text for s in after if s.previous == sentence.text), "")
            found = _judge(sentence, following, speaker, worked)
            if found and _is_grounded(*found, speaker, exchange):
                quote = " ".join(filter(None, (sentence.previous, sentence.text, following)))
                yield Finding(*found, speaker, quote)
        yield from _runbooks(text, speaker)


def _texts(exchange: Exchange) -> Iterator[tuple[str, str]]:
    yield from (("commit", call.message) for call in exchange.commit_calls)
    yield "plan", exchange.plan
    yield from (("user", text) for text in (exchange.prompt, *exchange.steering))
    yield from (("agent", text) for text in reversed(exchange.replies))


def _judge(
    sentence: Sentence, following: str, speaker: str, worked: bool
) -> tuple[str, str] | None:
    """The type and the statement, if the sentence makes one."""
    if sentence.kind == "heading" or wording.UNSETTLED.search(sentence.section):
        return None
    text = as_report(without_filler(sentence.text.replace("’", "'")))
    text = text[label.end() :] if (label := _LABEL.match(text)) else text
    if not _stands_alone(text):
        return None
    benefit = following if wording.BENEFIT.match(following) and _is_lasting(following) else ""
    is_settled = worked and not wording.FAULT.search(sentence.section)
    if _is_gotcha(text):
        type, parts = "gotcha", [text, benefit]
    elif _is_decision(text, bool(benefit), is_settled, speaker):
        type, parts = "decision", [text, benefit]
    elif speaker == "commit" and _is_cause_and_cure(text, following):
        type, parts = "decision", [text, following]
    else:
        return None
    statement = " ".join(finish(capitalise(part)) for part in parts if part)
    is_full = len(terms(statement)) >= _FEWEST_TERMS[type] and _NAME.search(statement)
    return (type, statement) if is_full and len(statement) <= _LONGEST else None


def _is_grounded(type: str, statement: str, speaker: str, exchange: Exchange) -> bool:
    """In passing talk, a decision must name the code that was edited, or it may be any errand."""
    if type != "decision" or speaker in ("commit", "plan"):
        return True
    code = "\n".join(line for e in exchange.edits for line in (e.path, *e.added, *e.removed))
    return any(name in code for name in _IDENTIFIER.findall(statement))


def _is_decision(text: str, has_benefit: bool, is_settled: bool, speaker: str) -> bool:
    """A choice, and the reason for it."""
    if wording.ABOUT_TESTS.search(text):
        return False
    reason = wording.REASON.search(text)
    if wording.INTENT.search(text):
        return bool(reason or has_benefit)
    choice = text[: reason.start()] if reason else text
    if not is_settled or wording.PAST.search(choice):
        return False
    is_addition = wording.ADDITION.match(text)
    alternative = wording.ALTERNATIVE.search(text)
    if alternative and (is_addition or wording.ACTION.search(text)):
        return bool(reason or has_benefit or wording.PURPOSE.search(text, alternative.end()))
    if is_addition:
        return bool(has_benefit or wording.FIRM_REASON.search(text))
    # In the present tense, a commit message tells of nothing but what was done.
    is_account = speaker == "commit" and not wording.PAST.search(text)
    if is_account and (wording.PREVENTION.search(text) or (reason and alternative)):
        return True
    if not (wording.ACTION.search(choice) or wording.THEREFORE.search(text)):
        return False
    # Unless it follows an order, "so it..." as often tells a mere consequence as a purpose.
    is_order = speaker != "agent" and wording.ACTION.match(text)
    is_loose = not (is_order or wording.FIRM_REASON.search(text))
    return has_benefit or bool(reason and not is_loose)


def _is_cause_and_cure(text: str, following: str) -> bool:
    is_cure = wording.ACTION.search(following) or wording.ADDITION.match(following)
    is_cause = wording.PAST.search(text) and wording.REASON.search(text)
    return bool(is_cause and is_cure and _is_lasting(following))


def _is_gotcha(text: str) -> bool:
    """A trap in something that the project depends on, or a rule and what comes of breaking it."""
    if wording.WARNING.match(text):
        return True
    if limit := wording.LIMIT.search(text):
        subject = " ".join(re.split(r"[,;:(] | [-—] ", text[: limit.start()])[-1].split()[-4:])
        if wording.PLATFORM.search(f"{subject} {limit[0]}"):
            return True
    is_explained = wording.REASON.search(text) or wording.CONSEQUENCE.search(text)
    return bool(wording.RULE.search(text) and is_explained and not _REPORT.match(text))


def _stands_alone(text: str) -> bool:
    leans = wording.LEANS_BACK.match(text) or wording.DANGLING.search(text)
    return not leans and _is_lasting(text)


def _is_lasting(text: str) -> bool:
    is_run_on = text.count(";") > 1  # A list that was joined to its lead.
    return not (is_run_on or "?" in text or wording.PASSING.search(text) or untidiness(text))


def _runbooks(text: str, speaker: str) -> Iterator[Finding]:
    """A line that says what some commands are for, and the block that holds them."""
    for found in _HOW_TO.finditer(text):
        purpose = found[1]
        lines = (re.sub(r"^\$ |(?:^|\s+)#.*", "", line.strip()) for line in found[2].split("\n"))
        commands = [line for line in lines if line]
        is_script = 0 < len(commands) <= _MOST_COMMANDS and all(map(_COMMAND.fullmatch, commands))
        is_general = not (_ONE_OFF.match(purpose) or wording.DANGLING.search(purpose))
        is_clear = len(terms(purpose)) >= 2 and not wording.PASSING.search(purpose)
        statement = f"To {purpose}: {', then '.join(f'`{command}`' for command in commands)}."
        if is_script and is_general and is_clear and len(statement) <= _LONGEST:
            yield Finding("runbook", statement, speaker, found[0].strip())
