"""Reader and plugin for Oh My Pi, a fork of pi.

- Transcripts: `~/.omp/agent/sessions`, `~/.local/share/omp/sessions`, each profile's, and the
  compressed ones that `omp gc` archives.
  `PI_CONFIG_DIR`, `PI_CODING_AGENT_DIR` and `XDG_DATA_HOME` move them. They record no branch.
- Hooks: `~/.omp/agent/extensions/git-loci.js`. The briefing comes with the first prompt. In
  `hashline` mode, an edit counts as a read of its whole file. Profiles are not hooked.
- Verified: `make e2e` drives 18.2.3 in its `replace` edit mode, with the plugin.
"""

import os
from collections.abc import Iterator

from gitmem.harnesses import pi
from gitmem.harnesses.base import Session, configured, data_home, entries, transcripts

RESUME = ("omp", "--resume")


class Reader(pi.Reader):
    harness = "omp"


def home() -> str:
    return configured("PI_CODING_AGENT_DIR", os.path.join(_config(), "agent"))


def sessions() -> Iterator[Session]:
    homes = [os.path.join(root, "agent") for root in _with_profiles(_config())]
    homes += _with_profiles(os.path.join(data_home(), "omp"))
    for root in dict.fromkeys([*homes, home()]):
        # Subagents' files lie up to two levels below their parent's.
        for store in ("archive/sessions", "sessions"):
            yield from transcripts(os.path.join(root, store), (".jsonl", ".jsonl.gz"), depth=3)


def _with_profiles(root: str) -> list[str]:
    return [root, *(profile.path for profile in entries(os.path.join(root, "profiles")))]


def _config() -> str:
    return os.path.join(os.path.expanduser("~"), os.environ.get("PI_CONFIG_DIR") or ".omp")
