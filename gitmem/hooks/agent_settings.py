"""Adding our hooks to an agent's JSON settings, and removing them without a trace.

Most agents group their handlers: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`. Flat settings list
them directly: `{"version": 1, "hooks": {EVENT: [HANDLER]}}`.
"""

from collections.abc import Iterator
from typing import Any

from gitmem.errors import LociError
from gitmem.harnesses.base import HookEvent, HookSpec
from gitmem.harnesses.reading.values import items, text_of
from gitmem.hooks.json_text import JsonText, Place

SCRIPT = ".local/share/git-loci/hooks/agent.sh"
"""The script's path in the home folder. XDG is ignored: an agent's variables may not be ours."""
TIMEOUT_SECONDS = 10

_BLANK = "\ufeff \t\r\n"
_FILE = "file"
_VERSION = "version"

Empties = dict[str, str]
"""The original text of each container that was empty before we filled it, by its place.

On removal these are restored, and any other container that becomes empty is deleted.
"""


def command(harness: str, moment: str, folder_variable: str = "") -> str:
    """Return a hook's shell command. It is the same on every machine, and it never fails."""
    enter = f'cd "${folder_variable}" 2>/dev/null && ' if folder_variable else ""
    return f"{enter}sh ~/{SCRIPT} {harness} {moment} 2>/dev/null || true"


def parse(text: str | None, spec: HookSpec) -> JsonText:
    """Parse settings, of which there may be none yet. Raise LociError if they are misshapen."""
    try:
        source = text if text and text.strip(_BLANK) else "{}\n"
        document = JsonText(source, allows_comments=spec.allows_comments)
    except (ValueError, RecursionError) as error:
        raise _refusal(spec, f"it is not valid JSON ({error})") from None
    if not isinstance(document.value, dict):
        raise _refusal(spec, "it is not a JSON object")
    if not isinstance(document.value.get("hooks", {}), dict):
        raise _refusal(spec, "its hooks are not an object")
    return document


def our_entries(text: str | None, spec: HookSpec) -> set[tuple[str, str]]:
    """Return the event and command of each hook of ours in the settings, of whatever version."""
    return {(str(place[1]), line) for place, line in _our_handlers(parse(text, spec))}


def wanted_entries(spec: HookSpec) -> set[tuple[str, str]]:
    return {(e.name, command(spec.harness, e.moment, spec.folder_variable)) for e in spec.events}


def with_entries(text: str | None, spec: HookSpec) -> tuple[str, Empties]:
    """Add our hooks to settings that have none of them.

    Return the new text, and the parts that were empty before, so that removal can restore them.
    """
    document = parse(text, spec)
    empties = {_FILE: text} if text is not None and not text.strip(_BLANK) else {}
    if text is not None and not empties and not document.value:
        empties[_name(())] = document.text_at(())
    elif document.value.get("hooks") == {}:
        empties[_name(("hooks",))] = document.text_at(("hooks",))
    if spec.is_flat and _VERSION not in document.value and not document.value.get("hooks"):
        document.append((), 1, _VERSION)
        empties[_VERSION] = ""
    if "hooks" not in document.value:
        document.append((), {}, "hooks")
    for event in spec.events:
        place = ("hooks", event.name)
        groups = document.value["hooks"].get(event.name, ())
        if groups == ():
            document.append(("hooks",), [], event.name)
        elif groups == []:
            empties[_name(place)] = document.text_at(place)
        elif not isinstance(groups, list):
            raise _refusal(spec, f"hooks.{event.name} is not a list")
        document.append(place, _entry(spec, event))
    return document.text, empties


def without_entries(text: str | None, spec: HookSpec, empties: Empties) -> str | None:
    """Return the settings without our hooks, or None if the file was created only for them."""
    document = parse(text, spec)
    places = [place for place, _ in _our_handlers(document)]
    if not places:
        return text
    for place in reversed(places):
        is_alone_in_group = place[-2] == "hooks" and len(document.value_at(place[:-1])) == 1
        _remove_upwards(document, place[:-2] if is_alone_in_group else place, empties)
    # Hooks that the user has added since need the version too.
    if _VERSION in empties and _VERSION in document.value and not document.value.get("hooks"):
        _remove_upwards(document, (_VERSION,), empties)
    is_bare = "".join(document.text.split()) == "{}" and _name(()) not in empties
    return empties.get(_FILE) if is_bare else document.text


def _entry(spec: HookSpec, event: HookEvent) -> dict[str, Any]:
    handler = {
        "type": "command",
        "command": command(spec.harness, event.moment, spec.folder_variable),
        "timeout": TIMEOUT_SECONDS * spec.ticks_per_second,
    }
    entry: dict[str, Any] = {"matcher": event.matcher} if event.matcher else {}
    return entry | (handler if spec.is_flat else {"hooks": [handler]})


def _remove_upwards(document: JsonText, place: Place, empties: Empties) -> None:
    """Remove a value, and each container that we made for it."""
    document.remove(place)
    parent = place[:-1]
    if document.value_at(parent):
        return
    if _name(parent) in empties:
        document.replace(parent, empties[_name(parent)])
    elif parent:
        _remove_upwards(document, parent, empties)


def _our_handlers(document: JsonText) -> Iterator[tuple[Place, str]]:
    """Yield the place and the command of each handler that calls our script."""
    for event, entries in document.value.get("hooks", {}).items():
        for number, entry in enumerate(items(entries)):
            place: Place = ("hooks", event, number)
            grouped = [((*place, "hooks", n), one) for n, one in enumerate(items(entry, "hooks"))]
            for where, handler in grouped or [(place, entry)]:
                if SCRIPT in (line := text_of(handler, "command")):
                    yield where, line


def _name(place: Place) -> str:
    return "/" + "/".join(map(str, place))


def _refusal(spec: HookSpec, cause: str) -> LociError:
    return LociError(f"{spec.path} was left alone, since {cause}", "correct it, and try again")
