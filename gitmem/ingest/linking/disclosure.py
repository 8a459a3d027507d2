"""What may leave: a note holds only what explains its commit, from this user's own work on it.

The linker says which lines match. This module decides whether that is reason enough to publish a
conversation, which talk goes along, and what its text may name. The import asks before it writes a
note, and `sync` asks again about notes from before these rules. docs/privacy.md states them.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Literal

from msgspec.structs import replace

from gitmem.fingerprint import has_words, line_hash, squeeze
from gitmem.git.commits import Commit
from gitmem.git.ignored import IgnoredFiles
from gitmem.ingest.linking.off_topic import (
    OTHER_PROJECT,
    SENTENCE_END,
    is_personal,
    may_stray,
    without_asides,
)
from gitmem.model import Exchange
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.text import cues as speech
from gitmem.text.words import name_terms, own_name, share, terms, words_of
from gitmem.text.wrappers import without_wrappers
from gitmem.workspace import Workspace

RULES = 1
"""The version of these rules. A memory that was written under them says so."""

HIDDEN_FILE = "[file]"

Topic = frozenset[str]
"""The stems of the words that a piece of work is known by."""

Lines = list[tuple[str, str]]
"""Lines of code, each after the path of its file."""

Side = Literal["added", "removed"]

# Evidence is weighed in characters of squeezed code, as the linker weighs it.
_FULL_LINE = 40
_STRONG_EVIDENCE = 120
_FEW_STOCK_LINES = 2
_RECENT_SECONDS = 6 * 3600
_STOCK_LINE = re.compile(
    r"""(?x) \s* (?: (?:import|from|use|using|require|\#include)\b.*
    | [\w."'-]+ \s*[=:]\s* (?i:true|false|none|null|0|1) [,;]? \s* )"""
)
# A line that is made of these words alone is in any program.
_STOCK_WORDS = name_terms("""
    main argparse ArgumentParser parser args parse argv sys exit name logging logger log getLogger
    basicConfig level info debug def func function fn public static void string return err error
    nil none null self init package module exports default strict async await try catch except
    exception raise throw new const let var usr bin env python bash set euo pipefail
""")

# Talk is about a change if it shares some words with it. The more words a change has, the more
# it shares with anything by chance, so the share that is needed rises with their number. Set on
# the corpora of docs/benchmarks.md, against the talk of other projects and everyday questions.
_FEWEST_SHARED_WORDS = 2
_LEAST_SHARE, _MOST_SHARE, _SHARE_PER_WORD = 0.25, 0.6, 0.001
_OPENING = 600
_MAX_REFUSAL = 300
_LONG_PROMPT_WORDS, _ASIDE_FACTOR = 4, 1.5
_SAMPLED_EDITS, _SAMPLED_LINES = 60, 150

_CONNECTIVES = terms("because instead otherwise therefore rather unless until during always never")
_YES = re.compile(r"\W*(?:y|yes|yep|yeah|ok|okay|sure|please|do it|go ahead|go for it)\b", re.I)
_POINTS_BACK = re.compile(r"\b(?:it|that|this|them|those|these)\b", re.I)
# A name with one of these endings is surely a file, even if none is on disk; `console.log` is not.
_DOCUMENT = r"\.(?:pdf|docx?|xlsx?|pptx?|od[stp]|csv|txt|rtf|pages|numbers|eml|zip)$"
_STARTS_AS_PATH = rf"\S*/|.*{_DOCUMENT}"
_QUOTED_NAME = re.compile(r"""(?<=[`"'“])[^\s`"'“”][^\n`"'“”]{0,120}\.\w{1,5}(?=[`"'”])""")
_PATH = re.compile(r"(?<![\w/:.~@-])(?=[\w@+~-]*[./])(?:~/)?[\w.][\w.@+/-]*[\w/]", re.ASCII)
_NON_ASCII_PATH = re.compile(r"(?<![\w/:.~@-])(?=[\w@+~-]*[./])(?:~/)?[\w.][\w.@+/-]*[\w/]")
# The journal has cut absolute paths to these forms. Programs name the dot-folders of a home.
_OUTSIDE = re.compile(r"\.\.\./|~/(?!\.[\w-]+(?:/(?:settings|config|git/ignore)[\w.]*|/)?$)")


class Disclosure:
    """Answers for one run: what it learns of the working tree is kept."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ignored = IgnoredFiles(workspace.repo)
        self._words_of_work = lru_cache(maxsize=64)(_words_of_work)
        self._has_file = cache(self._find_file)
        self._quoted_names = lru_cache(maxsize=1)(self._find_quoted_names)

    def is_own(self, commit: Commit) -> bool:
        """Return whether a commit's author is this user, by `loci.author`."""
        return self._workspace.settings.is_own_email(commit.email)

    def author(self, commits: Sequence[Commit]) -> str:
        """Return the name of the user, whose conversation it was, whoever made the commits."""
        names = (commit.author for commit in commits if self.is_own(commit))
        return next(names, self._workspace.author)

    def proven_work(
        self, commit: Commit, exchanges: Sequence[Exchange], anchors: Sequence[Anchor]
    ) -> list[Exchange]:
        """Return those of a session's exchanges, all matched to a commit, that surely went into it.

        In someone else's commit, it takes one strong match to show that the session is behind it.
        """
        work = []
        # A checkpoint's session stays private, so it is enough that its author made the commit.
        is_proven = self.is_own(commit) or any(e.author == commit.author for e in exchanges)
        for exchange in exchanges:
            own = [a for a in anchors if (a.id, a.commit) == (exchange.id, commit.id)]
            added, removed = _matched(exchange, own, "added"), _matched(exchange, own, "removed")
            is_matched = own or exchange.commit_calls
            if any(self._workspace.settings.is_excluded(anchor.path) for anchor in own):
                continue  # A shell command wrote an excluded file without spelling its name.
            if is_matched and not self._is_coincidence(exchange, commit, added + removed):
                work.append(exchange)
                is_proven = is_proven or self._is_strong(exchange, commit, added)
        return work if is_proven else []

    def topic(self, commit: Commit, work: Iterable[Exchange], anchors: Iterable[Anchor]) -> Topic:
        """Return the words of a change: its message, its code, and what was said in making it."""
        own = [anchor for anchor in anchors if anchor.commit == commit.id]
        places = " ".join({f"{anchor.path} {anchor.symbol}" for anchor in own})
        symbols = {own_name(anchor.symbol) for anchor in own if " " not in anchor.symbol}
        said = _words(f"{commit.message} {places}") | set(filter(_is_identifier, symbols))
        return said.union(*(self._words_of_work(self.public_part(e, [commit])) for e in work))

    def is_about(self, talk: Exchange, topic: Topic, following: Exchange | None = None) -> bool:
        """Return whether talk is about a change. `following` is its work, if that came next."""
        request = _request(talk)[:_OPENING]
        if self._names_another_repository(request) or is_personal(request, topic):
            return False
        if any(name in topic for name in re.findall(r"\w+", request, re.A) if _is_identifier(name)):
            return True
        asked = _words(" ".join([request, *talk.steering]))
        answer = talk.plan or (talk.replies[-1] if talk.replies else "")
        words = asked | _words(answer[:_OPENING])
        if following and _takes_up(following, answer, shares_a_word=bool(words & topic)):
            return not _only_returns_to(topic, words, answer)
        needed = min(_LEAST_SHARE + _SHARE_PER_WORD * len(topic), _MOST_SHARE)
        # An agent often ends an aside by returning to the work, which does not make it the subject.
        if len(asked) >= _LONG_PROMPT_WORDS and share(asked, topic) < needed:
            needed *= _ASIDE_FACTOR
        return len(words & topic) >= _FEWEST_SHARED_WORDS and share(words, topic) >= needed

    def turns_down(self, talk: Exchange, work: Exchange, topic: Topic) -> bool:
        """Return whether talk only refuses the offer with which the work just before it ended."""
        request, offer = _request(talk), self._public_offer(work)
        is_refusal = speech.REFUSAL.match(request) and "?" not in request and not talk.steering
        is_brief = len(request) + sum(map(len, talk.replies)) <= _MAX_REFUSAL
        # The cause of a "no" may be anything, such as a doctor's appointment.
        cause = _words(request)
        is_about_offer = not cause or cause & topic or _POINTS_BACK.search(request)
        return bool(offer and is_refusal and is_brief and is_about_offer) and not is_personal(
            request, topic
        )

    def answered(
        self, earlier: Sequence[Exchange], quotable: Sequence[Exchange], commits: Sequence[Commit]
    ) -> str:
        """Return what may be quoted of the reply that a prompt answers.

        If that reply's exchange is not about the change, it is only an offer that ended some work.
        """
        # An exchange that was interrupted before it said anything is passed over.
        last = next((other for other in reversed(earlier[-2:]) if other.replies), None)
        if last is None or not commits:
            return last.replies[-1] if last else ""
        if public := next((other for other in quotable if other.id == last.id), None):
            return "".join(public.replies[-1:])
        is_shared_work = any(
            self._is_in(edit.path, commits) for edit in last.edits[:_SAMPLED_EDITS]
        )
        return self._public_offer(last) if is_shared_work else ""

    def quotable(
        self, exchange: Exchange, earlier: Sequence[Exchange], commits: Sequence[Commit]
    ) -> tuple[Exchange, ...]:
        """Return the earlier exchanges from which the memory of this one may borrow."""
        messages = _words(" ".join(commit.message for commit in commits))
        topic = messages | self._words_of_work(exchange)
        return tuple(
            _without_asides(self.with_public_edits(other, ()), exchange, commits)
            for other in earlier
            if self.is_about(other, topic, exchange if other is earlier[-1] else None)
        )

    def public_part(self, exchange: Exchange, commits: Sequence[Commit]) -> Exchange:
        """Return an exchange without its edits of ignored files, or the user's asides."""
        public = self.with_public_edits(exchange, commits)
        paths = {edit.path for edit in public.edits}
        hidden = replace(exchange, edits=tuple(e for e in exchange.edits if e.path not in paths))
        return _without_asides(public, public, commits, _words_of_code(hidden))

    def with_public_edits(self, exchange: Exchange, commits: Sequence[Commit]) -> Exchange:
        """Return an exchange without its edits of ignored files."""
        edits = tuple(
            edit
            for edit in exchange.edits
            if not self._ignored.hides(edit.path) or self._is_in(edit.path, commits)
        )
        return exchange if len(edits) == len(exchange.edits) else replace(exchange, edits=edits)

    def files(self, exchange: Exchange, commits: Sequence[Commit]) -> list[str]:
        """Return the edited files that a note may list: those that its commits have or delete."""
        paths = {edit.path for edit in exchange.edits}
        return sorted(path for path in paths if self._is_in(path, commits))

    def text(self, text: str, exchange: Exchange) -> str:
        """Return text from an exchange without secrets, or names of ignored and outside files."""
        redactor = self._workspace.redactor
        text = redactor.text(text)
        # Names that the exchange edited are known exactly, so they may hold spaces.
        for path in sorted({edit.path for edit in exchange.edits}, key=len, reverse=True):
            name = path.rpartition("/")[2]
            stem = name.rpartition(".")[0]
            spellings = [path, name, *([stem] if re.search(r"\w[-_ ]\w", stem) else [])]
            if any(spelling in text for spelling in spellings) and self._ignored.hides(path):
                for spelling in [path] if name in self._ignored.tracked_names else spellings:
                    text = re.sub(_whole(spelling), HIDDEN_FILE, text, flags=re.ASCII)
        for name in (*self._quoted_names(exchange), *self._ignored.names_with_spaces):
            if name in text:
                text = re.sub(rf"[\w./-]*{re.escape(name)}", HIDDEN_FILE, text)
        # Japanese and Chinese put no space around a path, and yet a path may be in any script.
        for pattern in [_PATH] if text.isascii() else [_NON_ASCII_PATH, _PATH]:
            text = pattern.sub(lambda m: HIDDEN_FILE if self._is_private(m[0]) else m[0], text)
        return redactor.for_notes(text)

    def _public_offer(self, work: Exchange) -> str:
        """Return the offer with which work ended, unless it is about something private."""
        offer = _closing_offer(work)
        names_private_file = offer and HIDDEN_FILE in self.text(offer, work)
        return "" if names_private_file or is_personal(offer, frozenset()) else offer

    def _is_strong(self, exchange: Exchange, commit: Commit, added: Lines) -> bool:
        """Return whether an exchange is behind a commit, whoever its author is."""
        sizes = (len(squeeze(line.encode())) for path, line in added if is_particular(path, line))
        return (
            sum(min(size, _FULL_LINE) for size in sizes) >= _STRONG_EVIDENCE
            or any(c.commit and commit.id.startswith(c.commit) for c in exchange.commit_calls)
            or self._is_rewrite_of_own(exchange, commit)
        )

    def _is_coincidence(self, exchange: Exchange, commit: Commit, matched: Lines) -> bool:
        """Return whether only a stock line or two match, of work that is old or mostly absent."""
        if exchange.commit_calls or not 0 < len(matched) <= _FEW_STOCK_LINES:
            return False
        if not all(_is_stock(path, line) for path, line in matched):
            return False
        # An edit of an ignored file is in no commit, whether it was dropped or not.
        written = _lines(self.with_public_edits(exchange, [commit]), "added")
        is_recent = commit.authored_at - exchange.ended_at <= _RECENT_SECONDS
        return not is_recent or 2 * len(matched) < len(written)

    def _is_rewrite_of_own(self, exchange: Exchange, commit: Commit) -> bool:
        """A server's squash may have another author, but it keeps the subject of the original."""
        memory = self._workspace.cache.get(exchange.id)
        originals = map(self._workspace.commits.get, memory.commits if memory else ())
        return any(
            original.subject and original.subject in commit.message and self.is_own(original)
            for original in originals
            if original and original.id != commit.id
        )

    def _is_in(self, path: str, commits: Sequence[Commit]) -> bool:
        return any(self._has_file(commit.id, path) for commit in commits)

    def _find_file(self, commit: str, path: str) -> bool:
        """Return whether a commit or its parent has a file."""
        objects = self._workspace.repo.objects
        return any(objects.info(f"{commit}{side}:{path}") for side in ("", "^"))

    def _find_quoted_names(self, exchange: Exchange) -> list[str]:
        """Return the quoted names of private files that hold spaces. Distilling drops quotes."""
        said = "\n".join((exchange.prompt, *exchange.steering, exchange.plan, *exchange.replies))
        names = (name for name in _QUOTED_NAME.findall(said) if " " in name)
        return [n for n in names if re.match(_STARTS_AS_PATH, n) and self._is_private(n)]

    def _is_private(self, word: str) -> bool:
        if _OUTSIDE.match(word):
            return True
        if word.startswith("../"):
            # Unless it leads somewhere from the top, it is an import from a folder further down.
            start = re.sub(r"^((?:\.\./)+[^/]*).*", r"\1", word)
            return self._exists(start) or self._is_untracked_document(word)
        if "/" in word:
            is_path = "." in word.rpartition("/")[2] or self._exists(word)
            return is_path and self._ignored.hides(os.path.normpath(word))
        if "." not in word or word in self._ignored.tracked_names:
            return False
        unseen = [word] if self._is_untracked_document(word) else []
        return any(map(self._ignored.hides, self._ignored.paths_named(word)[:1] or unseen))

    def _is_untracked_document(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return bool(re.search(_DOCUMENT, name, re.I)) and name not in self._ignored.tracked_names

    def _names_another_repository(self, prompt: str) -> bool:
        """Return whether a prompt speaks of another project, or gives the path of one nearby."""
        if OTHER_PROJECT.search(prompt[:_OPENING]):
            return True
        names = re.findall(r"(?:\.\.|~)/([\w-]+(?:\.[\w-]+)*)", prompt[:_OPENING])
        ours = self._workspace.repo.root
        return any(
            os.path.isdir(ours.parent / name / ".git") and name != ours.name
            for name in names
            if ours
        )

    def _exists(self, path: str) -> bool:
        root = self._workspace.repo.root
        return root is not None and os.path.lexists(root / path)


def mark_outside_files(exchange: Exchange, names: Iterable[str]) -> Exchange:
    """Write the bare names of files outside the repository as `.../name`, for `text` to cut.

    The journal keeps no edit of such a file, so only the capture can tell that it is one.
    """
    spelled = "|".join(re.escape(name) for name in sorted(names, reverse=True) if "." in name)
    if not spelled:
        return exchange
    mark = partial(re.compile(rf"(?<![\w./\\-])(?:{spelled})(?![\w-])", re.ASCII).sub, r".../\g<0>")
    return replace(
        exchange,
        prompt=mark(exchange.prompt),
        plan=mark(exchange.plan),
        steering=tuple(map(mark, exchange.steering)),
        replies=tuple(map(mark, exchange.replies)),
    )


def _words(text: str) -> Topic:
    return speech.subject_terms(text) - _CONNECTIVES


def _request(exchange: Exchange) -> str:
    """Return the prompt without the instructions that some front ends put before every one."""
    return without_wrappers(exchange.prompt)


def _is_identifier(name: str) -> bool:
    """Return whether a name is made of several words, so that no everyday word spells it."""
    return len(words_of(name)) > 1


def _without_asides(
    talk: Exchange, work: Exchange, commits: Sequence[Commit], hidden_work: Topic = frozenset()
) -> Exchange:
    """Return talk without the parts that stray from some work."""
    if not work.edits or not (hidden_work or may_stray(talk)):
        return talk
    topic = _words_of_code(work).union(*(_words(commit.message) for commit in commits))
    return without_asides(talk, topic, hidden_work - topic)


def _words_of_code(exchange: Exchange) -> Topic:
    edits = exchange.edits[:_SAMPLED_EDITS]
    lines = (
        line
        for edit in edits
        for line in (edit.path, *edit.added[:_SAMPLED_LINES], *edit.removed[:_SAMPLED_LINES])
    )
    return name_terms("\n".join(lines))


def _words_of_work(exchange: Exchange) -> Topic:
    said = (_request(exchange), exchange.plan, *exchange.steering, *exchange.replies[-2:])
    talk = " ".join(text[: 4 * _OPENING] for text in said)
    return _words_of_code(exchange) | _words(talk)


def _takes_up(work: Exchange, answer: str, *, shares_a_word: bool) -> bool:
    """Return whether work began with a bare "yes" to an answer, which is then what it is about."""
    request = _request(work)[:_OPENING]
    # "OK, cap it then" has a word of its own, but no subject.
    if len(_words(request)) > bool(_POINTS_BACK.search(request)) or work.plan:
        return False
    last = _last_sentence(answer)
    is_offer = speech.is_question(last) or bool(speech.as_proposal(last))
    is_yes = bool(_YES.match(request) or speech.choices(request))
    return is_yes and (is_offer or shares_a_word)


def _only_returns_to(topic: Topic, words: Topic, answer: str) -> bool:
    """Return whether talk is about something else, and merely ends by offering the work."""
    offer = _last_sentence(answer)
    named = _words(offer)
    stands_alone = len(named & topic) >= _FEWEST_SHARED_WORDS and not _POINTS_BACK.search(offer)
    return stands_alone and len(words - named) >= _LONG_PROMPT_WORDS and not (words - named) & topic


def _closing_offer(exchange: Exchange) -> str:
    """Return the question or proposal with which an exchange ends, if it does."""
    reply = "".join(exchange.replies[-1:]).strip()
    last = _last_sentence(reply)
    if speech.BARE_OFFER.match(last):
        return f"{_last_sentence(reply.removesuffix(last))} {last}".strip()
    return last if speech.is_question(last) or speech.as_proposal(last) else ""


def _last_sentence(text: str) -> str:
    return SENTENCE_END.split(text.strip().rstrip("。！？"))[-1].strip()


def _lines(exchange: Exchange, side: Side) -> dict[int, tuple[str, str]]:
    return {
        line_hash(line.encode()): (edit.path, line)
        for edit in (*exchange.edits, *exchange.snippets)
        for line in getattr(edit, side)
        if has_words(line.encode())
    }


def _matched(exchange: Exchange, anchors: Sequence[Anchor], side: Side) -> Lines:
    """Return the lines that an exchange added or removed, and that its anchors hold."""
    prints = unpack_hashes("".join(getattr(anchor, side) for anchor in anchors))
    lines = _lines(exchange, side) if prints else {}
    return [lines[value] for value in prints if value in lines]


def _is_stock(path: str, line: str) -> bool:
    """Return whether anybody might write this line: an import, a switch or an ignore rule."""
    return path.endswith("ignore") or bool(_STOCK_LINE.fullmatch(line))


def is_particular(path: str, line: str) -> bool:
    """Return whether a line says something of its own, unlike boilerplate."""
    return not _is_stock(path, line) and not name_terms(line) <= _STOCK_WORDS


def _whole(name: str) -> str:
    return rf"(?<![\w-]){re.escape(name)}(?![\w-])"
