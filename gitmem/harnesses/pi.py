"""pi: where its transcripts are. The parser loads late, since listing must stay cheap."""

import os
from collections.abc import Iterator

from gitmem.harnesses._files import configured, transcripts
from gitmem.harnesses.base import Chunk, HookSpec, Session

RESUME = ("pi", "--session")


def hook_spec() -> HookSpec:
    return HookSpec(os.path.join(_home(), "extensions", "git-loci.js"), plugin="pi.js")


def sessions() -> Iterator[Session]:
    store = os.path.join(_home(), "sessions")
    for root in dict.fromkeys([store, configured("PI_CODING_AGENT_SESSION_DIR", store)]):
        yield from transcripts(root, ".jsonl", depth=1)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._pi_reader import first_folder

    return first_folder("pi", session.location)


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._pi_reader import read_transcript

    return read_transcript("pi", session.location, cursor)


def _home() -> str:
    return configured("PI_CODING_AGENT_DIR", "~/.pi/agent")
