"""What keywords and vectors both need to know about words."""

import re

_WORDS = """
    a an and are as at be been but by can could did do does don for from had has have how i if in
    instead into is isn it its me my no not of on or our rather s should so t than that the their
    them then there these they this to was we were what when where which who why will with would
    you your
"""
STOPWORDS = frozenset(_WORDS.split())
"""English words that say nothing about a text's topic."""

_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")


def split_humps(text: str) -> str:
    """`parseHTTPHeader` becomes `parse HTTP Header`."""
    return _HUMP.sub(lambda capital: f" {capital[0]}", text)
