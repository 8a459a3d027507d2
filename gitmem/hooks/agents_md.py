"""The marked section of AGENTS.md, which tells agents that have no hooks about git loci."""

import os
import re
from pathlib import Path

from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.hooks import user_files
from gitmem.hooks.json_text import newline_of
from gitmem.shipped import shipped_folder

_BEGIN, _END = "<!-- git loci: begin -->", "<!-- git loci: end -->"
_SECTION = re.compile(f"{_BEGIN}.*?{_END}(\r\n?|\n)?", re.DOTALL)


def install(repo: Repo) -> None:
    path, text = read(repo)
    newline = newline_of(text or "")
    section = (shipped_folder("hooks") / "agents" / "AGENTS-section.md").read_text(encoding="utf-8")
    section = section.replace("\n", newline)
    if text and (found := _SECTION.search(text)):
        user_files.write(path, text[: found.start()] + section + text[found.end() :])
    else:
        user_files.write(path, section if text is None else text + newline + section)
        user_files.write(_receipt(repo), "")


def uninstall(repo: Repo) -> None:
    """Remove the section if this working tree added it. One that came with the clone stays."""
    if not _receipt(repo).exists():
        return
    path, text = read(repo)
    if text and (found := _SECTION.search(text)):
        newline = newline_of(text)
        before, after = text[: found.start()], text[found.end() :]
        if not after or before.endswith(newline * 2):
            before = before.removesuffix(newline)
        user_files.write(path, None if found[0] == text else before + after)
    _receipt(repo).unlink()


def _receipt(repo: Repo) -> Path:
    return repo.git_dir / "loci" / "wrote-agents-md"


def read(repo: Repo) -> tuple[Path, str | None]:
    """Return the path and text of AGENTS.md. Raise if it is not safe to change."""
    if repo.root is None:
        raise LociError("a bare repository has no AGENTS.md", "run this in a working tree")
    path = repo.root / "AGENTS.md"
    # Whoever made the repository chose where its links lead.
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(repo.root) or ".git" in target.relative_to(repo.root).parts:
        raise LociError(f"AGENTS.md is a link to {target}, which is no file of this project")
    text = user_files.read(path)
    if text and re.findall(f"{_BEGIN}|{_END}", text) not in ([], [_BEGIN, _END]):
        hint = f"keep one {_BEGIN} and one {_END}, or neither"
        raise LociError("AGENTS.md was left alone, since its git loci marks do not pair up", hint)
    return path, text
