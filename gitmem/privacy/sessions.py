"""What a session tells about its exchanges: which are barred, and what the others may quote."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from gitmem.model import Exchange
from gitmem.privacy.policy import Policy
from gitmem.privacy.words import forms_in
from gitmem.store.outbox import Cause
from gitmem.talk import cues
from gitmem.workspace import Workspace

# How many exchanges before and after its own a memory may quote.
_REACH = 3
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

    def quotable_forms(self, id: str) -> Iterator[set[str]]:
        """Yield the words of each exchange that a memory may quote, its own first."""
        at = self.ids.index(id)
        nearby = self.ids[max(at - _REACH, 0) : at + _REACH + 1]
        for other in dict.fromkeys([id, *nearby]):
            if not self.bar(other) and not self._journal.is_withdrawn(other):
                yield self._forms(other)

    @cached_property
    def credentials(self) -> frozenset[str]:
        """The values that the session calls a password or a key, and a text might repeat bare."""
        return self._workspace.redactor.private_values_of(
            *filter(None, map(self.exchange, self.ids))
        )

    def _find_bar(self, id: str) -> tuple[Cause, str] | None:
        is_confidential = self.exchange(id) and id in self._confidential
        return ("confidential", "") if is_confidential else self.barred_file(id)

    def barred_file(self, id: str) -> tuple[Cause, str] | None:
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
