"""Telling a secret from the placeholders, words and code that stand where one could."""

from functools import lru_cache

from gitmem.redact.scan import compiled

_PATH = r"(?:~|\.{1,2})/.*|(?:/[a-z_.-]+)+/[\w.-]*|[a-z]+://[^@]*|[\w./-]+\.(?:json|pem|key|txt)"
_WORD = r"(?>[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|Or|Of|To|By|In|On|Is|As|At|If|Id)"
# Words, with perhaps a lone letter at either end or between separators.
_NAME = rf"""(?x)
    [_.@$:*&-]*+ (?:[a-z](?=[A-Z][a-z]{{3}}))?
    (?: {_WORD}[_.:/ -]*+ | [A-Za-z][_.-]++ | [AI](?=[A-Z]) )++ [A-Za-z]?
"""
_UNSPEAKABLE = r"(?=.*[^aeiouy]{7})[a-z]{20,}"
_SERIAL_NUMBER = r"""(?xi)
    [\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12} | (?-i:[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){2,})
  | [a-z\d]{4}(?:-[a-z\d]{4}){2,}
"""
_FILE_VERSION_OR_COMMIT = r"""(?x)
    [/=] | ^[-.#@$] | -$ | \.[a-z][a-z\d]{0,4}(?:\#L\d+)?$ | \d\.\d | ^[\da-f]{7,}$ | ^\d+&
"""
_CODE = r"[A-Za-z_]+(?:[._/][A-Za-z_]+)+\W*|[a-z]+(?:[A-Z][a-z]+)+|[-.].*|.*[(=].*"
_LONGEST = 400


def is_placeholder(value: str) -> bool:
    """Return whether the value only stands for a secret, or tells where one is kept."""
    return len(value) < _LONGEST and bool(
        compiled("<PLACEHOLDER>").fullmatch(value) or compiled(_PATH).fullmatch(value)
    )


def is_wording(value: str) -> bool:
    """Return whether the value is made of words, as an identifier or a phrase is."""
    value = compiled("<NUMBERED_TERMS>").sub("_word", value)
    # Random letters can be cut into "words" too, but into short ones with few vowels.
    humps = len(compiled(r"[a-z][A-Z]").findall(value))
    vowels = len(compiled(r"(?i)[aeiouy]").findall(value))
    is_speakable = len(value) < 16 or (humps <= len(value) / 4.5 and vowels >= len(value) / 5)
    return is_speakable and bool(compiled(_NAME).fullmatch(value))


def is_scrambled(value: str) -> bool:
    """Return whether cases, digits and signs alternate as in a generated password."""
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[\W_]+").findall(value)
    has_word = any(len(run) > 4 and run.isalpha() for run in runs)
    is_choppy = len(value) >= 10 and len(runs) >= len(value) * 0.4
    return is_choppy and not has_word and not is_wording(value)


def looks_made_up(value: str, shortest: int) -> bool:
    """Return whether the value looks like a key or a password, and not a name or a number."""
    return len(value) >= shortest and not is_wording(value) and not is_placeholder(value)


@lru_cache(maxsize=64)  # A value is judged once for each name near it.
def is_generated(value: str, shortest: int) -> bool:
    """Return whether the value looks like a machine's choice of characters."""
    if len(value) < shortest or is_placeholder(value):
        return False
    if compiled(_UNSPEAKABLE).fullmatch(value):
        return True
    if is_wording(value):
        return False
    if compiled(r"^//|#L\d+$").search(value):  # The rest of a URL, or a link to a line.
        return False
    if compiled(_SERIAL_NUMBER).fullmatch(value):
        return bool(compiled(r"(?i)\d[a-z]|[a-z]\d").search(value))
    return any(map(_is_noise, compiled(r"[._/-]+").split(value)))


def _is_noise(part: str) -> bool:
    """Return whether cases, digits and signs alternate too often for a name."""
    if compiled(r"(?i)[\da-f]+").fullmatch(part):
        # Shorter ones are mostly commit ids, and those without letters are dates and counts.
        return len(part) >= 16 and not part.isdigit()
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+|\W+").findall(part)
    in_words = sum(len(run) for run in runs if compiled(r"[A-Za-z][a-z]{3,}").fullmatch(run))
    longest_mean_run = 3 if part.isalpha() else 4 if len(part) < 20 else 8
    is_choppy = len(runs) >= max(4, len(part) / longest_mean_run) and in_words < len(part) * 0.6
    is_base32 = compiled(r"(?=.*\d[A-Z])[A-Z2-7]{16,}=*").fullmatch(part)
    return len(part) >= 8 and bool(is_choppy or is_base32) and not _is_name(part)


def is_chosen(value: str) -> bool:
    """Return whether the value looks like a person's password: letters with digits or signs."""
    return bool(
        6 <= len(value) < _LONGEST
        and compiled(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]|[a-z][!#$%*]{2}$").search(value)
        and sum(map(str.isalpha, value)) >= 3
        and not compiled(_FILE_VERSION_OR_COMMIT).search(value)
        and not (is_placeholder(value) or _is_name(value))
    )


def _is_name(value: str) -> bool:
    """Return whether the value is made of words and of terms such as `sha256`, `v2` or `30s`."""
    term = compiled("<TECHNICAL_TERM>")
    numbered = [part for part in compiled(r"[_-]").split(value) if compiled(r"\d").search(part)]
    has_only_terms = numbered and all(map(term.fullmatch, numbered))
    return bool(is_wording(value) or term.fullmatch(value) or has_only_terms)


def could_be_password(word: str) -> bool:
    """Return whether the word is neither a remark, a placeholder nor a name from the code."""
    if len(word) >= _LONGEST:
        return True
    is_other = compiled("<REMARK>").fullmatch(word) or compiled(_CODE).fullmatch(word)
    return not (is_other or is_placeholder(word))


def is_public_id(text: str, start: int) -> bool:
    """Return whether the words before a value call it a commit, a hash or an id."""
    return bool(compiled("<PUBLIC_ID>").search(text, max(0, start - 60), start))
