"""Text that an agent's program puts around a prompt, and that the user never typed."""

import re

_WRAPPER = (
    r"(?s)<(system[-_](?:instructions?|reminder|message|context)|ide_\w+|user-prompt-submit-hook"
    r"|(?:environment|session|hook)_context|(?:user|project)_instructions)(?: [^>]*)?>.*?</\1>"
)


def without_wrappers(prompt: str) -> str:
    """Return a prompt without such blocks. Tags that the user may have typed stay."""
    return re.sub(_WRAPPER, "", prompt).strip()
