"""Describe the interface that programs rely on, as a set of facts, one a line.

Every fact is worded so that an addition leaves it true. To hold a new release to its interface,
run this with that release installed, and commit what it prints as `vN/interface.txt`:

    python -m tests.compatibility.interface > tests/compatibility/vN/interface.txt
"""

import asyncio
import http.client
import inspect
import json
import os
import subprocess
import sys
import tempfile
import typing
from contextlib import closing
from pathlib import Path
from unittest import mock

import click
import msgspec
from mcp import Client, StdioServerParameters
from msgspec import inspect as schema

import gitmem
from tests.support.commands import FIRST, PROPOSAL, READING, SECOND, WRITING, all_commands, name_of
from tests.support.curating import captured
from tests.support.project import Project
from tests.support.upstream import Upstream

# Calls whose JSON has another shape than that of their command's usual call.
OTHER_SHAPES = [
    "index --dry-run",
    "hook install --harness claude",
    "hook uninstall --harness claude",
]
JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
DECLARED_TYPES = {
    schema.StrType: "string",
    schema.BoolType: "boolean",
    schema.IntType: "number",
    schema.FloatType: "number",
}


def describe(folder):
    """Return the facts about the installed version. It writes to `folder` and to HOME."""
    project = sample_project(folder)
    parts = [command_line(), python_api(), mcp_tools(project), proxy_routes(project)]
    return {fact for part in [*parts, hook_calls(project), json_outputs(project)] for fact in part}


def sample_project(folder):
    """Return a repository in which every call in `tests.support.commands` succeeds."""
    project = Project.create(folder / "project")
    project.commit("Start")
    captured(project)
    project.git("remote", "add", "origin", str(Project.create(folder / "remote", "--bare").root))
    project.git("push", "-q", "origin", "main")
    project.write("questions.jsonl", '{"query": "retry", "files": ["client.py"]}\n')
    for id in (FIRST, SECOND, PROPOSAL):
        record = {"v": 1, "kind": "memory", "id": id, "type": "decision", "session": "s1"}
        record |= {"exchange_core": f"Retry {id}.", "created_at": "2026-01-02T00:00:00Z"}
        record |= {"rooms": [{"room_type": "concept", "room_key": "net", "room_label": "Net"}]}
        record["proposed"] = id == PROPOSAL
        project.git("notes", "--ref=loci", "append", "-m", json.dumps(record))
    return project


def command_line():
    for name, command in all_commands():
        subject = f"git loci {name}".strip()
        yield subject
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for parameter in command.params:
            is_argument = parameter in arguments
            place = [f"argument {arguments.index(parameter) + 1}"] if is_argument else []
            for spelling in place or parameter.opts + parameter.secondary_opts:
                yield from (f"{subject}: {spelling} {trait}" for trait in traits(parameter))
        yield from needs(subject, sum(parameter.required for parameter in command.params))


def traits(parameter):
    yield "is a flag" if getattr(parameter, "is_flag", False) else "takes a value"
    if parameter.multiple or parameter.nargs == -1:
        yield "may be repeated"
    if not parameter.required:
        yield "is optional"
    yield from (f"takes {choice}" for choice in getattr(parameter.type, "choices", ()))


def needs(subject, required):
    """A new required parameter makes one of these false, and a newly optional one none."""
    return (f"{subject}: needs at most {most}" for most in range(required, 3))


def json_outputs(project):
    """Yield the fields that are printed, and those that an empty list or a null would hide."""
    commands = dict(all_commands())
    for call in [*READING, *OTHER_SHAPES, *WRITING]:
        has_json = any("--json" in each.opts for each in commands[name_of(call)].params)
        if not has_json or "--format" in call or "--mermaid" in call:
            continue
        settings = {"GIT_CONFIG_PARAMETERS": "'loci.distiller=claude'"} if "distill" in call else {}
        with (
            mock.patch.dict(os.environ, settings),
            mock.patch("msgspec.json.encode", wraps=msgspec.json.encode) as encode,
        ):
            printed = project.loci(*call.split(), "--json").stdout
        subject = f"git loci {name_of(call)} --json: "
        yield from printed_fields(subject, json.loads(printed))
        result = encode.call_args.args[0]
        yield from declared_fields(subject, schema.type_info(type(result)))
        if call.startswith("export"):
            exported = json.loads(project.read("all.json"))
            yield from printed_fields("git loci export: ", {**exported, "records": []})


def printed_fields(path, value):
    if isinstance(value, dict):
        for name, item in value.items():
            yield from printed_fields(f"{path}.{name}", item)
    elif isinstance(value, list):
        yield f"{path} is a list"
        for item in value:
            yield from printed_fields(f"{path}[]", item)
    elif value is not None:
        yield f"{path} is a {JSON_TYPES[type(value)]}"


