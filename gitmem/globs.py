"""The one dialect of path patterns in settings. docs/configuration.md describes it."""

import fnmatch
import re


def compile_glob(pattern: str, *, anywhere: bool = False) -> re.Pattern[str]:
    """Return an expression that matches the files a pattern names, and all that its folders hold.

    A slash before its end ties a pattern to the top of the repository, unless `anywhere` is set.
    """
    glob = pattern.rstrip("/")
    is_tied_to_top = "/" in glob and not anywhere
    glob = glob.removeprefix("./").lstrip("/")
    spellings = _spellings(glob if is_tied_to_top else f"**/{glob}")
    forms = (spelling + end for spelling in spellings for end in ("", "/*"))
    return re.compile("|".join(map(fnmatch.translate, forms)))


def _spellings(glob: str) -> list[str]:
    """Spell a glob with and without each `**/`, which may stand for no folder at all."""
    first, *rest = re.split(r"(?<![^/])(?:\*\*/)+", glob)
    spellings = [first]
    for part in rest:
        spellings = [start + folders + part for start in spellings for folders in ("", "*/")]
    return spellings
