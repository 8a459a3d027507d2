"""Requests and answers as files: for a batch API, a machine with no network, or an agent's chat."""

from pathlib import Path

from msgspec import Struct

from gitmem.errors import LociError
from gitmem.limits import MODEL_REPLY_BYTES
from gitmem.reader.answer import parse
from gitmem.reader.findings import Findings
from gitmem.reader.models.provider import ModelError
from gitmem.reader.request import ID, Request, RequestWriter, instructions
from gitmem.reader.session import Sessions, Turn
from gitmem.store.readings import Reading
from gitmem.text.decoding import read_text
from gitmem.workspace import Workspace

_NAME = "model:file"


class RequestFile(Struct, frozen=True):
    id: str
    session: str
    path: str
    tokens: int
    """An estimate."""


class RequestFiles(Struct, frozen=True, kw_only=True):
    requests: tuple[RequestFile, ...]


class Failure(Struct, frozen=True):
    id: str
    """The request's."""
    reason: str


class AnswersReport(Struct, frozen=True, kw_only=True):
    taken: tuple[str, ...]
    """The ids of their requests."""
    known: tuple[str, ...]
    """Those whose turns had been read already."""
    failed: tuple[Failure, ...]
    discarded: int
    """The items whose quotes are not in their sessions."""


def write_requests(
    workspace: Workspace, folder: Path, *, limit: int | None = None, sessions: tuple[str, ...] = ()
) -> RequestFiles:
    """Write the requests of up to `limit` waiting sessions, each as `ID.txt`."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    root, place = workspace.repo.root, folder.resolve()
    if root and place.is_relative_to(root) and not place.is_relative_to(workspace.repo.common_dir):
        workspace.notices.append(f"{folder} is in the working tree: do not commit these sessions")
    source = Sessions(workspace)
    waiting = workspace.progress(source.chosen(sessions)[:limit], "Writing requests")
    requests = RequestWriter(source).requests(waiting)
    return RequestFiles(requests=tuple(_save(request, folder) for request in requests))


def take_answers(workspace: Workspace, folder: Path) -> AnswersReport:
    """Check and store each `ID.json` of a folder. A bad one changes nothing."""
    paths = sorted(path for path in folder.iterdir() if _is_answer(path))
    if not paths:
        raise LociError(f"{folder} holds no answers", "save the answer to ID.txt as ID.json")
    sessions, taken, known, failed = Sessions(workspace), [], [], []
    with workspace.writing(exclusive=True):
        findings, progress = Findings(sessions, _NAME), workspace.journal.readings.progress()
        ids = {id[:8]: id for id, _ in workspace.journal.ended_after(-1)}
        for path in paths:
            try:
                session, read = _scope(sessions, path.stem, ids)
                if all(id in progress and progress[id].covers(read[id]) for id in read):
                    known.append(path.stem)
                    continue
                findings.add(parse(read_text(MODEL_REPLY_BYTES, path)), session, read)
                progress |= read
                taken.append(path.stem)
            except LociError as error:
                failed.append(Failure(path.stem, error.message))
        findings.write()
    return AnswersReport(
        taken=tuple(taken), known=tuple(known), failed=tuple(failed), discarded=findings.discarded
    )


def _save(request: Request, folder: Path) -> RequestFile:
    path = folder / f"{request.id}.txt"
    path.touch(0o600)  # It holds a conversation.
    path.write_text(f"{instructions()}\n{request.text}\n", encoding="utf-8", errors="replace")
    return RequestFile(request.id, request.session, str(path), request.tokens)


def _is_answer(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".") and path.is_file()


def _scope(
    sessions: Sessions, id: str, exchanges: dict[str, str]
) -> tuple[list[Turn], dict[str, Reading]]:
    """Return the session of a request, and how much of each turn the request had."""
    named = ID.fullmatch(id.lower())
    ends = [exchanges[key] for key in named.groups()[:2] if key in exchanges] if named else []
    session = sessions.turns(sessions.workspace.journal.session_of(ends[0])) if ends else []
    if not (named and session):
        raise ModelError("no request has this id; name the file as its request is named")
    first, last, until = named[1], named[2], int(named[3], 16)
    # A turn at either end may have been forgotten since.
    places = {turn.id[:8]: place for place, turn in enumerate(session)}
    read = {
        turn.id: turn.reading._replace(ended_at=min(turn.exchange.ended_at, until))
        for turn in session[places.get(first, 0) : places.get(last, len(session)) + 1]
        if turn.exchange.started_at <= until
    }
    return session, read
