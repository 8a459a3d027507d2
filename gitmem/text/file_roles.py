"""What a file is for, as far as its path tells."""

import re
from functools import lru_cache
from typing import Literal, get_args

from gitmem.text.patterns import lazy_pattern

Role = Literal["source", "test", "docs", "config", "generated", "other"]
ROLES: tuple[Role, ...] = get_args(Role)

LOCK_FILE = (
    r"(?:\.lock(?:file)?|[.-]lock\.(?:json|yaml|hcl)|go\.(?:work\.)?sum|npm-shrinkwrap\.json"
    r"|Package\.resolved)$"
)

PATH_PATTERNS: dict[Role, re.Pattern[str]] = {
    "generated": lazy_pattern(
        rf"(?:^|/)(?:dist|generated|__generated__)/|{LOCK_FILE}"
        r"|[._](?:min|pb|pb2|pb2_grpc|gen|generated|[Dd]esigner)\.\w+$"
    ),
    "test": lazy_pattern(
        r"(?:^|/)(?:[Tt]ests?|__tests__|spec|e2e|testdata|testutils?|\w+(?:_tests?|Tests?))/"
        r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|[._-](?:tests?|spec)\.\w+$|[a-z]Tests?\.\w+$"
    ),
    "docs": lazy_pattern(
        r"(?<!CMakeLists)(?<!requirements)\.(?:md|mdx|markdown|rst|txt|adoc)$"
        r"|(?:^|/)(?:README|LICEN[CS]E|COPYING|NOTICE|CHANGELOG)$"
    ),
    "config": lazy_pattern(
        r"\.(?:jsonc?|ya?ml|toml|ini|cfg|conf|xml|properties|gradle|gradle\.kts|plist|mod|txt)$"
        r"|\.(?:\w+proj|cmake|config\.\w+)$|(?:^|/)(?:\.[^/]+|(?:Make|Docker|Gem|Just)file)$"
    ),
}


@lru_cache(maxsize=16)
def is_product_code(path: str) -> bool:
    """Return whether a path is none of a test, a document, a setting or a generated file."""
    return not any(pattern.search(path) for pattern in PATH_PATTERNS.values())
