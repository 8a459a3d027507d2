"""Taking secrets and the machine's layout out of text, before anything stores it."""

from gitmem.redact.redactor import MARK, Redactor

__all__ = ["MARK", "Redactor"]
