"""How text becomes search terms, beyond what SQLite's tokenizer does."""

import re
import unicodedata

# Scripts that put no spaces between words: Thai, Lao, kana, Han; and Hangul, for its suffixes.
_UNSPACED = re.compile(
    "[\u0e01-\u0e4e\u0e81-\u0ecd\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f]+"
)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MIXED_CASE = re.compile(r"\b\w*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*", re.ASCII)


def storable(text: str) -> str:
    """Without the lone surrogates and NULs that SQLite refuses or stops at."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def indexable(text: str) -> str:
    """The text, with the parts of its mixed-case names added and its unspaced runs cut up."""
    text = storable(text)
    if not text.isascii():
        text = _UNSPACED.sub(
            lambda run: f" {' '.join(run[0])} ", unicodedata.normalize("NFKC", text)
        )
    return _MIXED_CASE.sub(lambda name: f"{name[0]} {_HUMP.sub(' ', name[0])}", text)
