"""What a session tells about its exchanges: which are barred, and what the others may quote."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from gitmem.model import BY_HAND, Exchange, Memory
from gitmem.privacy.policy import Policy
from gitmem.privacy.wording import Objection, Voice
from gitmem.privacy.words import forms_in
from gitmem.talk import cues
from gitmem.workspace import Workspace

# How many exchanges before and after its own a memory may quote.
_REACH = 3
# A distiller joins quotes with a few words of its own, so not every word was said.
_SHARE_SAID = 0.75
_NAMED_FILE = re.compile(r"(?<![\w./-])[\w.-]+(?:/[\w.-]+|\.\w+)+")


class Session:
    def __init__(self, workspace: Workspace, policy: Policy, session: str) -> None:
        self._workspace, self._journal, self._policy = workspace, workspace.journal, policy
        self.ids = self._journal.exchanges_of(session) if session else []
        """Its exchanges, oldest first."""
        self.exchange = cache(self._journal.exchange)
        self.bar = cache(self._find_bar)
        """Return why nothing of an exchange may leave, and what shows that; or None."""
        self._forms = cache(self._find_forms)

    def objection(self, memory: Memory, sentence: str, voice: Voice) -> Objection:
        """Return what a sentence takes from parts of the session that may not be quoted."""
        if memory.distiller == BY_HAND or memory.confidential or self.bar(memory.id):
            return "edited", ""  # It may say, in other words, what a person meant to keep out.
        if memory.id not in self.ids:
            return None
        if voice != "published":
            return None if self._was_said_near(memory.id, sentence) else ("other turn", "")
        if value := next((v for v in self._credentials if v.lower() in sentence.lower()), ""):
            return "word", value
        quotes = self._journal.readings.quotes_of(memory.id).values()
        is_barred = any(sentence in quote.text and self.bar(quote.exchange) for quote in quotes)
        return ("other turn", "") if is_barred else None

    def _was_said_near(self, id: str, sentence: str) -> bool:
        """Return whether most of a sentence's words are in the exchanges that one may quote."""
        at, unheard = self.ids.index(id), forms_in(sentence)
        allowed = (1 - _SHARE_SAID) * len(unheard)
        for other in dict.fromkeys([id, *self.ids[max(at - _REACH, 0) : at + _REACH + 1]]):
            is_quotable = not self.bar(other) and not self._journal.is_withdrawn(other)
            if is_quotable and len(unheard := unheard - self._forms(other)) <= allowed:
                return True
        return False

    @cached_property
    def _credentials(self) -> frozenset[str]:
        """The values that the session calls a password or a key, and a text might repeat bare."""
        exchanges = filter(None, map(self.exchange, self.ids))
        return self._workspace.redactor.private_values_of(*exchanges)

    def _find_bar(self, id: str) -> Objection:
        is_confidential = self.exchange(id) and id in self._confidential
        return ("confidential", "") if is_confidential else self.barred_file(id)

    def barred_file(self, id: str) -> Objection:
        """Return an excluded or encrypted file that an exchange wrote, read or named."""
        exchange = self.exchange(id)
        if exchange is None:
            return None
        edited = (edit.path for edit in exchange.edits)
        named = _NAMED_FILE.findall(" ".join([exchange.prompt, *exchange.steering]))
        return self._policy.bars([*edited, *exchange.shell_paths, *exchange.read_paths, *named])

    @cached_property
    def _confidential(self) -> set[str]:
        """The exchanges that ask for discretion. One that only talks covers its neighbours too."""
        found = set()
        for at, exchange in enumerate(filter(None, map(self.exchange, self.ids))):
            answers = (choice.answer for choice in exchange.choices)
            said = " ".join([exchange.prompt, *exchange.steering, *answers])
            if cues.has("discretion", " ".join(re.split(r'[\s*_"\[]+', said))):
                found.update([exchange.id] if exchange.edits else self.ids[max(at - 1, 0) : at + 2])
        return found

    def _find_forms(self, id: str) -> set[str]:
        exchange = self.exchange(id)
        return forms_in(" ".join(_said(exchange))) if exchange else set()


def _said(exchange: Exchange) -> Iterator[str]:
    yield from (exchange.plan, *exchange.errors)
    yield from (remark.text for remark in exchange.remarks())
    for choice in exchange.choices:
        yield from (choice.question, choice.answer)
        yield from (f"{option.label} {option.description}" for option in choice.options)
