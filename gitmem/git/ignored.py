"""The files that git ignores in a working tree."""

import os

from gitmem.git.repo import Repo


def is_ignored(repo: Repo, path: str) -> bool:
    env = {"GIT_LITERAL_PATHSPECS": "0"}  # This one command refuses the setting.
    asked = os.fsencode(f"./{path}\0")
    return repo.attempt("check-ignore", "-z", "--stdin", stdin=asked, env=env).returncode == 0
