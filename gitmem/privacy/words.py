"""Which words are public: those of the pushed code, short numbers, and ordinary words."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import chain

from gitmem.database import open_cache, transaction
from gitmem.errors import GitError
from gitmem.git.objects import is_binary
from gitmem.git.remote import reachable
from gitmem.git.repo import OFFLINE
from gitmem.text.words import CJK, cjk_terms, split_camel_case, stem
from gitmem.workspace import Workspace

# The groups of a date, an address or an amount count as one number.
_WORD = re.compile(rf"[$€£¥]?\d+(?:[.,:/-]\d+)+|[$€£¥]\d+|[{CJK}]+|[^\W_{CJK}]+")
_SHORT_NUMBER = re.compile(r"(?:\d\D?){1,3}[a-zA-Z]{0,2}")
# A value is a word with a digit, an address, a path, or a file's name, which may hold a space.
_VALUE = re.compile(r"(?<!\S)(?:(?:\S+ )?\S*?\w\.[a-zA-Z]{2}|\S*?(?:\d|\w[@/\\]\w))\S*")
# Any project's docs have these, but a sentence that needs one is about somebody.
_PERSONAL = frozenset(["he", "she", "him", "his", "her", "hers", "my", "me", "myself"])

_SCHEMA = """
CREATE TABLE tips (tip TEXT PRIMARY KEY, base TEXT NOT NULL);
CREATE TABLE words (word TEXT, tip TEXT, PRIMARY KEY (word, tip)) WITHOUT ROWID
"""
# Past these limits fewer words are public, so more sentences wait for approval.
_MAX_TEXT_BYTES = 64 * 2**20
_MAX_FILE_BYTES = 2**20
_MAX_MESSAGES = 20_000


@lru_cache(maxsize=100_000)
def forms_of(word: str) -> tuple[str, ...]:
    """Return what must be public for a word to be: the stems of its parts, or else all of it."""
    if not word.isascii() and re.match(f"[{CJK}]", word):
        return tuple(cjk_terms(word))
    if word.isalpha():
        return tuple(map(stem, split_camel_case(word).lower().split()))
    return (word.lower(),)


def forms_in(text: str) -> set[str]:
    """Return the forms of all the words of a text."""
    chunks = " ".join(set(text.split()))  # Most of a long text is repeats.
    return set(chain.from_iterable(map(forms_of, set(_WORD.findall(chunks)))))


def values_in(sentence: str) -> str:
    """Return the parts of a sentence that are no plain words."""
    return " ".join(_VALUE.findall(sentence))


class PublicWords:
    """The words that are public in a repository, given the commits that were pushed."""

    def __init__(self, workspace: Workspace, pushed: Sequence[str]) -> None:
        self._workspace, self._pushed = workspace, pushed
        self._is_pushed = cache(self._find_pushed)
        self._forms_of_file = lru_cache(maxsize=256)(self._read_file)

    def close(self) -> None:
        if db := self.__dict__.pop("_db", None):
            db.close()

    def first_private(self, text: str, also: Callable[[str], bool] = lambda _: False) -> str:
        """Return the first word of a text that is not public, or "". `also` passes more forms."""
        for word in _WORD.findall(text):
            if word.lower() in _PERSONAL:
                return str(word)
            if _SHORT_NUMBER.fullmatch(word) or word == "REDACTED":
                continue
            forms = forms_of(word)
            is_ordinary = stem(word.lower()) in _ordinary() or _ordinary().issuperset(forms)
            if not is_ordinary and not all(
                form in _ordinary() or self._is_pushed(form) or also(form) for form in forms
            ):
                return str(word)
        return ""

    def is_in_files(self, form: str, files: Iterable[str]) -> bool:
        """Return whether some files, each named as `commit:path`, have a word in this form."""
        return any(form in self._forms_of_file(file) for file in files)

    def _read_file(self, name: str) -> set[str]:
        content = self._workspace.repo.objects.read(name, limit=_MAX_FILE_BYTES) or b""
        text = "" if is_binary(content) else content.decode(errors="replace")
        return forms_in(f"{name.partition(':')[2]} {text}")

    def _find_pushed(self, form: str) -> bool:
        query = "SELECT 1 FROM words WHERE word = ?"
        return self._db.execute(query, (form,)).fetchone() is not None

    @cached_property
    def _db(self) -> sqlite3.Connection:
        """The words of each tip that was seen, less those of the tip before it."""
        repo = self._workspace.repo
        db = open_cache(self._workspace.cache_dir / "words.db", _SCHEMA)
        with transaction(db):
            bases = dict(db.execute("SELECT tip, base FROM tips ORDER BY rowid"))
            public, kept = reachable(repo, bases.keys(), self._pushed), [""]
            for tip, base in bases.items():
                if tip in public and base in kept:
                    kept.append(tip)
                else:  # It was rewritten, perhaps to take some words back.
                    db.execute("DELETE FROM tips WHERE tip = ?", (tip,))
                    db.execute("DELETE FROM words WHERE tip = ?", (tip,))
            for tip in self._pushed:
                if tip not in kept:
                    base = kept[-1] if tip == self._pushed[0] else self._pushed[0]
                    text = b" ".join(self._text_since(base, tip)).decode(errors="replace")
                    rows = ((form, tip) for form in sorted(forms_in(text)))
                    db.executemany("INSERT INTO words VALUES (?, ?)", rows)
                    db.execute("INSERT INTO tips VALUES (?, ?)", (tip, base))
                    kept.append(tip)
        return db

    def _text_since(self, base: str, tip: str) -> set[bytes]:
        """Return the words of the messages and the lines that a tip has beyond a base."""
        chunks: set[bytes] = set()
        size = 0
        try:
            for line in self._lines_since(base, tip):
                chunks.update(line.split())
                if (size := size + len(line)) > _MAX_TEXT_BYTES:
                    break
        except GitError:
            pass  # A partial clone lacks some files.
        return chunks

    def _lines_since(self, base: str, tip: str) -> Iterator[bytes]:
        repo = self._workspace.repo
        commits = f"{base}..{tip}" if base else tip
        yield from repo.stream("rev-list", f"-{_MAX_MESSAGES}", "--format=%B", commits, "--")
        diff = repo.stream(
            *("-c", f"core.bigFileThreshold={_MAX_FILE_BYTES}", "-c", "core.quotePath=false"),
            *("diff-tree", "-r", "-U0", "--no-ext-diff", "--no-textconv"),
            *(base or repo.empty_tree, tip),
            env=OFFLINE,
        )
        yield from (line[1:] for line in diff if line.startswith(b"+"))


@cache
def _ordinary() -> frozenset[str]:
    lines = files(__package__).joinpath("ordinary_words.txt").read_text().splitlines()
    return frozenset(stem(word) for line in lines if line[:1] != "#" for word in line.split())
