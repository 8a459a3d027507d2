"""What a check can find."""

from collections.abc import Callable
from typing import NamedTuple


class Finding(NamedTuple):
    message: str
    hint: str = ""
    is_problem: bool = True
    """False for what is only worth knowing."""
    mend: Callable[[], object] | None = None


def remark(message: str, hint: str = "") -> Finding:
    return Finding(message, hint, is_problem=False)
