"""The reason for each change: the agent's own `Why` line, or the passage that best explains it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import chain

from gitmem.distil.choosing import answer
from gitmem.distil.passages import Passage, code_terms
from gitmem.distil.ranker import Change, Ranker
from gitmem.fingerprint import DISTINCTIVE
from gitmem.model import ChangeReason, Edit, grouped
from gitmem.talk.conversation import Source
from gitmem.talk.quotes import Quote, quotes
from gitmem.talk.sentences import Role
from gitmem.text.words import own_name, terms

_SAMPLED_LINES = 200
# A name of several words that is defined at the start of a line, in most languages.
_DEFINITION = (
    r"(?m)^(?:(?:export|pub|async|def|func|function|fn|class|const|type) )*"
    r"([A-Za-z]\w*(?:_|[a-z][A-Z])\w+) ?(?:[(:=<{]|struct)"
)
# A commit whose size is not known is taken to have written this many lines.
_TYPICAL_COMMIT = 100
_WHY_LINE_CONFIDENCE = 0.95


class Explainer:
    """Finds the reasons for the passages that one exchange wrote."""

    def __init__(self, source: Source) -> None:
        self._exchange = source.exchange
        self._commit_times = [call.at for call in self._exchange.commit_calls]
        self._sizes: Counter[int] = Counter()
        """How many lines the exchange wrote before each of its commits, and after the last."""
        for edit in self._exchange.edits or self._exchange.snippets:
            self._sizes[bisect_left(self._commit_times, edit.at)] += len(edit.added)
        self._talk = source.talk
        self._rankers: dict[tuple[str, ...], Ranker] = {}
        self._terms_of = cache(_terms_of)

    def reason(self, passage: Passage, message: str = "") -> ChangeReason | None:
        """Return the reason for a passage. `message` is that of the commit which it went into."""
        if told := self._told_reason(passage):
            return ChangeReason(
                text=told.body, source="agent", confidence=_WHY_LINE_CONFIDENCE, declared=True
            )
        return answer(*self.question(passage, message))

    def is_overruled(self, reason: ChangeReason) -> bool:
        """Return whether a stored reason quotes a cause that has been taken back since."""
        words = terms(reason.text)
        return reason.source in ("agent", "user") and any(
            terms(sentence.text) <= words
            for quote in self._talk.overruled
            for sentence in quote.sentences
            if "cause" in sentence.labels
        )

    def question(self, passage: Passage, message: str) -> tuple[Ranker, Change]:
        """Return what the ranker is asked about a passage."""
        edit = self._edit_of(passage)
        # A squash may have lost the message under which the agent committed this edit.
        stage = bisect_left(self._commit_times, edit.at if edit else 0)
        calls = self._exchange.commit_calls[stage : stage + 1] if edit else ()
        messages = (message, *(call.message for call in calls))
        if messages not in self._rankers:
            committed = [quote for text in messages for quote in quotes(text, Role.COMMIT)]
            self._rankers[messages] = Ranker([*committed, *self._talk.quotes])
        change = change_of(passage, self._sizes[stage])._replace(defined=self._defined)
        if edit:
            change = change._replace(edit=self._terms_of(edit), edited_at=edit.at)
        return self._rankers[messages], change

    def _told_reason(self, passage: Passage) -> Quote | None:
        """Return the `Why` line about this symbol, or else its file. Of equals, the later wins."""
        told = [(line, said) for line, said in self._talk.declared if line.names_file(passage.path)]
        about_symbol = [said for line, said in told if _names_symbol(line.symbol, passage)]
        about_file = [said for line, said in told if not line.symbol]
        fitting = reversed(about_symbol or about_file)
        return max(fitting, key=lambda said: len(said.terms & passage.terms), default=None)

    @cached_property
    def _defined(self) -> frozenset[str]:
        written = "\n".join(line[:200] for edit in self._exchange.edits for line in edit.added)
        return frozenset(re.findall(_DEFINITION, written))

    @cached_property
    def _edits_by_line(self) -> dict[str, list[int]]:
        edits = enumerate(self._exchange.edits)
        return grouped((line, n) for n, e in edits for line in _distinctive(e.added + e.removed))

    def _edit_of(self, passage: Passage) -> Edit | None:
        """Return the edit that wrote most of a passage, or else the first one of its file."""
        edits = self._exchange.edits
        holders = (self._edits_by_line.get(line, ()) for line in _distinctive(passage.code))
        votes = Counter(chain.from_iterable(holders))
        if not votes:
            return next((edit for edit in edits if edit.path == passage.path), None)
        best = max(votes, key=lambda n: (edits[n].path == passage.path, votes[n], -n))
        return edits[best]


def reason_from_commit(message: str, passage: Passage, size: int = 0) -> ChangeReason | None:
    """Return what a commit's message says about a passage of a file as the commit left it.

    `size` is the number of lines that the commit wrote, if that is known.
    """
    return answer(Ranker(quotes(message, Role.COMMIT)), change_of(passage, size or _TYPICAL_COMMIT))


def change_of(passage: Passage, size_of_work: int) -> Change:
    """Return what is known of a change from its code alone, without the edit that made it."""
    return Change(
        lines=passage.terms,
        symbol=passage.symbol_terms,
        edit=passage.symbol_terms,
        size_of_work=size_of_work,
        is_product_code=passage.is_product_code,
        name=own_name(passage.symbol),
    )


def _terms_of(edit: Edit) -> frozenset[str]:
    return code_terms(edit.added[:_SAMPLED_LINES] + edit.removed[:_SAMPLED_LINES])


def _names_symbol(written: str, passage: Passage) -> bool:
    """Return whether a name is the passage's symbol or its class, or else is in its code."""
    if passage.symbol:
        return bool(written) and f".{written.replace('::', '.')}." in f".{passage.symbol}."
    words = code_terms([written])
    return bool(words) and words <= passage.symbol_terms


def _distinctive(lines: Iterable[str]) -> set[str]:
    return {text for line in lines if len(text := line.strip()) >= DISTINCTIVE}
