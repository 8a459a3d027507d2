"""Reading the questions that an agent asked with a tool, and their answers, in any agent's form."""

import re
from collections.abc import Iterator
from typing import Any

from gitmem.harnesses.reading.turn import MAX_STEERING, plain
from gitmem.harnesses.reading.values import items, keyed_texts, text_field
from gitmem.model import Choice, Option

_ANSWER_KEY = r"(?i)answers?|selected\w*|freeform\w*|custominput|notes?"
_NOT_TYPED = r"\A(?:user_note:|(?:Unanswered|None of the above)\Z)"


def choices(arguments: Any, answers: Any, at: float) -> Iterator[Choice]:
    """Yield the questions of a call that were answered.

    `answers` is the tool's output, a list, or a table by each question's text, id or place.
    """
    asked = items(arguments, "questions") or [arguments]
    table = _by_question(answers)
    for place, fields in enumerate(q for q in asked if isinstance(q, dict)):
        question = text_field(fields, "question|prompt|message") or text_field(fields, "title")
        answer = table.get(question) or table.get(text_field(fields, "id")) or table.get(str(place))
        texts = (t for key, t in keyed_texts("answer", answer) if re.fullmatch(_ANSWER_KEY, key))
        said = [re.sub(_NOT_TYPED, "", text).strip() for text in texts]
        options = []
        for option in items(fields, "options") or items(fields, "choices"):
            label = option if isinstance(option, str) else text_field(option, "label")
            names = {label, text_field(option, "id"), text_field(option, "value")} - {""}
            rest = [text for text in said if text not in names]
            if fields.get("multiSelect"):  # The labels are joined with commas.
                rest = [re.sub(rf"(?:^|, ){re.escape(label)}(?=, |$)", "", text) for text in rest]
            description = _cut(text_field(option, "description"))
            options.append(Option(label=_cut(label), description=description, picked=rest != said))
            said = rest
        typed = _cut("\n".join(text.removeprefix(", ") for text in said))
        if typed or any(option.picked for option in options):
            yield Choice(at=at, question=_cut(question), options=tuple(options), answer=typed)


def _by_question(answers: Any) -> dict[str, Any]:
    if isinstance(answers, dict):
        return answers
    if isinstance(answers, str):
        if pairs := re.findall(r'(?s)"(.*?)"="(.*?)"(?=, "|\.|$)', answers.partition(": ")[2]):
            return dict(pairs)
        # Any other output is the program's, as when nobody was there to ask.
        framed = re.match(r"(?s)User (?:selected|responded|responses):(.*)", answers)
        answers = list(filter(None, re.split(r"\n\d+\. ", framed[1]))) if framed else []
    listed = enumerate(items(answers))
    return {text_field(one, "questionid|question") or str(place): one for place, one in listed}


def _cut(text: str) -> str:
    return plain(text, MAX_STEERING)
