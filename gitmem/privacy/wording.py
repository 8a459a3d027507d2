"""Which sentences of a memory are cleared, by whose words they are."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple

from gitmem.model import BY_HAND, ChangeReason, Dropped
from gitmem.privacy.policy import Policy
from gitmem.privacy.words import PublicWords, forms_in, values_in
from gitmem.redact import MARK
from gitmem.store.outbox import Cause, Hold
from gitmem.store.records import MemoryRecord, Revise
from gitmem.text.sentences import split
from gitmem.text.words import terms

Voice = Literal["person", "published", "commit", "quoted"]
"""Words are a person's, written to be published, a commit message's, or quoted from talk."""

Objection = tuple[Cause, str] | None
"""Why a sentence or a memory is held, and the word or the file that shows it."""


def voice_of(text: ChangeReason | Dropped) -> Voice:
    if text.declared or text.source == "model":
        return "published"
    return "commit" if text.source == "commit" else "quoted"


def author_of(record: MemoryRecord | Revise) -> Voice:
    """Return whose words a memory's summary is, or a revision's."""
    if record.distiller in (None, BY_HAND) or record.type not in (None, "exchange"):
        return "person"
    return "published" if str(record.distiller).startswith("model") else "quoted"


class Work(NamedTuple):
    """What a memory's exchange did, divided into the part that is cleared and the rest."""

    messages: Sequence[str] = ()
    """Of its cleared commits."""
    files: Sequence[str] = ()
    """What those commits changed, before and after, each as `commit:path`."""
    names: frozenset[str] = frozenset()
    """The stems of the names in the cleared part."""
    other_names: frozenset[str] = frozenset()
    """Those that only the rest has."""


class Wording:
    """Clears the texts of one memory, and collects the sentences that it holds."""

    def __init__(
        self,
        id: str,
        policy: Policy,
        words: PublicWords,
        work: Work,
        verdicts: Mapping[str, str],
        of_session: Callable[[str, Voice], Objection],
    ) -> None:
        """`verdicts` gives the wording of sentences that a person judged, or that are public.

        `of_session` gives any objection that the rest of the session raises to a sentence.
        """
        self._id, self._policy, self._words, self._work = id, policy, words, work
        self._verdicts, self._of_session = verdicts, of_session
        self._sentence = cache(self._clear_sentence)
        self.holds: list[Hold] = []

    def text(self, text: str, voice: Voice, *, needs_opening: bool = False) -> str:
        """Return a text without its held sentences, or "" if too little is left to make sense."""
        if voice == "person":
            return self._policy.redact(text)
        sentences = split(text)
        kept = [self._sentence(sentence.strip(), voice) for sentence in sentences]
        left = sum(len(whole) for whole, cleared in zip(sentences, kept, strict=True) if cleared)
        is_judged = any(self._verdicts.get(sentence.strip()) for sentence in sentences)
        if (needs_opening and not any(kept[:1])) or (2 * left < len(text) and not is_judged):
            return ""
        if kept == list(map(str.strip, sentences)):
            return text
        return " ".join(filter(None, kept))

    def allows(self, name: str, voice: Voice) -> bool:
        """Return whether a label, a fact or a phrase may leave. Nobody is asked about these."""
        is_clean = self._policy.redact(name) == name
        return is_clean and (voice == "person" or not self._objection(name, voice))

    def _clear_sentence(self, sentence: str, voice: Voice) -> str:
        if sentence in self._verdicts:
            if not self._verdicts[sentence]:
                self.holds.append(Hold(self._id, "left", "", sentence))
            return self._policy.redact(self._verdicts[sentence])
        redacted = self._policy.redact(sentence)
        if forms_in(redacted.replace(MARK, "")) <= self._message_forms:
            return redacted
        if objection := self._objection(redacted, voice) or self._of_session(redacted, voice):
            self.holds.append(Hold(self._id, *objection, sentence))
            return ""
        return redacted

    def _objection(self, sentence: str, voice: Voice) -> Objection:
        if voice == "commit":
            return None if forms_in(sentence) <= self._message_forms else ("reworded", "")
        checked = sentence if voice == "quoted" else values_in(sentence)
        if word := self._words.first_private(checked, self._is_in_work):
            return "word", word
        name = self._other_work_in(terms(sentence))
        return ("other work", name) if name else None

    def _other_work_in(self, said: Collection[str]) -> str:
        """Return a name of the work that is not cleared, if a sentence is mainly about that."""
        theirs = self._work.other_names.intersection(said)
        ours = self._work.names.intersection(said)
        return min(theirs) if len(theirs) > len(ours) else ""

    def _is_in_work(self, form: str) -> bool:
        return form in self._message_forms or self._words.is_in_files(form, self._work.files)

    @cached_property
    def _message_forms(self) -> set[str]:
        return forms_in(" ".join(self._work.messages))
