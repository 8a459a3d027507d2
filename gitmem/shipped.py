"""The top-level folders that the wheel carries inside the package."""

from pathlib import Path
from typing import Literal


def shipped_folder(name: Literal["hooks", "docs"]) -> Path:
    package = Path(__file__).parent
    in_wheel = package / "_shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
