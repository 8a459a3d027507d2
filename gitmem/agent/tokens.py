"""Counting tokens without a tokenizer, erring on the high side for any model and any script."""

import re

_TOKEN = re.compile(
    r"""
      (?<=\d)[A-Za-z] | [A-Za-z](?=[A-Za-z]{0,3}\d)  # Ids and hashes fall apart into characters.
    | [A-Z]?[a-z]{1,4} | [A-Z]{1,2}
    | [ ](?![!-/:-~])                                # A space is free before a word or a sign.
    | [\0-\x1f!-\x7f]
    """,
    re.VERBOSE,
)


def count_tokens(text: str) -> int:
    """Beyond ASCII each byte counts, which no byte-level tokenizer can exceed."""
    beyond_ascii = len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))
    return len(_TOKEN.findall(text)) + beyond_ascii
