"""`loci.askWhy`: asking an agent for its reasons at the end of a turn that gave none."""

from msgspec.structs import replace

from gitmem.distil.passages import passage_at
from gitmem.distil.reasons import Explainer
from gitmem.harnesses.base import load_harness, transcript
from gitmem.hooks.payload import Payload
from gitmem.hooks.session_state import SessionState
from gitmem.ingest.scope import Scope, with_absolute_paths
from gitmem.model import Edit, Exchange
from gitmem.talk.conversation import Source
from gitmem.tell import render
from gitmem.text.why_lines import why_lines
from gitmem.workspace import Workspace

_MAX_EDITS_CHECKED = 8
_MAX_FILES_NAMED = 5
_MAX_NAME = 200


def request_for_reasons(
    workspace: Workspace, harness: str, payload: Payload, state: SessionState
) -> str:
    """Return the request for `Why` lines, or "" if none is due. No exchange is asked twice.

    It stands between our tags, so readers do not take it for the user's words, and the reply stays
    in the exchange that made the edits.
    """
    exchange = _last_exchange(workspace, harness, payload.transcript)
    edits = _edits_here(workspace, exchange) if exchange else ()
    if not (exchange and edits):
        return ""
    # The agent may not have logged its last words yet.
    replies = tuple(dict.fromkeys([*exchange.replies, payload.last_reply]))
    exchange = replace(exchange, edits=edits, replies=replies)
    if _gives_a_reason(exchange) or not state.claim(f"ask {exchange.id}"):
        return ""
    paths = list(dict.fromkeys(edit.path for edit in edits))[:_MAX_FILES_NAMED]
    request = (
        f"This turn changed {', '.join(render.quoted(path, _MAX_NAME) for path in paths)}."
        " For the repository's records, reply with only such lines, and use no tools. Give no"
        f" reason that you do not know; if there is none, reply None.\n{render.WHY_LINES}"
    )
    return render.block([], lead=request)


def _last_exchange(workspace: Workspace, name: str, location: str) -> Exchange | None:
    """Read the turn that just ended from its transcript, without storing anything."""
    cursor = workspace.journal.cursors(name).get(location)
    last = None
    for session in transcript(location):
        reader = load_harness(name).Reader(session.location)
        for chunk in reader.read(cursor.position if cursor else ""):
            last = chunk.exchanges[-1] if chunk.exchanges else last
    return last


def _edits_here(workspace: Workspace, exchange: Exchange) -> tuple[Edit, ...]:
    """Return the edits to this repository's files, unless ignored, with their paths here."""
    edits = Scope(filter(None, [workspace.repo.root])).edits_in(with_absolute_paths(exchange))
    ignored = workspace.repo.ignored(*(edit.path for edit in edits)) if edits else ()
    return tuple(edit for edit in edits if edit.path not in ignored)


def _gives_a_reason(exchange: Exchange) -> bool:
    """Return whether the turn has a `Why` line, or the import would find a reason for an edit."""
    if any(map(why_lines, exchange.replies)):
        return True
    explainer = Explainer(Source(exchange=exchange))
    edits = exchange.edits[-_MAX_EDITS_CHECKED:]
    passages = (passage_at(edit.path, edit.added or edit.removed, 1, ()) for edit in edits)
    return any(reason and reason.stated for reason in map(explainer.reason, passages))