def declared_fields(path, declared):
    if isinstance(declared, schema.StructType):
        for field in declared.fields:
            yield from declared_fields(f"{path}.{field.encode_name}", field.type)
    elif isinstance(declared, schema.UnionType):
        for choice in declared.types:
            yield from declared_fields(path, choice)
    elif isinstance(declared, schema.CollectionType | schema.TupleType):
        yield f"{path} is a list"
        for item in getattr(declared, "item_types", None) or [declared.item_type]:
            yield from declared_fields(f"{path}[]", item)
    elif isinstance(declared, schema.LiteralType):
        yield f"{path} is a string"
    elif type(declared) in DECLARED_TYPES:
        yield f"{path} is a {DECLARED_TYPES[type(declared)]}"


def python_api():
    for name in gitmem.__all__:
        subject, kind = f"gitmem.{name}", getattr(gitmem, name)
        yield subject
        if issubclass(kind, msgspec.Struct):
            yield from declared_fields(subject, schema.type_info(kind))
            continue
        for method, function in inspect.getmembers(kind, inspect.isfunction):
            if method == "__init__" or not method.startswith("_"):
                yield from signature(f"{subject}.{method}", function)
    yield from (f"gitmem.LociError has {name}" for name in vars(gitmem.LociError("message")))


def signature(subject, function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    for place, parameter in enumerate(parameters, 1):
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{subject}: takes {parameter.name}"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{subject}: argument {place} is {parameter.name}"
        if parameter.default is not parameter.empty:
            yield f"{subject}: {parameter.name} is optional"
    yield from needs(subject, sum(each.default is each.empty for each in parameters))
    result = typing.get_type_hints(function).get("return", typing.Any)
    yield from declared_fields(f"{subject}: result", schema.type_info(result))


def mcp_tools(project):
    async def listed():
        options = {"args": ["-m", "gitmem", "mcp"], "cwd": project.root, "env": os.environ}
        async with Client(StdioServerParameters(command=sys.executable, **options)) as client:
            return (await client.list_tools()).tools

    for tool in asyncio.run(listed()):
        subject, required = f"MCP tool {tool.name}", tool.input_schema.get("required", [])
        yield from needs(subject, len(required))
        for name, form in tool.input_schema["properties"].items():
            yield f"{subject}: takes {name} as {form.get('type')}"
            yield from (f"{subject}: {name} takes {choice}" for choice in form.get("enum", ()))
            if name not in required:
                yield f"{subject}: {name} is optional"


def proxy_routes(project):
    with Upstream() as upstream:
        options = ["--forward-to", upstream.url, "--port", "0", "--json"]
        command = [sys.executable, "-m", "gitmem", "proxy", *options]
        with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as proxy:
            try:
                listening = json.loads(proxy.stdout.readline())
                yield from printed_fields("git loci proxy --json: ", listening)
                yield from answered_routes(listening["url"].removeprefix("http://"), upstream)
            finally:
                proxy.terminate()
                upstream.shutdown()


def answered_routes(address, upstream):
    def request(method, path, body=None):
        with closing(http.client.HTTPConnection(address)) as connection:
            connection.request(method, path, body)
            return json.load(connection.getresponse())

    question = {
        "role": "user",
        "content": "Why does the client retry when the gateway drops calls?",
    }
    for path in ("/v1/chat/completions", "/chat/completions", "/v1/messages", "/v1/embeddings"):
        upstream.answer({})
        request("POST", path, json.dumps({"messages": [question]}))
        received = upstream.received[-1]
        added = "with memory" if b"<git-loci>" in received.body else "as it is"
        yield f"proxy POST {path}: goes to {received.path} {added}"
    status = request("GET", "/loci/status")
    yield from printed_fields("proxy GET /loci/status: ", status)
    yield from (f"proxy GET /loci/status: has .last_turn.{name}" for name in status["last_turn"])


def hook_calls(project):
    """Call what the scripts of an earlier `hook install` call, in the very same way."""

    def call(*words, payload=""):
        command = [sys.executable, "-E", "-P", "-m", "gitmem", "hook", *words]
        done = subprocess.run(
            command, cwd=project.root, input=payload.encode(), capture_output=True
        )
        answer = done.stdout.decode()
        subject = f"python -m gitmem hook {' '.join(words)}: "
        yield f"{subject}exits {done.returncode}"
        if answer.startswith("{"):
            yield from printed_fields(subject, json.loads(answer))
        elif answer.startswith("<git-loci>"):
            yield f"{subject}prints bare text"

    edit = {"file_path": str(project.root / "client.py"), "old_string": "3", "new_string": "4"}
    moments = ["claude start", "claude edit", "codex start", "gemini start", "opencode start"]
    for moment in [*moments, "pi work", "pi compacted"]:
        payload = json.dumps({"session_id": moment, "tool_name": "Edit", "tool_input": edit})
        yield from call("agent", *moment.split(), payload=payload)
    yield from call("run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        settings = "[user]\nname = A\nemail = a@example.invalid\n[init]\ndefaultBranch = main\n"
        Path(scratch, ".gitconfig").write_text(f"{settings}[loci]\nmodel = none\n")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with mock.patch.dict(os.environ, {"HOME": scratch, "PATH": path}, clear=True):
            sys.stdout.writelines(f"{fact}\n" for fact in sorted(describe(Path(scratch))))
