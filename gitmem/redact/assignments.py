"""Values given to a name that says they are secret: in settings, code, flags and prose."""

import re
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled, offsets
from gitmem.redact.values import is_placeholder, is_scrambled, is_wording, looks_made_up
from gitmem.text.words import split_camel_case

_CUES = (b"pass", b"pwd", b"secret", b"token", b"key", b"credential", b"auth")

_AFTER_CUE = r"""(?x)
    (?P<rest> [\w-]{0,40}+ )
    (?: (?P<sign> \\{0,3}["'`]?\]?\*{0,2} [ \t]{0,40}+
                  (?: :\ ?[\w&]{1,12}\ =\  | \ ?string\ =\                  # with a type
                    | (?<=["']),\ (?=["'])                                  # as two arguments
                    | (?: := | => | [?]?= | :(?:\*\*(?=\ ))? ) (?![=:]) )
                  [ \t]{0,40}+ )
      | (?P<prose> (?:\ (?:for|of|to|on)(?:\ [\w.@-]{1,40}){1,3}?)?
                   \ (?:is\ now|is|was|to|should\ be):?\  )
      | (?P<tag> >(?=[^<\s]{1,400}+</) )
      | \ )
    (?: [bfru]? (?P<quote> \\{0,3}["'`] ) (?P<quoted> (?:[^\\\n]|\\.){1,200}? ) (?P=quote)
      | \\{0,3}["']? (?P<bare> VALUE_CHARACTER{1,200}+ ) )
"""
# The next field of a query or a connection string is no part of the value.
_VALUE_CHARACTER = r"""(?:[^\s"'`<\\&;,]|[&;,](?![\w ]{1,40}=))"""
_AFTER_CUE = _AFTER_CUE.replace("VALUE_CHARACTER", _VALUE_CHARACTER)
_PUNCTUATION = ".,;:)]}"
_CODE = r"""(?x)
    [\w.:$@&*!?>-]*[(\[{].* | [\w.]+[!?]?[)\]}].* | !*\w+(?:(?:\??\.|->|::)\w+)+
  | \+[\w.]+\W* | /\^.* | [-+]?[\d.,_]{1,5}[kKmM%]?
"""
# A call in backticks, an object identifier, or what lies between two strings.
_QUOTED_CODE = r"[\w.]+\(\)|\d+(?:\.\d+){3,}|\s*[+,)].*[+,( ]|\+[A-Za-z_.]+"


def find(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the place of each value that is assigned to a name such as `DB_PASSWORD`."""
    after_cue = compiled(_AFTER_CUE)
    for cue in _CUES:
        done = 0
        for at in offsets(lowered, cue):
            if at < done or not (found := after_cue.match(text, at + len(cue))):
                continue
            name = _name_before(text, found.end("rest"))
            if (kind := _kind_of(name)) and _is_secret(found, name, kind):
                start, done = _value_span(found)
                yield start, done


def _name_before(text: str, end: int) -> str:
    """Return the name that ends at this offset. In `API key`, the word before belongs to it."""
    backwards = text[max(0, end - 80) : end][::-1]
    found = compiled(r"(?i)yek [a-z]+|[\w-]*").match(backwards)
    return found[0][::-1] if found else ""


def _kind_of(name: str) -> str:
    """Return `password` if a person chooses the value, `key` if a machine does, or else nothing."""
    words = " ".join(compiled("[A-Za-z]+").findall(split_camel_case(name))).lower()
    words = compiled("<QUALIFIERS>").sub("", words)
    if compiled("<PASSWORD_NAME>").search(words):
        # Alone, these are more often a verb and a directory.
        return "key" if words in ("pass", "pwd") else "password"
    if compiled("<KEY_NAME>").search(words) and not compiled("<HARMLESS_NAME>").search(words):
        return "key"
    return "key" if name.isupper() and name.endswith("_KEY") else ""


def _value_span(found: re.Match[str]) -> Span:
    """Return the place of the whole value. To keep the time linear, only its start was judged."""
    if found["quoted"]:
        return found.span("quoted")
    start = found.start("bare")
    whole = compiled(f"{_VALUE_CHARACTER}+").match(found.string, start) or found
    return start, start + len(whole[0].rstrip(_PUNCTUATION))


def _is_secret(found: re.Match[str], name: str, kind: str) -> bool:
    value = found["quoted"] or found["bare"].rstrip(_PUNCTUATION)
    sign, is_flag = found["sign"] or "", name.startswith("--")
    is_setting = sign == "=" and (name.isupper() or is_flag)
    is_test_result = name == "PASS" and not is_setting
    if is_test_result or is_placeholder(value):
        return False
    if (kind == "password" or is_setting or is_flag) and " " not in value and is_scrambled(value):
        return True
    if _is_code(found, is_setting):
        return False
    is_given = bool(sign or is_flag or found["tag"])
    if kind == "password" and len(value) >= 4:
        if is_setting or found["tag"] or _is_plain_password(found, value):
            return True
        if found["quoted"] and found["quote"] != "`" and (is_given or found["prose"]):
            return " " not in value or "phrase" in name.lower() or not _is_sentence(value)
    if " " in value or not value.isascii():
        return False
    is_long_word = len(value) >= 16 and value.isalpha()
    if is_given:
        return (is_setting and is_long_word) or looks_made_up(value, 5 if kind == "password" else 8)
    # In a sentence, any word may follow the name.
    shortest = 6 if kind == "password" else 12 if found["prose"] else 20
    stands_out = is_long_word or any(map(str.isdigit, value))
    is_option = kind == "key" and compiled(r"[A-Za-z_.-]+(?:=[\w.-]{1,11})+").fullmatch(value)
    return name != "pass" and not is_option and stands_out and looks_made_up(value, shortest)


def _is_code(found: re.Match[str], is_setting: bool) -> bool:
    """Return whether the value is an expression, such as a call, a field or a number."""
    if found["quoted"]:
        return bool(compiled(_QUOTED_CODE).fullmatch(found["quoted"]))
    value = found["bare"].rstrip(",;.:")
    if is_setting and not compiled(r"[\w.]+[(\[]").match(value):
        return False
    if not compiled(_CODE).fullmatch(value):
        return False
    # A key with dots in it reads as `a.b`, but has a part that no programmer would write.
    parts = compiled(r"\w+").findall(compiled(r"[(\[{]").split(value)[0])
    return all(len(part) < 16 or is_wording(part) for part in parts)


def _is_plain_password(found: re.Match[str], value: str) -> bool:
    """Return whether one lower-case word ends a line such as `password: x`."""
    is_told = (found["prose"] or "").endswith(("is ", "is: ", "now "))
    is_entry = found["sign"] in (": ", "=")
    end = found.start("bare") + len(value)
    return bool(
        (is_told or is_entry)
        and found["bare"]
        and compiled(r"[a-z]{5,}").fullmatch(value)
        and compiled(r"(?m)[.,]|\r?$" if is_told else r"(?m)\r?$").match(found.string, end)
        and not compiled("<STATE>").fullmatch(value)
    )


def _is_sentence(value: str) -> bool:
    return bool(compiled(r"[A-Z]|.*(?i:pass)|\W").match(value))
