"""Personal data: email addresses, and card, bank, ID and phone numbers.

A number is personal if its layout or its check digits say so, or if the words beside it do.
"""

import re
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled

_EMAIL = r"""(?x)
    (?<![\w.%+-]) (?P<user> [\w.%+-]{1,64}+ (?:'[\w.+-]{1,40}+)? ) (?: @ | ＠ | \ ?[\[(]at[\])]\ ? )
    (?P<host> (?: [^\W_][\w-]{0,62}+ (?: \. | \ ?[\[(]dot[\])]\ ? ) ){1,6} [A-Za-z]{2,24} )
    (?![A-Za-z0-9(@-])
"""
_UNSPACED_SCRIPT = r"[\u2e80-\ud7af]"

# Digits in groups, with the few letters that some countries put around or among them.
_NUMBER = r"""(?ax)
    (?<![\w.+/-]) (?: \+\ ? | \( | [A-Z]{1,5}[ -]? )? \d
    (?: [\dA-Z] | (?:[ ./\xa0\u2011\u2013-]|\)[ -]?|\ ?\()(?=\d) ){5,40}+ (?![\w])
"""
_CARD = r"""(?ax) (?<![\w.-]) (?: [2-6]\d{3} (?P<gap>[ .\xa0-]?)
    (?: \d{4} (?P=gap) \d{4} (?P=gap) \d{4} | \d{6} (?P=gap) \d{4,5} ) ) (?![\w]|[.-]\d)
"""
_IBAN = r"(?ai)\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b"
_SHORTEST_IBAN = 15
_DATE_OR_ADDRESS = r"""(?x) (?:[A-Z]+[ -]?)? \(?
    (?: (?:19|20)\d\d[./-]\d\d?[./-]\d\d?(?:[ T].*)? | \d\d?[./-]\d\d?[./-](?:19|20)\d\d
      | \d{1,3}(?:\.\d{1,3}){3} | \d+\.\d+ | 0\.\d.* | \d{1,4}0{5,} )
"""
_CARD_CODE = r"(?i)\b(?:cvv|cvc)2?\W{1,3}(?:is )?(\d{3,4})\b"
_MANY_DIGITS = r"\d(?:\D{0,2}\d){5}"
_FEWEST_DIGITS = 7
# How many characters before and after a number its name may stand.
_REACH_BEFORE, _REACH_AFTER = 50, 30


def find(text: str) -> Iterator[Span]:
    """Yield the place of each email address and personal number."""
    if "@" in text or "＠" in text or "at]" in text or "(at)" in text:
        yield from _emails(text)
    if "cv" in text or "CV" in text:
        yield from (found.span(1) for found in compiled(_CARD_CODE).finditer(text))
    if compiled(_MANY_DIGITS).search(text):
        yield from _numbers(text)


def _numbers(text: str) -> Iterator[Span]:
    yield from (found.span() for found in compiled("<BY_LAYOUT>").finditer(text))
    for found in compiled(_CARD).finditer(text):
        if _passes_luhn(found[0]):
            yield found.span()
    for found in compiled(_IBAN).finditer(text):
        if length := _iban_length(found[0]):
            yield found.start(), found.start() + length
    for found in compiled(_NUMBER).finditer(text):
        if _is_named_number(found):
            # In `SSN 123456789`, the letters are the name.
            name = compiled(r"[A-Z]{3,} ").match(found[0])
            yield found.start() + (name.end() if name else 0), found.end()


def _emails(text: str) -> Iterator[Span]:
    # Chinese, Japanese and Korean words touch an address without being part of it.
    spaced = compiled(_UNSPACED_SCRIPT).sub(" ", text)
    for found in compiled(_EMAIL).finditer(spaced):
        is_robot = compiled("<NOBODYS_USER>").fullmatch(found["user"])
        if not (is_robot or compiled("<NOBODYS_HOST>").fullmatch(found["host"])):
            yield found.span()


def _is_named_number(found: re.Match[str]) -> bool:
    number, (start, end) = found[0], found.span()
    if sum(map(str.isdigit, number)) < _FEWEST_DIGITS:
        return False
    if compiled(_DATE_OR_ADDRESS).fullmatch(number):
        return False
    around = max(0, start - _REACH_BEFORE), end + _REACH_AFTER
    return bool(compiled("<NUMBER_NAME>").search(found.string, *around))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _iban_length(text: str) -> int:
    """Return how much of the text is an IBAN, or 0. A short word may follow the last group."""
    # One commit id in 97 would pass the check.
    if compiled(r"[0-9a-f]+(?: .*)?").fullmatch(text):
        return 0
    while len(compact := text.replace(" ", "")) >= _SHORTEST_IBAN:
        if int("".join(str(int(sign, 36)) for sign in compact[4:] + compact[:4])) % 97 == 1:
            return len(text)
        text = text.rpartition(" ")[0]
    return 0
