"""Our entries in an agent's JSON settings: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`."""

from collections.abc import Iterator
from typing import Any

from gitmem.errors import LociError
from gitmem.harnesses.base import HookSpec
from gitmem.hooks.json_text import JsonText, Place

SCRIPT = ".local/share/git-loci/hooks/agent.sh"
"""Below the home folder, whatever XDG says: an agent may run with other variables than ours."""
TIMEOUT_SECONDS = 10

_BLANK = "\ufeff \t\r\n"
_FILE = "file"

Empties = dict[str, str]
"""The text of what was there, but empty, before we filled it. All else that we empty is ours."""


def command(harness: str, moment: str) -> str:
    """The same on every machine, and harmless on one that lacks git loci."""
    return f"sh ~/{SCRIPT} {harness} {moment} 2>/dev/null || true"


def has_entries(text: str | None, harness: str, spec: HookSpec) -> bool:
    """Whether every one is there. The user may have given one another timeout."""
    hooks = _parse(text, spec).value.get("hooks", {})
    present = {(event, handler["command"]) for (event, _, _), handler in _ours(hooks)}
    return present == {(event.name, command(harness, event.moment)) for event in spec.events}


def is_switched_off(text: str | None, spec: HookSpec) -> bool:
    if spec.off_switch is None:
        return False
    setting, off = spec.off_switch
    value: Any = _parse(text, spec).value
    for key in setting.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value is off


def with_entries(text: str | None, harness: str, spec: HookSpec) -> tuple[str, Empties]:
    """Add them to settings that have none."""
    document = _parse(text, spec)
    empties = {_FILE: text} if text is not None and not text.strip(_BLANK) else {}
    if text is not None and not empties and not document.value:
        empties[_name(())] = document.text_at(())
    elif document.value.get("hooks") == {}:
        empties[_name(("hooks",))] = document.text_at(("hooks",))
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
        handler = {
            "type": "command",
            "command": command(harness, event.moment),
            "timeout": TIMEOUT_SECONDS * spec.ticks_per_second,
        }
        matcher = {"matcher": event.matcher} if event.matcher else {}
        document.append(place, matcher | {"hooks": [handler]})
    return document.text, empties


def without_entries(text: str | None, spec: HookSpec, empties: Empties) -> str | None:
    """None if the file holds nothing else, and was not there before."""
    document = _parse(text, spec)
    found = [where for where, _ in _ours(document.value.get("hooks", {}))]
    if not found:
        return text
    for event, group, handler in reversed(found):
        hooks = document.value["hooks"]
        if len(hooks[event][group]["hooks"]) > 1:
            document.remove(("hooks", event, group, "hooks", handler))
        else:
            _remove_upwards(document, ("hooks", event, group), empties)
    is_bare = "".join(document.text.split()) == "{}" and _name(()) not in empties
    return empties.get(_FILE) if is_bare else document.text


def _remove_upwards(document: JsonText, place: Place, empties: Empties) -> None:
    """Remove a value, and each container that we made for it."""
    document.remove(place)
    parent, siblings = place[:-1], document.value
    for key in parent:
        siblings = siblings[key]
    if siblings:
        return
    if _name(parent) in empties:
        document.replace(parent, empties[_name(parent)])
    elif parent:
        _remove_upwards(document, parent, empties)


def _ours(hooks: dict[str, Any]) -> Iterator[tuple[tuple[str, int, int], dict[str, Any]]]:
    for event, groups in hooks.items():
        for group_number, group in _objects(groups):
            for number, handler in _objects(group.get("hooks")):
                if isinstance(line := handler.get("command"), str) and SCRIPT in line:
                    yield (event, group_number, number), handler


def _objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    numbered = enumerate(items if isinstance(items, list) else ())
    return [(number, item) for number, item in numbered if isinstance(item, dict)]


def _name(place: Place) -> str:
    return "/" + "/".join(map(str, place))


def _parse(text: str | None, spec: HookSpec) -> JsonText:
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


def _refusal(spec: HookSpec, cause: str) -> LociError:
    return LociError(f"{spec.path} was left alone, since {cause}", "correct it, and try again")
