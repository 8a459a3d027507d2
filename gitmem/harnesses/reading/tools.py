"""Adding a finished tool call to a turn. Agents name their tools and arguments much alike."""

import os
import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from gitmem.harnesses.reading import bash, documents, inferred, shell
from gitmem.harnesses.reading.edits import absolute, requested_edits
from gitmem.harnesses.reading.questions import choices
from gitmem.harnesses.reading.turn import Turn, plain
from gitmem.harnesses.reading.values import decode, keyed_texts, text_field
from gitmem.model import Edit, Todo
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import word_set

# Tools' names, in lower case and without underscores.
_SHELL_TOOLS = word_set(
    "bash shell runshellcommand runterminalcmd runterminalcommand runterminalcommandv2"
)
_EDIT_TOOLS = word_set(
    "applypatch create edit editfile editfilev2 editor multiedit multistrreplace notebookedit patch"
    " replace searchreplace strreplace strreplaceeditor write writefile"
)
_PLAN_TOOLS = word_set("createplan exitplanmode")
_SUMMARY_TOOLS = word_set("submitandexit taskcomplete")
_TODO_TOOLS = word_set("taskcreate taskupdate todowrite updateplan writetodos")
_MAX_TODO = 300
_QUESTION_TOOL = lazy_pattern(
    r"ask(?:user|questions?)?|question|requestuserinput|\w*askuserquestions?"
)
_READING_TOOL = lazy_pattern(r"(?i)read|view|open|grep|search|get_?file")
_READ_PATH_KEY = lazy_pattern(r"(?i)\w*path\w*|(?:target_?)?file(?:name|s)?|uri|include")


def is_edit_tool(name: str) -> bool:
    return name.replace("_", "").lower() in _EDIT_TOOLS


def add_call(
    turn: Turn,
    name: str,
    arguments: Any,
    output: str,
    at: float,
    *,
    failed: bool = False,
    edits: Sequence[Edit] = (),
    answers: Any = None,
) -> None:
    """Add what a call tells. `edits` and `answers` are those that its result records, if any."""
    kind = name.replace("_", "").lower()
    if kind in _SHELL_TOOLS:
        cwd = text_field(arguments, "cwd|workdir|dirpath|(working)?directory")
        script = text_field(arguments, "command")
        add_script(turn, script, output, at, failed=failed, cwd=cwd, recorded=edits)
    elif kind in _PLAN_TOOLS:
        turn.plan(text_field(arguments, "plan") or text_field(arguments, "summary"))
    elif failed:
        return
    elif kind in _EDIT_TOOLS and text_field(arguments, "command") == "view":
        add_other_call(turn, "view", arguments, output, at)
    elif kind in _EDIT_TOOLS:
        turn.edit(*(edits or requested_edits(turn.cwd, arguments, at)))
    elif kind in _SUMMARY_TOOLS:
        turn.reply(text_field(arguments, "summary"))
    elif kind in _TODO_TOOLS and isinstance(arguments, dict):
        _add_todos(turn, arguments, output)
    elif _QUESTION_TOOL.fullmatch(kind):
        answers = answers or (decode(dict, output.encode()) or {"answers": output}).get("answers")
        turn.choose(*choices(arguments, answers, at))
    else:
        add_other_call(turn, name, arguments, output, at)


def _add_todos(turn: Turn, arguments: dict[str, Any], output: str) -> None:
    """Add a whole to-do list, or a change to one entry, whose number may be in the output."""
    entries = arguments.get("todos", arguments.get("plan"))
    if not isinstance(entries, list):
        entries = [{"id": "".join(re.findall(r"#(\d+)", output)[:1])} | arguments]
    elif not arguments.get("merge"):
        turn.todos.clear()
        turn.todos.append(Todo())
    for number, entry in enumerate(entries, 1):
        text = text_field(entry, "subject|content|step")
        text = text or ("" if "taskId" in arguments else text_field(entry, "description"))
        id = text_field(entry, "taskid") or text_field(entry, "id") or str(number)
        status = text_field(entry, "status")
        turn.todos.append(Todo(*(plain(part, _MAX_TODO) for part in (id, text, status))))


def add_other_call(turn: Turn, name: str, arguments: Any, output: str, at: float) -> None:
    """Add what a successful call of any other tool read, and the edits that it spells out."""
    name, texts = name.rpartition("__")[2], list(keyed_texts("", arguments))
    if _READING_TOOL.search(name):
        paths = [text for key, text in texts if _READ_PATH_KEY.fullmatch(key)]
        turn.read_paths.update(paths)
        if len(paths) == 1 and not re.search("(?i)grep|search", name):
            turn.read_file(paths[0], output, at)
        if paths:
            return
    numbers = arguments.items() if isinstance(arguments, dict) else ()
    number = next((v for key, v in numbers if re.search("(?i)^id$|issue|number", key)), "")
    address = text_field(arguments, "url")
    # On the web, an issue that the user did not point to is likely another project's.
    asked_for = documents.at_address(address) if address and address in turn.prompt else ""
    if fetched := asked_for or documents.fetched_by_tool(name, str(number)[:40]):
        turn.read_document(fetched, output, at)
    turn.edit(*inferred.from_tool(name, arguments, turn.cwd, at))
    for _, text in texts:
        turn.dictate(text)  # Such as a subagent's task, whose work may leave no record here.


def add_script(
    turn: Turn,
    script: str,
    output: str,
    at: float,
    *,
    failed: bool = False,
    cwd: str = "",
    recorded: Sequence[Edit] = (),
) -> None:
    """Add what a finished shell script tells: its files, edits, commits and error.

    `recorded` holds the diffs that the harness took of it. Without any, edits are inferred.
    `cwd` is where it ran, if that is not the turn's folder.
    """
    commands, folder = bash.parse(script), absolute(turn.cwd, cwd) if cwd else turn.cwd
    for read, written in map(shell.paths, commands):
        turn.read_paths.update(os.path.join(cwd, path) for path in read)
        turn.shell_paths.update(os.path.join(cwd, path) for path in written)
    calls = shell.commit_calls(commands, output, at, failed=failed)
    # An edit must be older than its commit, which the same script may have made.
    written_at = max([turn.started_at, *(edit.at for edit in turn.edits)]) if calls else at
    if recorded and not any(map(shell.takes_from_history, commands)):
        turn.edit(*(replace(edit, at=written_at) for edit in recorded))
    else:
        # A script often writes a file, and then fails in the tests that are chained to it.
        turn.edit(*inferred.from_commands(commands, folder, written_at, turn.edits))
    turn.commit(*calls)
    if failed:
        if not any(map(shell.runs_loci, commands)):
            turn.error(shell.error_excerpt(output))
        return
    for command in commands:
        turn.snippet(command.document)
    if fetched := next(filter(None, map(documents.fetched_by, commands)), ""):
        turn.read_document(fetched, output, at)
    elif printed := shell.printed_file(commands):
        turn.read_file(os.path.join(cwd, printed), output, at)
