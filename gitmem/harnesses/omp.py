"""Oh My Pi: where its transcripts are. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, data_home, entries, transcripts
from gitmem.harnesses.base import Chunk, HookSpec, Session

RESUME = ("omp", "--resume")


def hook_spec() -> HookSpec:
    home = configured("PI_CODING_AGENT_DIR", os.path.join(_config(), "agent"))
    return HookSpec(os.path.join(home, "extensions", "git-loci.js"), plugin="pi.js")


def sessions() -> Iterator[Session]:
    homes = [os.path.join(root, "agent") for root in _with_profiles(_config())]
    homes += _with_profiles(os.path.join(data_home(), "omp"))
    for home in dict.fromkeys([*homes, configured("PI_CODING_AGENT_DIR", homes[0])]):
        # Subagents write into a folder that is named after their parent's file.
        yield from transcripts(os.path.join(home, "sessions"), ".jsonl", depth=3)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._pi_reader import first_folder

    return first_folder("omp", session.location)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._pi_reader import read_transcript

    return read_transcript("omp", session.location, cursor)


def _with_profiles(root: str) -> list[str]:
    return [root, *(profile.path for profile in entries(os.path.join(root, "profiles")))]


def _config() -> str:
    return os.path.join(os.path.expanduser("~"), os.environ.get("PI_CONFIG_DIR") or ".omp")
