"""Cutting what is not about the work out of an exchange, before it is distilled for the notes."""

import re

from msgspec.structs import replace

from gitmem.model import Exchange
from gitmem.text.cues import subject_terms
from gitmem.text.patterns import either

SENTENCE_END = re.compile(r"(?<=[.!?\n])(?=\s)|(?<=[。！？])")
OTHER_PROJECT = re.compile(r"\b(?:(?:an)?other|side|personal) (?:project|repo(?:sitory)?)\b", re.I)

_CHANGE_OF_SUBJECT = either(r"""
    by the way, btw, unrelated, off.?topic, separately, side note, as an aside, p\.?s,
    on (?:a|an)\s?(?:other|different|personal|side|unrelated) note, between (?:us|you and me),
    übrigens, nebenbei, apropos, au fait, à propos, au passage, por cierto, a prop[oó]sito,
    aliás, trouwens, overigens, przy okazji, förresten, кстати, между прочим, 그나저나, 참고로
""")
_ASIDE = re.compile(
    rf"\W*(?:(?:oh|and|also)\W+)*(?:{_CHANGE_OF_SUBJECT}\b|ところで|ちなみに|余談|顺便|順便|对了)",
    re.I,
)
_FURTHER_TASK = re.compile(r"\W*(?:and )?(?:also|then|plus|afterwards|after that|next)\b", re.I)
_PART_OF_LIFE = either(r"""
    boss, manager, landlord, doctor, therapist, lawyer, wife, husband, (?:girl|boy)friend, ex,
    kids?, son, daughter, m[ou]m, mother, dad, father, family, salary, rent, mortgage, divorce,
    medication, surgery, pregnancy, promotion, resignation, interview, visa, taxes
""")
_PRIVATE_LIFE = re.compile(
    rf"\bmy (?:own |new |old )?{_PART_OF_LIFE}\b(?![-_./]\w)"
    r"|\bI(?: am|'m| was| got| have been) (?:pregnant|sick|ill|quitting|resigning|interviewing"
    r"|fired|laid off|depressed|diagnosed)\b",
    re.I,
)


def is_personal(text: str, topic: frozenset[str]) -> bool:
    """Return whether the user speaks of their private life, in words that the work lacks."""
    return any(not subject_terms(found[0]) <= topic for found in _PRIVATE_LIFE.finditer(text))


def may_stray(exchange: Exchange) -> bool:
    """Return whether the user's words show any sign of leaving the subject. This is quick."""
    texts = (exchange.prompt, *exchange.steering)
    return any(
        _PRIVATE_LIFE.search(text)
        or OTHER_PROJECT.search(text)
        or any(map(_ASIDE.match, SENTENCE_END.split(text)))
        for text in texts
    )


def without_asides(
    exchange: Exchange, topic: frozenset[str], hidden_work: frozenset[str] = frozenset()
) -> Exchange:
    """Cut each aside of the user's, up to the next sentence about the topic, and the answers to it.

    `topic` holds the words of the change. `hidden_work` holds those of files that the exchange
    also wrote and that stay home: a sentence that asks for these is an aside too.
    """
    strayed: set[str] = set()

    def cut_request(text: str) -> str:
        kept, is_aside = [], False
        for sentence in SENTENCE_END.split(text):
            words = subject_terms(sentence)
            is_other_task = hidden_work and (words & hidden_work or _FURTHER_TASK.match(sentence))
            is_marked = _ASIDE.match(sentence) or OTHER_PROJECT.search(sentence)
            is_aside = bool(is_aside or is_marked or is_other_task)
            is_aside = is_aside and not words & topic
            if is_aside or (is_personal(sentence, topic) and not words & topic):
                is_aside = True
                strayed.update(words)
            else:
                kept.append(sentence)
        return "".join(kept).strip()

    def cut_reply(text: str) -> str:
        sentences = ((sentence, subject_terms(sentence)) for sentence in SENTENCE_END.split(text))
        return "".join(s for s, words in sentences if words & topic or not words & strayed).strip()

    prompt, steering = cut_request(exchange.prompt), tuple(map(cut_request, exchange.steering))
    if not strayed:
        return exchange
    replies = tuple(map(cut_reply, exchange.replies))
    return replace(exchange, prompt=prompt, steering=steering, replies=replies)
