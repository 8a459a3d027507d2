"""This installation: the folders that the wheel carries, and the way to add an extra."""

import sys
from pathlib import Path
from typing import Literal


def shipped_folder(name: Literal["hooks", "docs"]) -> Path:
    package = Path(__file__).parent
    in_wheel = package / "_shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name


def how_to_install(extra: str) -> str:
    """Return a hint with the one command that adds an extra, the way that we were installed."""
    import json
    import shlex
    import tomllib
    from importlib.metadata import distribution

    own, prefix = distribution("git-loci"), Path(sys.prefix)
    marked = (line.partition(";") for line in own.requires or ())
    libraries = [name.strip() for name, _, marker in marked if extra in marker]
    origin = json.loads(own.read_text("direct_url.json") or "{}")
    if (prefix / "pipx_metadata.json").exists():
        command = ["pipx", "inject", prefix.name, *libraries]
    elif (receipt := prefix / "uv-receipt.toml").exists() and origin.get("dir_info") == {}:
        # uv removes the extras that are not named again.
        earlier = tomllib.loads(receipt.read_text())["tool"]["requirements"][0].get("extras", [])
        wanted = f"git-loci[{','.join(sorted({*earlier, extra}))}] @ {origin['url']}"
        command = ["uv", "tool", "install", wanted]
    elif (own.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable, *libraries]
    else:
        command = [sys.executable, "-m", "pip", "install", *libraries]
    return f"run `{shlex.join(command)}`"
